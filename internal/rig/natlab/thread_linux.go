package natlab

import (
	"fmt"
	"os"
	"os/exec"
	"syscall"
)

func onMainThread() bool { return syscall.Gettid() == os.Getpid() }

// enterNewNamespace moves the calling thread, and returns the namespace's path.
func enterNewNamespace() (string, error) {
	return fmt.Sprintf("/proc/%d/task/%d/ns/net", os.Getpid(), syscall.Gettid()), syscall.Unshare(syscall.CLONE_NEWNET)
}

func dieWithThread(cmd *exec.Cmd) {
	if cmd.SysProcAttr == nil {
		cmd.SysProcAttr = &syscall.SysProcAttr{}
	}
	cmd.SysProcAttr.Pdeathsig = syscall.SIGKILL
}

package browser

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"syscall"
	"testing"
)

// OnLAN is a TestMain that runs the package's tests in a network namespace like
// a laptop with no internet: loopback, and [LANAddress] on a cable to nowhere.
// Where no namespace can be made, tests that call [NeedLAN] miss a part.
func OnLAN(m *testing.M) {
	if isolated() {
		if err := plugIn(); err != nil {
			noLAN = err
		}
		m.Run()
		return
	}
	self, err := os.Executable()
	if err == nil {
		command := exec.Command(self, os.Args[1:]...)
		command.Env = append(os.Environ(), isolatedVariable+"=1")
		command.Stdout, command.Stderr = os.Stdout, os.Stderr
		command.SysProcAttr = &syscall.SysProcAttr{Cloneflags: syscall.CLONE_NEWNET, Pdeathsig: syscall.SIGKILL}
		if os.Geteuid() != 0 {
			command.SysProcAttr.Cloneflags |= syscall.CLONE_NEWUSER
			command.SysProcAttr.UidMappings = []syscall.SysProcIDMap{{HostID: os.Geteuid(), Size: 1}}
			command.SysProcAttr.GidMappings = []syscall.SysProcIDMap{{HostID: os.Getegid(), Size: 1}}
		}
		var failed *exec.ExitError
		if err = command.Run(); err == nil || errors.As(err, &failed) {
			os.Exit(command.ProcessState.ExitCode())
		}
	}
	noLAN = err
	m.Run()
}

func plugIn() error {
	// A browser offers only the interface that has the default route. Neither end
	// gets an IPv6 address: it would come a second or two late, and Chromium gives
	// up what it is loading when the network changes.
	output, err := exec.Command("sh", "-ec", `PATH=$PATH:/usr/sbin:/sbin
		ip link set lo up
		ip link add lan type veth peer name wall
		ip link set wall addrgenmode none up
		ip address add `+LANAddress+`/24 dev lan
		ip link set lan addrgenmode none up
		ip route add default dev lan`).CombinedOutput()
	if err != nil {
		return fmt.Errorf("%w: %s", err, output)
	}
	return nil
}

// run starts a browser and ends it, with all its processes, after the test.
func run(t testing.TB, command *exec.Cmd) {
	t.Helper()
	command.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	if err := command.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		_ = syscall.Kill(-command.Process.Pid, syscall.SIGKILL)
		_ = command.Wait()
	})
}

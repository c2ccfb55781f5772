//go:build !linux

package natlab

import (
	"errors"
	"os/exec"
)

func onMainThread() bool                 { return false }
func enterNewNamespace() (string, error) { return "", errors.ErrUnsupported }
func dieWithThread(*exec.Cmd)            {}

//go:build !linux

package crowd

import "syscall"

func useEveryPort(_, _ string, _ syscall.RawConn) error { return nil }

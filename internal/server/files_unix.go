//go:build unix

package server

import (
	"math"
	"syscall"
)

// fileLimit is how many files this process may open. Go has raised it as far as it can.
func fileLimit() int {
	var limit syscall.Rlimit
	if syscall.Getrlimit(syscall.RLIMIT_NOFILE, &limit) != nil {
		return math.MaxInt32
	}
	return int(min(limit.Cur, math.MaxInt32))
}

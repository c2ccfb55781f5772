//go:build !linux

package browser

import (
	"errors"
	"os/exec"
	"testing"
)

// OnLAN only runs the tests, and those that call [NeedLAN] miss a part.
func OnLAN(m *testing.M) {
	noLAN = errors.New("only Linux has them")
	m.Run()
}

// run starts a browser and ends it after the test.
func run(t testing.TB, command *exec.Cmd) {
	t.Helper()
	if err := command.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		_ = command.Process.Kill()
		_ = command.Wait()
	})
}

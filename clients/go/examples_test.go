package muster_test

import (
	"bufio"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

func TestTheExamplesMeet(t *testing.T) {
	t.Parallel()
	built := t.TempDir()
	if output, err := exec.Command("go", "build", "-o", built, "./examples/host", "./examples/join").CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, output)
	}
	url := serve(t).URL
	host := exec.CommandContext(t.Context(), filepath.Join(built, "host"), url)
	output, err := host.StdoutPipe()
	must(t, err)
	must(t, host.Start())
	t.Cleanup(func() { _ = host.Wait() })
	line, err := bufio.NewReader(output).ReadString('\n')
	must(t, err)
	code := strings.TrimPrefix(strings.TrimSpace(line), "join with the code ")
	answer, err := exec.CommandContext(t.Context(), filepath.Join(built, "join"), url, code).CombinedOutput()
	if err != nil || string(answer) != "the host says \"you said hello\"\n" {
		t.Fatalf("%v: %s", err, answer)
	}
}

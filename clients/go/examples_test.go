package muster_test

import (
	"bufio"
	"os/exec"
	"strings"
	"testing"

	"github.com/muster-net/muster/internal/rig/musterrig"
)

func TestTheExamplesMeet(t *testing.T) {
	t.Parallel()
	hosting, joining := musterrig.Build(t, "host", "./clients/go/examples/host"), musterrig.Build(t, "join", "./clients/go/examples/join")
	url := serve(t).URL
	host := exec.CommandContext(t.Context(), hosting, url)
	output, err := host.StdoutPipe()
	must(t, err)
	must(t, host.Start())
	t.Cleanup(func() { _ = host.Wait() })
	line, err := bufio.NewReader(output).ReadString('\n')
	must(t, err)
	code := strings.TrimPrefix(strings.TrimSpace(line), "join with the code ")
	answer, err := exec.CommandContext(t.Context(), joining, url, code).CombinedOutput()
	if err != nil || string(answer) != "the host says \"you said hello\"\n" {
		t.Fatalf("%v: %s", err, answer)
	}
}

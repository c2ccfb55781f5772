// Package release tests what build.sh makes. All but this file need the tag
// release, and a finished build in dist.
package release

import (
	"os/exec"
	"regexp"
	"strings"
	"testing"

	"github.com/muster-net/muster/internal/rig"
)

func TestAGameLinksNothingOfTheServer(t *testing.T) {
	linked := func(pattern string) string {
		command := exec.Command("go", "list", "-deps", pattern)
		command.Dir = rig.Root()
		out, err := command.CombinedOutput()
		if err != nil {
			t.Fatalf("%v\n%s", err, out)
		}
		return strings.NewReplacer("coordinator/protocol", "", "coordinator/token", "").Replace(string(out))
	}
	server, sdk := linked("."), linked("./clients/go/...")
	for _, part := range []string{"redis", "bbolt", "prometheus", "certmagic", "kong", "muster/coordinator", "muster/lobby", "muster/relay"} {
		if !strings.Contains(server, part) {
			t.Errorf("even the server does not link %s, so this test is out of date", part)
		}
		if found := regexp.MustCompile(".*" + part + ".*").FindString(sdk); found != "" {
			t.Errorf("the Go SDK links %s", found)
		}
	}
}

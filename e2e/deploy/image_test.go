//go:build linux

// Package deploy tests the image, the compose files and the proxy examples, with
// the real programs and no container engine.
package deploy

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/muster-net/muster/internal/rig"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func run(t *testing.T, command *exec.Cmd) []byte {
	t.Helper()
	var stderr strings.Builder
	command.Stderr = &stderr
	out, err := command.Output()
	if err != nil {
		t.Fatalf("%s: %v\n%s%s", command, err, out, &stderr)
	}
	return out
}

func read(t *testing.T, path string) string {
	t.Helper()
	text, err := os.ReadFile(filepath.Join(rig.Root(), path))
	must(t, err)
	return string(text)
}

// image is what the Dockerfile builds: its files, and how it runs.
type image struct {
	files      string
	User       string
	Env        []string
	Entrypoint []string
}

// buildImage builds the Dockerfile's last stage with buildah. The first needs a
// registry, so its command runs here, with this machine's Go.
func buildImage(t *testing.T) *image {
	buildah := rig.Need(t, "buildah")
	if os.Geteuid() != 0 {
		rig.Missing(t, "building the image needs root")
	}
	dir := t.TempDir()
	stage := filepath.Join(dir, "stage")
	first, last, _ := strings.Cut(read(t, "Dockerfile"), "FROM scratch")
	compile := regexp.MustCompile(`(?s)RUN (CGO_ENABLED.*)`).FindStringSubmatch(first)[1]
	command := exec.Command("sh", "-c", strings.ReplaceAll(compile, " out/", ` "$OUT"/`))
	command.Dir, command.Env = rig.Root(), append(os.Environ(), "VERSION=v0.0.0-test", "OUT="+filepath.Join(stage, "src", "out"))
	run(t, command)
	must(t, os.MkdirAll(filepath.Join(stage, "etc/ssl/certs"), 0o755))
	must(t, os.WriteFile(filepath.Join(stage, "etc/ssl/certs/ca-certificates.crt"), nil, 0o644))
	must(t, os.WriteFile(filepath.Join(dir, "Dockerfile"), []byte("FROM scratch"+last), 0o644))

	with := func(args ...string) []byte {
		own := []string{"--storage-driver", "vfs", "--root", filepath.Join(dir, "store"), "--runroot", filepath.Join(dir, "run")}
		return run(t, exec.Command(buildah, append(own, args...)...))
	}
	with("bud", "--pull-never", "--build-context", "build="+stage, "--file", filepath.Join(dir, "Dockerfile"), "--tag", "localhost/muster", t.TempDir())
	var inspected struct{ OCIv1 struct{ Config image } }
	must(t, json.Unmarshal(with("inspect", "--type", "image", "localhost/muster"), &inspected))
	built := &inspected.OCIv1.Config
	with("from", "--pull-never", "--name", "files", "localhost/muster")
	built.files = strings.TrimSpace(string(with("mount", "files")))
	return built
}

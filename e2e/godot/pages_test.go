//go:build linux

package godot_test

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/muster-net/muster/internal/rig"
)

func read(t *testing.T, pattern string) (all string) {
	paths, err := filepath.Glob(filepath.Join(rig.Root(), pattern))
	must(t, err)
	for _, path := range paths {
		text, err := os.ReadFile(path)
		must(t, err)
		all += string(text)
	}
	return all
}

func TestPagesQuoteCodeThatRuns(t *testing.T) {
	source := read(t, "clients/godot/sample/*.gd") + read(t, "clients/godot/examples/*.gd")
	blocks := regexp.MustCompile("(?s)```gdscript\n(.*?)```").FindAllStringSubmatch(read(t, "docs/godot*.md"), -1)
	if len(blocks) == 0 {
		t.Fatal("the pages have no GDScript")
	}
	for _, block := range blocks {
		if !strings.Contains(source, block[1]) {
			t.Errorf("neither the sample nor an example has:\n%s", block[1])
		}
	}
}

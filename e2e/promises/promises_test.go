// Package promises fails when anything public is removed or changed. Each file in
// testdata lists one kind of promise, a line for each. A line is never taken out.
package promises

import (
	"flag"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

var update = flag.Bool("update", false, "add what is new to the lists")

func TestPromisesAreKept(t *testing.T) {
	for name, list := range map[string]func(*testing.T) []string{
		"go": goExports, "js": jsExports, "c": cExports, "csharp": csharpExports, "godot": godotExports,
		"flags": flags, "metrics": metricNames,
		"config": schema("config.json"), "http": schema("openapi.json"), "websocket": schema("websocket.json"),
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			file := filepath.Join("testdata", name+".txt")
			promised, offered := lines(read(t, file)), list(t)
			if len(offered) == 0 {
				t.Fatal("found nothing public")
			}
			for _, line := range lacking(promised, offered) {
				t.Errorf("removed or changed: %s", line)
			}
			added := lacking(offered, promised)
			if *update {
				all := slices.Sorted(slices.Values(append(promised, added...)))
				check(t, os.WriteFile(file, []byte(strings.Join(slices.Compact(all), "\n")+"\n"), 0o644))
			} else if len(added) > 0 {
				t.Errorf("new, and a promise once released; record it with go test ./e2e/promises -update:\n%s", strings.Join(added, "\n"))
			}
		})
	}
}

// lacking is the lines of these that others does not have.
func lacking(these, others []string) []string {
	return slices.DeleteFunc(slices.Clone(these), func(line string) bool { return slices.Contains(others, line) })
}

func lines(text string) []string {
	return strings.FieldsFunc(text, func(r rune) bool { return r == '\n' || r == '\r' })
}

func oneLine(text string) string { return strings.Join(strings.Fields(text), " ") }

func read(t *testing.T, file string) string {
	t.Helper()
	text, err := os.ReadFile(file)
	check(t, err)
	return string(text)
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

package promises

import (
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/muster-net/muster/internal/rig"
)

func inCheckout(path string) string { return filepath.Join(rig.Root(), path) }

// sources lists the files of a kind under a folder, by their paths in the checkout.
func sources(t *testing.T, folder, extension string) (paths []string) {
	check(t, fs.WalkDir(os.DirFS(rig.Root()), folder, func(path string, _ fs.DirEntry, err error) error {
		if strings.HasSuffix(path, extension) {
			paths = append(paths, path)
		}
		return err
	}))
	return paths
}

func jsExports(t *testing.T) []string {
	if _, err := os.Stat(inCheckout("node_modules/typescript")); err != nil {
		rig.Missing(t, "TypeScript is not installed; run npm ci")
	}
	command := exec.Command(rig.Need(t, "node"), "e2e/promises/testdata/exports.js")
	command.Dir, command.Stderr = rig.Root(), t.Output()
	out, err := command.Output()
	check(t, err)
	return lines(string(out))
}

var (
	cNoise = regexp.MustCompile(`(?s)/\*.*?\*/|(?m:^#[^\n]*)|extern "C" \{`)
	cEnum  = regexp.MustCompile(`MUSTER_\w+ = -?\w+`)
	// A struct's layout is promised whole, so it is one line.
	cDeclaration = regexp.MustCompile(`\w[^;{}]*(\{[^}]*\}[^;]*)?;`)
)

func cExports(t *testing.T) (all []string) {
	for _, declaration := range cDeclaration.FindAllString(cNoise.ReplaceAllString(read(t, inCheckout("clients/c/muster.h")), ""), -1) {
		if values := cEnum.FindAllString(declaration, -1); len(values) > 0 && len(values) == len(strings.Split(declaration, ",")) {
			all = append(all, values...)
		} else {
			all = append(all, oneLine(declaration))
		}
	}
	return all
}

var (
	csharpType   = regexp.MustCompile(`^    (public )?[\w ]*\b(?:class|struct|interface|enum) (\w+)`)
	csharpPublic = regexp.MustCompile(`^ +public (enum [^}]*\}|[^(={;]*\(.*?\)(?:$| *(?:=>|\{|:|;))|[^={;]*)`)
)

func csharpExports(t *testing.T) (all []string) {
	for _, path := range sources(t, "clients/csharp/Runtime", ".cs") {
		var within []string
		for _, line := range lines(read(t, inCheckout(path))) {
			if found := csharpType.FindStringSubmatch(line); found != nil {
				within = found
			}
			if found := csharpPublic.FindStringSubmatch(line); found != nil && within[1] != "" {
				all = append(all, within[2]+": "+strings.TrimRight(found[1], " =>{:;"))
			}
		}
	}
	return all
}

var (
	godotClass  = regexp.MustCompile(`(?m)^class_name (\w+)`)
	godotPublic = regexp.MustCompile(`(?m)^(?:@export\S* )?(extends \w+|signal [a-z].*|enum \w+ \{[^}]*\}|` +
		`(?:static )?func [a-z]\w*\((?s:.*?)\) -> [\w.\[\], ]+|(?:var|const) [a-zA-Z]\w*(?:: [\w.\[\], ]*[\w\]])?)`)
)

// godotExports lists the scripts that have a class_name. The others are the addon's own.
func godotExports(t *testing.T) (all []string) {
	for _, path := range sources(t, "clients/godot/addons/muster", ".gd") {
		script := read(t, inCheckout(path))
		if class := godotClass.FindStringSubmatch(script); class != nil {
			for _, found := range godotPublic.FindAllStringSubmatch(script, -1) {
				all = append(all, class[1]+": "+oneLine(found[1]))
			}
		}
	}
	return all
}

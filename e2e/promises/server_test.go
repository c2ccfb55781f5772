package promises

import (
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/muster-net/muster/internal/rig/musterrig"
)

var (
	commandLine = regexp.MustCompile(`(?m)^  ([a-z]+) `)
	flagLine    = regexp.MustCompile(`(?m)^ +(?:-\w, )?(--[\w\[\]-]+)`)
)

func flags(t *testing.T) (all []string) {
	help := func(args ...string) string {
		return musterrig.Run(t, musterrig.Options{Args: append(args, "--help")}).Stdout
	}
	for _, command := range commandLine.FindAllStringSubmatch(help(), -1) {
		for _, flag := range flagLine.FindAllStringSubmatch(help(command[1]), -1) {
			all = append(all, "muster "+command[1]+" "+flag[1])
		}
	}
	return all
}

var (
	metricType = regexp.MustCompile(`(?m)^# TYPE (muster_.*)`)
	series     = regexp.MustCompile(`(?m)^(muster_\w+)\{(.*)\}`)
	label      = regexp.MustCompile(`(\w+)="`)
)

func metricNames(t *testing.T) (all []string) {
	_, text := musterrig.Start(t).Admin("GET", "/metrics", "")
	for _, found := range metricType.FindAllStringSubmatch(string(text), -1) {
		all = append(all, found[1])
	}
	for _, found := range series.FindAllStringSubmatch(string(text), -1) {
		for _, name := range label.FindAllStringSubmatch(found[2], -1) {
			all = append(all, found[1]+"{"+name[1]+"}")
		}
	}
	slices.Sort(all)
	return slices.Compact(all)
}

// schema lists a published schema's types, references and fixed values by their
// paths. Other tests hold the schemas to the server.
func schema(file string) func(*testing.T) []string {
	return func(t *testing.T) (all []string) {
		var root any
		check(t, json.Unmarshal([]byte(read(t, inCheckout("docs/schemas/"+file))), &root))
		var walk func(path string, node any)
		walk = func(path string, node any) {
			switch node := node.(type) {
			case map[string]any:
				for key, value := range node {
					walk(path+"/"+key, value)
				}
			case []any:
				for _, item := range node {
					if parameter, ok := item.(map[string]any); ok && parameter["name"] != nil {
						walk(fmt.Sprint(path, "/", parameter["name"]), item)
					} else {
						walk(path, item) // a list may gain entries anywhere
					}
				}
			default:
				if slices.Contains([]string{"type", "$ref", "const", "enum", "operationId"}, path[strings.LastIndex(path, "/")+1:]) {
					all = append(all, fmt.Sprint(strings.ReplaceAll(path, "/properties/", "."), " ", node))
				}
			}
		}
		walk("", root)
		return all
	}
}

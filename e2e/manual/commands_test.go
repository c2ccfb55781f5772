package manual

import (
	"strings"
	"testing"

	"github.com/muster-net/muster/internal/rig/musterrig"
)

func TestCommandsAreUnderstoodAsPeopleTypeThem(t *testing.T) {
	t.Parallel()
	server := musterrig.InProcess(t, musterrig.Options{})
	for typed, want := range map[string]string{
		"":                                  "Usage: muster <command>",
		"help":                              "Usage: muster <command>",
		"help secrets admin":                "Usage: muster secrets admin",
		"--version":                         "(protocol ",
		"health --admin " + server.AdminURL: "ready",
	} {
		if result := musterrig.Run(t, musterrig.Options{Args: strings.Fields(typed)}); result.Code != 0 || !strings.Contains(result.Stdout, want) {
			t.Errorf("muster %s: %+v", typed, result)
		}
	}
}

func TestTheGreetingsAdviceWorksForAGameThatListsItsBuilds(t *testing.T) {
	t.Parallel()
	server := musterrig.StartWith(t, musterrig.Options{Config: "games: [{id: arena, builds: ['1.4']}]"})
	_, advice, _ := strings.Cut(server.Log(), "\n  muster demo ")
	advice, _, _ = strings.Cut(strings.ReplaceAll(advice, `"`, ""), "\n")
	if result := musterrig.Run(t, musterrig.Options{Args: strings.Fields("demo --route websocket --timeout 1m " + advice)}); result.Code != 0 {
		t.Errorf("muster demo %s: %+v", advice, result)
	}
}

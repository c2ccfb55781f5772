//go:build linux

// Package csharp_test runs the C# SDK's checks, which are in Tests~, under both runtimes.
package csharp_test

import (
	"testing"

	"github.com/muster-net/muster/internal/rig"
	"github.com/muster-net/muster/internal/rig/musterrig"
	"github.com/muster-net/muster/internal/rig/native"
)

const settings = `games:
  - id: example
  - id: checks
    queues: [{name: duel, teams: 2, team_size: 1, accept: 30s}]
`

func check(t *testing.T, checks native.Program) {
	server := musterrig.StartWith(t, musterrig.Options{Config: settings})
	port := rig.FreePort(t)
	for _, part := range []string{"Lobbies", "Hosting", "Misuse", "Friends", "Matches", "Servers", "UnitySample", "MutatedJson"} {
		t.Run(part, func(t *testing.T) {
			if output, err := checks.Command(server.URL, part, port).CombinedOutput(); err != nil {
				t.Fatalf("%v\n%s", err, output)
			}
		})
	}
}

func TestUnderDotNet(t *testing.T) {
	t.Parallel()
	check(t, native.DotNet(t, "Tests~/Checks.csproj"))
}

func TestUnderMono(t *testing.T) {
	t.Parallel()
	check(t, native.Mono(t, "Tests~/*.cs", "Samples~/Hello/Hello.cs"))
}

func TestTheConsoleSample(t *testing.T) {
	t.Parallel()
	if got := native.Mono(t, "Samples~/Console/Program.cs").Run(musterrig.Start(t).URL); got != "got hello\n" {
		t.Fatalf("got %q", got)
	}
}

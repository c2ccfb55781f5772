package js_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/muster-net/muster/internal/rig"
)

func run(t *testing.T, folder, program string, args ...string) string {
	t.Helper()
	command := exec.CommandContext(t.Context(), program, args...)
	command.Dir = folder
	output, err := command.CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v\n%s", command, err, output)
	}
	return string(output)
}

func TestInNode(t *testing.T) {
	t.Parallel()
	node := rig.Need(t, "node")
	// Go's test cache knows only of files that this process reads.
	tests, _ := filepath.Glob("test/*.test.js")
	inputs, _ := filepath.Glob("test/*.js")
	for _, name := range append(inputs, "../testdata/link-vectors.json", "../testdata/netcode-vectors.json") {
		if _, err := os.ReadFile(name); err != nil {
			t.Fatal(err)
		}
	}
	for _, name := range tests {
		t.Run(filepath.Base(name), func(t *testing.T) {
			t.Parallel()
			run(t, ".", node, name)
		})
	}
}

func TestThePackageGivesATypeScriptGameItsTypes(t *testing.T) {
	t.Parallel()
	npm, tsc := rig.Need(t, "npm"), filepath.Join(rig.Root(), "node_modules", ".bin", "tsc")
	if _, err := os.Stat(tsc); err != nil {
		rig.Missing(t, "tsc is not installed: run npm ci")
	}
	game := t.TempDir()
	run(t, ".", npm, "pack", "--offline", "--pack-destination", game)
	packed, _ := filepath.Glob(filepath.Join(game, "*.tgz"))
	for name, text := range map[string]string{
		"package.json": `{"type": "module"}`,
		"game.ts": `import { Client, type Member } from "muster-sdk";
			import { Lockstep, over } from "muster-sdk/netcode/lockstep";
			import { Authority } from "muster-sdk/netcode/authority";
			import { Objects } from "muster-sdk/netcode/objects";
			export const netcode = [Lockstep, Authority, Objects, over];
			const client = new Client({ game: "g", url: "http://localhost" });
			client.on("joined", (lobby) => lobby.on("member_joined", ({ member }) => member satisfies Member));
			// @ts-expect-error: there is no such event.
			client.on("jioned", () => {});
			// @ts-expect-error: a capacity is a number.
			export const create = () => client.create({ capacity: "4" });`,
	} {
		if err := os.WriteFile(filepath.Join(game, name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	run(t, game, npm, append([]string{"install", "--offline", "--no-audit", "--no-fund"}, packed...)...)
	run(t, game, tsc, "--strict", "--skipDefaultLibCheck", "--module", "nodenext", "--target", "es2023", "game.ts")
	run(t, game, rig.Need(t, "node"), "game.js")
}

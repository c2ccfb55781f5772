//go:build linux

package godot_test

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/muster-net/muster/internal/rig"
	"github.com/muster-net/muster/internal/rig/godotrig"
)

// player sits at the sample game, through testdata/sample.gd.
type player struct {
	*game
	name string
}

// view is what a player sees. Saved is the board as the coordinator's escrow has it.
type view struct {
	Code, Chat, News, Board, Saved, Route string
	ID, Members, Ready, Wait              int
	Players                               map[string]string
	Scores                                map[string]int
	Coins                                 []string
	Chasing, Moving                       bool
}

func sit(t *testing.T, program godotrig.Program, server, name string) player {
	p := player{launch(t, program, nil, server), name}
	p.order("type YourName " + name)
	return p
}

func (p player) see() (v view) {
	p.latest(&v)
	return v
}

func (p player) await(what string, holds func(view) bool) (v view) {
	p.t.Helper()
	rig.Eventually(p.t, what, func() bool { v = p.see(); return holds(v) })
	return v
}

// score steers at coins until the player's own board shows so many points.
func (p player) score(points int) int {
	p.t.Helper()
	p.order(fmt.Sprint("chase ", points))
	return p.await(p.name+" collects coins", func(v view) bool { return v.Scores[p.name] >= points && !v.Chasing }).Scores[p.name]
}

func (p player) photograph(folder, name string) {
	if folder == "" {
		return
	}
	path := filepath.Join(folder, name)
	must(p.t, os.RemoveAll(path))
	p.order("photograph " + path)
	rig.Eventually(p.t, "a screenshot", func() bool { _, err := os.Stat(path); return err == nil })
}

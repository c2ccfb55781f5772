package muster

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/muster-net/muster/coordinator/protocol"
)

// reportPatience is how long an heir waits for reports once it has the world.
const reportPatience = 2 * time.Second

// takeover is one spell as the owner. Client.mu guards it.
type takeover struct {
	round uint32
	end   context.CancelFunc
	// lost is the previous owner, who is not waited for.
	lost    string
	reports map[string][]byte
	// loadedAt is zero until the game has the world.
	loadedAt time.Time
	// resuming says that Resume awaits the game loop, and resumed that it has run.
	resuming, resumed bool
}

func (m *migration) takeOver(load bool, lost string) {
	l := m.lobby
	ctx, end := context.WithCancel(l.life)
	t := &takeover{round: l.state.OwnerTerm, end: end, lost: lost, reports: map[string][]byte{}}
	m.takeover = t
	for _, member := range l.state.Members {
		m.askAgain(member.ID)
	}
	loaded := func() {
		t.loadedAt = time.Now()
		m.tryResume()
	}
	if load && m.game.Load != nil {
		go m.fetch(ctx, m.world, m.game.Load, loaded)
	} else {
		loaded()
	}
}

func (m *migration) stepDown() {
	if m.takeover != nil {
		m.takeover.end()
		m.takeover = nil
	}
	m.world.wanted, m.world.stored = nil, nil
	m.lobby.busyUntil = time.Time{}
}

// askAgain asks a member for their report, if the player is the owner.
func (m *migration) askAgain(playerID string) {
	if t := m.takeover; t != nil && playerID != m.lobby.me.ID {
		delete(t.reports, playerID)
		m.send(playerID, askMessage, t.round, nil)
	}
}

func (m *migration) followMembers(before, after *State) {
	compareMembers(before, after, func(was, is *Member) {
		if is == nil {
			delete(m.takeover.reports, was.ID)
		} else if was == nil {
			m.askAgain(is.ID)
		}
	})
	m.tryResume()
}

func (m *migration) collect(playerID string, state []byte) {
	t := m.takeover
	if _, seated := memberOf(m.lobby.state, playerID); !seated || len(state) > protocol.MaxOwnEscrow {
		return
	}
	if !t.resuming {
		t.reports[playerID] = state
		m.tryResume()
		return
	}
	m.later(len(state), func() {
		if m.takeover == t && m.game.Admit != nil {
			m.unlocked(func() { m.game.Admit(playerID, state) })
		}
		if m.takeover == t {
			m.send(playerID, resumeMessage, t.round, nil)
		}
	})
}

// tryResume has the game resume, if the time has come.
func (m *migration) tryResume() {
	l, t := m.lobby, m.takeover
	if t == nil || t.resuming || t.loadedAt.IsZero() || !m.restored {
		return
	}
	awaited := func(member Member) bool {
		_, reported := t.reports[member.ID]
		return !reported && member.Status == protocol.Here && member.ID != l.me.ID && member.ID != t.lost
	}
	if time.Since(t.loadedAt) < reportPatience && slices.ContainsFunc(l.state.Members, awaited) {
		return
	}
	reports := t.reports
	t.resuming, t.reports = true, nil
	m.later(0, func() {
		own := m.report()
		if m.takeover != t {
			return
		}
		reporters := slices.Collect(maps.Keys(reports))
		reports[l.me.ID] = own
		m.playing = true
		if m.game.Resume != nil {
			m.unlocked(func() { m.game.Resume(reports) })
		}
		if t.resumed = true; m.takeover == t {
			for _, playerID := range reporters {
				m.send(playerID, resumeMessage, t.round, nil)
			}
		}
	})
}

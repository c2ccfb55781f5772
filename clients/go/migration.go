package muster

import (
	"bytes"
	"context"
	"encoding/binary"
	"time"

	"github.com/muster-net/muster/clients/go/link"
	"github.com/muster-net/muster/coordinator/protocol"
)

// Migration is how a game survives its host. Each callback is optional, and runs
// inside Poll, Next or Events, in order with the events. docs/hosting.md has more.
type Migration struct {
	// Save gives the world: what every player may know, up to 4 MiB. It runs on the
	// host as it plays. Nil leaves the last save as it is.
	Save func() []byte
	// Report gives this player's private state, up to 256 KiB. It goes to their
	// own escrow as they play, and to each new host.
	Report func() []byte
	// Pause says that the host has changed or restarted. An old host must stop hosting.
	Pause func()
	// Load gives the heir the last world that was saved, if any, before Resume.
	Load func(world []byte)
	// Resume says that play starts or goes on. The host gets each member's report
	// by player id, its own included. The others get nil.
	Resume func(reports map[string][]byte)
	// Admit gives the host a report that came after Resume, from a member who is
	// new, back or late.
	Admit func(playerID string, state []byte)
	// Restore gives a player who returns to a lobby their last report, before they
	// are asked for another.
	Restore func(state []byte)
	// SaveEvery is the time between calls of Save and Report: a second by default.
	SaveEvery time.Duration
}

// The messages on link.ChannelMigration: a kind, a round, and a payload.
const (
	askMessage byte = 1 + iota
	reportMessage
	resumeMessage

	migrationHeader = 5
)

// migration is a member's side of docs/hosting-protocol.md; takeover.go has the owner's.
// Its methods run under Client.mu, except where they say otherwise.
type migration struct {
	lobby      *Lobby
	game       Migration
	world, own *escrow

	// playing is what the game has been told, or will be by the tasks in its queue.
	playing bool
	// restored says that the game has had the player's state back, if there was any.
	restored bool
	// asked is the round of an ask that has not been answered.
	asked *uint32
	// takeover is nil unless the player is the owner.
	takeover *takeover
	// saveAt is when the next save is due. saving says that one awaits the game loop.
	saveAt time.Time
	saving bool
}

func init() {
	channelHandlers[link.ChannelMigration] = func(m Message) { m.Lobby.migration.receive(m) }
}

func newMigration(l *Lobby) *migration {
	return &migration{
		lobby: l, game: l.client.config.Migration,
		world: newEscrow(l, "host", protocol.MaxHostEscrow), own: newEscrow(l, "me", protocol.MaxOwnEscrow),
	}
}

// later has the game loop run work under Client.mu, unless the seat has gone by
// then. size is the bytes that it holds.
func (m *migration) later(size int, work func()) {
	l := m.lobby
	l.client.queue.push(task{size: size, run: func() {
		l.client.mu.Lock()
		defer l.client.mu.Unlock()
		if l.life.Err() == nil {
			work()
		}
	}})
}

// unlocked runs the game's code, which may call the client. Anything may have
// changed when it returns.
func (m *migration) unlocked(callback func()) {
	m.lobby.client.mu.Unlock()
	defer m.lobby.client.mu.Lock()
	callback()
}

// callSave runs Save or Report, if the game has it.
func (m *migration) callSave(callback func() []byte) (blob []byte) {
	if callback != nil {
		m.unlocked(func() { blob = bytes.Clone(callback()) })
	}
	return blob
}

func (m *migration) start(created bool) {
	l := m.lobby
	if m.restored = created || m.game.Restore == nil; !m.restored {
		go m.fetch(l.life, m.own, m.game.Restore, func() {
			m.restored = true
			m.answer()
			m.tryResume()
		})
	}
	if l.state.OwnerID == l.me.ID {
		m.takeOver(!created, "")
	}
}

// fetch reads an escrow, without Client.mu. On the game loop, unless ctx has
// ended, it gives the game what it found and then runs next.
func (m *migration) fetch(ctx context.Context, from *escrow, give func([]byte), next func()) {
	c := m.lobby.client
	blob, err := from.read(ctx)
	c.mu.Lock()
	defer c.mu.Unlock()
	if ctx.Err() != nil {
		return
	}
	if err != nil {
		c.config.Logger.Warn("escrow could not be read, so play goes on without it", "escrow", from.scope, "error", err)
	}
	m.later(0, func() {
		if ctx.Err() == nil && blob != nil {
			m.unlocked(func() { give(blob) })
		}
		if ctx.Err() == nil {
			next()
		}
	})
}

func (m *migration) follow(before, after *State, reason string) {
	if !ownerChanged(before, after) {
		if m.takeover != nil {
			m.followMembers(before, after)
		}
		return
	}
	m.stepDown()
	m.asked = nil
	m.pause()
	if after.OwnerID == m.lobby.me.ID {
		lost := before.OwnerID
		if reason == protocol.ReasonTransferred {
			lost = ""
		}
		m.takeOver(true, lost)
	}
}

func (m *migration) pause() {
	if m.playing && m.game.Pause != nil {
		m.later(0, func() { m.unlocked(m.game.Pause) })
	}
	m.playing = false
}

func (m *migration) receive(message Message) {
	if len(message.Data) < migrationHeader {
		return
	}
	kind, round := message.Data[0], binary.BigEndian.Uint32(message.Data[1:])
	fromOwner := message.From == m.lobby.state.OwnerID
	switch {
	case kind == askMessage && fromOwner:
		m.pause()
		m.asked = &round
		m.later(0, m.answer)
	case kind == resumeMessage && fromOwner && !m.playing:
		m.playing = true
		if m.game.Resume != nil {
			m.later(0, func() { m.unlocked(func() { m.game.Resume(nil) }) })
		}
	case kind == reportMessage && m.takeover != nil && round == m.takeover.round:
		m.collect(message.From, message.Data[migrationHeader:])
	}
}

// answer runs on the game loop.
func (m *migration) answer() {
	asked := m.asked
	if asked == nil || !m.restored {
		return
	}
	if state := m.report(); m.asked == asked {
		m.asked = nil
		m.send(m.lobby.state.OwnerID, reportMessage, *asked, state)
	}
}

// report runs on the game loop, and gives the last state that was within bounds.
func (m *migration) report() []byte {
	m.own.want(m.callSave(m.game.Report))
	return bytes.Clone(m.own.wanted)
}

// send does not wait for room on the link. Each message answers the one before,
// so they need no other order.
func (m *migration) send(to string, kind byte, round uint32, payload []byte) {
	l := m.lobby
	receiver, _ := memberOf(l.state, to)
	message := append(binary.BigEndian.AppendUint32([]byte{kind}, round), payload...)
	go func() {
		ctx, cancel := context.WithTimeout(l.life, requestPatience)
		defer cancel()
		if err := l.links.set.Send(ctx, receiver.Slot, link.ChannelMigration, Reliable, message); err != nil {
			l.client.config.Logger.Debug("a migration message was not sent", "player", to, "error", err)
		}
	}()
}

func (m *migration) tick(now time.Time) {
	if t := m.takeover; t != nil && !t.resuming {
		m.tryResume()
	}
	if m.saving || now.Before(m.saveAt) || m.game.Save == nil && m.game.Report == nil {
		return
	}
	m.saving, m.saveAt = true, now.Add(m.game.SaveEvery)
	m.later(0, func() {
		m.saving = false
		m.save()
		m.world.writeSoon()
		m.own.writeSoon()
	})
}

// save runs on the game loop.
func (m *migration) save() {
	if t := m.takeover; t != nil && t.resumed {
		if world := m.callSave(m.game.Save); m.takeover == t {
			m.world.want(world)
		}
	}
	if m.restored {
		m.report()
	}
}

// SaveNow runs Migration's Save and Report at once, for a moment that must not be
// lost, and starts writing what they give. Call it from the game loop.
func (l *Lobby) SaveNow() {
	if m := l.migration; m != nil && l.life.Err() == nil {
		m.capture()
		m.world.writeSoon()
		m.own.writeSoon()
	}
}

// capture is save for the game's own call, without Client.mu.
func (m *migration) capture() {
	m.lobby.client.mu.Lock()
	defer m.lobby.client.mu.Unlock()
	m.save()
}

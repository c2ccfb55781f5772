package muster

import (
	"context"
	"time"

	"github.com/muster-net/muster/clients/go/link"
	"github.com/muster-net/muster/coordinator/protocol"
)

// When a member takes its host for unreachable. docs/hosting-protocol.md has the reasons.
const (
	awaySilence    = 600 * time.Millisecond
	heardSilence   = 1600 * time.Millisecond
	unheardSilence = 3 * time.Second
	frozenIdle     = 2 * time.Second
	// returnTime is longer than lastBackoff, by which the host is back from an
	// outage that this member is back from.
	returnTime = lastBackoff + 2*time.Second

	watchEvery      = 50 * time.Millisecond
	linkReportEvery = 10 * time.Second
)

func init() {
	handle("lobby.host_check", func(c *Client, e protocol.HostCheck) {
		if l := c.lobby(e.LobbyID); l != nil {
			l.checked = true
			wake(c.queue.filled)
			if !c.loop.canFreeze() {
				l.answerHostCheck()
			}
		}
	})
}

// answerHostCheck runs under Client.mu, on the game loop.
func (l *Lobby) answerHostCheck() {
	if l.checked {
		l.checked = false
		l.client.post("lobby.host_alive", l.alive())
	}
}

func (l *Lobby) alive() protocol.HostAlive {
	return protocol.HostAlive{LobbyID: l.id, Term: protocol.Int(l.state.Term), BusySeconds: max(0, time.Until(l.busyUntil).Seconds())}
}

// Busy says that the host's game loop is about to stop for up to d, at most a
// minute, as to load a level. It will not be replaced meanwhile. Busy with zero
// says that it is done. For a member who is not the host it does nothing.
func (l *Lobby) Busy(ctx context.Context, d time.Duration) error {
	if d < 0 || d > time.Minute {
		return protocol.Errorf(protocol.BadRequest, "a host can be busy for up to a minute, not %s", d)
	}
	if !l.IsOwner() {
		return nil
	}
	l.client.mu.Lock()
	l.busyUntil = time.Now().Add(d)
	request := l.alive()
	l.client.mu.Unlock()
	return l.client.ask(ctx, "lobby.host_alive", request, nil)
}

// watch does a game lobby's timed work, apart from the game loop.
func (l *Lobby) watch() {
	tick := time.NewTicker(watchEvery)
	defer tick.Stop()
	var w hostWatch
	var stalledAt time.Time
	for last := time.Now(); ; {
		select {
		case <-l.life.Done():
			return
		case <-tick.C:
		}
		l.client.mu.Lock()
		now := time.Now()
		l.migration.tick(now)
		// After a stall of this whole process, the silence may be its own.
		if now.Sub(last) > awaySilence/2 {
			stalledAt = now
		}
		if last = now; now.Sub(stalledAt) > awaySilence/2 {
			l.watchHost(&w, now)
		}
		l.client.mu.Unlock()
	}
}

func (l *Lobby) watchHost(w *hostWatch, now time.Time) {
	c := l.client
	owner, _ := memberOf(l.state, l.state.OwnerID)
	stats, linked := l.links.set.Stats(owner.Slot)
	if !linked || !c.Online() {
		return
	}
	seen := sighting{term: l.state.Term, reconnectedAt: c.reconnectedAt, away: owner.Status == protocol.Away, link: stats}
	if reachable, due := w.judge(seen, now); due {
		c.post("lobby.report_host", protocol.ReportHost{LobbyID: l.id, Term: protocol.Int(seen.term), Reachable: reachable})
	}
	if stats.RTT > 0 && now.Sub(w.linkReportedAt) >= linkReportEvery {
		w.linkReportedAt = now
		c.post("link.report", protocol.ReportLink{LobbyID: l.id, PlayerID: owner.ID, Route: string(stats.Route), PingMS: milliseconds(stats.RTT), Loss: stats.Loss})
	}
}

// sighting is what a member knows of its host at one moment.
type sighting struct {
	term          uint32
	reconnectedAt time.Time
	away          bool
	link          link.Stats
}

// hostWatch remembers what the coordinator has been told in one term, on one connection.
type hostWatch struct {
	term           uint32
	reconnectedAt  time.Time
	accused        bool
	awayAt         time.Time
	vouched        bool
	linkReportedAt time.Time
}

// judge says whether the host is reachable, and whether that is news.
func (w *hostWatch) judge(seen sighting, now time.Time) (reachable, due bool) {
	if seen.term != w.term || seen.reconnectedAt != w.reconnectedAt {
		*w = hostWatch{term: seen.term, reconnectedAt: seen.reconnectedAt}
	}
	limit := unheardSilence
	if seen.link.Heard {
		limit = heardSilence
	}
	if !seen.away {
		w.awayAt, w.vouched = time.Time{}, false
	} else if limit = awaySilence; w.awayAt.IsZero() {
		w.awayAt = now
	}
	silent := seen.link.Silence >= limit && now.Sub(seen.reconnectedAt) >= returnTime
	if silent || seen.link.Idle >= frozenIdle {
		due, w.accused = !w.accused, true
		return false, due
	}
	vouch := seen.away && !w.vouched && seen.link.Heard && seen.link.Silence < now.Sub(w.awayAt)
	due, w.accused, w.vouched = w.accused || vouch, false, w.vouched || vouch
	return true, due
}

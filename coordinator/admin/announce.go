package admin

import (
	"encoding/json"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/muster-net/muster/coordinator/internal/hub"
	"github.com/muster-net/muster/coordinator/protocol"
)

const (
	kindAnnouncement = "announcement"
	maxAnnouncement  = 4 << 10
	keptAnnouncement = 20
)

type announcement struct {
	Time time.Time `json:"time"`
	Game string    `json:"game,omitempty"`
	Text string    `json:"text"`
}

// announcements is the latest that this node has heard, newest first.
type announcements struct {
	mu     sync.Mutex
	latest []announcement
}

func (s *service) serveAnnouncements() {
	s.Hub.Handle(kindAnnouncement, s.passOn)
	s.get("announcements", func(*call) (any, error) {
		s.announcements.mu.Lock()
		defer s.announcements.mu.Unlock()
		return map[string][]announcement{"announcements": append([]announcement{}, s.announcements.latest...)}, nil
	})
	s.act("POST", "announcements", "announce", func(c *call) (any, error) {
		var req struct {
			Game string `json:"game"`
			Text string `json:"text"`
		}
		err := c.read(&req)
		switch {
		case err != nil:
		case strings.TrimSpace(req.Text) == "":
			err = protocol.Errorf(protocol.BadRequest, "text is missing; say what to announce")
		case len(req.Text) > maxAnnouncement:
			err = protocol.Errorf(protocol.TooLarge, "text is %d bytes; keep it to %d", len(req.Text), maxAnnouncement)
		case req.Game != "":
			err = s.checkGame(req.Game)
		}
		if err == nil {
			c.note("game", req.Game, "text", req.Text)
			s.Hub.Broadcast(kindAnnouncement, hub.Encode(announcement{time.Now().UTC(), req.Game, req.Text}))
		}
		return nil, err
	})
}

func (s *service) passOn(body []byte) {
	var a announcement
	if json.Unmarshal(body, &a) != nil {
		return
	}
	frame := hub.Encode(map[string]string{"event": kindAnnouncement, "text": a.Text})
	for _, c := range s.Hub.Clients() {
		if a.Game == "" || a.Game == c.Game {
			c.Socket.Send(frame)
		}
	}
	kept := &s.announcements
	kept.mu.Lock()
	defer kept.mu.Unlock()
	kept.latest = slices.Insert(kept.latest[:min(len(kept.latest), keptAnnouncement-1)], 0, a)
}

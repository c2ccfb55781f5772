package hub

import (
	"bytes"
	"encoding/binary"
	"slices"
	"time"

	"github.com/muster-net/muster/coordinator/store"
	"github.com/muster-net/muster/lobby"
)

// A message between nodes is "KIND SENDER\nBODY". A node ignores a kind that it
// does not know, so a new format takes a new kind.
const (
	kindUpdate  = "update"
	kindListing = "listing"
	kindVacancy = "vacancy"
	kindFrame   = "frame"

	topicAll = "all"
)

func topicOf(node string) string { return "node." + node }

func toNode(node, kind string, body []byte) store.Message {
	return store.Message{Topic: topicOf(node), Payload: slices.Concat([]byte(kind+" \n"), body)}
}

func (h *Hub) toAll(kind string, body []byte) store.Message {
	return store.Message{Topic: topicAll, Payload: slices.Concat([]byte(kind+" "+h.ID+"\n"), body)}
}

// Handle says what this node does with messages of a kind, a word of the
// caller's. It is called before Start. handle must not block, and may be called
// from several goroutines at once.
func (h *Hub) Handle(kind string, handle func(body []byte)) { h.handlers[kind] = handle }

// Broadcast sends a message to every node, this one at once. Others may miss it,
// and then have a resync.
func (h *Hub) Broadcast(kind string, body []byte) {
	if h.store.Shared() {
		h.store.Publish(h.toAll(kind, body))
	}
	h.handlers[kind](body)
}

// SendNode is Broadcast to one node, which may be this one.
func (h *Hub) SendNode(node, kind string, body []byte) {
	if node == h.ID {
		h.handlers[kind](body)
	} else {
		h.store.Publish(toNode(node, kind, body))
	}
}

type listener struct{ *Hub }

func (l listener) Receive(m store.Message) {
	head, body, _ := bytes.Cut(m.Payload, []byte("\n"))
	kind, sender, _ := bytes.Cut(head, []byte(" "))
	if handle := l.handlers[string(kind)]; handle != nil && string(sender) != l.ID {
		handle(body)
	}
}

func (l listener) Resync() {
	l.outage.Store(time.Now().UnixNano())
	signal(l.resync)
}

func signal(c chan<- struct{}) {
	select {
	case c <- struct{}{}:
	default:
	}
}

// delivery is a frame, or a close, for some of one node's connections.
type delivery struct {
	Conns []uint64
	// How is sendText, sendBinary, or a close code with Data as its reason.
	How  uint16
	Data []byte
}

const (
	sendText = iota
	sendBinary
)

// message lays d out as How, the count of Conns, Conns and Data, all big-endian.
// It carries game data, so it is not JSON.
func (d delivery) message(node string) store.Message {
	m := toNode(node, kindFrame, nil)
	b := slices.Grow(m.Payload, 4+8*len(d.Conns)+len(d.Data))
	b = binary.BigEndian.AppendUint16(b, d.How)
	b = binary.BigEndian.AppendUint16(b, uint16(len(d.Conns)))
	for _, conn := range d.Conns {
		b = binary.BigEndian.AppendUint64(b, conn)
	}
	m.Payload = append(b, d.Data...)
	return m
}

func readDelivery(body []byte) (d delivery, ok bool) {
	if len(body) < 4 {
		return d, false
	}
	end := 4 + 8*int(binary.BigEndian.Uint16(body[2:]))
	if len(body) < end {
		return d, false
	}
	for conn := range slices.Chunk(body[4:end], 8) {
		d.Conns = append(d.Conns, binary.BigEndian.Uint64(conn))
	}
	d.How, d.Data = binary.BigEndian.Uint16(body), body[end:]
	return d, true
}

func (h *Hub) receiveFrame(body []byte) {
	if d, ok := readDelivery(body); ok {
		h.deliverHere(d)
	}
}

func (h *Hub) deliver(node string, d delivery) {
	if node == h.ID {
		h.deliverHere(d)
	} else {
		h.store.Publish(d.message(node))
	}
}

func (h *Hub) deliverHere(d delivery) {
	h.mu.RLock()
	defer h.mu.RUnlock()
	for _, conn := range d.Conns {
		switch c := h.clients[conn]; {
		case c == nil:
		case d.How == sendText:
			c.Socket.Send(d.Data)
		case d.How == sendBinary:
			c.Socket.SendBinary(d.Data)
		default:
			c.Socket.Close(int(d.How), string(d.Data))
		}
	}
}

// Send sends a text frame to a connection on any node, if it is still there.
func (h *Hub) Send(to lobby.Session, frame []byte) {
	if to.Conn != 0 {
		h.deliver(to.Node, delivery{Conns: []uint64{to.Conn}, Data: frame})
	}
}

// Tell is Send to wherever a player is connected. It reads the store unless that is here.
func (h *Hub) Tell(game, player string, frame []byte) error {
	if c := h.Client(game, player); c != nil {
		c.Socket.Send(frame)
		return nil
	}
	p, err := h.Player(game, player)
	if p.Online() {
		h.Send(p.Session, frame)
	}
	return err
}

// SendBinary sends one binary frame to the members, none of whom is away, with
// one message for each node.
func (h *Hub) SendBinary(to []*lobby.Member, frame []byte) {
	var done []string
	for _, m := range to {
		if node := m.Session.Node; !slices.Contains(done, node) {
			done = append(done, node)
			h.deliver(node, delivery{Conns: connsOn(node, to), How: sendBinary, Data: frame})
		}
	}
}

//go:build cgo

package main

import "github.com/pion/webrtc/v4"

const (
	channelClass = "MusterDataChannel"
	maxPacket    = 64 << 10
	// maxWaiting packets wait for the game. SCTP's window then stops the sender.
	maxWaiting = 1024

	writeText, writeBinary = 0, 1
	stateClosed            = 3
)

// channel is MusterDataChannel.
type channel struct {
	// dc is nil unless a connection made the object, and after close.
	dc      *webrtc.DataChannel
	waiting chan webrtc.DataChannelMessage
	done    chan struct{}
	// last is the packet that the game took last, which Godot may still be reading.
	last      loan
	wasText   bool
	writeMode int
}

func init() {
	define(channelClass, "WebRTCDataChannelExtension", func(object) *channel { return &channel{writeMode: writeBinary} },
		map[string]func(*channel, call){
			"_get_packet":                 (*channel).get,
			"_put_packet":                 (*channel).put,
			"_get_available_packet_count": func(d *channel, c call) { c.returnNumber(len(d.waiting)) },
			"_get_max_packet_size":        func(_ *channel, c call) { c.returnNumber(maxPacket) },
			"_poll":                       func(_ *channel, c call) { c.returnNumber(success) },
			"_close":                      func(d *channel, _ call) { d.close() },
			"_set_write_mode":             func(d *channel, c call) { d.writeMode = c.number(0) },
			"_get_write_mode":             func(d *channel, c call) { c.returnNumber(d.writeMode) },
			"_was_string_packet":          func(d *channel, c call) { c.returnBool(d.wasText) },
			"_get_ready_state":            property(call.returnNumber, stateClosed, func(dc *webrtc.DataChannel) int { return int(dc.ReadyState()) - 1 }),
			"_get_buffered_amount":        property(call.returnNumber, 0, func(dc *webrtc.DataChannel) int { return int(dc.BufferedAmount()) }),
			"_get_id":                     optional((*webrtc.DataChannel).ID),
			"_get_max_packet_life_time":   optional((*webrtc.DataChannel).MaxPacketLifeTime),
			"_get_max_retransmits":        optional((*webrtc.DataChannel).MaxRetransmits),
			"_get_label":                  property(call.returnText, "", (*webrtc.DataChannel).Label),
			"_get_protocol":               property(call.returnText, "", (*webrtc.DataChannel).Protocol),
			"_is_ordered":                 property(call.returnBool, false, (*webrtc.DataChannel).Ordered),
			"_is_negotiated":              property(call.returnBool, false, (*webrtc.DataChannel).Negotiated),
		})
}

func property[T any](give func(call, T), whenClosed T, read func(*webrtc.DataChannel) T) func(*channel, call) {
	return func(d *channel, c call) {
		if d.dc == nil {
			give(c, whenClosed)
		} else {
			give(c, read(d.dc))
		}
	}
}

// optional gives -1 for a setting that was left out.
func optional(read func(*webrtc.DataChannel) *uint16) func(*channel, call) {
	return property(call.returnNumber, -1, func(dc *webrtc.DataChannel) int {
		if value := read(dc); value != nil {
			return int(*value)
		}
		return -1
	})
}

func (d *channel) attach(dc *webrtc.DataChannel) {
	d.dc, d.waiting, d.done = dc, make(chan webrtc.DataChannelMessage, maxWaiting), make(chan struct{})
	dc.OnMessage(func(message webrtc.DataChannelMessage) {
		select {
		case d.waiting <- message:
		case <-d.done:
		}
	})
}

func (d *channel) get(c call) {
	select {
	case message := <-d.waiting:
		d.last.end()
		d.last, d.wasText = c.lendPacket(message.Data), message.IsString
		c.returnNumber(success)
	default:
		c.returnNumber(unavailable)
	}
}

// put does not warn, because a channel can close at any moment. pion copies the packet.
func (d *channel) put(c call) {
	c.returnNumber(failed)
	if d.dc == nil {
		return
	}
	send := d.dc.Send
	if d.writeMode == writeText {
		send = func(packet []byte) error { return d.dc.SendText(string(packet)) }
	}
	if send(c.packet()) == nil {
		c.returnNumber(success)
	}
}

func (d *channel) close() {
	d.last.end()
	if d.dc != nil {
		close(d.done)
		go d.dc.Close()
	}
	d.dc = nil
}

package muster

import (
	"context"

	"github.com/muster-net/muster/clients/go/link"
	"github.com/muster-net/muster/coordinator/protocol"
)

const netcodeChannels = 256 - link.ChannelNetcode

func init() {
	for i := range netcodeChannels {
		channelHandlers[uint8(link.ChannelNetcode+i)] = func(m Message) {
			l, c := m.Lobby, m.Lobby.client
			if l.netcode[i] == nil {
				return
			}
			c.queue.push(task{size: len(m.Data), run: func() {
				c.mu.Lock()
				receive := l.netcode[i]
				c.mu.Unlock()
				if receive != nil && l.life.Err() == nil {
					receive(m)
				}
			}})
		}
	}
}

// Me is the player's own member, as they joined.
func (l *Lobby) Me() Member { return l.me }

// HandleNetcode is for package netcode. It has the messages of a channel from 248
// to 255 given to receive, inside Poll, Next or Events. Nil drops them again.
func (l *Lobby) HandleNetcode(channel uint8, receive func(Message)) {
	l.client.mu.Lock()
	defer l.client.mu.Unlock()
	l.netcode[channel-link.ChannelNetcode] = receive
}

// SendNetcode is for package netcode. It is Send on a channel from 248 to 255.
func (l *Lobby) SendNetcode(ctx context.Context, to string, channel uint8, mode Mode, data []byte) error {
	if channel < link.ChannelNetcode {
		return protocol.Errorf(protocol.BadRequest, "channel %d: netcode has channels %d to 255", channel, link.ChannelNetcode)
	}
	return l.send(ctx, to, channel, mode, data)
}

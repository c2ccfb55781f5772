// Package cable is a TCP proxy on loopback that can fail as a player's network
// does. It imports nothing of Muster.
package cable

import (
	"context"
	"net"
	"strings"
	"sync"
)

// Cable joins its own URL to a server's.
type Cable struct {
	// URL is what a player is given in place of the server's.
	URL      string
	listener net.Listener
	dial     Dial

	mu      sync.Mutex
	server  string
	changed *sync.Cond
	conns   map[net.Conn]bool
	dials   int
	// cut refuses connections. pulled holds all bytes, and deaf those from the server.
	cut, pulled, deaf bool
}

// Dial is as net.Dialer's DialContext.
type Dial func(ctx context.Context, network, address string) (net.Conn, error)

// To lays a cable to a server at an http URL.
func To(serverURL string) (*Cable, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	return Between(listener, new(net.Dialer).DialContext, serverURL), nil
}

// Between is To on a network of the caller's, such as one in memory.
func Between(listener net.Listener, dial Dial, serverURL string) *Cable {
	c := &Cable{URL: "http://" + listener.Addr().String(), listener: listener, dial: dial, server: strings.TrimPrefix(serverURL, "http://"), conns: map[net.Conn]bool{}}
	c.changed = sync.NewCond(&c.mu)
	go func() {
		for {
			player, err := listener.Accept()
			if err != nil {
				return
			}
			go c.join(player)
		}
	}()
	return c
}

func (c *Cable) join(player net.Conn) {
	var address string
	c.set(func() { address = c.server })
	server, err := c.dial(context.Background(), "tcp", address)
	if err != nil {
		player.Close()
		return
	}
	c.set(func() {
		c.dials++
		c.conns[player], c.conns[server] = true, true
		if c.cut {
			c.closeAll()
		}
	})
	go c.carry(player, server, false)
	c.carry(server, player, true)
}

func (c *Cable) carry(from, to net.Conn, fromServer bool) {
	buffer := make([]byte, 32<<10)
	for {
		n, err := from.Read(buffer)
		c.mu.Lock()
		for c.conns[from] && (c.pulled || c.deaf && fromServer) {
			c.changed.Wait()
		}
		c.mu.Unlock()
		if err == nil {
			_, err = to.Write(buffer[:n])
		}
		if err != nil {
			to.Close()
			c.set(func() { delete(c.conns, from) })
			return
		}
	}
}

func (c *Cable) set(change func()) {
	c.mu.Lock()
	defer c.mu.Unlock()
	change()
	c.changed.Broadcast()
}

func (c *Cable) closeAll() {
	for conn := range c.conns {
		conn.Close()
	}
	clear(c.conns)
}

// Cut closes every connection, so that both ends know, and lets no new one through.
func (c *Cable) Cut() { c.set(func() { c.cut = true; c.closeAll() }) }

// Pull stops all traffic and tells neither end.
func (c *Cable) Pull() { c.set(func() { c.pulled = true }) }

// Deafen stops the traffic from the server, and lets the player's through.
func (c *Cable) Deafen() { c.set(func() { c.deaf = true }) }

// Mend undoes Cut, Pull and Deafen.
func (c *Cable) Mend() { c.set(func() { c.cut, c.pulled, c.deaf = false, false, false }) }

// Move sends new connections to another server, as a load balancer does.
func (c *Cable) Move(serverURL string) {
	c.set(func() { c.server = strings.TrimPrefix(serverURL, "http://") })
}

// Dials counts the connections that have been made.
func (c *Cable) Dials() int {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.dials
}

// Close removes the cable.
func (c *Cable) Close() {
	c.listener.Close()
	c.Cut()
}

package main

// #include "bridge.h"
import "C"

import (
	"context"
	"fmt"
	"net"

	muster "github.com/muster-net/muster/clients/go"
	"github.com/muster-net/muster/coordinator/protocol"
)

//export muster_list_server
func muster_list_server(handle C.muster_client, port C.int32_t, request *C.const_char) C.muster_request {
	options, refusal := parse[muster.ServerOptions](str(request))
	return asPlayer(handle, func(ctx context.Context, p player) (any, error) {
		if refusal != nil {
			return nil, refusal
		}
		if port < 1 || port > 65535 {
			return nil, protocol.Errorf(protocol.BadRequest, "port is %d; give the game's own, from 1 to 65535", port)
		}
		socket, err := net.ListenPacket("udp", fmt.Sprintf(":%d", port))
		if err != nil {
			return nil, protocol.Errorf(protocol.BadRequest, "list the server before the game binds its port: %v", err)
		}
		defer socket.Close()
		server, err := p.ListServer(ctx, socket, options)
		if err != nil {
			return nil, err
		}
		p.owner.servers[server.ID()] = server
		return protocol.OneServer{Server: server.Listing()}, nil
	})
}

func updateServer(ctx context.Context, p player, r protocol.UpdateServer) (any, error) {
	server := p.owner.servers[r.ServerID]
	if server == nil {
		return nil, errNotHeld
	}
	options := muster.ServerOptions{Name: r.Name, Data: r.Data}
	if r.Capacity != nil {
		options.Capacity = int(*r.Capacity)
	}
	if r.PlayerIDs != nil {
		server.SetPlayers(*r.PlayerIDs)
	}
	err := server.Update(ctx, options)
	return protocol.OneServer{Server: server.Listing()}, err
}

func unlistServer(ctx context.Context, p player, r protocol.AboutServer) (any, error) {
	server := p.owner.servers[r.ServerID]
	if server == nil {
		return nil, errNotHeld
	}
	delete(p.owner.servers, r.ServerID)
	return nil, server.Close(ctx)
}

//export muster_open_gate
func muster_open_gate(handle C.muster_client, venueID *C.const_char, redeem C.int32_t) C.muster_request {
	id := str(venueID)
	return asPlayer(handle, func(ctx context.Context, p player) (any, error) {
		var venue muster.Venue
		if lobby := seat(p.Client, id); lobby != nil {
			venue = lobby
		} else if server := p.owner.servers[id]; server != nil {
			venue = server
		} else {
			return nil, protocol.Errorf(protocol.NotFound, "a gate needs the id of the player's lobby, or of a server that this client listed")
		}
		gate, err := muster.NewGate(ctx, venue, muster.GateOptions[C.int64_t]{
			Redeem: redeem != 0,
			Admit: func(peer C.int64_t, who muster.Player) {
				p.owner.raise(event{kind: C.MUSTER_ADMITTED, peer: peer, playerID: who.ID, name: who.Name})
			},
			Refuse: func(peer C.int64_t, why error) {
				refused := failure(C.MUSTER_REFUSED, "", why)
				refused.peer = peer
				p.owner.raise(refused)
			},
		})
		if err != nil {
			return nil, err
		}
		if former := p.owner.gate.Swap(gate); former != nil {
			former.Close()
		}
		return nil, nil
	})
}

// atGate gives a negative error, or 0. do reports whether there was room.
func atGate(handle C.muster_client, do func(*muster.Gate[C.int64_t]) bool) C.int32_t {
	c, _, status := signedIn(handle)
	switch {
	case status < 0:
		return status
	case c.gate.Load() == nil:
		return C.MUSTER_ERR_NOT_FOUND
	case !do(c.gate.Load()):
		return C.MUSTER_ERR_FULL
	}
	return 0
}

//export muster_gate_arrive
func muster_gate_arrive(handle C.muster_client, peer C.int64_t, ticket *C.const_char) C.int32_t {
	return atGate(handle, func(gate *muster.Gate[C.int64_t]) bool {
		if ticket == nil {
			return gate.Arrive(peer)
		}
		return gate.Present(peer, str(ticket))
	})
}

//export muster_gate_leave
func muster_gate_leave(handle C.muster_client, peer C.int64_t) C.int32_t {
	return atGate(handle, func(gate *muster.Gate[C.int64_t]) bool {
		gate.Leave(peer)
		return true
	})
}

package main

// #include "bridge.h"
import "C"

import (
	"context"
	"encoding/json"
	"time"

	muster "github.com/muster-net/muster/clients/go"
	"github.com/muster-net/muster/coordinator/protocol"
)

const (
	// maxRequests bounds those that are waiting, running, or done and not polled.
	maxRequests = 1024
	// closePatience is how long muster_close lets earlier requests finish.
	closePatience = 2 * time.Second
)

type fields = map[string]any

// work runs requests one at a time, so that they happen in the game's order.
func (c *client) work() {
	defer close(c.worked)
	for {
		select {
		case job := <-c.jobs:
			job()
		case <-c.life.Done():
			return
		}
	}
}

func (c *client) finishRequests() {
	giveUp := time.AfterFunc(closePatience, c.end)
	defer giveUp.Stop()
	select {
	case c.jobs <- c.end:
	case <-c.life.Done():
	}
	<-c.worked
}

// prepare numbers a request, and gives the job that carries it out. c may be nil.
func (c *client) prepare(do func(context.Context) (any, error)) (C.muster_request, func()) {
	if c == nil {
		return C.MUSTER_ERR_HANDLE, nil
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	// One place in jobs is kept for finishRequests.
	if c.open >= maxRequests-1 {
		return C.MUSTER_ERR_FULL, nil
	}
	c.open++
	number := C.muster_request(lastNumber.Add(1))
	return number, func() {
		result := resultOf(do(c.life))
		result.request = number
		c.mu.Lock()
		defer c.mu.Unlock()
		c.results = append(c.results, result)
	}
}

func (c *client) request(do func(context.Context) (any, error)) C.muster_request {
	number, job := c.prepare(do)
	if job != nil {
		c.jobs <- job
	}
	return number
}

// asPlayer makes a request that needs a sign-in to have succeeded before its turn.
func asPlayer(handle C.muster_client, do func(context.Context, *muster.Client) (any, error)) C.muster_request {
	c := find(handle)
	return c.request(func(ctx context.Context) (any, error) {
		sdk := c.sdk.Load()
		if sdk == nil {
			return nil, protocol.Errorf(protocol.Unauthorized, "the player has not signed in")
		}
		return do(ctx, sdk)
	})
}

// call sends an op. Those that end a game go through the SDK's own methods, which
// first see the last saves and messages off.
func call(handle C.muster_client, op string, request any) C.muster_request {
	if op == "lobby.leave" || op == "lobby.transfer" {
		muster_save_now(handle)
	}
	return asPlayer(handle, func(ctx context.Context, sdk *muster.Client) (any, error) {
		var about protocol.AboutPlayer
		if json.Unmarshal([]byte(toJSON(request)), &about) == nil {
			switch lobby := seat(sdk, about.LobbyID); {
			case lobby == nil:
			case op == "lobby.leave":
				return nil, lobby.Leave(ctx)
			case op == "lobby.close":
				return nil, lobby.Close(ctx)
			case op == "lobby.transfer":
				return nil, lobby.Transfer(ctx, about.PlayerID)
			}
		}
		var reply json.RawMessage
		err := sdk.Call(ctx, op, request, &reply)
		return reply, err
	})
}

//export muster_call
func muster_call(handle C.muster_client, op, request *C.const_char) C.muster_request {
	if str(request) == "" {
		return call(handle, str(op), nil)
	}
	return call(handle, str(op), json.RawMessage(str(request)))
}

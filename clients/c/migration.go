package main

// #include "bridge.h"
import "C"

import (
	"context"
	"time"
	"unsafe"

	muster "github.com/muster-net/muster/clients/go"
	"github.com/muster-net/muster/coordinator/protocol"
)

// onGameThread runs work, inside an exported function, with the game's callbacks
// allowed. Such a goroutine is bound to its caller's thread.
func onGameThread(work func()) {
	C.bridge_enter(1)
	defer C.bridge_enter(-1)
	work()
}

func (c *client) inCallback() bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.calling > 0
}

// callBack runs the game's code. written is where muster_write goes meanwhile.
// On any thread but the game's it does nothing: the SDK asks for a last save as
// it leaves, and call has taken that one already.
func (c *client) callBack(written *[]byte, run func(*loans)) {
	if C.bridge_enter(0) == 0 {
		return
	}
	count := func(step int, to *[]byte) {
		c.mu.Lock()
		defer c.mu.Unlock()
		c.calling, c.written = c.calling+step, to
	}
	var arguments loans
	defer arguments.recall()
	count(1, written)
	defer count(-1, nil)
	run(&arguments)
}

func (l *loans) report(playerID string, state []byte) C.muster_report {
	data, size := l.bytes(state)
	return C.muster_report{player_id: l.text(playerID), data: data, size: size}
}

func (c *client) migration(game C.muster_migration) muster.Migration {
	saver := func(callback *[0]byte) func() []byte {
		if callback == nil {
			return nil
		}
		return func() (written []byte) {
			c.callBack(&written, func(*loans) { C.bridge_call(callback, game.user) })
			return written
		}
	}
	loader := func(callback *[0]byte) func([]byte) {
		if callback == nil {
			return nil
		}
		return func(blob []byte) {
			c.callBack(nil, func(lent *loans) {
				data, size := lent.bytes(blob)
				C.bridge_call_bytes(callback, game.user, data, size)
			})
		}
	}
	m := muster.Migration{
		Save: saver(game.save), Report: saver(game.report), Load: loader(game.load), Restore: loader(game.restore),
		SaveEvery: time.Duration(game.save_every_ms) * time.Millisecond,
	}
	if game.pause != nil {
		m.Pause = func() { c.callBack(nil, func(*loans) { C.bridge_call(game.pause, game.user) }) }
	}
	if game.resume != nil {
		m.Resume = func(states map[string][]byte) {
			c.callBack(nil, func(lent *loans) {
				var reports []C.muster_report
				for playerID, state := range states {
					reports = append(reports, lent.report(playerID, state))
				}
				C.bridge_call_resume(&game, unsafe.SliceData(reports), C.size_t(len(reports)))
			})
		}
	}
	if game.admit != nil {
		m.Admit = func(playerID string, state []byte) {
			c.callBack(nil, func(lent *loans) { C.bridge_call_admit(&game, new(lent.report(playerID, state))) })
		}
	}
	return m
}

//export muster_write
func muster_write(handle C.muster_client, data *C.const_void, size C.size_t) C.int32_t {
	c := find(handle)
	if c == nil {
		return C.MUSTER_ERR_HANDLE
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.written == nil {
		return C.MUSTER_ERR_IN_CALLBACK
	}
	more, status := borrow(unsafe.Pointer(data), size, max(0, protocol.MaxHostEscrow-len(*c.written)))
	switch {
	case status == C.MUSTER_ERR_TOO_LARGE:
		// The SDK then refuses the whole, so that a part is never saved in its place.
		*c.written = make([]byte, protocol.MaxHostEscrow+1)
	case *c.written == nil && status == 0:
		*c.written = append([]byte{}, more...)
	default:
		*c.written = append(*c.written, more...)
	}
	return status
}

//export muster_save_now
func muster_save_now(handle C.muster_client) C.int32_t {
	c, lobby, status := inGame(handle)
	if status < 0 {
		return status
	}
	if c.inCallback() {
		return C.MUSTER_ERR_IN_CALLBACK
	}
	onGameThread(lobby.SaveNow)
	return 0
}

//export muster_busy
func muster_busy(handle C.muster_client, seconds C.double) C.muster_request {
	c, lobby, status := inGame(handle)
	if status < 0 {
		return C.muster_request(status)
	}
	if !(seconds >= 0 && seconds <= 60) {
		return C.MUSTER_ERR_ARGUMENT
	}
	number, job := c.prepare(func(ctx context.Context) (any, error) {
		return nil, lobby.Busy(ctx, time.Duration(seconds*C.double(time.Second)))
	})
	if job != nil {
		go job()
	}
	return number
}

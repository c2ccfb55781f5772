extends RefCounted
## One end of a link: its rules, without sockets. A subclass supplies those by
## overriding the last four methods.

const Attempt := preload("attempt.gd")
const Frame := preload("frame.gd")
const Path := preload("path.gd")
const Receiver := preload("receiver.gd")
const Sender := preload("sender.gd")
const View := preload("view.gd")

## The routes, from worst to best.
enum { WEBSOCKET, RELAY, DIRECT }

const ROUTE_NAMES: Array[String] = ["websocket", "relay", "direct"]
const ALLOWED_BY: Array[int] = [0, Frame.RELAY, Frame.DIRECT]
const ACK_EVERY := 64 << 10
## Spares the relay an allocation when direct comes quickly.
const DIRECT_HEAD_START := 250_000

## The other end's.
var slot: int
var mine: int
var theirs := 0
var confirmed := false
var route: int = WEBSOCKET
var paths: Array[Path] = []
## When a frame last came, or else when the link opened.
var last_heard: int
var ever_heard := false
## Milliseconds for which the other end's game loop had stood at its last heartbeat.
var their_idle := 0
var sender := Sender.new()
var receiver := Receiver.new()

var _view: View
var _attempts: Array[Attempt] = []
var _they_allow := 0
# Set while the other end is known to have mine wrong.
var _misaddressed := false


func _init(now: int, view: View, other_slot: int) -> void:
	_view = view
	slot = other_slot
	mine = view.draw.call()
	last_heard = now
	_forget_routes()


## Takes a frame that came by a route. [method transmit] should follow.
func receive(now: int, by: int, frame: Frame) -> void:
	if frame.lobby != _view.lobby or not _admit(now, by, frame):
		return
	last_heard = now
	ever_heard = true
	paths[by].heard_until = now + Path.HEARD_FOR
	if frame.type == Frame.HEARTBEAT:
		_receive_heartbeat(now, paths[by], frame)
	elif not frame.is_reliable():
		receiver.take_datagram(frame)
	elif not receiver.take_fragment(frame):
		_restart()
		_adopt(now, 0)


## Sends whatever is due, and starts and ends connections.
func transmit(now: int) -> void:
	_plan(now, DIRECT)
	_plan(now, RELAY)
	var best := DIRECT if paths[DIRECT].is_live(now) else RELAY if paths[RELAY].is_live(now) else WEBSOCKET
	if best != route:
		route = best
		sender.rewind(now)
	if receiver.unreported >= ACK_EVERY:
		paths[route].urgent = true
	for by in paths.size():
		var beating := by != WEBSOCKET or route == WEBSOCKET or _misaddressed
		if paths[by].open and (paths[by].urgent or beating and paths[by].is_due(now, _view.allows)):
			beat(now, by)
	if not is_silent(now):
		sender.rewind_if_overdue(now, paths[route].rtt)
	_send_fragments(now)


## Sends a message of type LAST, UNRELIABLE or ORDERED. False means that a
## reliable one found the queue full.
func send(now: int, type: int, channel: int, data: PackedByteArray) -> bool:
	var message := Frame.new()
	message.type = type
	message.term = _view.term
	message.owner = _view.owner
	message.channel = channel
	message.payload = data
	if type == Frame.LAST:
		var queued := sender.queue(message)
		_send_fragments(now)
		return queued
	if _may_send(false):
		message.seq = sender.datagrams
		sender.datagrams = (sender.datagrams + 1) & Frame.WRAP
		_address(message)
		_carry(route, message)
	return true


func take() -> Frame:
	return receiver.next(_view, slot)


func beat(now: int, by: int, flags := 0) -> void:
	var frame := paths[by].beat(now, _view.allows)
	frame.flags |= flags
	frame.term = _view.term
	frame.owner = _view.owner
	frame.ack = receiver.ack
	_address(frame)
	if by == WEBSOCKET and _misaddressed:
		# This one acknowledges nothing, so an urgent heartbeat is still owed.
		frame.to = 0
		_misaddressed = false
	else:
		paths[by].urgent = false
		receiver.unreported = 0
	_carry(by, frame)


## Frames that were given to the WebSocket may have been lost.
func reconnected(now: int) -> void:
	if route == WEBSOCKET:
		paths[WEBSOCKET].urgent = true
		sender.rewind(now)


func is_silent(now: int) -> bool:
	return not ever_heard or now - last_heard > Path.HEARD_FOR


func offers() -> bool:
	return _view.slot < slot


## Says whether to answer an offer, in place of the connection of that kind.
func answer(now: int, kind: int) -> bool:
	if offers() or _view.allows & ALLOWED_BY[kind] == 0:
		return false
	_they_allow |= ALLOWED_BY[kind]
	_begin(now, kind)
	return true


## A connection, or the attempt at one, is over.
func closed(now: int, kind: int) -> void:
	_attempts[kind].end(now)
	paths[kind] = Path.new()
	_hang_up(kind)


## Whether the link is on the WebSocket although it has tried all that is allowed.
func is_stuck() -> bool:
	for kind: int in [RELAY, DIRECT]:
		if _allows(kind) and _attempts[kind].wait == 0:
			return false
	return route == WEBSOCKET and (_allows(RELAY) or _allows(DIRECT))


func _admit(now: int, by: int, frame: Frame) -> bool:
	if by != WEBSOCKET and (frame.from != theirs or frame.to != mine):
		return false
	if frame.to != 0 and frame.to != mine:
		_misaddressed = true
		return false
	if frame.from != theirs:
		if confirmed:
			_restart()
		_adopt(now, frame.from)
		if frame.to != 0 and frame.to != mine:
			return false
	if frame.to == mine and not confirmed:
		confirmed = true
		paths[WEBSOCKET].urgent = true
		_attempts[DIRECT].last_live = now
	return true


func _restart() -> void:
	mine = _view.draw.call()
	sender = Sender.new()
	receiver.note_restart()


func _adopt(now: int, incarnation: int) -> void:
	theirs = incarnation
	confirmed = false
	their_idle = 0
	_they_allow = 0
	receiver.forget()
	_hang_up(RELAY)
	_hang_up(DIRECT)
	_forget_routes()
	paths[WEBSOCKET].urgent = true
	sender.rewind(now)


func _forget_routes() -> void:
	_attempts = [null, Attempt.new(), Attempt.new()]
	paths = [Path.new(), Path.new(), Path.new()]
	paths[WEBSOCKET].open = true


func _receive_heartbeat(now: int, path: Path, frame: Frame) -> void:
	if not path.record(now, frame):
		return
	their_idle = frame.idle
	_they_allow = frame.flags
	if frame.flags & Frame.REPLY:
		path.urgent = true
	if frame.to != 0:
		sender.acknowledge(now, frame.ack)
		path.hears_us = frame.flags & Frame.HEARD != 0
		if path.hears_us:
			path.measure(now, frame.echo)


func _allows(kind: int) -> bool:
	return _view.allows & _they_allow & ALLOWED_BY[kind] != 0


func _begin(now: int, kind: int) -> void:
	_attempts[kind].begin(now)
	paths[kind] = Path.new()


func _plan(now: int, kind: int) -> void:
	var attempt := _attempts[kind]
	var direct := _attempts[DIRECT]
	attempt.observe(now, paths[kind].is_live(now))
	if attempt.running and (kind == RELAY and direct.has_settled(now) or not _allows(kind)):
		attempt.running = false # which makes it no failure
		closed(now, kind)
	elif attempt.has_timed_out(now):
		closed(now, kind)
	elif is_silent(now):
		# With the coordinator out of reach, the old connection is the only hope.
		attempt.last_live = now
	elif offers() and confirmed and _allows(kind) and attempt.is_due(now):
		if kind == DIRECT or not _allows(DIRECT) or now - direct.last_live >= DIRECT_HEAD_START:
			_begin(now, kind)
			_dial(kind)


func _send_fragments(now: int) -> void:
	while sender.is_ready() and _may_send(true):
		var fragment := sender.next(now)
		_address(fragment)
		_carry(route, fragment)


func _may_send(reliable: bool) -> bool:
	return (route != WEBSOCKET or not _view.no_websocket) and _has_room(reliable)


func _address(frame: Frame) -> void:
	frame.lobby = _view.lobby
	frame.from = mine
	frame.to = theirs


## Whether the present route will take another frame.
func _has_room(_reliable: bool) -> bool:
	return true


func _carry(_by: int, _frame: Frame) -> void:
	pass


## Replaces the connection of this kind by a new attempt.
func _dial(_kind: int) -> void:
	pass


func _hang_up(_kind: int) -> void:
	pass

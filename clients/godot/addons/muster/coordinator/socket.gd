extends RefCounted
## The WebSocket of one sign-in: it says hello, comes back after a drop, and sends
## each request until it is answered.

signal opened(welcome: Dictionary)
signal event_received(event: Dictionary)
signal frame_received(slot: int, payload: PackedByteArray)
signal dropped(why: MusterReply)
## The socket will not come back.
signal ended(why: MusterReply)

const Session := preload("session.gd")
const Wire := preload("wire.gd")

enum State { WAITING, DIALING, GREETING, ONLINE, ENDED }

const PROTOCOL := 1
const MAX_REQUEST := (128 << 10) - 128
const MAX_REQUESTS := 4096
const MAX_EARLY_EVENTS := 8192
## Godot's default of 65,535 bytes stalls on a large lobby.
const BUFFER := 4 << 20
const UNAVAILABLE_TRIES := 3
const DIAL_MSEC := 10_000
const PING_MSEC := 5_000
const SILENCE_MSEC := 25_000
## Well within the two minutes for which the server remembers an idempotency key.
const REQUEST_MSEC := 60_000
const CLOSE_REFRESH := 4102
## The code and message for each close code that is final.
const FAREWELLS: Dictionary[int, Array] = {
	4001: ["replaced", "the player signed in somewhere else"],
	4002: ["unauthorized", "the token is not valid"],
	4003: ["banned", "the player is banned from this game"],
	4004: ["wrong_build", "this build of the game is not approved"],
	4005: ["removed", "an operator removed the player"],
}

var state := State.WAITING
## When the socket last came back, in microseconds, or 0 if it never has.
var reconnected_at := 0

var _session: Session
var _hello: Callable
var _peer: WebSocketPeer
var _was_online := false
var _attempt := 0
var _dial_at := 0
var _dialed := 0
var _heard := 0
var _pinged := 0
var _polled := 0
var _last_id := 0
var _requests: Dictionary[int, Request] = {}
var _early: Array[Dictionary] = []


class Request:
	signal answered
	var text: String
	var reply: MusterReply
	var sent := false
	var refusals := 0
	var not_before := 0
	var deadline := Time.get_ticks_msec() + REQUEST_MSEC

	## Whoever awaits this goes on before the socket's next frame is read.
	func answer() -> MusterReply:
		if reply == null:
			await answered
		return reply

	func settle(outcome: MusterReply) -> void:
		reply = outcome
		answered.emit()


## hello gives the fields of that op, apart from the token.
func _init(session: Session, hello: Callable) -> void:
	_session = session
	_hello = hello


func is_loopback() -> bool:
	var host := _session.server.get_slice("/", 2).to_lower()
	var address := host.get_slice(":", 0)
	return host.begins_with("[::1]") or address == "localhost" or address.begins_with("127.") and address.is_valid_ip_address()


func begin(op: String, fields: Dictionary) -> Request:
	var request := Request.new()
	request.text = _envelope(op, fields)
	var size := request.text.to_utf8_buffer().size()
	if state == State.ENDED:
		request.settle(MusterReply.failure("closed", "the client is not signed in"))
	elif size > MAX_REQUEST:
		# The server would close the socket, and the request would be sent for ever.
		request.settle(MusterReply.failure("too_large", "%s is %d bytes, and a request can be %d" % [op, size, MAX_REQUEST]))
	elif _requests.size() >= MAX_REQUESTS:
		request.settle(MusterReply.failure("rate_limited", "%d requests are unanswered; await some first" % MAX_REQUESTS))
	else:
		_requests[_last_id] = request
		_send_requests()
	return request


## Sends an op that changes nothing.
func ask(op: String, fields := {}) -> MusterReply:
	return await begin(op, fields).answer()


## Sends an op that must happen only once.
func change(op: String, fields := {}) -> MusterReply:
	return await ask(op, fields.merged({"idempotency_key": Wire.random_text()}))


## Sends an op whose answer does not matter, if there is a connection.
func post(op: String, fields := {}) -> void:
	if _is_open():
		_peer.send_text(_envelope(op, fields))


func has_room() -> bool:
	return _is_open() and _peer.get_current_outbound_buffered_amount() < BUFFER >> 1


func send_binary(bytes: PackedByteArray) -> void:
	if has_room():
		_peer.send(bytes)


func end(why: MusterReply) -> void:
	if state == State.ENDED:
		return
	state = State.ENDED
	if _peer != null:
		_peer.close()
	_peer = null
	ended.emit(why)
	for id: int in _requests.keys():
		_settle(id, why)


func poll() -> void:
	var now := Time.get_ticks_msec()
	# Time for which the game stood still is not the server's silence.
	if now - _polled > 1000:
		_heard = now
		_dialed = now
	_polled = now
	if state == State.WAITING and now >= _dial_at:
		_dial(now)
	if _peer != null:
		_read(now)
	if _peer != null:
		_watch(now)
	_send_requests()
	for id: int in _requests.keys():
		if _requests.has(id) and now > _requests[id].deadline:
			_settle(id, MusterReply.failure("unavailable", "the server has not answered for a minute"))


func _is_open() -> bool:
	return state == State.ONLINE and _peer.get_ready_state() == WebSocketPeer.STATE_OPEN


func _envelope(op: String, fields: Dictionary) -> String:
	_last_id += 1
	return Wire.encode({"id": _last_id, "op": op}.merged(fields))


func _dial(now: int) -> void:
	state = State.DIALING
	_dialed = now
	_early.clear()
	_peer = WebSocketPeer.new()
	_peer.inbound_buffer_size = BUFFER
	_peer.outbound_buffer_size = BUFFER
	_peer.max_queued_packets = 1 << 15
	# A failure shows as a closed socket.
	_peer.connect_to_url("ws" + _session.server.trim_prefix("http") + "/v1/ws", _session.tls)


func _read(now: int) -> void:
	var peer := _peer
	peer.poll()
	if state == State.DIALING and peer.get_ready_state() == WebSocketPeer.STATE_OPEN:
		state = State.GREETING
		peer.send_text(_envelope("hello", {"token": _session.token}.merged(_hello.call())))
	# The game's handlers may end the socket.
	while _peer == peer and peer.get_available_packet_count() > 0:
		_heard = now
		var packet := peer.get_packet()
		if peer.was_string_packet():
			_receive(Wire.decode(packet))
		elif packet.size() >= 4 and state == State.ONLINE:
			frame_received.emit(packet[0] << 24 | packet[1] << 16 | packet[2] << 8 | packet[3], packet.slice(4))


func _watch(now: int) -> void:
	if _peer.get_ready_state() == WebSocketPeer.STATE_CLOSED:
		_drop(_peer.get_close_code(), _peer.get_close_reason())
	elif now - _heard > SILENCE_MSEC if state == State.ONLINE else now - _dialed > DIAL_MSEC:
		_drop(0, "the server is silent")
	elif now - _pinged > PING_MSEC:
		# Godot does not show the server's own pings.
		_pinged = now
		post("ping")


func _receive(frame: Dictionary) -> void:
	if frame.has("event"):
		if state == State.ONLINE:
			event_received.emit(frame)
		elif _early.size() < MAX_EARLY_EVENTS:
			_early.append(frame)
	elif state == State.GREETING:
		# After a refusal, the close code alone says whether to come back.
		if frame.has("ok"):
			_go_online(frame["ok"])
	elif _requests.has(frame.get("id", 0)):
		_take_reply(frame["id"], MusterReply.refusal(frame["error"]) if frame.has("error") else MusterReply.success(frame["ok"]))


func _take_reply(id: int, reply: MusterReply) -> void:
	var request := _requests[id]
	request.refusals += 1
	if reply.code == "unavailable" and request.refusals < UNAVAILABLE_TRIES:
		request.sent = false
		request.not_before = Time.get_ticks_msec() + int(Wire.backoff(request.refusals, reply) * 1000)
	else:
		_settle(id, reply)


func _settle(id: int, reply: MusterReply) -> void:
	var request: Request = _requests.get(id)
	if _requests.erase(id):
		request.settle(reply)


func _send_requests() -> void:
	for request: Request in _requests.values():
		if not request.sent and Time.get_ticks_msec() >= request.not_before and has_room():
			request.sent = _peer.send_text(request.text) == OK


func _go_online(welcome: Dictionary) -> void:
	if welcome.get("protocol") != PROTOCOL:
		return end(MusterReply.failure("wrong_build", "the server speaks protocol %s, and this add-on speaks %d" % [welcome.get("protocol"), PROTOCOL]))
	state = State.ONLINE
	reconnected_at = Time.get_ticks_usec() if _was_online else 0
	_was_online = true
	opened.emit(welcome)
	for event in _early:
		event_received.emit(event)


func _drop(code: int, reason: String) -> void:
	if code >= 4000 and code < 4100:
		var farewell: Array = FAREWELLS.get(code, ["closed", "the server closed the connection"])
		return end(MusterReply.failure(farewell[0], reason if reason != "" else farewell[1]))
	var why := MusterReply.failure("unavailable", reason if reason != "" else "the WebSocket to %s broke" % _session.server)
	if not _was_online:
		return end(why)
	var was_online := state == State.ONLINE
	# A server that accepts and at once drops its players gets no stampede either.
	_attempt = 0 if was_online and Time.get_ticks_msec() - _dialed > 4000 else _attempt + 1
	state = State.WAITING
	_peer = null
	_dial_at = 1 << 62
	for request: Request in _requests.values():
		request.sent = false
	if was_online:
		dropped.emit(why)
	if code == CLOSE_REFRESH:
		why = await _session.renew()
		if why.is_final():
			return end(why)
	_dial_at = Time.get_ticks_msec() + int(Wire.backoff(_attempt, why) * 1000)

extends RefCounted
## Asks, reports and resumes, as a member and as the owner. It raises the lobby's
## hosting signals, and any handler of those may end the seat.

const Escrow := preload("escrow.gd")
const Frame := preload("../link/frame.gd")
const Links := preload("../link/links.gd")
const Session := preload("../coordinator/session.gd")
const Watch := preload("watch.gd")
const Wire := preload("../coordinator/wire.gd")

enum { ASK = 1, REPORT, RESUME }

const CHANNEL := 240
const HEADER := 5
const MAX_WORLD := 4 << 20
const MAX_STATE := 256 << 10
const REPORT_PATIENCE := 2_000_000
## Lets a link's full queue through at the WebSocket's pace.
const LINGER_FOR := 30_000_000
const GONE_SILENCE := 5_000_000

var playing := false
var world: Escrow
var own: Escrow

var _lobby: MusterLobby
var _links: Links
var _watch := Watch.new(0, 0)
var _stopped := false
var _restored := false
# The round of an ask that has not been answered, or -1.
var _asked := -1
var _save_at := 0
# The rest is about a spell as the owner. The round is -1 outside one.
var _round := -1
var _lost_owner := ""
var _loaded_at := 0
var _busy_until := 0


func _init(lobby: MusterLobby, links: Links, session: Session) -> void:
	_lobby = lobby
	_links = links
	world = Escrow.new(session, lobby.id, "host", MAX_WORLD)
	own = Escrow.new(session, lobby.id, "me", MAX_STATE)
	world.failed.connect(lobby.save_failed.emit)
	own.failed.connect(lobby.save_failed.emit)
	links.received.connect(_on_received)
	links.restarted.connect(ask)


## Raises no signal before the next tick, so the game has time to connect.
func start(created: bool) -> void:
	var _kept := self # Godot leaks a coroutine whose object is freed.
	_restored = created
	if _lobby.is_owner():
		_take_over(not created, "")
	if not created and await own.read():
		_lobby.saved_state = own.wanted.duplicate()
		if not own.wanted.is_empty():
			_lobby.state_restored.emit(_lobby.saved_state)
		_restored = true
		_answer()


func stop() -> void:
	_stopped = true
	playing = false
	_round = -1
	world.reset()
	own.reset()


## lost_owner is not waited for.
func change_owner(lost_owner: String) -> void:
	_round = -1
	_asked = -1
	_busy_until = 0
	world.reset()
	_pause()
	_lobby.reports.clear()
	if _lobby.is_owner() and not _stopped:
		_take_over(true, lost_owner)


## Asks a member for their report, if this player is the owner.
func ask(player_id: String) -> void:
	if _round >= 0:
		_lobby.reports.erase(player_id)
		_send(player_id, ASK, _round)


func tick() -> void:
	var now := Time.get_ticks_usec()
	if _round >= 0 and not playing:
		_try_resume(now)
	if now >= _save_at and not _stopped:
		postpone_save()
		_capture()
		_write()
	var socket := _links.uplink.socket
	var link: Links.Link = _links.by_player.get(_lobby.owner_id)
	if link != null and socket.state == socket.State.ONLINE:
		if _watch.term != _lobby.term or _watch.reconnected_at != socket.reconnected_at:
			_watch = Watch.new(_lobby.term, socket.reconnected_at)
		_watch.tick(now, _links.uplink, link, _lobby.get_member(_lobby.owner_id).away)


func postpone_save() -> void:
	_save_at = Time.get_ticks_usec() + int(_lobby.save_interval * 1e6)


func set_busy(seconds: float) -> void:
	_busy_until = Time.get_ticks_usec() + int(seconds * 1e6)


## The fields of lobby.host_alive.
func alive() -> Dictionary:
	return {"term": _lobby.term, "busy_seconds": maxf(0, (_busy_until - Time.get_ticks_usec()) / 1e6)}


## Saves once more, and waits for that and the messages sent so far to arrive.
func deposit() -> void:
	var _kept := self # Godot leaks a coroutine whose object is freed.
	_capture()
	var deadline := Time.get_ticks_usec() + LINGER_FOR
	var sent: Dictionary[RefCounted, int] = {}
	for link: Links.Link in _links.by_player.values():
		sent[link.sender] = link.sender.messages
	# An older write may be under way, and the next may fail.
	for attempt in 3:
		_write()
		while (world.writing or own.writing) and await _linger(deadline):
			pass
	while not _flush(sent) and await _linger(deadline):
		pass


# Waits a moment, and says whether to go on.
func _linger(deadline: int) -> bool:
	postpone_save()
	await Wire.sleep(0.01)
	return not _stopped and Time.get_ticks_usec() < deadline


# Asks for acknowledgements, and says whether everyone who is still there has what was sent.
func _flush(sent: Dictionary[RefCounted, int]) -> bool:
	var now := Time.get_ticks_usec()
	var done := true
	for link: Links.Link in _links.by_player.values():
		var limit := Watch.AWAY_SILENCE if _lobby.get_member(link.player_id).away else GONE_SILENCE
		if now - link.last_heard < limit and link.sender.holds(sent.get(link.sender, 0)):
			link.beat(now, link.route, Frame.REPLY)
			done = false
	return done


func _take_over(load_world: bool, lost_owner: String) -> void:
	var _kept := self # Godot leaks a coroutine whose object is freed.
	_round = _lobby.state.get("owner_term", _lobby.term)
	_lost_owner = lost_owner
	_loaded_at = 0
	for member in _lobby.members:
		ask(member.id)
	if load_world:
		if not await world.read():
			return
		_lobby.saved_world = world.wanted.duplicate()
		if not world.wanted.is_empty():
			_lobby.world_loaded.emit(_lobby.saved_world)
	_loaded_at = Time.get_ticks_usec()


func _try_resume(now: int) -> void:
	if _loaded_at == 0 or not _restored:
		return
	for member in _lobby.members:
		var excused := member.away or member == _lobby.me or member.id == _lost_owner
		if not excused and not _lobby.reports.has(member.id) and now - _loaded_at < REPORT_PATIENCE:
			return
	_lobby.reports[_lobby.me.id] = _report()
	if _stopped:
		return
	playing = true
	_lobby.resumed.emit(_lobby.reports)
	for player_id in _lobby.reports:
		_send(player_id, RESUME, _round)


func _pause() -> void:
	if playing:
		# The game may take its scene apart when it pauses.
		_report()
		playing = false
		_lobby.paused.emit()


func _report() -> PackedByteArray:
	_lobby.state_saving.emit()
	own.want(_lobby.saved_state)
	return own.wanted


func _answer() -> void:
	if _asked >= 0 and _restored:
		_send(_lobby.owner_id, REPORT, _asked, _report())
		_asked = -1


func _capture() -> void:
	if _round >= 0 and playing:
		_lobby.world_saving.emit()
		world.want(_lobby.saved_world)
	if _restored:
		_report()


func _write() -> void:
	if _round >= 0 and playing:
		world.write("?term=%d" % _lobby.term)
	if _restored and not _stopped:
		own.write()


func _send(player_id: String, kind: int, round_number: int, payload := PackedByteArray()) -> void:
	var head := Frame.big_endian()
	head.put_u8(kind)
	head.put_u32(round_number)
	var message := head.data_array + payload
	# Each message answers the one before, so one that waits for room loses no order.
	while _links.send(player_id, CHANNEL, MultiplayerPeer.TRANSFER_MODE_RELIABLE, message) == ERR_BUSY:
		await Wire.sleep(0.1)


func _on_received(player_id: String, channel: int, _mode: int, data: PackedByteArray) -> void:
	if channel != CHANNEL or data.size() < HEADER:
		return
	var round_number := Frame.big_endian(data.slice(1, HEADER)).get_u32()
	var from_owner := player_id == _lobby.owner_id
	if data[0] == ASK and from_owner:
		_pause()
		_asked = round_number
		_answer()
	elif data[0] == RESUME and from_owner and not playing:
		playing = true
		_lobby.resumed.emit(_lobby.reports)
	elif data[0] == REPORT and round_number == _round and data.size() - HEADER <= MAX_STATE:
		_lobby.reports[player_id] = data.slice(HEADER)
		if playing:
			_lobby.admitted.emit(player_id, _lobby.reports[player_id])
			_send(player_id, RESUME, _round)

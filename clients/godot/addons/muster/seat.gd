extends RefCounted
## The working side of a MusterLobby: applies the coordinator's events to it, and
## keeps its links and hosting in step. The two hold each other until finish.

signal finished

const Links := preload("link/links.gd")
const Migration := preload("hosting/migration.gd")
const Session := preload("coordinator/session.gd")
const Socket := preload("coordinator/socket.gd")
const Wire := preload("coordinator/wire.gd")

## Fields that other signals than "updated" tell of.
const NOT_SETTINGS: Array[String] = ["member_count", "open_seats", "owner_id", "owner_term", "term", "version", "chat_seq"]

var lobby := MusterLobby.new()
var socket: Socket
## Null in a party.
var links: Links
var migration: Migration
## Polls the client that holds the seat.
var poll: Callable
var chat_seen: int
## Chat up to here is a repeat.
var chat_floor: int

var _catching_up := false


func _init(coordinator: Socket, session: Session, options: MusterLinkOptions, whole: Dictionary, created: bool) -> void:
	socket = coordinator
	lobby._seat = self
	lobby.state = _without(whole, ["members"])
	for fields: Dictionary in whole["members"]:
		lobby.members.append(MusterMember.new(fields))
	lobby.me = lobby.get_member(session.player["id"])
	chat_seen = whole.get("chat_seq", 0)
	chat_floor = chat_seen
	if whole["kind"] != "game":
		return
	links = Links.new(Links.Uplink.new(socket, lobby.id, options), lobby.id, lobby.me.slot, whole.get("relay_only", false))
	migration = Migration.new(lobby, links, session)
	links.received.connect(_on_received)
	links.restarted.connect(lobby.link_restarted.emit)
	links.route_changed.connect(lobby.route_changed.emit)
	_follow()
	migration.start(created)


## Gives a player's slot in a whole lobby, or 0.
static func slot_of(whole: Dictionary, player_id: String) -> int:
	for fields: Dictionary in whole.get("members", []):
		if fields["id"] == player_id:
			return fields["slot"]
	return 0


func finish(reason: String) -> void:
	if not lobby.is_seated():
		return
	lobby._seat = null
	if links != null:
		migration.stop()
		links.close()
	finished.emit()
	lobby.left.emit(reason)


## Takes a whole lobby in place of the one held, even an older one.
func replace(whole: Dictionary) -> void:
	# A store that has lost writes numbers its chat from further back, and may have lost escrow.
	chat_floor = mini(chat_floor, whole.get("chat_seq", 0))
	chat_seen = mini(chat_seen, whole.get("chat_seq", 0))
	if migration != null:
		migration.world.doubt()
		migration.own.doubt()
	_become(_without(whole, ["members"]), whole["members"], "")


func take_event(event: Dictionary) -> void:
	match event["event"]:
		"lobby.closed":
			finish(event["reason"])
		"lobby.chat":
			if event["seq"] > chat_floor:
				chat_seen = event["seq"]
				chat_floor = chat_seen
				lobby.chat_received.emit(event["from"], event.get("name", ""), event["text"])
		"lobby.host_check":
			if migration != null:
				links.uplink.post("lobby.host_alive", migration.alive())
		"signal":
			if links != null and links.by_player.has(event["from"]):
				links.by_player[event["from"]].take_signal(event)
		_:
			if event.get("version", 0) > lobby.state["version"]:
				_advance(event)


func _advance(event: Dictionary) -> void:
	if event["event"] == "lobby.member_left" and event["player_id"] == lobby.me.id:
		return finish(event["reason"])
	if event["version"] > lobby.state["version"] + 1:
		_catch_up()
		return
	var next := lobby.state.duplicate(true)
	var seats := {}
	for member in lobby.members:
		seats[member.id] = member.state
	match event["event"]:
		"lobby.member_joined", "lobby.member_updated":
			var player_id: String = event["member"]["id"]
			var reserved: Array = next.get("reserved", [])
			seats[player_id] = event["member"]
			next["reserved"] = reserved.filter(func(held: Dictionary) -> bool: return held["player_id"] != player_id)
		"lobby.member_left":
			seats.erase(event["player_id"])
		"lobby.owner_changed":
			next.merge({"owner_id": event["owner_id"], "term": event["term"], "owner_term": event["term"]}, true)
		"lobby.updated":
			next.merge(_without(event, ["event", "lobby_id", "data", "private_data"]), true)
			for field: String in ["data", "private_data"]:
				next[field] = _patched(next.get(field, {}), event.get(field, {}))
	next["version"] = event["version"]
	next["member_count"] = seats.size()
	next["open_seats"] = maxi(0, next["capacity"] - seats.size() - len(next.get("reserved", [])))
	_become(next, seats.values(), event.get("reason", ""))


func _catch_up() -> void:
	if _catching_up:
		return
	_catching_up = true
	var _kept := self # Godot leaks a coroutine whose object is freed.
	var attempt := 0
	while lobby.is_seated():
		var reply := await socket.ask("lobby.get", {"lobby_id": lobby.id})
		if reply.is_final() or reply.ok and slot_of(reply.data["lobby"], lobby.me.id) != lobby.me.slot:
			finish("lost")
		elif reply.ok and lobby.is_seated():
			replace(reply.data["lobby"])
			break
		await Wire.sleep(Wire.backoff(attempt, reply))
		attempt += 1
	_catching_up = false


# The only source of the signals about state, so events and snapshots look alike.
# The lobby is whole before the first of them.
func _become(next: Dictionary, seats: Array, reason: String) -> void:
	var before := lobby.state
	var gone: Dictionary[int, MusterMember] = {}
	for member in lobby.members:
		gone[member.slot] = member
	var joined: Array[MusterMember] = []
	var changed: Array[MusterMember] = []
	lobby.state = next
	lobby.members = []
	for fields: Dictionary in seats:
		var member: MusterMember = gone.get(fields["slot"])
		if not gone.erase(fields["slot"]):
			member = MusterMember.new(fields)
			joined.append(member)
		elif member.state != fields:
			member.state = fields
			changed.append(member)
		lobby.members.append(member)
	var new_owner: bool = before["owner_id"] != next["owner_id"] or before.get("owner_term") != next.get("owner_term")
	_follow()
	for member: MusterMember in gone.values():
		lobby.reports.erase(member.id)
		lobby.member_left.emit(member, reason)
	for member in joined:
		if migration != null and not new_owner:
			migration.ask(member.id)
		lobby.member_joined.emit(member)
	for member in changed:
		lobby.member_updated.emit(member)
	if _settings(before) != _settings(next):
		lobby.updated.emit()
	if new_owner:
		if migration != null:
			migration.change_owner("" if reason == "transferred" else before["owner_id"])
		lobby.owner_changed.emit(lobby.owner_id, reason)


func _follow() -> void:
	if links != null:
		links.follow(lobby.members, lobby.get_member(lobby.owner_id), lobby.term, lobby.state.get("topology") == "mesh")


func _on_received(player_id: String, channel: int, _mode: int, data: PackedByteArray) -> void:
	if channel <= MusterLobby.MAX_CHANNEL:
		lobby.message_received.emit(player_id, data, channel)


static func _without(fields: Dictionary, keys: Array) -> Dictionary:
	var rest := fields.duplicate()
	for key: String in keys:
		rest.erase(key)
	return rest


static func _patched(data: Dictionary, changes: Dictionary) -> Dictionary:
	return _without(data.merged(changes, true), changes.keys().filter(func(key: String) -> bool: return changes[key] == null))


# The server leaves out fields that are empty or zero, and events do not.
static func _settings(state: Dictionary) -> Dictionary:
	return _without(state, NOT_SETTINGS + state.keys().filter(func(key: String) -> bool: return not state[key]))

class_name MusterPeer
extends MultiplayerPeerExtension
## A [MultiplayerPeer] over a lobby's links, for RPCs, spawners and synchronizers.
##
## [codeblock]
## multiplayer.multiplayer_peer = MusterPeer.new(lobby)
## [/codeblock]
## The lobby's owner is peer 1. Closing or dropping the peer leaves the lobby.

## This player is peer 1, as the first host or as the heir. Build the scene from
## [member MusterLobby.saved_world]; the others connect next. If nothing is connected
## to this signal, the loss of the host is a [signal MultiplayerAPI.server_disconnected].
signal hosting_started
## The host has changed. Every peer is about to disconnect and every spawned node to go.
signal migration_started

const Frame := preload("link/frame.gd")
const Links := preload("link/links.gd")
const Replication := preload("hosting/replication.gd")

# What goes between peers; docs/links.md has the format.
enum { _DATA, _OPEN, _JOIN, _WELCOME }
# What else waits in the queue, in order with the packets.
enum { _CONNECT = 16, _DISCONNECT, _END }

const _FIRST_CHANNEL := 242
const _CHANNELS := 6
const _HEADER := 4
const _MAX_REMEMBERED := 512
const _MAX_QUEUED := 64 << 20

var lobby: MusterLobby

var _links: Links
var _status := CONNECTION_DISCONNECTED
var _id := 0
var _started := false
# A session is one connection to one host; its number keeps stale packets out.
var _sessions: Dictionary[String, int] = {}
var _welcomed := false
# It still knows a peer while Godot reports that peer's disconnection.
var _players: Dictionary[int, String] = {}
var _queue: Array[Item] = []
var _queued_bytes := 0
var _target := 0
var _mode := TRANSFER_MODE_RELIABLE
var _channel := 0
var _refusing := false


class Item:
	var kind: int
	var peer: int
	var mode: MultiplayerPeer.TransferMode
	var bytes: PackedByteArray


func _init(game_lobby: MusterLobby = null) -> void:
	if game_lobby == null or not game_lobby._is_game():
		push_error("Muster: MusterPeer.new needs a game lobby that the player has a seat in; check the reply's ok first")
		return
	lobby = game_lobby
	_links = lobby._seat.links
	_links.received.connect(_on_received)
	lobby.paused.connect(_on_host_changed)
	lobby.resumed.connect(_start.unbind(1))
	lobby.owner_changed.connect(_on_host_changed.unbind(2))
	lobby.member_joined.connect(_note_players.unbind(1))
	lobby.member_left.connect(_on_member_left)
	lobby.link_restarted.connect(_end_session)
	lobby.left.connect(_on_left)
	# A world that was loaded must not be saved over before hosting_started.
	lobby._seat.migration.postpone_save()
	_take_role()


func _notification(what: int) -> void:
	if what == NOTIFICATION_PREDELETE and _status != CONNECTION_DISCONNECTED:
		lobby.leave()


## The stable id of the player behind a peer id, or "".
func get_player_id(peer_id: int) -> String:
	return _players.get(peer_id, "")


## A member's peer id, or 0. It changes only when they start or stop hosting.
func get_peer_id(player_id: String) -> int:
	var member := lobby.get_member(player_id)
	return 0 if member == null else 1 if player_id == lobby.owner_id else member.slot + 1


func _take_role() -> void:
	_id = get_peer_id(lobby.me.id)
	_status = CONNECTION_CONNECTED if _id == 1 else CONNECTION_CONNECTING
	_players.clear()
	_note_players()


func _note_players() -> void:
	if _players.size() > _MAX_REMEMBERED and _queue.is_empty():
		_players.clear()
	for member in lobby.members:
		_players.get_or_add(get_peer_id(member.id), member.id)


func _start() -> void:
	if _started or _status == CONNECTION_DISCONNECTED or not lobby.is_playing():
		return
	_started = true
	if _id == 1:
		hosting_started.emit()
		for member in lobby.members:
			_tell(member.id, _OPEN)
	else:
		_sessions[lobby.owner_id] = Crypto.new().generate_random_bytes(2).decode_u16(0)
		_tell(lobby.owner_id, _JOIN)


func _on_host_changed() -> void:
	# A change of owner brings both paused and owner_changed.
	if _status == CONNECTION_DISCONNECTED or not _started and _players.get(1) == lobby.owner_id:
		return
	if _status == CONNECTION_CONNECTED and hosting_started.get_connections().is_empty():
		return close()
	migration_started.emit()
	_started = false
	_welcomed = false
	_sessions.clear()
	_queue.clear()
	_queued_bytes = 0
	Replication.reset(self)
	if _status != CONNECTION_DISCONNECTED:
		_take_role()


func _on_member_left(member: MusterMember, _reason: String) -> void:
	_end_session(member.id)


func _on_left(_reason: String) -> void:
	_push(_END, 0)


func _end_session(player_id: String) -> void:
	if _id == 1 and _sessions.erase(player_id):
		# A player who has left and come back has had several ids.
		var ids := _players.keys().filter(func(id: int) -> bool: return _players[id] == player_id)
		for id: int in ids:
			_push(_DISCONNECT, id)


func _on_received(player_id: String, channel: int, mode: MultiplayerPeer.TransferMode, bytes: PackedByteArray) -> void:
	if channel < _FIRST_CHANNEL or channel >= _FIRST_CHANNEL + _CHANNELS or bytes.size() < _HEADER or not _started:
		return
	var session := bytes[1] << 8 | bytes[2]
	var current: bool = _sessions.get(player_id, -1) == session
	if bytes[0] == _JOIN and _id == 1 and not current:
		_accept(player_id, session)
	elif bytes[0] == _OPEN and _sessions.has(player_id) and _id != 1:
		# The host's peer was made after this one's first try.
		_tell(player_id, _JOIN)
	elif current and bytes[0] in [_DATA, _WELCOME]:
		# Data on another channel can overtake the welcome.
		if _id != 1 and not _welcomed:
			_welcomed = true
			_push(_CONNECT, 1)
		if bytes[0] == _DATA:
			_push(_DATA, 1 if _id != 1 else get_peer_id(player_id), mode, bytes)


func _accept(player_id: String, session: int) -> void:
	_end_session(player_id)
	if _refusing:
		lobby.kick(player_id)
		return
	_sessions[player_id] = session
	_tell(player_id, _WELCOME)
	_push(_CONNECT, get_peer_id(player_id))


func _push(kind: int, peer: int, mode := TRANSFER_MODE_RELIABLE, bytes := PackedByteArray()) -> void:
	var item := Item.new()
	item.kind = kind
	item.peer = peer
	item.mode = mode
	item.bytes = bytes
	_queue.append(item)
	_queued_bytes += bytes.size() + 64
	if _queued_bytes > _MAX_QUEUED:
		push_error("Muster: 64 MiB of packets are unread, so the peer is closed; poll its MultiplayerAPI every frame")
		close()


func _pop() -> Item:
	_queued_bytes -= _queue[0].bytes.size() + 64
	return _queue.pop_front()


func _tell(player_id: String, kind: int, mode := TRANSFER_MODE_RELIABLE, channel := 0, payload := PackedByteArray()) -> Error:
	var session: int = _sessions.get(player_id, 0)
	var message := PackedByteArray([kind, session >> 8, session & 255, channel]) + payload
	if message.size() > Frame.MAX_PAYLOAD:
		mode = TRANSFER_MODE_RELIABLE
	return _links.send(player_id, _FIRST_CHANNEL + channel % _CHANNELS, mode, message)


func _outlive_this_frame(_reference: MusterPeer) -> void:
	pass


func _poll() -> void:
	if _status == CONNECTION_DISCONNECTED:
		return
	# A handler may drop the peer, and Godot is still inside it.
	_outlive_this_frame.call_deferred(self)
	_start()
	# The tree polls this before any node, so packets need not wait a frame.
	if lobby.is_seated():
		lobby._seat.poll.call()
	elif _queue.is_empty():
		close()
	while not _queue.is_empty() and _queue[0].kind != _DATA:
		var item := _pop()
		if item.kind == _CONNECT:
			_status = CONNECTION_CONNECTED
			peer_connected.emit(item.peer)
		elif item.kind == _DISCONNECT:
			peer_disconnected.emit(item.peer)
		else:
			close()


func _put_packet_script(packet: PackedByteArray) -> Error:
	if packet.size() > _get_max_packet_size() or _channel < 0 or _channel > 255:
		push_error("Muster: a packet can be %d bytes on channels 0 to 255, not %d on %d" % [_get_max_packet_size(), packet.size(), _channel])
		return ERR_INVALID_PARAMETER
	var outcome := OK
	var named := get_player_id(absi(_target))
	for player_id: String in [named] if _target > 0 else _sessions.keys():
		if _sessions.has(player_id) and (_target > 0 or player_id != named):
			if _tell(player_id, _DATA, _mode, _channel, packet) == ERR_BUSY:
				outcome = ERR_BUSY
	return outcome


# Only the packets before the next connection or disconnection can be had.
func _get_available_packet_count() -> int:
	return 1 if not _queue.is_empty() and _queue[0].kind == _DATA else 0


func _get_packet_script() -> PackedByteArray:
	return _pop().bytes.slice(_HEADER) if _get_available_packet_count() > 0 else PackedByteArray()


func _get_packet_peer() -> int:
	return _queue[0].peer if _get_available_packet_count() > 0 else 0


func _get_packet_channel() -> int:
	return _queue[0].bytes[3] if _get_available_packet_count() > 0 else 0


func _get_packet_mode() -> TransferMode:
	return _queue[0].mode if _get_available_packet_count() > 0 else TRANSFER_MODE_RELIABLE


func _close() -> void:
	if _status == CONNECTION_DISCONNECTED:
		return
	_status = CONNECTION_DISCONNECTED
	_started = false
	_sessions.clear()
	_queue.clear()
	lobby.leave()


func _disconnect_peer(peer_id: int, force: bool) -> void:
	if _id != 1:
		return close()
	var player_id := get_player_id(peer_id)
	if _sessions.erase(player_id):
		lobby.kick(player_id)
		_queue = _queue.filter(func(item: Item) -> bool: return item.peer != peer_id)
		_queued_bytes = _queue.reduce(func(sum: int, item: Item) -> int: return sum + item.bytes.size() + 64, 0)
		if not force:
			_push(_DISCONNECT, peer_id)


func _get_max_packet_size() -> int:
	return Links.Link.Sender.MAX_MESSAGE - _HEADER


func _get_connection_status() -> ConnectionStatus:
	return _status


func _get_unique_id() -> int:
	return _id


func _is_server() -> bool:
	return _id == 1


func _is_server_relay_supported() -> bool:
	return true


func _set_target_peer(peer_id: int) -> void:
	_target = peer_id


func _set_transfer_channel(channel: int) -> void:
	_channel = channel


func _get_transfer_channel() -> int:
	return _channel


func _set_transfer_mode(mode: TransferMode) -> void:
	_mode = mode


func _get_transfer_mode() -> TransferMode:
	return _mode


func _set_refuse_new_connections(refuse: bool) -> void:
	_refusing = refuse


func _is_refusing_new_connections() -> bool:
	return _refusing

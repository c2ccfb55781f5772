extends Node2D
## Coins: steer with the arrow keys and collect them. Play goes on when the host goes.

const Piece := preload("piece.gd")

const FIELD := Rect2(30, 90, 580, 360)
const COINS := 6
const SPEED := 220.0

var peer: MusterPeer
var lobby: MusterLobby
## On the host: points by player id, which outlasts peer ids.
var scores := {}

@onready var field: Node2D = $Field
@onready var spawner: MultiplayerSpawner = $Spawner
@onready var board: Label = $Board
@onready var news: Label = $News


func _ready() -> void:
	spawner.spawn_function = make_piece
	multiplayer.peer_connected.connect(add_player)
	multiplayer.peer_disconnected.connect(remove_player)
	multiplayer.server_disconnected.connect(clear_field)


func _on_lobby_screen_started(started: MusterLobby) -> void:
	lobby = started
	peer = MusterPeer.new(lobby)
	multiplayer.multiplayer_peer = peer
	peer.hosting_started.connect(host)
	lobby.world_saving.connect(save_world)
	lobby.state_saving.connect(save_own_position)


func host() -> void:
	var world := {"scores": {}, "coins": []}
	if not lobby.saved_world.is_empty():
		world = bytes_to_var(lobby.saved_world)
	scores = world["scores"]
	var coins: Array = world["coins"]
	for i in COINS:
		spawner.spawn(["Coin%d" % i, "", coins[i] if i < coins.size() else anywhere()])
	add_player(1)


func save_world() -> void:
	var coins := field.get_children().filter(is_coin).map(func(coin: Piece) -> Vector2: return coin.position)
	lobby.saved_world = var_to_bytes({"scores": scores, "coins": coins})


func save_own_position() -> void:
	var mine := piece_of(multiplayer.get_unique_id())
	if mine != null:
		lobby.saved_state = var_to_bytes(mine.position)


func add_player(peer_id: int) -> void:
	var player_id := peer.get_player_id(peer_id)
	var report: PackedByteArray = lobby.reports.get(player_id, PackedByteArray())
	var member := lobby.get_member(player_id)
	if not multiplayer.is_server() or member == null:
		return
	var at: Variant = bytes_to_var(report) if not report.is_empty() else null
	spawner.spawn([str(peer_id), member.name, at if at is Vector2 else anywhere()])
	announce.rpc("%s is hosting" % lobby.me.name)


func remove_player(peer_id: int) -> void:
	if multiplayer.is_server() and piece_of(peer_id) != null:
		piece_of(peer_id).queue_free()


func clear_field() -> void:
	for piece in field.get_children():
		piece.queue_free()


@rpc("any_peer", "call_local", "unreliable_ordered")
func steer(direction: Vector2) -> void:
	var piece := piece_of(multiplayer.get_remote_sender_id())
	if piece != null and direction.is_finite():
		piece.velocity = direction.limit_length() * SPEED


@rpc("authority", "call_local", "reliable")
func announce(text: String) -> void:
	news.text = text


func _physics_process(delta: float) -> void:
	if peer == null or peer.get_connection_status() != MultiplayerPeer.CONNECTION_CONNECTED:
		return
	steer.rpc_id(1, Input.get_vector("ui_left", "ui_right", "ui_up", "ui_down"))
	if not multiplayer.is_server():
		return
	var lines := PackedStringArray()
	for member in lobby.members:
		var piece := piece_of(peer.get_peer_id(member.id))
		if piece != null:
			piece.position = (piece.position + piece.velocity * delta).clamp(FIELD.position, FIELD.end)
			scores[member.id] = scores.get(member.id, 0) + collect(piece.position)
		lines.append("%s %d" % [member.name, scores.get(member.id, 0)])
	board.text = "    ".join(lines)


func collect(at: Vector2) -> int:
	for coin: Piece in field.get_children().filter(is_coin):
		if coin.position.distance_to(at) < 24:
			coin.position = anywhere()
			return 1
	return 0


func make_piece(details: Array) -> Piece:
	var piece: Piece = preload("piece.tscn").instantiate()
	piece.name = details[0]
	piece.player_name = details[1]
	piece.position = details[2]
	return piece


func piece_of(peer_id: int) -> Piece:
	return field.get_node_or_null(str(peer_id))


func is_coin(piece: Piece) -> bool:
	return piece.name.begins_with("Coin")


func anywhere() -> Vector2:
	return FIELD.position + FIELD.size * Vector2(randf(), randf())

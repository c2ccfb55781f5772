class_name MusterLobbyScreen
extends PanelContainer
## A ready-made screen for hosting, finding and joining a lobby, with chat.
##
## It signs the player in as a guest unless the game has signed them in. It hides
## when the game starts, and shows again when the seat has gone. It follows your theme.

## The host has pressed Start, or the player has joined a game under way.
signal started(lobby: MusterLobby)

const Finder := preload("finder.gd")
const Parts := preload("parts.gd")
const Room := preload("room.gd")

## The key of the lobby's data that Start sets.
const STARTED := "started"
const _FAREWELLS: Dictionary[String, String] = {
	"left": "",
	"kicked": "The host removed you.",
	"banned": "The host banned you.",
	"closed": "The host closed the lobby.",
	"host_lost": "The host has gone.",
	"admin": "An operator closed the lobby.",
}

@export var client: MusterClient
## For the lobbies that it creates: the fields of lobby.create.
@export var lobby_options := {"capacity": 8}

var _finder: Finder
var _room: Room
var _notice: Label
var _started := false


func _ready() -> void:
	var margin := MarginContainer.new()
	for side: String in ["left", "top", "right", "bottom"]:
		margin.add_theme_constant_override("margin_" + side, 16)
	add_child(margin)
	var column := VBoxContainer.new()
	margin.add_child(column)
	_notice = Parts.label(column, "Notice")
	if client == null:
		return _tell("Set this MusterLobbyScreen's client to a MusterClient node.")
	_finder = Finder.new(client, lobby_options)
	_add_page(_finder, _finder.answered)
	client.joined.connect(_on_joined)
	client.reconnecting.connect(_tell.bind("Reconnecting…").unbind(1))
	client.reconnected.connect(_tell.bind(""))
	client.disconnected.connect(_on_disconnected)
	if client.lobby != null:
		_on_joined.call_deferred(client.lobby)


func _add_page(page: Control, answered: Signal) -> void:
	page.size_flags_vertical = SIZE_EXPAND_FILL
	answered.connect(_on_answer)
	_notice.add_sibling(page)


func _tell(text: String) -> void:
	_notice.text = text


func _on_answer(reply: MusterReply) -> void:
	_tell(reply.message.left(1).to_upper() + reply.message.substr(1))


func _on_disconnected(why: MusterReply) -> void:
	if why.code != "closed":
		_on_answer(why)


func _on_joined(lobby: MusterLobby) -> void:
	if lobby != client.lobby:
		return
	_started = false
	_finder.hide()
	_room = Room.new(lobby)
	_add_page(_room, _room.answered)
	lobby.updated.connect(_start_if_due)
	lobby.left.connect(_on_left)
	_start_if_due()


func _start_if_due() -> void:
	if not _started and client.lobby != null and client.lobby.data.get(STARTED, false):
		_started = true
		hide()
		started.emit(client.lobby)


func _on_left(reason: String) -> void:
	_room.hide()
	_room.queue_free()
	_finder.show()
	show()
	_tell(_FAREWELLS.get(reason, "You were away for too long."))

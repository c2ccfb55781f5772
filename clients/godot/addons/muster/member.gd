class_name MusterMember
extends RefCounted
## A player's seat in a lobby. The lobby keeps it current.

## The player's id, which outlasts lobbies and hosts.
var id: String:
	get: return state["id"]
var name: String:
	get: return state.get("name", "")
## Never used twice in a lobby.
var slot: int:
	get: return state["slot"]
## They have lost the coordinator, and their seat is being kept.
var away: bool:
	get: return state.get("status") == "away"
var ready: bool:
	get: return state.get("ready", false)
var data: Dictionary:
	get: return state.get("data", {})
## Every field, as docs/protocol.md names them. Matchmaking adds [code]team[/code].
var state: Dictionary


func _init(fields: Dictionary) -> void:
	state = fields

extends Node
## All that an ENet game has to change.

@export var client: MusterClient


func play() -> void:
	var reply := await client.sign_in_guest("Ada")
	if reply.ok:
		reply = await client.quick_join([], {"capacity": 4})
	if not reply.ok:
		push_error(reply.message)
		return
	multiplayer.multiplayer_peer = MusterPeer.new(reply.lobby)

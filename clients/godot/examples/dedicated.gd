extends Node
## A dedicated ENet server, and a player who finds it. The client is signed in.

@export var client: MusterClient

var enet: MusterENet


func serve(port: int) -> MusterReply:
	enet = MusterENet.new(client, multiplayer)
	multiplayer.peer_connected.connect(func(id: int) -> void: print(enet.get_player(id)["name"], " is in"))
	return await enet.serve(port, {"name": "Docks EU", "capacity": 16, "data": {"map": "docks"}})


func visit() -> MusterReply:
	var reply := await client.search_servers({"filters": [MusterClient.where("map", "=", "docks")]})
	if not reply.ok or reply.data["servers"] == []:
		return MusterReply.failure("not_found", "no server has that map") if reply.ok else reply
	enet = MusterENet.new(client, multiplayer)
	return await enet.join(reply.data["servers"][0]["id"])

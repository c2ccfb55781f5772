extends RefCounted
## Makes a SceneMultiplayer forget a host, which Godot has no call for.


## The API that has been given this peer is the one that listens to it.
static func api_of(peer: MultiplayerPeer) -> SceneMultiplayer:
	for connection: Dictionary in peer.peer_connected.get_connections():
		var listener: Callable = connection["callable"]
		if listener.get_object() is SceneMultiplayer:
			return listener.get_object()
	return null


## Disconnects every peer and removes every spawned node, without the signal
## server_disconnected.
static func reset(peer: MultiplayerPeer) -> void:
	var api := api_of(peer)
	if api == null:
		return
	for id in api.get_peers() + api.get_authenticating_peers():
		peer.peer_disconnected.emit(id)
	# This also resets the synchronizers, which would take the heir's updates for old ones.
	api.clear()
	var tree: SceneTree = Engine.get_main_loop()
	var spawned: Array[Node] = []
	for spawner in tree.root.find_children("*", "MultiplayerSpawner", true, false):
		if spawner.multiplayer == api:
			spawned.append_array(_spawned_by(spawner))
	# Godot frees only what others spawned, and not before the heir needs the names.
	for node in spawned:
		if node.is_inside_tree():
			node.get_parent().remove_child(node)
		node.queue_free()


# A spawner watches for the exit of exactly the nodes that it replicates.
static func _spawned_by(spawner: Node) -> Array[Node]:
	var nodes: Array[Node] = []
	for connection in spawner.get_incoming_connections():
		var source: Signal = connection["signal"]
		if source.get_name() == &"tree_exiting" and source.get_object() != spawner:
			nodes.append(source.get_object())
	return nodes

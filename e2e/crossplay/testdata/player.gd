extends SceneTree
## The game that crossplay_test.go describes.

var world := ""


func _initialize() -> void:
	var args := OS.get_cmdline_user_args()
	var client := MusterClient.new()
	client.server = args[0]
	client.game = "crossplay"
	client.link_options.route = args[3]
	root.add_child(client)
	await process_frame
	var reply := await client.sign_in_guest(args[2])
	if reply.ok:
		reply = await client.join_code(args[1])
	if not reply.ok:
		printerr(reply)
		return quit(1)
	var lobby := reply.lobby
	var me := args[2].to_utf8_buffer()
	lobby.state_saving.connect(func() -> void: lobby.saved_state = me)
	lobby.world_saving.connect(func() -> void: lobby.saved_world = world.to_utf8_buffer())
	lobby.world_loaded.connect(func(saved: PackedByteArray) -> void: world = saved.get_string_from_utf8())
	lobby.resumed.connect(func(_states: Dictionary) -> void: world += args[2] + ";" if lobby.is_owner() else "")
	lobby.message_received.connect(func(from: String, data: PackedByteArray, _channel: int) -> void:
		lobby.chat("%s via %s" % [data.get_string_from_utf8(), lobby.get_link(from).get("route")])
		if not lobby.is_owner():
			lobby.send(MusterLobby.HOST, me))
	while true:
		await create_timer(0.25).timeout
		if lobby.is_owner() and lobby.is_playing():
			lobby.send(MusterLobby.EVERYONE, world.to_utf8_buffer())

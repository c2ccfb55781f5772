extends "scenario.gd"


func route_of(client: MusterClient) -> String:
	return client.lobby.get_link(client.lobby.owner_id).route


func test_every_mode_and_a_large_message_on_every_route():
	for route in ["websocket", "relay", "direct"]:
		var ada := await guest("Ada " + route)
		var bo := await guest("Bo " + route)
		ada.link_options.route = route
		bo.link_options.route = route
		await gather([ada, bo])
		await until("the link is " + route, func(): return route_of(bo) == route and bo.lobby.get_link(ada.player_id).rtt > 0)
		var heard := record(ada.lobby.message_received)
		var large := noise(1 << 20)
		same(bo.lobby.send(MusterLobby.HOST, large), OK)
		same(bo.lobby.send(MusterLobby.HOST, PackedByteArray()), OK)
		await until("both have come", func(): return heard.size() == 2)
		same(heard == [[bo.player_id, large, 0], [bo.player_id, PackedByteArray(), 0]], true)
		for mode in [MultiplayerPeer.TRANSFER_MODE_UNRELIABLE, MultiplayerPeer.TRANSFER_MODE_UNRELIABLE_ORDERED]:
			await until("an unreliable message comes", func():
				bo.lobby.send(MusterLobby.HOST, large.slice(0, 1000), mode, 10 + mode)
				return heard.has([bo.player_id, large.slice(0, 1000), 10 + mode]))
		ada.queue_free()
		bo.queue_free()


func test_changes_of_route_lose_and_repeat_nothing():
	var ada := await guest("Ada")
	var bo := await guest("Bo")
	bo.link_options.lag = 0.02
	bo.link_options.jitter = 0.02
	bo.link_options.loss = 0.1
	await gather([ada, bo])
	var heard := record(ada.lobby.message_received)
	var sent := []
	for route in ["direct", "relay", "websocket", "direct"]:
		bo.link_options.route = route
		await until("the link is " + route, func():
			sent.append([bo.player_id, noise(300), 0])
			bo.lobby.send(MusterLobby.HOST, sent[-1][1])
			return route_of(bo) == route)
	await until("all has come", func(): return heard.size() >= sent.size())
	same(heard == sent, true)
	same(bo.lobby.get_link(ada.player_id).rtt >= 0.02, true)


func test_a_relay_only_lobby_never_goes_direct():
	var ada := await guest("Ada")
	var bo := await guest("Bo")
	var signals := record(ada.event_received)
	await gather([ada, bo], {"relay_only": true})
	await until("the link is relayed", func(): return route_of(bo) == "relay")
	same(signals.any(func(event): return event[0].get("attempt", 0) % 2 == 1), false)


func test_a_host_that_loses_only_the_coordinator_stays():
	var ada := await guest("Ada", true)
	var bo := await guest("Bo")
	await gather([ada, bo], {"grace_seconds": 2})
	await until("the link is direct", func(): return route_of(bo) == "direct")
	favour("cut")
	await until("Ada is away", func(): return bo.lobby.members[0].away)
	await create_timer(3).timeout
	var heard := record(bo.lobby.message_received)
	ada.lobby.send(MusterLobby.EVERYONE, noise(1))
	await until("Ada is heard", func(): return heard.size() == 1)
	same(bo.lobby.owner_id, ada.player_id)
	favour("mend")


func test_nonsense_in_signals_is_ignored():
	var ada := await guest("Ada")
	var bo := await guest("Bo")
	await gather([ada, bo])
	for fields in [{"attempt": 0, "candidate": {"candidate": ""}}, {"attempt": 99, "candidate": {"candidate": "x typ"}}, {"attempt": 7, "description": {"type": "answer", "sdp": "v=0"}}]:
		await ada.lobby.request("signal", fields.merged({"to": bo.player_id}))
	await until("the link is direct", func(): return route_of(bo) == "direct")

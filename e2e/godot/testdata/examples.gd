extends "scenario.gd"


func example(file: String, client: MusterClient) -> Node:
	var node: Node = load("res://examples/" + file).new()
	node.client = client
	node.name = "Example%d" % client.get_instance_id()
	set_multiplayer(SceneMultiplayer.new(), "/root/" + node.name)
	root.add_child(node)
	return node


func test_quick_start():
	var games := [example("quick_start.gd", stranger()), example("quick_start.gd", stranger())]
	for each in games:
		await each.play()
	await until("they are connected", func(): return games.all(func(g): return g.multiplayer.get_peers().size() == 1))


func test_race():
	var clients := [await guest("Ada"), await guest("Bo")]
	await gather(clients)
	Input.action_press("ui_accept")
	var races := []
	var desyncs := []
	for client in clients:
		var session := MusterLockstep.new()
		races.append(load("res://examples/race.gd").new())
		desyncs.append(record(session.desynced))
		client.add_child(session)
		session.start(client.lobby, races[-1])
	await until("both have run", func(): return races.all(func(race): return race.distances.size() == 2 and race.distances.values().min() > 20))
	same(desyncs, [[], []])

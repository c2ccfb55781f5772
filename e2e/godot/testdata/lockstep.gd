extends "scenario.gd"
## The second argument is the code of a lobby that a Go player hosts.

const Tally := preload("tally.gd")


func start(client: MusterClient, tally: MusterSimulation) -> MusterLockstep:
	var session := MusterLockstep.new()
	client.add_child(session)
	session.failed.connect(func(why): push_error(why))
	same(session.start(client.lobby, tally), OK)
	return session


func turns(session: MusterLockstep, count: int):
	var goal := session.turn + count
	await until("%d more turns run" % count, func(): return session.turn >= goal)


## Plants a desync, waits until it is mended, and gives its turn and slot.
func spoil(client: MusterClient, session: MusterLockstep, tally: Tally) -> Array:
	var desyncs := record(session.desynced)
	var planted := session.turn
	tally.world ^= 1
	await until("the desync is mended", func(): return desyncs.size() == 1 and session.is_playing())
	# A status has only the last eight checksums, so after a stall a later turn is named.
	same([desyncs[0][0] >= planted, desyncs[0][1]], [true, client.lobby.me.slot])
	return desyncs[0]


func test_with_go_through_a_late_join_a_desync_and_a_migration():
	game = "tally"
	var ada := await guest("Ada")
	ada.link_options.lag = 0.05
	ada.link_options.loss = 0.1
	ok(await ada.join_code(args[1]))
	var first := Tally.new()
	first.padding = 300_000
	var early := start(ada, first)
	await until("Ada plays", early.is_playing)
	await turns(early, 10)
	await spoil(ada, early, first)
	await turns(early, 10)
	favour("leave")
	await until("Ada hosts", ada.lobby.is_owner)
	await turns(early, 5)

	var bo := await guest("Bo")
	ok(await bo.join_code(args[1]))
	var second := Tally.new()
	var late := start(bo, second)
	var progress := record(late.download_progressed)
	var pieces := record(late.recorded)
	await until("Bo plays", late.is_playing)
	same([progress.size() > 10, progress[-1]], [true, [300_004, 300_004]])
	var replay := MusterReplay.new(pieces.reduce(func(all, piece): return all + piece[0], PackedByteArray()))
	var again := Tally.new()
	while replay.step(again):
		pass
	same([replay.error, again.world], ["", second.world])
	var noticed := record(early.desynced)
	same([await spoil(bo, late, second)], noticed)

	favour("return")
	await until("Go plays again", func(): return early._table.history.roster.size() == 3)
	await turns(late, 20)
	same(second.world, first.sums[late.turn - 1])
	print("sums ", JSON.stringify(first.sums))

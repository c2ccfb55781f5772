extends "scenario.gd"
## Lockstep on a made-up network and clock.

const Session := preload("res://addons/muster/lockstep/session.gd")
const Tally := preload("tally.gd")


class World:
	var now := 0.0
	var tables := {}
	var sessions := {}
	var post := []
	var desyncs := []
	## Slots that get no messages.
	var deaf := []
	## Milliseconds that each turn costs, by slot.
	var costs := {}

	func seat(slot: int):
		var table := Session.Table.new()
		table.me = slot
		table.host = 1
		table.history = Session.Table.Log.new(Tally.new(), "0".repeat(32))
		table.history.game.padding = 40_000
		table.clock = clock.bind(slot)
		table.sent.connect(send.bind(slot))
		table.desynced.connect(note)
		tables[slot] = table
		sessions[slot] = Session.new(table)

	func clock(slot: int) -> float:
		return tables[slot].now + costs.get(slot, 0)

	func note(turn: int, slot: int):
		desyncs.append([turn, slot])

	func send(to: int, reliable: bool, bytes: PackedByteArray, from: int):
		if reliable or randf() > 0.1:
			post.append([now + 75 + (0.0 if reliable else randf() * 10), from, to, bytes])

	func play(msec: int):
		for tick in msec / 25:
			now += 25
			for slot in tables:
				tables[slot].now = now
				tables[slot].away.clear()
				for member in tables:
					tables[slot].away[member] = false
			var due := post.filter(func(letter): return letter[0] <= now)
			post = post.filter(func(letter): return letter[0] > now)
			for letter in due:
				if sessions.has(letter[2]) and letter[2] not in deaf:
					sessions[letter[2]].receive(letter[1], letter[3])
			for slot in sessions:
				if int(now) % costs.get(slot, 25) == 0 and tables[slot].failure == null:
					sessions[slot].update()


func test_a_desync_a_late_join_and_an_heir_who_is_behind():
	seed(7)
	var world := World.new()
	for slot in [1, 2, 3]:
		world.seat(slot)
	world.play(31_000)
	var planted: int = world.tables[3].history.turn
	world.tables[3].history.game.world ^= 1
	world.play(3000)
	same(world.desyncs, [[planted, 3], [planted, 3]])
	world.seat(4)
	world.play(3000)
	same(world.sessions[4].is_playing(), true)

	world.deaf = [2]
	world.play(300)
	same(world.tables[2].history.have < world.tables[3].history.have, true)
	var ran: Dictionary = world.tables[3].history.game.sums.duplicate()
	world.deaf = []
	world.tables.erase(1)
	world.sessions.erase(1)
	for table in world.tables.values():
		table.host = 2
		table.round_number += 1
	world.play(3000)
	var turn: int = ran.keys().max()
	for slot in [2, 3, 4]:
		var sums: Dictionary = world.tables[slot].history.game.sums
		same([sums[turn], sums[turn + 30], world.tables[slot].history.roster], [ran[turn], world.tables[2].history.game.sums[turn + 30], [2, 3, 4]])
	same(world.desyncs.size(), 2)


func test_a_newcomer_who_cannot_catch_up_is_told():
	seed(7)
	var world := World.new()
	world.seat(1)
	world.play(5000)
	world.seat(2)
	world.costs[2] = 100
	world.play(15_000)
	same([world.tables[2].failure.code, world.tables[1].history.turn], ["too_slow", 400])

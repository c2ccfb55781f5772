extends "scenario.gd"
## Mutates good messages. Any error that Godot prints is a failure. FUZZ_SECONDS
## and FUZZ_SEED in the environment make a longer run, or another.

const End := preload("res://addons/muster/link/end.gd")
const Frame := preload("res://addons/muster/link/frame.gd")
const Tally := preload("tally.gd")
const View := preload("res://addons/muster/link/view.gd")
const World := preload("world.gd")


func mutated(good: PackedByteArray) -> PackedByteArray:
	var data := good
	for change in 1 + randi() % 3:
		var at := randi() % (data.size() + 1)
		var edge: int = [0, 1, 2, 0x7f, 0x80, 0xff].pick_random()
		# Each is how many bytes go, and what comes in their place.
		var splice: Array = [
			[1, [randi() % 256]], [1, [edge]], [4, [edge, edge, edge, edge]],
			[randi() % 8, []], [0, data.slice(at, at + randi() % 16)], [data.size(), []],
		].pick_random()
		data = data.slice(0, at) + PackedByteArray(splice[1]) + data.slice(at + splice[0])
	return data


func fuzz(rounds: int, one_round: Callable):
	var end := Time.get_ticks_msec() + 1000 * OS.get_environment("FUZZ_SECONDS").to_int()
	var done := 0
	seed(OS.get_environment("FUZZ_SEED").to_int())
	while done < rounds or Time.get_ticks_msec() < end:
		one_round.call()
		done += 1
	print("%d rounds" % done)


func test_a_frame_is_read_as_it_is_written_and_a_link_takes_any():
	var scripts: Array = section("scripts")
	fuzz(1000, func():
		var view := View.new()
		var draws := [100, 200]
		view.draw = func(): return draws.pop_front() if draws else 300
		view.lobby = Frame.lobby_tag("lobby-1")
		view.slot = 2
		view.learn(1, 1)
		var end := End.new(0, view, 1)
		end.send(0, Frame.LAST, 0, noise(20_000))
		for step in scripts[randi() % scripts.size()].steps:
			var bytes: PackedByteArray = step.get("frame", "").hex_decode()
			var frame := Frame.parse(mutated(bytes) if randi() % 2 else bytes)
			if frame != null:
				same(Frame.parse(frame.encode()).encode(), frame.encode())
				end.receive(0, End.WEBSOCKET, frame)
				end.transmit(0)
				end.take()
	)


func test_a_damaged_replay_is_played_or_refused():
	var good: PackedByteArray = section("replay", "netcode-vectors.json").hex.hex_decode()
	fuzz(500, func():
		var replay := MusterReplay.new(mutated(good))
		var tally := Tally.new()
		while replay.step(tally):
			pass
	)


func test_a_member_cannot_break_the_others():
	fuzz(5, func():
		var world := World.new()
		world.tamper = func(bytes: PackedByteArray, from: int, to: int): return mutated(bytes) if 3 in [from, to] and randi() % 2 else bytes
		for slot in [1, 2, 3]:
			world.seat(slot)
		while world.now < 120_000 and world.tables[2].history.turn <= 100:
			world.play(1000)
		same(world.tables[2].history.game.sums.get(100, "not run"), world.tables[1].history.game.sums.get(100))
	)

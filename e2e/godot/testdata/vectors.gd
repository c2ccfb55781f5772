extends "scenario.gd"

const End := preload("res://addons/muster/link/end.gd")
const Frame := preload("res://addons/muster/link/frame.gd")
const Messages := preload("res://addons/muster/lockstep/messages.gd")
const Tally := preload("tally.gd")
const View := preload("res://addons/muster/link/view.gd")

const NETCODE := "netcode-vectors.json"


func test_tags_and_wrapping():
	for c in section("lobby_tags"):
		same(Frame.lobby_tag(c.id), c.tag)
	for c in section("after"):
		same(Frame.after(c.a, c.b), c.after)


func test_frames():
	for c in section("frames") + section("lenient"):
		var parsed := Frame.parse(c.hex.hex_decode())
		var made := Frame.new()
		for field in c.fields:
			var value = c.fields[field].hex_decode() if field == "payload" else c.fields[field]
			same(parsed.get(field), value)
			made.set(field, value)
		same(made.encode().hex_encode(), c.hex if c in section("frames") else c.hex.left(80))
	for c in section("malformed"):
		same(Frame.parse((c.hex + "00".repeat(c.pad)).hex_decode()) == null, true)


func test_verdicts():
	for c in section("verdicts"):
		var view := View.new()
		for field in c.view:
			view.set(field, c.view[field])
		same(View.Verdict.keys()[view.judge(c.sender, c.term, c.owner)].to_lower(), c.verdict)


func test_scripts():
	var modes := {Frame.LAST: "reliable", Frame.UNRELIABLE: "unreliable", Frame.ORDERED: "ordered"}
	for c in section("scripts"):
		var view := View.new()
		var draws := [100, 200]
		view.draw = func(): return draws.pop_front()
		view.lobby = Frame.lobby_tag("lobby-1")
		view.slot = 2
		view.term = 1
		view.owner = 1
		var end := End.new(0, view, 1)
		for step in c.steps:
			if step.has("frame"):
				end.receive(0, End.ROUTE_NAMES.find(step.route), Frame.parse(step.frame.hex_decode()))
			else:
				view.learn(step.term, step.owner)
			var events := []
			var m := end.take()
			while m != null:
				events.append({"channel": m.channel, "mode": modes[m.type], "payload": m.payload.hex_encode()} if modes.has(m.type) else {"restarted": true})
				m = end.take()
			same([c.name, events, end.receiver.ack, end.mine, end.theirs, end.confirmed], [c.name, step.events, step.ack, step.mine, step.theirs, step.confirmed])


func test_random_numbers():
	for c in section("random", NETCODE):
		var random := MusterRandom.new(c.seed, c.stream)
		same(c.next.map(func(_n): return random.next()), c.next)
		same(c.below.map(func(pair): return [pair[0], random.below(pair[0])]), c.below)
		# Godot's JSON does not round a fraction's last bit correctly.
		same(roundi(random.fraction() * 2 ** 32), roundi(c.float * 2 ** 32))


func plain(value):
	if value is PackedByteArray:
		return value.hex_encode()
	if value is Dictionary:
		return value.keys().map(func(slot): return {"slot": slot, "data": plain(value[slot])})
	return ([] + value).map(plain) if value is Array else value


func test_lockstep_messages():
	for c in section("messages", NETCODE):
		var message := Messages.parse(c.hex.hex_decode(), c.round)
		for field in c.keys().filter(func(key): return key not in ["round", "hex"]):
			same(plain(message.get(field)), c[field])
		same(message.encode(c.round).hex_encode(), c.hex)
		same(Messages.parse(c.hex.hex_decode(), c.round + 1) == null, true)
	for c in section("malformed", NETCODE):
		same([c.why, Messages.parse(c.hex.hex_decode(), c.hex.substr(2, 8).hex_to_int()) == null], [c.why, true])


func played(bytes: PackedByteArray) -> Array:
	var tally := Tally.new()
	var replay := MusterReplay.new(bytes)
	while replay.step(tally):
		pass
	return [replay.error, tally.world]


func test_replays():
	var c = section("replay", NETCODE)
	var bytes: PackedByteArray = c.hex.hex_decode()
	same(played(bytes), ["", c.world])
	same(played(bytes.slice(0, -1))[0], "the replay is damaged or cut short at turn 900")
	same(played(bytes.slice(1))[0], "this is not a replay")
	var signed := bytes.duplicate()
	signed[10] = ord("-")
	same(played(signed)[0], "the replay's seed is damaged")
	bytes[-6] ^= 1
	same(played(bytes)[0].begins_with("turn 900 of the replay gave checksum"), true)

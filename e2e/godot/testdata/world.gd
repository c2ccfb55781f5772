extends RefCounted
## Lockstep sessions on a made-up network and clock.

const Session := preload("res://addons/muster/lockstep/session.gd")
const Tally := preload("tally.gd")

var now := 0.0
var tables := {}
var sessions := {}
var post := []
var desyncs := []
## Slots that get no messages.
var deaf := []
## Milliseconds that each turn costs, by slot.
var costs := {}
## Gives what arrives in place of a message, from its bytes, sender and receiver.
var tamper := func(bytes: PackedByteArray, _from: int, _to: int): return bytes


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
		post.append([now + 75 + (0.0 if reliable else randf() * 10), from, to, tamper.call(bytes, from, to)])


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

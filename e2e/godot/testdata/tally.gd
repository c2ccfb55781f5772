extends MusterSimulation
## The game of the netcode vectors. Its world is padded, so that a download takes many chunks.

var world := 0
var padding := 0
var sums := {}


func mix(n: int):
	world = ((world ^ n) * 16777619) & 0xFFFFFFFF


func _gather_input():
	return PackedByteArray([randi() % 256])


func _step(turn):
	mix(turn.number)
	for slot in turn.joined:
		mix(slot + 1000)
	for slot in turn.left:
		mix(slot + 2000)
	for slot in turn.inputs:
		mix(slot)
		for byte in turn.inputs[slot]:
			mix(byte)
	mix(turn.random.next())
	sums[turn.number] = world
	return world


func _save():
	return ("%08x" % world + "00".repeat(padding)).hex_decode()


func _load(saved):
	world = saved.slice(0, 4).hex_encode().hex_to_int()

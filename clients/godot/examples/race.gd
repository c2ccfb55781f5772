extends MusterSimulation
## A lockstep game: hold the space bar to run, at a pace that is down to luck.

var distances := {}


func _gather_input() -> PackedByteArray:
	return PackedByteArray([int(Input.is_action_pressed("ui_accept"))])


func _step(turn: MusterTurn) -> int:
	for slot in turn.left:
		distances.erase(slot)
	for slot in turn.inputs:
		var running := turn.inputs[slot] == PackedByteArray([1])
		distances[slot] = distances.get(slot, 0) + (turn.random.below(6) if running else 0)
	return _save().hex_encode().md5_buffer().decode_u32(0)


func _save() -> PackedByteArray:
	return var_to_bytes(distances)


func _load(world: PackedByteArray) -> void:
	distances = bytes_to_var(world)

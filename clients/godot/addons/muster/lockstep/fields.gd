extends StreamPeerBuffer
## Reads and writes the fields of docs/netcode-protocol.md, which this folder
## follows. Only lockstep.gd does I/O or reads a clock. Times are milliseconds.

const NONE := 0xFFFFFFFF
const MAX_PLAYERS := 50

## A read has run past the end or met nonsense, so all that was read is void.
var broken := false


func _init(bytes := PackedByteArray()) -> void:
	big_endian = true
	data_array = bytes


static func turn_size(inputs: Dictionary) -> int:
	var size := 1
	for input: PackedByteArray in inputs.values():
		size += 5 + input.size()
	return size


func has(count: int) -> bool:
	broken = broken or get_available_bytes() < count
	return not broken


func u8() -> int:
	return get_u8() if has(1) else 0


func u32() -> int:
	return get_u32() if has(4) else 0


func take(count: int) -> PackedByteArray:
	return get_data(count)[1] if count > 0 and has(count) else PackedByteArray()


func numbers() -> Array[int]:
	var list: Array[int] = []
	for i in u8():
		list.append(u32())
	return list


func turn() -> Dictionary[int, PackedByteArray]:
	var inputs: Dictionary[int, PackedByteArray] = {}
	var count := u8()
	broken = broken or count > MAX_PLAYERS
	for i in count:
		var slot := u32()
		inputs[slot] = take(u8())
	return inputs


func put_each(values: Array[int]) -> void:
	for value in values:
		put_u32(value)


func put_numbers(values: Array[int]) -> void:
	put_u8(values.size())
	put_each(values)


func put_short(bytes: PackedByteArray) -> void:
	put_u8(bytes.size())
	put_data(bytes)


func put_turn(inputs: Dictionary) -> void:
	put_u8(inputs.size())
	for slot: int in inputs:
		put_u32(slot)
		put_short(inputs[slot])

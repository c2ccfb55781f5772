extends RefCounted
## The three messages of lockstep, past their type and round.

const Fields := preload("fields.gd")

enum { STATUS = 1, TURNS, CHUNK }

const MAX_WORLD := 256 << 20
const MAX_UNRELIABLE := 16000


class Message:
	var type: int

	func read(_fields: Fields) -> void:
		pass

	func write(_fields: Fields) -> void:
		pass

	func encode(round_number: int) -> PackedByteArray:
		var fields := Fields.new()
		fields.put_u8(type)
		fields.put_u32(round_number)
		write(fields)
		return fields.data_array


class Status extends Message:
	var lost: bool
	var have: int
	var turn: int
	var snapshot: int
	var offset: int
	var echo: int
	var sums: Array[int]
	var first: int
	var inputs: Array[PackedByteArray]

	func _init() -> void:
		type = STATUS

	func read(fields: Fields) -> void:
		lost = fields.u8() != 0
		have = fields.u32()
		turn = fields.u32()
		snapshot = fields.u32()
		offset = fields.u32()
		echo = fields.u32()
		sums = fields.numbers()
		first = fields.u32()
		for i in fields.u8():
			inputs.append(fields.take(fields.u8()))

	func write(fields: Fields) -> void:
		fields.put_u8(int(lost))
		fields.put_each([have, turn, snapshot, offset, echo])
		fields.put_numbers(sums)
		fields.put_u32(first)
		fields.put_u8(inputs.size())
		for input in inputs:
			fields.put_short(input)


class Turns extends Message:
	var clock: int
	var head: int
	var need: int
	var delay: int
	var first: int
	var turns: Array[Dictionary]

	func _init() -> void:
		type = TURNS

	func read(fields: Fields) -> void:
		clock = fields.u32()
		head = fields.u32()
		need = fields.u32()
		delay = fields.u8()
		first = fields.u32()
		while not fields.broken and fields.get_available_bytes() > 0:
			turns.append(fields.turn())

	## Leaves out the turns that do not fit.
	func write(fields: Fields) -> void:
		fields.put_each([clock, head, need])
		fields.put_u8(delay)
		fields.put_u32(first)
		for inputs in turns:
			if fields.get_size() + Fields.turn_size(inputs) > MAX_UNRELIABLE:
				break
			fields.put_turn(inputs)


class Chunk extends Message:
	var snapshot: int
	var desync: int
	var size: int
	var offset: int
	var roster: Array[int]
	var data: PackedByteArray

	func _init() -> void:
		type = CHUNK

	func read(fields: Fields) -> void:
		snapshot = fields.u32()
		desync = fields.u32()
		size = fields.u32()
		offset = fields.u32()
		roster = fields.numbers()
		data = fields.take(fields.get_available_bytes())
		fields.broken = fields.broken or size > MAX_WORLD or offset + data.size() > size

	func write(fields: Fields) -> void:
		fields.put_each([snapshot, desync, size, offset])
		fields.put_numbers(roster)
		fields.put_data(data)


## Gives null for anything but a whole message of this round.
static func parse(bytes: PackedByteArray, round_number: int) -> Message:
	var fields := Fields.new(bytes)
	var type := fields.u8()
	if type < STATUS or type > CHUNK or fields.u32() != round_number:
		return null
	var kind: GDScript = [Status, Turns, Chunk][type - 1]
	var message: Message = kind.new()
	message.read(fields)
	return null if fields.broken else message

extends RefCounted
## The turns from base up to have. Those before turn have run.

## A piece of the replay.
signal recorded(piece: PackedByteArray)

const Fields := preload("fields.gd")

enum { TURN_RECORD = 1, SNAPSHOT_RECORD }

const MAGIC := "MUSTERLS"
const VERSION := 1
## How many past turns are kept for those who fall behind.
const HISTORY := 600

var base := 0
var turn := 0
var have := 0
var turns: Dictionary[int, Dictionary] = {}
var sums: Dictionary[int, int] = {}
## The players of the last turn that ran.
var roster: Array[int] = []
## Bytes of turns that have not run.
var queued := 0
## The game's world is not that of the log.
var lost := false
var game: MusterSimulation

var _seed: String
var _headed := false


func _init(simulation: MusterSimulation, lobby_seed: String) -> void:
	game = simulation
	_seed = lobby_seed


func append(inputs: Dictionary) -> void:
	turns[have] = inputs
	have += 1
	queued += Fields.turn_size(inputs)


## Runs the next turn, and gives its checksum.
func run() -> int:
	var inputs := turns[turn]
	var next := MusterTurn.new()
	next.number = turn
	next.random = MusterRandom.new(_seed, turn)
	for slot: int in inputs:
		var input: PackedByteArray = inputs[slot]
		next.inputs[slot] = input.duplicate()
		if slot not in roster:
			next.joined.append(slot)
	next.left.assign(roster.filter(func(slot: int) -> bool: return not inputs.has(slot)))
	var sum := game._step(next) & Fields.NONE
	roster = Array(inputs.keys(), TYPE_INT, &"", null)
	queued -= Fields.turn_size(inputs)
	sums[turn] = sum
	turn += 1
	if turn - base > HISTORY:
		turns.erase(base)
		sums.erase(base)
		base += 1
	var record := _record(TURN_RECORD, sum)
	record.put_turn(inputs)
	recorded.emit(record.data_array)
	return sum


func empty_at(number: int) -> void:
	base = number
	turn = number
	have = number
	queued = 0
	turns.clear()
	sums.clear()


func load_world(players: Array[int], world: PackedByteArray) -> void:
	var record := _record(SNAPSHOT_RECORD, base)
	record.put_numbers(players)
	record.put_u32(world.size())
	recorded.emit(record.data_array + world)
	game._load(world)
	roster = players
	lost = false


func _record(type: int, number: int) -> Fields:
	var fields := Fields.new()
	if not _headed:
		_headed = true
		fields.put_data(MAGIC.to_ascii_buffer())
		fields.put_u8(VERSION)
		fields.put_short(_seed.to_ascii_buffer())
	fields.put_u8(type)
	fields.put_u32(number)
	return fields

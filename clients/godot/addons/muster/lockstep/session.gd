extends RefCounted
## One player's part in a lockstep game, driven by whoever keeps its table current.

const Follower := preload("follower.gd")
const Messages := preload("messages.gd")
const Sealer := preload("sealer.gd")
const Source := preload("source.gd")
const Table := preload("table.gd")

var follower: Follower

var _table: Table
var _source: Source
var _sealer: Sealer
var _reign: Array[int] = []
# Each "turns" repeats all that is not acknowledged, so only a frame's last is read.
# Reading them all would cost a slow machine more the further behind it fell.
var _turns := PackedByteArray()


func _init(table: Table) -> void:
	_table = table
	follower = Follower.new(table)


func receive(slot: int, bytes: PackedByteArray) -> void:
	_follow_host()
	if slot == follower.source and not bytes.is_empty() and bytes[0] == Messages.TURNS:
		_turns = bytes
		return
	var message := Messages.parse(bytes, _table.round_number)
	if message is Messages.Status and _table.host in [_table.me, slot]:
		_source.take_status(slot, message)
	elif message is Messages.Chunk and slot == follower.source:
		follower.take_chunk(message)


func update() -> void:
	_follow_host()
	var turns := Messages.parse(_turns, _table.round_number)
	_turns = PackedByteArray()
	if turns != null:
		follower.take_turns(turns)
	var hosts := _table.me == _table.host
	if hosts and _sealer.began == Table.NONE:
		_sealer.take_over()
	if _sealer.began == Table.NONE:
		follower.update()
		if hosts:
			return
	_source.serve(_sealer.began)
	if hosts:
		_sealer.seal()
	_source.send_turns(follower.delay)


func is_playing() -> bool:
	return not _table.history.lost and follower.need != Table.NONE and _table.me in _table.history.roster


func _follow_host() -> void:
	if _reign != [_table.round_number, _table.host]:
		_reign = [_table.round_number, _table.host]
		follower.follow(_table.host)
		_source = Source.new(_table)
		_sealer = Sealer.new(_table, follower, _source)

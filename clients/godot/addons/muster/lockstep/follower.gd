extends RefCounted
## Gets turns from a source: the host or, for an heir that is behind, a member.

const Log := preload("log.gd")
const Messages := preload("messages.gd")
const Table := preload("table.gd")

const NONE := Table.NONE
const MAX_INPUT := 255
const SUMS_SENT := 8
const MAX_QUEUED := 64 << 20
const MAX_DOWNLOADS := 5
const MAX_STRIKES := 3

## 0 for none.
var source := 0
var head := 0
var need := NONE
var delay := 0
## When turn 0 would have been due.
var origin := -INF
var download := PackedByteArray()
## -1 while there is no download.
var download_size := -1

var _table: Table
var _log: Log
var _snapshot := NONE
var _offset := 0
var _clock := NONE
var _clock_came := 0.0
var _status_at := -INF
# This player's, by turn, until the turn is in the log.
var _inputs: Dictionary[int, PackedByteArray] = {}
# Signs that this player will never catch up.
var _downloads := 0
var _strikes := 0
var _judged_at := -INF
var _judged_head := 0
var _judged_gap := 0


func _init(table: Table) -> void:
	_table = table
	_log = table.history


func follow(slot: int) -> void:
	source = 0 if slot == _table.me else slot
	head = 0
	need = NONE
	download = PackedByteArray()
	download_size = -1
	_snapshot = NONE
	_offset = 0
	_clock = NONE
	_status_at = -INF


func append(inputs: Dictionary) -> void:
	_inputs.erase(_log.have)
	_log.append(inputs)


func take_turns(message: Messages.Turns) -> void:
	_clock = message.clock
	_clock_came = _table.now
	head = message.head
	need = message.need
	delay = mini(message.delay, Table.MAX_DELAY)
	if message.first > _log.have or message.first + message.turns.size() <= _log.have:
		return
	for inputs: Dictionary in message.turns.slice(_log.have - message.first):
		append(inputs)
	if _log.queued > MAX_QUEUED:
		_give_up()
	# Turns run a little after they come, so that a repeat can stand in for a lost message.
	var sampled := _table.now + (1.75 - _log.have) * _table.turn_length
	origin = sampled if absf(sampled - origin) > 4 * _table.turn_length else lerpf(origin, sampled, 0.125)


func take_chunk(chunk: Messages.Chunk) -> void:
	if chunk.offset == 0 and chunk.snapshot != _snapshot:
		_downloads += 1
		if _downloads > MAX_DOWNLOADS:
			return _give_up()
		_snapshot = chunk.snapshot
		_offset = 0
		_inputs.clear()
		need = NONE
		download = PackedByteArray()
		download_size = chunk.size
		_log.lost = true
		_log.empty_at(chunk.snapshot)
		if chunk.desync != NONE:
			_table.desynced.emit(chunk.desync, _table.me)
	if chunk.size != download_size or chunk.snapshot != _snapshot or chunk.offset != _offset:
		return
	download.append_array(chunk.data)
	_offset = download.size()
	if _offset == download_size:
		_log.load_world(chunk.roster, download)
		download = PackedByteArray()
		download_size = -1


func update() -> void:
	var fresh := false
	while not _log.lost and _log.turn < _log.have and _table.now >= origin + _log.turn * _table.turn_length:
		_log.run()
		fresh = sample() or fresh
		if _table.clock.call() - _table.now >= _table.turn_length:
			break
	fresh = sample() or fresh
	_judge()
	if source != 0 and (fresh or _table.now >= _status_at):
		_status_at = _table.now + _table.turn_length / 2
		_table.send(source, status())


## Asks the game for the inputs that are due, and says whether any was.
func sample() -> bool:
	var before := _inputs.size()
	var turn := maxi(need, _log.have)
	while turn < _log.turn + delay and not _log.lost:
		if not _inputs.has(turn):
			var input := _log.game._gather_input()
			if input.size() > MAX_INPUT:
				_table.fail("too_large", "_gather_input gave %d bytes, and the limit is %d" % [input.size(), MAX_INPUT])
				return false
			_inputs[turn] = input.duplicate()
		turn += 1
	return _inputs.size() > before


func status() -> Messages.Status:
	var message := Messages.Status.new()
	message.lost = _log.lost
	message.have = _log.have
	message.turn = _log.turn
	message.snapshot = _snapshot
	message.offset = _offset
	message.echo = NONE if _clock == NONE else (_clock + int(_table.now - _clock_came)) & NONE
	for turn in range(maxi(_log.base, _log.turn - SUMS_SENT), _log.turn):
		message.sums.append(_log.sums[turn])
	message.first = maxi(need, _log.have)
	while message.inputs.size() < Table.MAX_DELAY and _inputs.has(message.first + message.inputs.size()):
		message.inputs.append(_inputs[message.first + message.inputs.size()])
	return message


func _judge() -> void:
	if need != NONE:
		_downloads = 0
		_strikes = 0
	if _table.now - _judged_at < Table.PATIENCE:
		return
	var gap := maxi(head - _log.turn, 0)
	var losing := not _log.lost and head > _judged_head and gap > delay and gap >= _judged_gap
	_strikes = _strikes + 1 if losing else 0
	_judged_at = _table.now
	_judged_head = head
	_judged_gap = gap
	if _strikes >= MAX_STRIKES:
		_give_up()


func _give_up() -> void:
	_table.fail("too_slow", "this player can never catch up with the game")

extends RefCounted
## Gives followers turns and snapshots. It lasts for a round.

const Log := preload("log.gd")
const Messages := preload("messages.gd")
const Table := preload("table.gd")

const NONE := Table.NONE
const CHUNK_SIZE := 15000
const WINDOW := 256 << 10
const ABANDON := 60_000.0

var peers: Dictionary[int, Peer] = {}
var turns_at := -INF

var _table: Table
var _log: Log
# When all chunks so far would have left at the snapshot rate.
var _paid_up := -INF


class Transfer:
	var snapshot: int
	var roster: Array[int]
	## Transfers may share these bytes.
	var world: PackedByteArray
	var desync: int
	var sent := 0
	var acked := 0
	var sent_at := -INF
	var moved_at: float
	## The last chunk has gone, which sent cannot say of an empty world.
	var whole := false


## A follower, as its source knows it.
class Peer:
	var status: Messages.Status
	## Its log is known to be ours.
	var vetted := false
	var heard: float
	var round_trip := 0.0
	var transfer: Transfer
	## The player is in the roster.
	var seated := false
	## How long one who reports but withholds inputs stays out, and until when.
	var penalty := 0.0
	var not_before := 0.0
	## The first turn that waits for this player's input.
	var from := NONE
	## Their inputs from that turn on.
	var pending: Array[PackedByteArray] = []

	func need() -> int:
		return from + pending.size()

	func is_downloading() -> bool:
		return transfer != null and status.snapshot == transfer.snapshot

	func release() -> void:
		from = NONE
		pending.clear()


func _init(table: Table) -> void:
	_table = table
	_log = table.history


func peer_in(slot: int) -> Peer:
	if not peers.has(slot):
		peers[slot] = Peer.new()
		peers[slot].heard = _table.now
	return peers[slot]


func take_status(slot: int, status: Messages.Status) -> void:
	var peer := peer_in(slot)
	peer.status = status
	peer.heard = _table.now
	if peer.from != NONE and status.first <= peer.need() and peer.pending.size() < Table.MAX_DELAY:
		peer.pending.append_array(status.inputs.slice(peer.need() - status.first))
	if status.echo != NONE:
		var trip := (int(_table.now) - status.echo) & NONE
		var sampled := 0 if trip >= 1 << 31 else mini(trip, 2000)
		# Quick to rise and slow to fall, so that it stays near the top of the jitter.
		peer.round_trip += (sampled - peer.round_trip) / (4 if sampled > peer.round_trip else 64)


## began is the first turn that this player sealed in this round.
func serve(began: int) -> void:
	for slot in peers:
		if peers[slot].status != null and slot != _table.me and not _log.lost:
			_mend(slot, peers[slot], began)
	_paid_up = maxf(_paid_up, _table.now - 100)
	while _paid_up <= _table.now and _send_chunk():
		pass


func send_turns(delay: int) -> void:
	if _table.now < turns_at or _log.lost:
		return
	turns_at = _table.now + _table.turn_length / 2
	for slot in peers:
		var peer := peers[slot]
		if not peer.vetted or _table.now - peer.heard > Table.PATIENCE or peer.transfer != null and not peer.is_downloading():
			continue
		if peer.status.have < _log.base or peer.status.have > _log.have:
			continue
		var message := Messages.Turns.new()
		message.clock = int(_table.now) & NONE
		message.head = _log.have
		message.need = peer.need()
		message.delay = delay
		message.first = peer.status.have
		for turn in range(message.first, _log.have):
			message.turns.append(_log.turns[turn])
		_table.send(slot, message)


# Starts, follows and ends a follower's transfer.
func _mend(slot: int, peer: Peer, began: int) -> void:
	var status := peer.status
	if peer.is_downloading() and not status.lost or _table.now - peer.heard > ABANDON:
		peer.transfer = null
	var transfer := peer.transfer
	if _table.now - peer.heard > Table.PATIENCE:
		return
	if transfer == null:
		return _vet(slot, peer, began)
	if (status.have if peer.is_downloading() else transfer.snapshot) < _log.base:
		return _start_transfer(peer, NONE)
	var acked := mini(status.offset, transfer.world.size()) if peer.is_downloading() else 0
	if acked != transfer.acked:
		transfer.acked = acked
		transfer.moved_at = _table.now
	elif _table.now - transfer.moved_at > Table.PATIENCE:
		transfer.sent = acked
		transfer.whole = false
		transfer.moved_at = _table.now


func _vet(slot: int, peer: Peer, began: int) -> void:
	var status := peer.status
	var foreign := not peer.vetted and status.have > began
	peer.vetted = true
	if status.lost or foreign or status.have < _log.base or status.have > _log.have:
		return _start_transfer(peer, NONE)
	for i in status.sums.size():
		var turn := status.turn - status.sums.size() + i
		if _log.sums.get(turn, status.sums[i]) != status.sums[i]:
			_start_transfer(peer, turn)
			_table.desynced.emit(turn, slot)
			return


func _start_transfer(peer: Peer, desync: int) -> void:
	var transfer := Transfer.new()
	var shared := _shareable(peer)
	transfer.snapshot = shared.snapshot if shared else _log.turn
	transfer.roster = shared.roster if shared else _log.roster
	transfer.world = shared.world if shared else _log.game._save()
	transfer.desync = desync
	transfer.moved_at = _table.now
	if transfer.world.size() > Messages.MAX_WORLD:
		return _table.fail("too_large", "_save gave %d bytes, and the limit is %d" % [transfer.world.size(), Messages.MAX_WORLD])
	peer.release()
	peer.transfer = transfer


# Newcomers who come together share one copy of the world.
func _shareable(peer: Peer) -> Transfer:
	for other: Peer in peers.values():
		var transfer := other.transfer
		if transfer != null and 2 * (_log.turn - transfer.snapshot) < Log.HISTORY and transfer.snapshot != peer.status.snapshot:
			return transfer
	return null


# Serves the follower who has waited longest, and says whether any had room.
func _send_chunk() -> bool:
	var to := 0
	var next: Transfer
	for slot in peers:
		var transfer := peers[slot].transfer
		if transfer != null and not transfer.whole and transfer.sent + CHUNK_SIZE <= transfer.acked + WINDOW:
			if next == null or transfer.sent_at < next.sent_at:
				to = slot
				next = transfer
	if next == null:
		return false
	var chunk := Messages.Chunk.new()
	chunk.snapshot = next.snapshot
	chunk.desync = next.desync
	chunk.size = next.world.size()
	chunk.offset = maxi(next.sent, next.acked)
	chunk.roster = next.roster
	chunk.data = next.world.slice(chunk.offset, chunk.offset + CHUNK_SIZE)
	_table.send(to, chunk)
	_paid_up += chunk.data.size() * 1000.0 / _table.snapshot_rate
	next.sent = chunk.offset + chunk.data.size()
	next.sent_at = _paid_up
	next.whole = next.sent == chunk.size
	return true

extends RefCounted
## Keeps one blob on the coordinator up to date. This folder is docs/hosting-protocol.md in
## GDScript.

signal failed(why: MusterReply)

const Session := preload("../coordinator/session.gd")
const Wire := preload("../coordinator/wire.gd")

## The game's latest that was within bounds.
var wanted := PackedByteArray()
var writing := false

var _session: Session
var _path: String
var _limit: int
# What the coordinator holds, or null if that is not known.
var _stored: Variant = PackedByteArray()
# Rises with each reset, which makes a read or write under way stale.
var _spell := 0


func _init(session: Session, lobby_id: String, scope: String, limit: int) -> void:
	_session = session
	_path = "/v1/lobbies/%s/escrow/%s" % [lobby_id.uri_encode(), scope]
	_limit = limit


func reset() -> void:
	_spell += 1
	wanted = PackedByteArray()
	_stored = wanted


## The store may have lost writes.
func doubt() -> void:
	if not wanted.is_empty():
		_stored = null


## Reads into wanted, waiting out an absent coordinator. False means that a reset came first.
func read() -> bool:
	var spell := _spell
	var attempt := 0
	while spell == _spell:
		var reply := await _session.fetch(HTTPClient.METHOD_GET, _path)
		if spell != _spell or reply.code == "closed":
			break
		if reply.ok or reply.is_final():
			wanted = reply.bytes
			_stored = wanted
			return true
		await Wire.sleep(Wire.backoff(attempt, reply))
		attempt += 1
	return false


func want(blob: PackedByteArray) -> void:
	if blob.size() > _limit:
		failed.emit(MusterReply.failure("too_large", "the %s escrow takes %d bytes, not %d" % [_path.get_file(), _limit, blob.size()]))
	else:
		wanted = blob.duplicate()


func is_stored() -> bool:
	return _stored != null and _stored == wanted


## Does nothing while a write is under way, so that an older never overtakes a newer.
func write(query := "") -> void:
	if writing or is_stored():
		return
	writing = true
	var _kept := self # Godot leaks a coroutine whose object is freed.
	var spell := _spell
	var blob := wanted
	var reply := await _session.fetch(HTTPClient.METHOD_PUT, _path + query, blob)
	writing = false
	if spell != _spell:
		return
	# A write that was not answered may have happened.
	_stored = null
	if reply.ok:
		_stored = blob
	elif reply.is_final() and reply.code not in ["stale_term", "not_owner", "not_member", "lobby_not_found", "closed"]:
		failed.emit(reply)

extends RefCounted
## One player's tokens, and the HTTP requests that are made with them.

signal renewed
signal _renewal_ended(reply: MusterReply)

const Wire := preload("wire.gd")

const PATIENCE := 60.0
const CANCELLED := -1
const MAX_ANSWER := 4 << 20

## Like https://play.example.com, with no slash at the end.
var server: String
var tls: TLSOptions
var player := {}
var token := ""
var refresh_token := ""

var _parent: Node
# A guest's sign-in, which gives the same player again if the refresh token is lost.
var _guest := {}
var _renewing := false


## Requests are children of parent while they last.
func _init(parent: Node, url: String, tls_options: TLSOptions) -> void:
	_parent = parent
	tls = tls_options
	url = url.strip_edges().rstrip("/")
	var scheme := url.get_slice("://", 0)
	server = scheme.to_lower() + url.trim_prefix(scheme)


func sign_in(way: String, fields: Dictionary) -> MusterReply:
	if not server.begins_with("http://") and not server.begins_with("https://"):
		return MusterReply.failure("bad_request", 'server is "%s"; write it like https://play.example.com' % server)
	_guest = fields if way == "guest" else {}
	var reply := await exchange(HTTPClient.METHOD_POST, "/v1/auth/" + way, fields)
	if reply.ok and not reply.data.has_all(["player", "token", "refresh_token"]):
		return MusterReply.failure("unavailable", "%s does not answer as a Muster server" % server)
	if reply.ok:
		adopt(reply.data)
	return reply


func adopt(session: Dictionary) -> void:
	player = session["player"]
	token = session["token"]
	refresh_token = session["refresh_token"]
	renewed.emit()


## A refresh token works once, so those who ask together share one renewal.
func renew() -> MusterReply:
	if _renewing:
		return await _renewal_ended
	_renewing = true
	var reply := await exchange(HTTPClient.METHOD_POST, "/v1/auth/refresh", {"refresh_token": refresh_token})
	if reply.code in ["unauthorized", "token_expired"] and not _guest.is_empty():
		reply = await exchange(HTTPClient.METHOD_POST, "/v1/auth/guest", _guest)
	var renewed_for: Dictionary = reply.data.get("player", {})
	if reply.ok and renewed_for.get("id") != player["id"]:
		reply = MusterReply.failure("unauthorized", "the server no longer knows this player; sign in again")
	if reply.ok:
		adopt(reply.data)
	_renewing = false
	_renewal_ended.emit(reply)
	return reply


## Makes a request as the player.
func fetch(method: HTTPClient.Method, path: String, body: Variant = null) -> MusterReply:
	var used := token
	var reply := await exchange(method, path, body, used)
	if reply.code != "token_expired":
		return reply
	if token == used:
		reply = await renew()
		if not reply.ok:
			return reply
	return await exchange(method, path, body, token)


## The body is bytes, a dictionary to send as JSON, or null.
func exchange(method: HTTPClient.Method, path: String, body: Variant = null, bearer := "") -> MusterReply:
	if not is_instance_valid(_parent) or not _parent.is_inside_tree():
		return MusterReply.failure("bad_request", "the MusterClient is not in the scene tree; add it with add_child, or as an autoload")
	var headers := PackedStringArray(["Content-Type: application/" + ("json" if body is Dictionary else "octet-stream")])
	if bearer != "":
		headers.append("Authorization: Bearer " + bearer)
	var payload: PackedByteArray = body if body is PackedByteArray else PackedByteArray()
	if body is Dictionary:
		payload = Wire.encode(body).to_utf8_buffer()
	var request := HTTPRequest.new()
	request.timeout = PATIENCE
	request.body_size_limit = MAX_ANSWER
	request.download_chunk_size = 1 << 20
	request.max_redirects = 0
	if tls != null:
		request.set_tls_options(tls)
	_parent.add_child(request)
	# Godot cancels it without a word, which would leave the caller waiting for ever.
	request.tree_exiting.connect(request.request_completed.emit.bind(CANCELLED, 0, PackedStringArray(), PackedByteArray()))
	var outcome: Array = [HTTPRequest.RESULT_CANT_CONNECT]
	if request.request_raw(server + path, headers, method, payload) == OK:
		outcome = await request.request_completed
	request.queue_free()
	if outcome[0] == CANCELLED:
		return MusterReply.failure("closed", "the MusterClient left the scene tree")
	if outcome[0] == HTTPRequest.RESULT_TLS_HANDSHAKE_ERROR:
		return MusterReply.failure("unavailable", "the TLS handshake with %s failed; check its certificate, or set tls_options" % server)
	if outcome[0] != HTTPRequest.RESULT_SUCCESS:
		return MusterReply.failure("unavailable", "cannot reach %s; check that muster serve is running there" % server)
	return _read(outcome[1], outcome[2], outcome[3])


func _read(status: int, headers: PackedStringArray, body: PackedByteArray) -> MusterReply:
	var is_json := "\n".join(headers).containsn("content-type: application/json")
	var data := Wire.decode(body) if is_json else {}
	if status < 300:
		var reply := MusterReply.success(data)
		reply.bytes = body
		return reply
	if data.get("error") is Dictionary:
		return MusterReply.refusal(data["error"])
	return MusterReply.failure("unavailable", "%s answered %d, which is not Muster's answer" % [server, status])

class_name MusterTickets
extends RefCounted
## Checks the join tickets of those who connect to a listed server, on any transport.
##
## A ticket is checked with the public key, so that junk costs the coordinator
## nothing, and is then redeemed. While the coordinator is away the first suffices.

const Wire := preload("../coordinator/wire.gd")

const _MAX_TICKET := 4096
const _LEEWAY := 5
const _KEYS_EVERY_MSEC := 1000

static var _shape := RegEx.create_from_string(r"^[\w-]+\.[\w-]+\.[\w-]+$")

var _client: MusterClient
var _keys: Dictionary[String, CryptoKey] = {}
var _refreshed := -_KEYS_EVERY_MSEC
var _refreshing := false
# The coordinator's time when this machine's monotonic clock was 0. Its wall clock may be hours out.
var _origin := 0.0
# When each spent ticket expires.
var _spent: Dictionary[String, float] = {}


func _init(client: MusterClient) -> void:
	_client = client


## Fetches the keys and the time. Call it once before the first player comes.
func prepare() -> MusterReply:
	var reply := await _client._ask("ping")
	if reply.ok:
		var time: String = reply.data["time"]
		# Godot reads neither fractions nor offsets. The coordinator writes UTC.
		_origin = Time.get_unix_time_from_datetime_string(time.left(19)) - Time.get_ticks_msec() / 1000.0
		reply = await _client._session.exchange(HTTPClient.METHOD_GET, "/.well-known/jwks.json")
	if reply.ok:
		_keys.clear()
		for key: Dictionary in reply.data.get("keys", []):
			if key.get("kty") == "RSA":
				_keys[key["kid"]] = _public_key(_from_base64url(key["n"]), _from_base64url(key["e"]))
	return reply


## The reply's data has [code]player[/code], with [code]id[/code] and [code]name[/code].
func check(ticket: String, server_id: String) -> MusterReply:
	ticket = ticket.strip_edges()
	var claims := await _verified_claims(ticket)
	var now := _origin + Time.get_ticks_msec() / 1000.0
	if not claims.has_all(["sub", "aud", "jti", "iat", "exp"]) or claims["aud"] != server_id or claims["iat"] > now + _LEEWAY:
		return MusterReply.failure("ticket_invalid", "that is not a join ticket for this server; get one from ticket.issue")
	if claims["exp"] <= now:
		return MusterReply.failure("ticket_expired", "the ticket has expired; get another just before connecting")
	for id: String in _spent.keys():
		if _spent[id] + _LEEWAY < now:
			_spent.erase(id)
	if _spent.has(claims["jti"]):
		return MusterReply.failure("ticket_used", "the ticket has been used; get another")
	_spent[claims["jti"]] = claims["exp"]
	if _client.is_online():
		var reply := await _client.request("ticket.redeem", {"ticket": ticket})
		if reply.code != "unavailable":
			return reply
	return MusterReply.success({"player": {"id": claims["sub"], "name": claims.get("name", "")}, "server_id": server_id})


func _verified_claims(ticket: String) -> Dictionary:
	if ticket.length() > _MAX_TICKET or _shape.search(ticket) == null:
		return {}
	var parts := ticket.split(".")
	var header := Wire.decode(_from_base64url(parts[0]))
	var kid := str(header.get("kid"))
	if str(header.get("alg")) != "RS256":
		return {}
	if not _keys.has(kid):
		await _refresh()
	var digest := (parts[0] + "." + parts[1]).sha256_buffer()
	if not _keys.has(kid) or not Crypto.new().verify(HashingContext.HASH_SHA256, digest, _from_base64url(parts[2]), _keys[kid]):
		return {}
	return Wire.decode(_from_base64url(parts[1]))


# The keys may have been rotated. Everyone who asks together shares one fetch.
func _refresh() -> void:
	if not _refreshing and _client.is_online():
		_refreshing = true
		await Wire.sleep(maxi(0, _refreshed + _KEYS_EVERY_MSEC - Time.get_ticks_msec()) / 1000.0)
		await prepare()
		_refreshed = Time.get_ticks_msec()
		_refreshing = false
	while _refreshing:
		await Wire.sleep(0.02)


static func _from_base64url(text: String) -> PackedByteArray:
	if text.length() % 4 == 1:
		return PackedByteArray()
	return Marshalls.base64_to_raw(text.replace("-", "+").replace("_", "/") + "=".repeat(posmod(-text.length(), 4)))


# Godot reads keys only as PEM, so this writes RFC 5280's SubjectPublicKeyInfo.
static func _public_key(modulus: PackedByteArray, exponent: PackedByteArray) -> CryptoKey:
	var zero := PackedByteArray([0])
	var numbers := _der(0x30, _der(0x02, zero + modulus) + _der(0x02, zero + exponent))
	var info := _der(0x30, "300d06092a864886f70d0101010500".hex_decode() + _der(0x03, zero + numbers))
	var key := CryptoKey.new()
	key.load_from_string("-----BEGIN PUBLIC KEY-----\n%s\n-----END PUBLIC KEY-----\n" % Marshalls.raw_to_base64(info), true)
	return key


static func _der(tag: int, body: PackedByteArray) -> PackedByteArray:
	return PackedByteArray([tag, 0x82, body.size() >> 8, body.size() & 255]) + body

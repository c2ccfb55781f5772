extends RefCounted
## One attempt at a WebRTC route, and the route if it succeeds. It uses only
## Godot's own WebRTC classes, whoever implements them.

## A description or candidate for the other end, as fields of the op "signal".
signal signalled(fields: Dictionary)

const PION_CLASS := &"MusterPeerConnection"
const WEB_BUFFER_SETTING := "network/limits/webrtc/max_channel_in_buffer_kb"
## Keeps SCTP's queue short, so that a large message delays little else.
const MAX_BUFFERED := 64 << 10
const MAX_CANDIDATES := 64

var attempt: int
var relayed: bool
var described := false

var _offers: bool
var _peer: WebRTCPeerConnection
# The reliable channel, then the unreliable.
var _channels: Array[WebRTCDataChannel] = []
var _over := false
# What the other end has said, until _peer can take it.
var _description := {}
var _candidates: Array[Dictionary] = []
var _candidates_taken := 0


## Desktop Godot has the WebRTC classes but, without an extension, nothing behind them.
static func is_supported() -> bool:
	return OS.has_feature("web") or not ClassDB.get_inheriters_from_class(&"WebRTCPeerConnectionExtension").is_empty()


func _init(number: int, offers: bool) -> void:
	attempt = number
	relayed = number % 2 == 0
	_offers = offers


## Starts with the answer to ice.servers. With loopback, nothing leaves this machine.
func start(servers: Array, loopback: bool) -> void:
	if _over:
		return
	var config := {"iceServers": _servers_of_kind(servers), "loopback": loopback}
	if relayed:
		config["iceTransportPolicy"] = "relay"
	# A web export drops what overflows this in one frame, and a window is 256 KiB.
	ProjectSettings.set_setting(WEB_BUFFER_SETTING, maxi(1024, ProjectSettings.get_setting(WEB_BUFFER_SETTING, 0)))
	_peer = ClassDB.instantiate(PION_CLASS) if ClassDB.class_exists(PION_CLASS) else WebRTCPeerConnection.new()
	_peer.session_description_created.connect(_on_description)
	_peer.ice_candidate_created.connect(_on_candidate)
	if relayed and config["iceServers"] == [] or _peer.initialize(config) != OK:
		return close()
	_channels = [
		_peer.create_data_channel("", {"negotiated": true, "id": 0}),
		_peer.create_data_channel("", {"negotiated": true, "id": 1, "ordered": false, "maxRetransmits": 0}),
	]
	if _channels.has(null) or _offers and _peer.create_offer() != OK:
		close()


func take_description(type: String, sdp: String) -> void:
	described = true
	var rest := ""
	for line in sdp.replace("\r", "\n").split("\n", false):
		# Candidates in a description must pass the same check as trickled ones.
		if line.begins_with("a=candidate"):
			take_candidate({"candidate": line.trim_prefix("a=")})
		else:
			rest += line + "\r\n"
	_description = {"type": type, "sdp": rest}


func take_candidate(candidate: Dictionary) -> void:
	if _candidates_taken < MAX_CANDIDATES and _is_of_kind(str(candidate.get("candidate"))):
		_candidates_taken += 1
		_candidates.append(candidate)


## Gives the packets that have come.
func poll() -> Array[PackedByteArray]:
	var packets: Array[PackedByteArray] = []
	if _peer == null:
		return packets
	_peer.poll()
	for channel in _channels:
		while channel.get_available_packet_count() > 0:
			packets.append(channel.get_packet())
		_over = _over or channel.get_ready_state() == WebRTCDataChannel.STATE_CLOSED
	_over = _over or _peer.get_connection_state() >= WebRTCPeerConnection.STATE_FAILED
	if not _description.is_empty():
		_over = _over or _peer.set_remote_description(_description["type"], _description["sdp"]) != OK
		_description = {}
	for candidate in _candidates:
		var mid: Variant = candidate.get("sdpMid")
		_peer.add_ice_candidate(mid if mid is String and mid != "" else "0", 0, str(candidate["candidate"]))
	_candidates.clear()
	return packets


func is_over() -> bool:
	return _over


func is_open() -> bool:
	return _channels.size() == 2 and _is_open(_channels[0]) and _is_open(_channels[1])


func has_room(reliable: bool) -> bool:
	return is_open() and _channels[0 if reliable else 1].get_buffered_amount() < MAX_BUFFERED


func write(reliable: bool, packet: PackedByteArray) -> void:
	if not is_open():
		return
	var channel := _channels[0 if reliable else 1]
	# Heartbeats come here without asking for room, however stalled SCTP is.
	if reliable or channel.get_buffered_amount() < 2 * MAX_BUFFERED:
		_over = channel.put_packet(packet) != OK or _over


func close() -> void:
	if _peer != null:
		_peer.close()
	_over = true
	_peer = null
	_channels = []


func _is_open(channel: WebRTCDataChannel) -> bool:
	return channel.get_ready_state() == WebRTCDataChannel.STATE_OPEN


func _servers_of_kind(servers: Array) -> Array:
	var picked := []
	for server: Dictionary in servers:
		for url: String in server.get("urls", []):
			if url.begins_with("turn") == relayed:
				picked.append(server.merged({"urls": [url]}, true))
	return picked


func _is_of_kind(candidate: String) -> bool:
	var words := candidate.split(" ", false)
	return words.size() >= 8 and words[6] == "typ" and (words[7] == "relay") == relayed


func _on_description(type: String, sdp: String) -> void:
	if not _over:
		_over = _peer.set_local_description(type, sdp) != OK
		signalled.emit({"attempt": attempt, "description": {"type": type, "sdp": sdp}})


func _on_candidate(_mid: String, index: int, candidate: String) -> void:
	if _over or not _is_of_kind(candidate):
		return
	if relayed:
		# The related address is this member's own, which a relayed link need not show.
		candidate = candidate.get_slice(" raddr ", 0) + " raddr 0.0.0.0 rport 0"
	signalled.emit({"attempt": attempt, "candidate": {"candidate": candidate, "sdpMLineIndex": index}})

extends RefCounted
## A member's watch on the host, within one term and one connection.

const Link := preload("../link/link.gd")
const Uplink := preload("../link/uplink.gd")

const AWAY_SILENCE := 600_000
const HEARD_SILENCE := 1_600_000
const UNHEARD_SILENCE := 3_000_000
const FROZEN_MSEC := 2000
## By then the host is back from an outage that this member is back from.
const RETURN_TIME := 6_000_000
const STALL := 300_000
const LINK_REPORT_EVERY := 10_000_000

var term: int
var reconnected_at: int

var _accused := false
var _away_at := 0
var _vouched := false
var _ticked := 0
var _stalled := 0
var _link_reported := -LINK_REPORT_EVERY


func _init(lobby_term: int, socket_reconnected_at: int) -> void:
	term = lobby_term
	reconnected_at = socket_reconnected_at


func tick(now: int, uplink: Uplink, link: Link, away: bool) -> void:
	# After a stall of this game, the silence may be its own.
	if now - _ticked > STALL:
		_stalled = now
	_ticked = now
	if not away:
		_away_at = 0
		_vouched = false
	elif _away_at == 0:
		_away_at = now
	if now - _stalled < STALL:
		return
	var limit := AWAY_SILENCE if away else HEARD_SILENCE if link.ever_heard else UNHEARD_SILENCE
	var settled := reconnected_at == 0 or now - reconnected_at >= RETURN_TIME
	var lost := settled and now - link.last_heard >= limit or link.their_idle >= FROZEN_MSEC
	var vouch := away and not lost and not _vouched and link.ever_heard and link.last_heard > _away_at
	if lost != _accused or vouch:
		uplink.post("lobby.report_host", {"term": term, "reachable": not lost})
	_accused = lost
	_vouched = _vouched or vouch
	var path := link.paths[link.route]
	if path.rtt > 0 and now - _link_reported >= LINK_REPORT_EVERY:
		_link_reported = now
		var route := Link.ROUTE_NAMES[link.route]
		uplink.post("link.report", {"player_id": link.player_id, "route": route, "ping_ms": path.rtt / 1000.0, "loss": path.loss()})

extends RefCounted
## Times a STUN request to each region, so that lobbies and relays can be near.

const Socket := preload("socket.gd")
const Wire := preload("wire.gd")

const TRIES := 3
const PATIENCE_USEC := 300_000
const BINDING_REQUEST := "000100002112a442"


## Gives region → milliseconds, and tells the coordinator. A web export has no UDP.
static func report(socket: Socket) -> Dictionary:
	if OS.has_feature("web"):
		return {}
	var regions: Variant = (await socket.ask("regions.list")).data.get("regions")
	if regions is not Array or len(regions) < 2:
		return {}
	var times := PackedFloat64Array()
	times.resize(len(regions))
	# On the game's thread, a trip would be rounded up to whole frames.
	var probe := func(i: int) -> void: times[i] = _quickest(str(regions[i]["stun"]))
	var task := WorkerThreadPool.add_group_task(probe, times.size())
	while not WorkerThreadPool.is_group_task_completed(task):
		await Wire.sleep(0.01)
	WorkerThreadPool.wait_for_group_task_completion(task)
	var pings := {}
	for i in times.size():
		if times[i] > 0:
			pings[regions[i]["name"]] = times[i]
	socket.post("regions.report", {"pings": pings})
	return pings


static func _quickest(address: String) -> float:
	var host := address.left(address.rfind(":")).trim_prefix("[").trim_suffix("]")
	var udp := PacketPeerUDP.new()
	if udp.connect_to_host(IP.resolve_hostname(host), int(address.substr(address.rfind(":") + 1))) != OK:
		return 0
	var quickest := INF
	for attempt in TRIES:
		var transaction := Crypto.new().generate_random_bytes(12)
		var sent := Time.get_ticks_usec()
		udp.put_packet(BINDING_REQUEST.hex_decode() + transaction)
		while Time.get_ticks_usec() - sent < PATIENCE_USEC:
			OS.delay_usec(200)
			if udp.get_available_packet_count() > 0 and udp.get_packet().slice(8, 20) == transaction:
				quickest = minf(quickest, (Time.get_ticks_usec() - sent) / 1000.0)
				break
	return quickest if is_finite(quickest) else 0.0

class_name MusterRandom
extends RefCounted
## Random numbers that are the same in every SDK. Every player can foresee them.

const _WRAP := 0xFFFFFFFF

var _a: int
var _b: int
var _c: int
var _d: int


## The seed is the lobby's [code]state.seed[/code]. Without a stream, which is a
## turn's number, the numbers are for building the first world.
func _init(lobby_seed: String, stream := _WRAP) -> void:
	_a = lobby_seed.substr(0, 8).hex_to_int()
	_b = lobby_seed.substr(8, 8).hex_to_int()
	_c = lobby_seed.substr(16, 8).hex_to_int() ^ stream
	_d = lobby_seed.substr(24, 8).hex_to_int()
	for discarded in 15:
		next()


## From 0 to 2³² − 1.
func next() -> int:
	var output := (_a + _b + _d) & _WRAP
	_d = (_d + 1) & _WRAP
	_a = _b ^ _b >> 9
	_b = (_c * 9) & _WRAP
	_c = ((_c << 21 | _c >> 11) + output) & _WRAP
	return output


## From 0 to n − 1, each as likely.
func below(n: int) -> int:
	if n < 1 or n > _WRAP:
		push_error("Muster: below takes 1 to 4294967295, not %d" % n)
		return 0
	var drawn := next()
	while drawn >= (1 << 32) - (1 << 32) % n:
		drawn = next()
	return drawn % n


## From 0 up to but not including 1.
func fraction() -> float:
	return next() / float(1 << 32)

class_name MusterSimulation
extends RefCounted
## A game that gives the same result for the same turns on every machine. Extend
## it, and override all four methods. It starts as the same world for every player.


## What this player has done since the last call, in up to 255 bytes.
func _gather_input() -> PackedByteArray:
	return PackedByteArray()


## Runs a turn. Gives a 32-bit checksum of the world after it, or 0 if it is not checked.
func _step(_turn: MusterTurn) -> int:
	return 0


## The whole world, in up to 256 MiB that the game does not change later.
func _save() -> PackedByteArray:
	return PackedByteArray()


## Replaces the world with what another player's [method _save] gave.
func _load(_world: PackedByteArray) -> void:
	pass

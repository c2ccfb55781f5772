// Package toy holds the rule of tally, the lockstep game that every SDK's tests
// play. It imports nothing, so that package lockstep's own tests can use it.
package toy

type input = struct {
	Slot uint32
	Data []byte
}

// Step gives the world after a turn, every part of which changes it.
func Step[Input ~input](world, turn uint32, joined, left []uint32, inputs []Input, random uint32) uint32 {
	mix := func(n uint32) { world = (world ^ n) * 16777619 }
	mix(turn)
	for _, slot := range joined {
		mix(slot + 1000)
	}
	for _, slot := range left {
		mix(slot + 2000)
	}
	for _, given := range inputs {
		mix(input(given).Slot)
		for _, b := range input(given).Data {
			mix(uint32(b))
		}
	}
	mix(random)
	return world
}

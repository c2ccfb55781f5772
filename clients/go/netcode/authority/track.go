package authority

import (
	"slices"
	"time"
)

const (
	samplesKept = 64
	reckonFor   = 250 * time.Millisecond
)

// Track is where one object has been, for drawing it between and beyond
// snapshots. The zero value is empty, which is also right after a teleport.
type Track struct{ samples []sample }

type sample struct {
	at     time.Duration
	values []float64
}

// Add records a position, such as x and y. An earlier time than the last starts afresh.
func (t *Track) Add(at time.Duration, values ...float64) {
	if n := len(t.samples); n > 0 {
		switch last := t.samples[n-1]; {
		case at < last.at || len(values) != len(last.values):
			t.samples = nil
		case at == last.at:
			t.samples = t.samples[:n-1]
		case n == samplesKept:
			t.samples = t.samples[1:]
		}
	}
	t.samples = append(t.samples, sample{at, slices.Clone(values)})
}

// At interpolates. Past the last sample the object keeps its speed for 250 ms,
// and then stands. It gives nil before the first Add.
func (t *Track) At(at time.Duration) []float64 {
	if len(t.samples) == 0 {
		return nil
	}
	if len(t.samples) == 1 || at <= t.samples[0].at {
		return slices.Clone(t.samples[0].values)
	}
	i := 1
	for i < len(t.samples)-1 && t.samples[i].at < at {
		i++
	}
	from, to := t.samples[i-1], t.samples[i]
	share := float64(min(at, to.at+reckonFor)-from.at) / float64(to.at-from.at)
	values := make([]float64, len(from.values))
	for k, value := range from.values {
		values[k] = value + (to.values[k]-value)*share
	}
	return values
}

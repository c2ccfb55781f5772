package simulate

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/muster-net/muster/lobby/match"
)

// step is the made-up time between passes, and so the precision of a wait.
const step = 250 * time.Millisecond

// An outcome is how the players fared under one scale of the queue's distances.
// Those still waiting when arrivals end are not counted.
type outcome struct {
	scale             float64
	matched, matches  int
	spread, imbalance float64        // sums over matches
	waits             []float64      // seconds, sorted; a time-out counts in full
	players           []fate         // by skill
	timeOuts          map[string]int // players, by the rule in their way
}

type fate struct{ skill, wait float64 }

func scaled(queue match.Config, scale float64) match.Config {
	queue.Rules = slices.Clone(queue.Rules)
	for i, r := range queue.Rules {
		if r.Within != nil {
			r.Within, r.Widen, r.UpTo = new(*r.Within*scale), r.Widen*scale, r.UpTo*scale
			queue.Rules[i] = r
		}
	}
	return queue
}

func play(ctx context.Context, queue match.Config, scale float64, requests []*match.Request) (outcome, error) {
	o, pool, waiting := outcome{scale: scale, timeOuts: map[string]int{}}, match.NewPool(scaled(queue, scale)), map[string]bool{}
	end := func(r *match.Request, now time.Time) {
		delete(waiting, r.ID)
		for _, p := range r.Players {
			skill, _ := p.Attributes[queue.Balance].(float64)
			wait := now.Sub(r.Since).Seconds()
			o.waits, o.players = append(o.waits, wait), append(o.players, fate{skill, wait})
		}
	}
	for now, arrived, oldest := epoch, 0, 0; arrived < len(requests); {
		if err := ctx.Err(); err != nil {
			return o, err
		}
		for now = now.Add(step); arrived < len(requests) && !requests[arrived].Since.After(now); arrived++ {
			if err := pool.Add(requests[arrived]); err != nil {
				return o, err
			}
			waiting[requests[arrived].ID] = true
		}
		for _, m := range pool.Match(now) {
			o.matches, o.matched = o.matches+1, o.matched+len(m.Players)
			o.spread, o.imbalance = o.spread+m.Spread, o.imbalance+m.Imbalance
			for _, r := range m.Requests {
				end(r, now)
			}
		}
		for ; oldest < arrived && now.Sub(requests[oldest].Since) >= queue.Timeout; oldest++ {
			if r := requests[oldest]; waiting[r.ID] {
				o.timeOuts[cmp.Or(pool.Explain(r.ID, now).Rule, match.TooFew)] += len(r.Players)
				pool.Remove(r.ID)
				end(r, now)
			}
		}
	}
	slices.Sort(o.waits)
	slices.SortFunc(o.players, func(a, b fate) int { return cmp.Compare(a.skill, b.skill) })
	return o, nil
}

func configured(outcomes []outcome) outcome {
	return outcomes[slices.IndexFunc(outcomes, func(o outcome) bool { return o.scale == 1 })]
}

func (o outcome) label() string {
	if o.scale == 1 {
		return "as configured"
	}
	return fmt.Sprintf("×%g", o.scale)
}

func (o outcome) matchedPercent() float64 {
	return 100 * float64(o.matched) / float64(max(len(o.waits), 1))
}

func (o outcome) perMatch(sum float64) float64 { return sum / float64(max(o.matches, 1)) }

func (o outcome) causes() string {
	rules := slices.SortedFunc(maps.Keys(o.timeOuts), func(a, b string) int {
		return cmp.Or(o.timeOuts[b]-o.timeOuts[a], strings.Compare(a, b))
	})
	for i, rule := range rules {
		rules[i] = fmt.Sprintf("%s (%d)", rule, o.timeOuts[rule])
	}
	return strings.Join(rules, ", ")
}

func quantile(sorted []float64, q float64) float64 {
	if len(sorted) == 0 {
		return 0
	}
	return sorted[int(q*float64(len(sorted)-1))]
}

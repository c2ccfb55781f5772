package metrics

import (
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
)

// Regions holds the collectors of a coordinator's directory of relays, which
// exports each label value when it starts.
type Regions struct {
	Relays *prometheus.GaugeVec // by state
	Moves  prometheus.Counter
}

// NewRegions registers the collectors with reg, which may be nil.
func NewRegions(reg prometheus.Registerer) *Regions {
	with := promauto.With(reg)
	return &Regions{
		Relays: with.NewGaugeVec(prometheus.GaugeOpts{Name: "muster_relays", Help: "Relays that this coordinator knows of."}, []string{"state"}),
		Moves:  with.NewCounter(prometheus.CounterOpts{Name: "muster_relay_moves_total", Help: "Lobbies given another relay because theirs could no longer serve."}),
	}
}

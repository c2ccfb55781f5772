package metrics

import (
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
)

// NewNode registers what every process reports, whatever its roles.
func NewNode(reg prometheus.Registerer, version string, ready func() bool, certificateExpiry func() time.Time) {
	with := promauto.With(reg)
	with.NewGauge(prometheus.GaugeOpts{
		Name: "muster_build_info", Help: "Always 1; its label is the version that runs.",
		ConstLabels: prometheus.Labels{"version": version},
	}).Set(1)
	with.NewGaugeFunc(prometheus.GaugeOpts{Name: "muster_ready", Help: "1 while this node can serve, as /readyz says."}, func() float64 {
		if ready() {
			return 1
		}
		return 0
	})
	with.NewGaugeFunc(prometheus.GaugeOpts{
		Name: "muster_certificate_expiry_timestamp_seconds", Help: "When the TLS certificate expires; 0 without one.",
	}, func() float64 { return float64(max(0, certificateExpiry().Unix())) })
}

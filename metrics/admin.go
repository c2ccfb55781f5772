package metrics

import (
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
)

// NewAdminActions registers the count of what operators have done, by action.
func NewAdminActions(reg prometheus.Registerer) *prometheus.CounterVec {
	return promauto.With(reg).NewCounterVec(prometheus.CounterOpts{
		Name: "muster_admin_actions_total", Help: "Changes made through the admin API.",
	}, []string{"action"})
}

// Webhooks is what the sender of webhooks measures.
type Webhooks struct {
	// Each event ends as one of Delivered, Failed and Dropped.
	Delivered, Failed, Dropped prometheus.Counter
	Retries                    prometheus.Counter
	Queued                     prometheus.Gauge
}

// NewWebhooks registers the webhooks' collectors.
func NewWebhooks(reg prometheus.Registerer) *Webhooks {
	with := promauto.With(reg)
	events := with.NewCounterVec(prometheus.CounterOpts{
		Name: "muster_webhook_events_total", Help: "Events for webhooks: delivered, failed after every try, or dropped from a full queue.",
	}, []string{"result"})
	return &Webhooks{
		Delivered: events.WithLabelValues("delivered"), Failed: events.WithLabelValues("failed"), Dropped: events.WithLabelValues("dropped"),
		Retries: with.NewCounter(prometheus.CounterOpts{Name: "muster_webhook_retries_total", Help: "Deliveries that were tried again."}),
		Queued:  with.NewGauge(prometheus.GaugeOpts{Name: "muster_webhook_queued", Help: "Events that wait for a receiver."}),
	}
}

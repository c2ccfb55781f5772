package metrics

import (
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
)

// Match is what matchmaking measures. Its queue labels are the configured names.
type Match struct {
	// Wait is by queue, for players who got a match.
	Wait *prometheus.HistogramVec
	// Requests is by queue and outcome.
	Requests *prometheus.CounterVec
	// Waiting is by queue. Each queue is counted by the one node that matches it.
	Waiting *prometheus.GaugeVec
	// Spread is by queue.
	Spread *prometheus.HistogramVec
	Pass   prometheus.Histogram
}

// NewMatch registers matchmaking's collectors, for queues of these names.
func NewMatch(reg prometheus.Registerer, queues []string) *Match {
	with, byQueue := promauto.With(reg), []string{"queue"}
	m := &Match{
		Wait: with.NewHistogramVec(prometheus.HistogramOpts{
			Name: "muster_match_wait_seconds", Help: "How long each matched player waited.",
			Buckets: []float64{.05, .25, 1, 2.5, 5, 10, 20, 30, 60, 120, 300, 900},
		}, byQueue),
		Requests: with.NewCounterVec(prometheus.CounterOpts{
			Name: "muster_match_requests_total", Help: "Requests for a match that have ended, by outcome.",
		}, []string{"queue", "outcome"}),
		Waiting: with.NewGaugeVec(prometheus.GaugeOpts{
			Name: "muster_match_waiting_players", Help: "Players waiting in the queues that this node matches.",
		}, byQueue),
		Spread: with.NewHistogramVec(prometheus.HistogramOpts{
			Name: "muster_match_skill_spread", Help: "The gap between the best and the worst player of each match.",
			Buckets: []float64{1, 2.5, 5, 10, 25, 50, 100, 200, 400, 800, 1600},
		}, byQueue),
		Pass: with.NewHistogram(prometheus.HistogramOpts{
			Name: "muster_match_pass_seconds", Help: "The time of one pass over a queue.",
			Buckets: prometheus.ExponentialBuckets(.0001, 4, 8),
		}),
	}
	for _, queue := range queues {
		m.Wait.WithLabelValues(queue)
		m.Waiting.WithLabelValues(queue)
		m.Spread.WithLabelValues(queue)
		for _, outcome := range []string{"matched", "cancelled", "timed_out", "declined", "left"} {
			m.Requests.WithLabelValues(queue, outcome)
		}
	}
	return m
}

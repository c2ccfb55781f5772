package metrics

import (
	"testing"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/testutil"

	"github.com/muster-net/muster/coordinator/store"
	"github.com/muster-net/muster/coordinator/store/embedded"
)

func TestStoreCountsResultsAndSaysWhetherItIsUp(t *testing.T) {
	reg := prometheus.NewRegistry()
	s := NewStore(reg, embedded.Memory())
	up := func() float64 {
		families, _ := reg.Gather()
		for _, f := range families {
			if f.GetName() == "muster_store_up" {
				return f.Metric[0].GetGauge().GetValue()
			}
		}
		return -1
	}
	_ = s.Commit(t.Context(), store.Commit{})
	_ = s.Commit(t.Context(), store.Commit{Epoch: "earlier"})
	before := up()
	s.Close()
	_ = s.Commit(t.Context(), store.Commit{})
	got := [...]float64{testutil.ToFloat64(s.commit.ok), testutil.ToFloat64(s.commit.conflict), testutil.ToFloat64(s.commit.failed), before, up()}
	if want := [...]float64{1, 1, 1, 1, 0}; got != want {
		t.Fatalf("ok, conflict, failed, up before and after: %v, want %v", got, want)
	}
}

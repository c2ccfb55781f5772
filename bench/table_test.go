//go:build linux

package main

import (
	"encoding/xml"
	"strings"
	"testing"
)

func TestATargetIsJudgedByTheMedianRatioOfItsTrials(t *testing.T) {
	var results table
	r := results.row("Relay", "µs <a> packet", target{bound: 0.3, peer: "coturn"}, target{bound: 0.2, peer: "coturn"},
		target{bound: 3, atLeast: true}, target{bound: 9, peer: "absent"})
	for _, trial := range [][2]float64{{1, 10}, {5, 20}, {3000, 4000}} {
		r.add(muster, trial[0])
		r.add("coturn", trial[1])
	}
	want := "| µs <a> packet | 5 (1 to 3,000) | coturn 20 | ≤ 0.3× coturn: met, 0.25× (0.1 to 0.75); " +
		"≤ 0.2× coturn: **missed**, 0.25× (0.1 to 0.75); ≥ 3: met; ≤ 9× absent: **missed** |"
	if got := results.markdown(); !strings.Contains(got, want) {
		t.Errorf("want\n%s\nin%s", want, got)
	}
	var svg struct {
		Text []string `xml:"text"`
	}
	if err := xml.Unmarshal(results.plot(), &svg); err != nil || strings.Join(svg.Text, "|") != "Relay|µs <a> packet|Muster|5|coturn|20" {
		t.Errorf("the plot says %q: %v", svg.Text, err)
	}
}

func TestABenchmarksMetricsBecomeColumns(t *testing.T) {
	got := tabulate("goos: linux\nBenchmarkResume/is_killed-2 \t 5\t 0.6810 median-s\t 0.7020 worst-s\nBenchmarkResume/leaves-2 \t 5\t 0.08055 median-s\t 1.000 worst-s\nPASS\n")
	if want := "| | median s | worst s |\n| --- | --- | --- |\n| is killed | 0.681 | 0.702 |\n| leaves | 0.081 | 1 |\n"; got != want {
		t.Errorf("got\n%s", got)
	}
}

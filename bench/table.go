//go:build linux

package main

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
)

// A table is every row measured so far, in order.
type table struct {
	preface string
	rows    []*row
	// notes are Markdown, and follow the rows.
	notes []string
}

// A row holds each contender's figure from each trial.
type row struct {
	section, name string
	targets       []target
	contenders    []string
	samples       map[string][]float64
}

// A target bounds Muster's figure, or with a peer its ratio to the peer's.
type target struct {
	bound   float64
	peer    string
	atLeast bool
}

func (t *table) row(section, name string, targets ...target) *row {
	r := &row{section: section, name: name, targets: targets, samples: map[string][]float64{}}
	t.rows = append(t.rows, r)
	return r
}

func (r *row) add(contender string, figure float64) {
	if r.samples[contender] == nil {
		r.contenders = append(r.contenders, contender)
	}
	r.samples[contender] = append(r.samples[contender], figure)
}

func median(values []float64) float64 {
	if len(values) == 0 {
		return math.NaN()
	}
	sorted := slices.Sorted(slices.Values(values))
	return (sorted[(len(sorted)-1)/2] + sorted[len(sorted)/2]) / 2
}

// judge compares trial by trial, and goes by the median.
func (r *row) judge(t target) (verdict string, met bool) {
	values, times := r.samples[muster], ""
	if t.peer != "" {
		values, times = nil, "×"
		for i := range min(len(r.samples[muster]), len(r.samples[t.peer])) {
			values = append(values, r.samples[muster][i]/r.samples[t.peer][i])
		}
	}
	sign, got := "≤", median(values)
	if met = got <= t.bound; t.atLeast {
		sign, met = "≥", got >= t.bound
	}
	word := "met"
	if met = met && !math.IsInf(got, 0); !met {
		word = "**missed**"
	}
	verdict = strings.TrimSpace(fmt.Sprintf("%s %s%s %s", sign, figure(t.bound), times, t.peer)) + ": " + word
	if t.peer != "" && len(values) > 0 {
		verdict += ", " + spread(values, times)
	}
	return verdict, met
}

func spread(values []float64, unit string) string {
	if len(values) < 2 {
		return figure(median(values)) + unit
	}
	return fmt.Sprintf("%s%s (%s to %s)", figure(median(values)), unit, figure(slices.Min(values)), figure(slices.Max(values)))
}

// figure has three digits that count, and commas.
func figure(value float64) string {
	rounded, _ := strconv.ParseFloat(fmt.Sprintf("%.3g", value), 64)
	if math.Abs(rounded) < 1000 || math.IsInf(rounded, 0) || math.IsNaN(rounded) {
		return strconv.FormatFloat(math.Round(rounded*1000)/1000+0, 'f', -1, 64)
	}
	return count(int(rounded))
}

func count(n int) string {
	if n < 1000 {
		return strconv.Itoa(n)
	}
	return fmt.Sprintf("%s,%03d", count(n/1000), n%1000)
}

func (t *table) markdown() string {
	var out strings.Builder
	out.WriteString(t.preface)
	section := ""
	for _, r := range t.rows {
		if r.section != section {
			section = r.section
			fmt.Fprintf(&out, "\n### %s\n\n| | Muster | beside it | target |\n| --- | --- | --- | --- |\n", section)
		}
		var peers, verdicts []string
		for _, name := range r.contenders {
			if name != muster {
				peers = append(peers, name+" "+figure(median(r.samples[name])))
			}
		}
		for _, target := range r.targets {
			verdict, _ := r.judge(target)
			verdicts = append(verdicts, verdict)
		}
		fmt.Fprintf(&out, "| %s | %s | %s | %s |\n", r.name, spread(r.samples[muster], ""), strings.Join(peers, "; "), strings.Join(verdicts, "; "))
	}
	for _, note := range t.notes {
		out.WriteString("\n" + note)
	}
	return out.String()
}

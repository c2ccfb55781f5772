//go:build linux

package main

import (
	"cmp"
	"errors"
	"fmt"
	"log"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"runtime"
	"strconv"
	"strings"

	"github.com/prometheus/procfs"

	"github.com/muster-net/muster/internal/rig"
)

var (
	tableLine     = regexp.MustCompile(`(?m)^\|.*\n`)
	benchmarkLine = regexp.MustCompile(`(?m)^Benchmark(\S+?)(?:-\d+)?[ \t]+\d+[ \t]+(.*)$`)
	metric        = regexp.MustCompile(`(\S+) (\S+)`)
	pageFigures   = regexp.MustCompile(`(?s)<!-- figures -->.*<!-- end of figures -->`)
)

// quote runs a package's own benchmarks, and keeps the table that they print or else
// makes one of their metrics.
func (b *bench) quote(title, pkg, times string) {
	out := tool("go", "test", pkg, "-run", "^$", "-bench", ".", "-benchtime", times)
	rows := strings.Join(tableLine.FindAllString(out, -1), "")
	if rows == "" {
		rows = tabulate(out)
	}
	if rows == "" {
		check(errors.New("it gave no figures; does it need root?\n" + out))
	}
	b.notes = append(b.notes, fmt.Sprintf("### %s\n\n%s", title, rows))
}

// tabulate gives each benchmark a row, and each of their metrics a column.
func tabulate(out string) (table string) {
	for _, line := range benchmarkLine.FindAllStringSubmatch(out, -1) {
		head, rule, row := "| |", "| --- |", "| "+strings.ReplaceAll(path.Base(line[1]), "_", " ")+" |"
		for _, m := range metric.FindAllStringSubmatch(line[2], -1) {
			head += " " + strings.ReplaceAll(m[2], "-", " ") + " |"
			rule += " --- |"
			row += " " + figure(must(strconv.ParseFloat(m[1], 64))) + " |"
		}
		table = cmp.Or(table, head+"\n"+rule+"\n") + row + "\n"
	}
	return table
}

// machine describes where and how the figures are taken.
func (b *bench) machine() string {
	system := must(procfs.NewDefaultFS())
	cpus := must(system.CPUInfo())
	return fmt.Sprintf("%s, %d cores, %s, with a load average of %.1f at the start. Each figure is the median of %d trials of %s, with the least and the most.\n",
		cpus[0].ModelName, len(cpus), runtime.Version(), must(system.LoadAvg()).Load1, b.Trials, b.Trial)
}

func (b *bench) write() {
	check(os.MkdirAll(b.Out, 0o755))
	check(os.WriteFile(filepath.Join(b.Out, "results.md"), []byte(b.markdown()), 0o644))
	check(os.WriteFile(filepath.Join(b.Out, "results.svg"), b.plot(), 0o644))
	log.Print("wrote results.md and results.svg in ", b.Out)
	if b.Publish {
		page := filepath.Join(rig.Root(), "docs", "performance")
		figures := "<!-- figures -->\n" + b.markdown() + "<!-- end of figures -->"
		check(os.WriteFile(page+".md", pageFigures.ReplaceAllLiteral(must(os.ReadFile(page+".md")), []byte(figures)), 0o644))
		check(os.WriteFile(page+".svg", b.plot(), 0o644))
	}
}

package doctor

import (
	"fmt"
	"io"
	"strings"
	"unicode"
)

type verdict string

const (
	ok   verdict = "ok"
	note verdict = "note"
	// warn is for what lets players connect, but should not stay so.
	warn verdict = "warn"
	fail verdict = "FAIL"
)

// finding is the outcome of one check.
type finding struct {
	verdict          verdict
	saw, cause, cure string
}

func passed(format string, args ...any) finding {
	return finding{verdict: ok, saw: fmt.Sprintf(format, args...)}
}

// report prints findings as they come.
type report struct {
	out                io.Writer
	failures, warnings int
}

// add reports whether the checks that depend on this one can go on.
func (r *report) add(check string, f finding) bool {
	fmt.Fprintf(r.out, "%-4s  %-11s  %s\n", f.verdict, check, printable(f.saw))
	for _, line := range [][2]string{{"cause", f.cause}, {"cure", f.cure}} {
		if line[1] != "" {
			fmt.Fprintf(r.out, "%17s: %s\n", line[0], printable(line[1]))
		}
	}
	switch f.verdict {
	case fail:
		r.failures++
	case warn:
		r.warnings++
	}
	return f.verdict != fail
}

func (r *report) conclude() error {
	switch {
	case r.failures > 0:
		return fmt.Errorf("%d of the checks failed", r.failures)
	case r.warnings > 0:
		fmt.Fprintln(r.out, "Players can connect from here, but see to the warnings.")
	default:
		fmt.Fprintln(r.out, "Players can connect from here.")
	}
	return nil
}

// printable keeps a server's words from driving the terminal.
func printable(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsPrint(r) {
			return r
		}
		return ' '
	}, fmt.Sprintf("%.500s", text))
}

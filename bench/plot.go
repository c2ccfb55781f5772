//go:build linux

package main

import (
	"bytes"
	"fmt"
	"html"
)

// plot draws a panel of bars for each row that has a peer. Each panel has a scale of
// its own, from zero.
func (t *table) plot() []byte {
	const columns, width, labels, longest, line = 3, 400, 110, 220, 18
	var body bytes.Buffer
	text := func(x, y int, style, words string) {
		fmt.Fprintf(&body, "<text x=\"%d\" y=\"%d\" %s>%s</text>\n", x, y, style, html.EscapeString(words))
	}
	section, column, top, bottom := "", 0, 0, 0
	for _, r := range t.rows {
		if len(r.contenders) < 2 {
			continue
		}
		if r.section != section {
			section, column, bottom = r.section, 0, bottom+2*line
			text(16, bottom, `font-size="16" font-weight="bold"`, section)
		}
		if column%columns == 0 {
			top = bottom + line + 8
		}
		x, y, most := 16+column%columns*width, top, 1e-9
		text(x, y, `font-weight="bold"`, r.name)
		for _, samples := range r.samples {
			most = max(most, median(samples))
		}
		for _, name := range r.contenders {
			y += line
			value, colour := median(r.samples[name]), "#aaa"
			if name == muster {
				colour = "#0072b2"
			}
			bar := int(max(1, value/most*longest))
			text(x+labels-6, y, `text-anchor="end"`, name)
			fmt.Fprintf(&body, "<rect x=\"%d\" y=\"%d\" width=\"%d\" height=\"13\" fill=%q/>\n", x+labels, y-11, bar, colour)
			text(x+labels+bar+5, y, "", figure(value))
		}
		column, bottom = column+1, max(bottom, y)
	}
	return fmt.Appendf(nil, `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 %d %d" font-family="sans-serif" font-size="12" fill="#222">
<rect width="100%%" height="100%%" fill="#fff"/>
%s</svg>
`, columns*width+16, bottom+line, &body)
}

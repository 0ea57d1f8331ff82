package bench

import (
	"fmt"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/pgsift/pgsift/internal/pgtest"
	"github.com/pgsift/pgsift/internal/pgtest/differential"
)

const chartFile = "../docs/speed.svg"

// bar is a ratio to PostgreSQL.
type bar struct {
	name          string
	target, ratio float64
}

var drawnBar = regexp.MustCompile(`<g data-name="([^"]+)" data-target="([\d.]+)" data-ratio="([\d.]+)">`)

// redraw replaces some bars of the README's chart, and keeps those that other benchmarks drew.
func redraw(b *testing.B, measured ...bar) {
	var bars []bar
	for _, match := range drawnBar.FindAllStringSubmatch(differential.ReadFile(b, chartFile), -1) {
		target, _ := strconv.ParseFloat(match[2], 64) // The pattern allows only numbers.
		ratio, _ := strconv.ParseFloat(match[3], 64)
		bars = append(bars, bar{match[1], target, ratio})
	}
	for _, next := range measured {
		if i := slices.IndexFunc(bars, func(old bar) bool { return old.name == next.name }); i >= 0 {
			bars[i] = next
		} else {
			bars = append(bars, next)
		}
	}
	must(b, os.WriteFile(chartFile, []byte(chart(bars)), 0o600))
}

// chart draws each ratio as a bar, with a tick at its target.
func chart(results []bar) string {
	const left, top, rowHeight, barsWidth = 130, 44, 26, 480
	most := 1.0
	for _, r := range results {
		most = max(most, r.ratio, r.target)
	}
	x := func(ratio float64) float64 { return left + ratio/most*barsWidth }
	var svg strings.Builder
	fmt.Fprintf(&svg, `<svg xmlns="http://www.w3.org/2000/svg" width="%d" height="%d" font-family="sans-serif" font-size="13">
<rect width="100%%" height="100%%" fill="white"/>
<text x="12" y="24" font-size="15">Times faster than PostgreSQL %d on the same files (ticks mark the targets)</text>
`, left+barsWidth+70, top+len(results)*rowHeight+8, pgtest.DefaultMajor)
	for i, r := range results {
		y := top + i*rowHeight
		fmt.Fprintf(&svg, `<g data-name="%s" data-target="%g" data-ratio="%.2f">`, r.name, r.target, r.ratio)
		fmt.Fprintf(&svg, `<text x="%d" y="%d" text-anchor="end">%s</text>`, left-8, y+14, r.name)
		fmt.Fprintf(&svg, `<rect x="%d" y="%d" width="%.1f" height="18" fill="#5b93c4"/>`, left, y, x(r.ratio)-left)
		fmt.Fprintf(&svg, `<rect x="%.1f" y="%d" width="2" height="22"/>`, x(r.target)-1, y-2)
		fmt.Fprintf(&svg, "<text x=\"%.1f\" y=\"%d\">%.1f×</text></g>\n", x(max(r.ratio, r.target))+7, y+14, r.ratio)
	}
	return svg.String() + "</svg>\n"
}

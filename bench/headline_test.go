package bench

import (
	"cmp"
	"fmt"
	"math"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/pgsift/pgsift/internal/pgtest"
)

// result is one workload's queries a second on each side.
type result struct {
	name         string
	target       float64
	theirs, ours float64
}

func (r result) ratio() float64 { return r.ours / r.theirs }

// BenchmarkHeadline runs each workload under pgbench against PostgreSQL and "pgsift serve", over TCP, in
// interleaved rounds. pgsift runs twice in each round, and the gap between its two medians is the noise.
func BenchmarkHeadline(b *testing.B) {
	const roundCount = 3
	seconds, err := strconv.Atoi(cmp.Or(os.Getenv("PGSIFT_BENCH_SECONDS"), "3"))
	must(b, err)
	ours := startServing(b).url
	peer := startPeer(b, dataDir(b), pgtest.Loopback()).URL()
	peers := []string{peer, peer + "?options=-cmax_parallel_workers_per_gather%3D0"}
	var results []result
	for _, w := range workloads {
		b.Run(w.name, func(b *testing.B) {
			checkAnswers(b, expand(b, w.name, 3), peer, ours)
			rate := func(url string) float64 {
				_, perSecond := pgbench(b, url, w.name, "prepared", w.clients, seconds)
				return perSecond
			}
			// The first runs warm both sides, and show which of PostgreSQL's plans is faster.
			rate(ours)
			best := peers[0]
			if rate(peers[1]) > rate(peers[0]) {
				best = peers[1]
			}
			var rates [3][]float64
			for range roundCount {
				for i, url := range []string{ours, best, ours} {
					rates[i] = append(rates[i], rate(url))
				}
			}
			r := result{w.name, w.target, median(rates[1]), median(slices.Concat(rates[0], rates[2]))}
			results = append(results, r)
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(r.theirs, "pg-tps")
			b.ReportMetric(r.ours, "pgsift-tps")
			b.ReportMetric(r.ratio(), "x-faster")
			b.ReportMetric(w.target, "target")
			b.ReportMetric(100*math.Abs(median(rates[0])-median(rates[2]))/r.ours, "noise-%")
		})
	}
	if len(results) == len(workloads) {
		must(b, os.WriteFile("../docs/speed.svg", []byte(chart(results)), 0o600))
	}
}

func median(values []float64) float64 {
	sorted := slices.Sorted(slices.Values(values))
	return (sorted[(len(sorted)-1)/2] + sorted[len(sorted)/2]) / 2
}

func checkAnswers(b *testing.B, sql string, urls ...string) {
	var answers []string
	for _, url := range urls {
		cmd := exec.Command(pgtest.Program(b, pgtest.DefaultMajor, "psql"), "--no-psqlrc", "--csv", "--set=ON_ERROR_STOP=1", url)
		cmd.Stdin = strings.NewReader(sql)
		out, err := cmd.CombinedOutput()
		if answers = append(answers, string(out)); err != nil || len(out) == 0 || string(out) != answers[0] {
			b.Fatalf("%s (%v) gave\n%.500s\nand the first server\n%.500s", sql, err, out, answers[0])
		}
	}
}

// chart draws each ratio as a bar, with a tick at its target.
func chart(results []result) string {
	const left, top, rowHeight, barsWidth = 130, 44, 26, 480
	most := 1.0
	for _, r := range results {
		most = max(most, r.ratio(), r.target)
	}
	x := func(ratio float64) float64 { return left + ratio/most*barsWidth }
	var svg strings.Builder
	fmt.Fprintf(&svg, `<svg xmlns="http://www.w3.org/2000/svg" width="%d" height="%d" font-family="sans-serif" font-size="13">
<rect width="100%%" height="100%%" fill="white"/>
<text x="12" y="24" font-size="15">Times faster than PostgreSQL %d on the same files (ticks mark the targets)</text>
`, left+barsWidth+70, top+len(results)*rowHeight+8, pgtest.DefaultMajor)
	for i, r := range results {
		y := top + i*rowHeight
		fmt.Fprintf(&svg, `<text x="%d" y="%d" text-anchor="end">%s</text>`, left-8, y+14, r.name)
		fmt.Fprintf(&svg, `<rect x="%d" y="%d" width="%.1f" height="18" fill="#5b93c4"/>`, left, y, x(r.ratio())-left)
		fmt.Fprintf(&svg, `<rect x="%.1f" y="%d" width="2" height="22"/>`, x(r.target)-1, y-2)
		fmt.Fprintf(&svg, "<text x=\"%.1f\" y=\"%d\">%.1f×</text>\n", x(max(r.ratio(), r.target))+7, y+14, r.ratio())
	}
	return svg.String() + "</svg>\n"
}

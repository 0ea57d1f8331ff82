package bench

import (
	"cmp"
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
// BenchmarkHeadline runs each workload under pgbench against PostgreSQL and "pgsift serve", over TCP, in
// interleaved rounds. pgsift runs twice in each round, and the gap between its two medians is the noise.
func BenchmarkHeadline(b *testing.B) {
	const roundCount = 3
	seconds, err := strconv.Atoi(cmp.Or(os.Getenv("PGSIFT_BENCH_SECONDS"), "3"))
	must(b, err)
	ours := serve(b, dataDir(b)).url
	peer := startPeer(b, dataDir(b), pgtest.Loopback()).URL()
	peers := []string{peer, peer + "?options=-cmax_parallel_workers_per_gather%3D0"}
	var bars []bar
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
			peerRate, ownRate := median(rates[1]), median(slices.Concat(rates[0], rates[2]))
			bars = append(bars, bar{w.name, w.target, ownRate / peerRate})
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(peerRate, "pg-tps")
			b.ReportMetric(ownRate, "pgsift-tps")
			b.ReportMetric(ownRate/peerRate, "x-faster")
			b.ReportMetric(w.target, "target")
			b.ReportMetric(100*math.Abs(median(rates[0])-median(rates[2]))/ownRate, "noise-%")
		})
	}
	if len(bars) == len(workloads) {
		redraw(b, bars...)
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
		answers = append(answers, string(out))
		if err != nil || len(out) == 0 || string(out) != answers[0] {
			b.Fatalf("%s (%v) gave\n%.500s\nand the first server\n%.500s", sql, err, out, answers[0])
		}
	}
}

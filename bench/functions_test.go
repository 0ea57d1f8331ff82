package bench

import (
	"cmp"
	"os"
	"slices"
	"testing"
	"time"

	"github.com/pgsift/pgsift/internal/pgtest"
	"github.com/pgsift/pgsift/internal/pgtest/differential"
)

// BenchmarkFunctions calls a PL/pgSQL function for each of a million rows, or of PGSIFT_BENCH_ROWS, on one core of each side.
func BenchmarkFunctions(b *testing.B) {
	rows := cmp.Or(os.Getenv("PGSIFT_BENCH_ROWS"), "1000000")
	server := pgtest.Start(b)
	server.Script(b, "postgres", `\set rows `+rows+"\n"+differential.ReadFile(b, "functions.sql"))
	dir := server.Stop(b)
	theirs := startPeer(b, dir).Connect(b, "postgres")
	ours, err := differential.OpenEngine(b, dir).Connect("postgres")
	must(b, err)
	defer ours.Close()
	for _, c := range [][2]string{
		{"trivial", "SELECT sum(plus_one(id)) FROM sale"},
		{"branches", "SELECT sum(with_tax(amount)) FROM sale"},
		{"text", "SELECT max(masked(email)) FROM sale"},
		{"loop", "SELECT sum(digit_sum(id)) FROM sale"},
		{"look-up", "SELECT max(name_of(product)) FROM sale"},
		{"handler", "SELECT sum(guarded_ratio(id)) FROM sale"},
		{"loop-over-rows", "SELECT sum(id) FROM large_sales() id"},
	} {
		sql := "SET max_parallel_workers_per_gather = 0; " + c[1]
		b.Run(c[0], func(b *testing.B) {
			var peer, own []time.Duration
			for b.Loop() {
				started := time.Now()
				want, err := theirs.Query(sql)
				must(b, err)
				between := time.Now()
				got, err := differential.Query(b.Context(), ours, sql)
				must(b, err)
				peer, own = append(peer, between.Sub(started)), append(own, time.Since(between))
				if !slices.Equal(differential.Lines(got), differential.Lines(want)) {
					b.Fatalf("got %q, want %q", differential.Lines(got), differential.Lines(want))
				}
			}
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(slices.Min(peer).Seconds()*1000, "postgres-ms")
			b.ReportMetric(slices.Min(own).Seconds()*1000, "pgsift-ms")
			b.ReportMetric(float64(slices.Min(peer))/float64(slices.Min(own)), "times-faster")
		})
	}
}

package bench

import (
	"fmt"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/pgsift/pgsift/internal/pgtest"
	"github.com/pgsift/pgsift/internal/pgtest/differential"
	"github.com/pgsift/pgsift/internal/sql/conn"
)

// client runs statements in this process.
type client struct {
	b    *testing.B
	conn *conn.Conn
}

func newClient(b *testing.B, engine *conn.Engine, settings string) client {
	conn.TuneCollector()
	c, err := engine.Connect("postgres")
	must(b, err)
	b.Cleanup(c.Close)
	client{b, c}.run(settings)
	return client{b, c}
}

func (c client) run(sql string) []string {
	result, err := differential.Query(c.b.Context(), c.conn, sql)
	must(c.b, err)
	return differential.Lines(result)
}

func participants(n int) string {
	return fmt.Sprintf("SET work_mem = '%s'; SET max_parallel_workers_per_gather = %d", workMem, n-1)
}

// interleave returns each side's median milliseconds for a query, after a round
// that warms it up. The sides take turns, and must give the same answers.
func interleave(b *testing.B, queries []string, sides ...func(sql string) []string) []float64 {
	want := map[string][]string{}
	times := make([][]float64, len(sides))
	for range 1 + rounds {
		for i, side := range sides {
			start := time.Now()
			for _, sql := range queries {
				if got := side(sql); want[sql] == nil {
					want[sql] = got
				} else if !slices.Equal(got, want[sql]) {
					b.Fatalf("%s gave %q and %q", sql, got, want[sql])
				}
			}
			times[i] = append(times[i], time.Since(start).Seconds()*1000/float64(len(queries)))
		}
	}
	b.ReportMetric(0, "ns/op")
	return mediansAfterWarmUp(times)
}

func queriesOf(b *testing.B, workload string, runs int) []string {
	return slices.Collect(strings.Lines(expand(b, workload, runs)))
}

// BenchmarkScaling gives the median gain of two participants over one. Each query
// runs on both sides in turn, so that a machine whose speed drifts affects them alike.
func BenchmarkScaling(b *testing.B) {
	engine := differential.OpenEngine(b, dataDir(b))
	for workload, runs := range map[string]int{"range-clustered": 21, "range-scattered": 21, "seq-scan": 3} {
		b.Run(workload, func(b *testing.B) {
			one, two := newClient(b, engine, participants(1)), newClient(b, engine, participants(2))
			var gains []float64
			for _, sql := range queriesOf(b, workload, runs) {
				ms := interleave(b, []string{sql}, one.run, two.run)
				gains = append(gains, ms[0]/ms[1])
			}
			slices.Sort(gains)
			b.ReportMetric(gains[len(gains)/2], "x-scaling")
		})
	}
}

func minorFaults(b *testing.B) float64 {
	var usage syscall.Rusage
	must(b, syscall.Getrusage(syscall.RUSAGE_SELF, &usage))
	return float64(usage.Minflt)
}

// BenchmarkFaults counts the page faults of warm queries, with the pool retaining memory and without.
func BenchmarkFaults(b *testing.B) {
	const runs = 2000
	engine := differential.OpenEngine(b, dataDir(b))
	for _, workload := range []string{"btree", "bitmap-and", "partitions"} {
		for _, retain := range []string{"DEFAULT", "0"} {
			b.Run(workload+"/retain="+retain, func(b *testing.B) {
				c, queries := newClient(b, engine, "SET pgsift.pool_retain = "+retain), queriesOf(b, workload, runs)
				for _, sql := range queries {
					c.run(sql)
				}
				faults, start := minorFaults(b), time.Now()
				for _, sql := range queries {
					c.run(sql)
				}
				b.ReportMetric(0, "ns/op")
				b.ReportMetric(time.Since(start).Seconds()*1000/runs, "ms")
				b.ReportMetric((minorFaults(b)-faults)/runs, "faults")
			})
		}
	}
}

// BenchmarkPartitionCount looks for a cliff in what a partition costs as their number grows.
func BenchmarkPartitionCount(b *testing.B) {
	counts := []int{10, 30, 100, 300, 1000}
	server := pgtest.Start(b, pgtest.Config("max_locks_per_transaction=1000"))
	for _, n := range counts {
		server.Script(b, "postgres", fmt.Sprintf(`
			CREATE TABLE p%[1]d (aid int, bid int, balance int) PARTITION BY HASH (aid);
			SELECT format('CREATE TABLE p%[1]d_%%s PARTITION OF p%[1]d FOR VALUES WITH (MODULUS %[1]d, REMAINDER %%s)', i, i)
			FROM generate_series(0, %[1]d - 1) i \gexec
			INSERT INTO p%[1]d SELECT i, 1, 0 FROM generate_series(1, 1000 * %[1]d) i;
			CREATE INDEX ON p%[1]d (bid);
			VACUUM (FREEZE, ANALYZE) p%[1]d;`, n))
	}
	engine := differential.OpenEngine(b, server.Stop(b))
	c := newClient(b, engine, participants(1))
	sides := []func(string) []string{}
	for _, n := range append([]int{0}, counts...) {
		sql := fmt.Sprintf("SELECT count(*) FROM p%d WHERE bid = 0", n)
		if n == 0 {
			sql = "SELECT count(*) FROM ONLY p10 WHERE bid = 0" // What a query costs with no partition at all.
		}
		sides = append(sides, func(string) []string { return c.run(sql) })
	}
	ms := interleave(b, make([]string, 200), sides...)
	b.ReportMetric(ms[0]*1000, "us-fixed")
	for i, n := range counts {
		b.ReportMetric((ms[i+1]-ms[0])*1000/float64(n), fmt.Sprintf("us-each-of-%04d", n))
	}
}

// BenchmarkSortSize looks for a cliff as a sort's memory crosses size classes, and a retention of 8 MB.
func BenchmarkSortSize(b *testing.B) {
	engine := differential.OpenEngine(b, dataDir(b))
	c := newClient(b, engine, participants(1)+"; SET pgsift.pool_retain = '8MB'")
	for blocks := 40; blocks < 5400; blocks = blocks * 3 / 2 {
		from := fmt.Sprintf("FROM s2 WHERE ctid < '(%d,0)'", blocks)
		var rows int
		_, err := fmt.Sscan(c.run("SELECT count(*) " + from)[0], &rows)
		must(b, err)
		b.Run(fmt.Sprint("rows=", rows), func(b *testing.B) {
			sql := fmt.Sprintf("SELECT * %s ORDER BY c1 OFFSET %d", from, rows-1)
			b.ReportMetric(interleave(b, slices.Repeat([]string{sql}, 1+1000/blocks), c.run)[0]*1e6/float64(rows), "ns/row")
		})
	}
}

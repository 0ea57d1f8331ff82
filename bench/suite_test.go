package bench

import (
	"cmp"
	"database/sql"
	"hash/maphash"
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgconn"

	library "github.com/pgsift/pgsift"
	"github.com/pgsift/pgsift/internal/pgtest"
	"github.com/pgsift/pgsift/internal/pgtest/differential"
)

// suiteRounds is how many runs a single query has on each side, of which the best counts.
const suiteRounds = 3

type namedQuery struct{ name, sql string }

func readQueries(t testing.TB, file string) (queries []namedQuery) {
	for _, part := range strings.Split(differential.ReadFile(t, file), "\n\n-- ")[1:] {
		name, text, _ := strings.Cut(part, "\n")
		queries = append(queries, namedQuery{name, strings.TrimSpace(text)})
	}
	return queries
}

func TestSuitesAreWhole(t *testing.T) {
	if tpch, everyday := len(readQueries(t, "tpch/queries.sql")), len(readQueries(t, "everyday/queries.sql")); tpch != 22 || everyday < 60 {
		t.Errorf("the suites have %d and %d queries", tpch, everyday)
	}
}

// overTCP returns what runs a query at a URL, and gives a digest of its rows in any order.
func overTCP(b *testing.B, url, settings string, seed maphash.Seed) func(string) uint64 {
	c, err := pgconn.Connect(b.Context(), url)
	must(b, err)
	b.Cleanup(func() { _ = c.Conn().Close() }) // The server may be gone.
	must(b, c.Exec(b.Context(), settings).Close())
	return func(query string) (digest uint64) {
		rows := c.ExecParams(b.Context(), query, nil, nil, nil, nil)
		for rows.NextRow() {
			var row uint64
			for _, value := range rows.Values() {
				row = row*31 + maphash.Bytes(seed, value)
			}
			digest += row
		}
		_, err := rows.Close()
		must(b, err)
		return digest
	}
}

func inProcess(b *testing.B, dir, settings string) func(string) {
	cluster, err := library.Open(dir)
	must(b, err)
	db := sql.OpenDB(cluster.Connector("postgres"))
	db.SetMaxOpenConns(1)
	b.Cleanup(func() { must(b, cmp.Or(db.Close(), cluster.Close())) })
	_, err = db.Exec(settings)
	must(b, err)
	return func(query string) {
		rows, err := db.Query(query)
		must(b, err)
		for more := true; more; {
			more = rows.Next()
		}
		must(b, cmp.Or(rows.Err(), rows.Close()))
	}
}

// bestOf returns each side's least milliseconds. They take turns, and one that is very quick is repeated within its turn.
func bestOf(sides ...func()) []float64 {
	const shortestTurn = 20 * time.Millisecond
	best := slices.Repeat([]float64{math.Inf(1)}, len(sides))
	for range suiteRounds {
		for i, side := range sides {
			for turn := time.Now(); time.Since(turn) < shortestTurn; {
				start := time.Now()
				side()
				best[i] = min(best[i], time.Since(start).Seconds()*1000)
			}
		}
	}
	return best
}

// runSuite times each query on PostgreSQL, with and without workers, and through each of pgsift's interfaces. It returns the ratios of
// serve, if every query ran. duckDB may be nil.
func runSuite(b *testing.B, dir, file string, duckDB func(query string) float64) (ratios []float64) {
	const settings = "SET work_mem = '" + workMem + "'"
	seed, queries := maphash.MakeSeed(), readQueries(b, file)
	peer := startPeer(b, dir, pgtest.Loopback(), pgtest.Config("random_page_cost=1.1", "statement_timeout=2min")).URL()
	serial, parallel := overTCP(b, peer, "SET max_parallel_workers_per_gather = 0", seed), overTCP(b, peer, settings, seed)
	served, embedded := overTCP(b, serve(b, dir).url, settings, seed), inProcess(b, dir, settings)
	var ours, columnar float64
	for _, q := range queries {
		b.Run(q.name, func(b *testing.B) {
			var digests [3]uint64
			ms := bestOf(
				func() { digests[0] = serial(q.sql) }, func() { digests[1] = parallel(q.sql) }, func() { digests[2] = served(q.sql) },
				func() { embedded(q.sql) }, func() { must(b, pgsift(dir, "--format=copy", "-c", settings, "-c", q.sql).Run()) })
			if digests[2] != digests[0] {
				b.Fatal("pgsift's rows are not PostgreSQL's")
			}
			theirs := min(ms[0], ms[1])
			ratios, ours = append(ratios, theirs/ms[2]), ours+ms[2]
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(theirs, "pg-ms")
			b.ReportMetric(ms[2], "serve-ms")
			b.ReportMetric(ms[3], "go-ms")
			b.ReportMetric(ms[4], "command-ms")
			b.ReportMetric(theirs/ms[2], "x-faster")
			if duckDB != nil {
				ms := duckDB(q.sql)
				columnar += ms
				b.ReportMetric(ms, "duckdb-ms")
			}
		})
	}
	if len(ratios) < len(queries) {
		return nil
	}
	b.Run("all", func(b *testing.B) {
		b.ReportMetric(0, "ns/op")
		b.ReportMetric(geometricMean(ratios), "x-faster")
		b.ReportMetric(slices.Min(ratios), "x-faster-at-worst")
		if duckDB != nil {
			b.ReportMetric(ours/columnar, "x-duckdb-time")
		}
	})
	return ratios
}

func geometricMean(values []float64) float64 {
	var sum float64
	for _, v := range values {
		sum += math.Log(v)
	}
	return math.Exp(sum / float64(len(values)))
}

// BenchmarkEveryday runs star joins and what applications and people type, in an en_US.UTF-8 cluster.
func BenchmarkEveryday(b *testing.B) {
	if path := pgtest.LocalePath(b); path != "" {
		b.Setenv("LOCPATH", path)
	}
	dir := keptCluster(b, "../.cache/bench-everyday", differential.ReadFile(b, "everyday/setup.sql"), pgtest.Locale("en_US.UTF-8"))
	if ratios := runSuite(b, dir, "everyday/queries.sql", nil); ratios != nil {
		redraw(b, bar{"everyday queries", 6, geometricMean(ratios)})
	}
}

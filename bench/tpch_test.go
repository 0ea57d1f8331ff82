package bench

import (
	"fmt"
	"hash/maphash"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/pgsift/pgsift/internal/base/slice"
	"github.com/pgsift/pgsift/internal/pgtest"
	"github.com/pgsift/pgsift/internal/pgtest/differential"
)

var duckDBTime = regexp.MustCompile(`Run Time \(s\): real ([\d.]+)`)

// BenchmarkTPCH runs a workload derived from TPC-H at scale 1. DuckDB reads a file of its own.
func BenchmarkTPCH(b *testing.B) {
	dir, store := tpchCluster(b, "1"), "../.cache/bench-tpch-1.duckdb"
	if _, err := os.Stat(store); err != nil {
		copies, remove := generateTPCH(b, "1")
		pgtest.DuckDBOn(b, store+".partial", differential.ReadFile(b, "tpch/schema.sql")+copies)
		remove()
		must(b, os.Rename(store+".partial", store))
	}
	ratios := runSuite(b, dir, "tpch/queries.sql", func(query string) float64 {
		out := pgtest.DuckDBOn(b, store, ".timer on\n"+strings.Repeat(query+"\n", 1+suiteRounds)+".timer off")
		return 1000 * slices.Min(slice.Map(duckDBTime.FindAllStringSubmatch(out, -1), func(match []string) float64 {
			seconds, err := strconv.ParseFloat(match[1], 64)
			must(b, err)
			return seconds
		}))
	})
	if ratios != nil {
		redraw(b, bar{"TPC-H, scale 1", 10, geometricMean(ratios)})
	}
}

// BenchmarkTPCHGrowth sets scale 10 beside scale 1, and runs it under a memory limit of 1 GB too. It needs 40 GB of disk.
func BenchmarkTPCHGrowth(b *testing.B) {
	const settings = "SET work_mem = '" + workMem + "'"
	seed, queries := maphash.MakeSeed(), readQueries(b, "tpch/queries.sql")
	smallDir, largeDir := tpchCluster(b, "1"), tpchCluster(b, "10")

	// Both copies would not fit in the page cache, so the server only gives the answers.
	want := map[string]uint64{}
	b.Run("answers", func(b *testing.B) {
		peer := pgtest.StartCopy(b, largeDir, pgtest.Loopback(), pgtest.Config("random_page_cost=1.1", "jit=off"))
		run := overTCP(b, peer.URL(), settings, seed)
		for _, q := range queries {
			want[q.name] = run(q.sql)
		}
	})

	small, large := overTCP(b, serve(b, smallDir).url, settings, seed), overTCP(b, serve(b, largeDir).url, settings, seed)
	limited := overTCP(b, serve(b, largeDir).url, settings+"; SET pgsift.memory_limit = '1GB'", seed)
	var growths []float64
	for _, q := range queries {
		b.Run(q.name, func(b *testing.B) {
			var free, bound uint64
			ms := bestOf(func() { small(q.sql) }, func() { free = large(q.sql) }, func() { bound = limited(q.sql) })
			if free != want[q.name] || bound != want[q.name] {
				b.Fatal("pgsift's rows are not PostgreSQL's")
			}
			growths = append(growths, ms[1]/ms[0])
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(ms[0], "scale-1-ms")
			b.ReportMetric(ms[1], "scale-10-ms")
			b.ReportMetric(ms[2], "under-1GB-ms")
			b.ReportMetric(ms[1]/ms[0], "x-longer")
		})
	}
	if len(growths) == len(queries) {
		b.Run("all", func(b *testing.B) {
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(geometricMean(growths), "x-longer")
			b.ReportMetric(slices.Max(growths), "x-longer-at-worst")
		})
	}
}

// tpchCluster returns the stopped cluster of a scale, which it builds if there is none.
func tpchCluster(b *testing.B, scale string) string {
	dir := "../.cache/bench-tpch-" + scale
	if isCluster(dir) {
		return dir
	}
	copies, remove := generateTPCH(b, scale)
	defer remove()
	load := strings.ReplaceAll(copies, "COPY", `\copy`)
	return keptCluster(b, dir, differential.ReadFile(b, "tpch/schema.sql")+load+differential.ReadFile(b, "tpch/keys.sql"))
}

// generateTPCH writes the rows to files, and returns the COPY statements that read them.
func generateTPCH(b *testing.B, scale string) (copies string, remove func()) {
	rows := b.TempDir()
	out, err := exec.Command("go", "run", "-C", "tpch", ".", scale, rows).CombinedOutput()
	if err != nil {
		b.Fatalf("%v: %s", err, out)
	}
	files, err := filepath.Glob(filepath.Join(rows, "*.tbl"))
	must(b, err)
	for _, file := range files {
		copies += fmt.Sprintf("COPY %s FROM '%s' (DELIMITER '|');\n", strings.TrimSuffix(filepath.Base(file), ".tbl"), file)
	}
	return copies, func() { must(b, os.RemoveAll(rows)) }
}

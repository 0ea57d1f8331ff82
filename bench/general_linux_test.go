package bench

import (
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"github.com/pgsift/pgsift/internal/pgtest"
	"github.com/pgsift/pgsift/internal/pgtest/differential"
)

// generalRows is the size of general.sql's largest tables.
const generalRows = 3_000_000

var generalQueries = []struct{ name, sql string }{
	{"wide-scan", "SELECT count(*), sum(amount) FROM orders WHERE customer_id % 10 = 3"},
	{"wide-index", "SELECT count(*), sum(amount) FROM orders WHERE product BETWEEN 100 AND 109"},
	{"updated-scan", "SELECT count(*), sum(amount) FROM churned WHERE customer_id % 10 = 3"},
	{"updated-index", "SELECT count(*), sum(amount) FROM churned WHERE product BETWEEN 100 AND 109"},
	{"join", "SELECT r.name, count(*), sum(o.amount) FROM orders o JOIN customers c ON c.id = o.customer_id " +
		"JOIN regions r ON r.id = c.region_id WHERE o.product < 500 GROUP BY r.name ORDER BY r.name"},
	{"text-sort", "SELECT reference FROM orders WHERE product < 300 ORDER BY reference OFFSET (SELECT max(id) FROM customers) LIMIT 3"},
	{"arithmetic", "SELECT sum(round(amount * (1 - product / 2000.0), 2)) FROM orders"},
}

// generalDir returns a stopped en_US.UTF-8 cluster of general.sql.
func generalDir(b *testing.B, rows int) string {
	if path := pgtest.LocalePath(b); path != "" {
		b.Setenv("LOCPATH", path)
	}
	setup := fmt.Sprintf("\\set rows %d\n%s", rows, differential.ReadFile(b, "general.sql"))
	return keptCluster(b, fmt.Sprint("../.cache/bench-general-", rows), setup, pgtest.Locale("en_US.UTF-8"))
}

// BenchmarkGeneral times warm queries on ordinary tables, at a tenth of their size and in full. The server's
// first reading sets hint bits and prunes its copy; pgsift has the unhinted files each time.
func BenchmarkGeneral(b *testing.B) {
	for _, rows := range []int{generalRows / 10, generalRows} {
		b.Run(fmt.Sprint(rows), func(b *testing.B) {
			dir := generalDir(b, rows)
			peer := startPeer(b, dir)
			theirs := func(workers int) func(string) []string {
				c := peer.Connect(b, "postgres")
				return func(sql string) []string {
					result, err := c.Query(fmt.Sprintf("SET max_parallel_workers_per_gather = %d; %s", workers, sql))
					must(b, err)
					return differential.Lines(result)
				}
			}
			serial, parallel := theirs(0), theirs(2)
			ours := newClient(b, differential.OpenEngine(b, dir), "SET work_mem = '"+workMem+"'")
			for _, q := range generalQueries {
				b.Run(q.name, func(b *testing.B) {
					ms := interleave(b, []string{q.sql}, serial, parallel, client{b, ours.conn}.run)
					b.ReportMetric(min(ms[0], ms[1]), "pg-ms")
					b.ReportMetric(ms[2], "pgsift-ms")
					b.ReportMetric(min(ms[0], ms[1])/ms[2], "x-faster")
					b.ReportMetric(peakAnonymousMB(b, pgsift(dir, "-c", "SET work_mem = '"+workMem+"'", "-c", q.sql), time.Millisecond), "anon-MB")
				})
			}
		})
	}
}

// evict drops a folder's files from the page cache.
func evict(b *testing.B, dir string) {
	must(b, exec.Command("sync").Run())
	must(b, filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.Type().IsRegular() {
			return err
		}
		file, err := os.Open(path)
		if err != nil {
			return err
		}
		must(b, unix.Fadvise(int(file.Fd()), 0, 0, unix.FADV_DONTNEED))
		return file.Close()
	}))
}

// BenchmarkCold times one query from each program's start, with nothing cached. PostgreSQL's own start is not counted.
func BenchmarkCold(b *testing.B) {
	dir := generalDir(b, generalRows)
	for _, q := range generalQueries[:2] {
		b.Run(q.name, func(b *testing.B) {
			var times [2][]float64
			for range 3 {
				round := &scope{B: b}
				peer := pgtest.StartCopy(round, dir, pgtest.Config("shared_buffers=4GB", "dynamic_shared_memory_type=posix"))
				for i, cmd := range []*exec.Cmd{psql(b, peer, "-c", q.sql), pgsift(dir, "-c", q.sql)} {
					evict(b, []string{peer.Dir(), dir}[i])
					start := time.Now()
					must(b, cmd.Run())
					times[i] = append(times[i], time.Since(start).Seconds()*1000)
				}
				round.end()
			}
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(median(times[0]), "pg-ms")
			b.ReportMetric(median(times[1]), "pgsift-ms")
			b.ReportMetric(median(times[0])/median(times[1]), "x-faster")
		})
	}
}

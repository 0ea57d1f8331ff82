package bench

import (
	"os/exec"
	"testing"

	"github.com/pgsift/pgsift/internal/pgtest"
)

// Each table has an index, a TOAST table and its index, a default and statistics, as real ones do.
const manyTables = `
SELECT format('CREATE TABLE t%s (id int PRIMARY KEY, customer int8 NOT NULL, placed timestamptz DEFAULT now(), total numeric, paid bool,
  note text, tags text[], doc jsonb); INSERT INTO t%1$s VALUES (1, 2); ANALYZE t%1$s', g) FROM generate_series(1, 10000) g \gexec
`

// BenchmarkManyTables times a query on one table of 10,000, from process start to exit.
func BenchmarkManyTables(b *testing.B) {
	server := pgtest.Start(b, pgtest.Config("shared_buffers=256MB"))
	server.Script(b, "postgres", manyTables)
	dir := server.Stop(b)
	ms := medians(b, func() *exec.Cmd {
		return pgsift(dir, "--format=copy", "-c", "SELECT id, note FROM t5000 WHERE id = 1 AND customer > 0")
	})
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(ms[0], "pgsift-ms")
}

package plan_test

import (
	"bytes"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/pgsift/pgsift/internal/format/page"
	"github.com/pgsift/pgsift/internal/pgtest"
	"github.com/pgsift/pgsift/internal/pgtest/differential"
)

// A third of the pages have changed since the VACUUM: by HOT and other updates, deletes, and a rollback.
const coveredSchema = `
CREATE TABLE c (id int, kind int2, at timestamptz, word varchar(20), price numeric, ratio float8, span interval, pad bpchar, long text, note text) WITH (fillfactor = 80);
INSERT INTO c SELECT i, nullif(i % 7, 0), '2020-01-01'::timestamptz + i % 999 * interval '1 hour', nullif('w' || i % 50, 'w0'), round(i % 30, i % 3), i / 8.0,
	(ARRAY[interval '1 day', '24 hours'])[i % 2 + 1], (ARRAY['a', 'a '])[i % 2 + 1], CASE WHEN i % 500 = 0 THEN repeat('x', 90000) || i END, 'n'
FROM generate_series(1, 40000) i;
CREATE UNIQUE INDEX ON c (id) INCLUDE (price, ratio);
CREATE INDEX ON c (kind, at DESC);
CREATE INDEX ON c (word);
CREATE INDEX ON c (long);
CREATE INDEX ON c (span);
CREATE INDEX ON c (pad);
CREATE INDEX ON c ((id % 11)) INCLUDE (word);
CREATE TABLE parts (id int, kind int) PARTITION BY RANGE (id);
CREATE TABLE low PARTITION OF parts FOR VALUES FROM (0) TO (5000);
CREATE TABLE high PARTITION OF parts DEFAULT;
INSERT INTO parts SELECT i, nullif(i % 3, 0) FROM generate_series(1, 10000) i;
CREATE INDEX ON low (kind);
VACUUM ANALYZE;
UPDATE c SET note = 'hot' WHERE id % 9 = 0 AND id < 6000;
UPDATE c SET kind = 3, word = 'moved' WHERE id % 13 = 0 AND id < 9000;
DELETE FROM c WHERE id % 5 = 0 AND id BETWEEN 8000 AND 13000;
BEGIN; INSERT INTO c (id, kind) SELECT -i, 1 FROM generate_series(1, 500) i; ROLLBACK;
`

var coveredQueries = []string{
	"SELECT count(*) FROM c",
	"SELECT count(*), count(kind), count(DISTINCT at) FROM c WHERE kind > 2 OR kind IS NULL",
	"SELECT kind, count(*), min(at) FROM c WHERE extract(hour FROM at) < 9 GROUP BY 1",
	"SELECT word, count(*) FROM c GROUP BY 1",
	"SELECT sum(price), count(ratio) FROM c WHERE id BETWEEN 5000 AND 15000",
	"SELECT sum(length(long)), count(DISTINCT long) FROM c",
	"SELECT count(word) FROM c WHERE id % 11 = 4",
	"SELECT kind, count(*) FROM parts GROUP BY 1",
	"SELECT count(*) FROM parts p JOIN c ON c.id = p.id * 3 WHERE p.kind = 1",
	"SELECT id, (SELECT count(*) FROM c WHERE c.id BETWEEN p.id AND p.id + 50) FROM parts p WHERE id % 400 = 0",
	"SELECT id, (SELECT count(*) FROM c WHERE c.kind = p.kind) FROM parts p WHERE id < 9",
	"SELECT id, price, ratio FROM c WHERE id < 14000 ORDER BY id DESC LIMIT 3000",
	"SELECT kind, at FROM c ORDER BY kind DESC, at LIMIT 9000",
	"SELECT id FROM c ORDER BY id OFFSET 9000 LIMIT 5",
}

func TestIndexOnlyScans(t *testing.T) {
	pair := differential.Build(t, coveredSchema).Connect(t, "postgres")
	const forced = "RESET ALL; SET enable_seqscan = off; SET enable_bitmapscan = off; SET enable_sort = off;"
	plan := func(sql string) string { return strings.Join(pair.Run(t, "EXPLAIN ANALYZE "+sql), "\n") }
	for _, workers := range []string{"SET max_parallel_workers_per_gather = 0", "SET max_parallel_workers_per_gather = 3; SET parallel_setup_cost = 0", "SET pgsift.batch_size = 7"} {
		pair.Run(t, forced+workers)
		for _, sql := range coveredQueries {
			pair.Check(t, sql)
			if !strings.Contains(plan(sql), "Index Only Scan") {
				t.Errorf("%s; %s:\n%s", workers, sql, plan(sql))
			}
		}
	}
	pair.Run(t, forced)
	for _, sql := range []string{"SELECT span::text, count(*) FROM c GROUP BY 1", "SELECT octet_length(pad), count(*) FROM c GROUP BY 1", "SELECT sum(ratio) FROM c WHERE id > 0"} {
		if strings.Contains(plan(sql), "Index Only Scan") {
			t.Errorf("%s needs the table's own values, or their order:\n%s", sql, plan(sql))
		}
	}
	pair.Run(t, "RESET ALL")
	for _, sql := range []string{
		"SELECT id, note FROM c ORDER BY id OFFSET 10001 LIMIT 4", "SELECT id, note FROM c WHERE id < 13500 ORDER BY id DESC OFFSET 1500 LIMIT 2",
		"SELECT id, note FROM c WHERE id > 30000 ORDER BY id OFFSET 1000 LIMIT 2",
	} {
		pair.Check(t, sql)
		if !strings.Contains(plan(sql), "Rows Skipped") {
			t.Errorf("%s:\n%s", sql, plan(sql))
		}
	}
	pair.Run(t, forced)
	pair.Check(t, "SELECT id, note FROM c WHERE id < 50 ORDER BY id OFFSET 60 LIMIT 2")
	pair.Check(t, "SELECT id FROM c WHERE note = 'hot' ORDER BY id OFFSET 30 LIMIT 2")
}

// The map of a chain of incremental backups can be as old as this.
func TestStaleVisibilityMap(t *testing.T) {
	const script = `CREATE TABLE s AS SELECT i AS id FROM generate_series(1, 20000) i; CREATE INDEX ON s (id); VACUUM ANALYZE s; DELETE FROM s WHERE id % 4 = 0;`
	server := pgtest.Start(t, pgtest.InitDB("--no-data-checksums"))
	server.Script(t, "postgres", script)
	cleared := server.Stop(t)
	name := differential.Open(t, cleared).Connect(t, "postgres").Run(t, "SELECT pg_relation_filepath('s')")[0]
	dir := pgtest.Copy(t, cleared)
	path := filepath.Join(dir, name+"_vm")
	stored, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	copy(stored[page.HeaderSize:], bytes.Repeat([]byte{0x55}, 22))
	if err := os.WriteFile(path, stored, 0o600); err != nil {
		t.Fatal(err)
	}
	pair := differential.Open(t, dir).Connect(t, "postgres")
	lines := strings.Join(pair.Run(t, "SET enable_seqscan = off; EXPLAIN SELECT count(*) FROM s"), "\n")
	if count := pair.Run(t, "SELECT count(*) FROM s")[0]; count != "15000" || !strings.Contains(lines, "Index Only Scan") {
		t.Errorf("%s rows, by\n%s", count, lines)
	}
}

// Few pages with dear rows are shared a few at a time, and still come in heap order.
func TestSmallBitmapIsShared(t *testing.T) {
	pair := differential.Build(t, coveredSchema).Connect(t, "postgres")
	const sql = "SELECT id, (SELECT count(*) FROM c WHERE c.id BETWEEN o.id AND o.id + 9) FROM c o WHERE id BETWEEN 5000 AND 8000"
	serial := strings.Join(pair.Run(t, "SET max_parallel_workers_per_gather = 0;"+sql), "\n")
	pair.Run(t, "SET max_parallel_workers_per_gather = 3")
	if plan := strings.Join(pair.Run(t, "EXPLAIN "+sql), "\n"); !strings.Contains(plan, "Parallel Bitmap Heap Scan on c o") {
		t.Fatal(plan)
	}
	for range 10 {
		if parallel := strings.Join(pair.Run(t, sql), "\n"); parallel != serial {
			t.Fatal("the rows differ from those of one core")
		}
	}
	pair.Check(t, sql)
}

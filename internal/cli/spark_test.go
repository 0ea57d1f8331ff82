package cli

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/pgsift/pgsift/internal/pgtest"
)

const sparkScript = `
	CREATE TABLE customers (id int PRIMARY KEY, name text, tags int[], key uuid, at timestamp, unread point);
	INSERT INTO customers SELECT g, 'É' || g, ARRAY[g, NULL], md5(g::text)::uuid, CASE g WHEN 1 THEN timestamp 'infinity' END FROM generate_series(1, 300) g;
	CREATE TABLE orders (id bigint PRIMARY KEY, customer int, total numeric(10,2), placed timestamptz, day date, note text, doc jsonb) PARTITION BY RANGE (id);
	CREATE TABLE early PARTITION OF orders FOR VALUES FROM (0) TO (30000);
	CREATE TABLE late (doc jsonb, note text, day date, placed timestamptz, total numeric(10,2), customer int, id bigint NOT NULL);
	ALTER TABLE orders ATTACH PARTITION late DEFAULT;
	CREATE VIEW chosen AS SELECT * FROM orders WHERE doc->>'g' LIKE '4%' OR id = 3;
	INSERT INTO orders SELECT g, g % 300, g / 7.0, timestamptz '2024-01-01 00:00Z' + g * interval '1 min', date '2024-01-01' + g % 99,
	  nullif(md5((g % 50)::text), md5('0')), jsonb_build_object('g', g) FROM generate_series(1, 50000) g;`

// sparkQueries mean the same in both dialects. No scan may inherit another's filter.
var sparkQueries = []string{
	"SELECT count(*), sum(total), count(note), sum(length(CAST(doc AS varchar(99)))) FROM orders",
	"SELECT count(*), sum(total) FROM orders WHERE id > 29000 AND total <= 6000.5 AND customer IN (1, 2, 3) AND note IS NOT NULL",
	"SELECT count(*) FROM orders",
	"SELECT count(*) FROM orders WHERE placed < timestamp '2024-01-02 00:00:00' AND day >= date '2024-02-01' AND note LIKE 'c%'",
	"SELECT count(*), sum(total), max(name), max(CAST(key AS varchar(99))), max(CAST(at AS varchar(99))) FROM orders JOIN customers c ON c.id = customer WHERE name > 'É2'",
	"SELECT count(*), sum(total) FROM chosen",
	"SELECT count(*) FROM (SELECT id FROM orders WHERE customer = 7 UNION ALL SELECT id FROM orders) both_arms",
	"SELECT count(*) FROM (SELECT id FROM orders LIMIT 3) few",
}

// killer runs pgsift, but first kills the executor of the first task.
const killer = `#!/bin/sh
case "$*" in *--read*)
	if mkdir "$0.done" 2>/dev/null; then
		pid=$$
		until grep -q CoarseGrainedExecutorBackend "/proc/$pid/cmdline"; do pid=$(awk '/^PPid/ { print $2 }' "/proc/$pid/status"); done
		kill -9 "$pid"
	fi
esac
exec %q "$@"
`

func TestSparkReadsARepository(t *testing.T) {
	tool := pgtest.NewPgBackRest(t, "repo1-bundle=y", "repo1-block=y", "compress-type=zst")
	server := pgtest.Start(t, tool.Archiving())
	tool.Attach(t, server)
	tool.Run(t, "stanza-create")
	server.Script(t, "postgres", sparkScript)
	tool.BackUpDuring(t, "full", func() {})
	server.Script(t, "postgres", "UPDATE orders SET total = 1 WHERE id % 9 = 0; DELETE FROM orders WHERE id % 11 = 0; SELECT pg_create_restore_point('wanted')")
	var want strings.Builder
	c := server.Connect(t, "postgres")
	for _, query := range append(sparkQueries, sparkQueries[0]) {
		row, err := c.CopyOut("COPY (" + query + ") TO STDOUT (DELIMITER '|', NULL 'None')")
		must(t, err)
		want.Write(row)
	}
	server.Script(t, "postgres", "DELETE FROM orders")
	tool.Run(t, "check")

	program := command(t)
	wrapper := filepath.Join(t.TempDir(), "killer")
	must(t, os.WriteFile(wrapper, fmt.Appendf(nil, killer, program.Path), 0o700))
	python := pgtest.Python(t, append([]string{"../../integrations/spark/tests/queries.py", program.Path, wrapper, "s3://backups", "point:wanted"}, sparkQueries...)...)
	python.Env = slices.Concat(python.Env, program.Env, pgtest.S3Environment(pgtest.ServeS3(t, tool.Dir)))
	if got, want := pgtest.Output(t, python), want.String()+"partitions True\n"+strings.Repeat("refused True\n", 3); got != want {
		t.Errorf("Spark printed:\n%s\nwant:\n%s", got, want)
	}
	if _, err := os.Stat(wrapper + ".done"); err != nil {
		t.Error("no executor was killed")
	}
}

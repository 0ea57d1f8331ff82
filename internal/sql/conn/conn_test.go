package conn_test

import (
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/pgtest"
	"github.com/pgsift/pgsift/internal/pgtest/differential"
	"github.com/pgsift/pgsift/internal/value/spill"
)

func TestConnections(t *testing.T) {
	cluster := differential.Build(t, `
		CREATE SCHEMA "Other";
		CREATE TABLE "Other".t AS SELECT 'other' AS place;
		CREATE TABLE t AS SELECT i, md5(i::text) AS word FROM generate_series(1, 200000) i;`)
	temp := t.TempDir()
	cluster.Engine.SpillTo(spill.NewFolder(temp))
	requireCode := func(t *testing.T, pair *differential.Pair, sql string, code sqlstate.Code) {
		t.Helper()
		if _, err := differential.Query(t.Context(), pair.Ours, sql); !sqlstate.Is(err, code) {
			t.Errorf("%s: got %v, want SQLSTATE %s", sql, err, code)
		}
	}
	requireRows := func(t *testing.T, pair *differential.Pair, sql string, want ...string) {
		t.Helper()
		if got := pair.Run(t, sql); !slices.Equal(got, want) {
			t.Errorf("%s: got %q, want %q", sql, got, want)
		}
	}

	t.Run("Settings", func(t *testing.T) { cluster.Connect(t, "postgres").CheckFile(t, "testdata/settings.sql") })
	t.Run("LongSettings", func(t *testing.T) {
		pair := cluster.Connect(t, "postgres")
		const setting = "SELECT sum(length(set_config('a.c' || i, repeat('x', 1500000), false))) FROM generate_series(1, "
		requireCode(t, pair, setting+"600) i", sqlstate.ProgramLimitExceeded)
		requireRows(t, pair, setting+"2) i", "3000000")
	})
	t.Run("Writes", func(t *testing.T) {
		pair := cluster.Connect(t, "postgres")
		for _, sql := range []string{
			"INSERT INTO t VALUES (1)", "UPDATE t SET i = 1", "DELETE FROM t", "TRUNCATE t", "DROP TABLE t", "CREATE TABLE u ()",
			"CREATE INDEX ON t (i)", "ALTER TABLE t ADD c int", "SELECT * INTO u FROM t", "SELECT * FROM t FOR UPDATE", "EXPLAIN DELETE FROM t",
		} {
			requireCode(t, pair, sql, sqlstate.ReadOnlySQLTransaction)
		}
		requireCode(t, pair, "LISTEN x", sqlstate.FeatureNotSupported)
	})
	t.Run("RepeatedText", func(t *testing.T) {
		pair := cluster.Connect(t, "postgres")
		for _, sql := range []string{
			"SELECT now()", "SELECT 'now'::timestamptz", "SELECT '{now}'::timestamp[]", "SELECT 'now'::text::time", "SELECT current_timestamp", "SELECT localtime",
			"SELECT clock_timestamp()", "SELECT statement_timestamp()", "SELECT random()", "SELECT (SELECT random())", "SELECT now() FROM t LIMIT 1",
			"SELECT hits + misses FROM pgsift_memory_pool()", "SELECT set_config('my.n', concat(current_setting('my.n', true), 'x'), false)",
		} {
			if first := pair.Run(t, sql); slices.Equal(first, pair.Run(t, sql)) {
				t.Errorf("%s gave %s twice", sql, first)
			}
		}
	})
	t.Run("Timeout", func(t *testing.T) {
		requireCode(t, cluster.Connect(t, "postgres"),
			"SET statement_timeout = '5ms'; SELECT max(md5(repeat(word, 200))) FROM t", sqlstate.QueryCanceled)
	})
	t.Run("FailurePastLimit", func(t *testing.T) {
		pair := cluster.Connect(t, "postgres")
		pair.Check(t, "SELECT i, 1 / (i - 4) FROM t WHERE 1 / (i - 5) < 1 LIMIT 3")
		pair.CheckFails(t, "SELECT i FROM t WHERE 1 / (i - 5) < 1 LIMIT 5")
	})
	t.Run("Retention", func(t *testing.T) {
		pair := cluster.Connect(t, "postgres")
		figure := func(name string) int {
			n, _ := strconv.Atoi(pair.Run(t, "SELECT "+name+" FROM pgsift_memory_pool()")[0])
			return n
		}
		const sort = "SELECT word FROM t ORDER BY word OFFSET 199999"
		requireRows(t, pair, "SHOW work_mem", "64MB")
		pair.Run(t, "SET max_parallel_workers_per_gather = 0;"+sort+";"+sort)
		misses, held := figure("misses"), figure("held_bytes")
		pair.Run(t, sort)
		if figure("misses") != misses || held < 8<<20 {
			t.Errorf("a repeated sort took new memory: %d misses after %d, holding %d", figure("misses"), misses, held)
		}
		requireRows(t, pair, "SET pgsift.pool_retain = '1MB'; SHOW pgsift.pool_retain", "1MB")
		if figure("held_bytes") > 2<<20 || figure("trimmed_bytes") < held-2<<20 {
			t.Errorf("lowering the retention left %d bytes held", figure("held_bytes"))
		}
		requireRows(t, pair, "RESET pgsift.pool_retain; SET work_mem = '1TB'; SET pgsift.memory_limit = '300MB'; SHOW pgsift.pool_retain", "300MB")
		requireRows(t, pair, "RESET pgsift.memory_limit; RESET work_mem; SHOW pgsift.pool_idle_timeout", "5s")
		requireRows(t, pair, `DECLARE open NO SCROLL CURSOR FOR TABLE t; FETCH open;
			SELECT DISTINCT name, kind, level FROM pgsift_memory_contexts() WHERE level = 1 AND total_bytes > 0`, "query\tbump\t1")
	})
	t.Run("Spill", func(t *testing.T) {
		pair := cluster.Connect(t, "postgres")
		pair.Run(t, "SET work_mem = '256kB'; SET pgsift.memory_limit = '8MB'; SET max_parallel_workers_per_gather = 1")
		defer pair.Run(t, "RESET pgsift.memory_limit")
		for sql, want := range map[string]string{
			"SELECT * FROM t ORDER BY word DESC":       "Sort Method: external merge  Disk: ",
			"SELECT word, max(i) FROM t GROUP BY word": "Disk Usage: ",
			"SELECT DISTINCT word, i::numeric FROM t":  "Disk Usage: ",
		} {
			pair.Check(t, sql)
			if plan := strings.Join(pair.Run(t, "EXPLAIN ANALYZE "+sql), "\n"); !strings.Contains(plan, want) || strings.Contains(plan, want+"0") {
				t.Errorf("%s did not spill:\n%s", sql, plan)
			}
		}
		if left, err := os.ReadDir(temp); err != nil || len(left) > 0 {
			t.Errorf("the temporary folder holds %v (%v)", left, err)
		}
		// The limit holds work_mem down, but one group's state cannot spill.
		pair.Run(t, "SET work_mem = '1GB'")
		pair.Check(t, "SELECT * FROM t ORDER BY word")
		requireCode(t, pair, "SELECT string_agg(repeat(word, 20), '') FROM t", sqlstate.OutOfMemory)
		requireRows(t, pair, "SELECT count(*) FROM t", "200000")
	})
	t.Run("ServerStartsMeanwhile", func(t *testing.T) {
		dir := pgtest.Copy(t, cluster.Dir)
		c, err := differential.OpenEngine(t, dir).Connect("postgres")
		if err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(filepath.Join(dir, "global", "pg_control"), make([]byte, 8192), 0o600); err != nil {
			t.Fatal(err)
		}
		requireCode(t, &differential.Pair{Ours: c}, "SELECT count(*) FROM t", sqlstate.ObjectInUse)
	})
}

package plan_test

import (
	"slices"
	"testing"

	"github.com/pgsift/pgsift/internal/pgtest/differential"
	"github.com/pgsift/pgsift/internal/sql/bind"
	"github.com/pgsift/pgsift/internal/sql/conn"
	"github.com/pgsift/pgsift/internal/sql/parse"
	"github.com/pgsift/pgsift/internal/sql/plan"
	"github.com/pgsift/pgsift/internal/value/types"
	"github.com/pgsift/pgsift/memctx"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// isGeneric reports whether a query has a generic plan that serves a bigint.
func isGeneric(t *testing.T, c *conn.Conn, sql string, value int64) bool {
	t.Helper()
	path, err := c.SearchPath()
	must(t, err)
	nodes, err := parse.ParseIn(sql, c.Database().Codec())
	must(t, err)
	bigint, err := c.Database().Type(types.Int8OID)
	must(t, err)
	bound, err := bind.Query(bind.Env{DB: c.Database(), Path: path, Style: &types.Style{}}, nodes[0].GetSelectStmt(), []*types.Type{bigint})
	must(t, err)
	mem := memctx.NewPool().NewContext("test", memctx.Bump)
	defer mem.Delete()
	settings := plan.Settings{EnableSeqScan: true, EnableBitmapScan: true, EnableIndexScan: true, EnableSort: true, EnableHashJoin: true, EnableNestLoop: true, WorkMem: 1 << 20}
	planned := plan.NewGeneric(t.Context(), plan.Env{Settings: settings, Style: &types.Style{}, Mem: mem}, &bound.Statement)
	return planned != nil && planned.Serves([]types.Element{{Datum: types.Datum{Word: value}}})
}

func TestPreparedPlansTakeOtherValues(t *testing.T) {
	// Of b's values only 0 is common.
	pair := differential.Build(t, `
		CREATE TABLE t AS SELECT i AS id, i % 7 AS a, CASE WHEN i > 24000 THEN 0 ELSE i / 3 END AS b, i / 2 AS plain, i::text AS word FROM generate_series(1, 30000) i;
		CREATE INDEX ON t (id); CREATE INDEX ON t (a, b); CREATE INDEX ON t (word);
		CREATE TABLE partial AS TABLE t;
		CREATE INDEX ON partial (id) WHERE id < 100;
		CREATE TABLE parted (LIKE t) PARTITION BY HASH (id);
		CREATE TABLE even PARTITION OF parted FOR VALUES WITH (MODULUS 2, REMAINDER 0);
		CREATE TABLE odd PARTITION OF parted FOR VALUES WITH (MODULUS 2, REMAINDER 1);
		INSERT INTO parted TABLE t; CREATE INDEX ON parted (id);
		ALTER TABLE t ALTER b SET STATISTICS 1;
		ANALYZE;
		CREATE TABLE unanalyzed WITH (autovacuum_enabled = off) AS SELECT CASE WHEN i < 70000 THEN i % 200 ELSE i % 2 END AS k FROM generate_series(0, 600000) i;
		CREATE INDEX ON unanalyzed (k);
		CREATE DOMAIN tenths AS numeric(5, 1) CHECK (VALUE > 0); CREATE DOMAIN short AS varchar(3);`).Connect(t, "postgres")
	values := []string{"10", "11", "5000", "NULL", "12", "0", "13", "13", "-4", "9000000000", "50"}
	for sql, kept := range map[string]bool{
		"* FROM t WHERE id = $1":                                              true,
		"count(*), sum(id) FROM t WHERE $1 = b":                               true,
		"id FROM t WHERE b = $1 AND a < 5 ORDER BY a, id LIMIT 2":             true,
		"min(b), max(b) FROM t WHERE id = $1":                                 true,
		"id FROM t WHERE b = $1 AND id = $1":                                  true,
		"id, $1 FROM t WHERE id = $1":                                         true,
		"id FROM t WHERE id = $1 + 1":                                         true,
		"id FROM t WHERE id = $1 AND id = 10":                                 false,
		"id FROM t WHERE id = $1 AND id > 10":                                 false,
		"id FROM t WHERE id = $1 OR id = 10":                                  false,
		"id FROM t WHERE id = $1 AND $1 <> 11":                                true,
		"id FROM t WHERE id = $1 LIMIT abs($1) % 2":                           false,
		"id FROM t WHERE word = $1::text":                                     true,
		"count(*) FROM t WHERE id < $1":                                       false,
		"id FROM partial WHERE id = $1":                                       false,
		"id FROM parted WHERE id = $1":                                        false,
		"x.id FROM t x JOIN t y USING (id) WHERE y.id = $1":                   true,
		"(SELECT id FROM t WHERE id = $1) FROM t WHERE id = $1":               true,
		"id FROM t WHERE id = $1 UNION ALL SELECT 5 ORDER BY 1":               true,
		"a FROM t WHERE b = $1 GROUP BY a HAVING sum(id) > 3 * $1 ORDER BY a": true,
	} {
		if isGeneric(t, pair.Ours, "SELECT "+sql, 11) != kept {
			t.Errorf("%s: that the plan is kept should be %v", sql, kept)
		}
		pair.Check(t, "DEALLOCATE ALL; PREPARE q(int8) AS SELECT "+sql)
		for _, value := range values {
			pair.Check(t, "EXECUTE q("+value+")")
		}
	}
	if isGeneric(t, pair.Ours, "SELECT * FROM t WHERE b = $1", 0) {
		t.Error("the generic plan serves a common value")
	}
	pair.Check(t, "PREPARE both_kinds(text, int) AS SELECT id FROM t WHERE word = $1 AND plain = $2")
	for _, args := range []string{"'20', 10", "'21', 10", "'21', 11", "'2222', 1111", "'', 0"} {
		pair.Check(t, "EXECUTE both_kinds("+args+")")
	}
	pair.Check(t, "PREPARE of_domain(tenths) AS SELECT $1, pg_typeof($1); PREPARE of_short(short) AS SELECT $1")
	pair.Check(t, "EXECUTE of_domain(1.26)")
	pair.CheckFails(t, "EXECUTE of_domain(-1)")
	pair.CheckRefused(t, "EXECUTE of_short('ab')")

	// The table's later pages are lossy, so the condition is first read when the second portal has started.
	t.Run("AnOpenPortalKeepsItsValue", func(t *testing.T) {
		c := pair.Ours
		pair.Run(t, "SET work_mem = '64kB'; SET enable_seqscan = off; SET max_parallel_workers_per_gather = 0; BEGIN")
		defer pair.Run(t, "ROLLBACK")
		must(t, c.Prepare("open", "SELECT k FROM unanalyzed WHERE k = $1", nil))
		statement, err := c.Statement("open")
		must(t, err)
		for _, limit := range []int64{1, 0} {
			for _, k := range []string{"0", "1"} {
				if limit == 1 {
					must(t, c.Bind(k, statement, []conn.Value{{Data: []byte(k)}}, nil))
				}
				portal, err := c.Portal(k)
				must(t, err)
				var rows differential.Recorder
				_, err = c.Execute(t.Context(), portal, limit, &rows)
				must(t, err)
				if got := slices.Compact(differential.Lines(rows.Result)); !slices.Equal(got, []string{k}) {
					t.Errorf("the portal for %s gave %q", k, got)
				}
			}
		}
	})
}

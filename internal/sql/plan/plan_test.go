package plan_test

import (
	"encoding/json"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/pgsift/pgsift/internal/pgtest"
	"github.com/pgsift/pgsift/internal/pgtest/differential"
)

const schema = `
CREATE EXTENSION btree_gin;
CREATE TABLE t AS SELECT i AS id, i % 100 AS a, (i * 7919) % 5000 AS b, i % 211 AS g, i % 2 AS half, i AS serial,
	md5(i::text) AS word, md5(i::text) COLLATE "en-x-icu" AS icu, md5(i::text) COLLATE "en-x-icu" AS pattern, ARRAY[i % 1000] AS tags
FROM generate_series(1, 100000) i;
CREATE UNIQUE INDEX t_id ON t (id);
CREATE INDEX t_ab ON t (a, b);
CREATE INDEX t_half ON t (half);
CREATE INDEX t_g ON t USING gin (g, tags);
CREATE INDEX t_serial ON t USING brin (serial) WITH (pages_per_range = 8);
CREATE INDEX t_word ON t (word);
CREATE INDEX t_icu ON t (icu);
CREATE INDEX t_pattern ON t (pattern text_pattern_ops);
ANALYZE t;

CREATE TABLE unanalyzed AS SELECT i AS id, i % 1000 AS a FROM generate_series(1, 50000) i;
CREATE INDEX unanalyzed_id ON unanalyzed (id);

CREATE TABLE fixed AS SELECT i::char(6) AS code, i::name AS label, i::numeric(8, 2) AS price, round(i / 2, i % 2) AS free FROM generate_series(0, 9999) i;
CREATE INDEX fixed_code ON fixed (code);
CREATE INDEX fixed_label ON fixed (label);
CREATE INDEX fixed_price ON fixed (price);
CREATE INDEX ON fixed (free);

-- The same number of rows under 10 and under 100 leading values.
CREATE TABLE skip AS SELECT i % 10 AS ten, i % 100 AS hundred, i AS unique_first, i / 100 AS b FROM generate_series(1, 300000) i;
CREATE INDEX ON skip (ten, b) WITH (deduplicate_items = off);
CREATE TABLE skip100 AS TABLE skip;
CREATE INDEX ON skip100 (hundred, b);
CREATE TABLE dense AS TABLE skip;
CREATE INDEX dense_index ON dense (unique_first, b);
ANALYZE skip, skip100, dense;

CREATE TABLE odd AS SELECT i AS x, i % 2 AS twice FROM generate_series(1, 20000) i;
CREATE INDEX odd_hash ON odd USING hash (x);
CREATE INDEX odd_partial ON odd (x) WHERE x > 100;
CREATE INDEX odd_expression ON odd ((x + 1));
CREATE INDEX odd_bloom ON odd USING brin (x int4_bloom_ops);
CREATE OPERATOR CLASS own_ops FOR TYPE int4 USING btree AS
	OPERATOR 1 <, OPERATOR 2 <=, OPERATOR 3 =, OPERATOR 4 >=, OPERATOR 5 >, FUNCTION 1 btint4cmp(int4, int4);
CREATE INDEX odd_class ON odd (x own_ops);
\set ON_ERROR_STOP off
CREATE UNIQUE INDEX CONCURRENTLY odd_invalid ON odd (twice, (x * 0));
`

func TestPlans(t *testing.T) {
	pair := differential.Build(t, schema, pgtest.Config("maintenance_work_mem=64MB")).Connect(t, "postgres")
	explain := func(t *testing.T, settings, options, sql string) string {
		t.Helper()
		return strings.Join(pair.Run(t, "RESET ALL; SET max_parallel_workers_per_gather = 0;"+settings+"; EXPLAIN ("+options+") "+sql), "\n")
	}
	t.Run("Choices", func(t *testing.T) {
		for _, test := range []struct{ settings, sql, want string }{
			{"", "* FROM t WHERE id = 5", "Bitmap Index Scan on t_id"},
			{"", "* FROM t WHERE 5::int8 > id", "Bitmap Index Scan on t_id"},
			{"", "* FROM t WHERE id > 5", "Seq Scan on t"},
			{"", "* FROM t WHERE half = 1", "Seq Scan on t"},
			{"", "* FROM t WHERE b = 17", "Bitmap Index Scan on t_ab"},
			{"", "* FROM t WHERE a = 1 AND g = 2", "BitmapAnd"},
			{"", "* FROM t WHERE id = 1 OR tags @> '{2}'", "BitmapOr"},
			{"", "* FROM t WHERE serial BETWEEN 500 AND 900", "Bitmap Index Scan on t_serial"},
			{"", "* FROM t WHERE word LIKE 'abc%'", "Bitmap Index Scan on t_word"},
			{"", "* FROM t WHERE pattern LIKE 'abc%'", "Bitmap Index Scan on t_pattern"},
			{"", `* FROM t WHERE icu COLLATE "C" < '001'`, "Seq Scan on t"},
			{"", "* FROM t WHERE icu LIKE 'abc%'", "Seq Scan on t"},
			{"SET enable_seqscan = off", "* FROM t WHERE icu = md5('77')", "Bitmap Index Scan on t_icu"},
			{"", "* FROM t ORDER BY id LIMIT 3", "Index Scan using t_id"},
			{"", "b FROM t WHERE a = 4 ORDER BY b DESC LIMIT 3", "Index Only Scan Backward using t_ab"},
			{"", "max(id) FROM t", "Index Only Scan Backward using t_id"},
			{"", "* FROM t ORDER BY word || 'x' LIMIT 3", "Tid Scan on t"},
			{"", "id FROM t ORDER BY id", "Sort Key: id"},
			{"SET enable_sort = off", "id FROM t ORDER BY id", "Index Only Scan using t_id"},
			{"SET enable_indexscan = off", "* FROM t ORDER BY id LIMIT 3", "Sort Key: id"},
			{"", "* FROM t WHERE ctid >= '(1500,0)'", "Tid Range Scan on t"},
			{"SET enable_tidscan = off", "* FROM t WHERE ctid >= '(1500,0)'", "Seq Scan on t"},
			{"SET enable_bitmapscan = off; SET enable_seqscan = off", "* FROM t WHERE id = 5", "Index Scan using t_id"},
			{"SET enable_bitmapscan = off; SET enable_indexscan = off", "* FROM t WHERE id = 5", "Seq Scan on t"},
			{"SET enable_seqscan = off", "* FROM t WHERE half = 1", "Bitmap Index Scan on t_half"},
			{"", "* FROM unanalyzed WHERE id > 49990", "Bitmap Index Scan on unanalyzed_id"},
			{"", "* FROM t WHERE NOT (id > 5 OR id IS NULL)", "Bitmap Index Scan on t_id"},
			{"", "* FROM t WHERE (id = 5) IS TRUE", "Bitmap Index Scan on t_id"},
			{"", "* FROM t WHERE (id > 5) IS FALSE", "Bitmap Index Scan on t_id"},
			{"", "* FROM t WHERE " + strings.Repeat("half = 1 OR a = 2 OR ", 20) + "false", "BitmapOr"},
			{"", "* FROM fixed WHERE code LIKE '123 %'", "Bitmap Index Scan on fixed_code"},
			{"", "* FROM fixed WHERE label LIKE '123%'", "Bitmap Index Scan on fixed_label"},
			{"", "min(price), max(code) FROM fixed", "Index Scan using fixed_price"},
			{"", "min(free) FROM fixed", "Seq Scan on fixed"},
			{"", "* FROM t WHERE a < 3", "Bitmap Index Scan on t_ab"},
			{"", "* FROM t WHERE a < 3 LIMIT 1", "Seq Scan on t"},
			{"", "* FROM t WHERE id > 97000 LIMIT 1", "Bitmap Index Scan on t_id"},
			{"", "* FROM t WHERE id = 1 OR g = 2 OR id = 3", "Index Cond: ((id = 1) OR (id = 3))"},
			{"", "* FROM t WHERE 1 = 2", "One-Time Filter: false"},
		} {
			if plan := explain(t, test.settings, "COSTS off", "SELECT "+test.sql); !strings.Contains(plan, test.want) {
				t.Errorf("%s; SELECT %s lacks %q:\n%s", test.settings, test.sql, test.want, plan)
			}
			pair.Check(t, "SELECT "+test.sql)
		}
	})
	t.Run("PassedOver", func(t *testing.T) {
		plan := explain(t, "SET enable_seqscan = off", "VERBOSE", "SELECT * FROM odd WHERE x = 50")
		for _, want := range []string{
			"Seq Scan on public.odd", "odd_hash (its access method hash is not supported)", "odd_partial (it is partial, and the conditions do not imply its predicate)",
			"odd_invalid (it is invalid)",
			"odd_class (the operator class own_ops", "odd_bloom (the operator class int4_bloom_ops",
		} {
			if !strings.Contains(plan, want) {
				t.Errorf("the plan lacks %q:\n%s", want, plan)
			}
		}
	})
	t.Run("SkipScanFollowsDistinctValues", func(t *testing.T) {
		figure := func(table, name string) int {
			plan := explain(t, "SET enable_seqscan = off", "ANALYZE", "SELECT * FROM "+table+" WHERE b = 1234")
			n, _ := strconv.Atoi(regexp.MustCompile(name + `: (\d+)`).FindStringSubmatch(plan)[1])
			return n
		}
		// Each index has over 800 pages, in three levels.
		for table, values := range map[string]int{"skip": 10, "skip100": 100} {
			if pages := figure(table, "Index Pages"); pages < values || pages > 4*(values+2) {
				t.Errorf("%d index pages for %d leading values", pages, values)
			}
		}
		if searches := figure("dense", "Index Searches"); searches > 2 {
			t.Errorf("%d descents where there is nothing to skip", searches)
		}
	})
	t.Run("JSON", func(t *testing.T) { checkJSON(t, pair) })
}

type jsonNode struct {
	Type     string  `json:"Node Type"`
	Rows     float64 `json:"Actual Rows"`
	Loops    float64 `json:"Actual Loops"`
	Launched int     `json:"Workers Launched"`
	Exact    int     `json:"Exact Heap Blocks"`
	Searches int     `json:"Index Searches"`
	Method   string  `json:"Sort Method"`
	Workers  []jsonNode
	Plans    []jsonNode
}

func checkJSON(t *testing.T, pair *differential.Pair) {
	text := pair.Run(t, `RESET ALL; SET parallel_setup_cost = 0; SET max_parallel_workers_per_gather = 2; SET enable_seqscan = off;
		EXPLAIN (ANALYZE, FORMAT JSON) SELECT * FROM t WHERE a = 5 ORDER BY word || 'x'`)[0]
	var reports []struct{ Plan jsonNode }
	if err := json.Unmarshal([]byte(text), &reports); err != nil {
		t.Fatal(err)
	}
	top := reports[0].Plan
	sort := top.Plans[0]
	gather := sort.Plans[0]
	heap := gather.Plans[0]
	if sort.Type != "Sort" || top.Rows != 1000 || sort.Method == "" || gather.Type != "Gather" || gather.Launched != 2 ||
		heap.Type != "Bitmap Heap Scan" || heap.Loops != 3 || heap.Exact != 1000 || heap.Plans[0].Searches != 1 {
		t.Fatal(text)
	}
	rows, pages := 0.0, 0
	for _, worker := range heap.Workers {
		rows, pages = rows+worker.Rows, pages+worker.Exact
	}
	if rows != 1000 || pages != 1000 {
		t.Errorf("the workers had %v rows on %d pages:\n%s", rows, pages, text)
	}
}

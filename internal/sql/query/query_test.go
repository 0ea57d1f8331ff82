package query_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/pgtest"
	"github.com/pgsift/pgsift/internal/pgtest/differential"
)

// plans has settings under which every query must give the same rows.
var plans = []string{
	"RESET ALL",
	"RESET ALL; SET enable_hashjoin = off; SET pgsift.batch_size = 7",
	"RESET ALL; SET work_mem = '64kB'; SET parallel_setup_cost = 0; SET max_parallel_workers_per_gather = 2; SET enable_seqscan = off",
}

func TestAgainstServer(t *testing.T) {
	known, definitions := generateObjects()
	cluster := differential.Build(t, differential.ReadFile(t, "testdata/schema.sql")+definitions)
	t.Run("written", func(t *testing.T) {
		pair := cluster.Connect(t, "postgres")
		for _, settings := range plans {
			pair.Run(t, settings)
			pair.CheckFile(t, "testdata/joins.queries")
			if t.Failed() {
				t.Fatalf("under %s", settings)
			}
		}
	})
	t.Run("rules", func(t *testing.T) { checkRules(t, cluster.Connect(t, "postgres")) })
	t.Run("generated", func(t *testing.T) { checkGenerated(t, cluster.Connect(t, "postgres"), known) })
	t.Run("nested", func(t *testing.T) {
		const depth = 40
		cluster.Connect(t, "postgres").Check(t, "SELECT "+strings.Repeat("(SELECT id FROM a WHERE id = ", depth)+"b.k"+strings.Repeat(")", depth)+" FROM b")
	})
	t.Run("deleted rows", func(t *testing.T) {
		pair := cluster.Connect(t, "postgres")
		got := pair.Run(t, "SET pgsift.rows = 'deleted'; SELECT x.id, y.id FROM thinned x JOIN thinned y ON y.id = x.id + 1 WHERE x.id IN (SELECT id FROM thinned)")
		if !slices.Equal(got, []string{"3\t4"}) {
			t.Errorf("got %q", got)
		}
	})
	t.Run("no false alarm", func(t *testing.T) {
		var sink differential.Recorder
		if err := cluster.Connect(t, "postgres").Ours.Exec(t.Context(), "SELECT count(*) FROM pg_class", &sink); err != nil || sink.Warnings != nil {
			t.Errorf("got %v, and the warnings %v", err, sink.Warnings)
		}
	})
	t.Run("cancel", func(t *testing.T) { checkCancel(t, cluster.Connect(t, "postgres")) })
	t.Run("plans", func(t *testing.T) { checkPlans(t, cluster.Connect(t, "postgres")) })
}

// checkCancel runs queries that would never end.
func checkCancel(t *testing.T, pair *differential.Pair) {
	pair.Run(t, "SET statement_timeout = 30")
	for _, sql := range []string{
		"SELECT count(*) FROM big x, big y, big z",
		"SELECT count(*) FROM big x WHERE EXISTS (SELECT FROM big y, big z WHERE x.id + y.id + z.id < 0)",
		"SELECT (SELECT count(*) FROM big y, big z WHERE y.id + z.id < x.id) FROM big x",
		"WITH RECURSIVE r AS (SELECT 1 UNION ALL TABLE r) SELECT count(*) FROM r",
		"SELECT count(*) FROM generate_series(1, 1e18::int8)",
	} {
		if _, err := differential.Query(t.Context(), pair.Ours, sql); !sqlstate.Is(err, sqlstate.QueryCanceled) {
			t.Errorf("%s: got %v", sql, err)
		}
	}
}

func checkPlans(t *testing.T, pair *differential.Pair) {
	for sql, wanted := range map[string][]string{
		"SELECT big.id FROM c JOIN big USING (k) WHERE c.id = 3":                                       {"Hash Join", "Bitmap Index Scan on big_k_idx"},
		"SELECT 1 FROM a JOIN big ON big.id BETWEEN a.id AND a.id + 2":                                 {"Nested Loop", "Bitmap Index Scan on big_pkey", "loops=40"},
		"SELECT (SELECT count(*) FROM big WHERE big.id = a.id) FROM a":                                 {"SubPlan 1", "Index Cond: (big.id = a.id)"},
		"SELECT 1 FROM a WHERE NOT EXISTS (SELECT FROM b WHERE b.k = a.k)":                             {"Anti Join"},
		"SELECT 1 FROM a LEFT JOIN b USING (k) WHERE b.id > 0":                                         {"Hash Join"},
		"SELECT * FROM (SELECT id FROM big UNION ALL SELECT 1) q WHERE id = 5":                         {"Append", "Bitmap Index Scan on big_pkey"},
		"SELECT 1 FROM a, b WHERE a.k = b.k AND a.id = 1 OR a.k = b.k AND b.id = 2":                    {"Hash Cond: (a.k = b.k)"},
		"SELECT * FROM big x JOIN big y ON y.id = x.k ORDER BY x.id LIMIT 3":                           {"Nested Loop", "Index Scan using big_pkey"},
		"SELECT * FROM (SELECT id FROM big) q ORDER BY id LIMIT 3":                                     {"Index Only Scan using big_pkey"},
		"SELECT * FROM a JOIN (SELECT k, count(*) FROM big GROUP BY k) q ON q.k = a.id WHERE a.id = 7": {"big_k_idx"},
		"SELECT * FROM (SELECT k, rank() OVER (PARTITION BY k) FROM big) q WHERE k = 7":                {"big_k_idx"},
		"SELECT EXISTS (SELECT FROM big WHERE big.id + 1 = a.k AND big.k > a.id) FROM a":               {"Hash Semi Join"},
		"SELECT 1 FROM (SELECT 1 FROM a WHERE k = 1 LIMIT 5) q (x) WHERE x > random() + 1":             {"Limit (actual rows=0.00"},
		"SELECT 1 FROM a WHERE k IN (SELECT k FROM b WHERE b.t = a.t)":                                 {"Semi Join"},
		"SELECT 1 FROM a LEFT JOIN (big x JOIN big y ON y.id = x.k) ON x.id = a.k WHERE a.id = 4":      {"Nested Loop Left Join", "Index Cond: (x.id = a.k)"},
		"SELECT 1 FROM a JOIN big ON big.id = ANY (a.v)":                                               {"Nested Loop", "big_pkey"},
		"SELECT 1 FROM a WHERE EXISTS (SELECT FROM b WHERE b.k = a.k LIMIT 1)":                         {"Semi Join"},
		"SELECT 1 FROM a WHERE EXISTS (SELECT FROM big WHERE big.id > a.id)":                           {"Index Only Scan using big_pkey"},
		"SELECT 1 FROM a JOIN b ON date '2000-01-01' + a.k = to_timestamp(b.k)":                        {"Hash Join"},
		"SELECT * FROM (SELECT id FROM big) q WHERE id = (SELECT 5)":                                   {"big_pkey"},
		"SELECT * FROM big ORDER BY k, id LIMIT 3":                                                     {"Sort", "Index Scan using big_k_idx"},
		"SELECT 1 FROM big x JOIN big y ON y.id = x.k ORDER BY x.k, x.id LIMIT 3":                      {"Merge Join", "Index Scan using big_k_idx"},
		"SELECT id FROM big UNION ALL SELECT k FROM big ORDER BY 1 LIMIT 3":                            {"Index Only Scan using big_pkey", "Index Only Scan using big_k_idx"},
		"SELECT max(id) FROM (TABLE big) q":                                                            {"Index Only Scan Backward using big_pkey"},
		"SELECT big FROM big ORDER BY id LIMIT 3":                                                      {"Index Scan using big_pkey"},
		"SELECT * FROM (SELECT * FROM big ORDER BY id) q LIMIT 3":                                      {"Index Scan using big_pkey"},
		"SELECT 1 FROM a JOIN big ON -big.id = a.k":                                                    {"negated"},
		"SELECT 1 FROM big WHERE CASE WHEN 5 IS NULL THEN true ELSE id = 5 END":                        {"big_pkey"},
		"SELECT 1 FROM big WHERE t ~ '^w123+' OR starts_with(t, 'w99')":                                {"big_t_idx"},
		"WITH x AS (SELECT * FROM a) SELECT 1 FROM x, x y":                                             {"CTE Scan on x", "CTE x"},
		"SELECT 1 FROM big x JOIN big y ON x.id = y.k JOIN a ON a.id = x.id LIMIT 1":                   {"Index Cond: (y.k = a.id)"},
	} {
		text := strings.Join(pair.Run(t, "EXPLAIN (ANALYZE, COSTS OFF, TIMING OFF) "+sql), "\n")
		for _, part := range wanted {
			if !strings.Contains(text, part) {
				t.Errorf("%s lacks %q:\n%s", sql, part, text)
			}
		}
	}
}

func TestOlderGrammar(t *testing.T) {
	pair := differential.Build(t, "CREATE TABLE t AS SELECT 1 AS system_user, 2 AS t1_0", pgtest.Major(14)).Connect(t, "postgres")
	pair.Check(t, "SELECT System_User, t1_0, U&'0x1_0', json_object('{a,b}')::json FROM t")
	pair.CheckRefused(t, "SELECT 1_000")
	pair.CheckRefused(t, "SELECT 0x1F")
}

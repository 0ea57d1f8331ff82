package exec_test

import (
	"testing"

	"github.com/pgsift/pgsift/internal/pgtest/differential"
)

const shortcutSchema = `
CREATE COLLATION loose (provider = icu, locale = 'und-u-ks-level1', deterministic = false);
CREATE TABLE s AS SELECT i AS id, i % 3000 AS parent, nullif(i % 7, 0) AS small, i % 997 AS wide,
	(ARRAY['apple', 'Apple', 'Äpfel', 'pear', 'a b', '', NULL])[1 + i % 7] COLLATE "en-x-icu" AS kind,
	(nullif(hashint4(i) % 100000, 7) / 100.0)::numeric(8, 2) AS price,
	CASE WHEN i % 5000 = 0 THEN 1e60 WHEN i % 11 > 0 THEN round(i / 7.0, i % 3) END AS amount,
	CASE WHEN i % 13 > 0 THEN ARRAY[i % 5, nullif(i % 9, 3)] END AS pair, 'order no ' || i || repeat(' é', i % 3) AS note
FROM generate_series(1, 30000) i;
UPDATE s SET pair = ARRAY(SELECT generate_series(-3000, 2)) WHERE id % 4000 = 0;
UPDATE s SET pair = '{}' WHERE id % 501 = 0;
CREATE INDEX ON s (parent);
ANALYZE s;`

// Each query takes a way that only much or repeated input leads to.
func TestShortcutsGiveTheServersAnswers(t *testing.T) {
	pair := differential.Build(t, shortcutSchema).Connect(t, "postgres")
	var expectations []*differential.Expectation
	queries := []string{
		"SELECT small, wide, id % 4, kind, count(*), sum(price), max(note), grouping(small, wide, kind) FROM s GROUP BY CUBE (1, 2, 3, 4)",
		"SELECT kind, id FROM s ORDER BY kind DESC, id % 10, id",
		"SELECT id, rank() OVER (PARTITION BY kind COLLATE loose ORDER BY wide) FROM s ORDER BY id",
		"SELECT id, 2 = ANY (pair), small <> ALL (pair), small < ANY (pair) FROM s",
		"SELECT id % 9000, sum(price / nullif(small, 1)), avg(amount / 3), var_pop(round(price / 7, 3)) FROM s GROUP BY 1",
		"SELECT sum(amount / price), sum(trunc(amount / 9, 1)) FROM s WHERE price <> 0",
		"SELECT small, min(price), max(price), min(price * 2), max(-price) FROM s GROUP BY 1",
		"SELECT id, ln(id / 7.0), exp(price / 77), power(id / 3.0, 1.5), power(1.07, price / 100), log(id / 9.0) FROM s WHERE id % 10 = 1",
		"SELECT count(*) FILTER (WHERE note ~ 'no 1[0-9]{2}7( é)+$'), count(*) FILTER (WHERE note !~ '(?:der)+ no 2(?=2)|é é'), count(*) FILTER (WHERE note ~ 'x?y*no (33)?3') FROM s",
		`SELECT id, (SELECT string_agg(note, ',' ORDER BY wide DESC, id) || sum(price) || count(DISTINCT small) FROM s WHERE parent = o.id),
			(SELECT array_agg(id ORDER BY kind, id) FROM s WHERE parent BETWEEN o.id AND o.id + o.id % 100 * (o.id % 2) * 3),
			(SELECT id FROM s WHERE parent = o.id - 5 ORDER BY wide, id OFFSET 2 LIMIT 1) FROM s o WHERE id < 120`,
		"WITH w AS (SELECT id, note, wide FROM s WHERE small > 1) SELECT a.id, a.note || b.note FROM w a JOIN w b ON b.id = a.id + a.wide ORDER BY 1",
		"WITH w AS MATERIALIZED (SELECT id, 1 / (id - 20000) AS never, note FROM s WHERE id < 29000) SELECT count(*) FROM (SELECT upper(note) FROM w WHERE id % 2 = 0 LIMIT 9000) l",
		"WITH w AS MATERIALIZED (SELECT id, price::float8 / 7 AS part FROM s ORDER BY id) SELECT sum(part * ln(id)) FROM w",
		`WITH RECURSIVE r (i, v) AS (SELECT 1, NULL::int UNION ALL SELECT i + 1, nullif(coalesce(v, 0) + n, 4) FROM r, LATERAL (SELECT 1 UNION ALL SELECT 2 WHERE i % 9 = 0) x (n)
			WHERE i < 60 AND (i % 9 <> 3 OR n = 1) AND (SELECT count(*) FROM s WHERE id = i) > 0) TABLE r`,
		"SELECT small, percentile_cont(ARRAY[0, 0.37, 1]) WITHIN GROUP (ORDER BY price), percentile_disc(0) WITHIN GROUP (ORDER BY wide) FROM s GROUP BY 1 ORDER BY 1",
		"SELECT id % 5000, string_agg(note, '' ORDER BY kind, id), count(DISTINCT small), mode() WITHIN GROUP (ORDER BY kind) FROM s GROUP BY 1 ORDER BY 1",
		"SELECT id, to_jsonb(s), jsonb_build_object('n', note, 'a', jsonb_build_array(price, s, ARRAY[pair[:1]]), 'n', kind) FROM s WHERE id % 7 = 0",
	}
	for _, sql := range queries {
		expectations = append(expectations, pair.Expect(sql))
	}
	for _, settings := range []string{"SET max_parallel_workers_per_gather = 0", "SET work_mem = '64kB'", "SET max_parallel_workers_per_gather = 3; SET parallel_setup_cost = 0"} {
		pair.Run(t, "RESET ALL;"+settings)
		for i, expected := range expectations {
			if err := expected.Err(); err != nil {
				t.Fatalf("%s: %v", queries[i], err)
			}
			if difference := expected.Difference(pair.Ours); difference != "" {
				t.Errorf("%s: %s", settings, difference)
			}
		}
	}
}

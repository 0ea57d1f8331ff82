package plan_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/pgsift/pgsift/internal/pgtest/differential"
)

const storedSchema = `
CREATE TABLE source AS SELECT nullif(i % 23, 7) - 5 AS a, nullif(i % 11, 3)::int8 * 3000000000 AS b,
	nullif(chr(65 + i % 5) || chr(97 + i % 3), 'Aa')::varchar AS t, ARRAY[i % 6] AS v, i AS id FROM generate_series(1, 3000) i;
CREATE TABLE by_range (LIKE source) PARTITION BY RANGE (a);
CREATE TABLE r1 PARTITION OF by_range FOR VALUES FROM (MINVALUE) TO (0);
CREATE TABLE r2 PARTITION OF by_range FOR VALUES FROM (0) TO (5) PARTITION BY LIST (t);
CREATE TABLE r2a PARTITION OF r2 FOR VALUES IN ('Bb', NULL, 'Cc');
CREATE TABLE r2b PARTITION OF r2 DEFAULT;
CREATE TABLE r3 PARTITION OF by_range FOR VALUES FROM (8) TO (MAXVALUE);
CREATE TABLE r4 PARTITION OF by_range DEFAULT;
CREATE TABLE by_pair (LIKE source) PARTITION BY RANGE (a, b);
CREATE TABLE p1 PARTITION OF by_pair FOR VALUES FROM (MINVALUE, MINVALUE) TO (3, 6000000000);
CREATE TABLE p2 PARTITION OF by_pair FOR VALUES FROM (3, 6000000000) TO (3, MAXVALUE);
CREATE TABLE p3 PARTITION OF by_pair FOR VALUES FROM (4, 3000000000) TO (9, 0);
CREATE TABLE p4 PARTITION OF by_pair DEFAULT;
CREATE TABLE by_hash (LIKE source) PARTITION BY HASH (a, t);
CREATE TABLE by_wide (LIKE source) PARTITION BY HASH (b);
SELECT format('CREATE TABLE %s%s PARTITION OF %1$s FOR VALUES WITH (MODULUS 5, REMAINDER %2$s)', t, i)
FROM unnest('{by_hash,by_wide}'::text[]) t, generate_series(0, 4) i \gexec
CREATE TABLE by_expression (LIKE source) PARTITION BY LIST (lower(t));
CREATE TABLE e1 PARTITION OF by_expression FOR VALUES IN ('bb', 'cc');
CREATE TABLE e2 PARTITION OF by_expression DEFAULT;
CREATE TABLE indexed (LIKE source);
CREATE INDEX some_a ON indexed (id) WHERE a > 2 AND a <= 8;
CREATE INDEX known_b ON indexed (b) WHERE b IS NOT NULL;
CREATE INDEX either ON indexed (a) WHERE t = 'Bb' OR a = 3;
CREATE INDEX lowered ON indexed (lower(t), (a + 1) DESC);
CREATE INDEX appended ON indexed USING gin ((v || 9)) WHERE t IS NULL;
SELECT format('INSERT INTO %s TABLE source', t) FROM unnest('{by_range,by_pair,by_hash,by_wide,by_expression,indexed}'::text[]) t \gexec
ANALYZE;`

func TestPartitionsAndStoredExpressions(t *testing.T) {
	pair := differential.Build(t, storedSchema).Connect(t, "postgres")
	pair.Run(t, "SET enable_seqscan = off")
	for _, c := range []struct {
		from, want string
		scans      int
	}{
		{"by_range WHERE a BETWEEN 1 AND 4 AND t = 'Cc'", "r2a", 1},
		{"by_range WHERE a IS NULL", "r4", 1},
		{"by_range WHERE a >= 8 OR a < 0", "r3", 2},
		{"by_range WHERE a = (SELECT 9)", "r3", 1},
		{"by_pair WHERE a = 3 AND b > 7000000000", "p2", 2},
		{"by_hash WHERE a = -2 AND t = 'Bb'", "by_hash", 1},
		{"by_wide WHERE b = 9000000000", "by_wide", 1},
		{"by_expression WHERE lower(t) = 'bb'", "e1", 1},
		{"indexed WHERE a IN (4, 8) AND id < 99", "some_a", 2},
		{"indexed WHERE b > 0", "known_b", 2},
		{"indexed WHERE t = 'Bb'", "either", 2},
		{"indexed WHERE lower(t) = 'ab' AND a + 1 = 11", "lowered", 2},
		{"indexed WHERE lower(t) > 'b' ORDER BY lower(t) LIMIT 1", "Index Scan using lowered", 1},
		{"indexed WHERE v || 9 @> '{2}' AND t IS NULL AND lower(t) IS NOT DISTINCT FROM lower(t)", "appended", 2},
	} {
		text := strings.Join(pair.Run(t, "EXPLAIN (ANALYZE) SELECT * FROM "+c.from), "\n")
		if !strings.Contains(text, c.want) || strings.Count(text, " Scan ") != c.scans {
			t.Errorf("%s should have %d scans, and %s:\n%s", c.from, c.scans, c.want, text)
		}
	}
	random := rand.New(rand.NewPCG(5, 8))
	one := func(choices ...string) string { return choices[random.IntN(len(choices))] }
	condition := func() string {
		operator, a := one("=", "=", "=", "<", "<=", ">", ">=", "<>"), fmt.Sprint(random.IntN(14)-3)
		return one("a "+operator+" "+a, "a "+operator+" "+a, "a = 3", "a IN (2, "+a+")", "a + 1 "+operator+" "+a, "a "+operator+" (SELECT "+a+")",
			"b "+operator+" "+one("0", "3000000000", "6000000000", "-3000000000"), "t "+operator+" "+one("'Bb'", "'Cc'", "'Ab'"), "t = 'Bb'",
			"lower(t) "+operator+" 'bb'", one("a", "b", "t", "lower(t)")+one(" IS NULL", " IS NOT NULL"), "v || 9 @> '{2}'")
	}
	for range 150 {
		where := one(condition(), condition()+" AND "+condition(), condition()+" AND "+condition(), "("+condition()+" OR "+condition()+") AND "+condition())
		for _, table := range []string{"by_range", "by_pair", "by_hash", "by_wide", "by_expression", "indexed"} {
			pair.Check(t, "SELECT count(*), sum(id) FROM "+table+" WHERE "+where)
		}
	}
}

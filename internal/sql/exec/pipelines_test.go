package exec_test

import (
	"fmt"
	"math/rand/v2"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/pgsift/pgsift/internal/pgtest/differential"
)

// stars makes queries over testdata/star.sql.
type stars struct{ predicates }

func (s stars) facts() string {
	const columns = "id, shop, item, code, day, price, weight, wide"
	return s.one("sale", "sale", "refund",
		"(SELECT "+columns+" FROM sale WHERE day < 90 UNION ALL SELECT "+columns+" FROM refund)",
		"(TABLE refund UNION ALL (TABLE sale ORDER BY id LIMIT 700) UNION ALL SELECT * FROM sale WHERE item < 50)",
		"(SELECT * FROM sale WHERE item < 300 OR shop = 8)")
}

// joined returns FROM and WHERE, with the tables f, s and i.
func (s stars) joined() string {
	join := func() string {
		return s.one(" JOIN ", " JOIN ", " JOIN ", " LEFT JOIN ", " RIGHT JOIN ", " FULL JOIN ")
	}
	shops := s.one("shop", "(SELECT * FROM shop WHERE region = 2)", "(SELECT * FROM shop WHERE id < 9)", "(SELECT * FROM shop WHERE size < 0)")
	items := s.one("item", "(SELECT * FROM item WHERE kind = 3)", "(SELECT min(id) AS id, code, kind, max(wide) AS wide FROM item GROUP BY 2, 3)")
	return s.facts() + " f" + join() + shops + " s ON " + s.one("s.id = f.shop", "s.id = f.shop", "s.code = f.code", "s.id = f.shop AND s.size < f.price / 20", "s.id = f.item") +
		join() + items + " i ON " + s.one("i.id = f.item", "i.id = f.item", "i.wide = f.wide", "i.code = s.code", "i.id = s.id", "i.id = f.item AND i.kind = s.region") +
		" WHERE " + s.one("true", "true", "f.day < 100", "f.code LIKE 's2%'", "s.sign = 'c4'", "i.kind < 5",
		"EXISTS (SELECT FROM refund r WHERE r.item = i.id AND r.day > f.day)", "NOT EXISTS (SELECT FROM sale o WHERE o.item = s.id AND o.day < 20)",
		"f.shop NOT IN (SELECT id FROM shop WHERE region = 1)")
}

func (s stars) grouped() string {
	keys := s.one("s.region, i.kind", "ROLLUP (s.region, i.kind)", "CUBE (s.region, i.kind), f.code", "GROUPING SETS ((s.region, f.id), (i.kind), (), ())")
	aggregates := s.one("count(*), sum(f.price), max(f.price)", "sum(s.region), min(i.code)", "count(DISTINCT f.day), avg(i.kind)", "md5(string_agg(f.code, '' ORDER BY f.code)), 1")
	return "SELECT * FROM (SELECT s.region, i.kind, grouping(i.kind, s.region), " + aggregates + " FROM " + s.joined() + " GROUP BY " + keys + ") q (a, b, c, d, e) ORDER BY q"
}

// ordered returns a query that an index's order can serve. Its rows are the same whichever way ties fall.
func (s stars) ordered() string {
	key, where := s.one("shop", "item", "day", "code", "id"), s.one("true", "true", "price < 100", "day > 200", "shop = 17", "item = (SELECT 40)")
	order := key + s.one("", "", " DESC", " NULLS FIRST")
	joined := "sale f " + s.one("JOIN", "LEFT JOIN") + s.one(" item i ON i.id = f.item", " item i ON i.id = f.id", " sale i ON i.day = f.day AND i.id % 20 = 0", " shop i ON i.id = f.shop AND i.region < f.day")
	return s.one(
		fmt.Sprintf("SELECT %s, count(*), sum(price), count(DISTINCT day) FROM sale WHERE %s GROUP BY 1 %s ORDER BY %s", key, where, s.one("", "HAVING count(*) % 2 = 1"), order),
		fmt.Sprintf("SELECT %s, day %% 3 AS third, max(code) FROM sale WHERE %s GROUP BY 2, 1 ORDER BY %s, %s", key, where, order, s.one("2", "2 DESC", "3, 2")),
		fmt.Sprintf("SELECT DISTINCT %s, id %% 2 FROM sale WHERE %s ORDER BY %s, 2", key, where, order),
		fmt.Sprintf("SELECT DISTINCT ON (%s) id FROM sale WHERE %s ORDER BY %s, weight DESC, id", key, where, order),
		fmt.Sprintf("SELECT id, rank() OVER w, sum(price) OVER w FROM sale WHERE %s WINDOW w AS (PARTITION BY %s ORDER BY day DESC) ORDER BY %s, id", where, key, order),
		fmt.Sprintf("SELECT id, lag(id) OVER (ORDER BY %s, id) FROM sale WHERE %s ORDER BY %[1]s, id", order, where),
		fmt.Sprintf("SELECT f.%s, count(i.id) FROM %s GROUP BY 1 ORDER BY f.%s", key, joined, order),
		fmt.Sprintf("SELECT f.id, i.id FROM %s ORDER BY f.%s, 1, 2", joined, order),
		fmt.Sprintf("SELECT id FROM sale f WHERE %s EXISTS (SELECT FROM item i WHERE i.id = f.%s) ORDER BY %s, id", s.one("", "NOT"), s.one("item", "id"), order),
	) + s.one(" LIMIT 1", " LIMIT 7", " LIMIT 40 OFFSET 5", " LIMIT 3000")
}

func (s stars) settings() string {
	return "RESET ALL;" + participants(1+s.IntN(4)) + fmt.Sprintf("SET work_mem = '%s'; SET pgsift.batch_size = %s; SET enable_seqscan = %t; SET enable_sort = %t; SET enable_nestloop = %t;",
		s.one("64kB", "64MB"), s.one("1024", "1024", "19"), s.IntN(4) > 0, s.IntN(2) > 0, s.IntN(3) > 0)
}

func starRounds() int {
	if os.Getenv("PGSIFT_SOAK") != "" {
		return 2000
	}
	return 60
}

func testStarsAgainstServer(t *testing.T, cluster *differential.Cluster) {
	pair := cluster.Connect(t, "postgres")
	random, plans := stars{predicates{rand.New(rand.NewPCG(17, 18))}}, &strings.Builder{}
	for round := range 3 * starRounds() {
		sql := []func() string{random.grouped, random.ordered, random.ordered}[round%3]()
		expected := pair.Expect(sql)
		if expected.Err() != nil {
			t.Fatalf("%s: %v", sql, expected.Err())
		}
		for _, settings := range []string{"RESET ALL", random.settings()} {
			pair.Run(t, settings)
			plan := strings.Join(pair.Run(t, "EXPLAIN "+sql), "\n")
			if difference := expected.Difference(pair.Ours); difference != "" {
				t.Fatalf("%s;\n%s\n  %s\n%s", settings, sql, difference, plan)
			}
			plans.WriteString(plan)
		}
	}
	for _, covered := range []string{"Run-Time Filter", "Parallel Append", "Right Join", "Grouping Sets", "GroupAggregate", "Incremental Sort", "Merge "} {
		if !strings.Contains(plans.String(), covered) {
			t.Errorf("no plan had %q, so the queries do not test it", covered)
		}
	}
}

func testOrderSurvivesWorkers(t *testing.T, cluster *differential.Cluster) {
	pair := cluster.Connect(t, "postgres")
	random := stars{predicates{rand.New(rand.NewPCG(18, 17))}}
	for range starRounds() {
		sql := "SELECT " + random.one("f.id, s.code, i.kind", "sum(f.weight), md5(string_agg(i.code, ''))") + " FROM " + random.joined() + random.one("", " LIMIT 900")
		// Groups that workers have made come in any order.
		if strings.Contains(sql, "GROUP BY") {
			continue
		}
		settings := fmt.Sprintf("SET enable_seqscan = %t;", random.IntN(2) == 0)
		serial := pair.Run(t, settings+participants(1)+sql)
		if n := 2 + random.IntN(4); !slices.Equal(pair.Run(t, participants(n)+sql), serial) {
			t.Fatalf("%s %s\ngives other rows with %d participants:\n%s", settings, sql, n, strings.Join(pair.Run(t, "EXPLAIN "+sql), "\n"))
		}
	}
}

// figure returns the first number that follows a name in a query's EXPLAIN ANALYZE.
func figure(t *testing.T, pair *differential.Pair, name, sql string) int {
	t.Helper()
	plan := strings.Join(pair.Run(t, "EXPLAIN ANALYZE "+sql), "\n")
	found := regexp.MustCompile(name + `(\d+)`).FindStringSubmatch(plan)
	if found == nil {
		t.Fatalf("%s lacks %q:\n%s", sql, name, plan)
	}
	n, _ := strconv.Atoi(found[1])
	return n
}

func testWorkIsSpared(t *testing.T, cluster *differential.Cluster) {
	pair := cluster.Connect(t, "postgres")
	pair.Run(t, participants(1))
	for _, sql := range []string{
		"SELECT shop, sum(weight), array_agg(id) FROM sale GROUP BY shop ORDER BY shop LIMIT 2",
		"SELECT DISTINCT item FROM sale ORDER BY item DESC LIMIT 2",
		"SELECT id, row_number() OVER (PARTITION BY day ORDER BY id) FROM sale ORDER BY day, id LIMIT 2",
		"SELECT DISTINCT wide FROM sale LIMIT 2",
	} {
		if read := figure(t, pair, `on sale .*actual time=\S+ rows=`, sql); read > 1100 {
			t.Errorf("%s read %d of 9000 rows", sql, read)
		}
	}
	// The server's sort would shuffle a group's rows. This has them in heap order.
	const inHeapOrder = "SELECT shop, sum(weight %s), array_agg(id %[1]s) FROM sale GROUP BY shop ORDER BY shop LIMIT 5"
	want, err := pair.Theirs.Query(fmt.Sprintf(inHeapOrder, "ORDER BY ctid"))
	if got := pair.Run(t, fmt.Sprintf(inHeapOrder, "")); err != nil || !slices.Equal(got, differential.Lines(want)) {
		t.Errorf("got %q, want %q (%v)", got, differential.Lines(want), err)
	}
	pair.Run(t, "SET enable_bitmapscan = off")
	for _, key := range []string{"f.wide = i.wide", "f.code = i.code", "f.item = i.id"} {
		sql := "SELECT max(f.price) FROM sale f JOIN item i ON " + key + " WHERE i.kind = 3"
		if figure(t, pair, "Rows Removed by Run-Time Filter: ", sql) < 7500 {
			t.Errorf("%s: the filter let many of the rows pass that have no match", sql)
		}
	}
}

func testExtendedStatistics(t *testing.T, cluster *differential.Cluster) {
	pair := cluster.Connect(t, "postgres")
	for sql, want := range map[string]int{
		"SELECT FROM alike WHERE a = 1 AND e = 1":     1,
		"SELECT FROM alike WHERE a = 1 AND b = 1":     100,
		"SELECT FROM alike WHERE c = 1 AND d = 'd1'":  100,
		"SELECT FROM alike WHERE c = 1 AND d = 'd2'":  0,
		"SELECT FROM alike WHERE c < 10 AND d = 'd7'": 100,
		"SELECT e, a FROM alike GROUP BY e, a":        10000,
		"SELECT DISTINCT f, e FROM alike":             100,
		"SELECT FROM alike JOIN alike b USING (e, f)": 1000000,
		"SELECT FROM alike GROUP BY ROLLUP (e, f)":    201,
	} {
		plan := pair.Run(t, participants(1)+"EXPLAIN "+sql)
		got, _ := strconv.Atoi(regexp.MustCompile(`rows=(\d+)`).FindStringSubmatch(plan[0])[1])
		if got < want || got > want+want/50+1 {
			t.Errorf("%s is taken to have %d rows, not %d", sql, got, want)
		}
	}
}

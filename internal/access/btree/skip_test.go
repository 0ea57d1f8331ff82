package btree_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/pgsift/pgsift/internal/pgtest/differential"
)

// Each value of a spans several leaves of a three-level tree, so that searches guess places and start from the last parent.
func TestSkipScanOverLongRuns(t *testing.T) {
	pair := differential.Build(t, `
		CREATE TABLE t AS SELECT CASE WHEN a < 30 THEN a - 9 WHEN a < 50 THEN a * 3 WHEN a < 59 THEN a * a END AS a,
			nullif(CASE WHEN a % 7 = 0 THEN i * i % 5000 ELSE (hashint4(a * 1000 + i) & 65535) % 5000 END, 13)::int8 AS b, i
		FROM generate_series(0, 59) a, generate_series(1, 1200) i;
		CREATE TABLE reversed AS TABLE t;
		CREATE INDEX ON t (a, b) WITH (fillfactor = 30);
		CREATE INDEX ON reversed (a DESC, b DESC) WITH (fillfactor = 30);
		CREATE TABLE gappy AS SELECT a, CASE WHEN i <= 140 THEN i END AS b FROM generate_series(1, 100) a, generate_series(1, 340) i;
		CREATE INDEX ON gappy (a, b) WITH (fillfactor = 10, deduplicate_items = off);`).Connect(t, "postgres")
	pair.Run(t, "SET enable_seqscan = off")
	for _, table := range []string{"t", "reversed"} {
		for b := -1; b < 5100; b += 425 {
			for _, condition := range []string{"b = %d", "b IN (%d, 2500)", "b > %[1]d AND b <= %[1]d + 30", "a > 3 AND (b = %d OR b IS NULL)"} {
				sql := "SELECT count(*), sum(a * 2000 + i) FROM " + table + " WHERE " + fmt.Sprintf(condition, b)
				if plan := strings.Join(pair.Run(t, "EXPLAIN "+sql), "\n"); !strings.Contains(plan, "Index Scan") {
					t.Fatalf("%s does not use the index:\n%s", sql, plan)
				}
				pair.Check(t, sql)
			}
		}
		// These ranges hold no integer, and one more or less than their edges overflows.
		for _, nothing := range []string{"b > 9223372036854775807", "b < -9223372036854775808"} {
			pair.Check(t, "SELECT count(*), sum(i) FROM "+table+" WHERE b = 2500 OR "+nothing)
		}
	}

	// The matches of each value of a lie on two leaves, and are followed by five leaves of NULLs.
	t.Run("FewLeavesAreReadInVain", func(t *testing.T) {
		const sql, mostPages = "SELECT count(*) FROM gappy WHERE b > 100", 300
		pair.Check(t, sql)
		plan := strings.Join(pair.Run(t, "EXPLAIN (ANALYZE, BUFFERS) "+sql), "\n")
		_, count, _ := strings.Cut(plan, "Index Pages:")
		var pages int
		if _, err := fmt.Sscan(count, &pages); err != nil || pages > mostPages {
			t.Errorf("want at most %d index pages:\n%s", mostPages, plan)
		}
	})
}

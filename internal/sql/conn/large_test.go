package conn_test

import (
	"runtime"
	"strconv"
	"strings"
	"testing"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/demo"
	"github.com/pgsift/pgsift/internal/pgtest/differential"
	"github.com/pgsift/pgsift/internal/sql/conn"
)

// listOf repeats an item, with its number in place of each #.
func listOf(item, separator string, count int) string {
	items := make([]string, count)
	for i := range items {
		items[i] = strings.ReplaceAll(item, "#", strconv.Itoa(i))
	}
	return strings.Join(items, separator)
}

const largeLimit = 32 << 20

func connectUnderLimit(t *testing.T) *conn.Conn {
	src, err := demo.Open()
	if err != nil {
		t.Fatal(err)
	}
	c, err := differential.EngineOn(t, src).Connect("")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(c.Close)
	if _, err := differential.Query(t.Context(), c, "SET pgsift.memory_limit = '"+strconv.Itoa(largeLimit)+"B'"); err != nil {
		t.Fatal(err)
	}
	return c
}

// All that a refused statement allocates, garbage included, bounds both its peak and its time.
func TestLargeStatementsAreRefusedCheaply(t *testing.T) {
	c, with := connectUnderLimit(t), "WITH w AS (SELECT "+listOf("'#' AS c#", ",", 1600)+") "
	doubling := "WITH c0 AS NOT MATERIALIZED (SELECT id FROM orders WHERE id + 0 IN (" + listOf("#", ",", 2000) + "))"
	for i := range 10 {
		doubling += strings.NewReplacer("#", strconv.Itoa(i), "@", strconv.Itoa(i+1)).Replace(", c@ AS NOT MATERIALIZED (TABLE c# UNION ALL TABLE c#)")
	}
	for name, sql := range map[string]string{
		"sum":           "SELECT 1" + strings.Repeat("+1", 4<<20),
		"IN":            "SELECT FROM orders WHERE id IN (" + listOf("#", ",", 500_000) + ")",
		"ANY":           "SELECT FROM orders WHERE id = ANY ('{" + listOf("#", ",", 200_000) + "}')",
		"literal":       "SELECT '" + strings.Repeat("a", 15<<20) + "'",
		"windows":       "SELECT " + listOf("max(note) OVER (ORDER BY id + #)", ",", 400) + " FROM orders",
		"more windows":  "SELECT " + listOf("sum(id) OVER (ROWS # PRECEDING)", ",", 1000) + " FROM orders",
		"operands":      "SELECT ARRAY[" + listOf("note || '#'", ",", 8000) + "] FROM orders",
		"subqueries":    "SELECT ARRAY[" + listOf("(SELECT note FROM orders WHERE id = #)", ",", 2000) + "]",
		"stars":         with + "SELECT " + listOf("ROW(w.*) IS NULL", " OR ", 2000) + " FROM w",
		"wide arms":     with + listOf("TABLE w", " UNION ALL ", 600),
		"copies":        doubling + " TABLE c10",
		"grouping sets": "SELECT " + listOf("max(note || '#')", ",", 500) + " FROM orders GROUP BY CUBE (" + listOf("id + #", ",", 12) + ")",
		"patterns":      "SELECT FROM orders WHERE " + listOf("note ~ 'a{200}#'", " OR ", 4000),
		"tables":        "SELECT FROM " + listOf("orders o#", ",", 5000),
		"window keys":   "SELECT count(*) OVER (PARTITION BY " + listOf("id + #", ",", 5000) + ") FROM orders",
		"sets":          "SELECT ARRAY[" + listOf("generate_series(1, #)", ",", 5000) + "]",
	} {
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		_, err := differential.Query(t.Context(), c, sql)
		runtime.ReadMemStats(&after)
		if !sqlstate.Is(err, sqlstate.OutOfMemory) && !sqlstate.Is(err, sqlstate.StatementTooComplex) && !sqlstate.Is(err, sqlstate.TooManyColumns) {
			t.Errorf("%s: got %v, want a refusal", name, err)
		}
		if allocated := after.TotalAlloc - before.TotalAlloc; allocated > 5*largeLimit {
			t.Errorf("%s allocated %d MB", name, allocated>>20)
		}
		if _, err := differential.Query(t.Context(), c, "SELECT max(note) FROM orders WHERE id IN ("+listOf("#", ",", 10_000)+")"); err != nil {
			t.Errorf("after %s: %v", name, err)
		}
	}
}

func TestPreparedStatementsCountAgainstTheLimit(t *testing.T) {
	c, sql := connectUnderLimit(t), "SELECT 1 IN ("+listOf("#", ",", 100)+")"
	var err error
	for i := 0; err == nil; i++ {
		err = c.Prepare(strconv.Itoa(i), sql, nil)
	}
	if !sqlstate.Is(err, sqlstate.OutOfMemory) {
		t.Errorf("got %v, want to run out of memory", err)
	}
	for _, sql := range []string{"DEALLOCATE ALL", "SELECT 1 IN (" + listOf("#", ",", 10_000) + ")"} {
		if _, err := differential.Query(t.Context(), c, sql); err != nil {
			t.Error(err)
		}
	}
}

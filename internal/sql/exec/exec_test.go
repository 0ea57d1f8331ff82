package exec_test

import (
	"context"
	"fmt"
	"math/rand/v2"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/pgtest/differential"
	"github.com/pgsift/pgsift/internal/value/batch"
)

func TestChurnedTables(t *testing.T) {
	cluster := differential.Build(t, differential.ReadFile(t, "testdata/churned.sql")+differential.ReadFile(t, "testdata/star.sql")+differential.ReadFile(t, "testdata/forms.sql"))
	for _, test := range []struct {
		name string
		run  func(*testing.T, *differential.Cluster)
	}{
		{"RandomPredicates", testRandomPredicates},
		{"QueriesAgreeAcrossPlans", testQueriesAgreeAcrossPlans},
		{"StarsAgainstServer", testStarsAgainstServer},
		{"OrderSurvivesWorkers", testOrderSurvivesWorkers},
		{"VectorFormsAgreeAcrossPlans", func(t *testing.T, c *differential.Cluster) { agreeAcrossPlans(t, c, "testdata/forms_queries.sql") }},
		{"WorkIsSpared", testWorkIsSpared},
		{"ExtendedStatistics", testExtendedStatistics},
		{"WorkersLaunched", testWorkersLaunched},
		{"FailuresLeakNothing", testFailuresLeakNothing},
		{"ConcurrentQueries", testConcurrentQueries},
		{"ReadAhead", testReadAhead},
		{"MappingsAreReleased", testMappingsAreReleased},
	} {
		t.Run(test.name, func(t *testing.T) { test.run(t, cluster) })
	}
}

func participants(n int) string {
	return fmt.Sprintf("SET parallel_setup_cost = 0; SET max_parallel_workers_per_gather = %d;", n-1)
}

func testRandomPredicates(t *testing.T, cluster *differential.Cluster) {
	pair := cluster.Connect(t, "postgres")
	pair.Check(t, "SET TimeZone = 'America/New_York'")
	random, plans := predicates{rand.New(rand.NewPCG(3, 1))}, &strings.Builder{}
	for range predicateRounds {
		// The sums notice a wrong row or version, and the float sum a change of order.
		selected := random.one("count(*), sum(id), sum(b * hot), min(word)", "count(*), sum(f), avg(r)")
		sql := "SELECT " + selected + " FROM churned WHERE " + random.tree(random.IntN(4))
		expected := pair.Expect(sql)
		if expected.Err() != nil {
			t.Fatalf("%s: %v", sql, expected.Err())
		}
		for _, workMem := range []string{"64kB", "64MB"} {
			for _, n := range []int{1, 2, 3, 8} {
				settings := fmt.Sprintf("%s SET work_mem = '%s'; SET enable_seqscan = %t; SET enable_indexscan = off; SET pgsift.batch_size = %s",
					participants(n), workMem, random.IntN(8) == 0, random.one("1024", "1024", "100"))
				pair.Run(t, settings)
				if difference := expected.Difference(pair.Ours); difference != "" {
					t.Fatalf("%s;\n%s\n  %s\n%s", settings, sql, difference, strings.Join(pair.Run(t, "EXPLAIN "+sql), "\n"))
				}
				if n == 1 {
					plans.WriteString(strings.Join(pair.Run(t, "EXPLAIN ANALYZE "+sql), "\n"))
				}
			}
		}
	}
	for _, covered := range []string{"BitmapAnd", "BitmapOr", "lossy=", "on churned_id", "on churned_abc", "on churned_g_tags", "on churned_doc", "on churned_note"} {
		if !strings.Contains(plans.String(), covered) {
			t.Errorf("no plan had %q, so the predicates do not test it", covered)
		}
	}
}

func testQueriesAgreeAcrossPlans(t *testing.T, cluster *differential.Cluster) {
	agreeAcrossPlans(t, cluster, "testdata/queries.sql")
}

func agreeAcrossPlans(t *testing.T, cluster *differential.Cluster, file string) {
	pair := cluster.Connect(t, "postgres")
	// Grouping by a sort would shuffle each group's rows, and with them its float sums.
	if _, err := pair.Theirs.Query("SET enable_sort = off"); err != nil {
		t.Fatal(err)
	}
	for sql := range strings.Lines(differential.ReadFile(t, file)) {
		if strings.TrimSpace(sql) == "" || strings.HasPrefix(sql, "--") {
			continue
		}
		expected := pair.Expect(sql)
		if expected.Err() != nil {
			t.Fatalf("%s: %v", sql, expected.Err())
		}
		for _, settings := range []string{
			participants(1),
			participants(1) + "SET enable_bitmapscan = off; SET enable_indexscan = off; SET work_mem = '64kB'",
			participants(1) + "SET enable_seqscan = off; SET enable_sort = off; SET pgsift.batch_size = 3",
			participants(2) + "SET enable_indexscan = off; SET pgsift.batch_size = 37",
			participants(3) + "SET enable_seqscan = off; SET enable_indexscan = off; SET work_mem = '64kB'",
			participants(8) + "SET work_mem = '64MB'",
		} {
			pair.Run(t, "RESET ALL;"+settings)
			if difference := expected.Difference(pair.Ours); difference != "" {
				t.Errorf("%s;\n%s  %s", settings, sql, difference)
			}
		}
	}
}

func testWorkersLaunched(t *testing.T, cluster *differential.Cluster) {
	pair := cluster.Connect(t, "postgres")
	launched := func(settings, sql string) int {
		plan := strings.Join(pair.Run(t, settings+"EXPLAIN ANALYZE "+sql), "\n")
		found := regexp.MustCompile(`Workers Launched: (\d+)`).FindStringSubmatch(plan)
		if found == nil {
			return 0
		}
		n, _ := strconv.Atoi(found[1])
		return n
	}
	const small = "SELECT * FROM churned WHERE word = 'abcde'"
	if n := launched("SET max_parallel_workers_per_gather = 7;", small); n != 0 {
		t.Errorf("a small query launched %d workers", n)
	}
	if n := launched("", "SELECT count(*) FROM churned WHERE hot = 1"); n == 0 {
		t.Error("a large query launched no worker")
	}
	for _, n := range []int{1, 2, 8} {
		for _, sql := range []string{small, small + " ORDER BY id", "SELECT sum(f) FROM parted", "SELECT a, count(*) FROM parted GROUP BY a"} {
			if got := launched(participants(n), sql); got != n-1 {
				t.Errorf("%s: %d workers for %d participants", sql, got, n)
			}
		}
	}
}

// canceller cancels a query at its first rows.
type canceller struct {
	differential.Recorder
	cancel context.CancelFunc
}

func (c *canceller) Rows(*batch.Batch) error {
	c.cancel()
	return nil
}

func testFailuresLeakNothing(t *testing.T, cluster *differential.Cluster) {
	pair := cluster.Connect(t, "postgres")
	var arms []string
	for i := range 32 {
		arms = append(arms, fmt.Sprintf("(%s = %d AND hot < %d)", []string{"a", "g"}[i%2], 1+i%19, 1+i))
	}
	many := "SELECT id FROM churned WHERE " + strings.Join(arms, " OR ")
	requireFailure := func(err error, code sqlstate.Code) {
		t.Helper()
		if !sqlstate.Is(err, code) {
			t.Errorf("got %v, want SQLSTATE %s", err, code)
		}
		if used := cluster.Engine.Pool().Stats().Used(); used != 0 {
			t.Errorf("%d bytes are still in use after %v", used, err)
		}
	}
	for _, n := range []int{1, 3} {
		pair.Run(t, participants(n)+"SET enable_seqscan = off; SET enable_indexscan = off")
		pair.Check(t, many)

		ctx, cancel := context.WithCancel(t.Context())
		requireFailure(pair.Ours.Exec(ctx, many, &canceller{cancel: cancel}), sqlstate.QueryCanceled)

		_, err := differential.Query(t.Context(), pair.Ours, "SELECT sum(1 / (id - 50001)) FROM churned WHERE a > 0 OR g > 0")
		requireFailure(err, sqlstate.DivisionByZero)

		pair.Run(t, "SET pgsift.memory_limit = '1MB'")
		_, err = differential.Query(t.Context(), pair.Ours, "SELECT * FROM churned WHERE "+strings.Join(arms, " OR ")+" ORDER BY note")
		requireFailure(err, sqlstate.OutOfMemory)
		pair.Run(t, "RESET pgsift.memory_limit")
	}
	// With 32 private bitmaps for each participant, the cap is reached while they are being built.
	pair.Run(t, participants(8)+"SET pgsift.memory_limit = '3MB'")
	_, err := differential.Query(t.Context(), pair.Ours, strings.Replace(many, "id", "count(*)", 1))
	requireFailure(err, sqlstate.OutOfMemory)
	pair.Run(t, "RESET pgsift.memory_limit")
	if plan := strings.Join(pair.Run(t, "EXPLAIN "+many), "\n"); strings.Count(plan, "Bitmap Index Scan") < 32 {
		t.Errorf("the query does not use many bitmaps:\n%s", plan)
	}
}

func testConcurrentQueries(t *testing.T, cluster *differential.Cluster) {
	var clients sync.WaitGroup
	for client := range 6 {
		pair := cluster.Connect(t, "postgres")
		pair.Run(t, participants(3))
		expected := pair.Expect(fmt.Sprintf("SELECT c, count(*), max(word) FROM churned WHERE a = %d OR tags @> '{%d}' GROUP BY c", client+1, client))
		clients.Go(func() {
			for range 5 {
				if difference := expected.Difference(pair.Ours); difference != "" {
					t.Error(difference)
				}
			}
		})
	}
	clients.Wait()
}

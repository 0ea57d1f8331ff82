package eval_test

import (
	"strings"
	"testing"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/pgtest"
	"github.com/pgsift/pgsift/internal/pgtest/differential"
)

func TestAgainstServer(t *testing.T) {
	cluster := differential.Build(t, differential.ReadFile(t, "../bind/testdata/edge.sql"))
	t.Run("matrix", func(t *testing.T) {
		compareAll(t, cluster.Connect(t, "postgres"), matrixQueries(), 15, isRefusal)
	})
	t.Run("random", func(t *testing.T) {
		pair := cluster.Connect(t, "postgres")
		pair.Check(t, "SET TimeZone = 'America/Sao_Paulo'")
		// Sorting for one aggregate would change the order in which the others see rows.
		if err := pair.Expect("SET enable_presorted_aggregate = off").Err(); err != nil {
			t.Fatal(err)
		}
		compareAll(t, pair, randomQueries(1, 1000), 90, isRefusalOrBadValue)
		pair.Run(t, "SET pgsift.batch_size = 7")
		compareAll(t, pair, randomQueries(2, 1000), 90, isRefusalOrBadValue)
	})
}

// excuse reports whether two outcomes may differ, given their SQLSTATEs, which are "" for an answer.
type excuse func(ours, theirs string) bool

func isRefusal(ours, _ string) bool { return ours == string(sqlstate.FeatureNotSupported) }

// isRefusalOrBadValue allows for the order of evaluation, which is not defined: either side may meet a bad value first.
func isRefusalOrBadValue(ours, theirs string) bool {
	wellFormed := func(code string) bool { return code == "" || strings.HasPrefix(code, "22") }
	return isRefusal(ours, theirs) || ours != theirs && wellFormed(ours) && wellFormed(theirs)
}

// compareAll requires equal outcomes, and that a given percentage of them are answers.
func compareAll(t *testing.T, pair *differential.Pair, queries []string, percent int, excused excuse) {
	t.Helper()
	answered := 0
	for _, sql := range queries {
		expected := pair.Expect(sql)
		if difference := expected.Difference(pair.Ours); difference != "" {
			var code string
			if _, err := differential.Query(t.Context(), pair.Ours, sql); err != nil {
				code = string(sqlstate.From(err).Code)
			}
			if !excused(code, pgtest.SQLState(expected.Err())) {
				t.Errorf("%s\n  %s", sql, difference)
			}
		} else if expected.Err() == nil {
			answered++
		}
	}
	if 100*answered < percent*len(queries) {
		t.Errorf("only %d of %d queries were answered", answered, len(queries))
	}
}

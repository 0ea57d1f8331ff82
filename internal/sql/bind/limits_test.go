package bind_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/pgtest/differential"
)

func nested(before, core, after string, depth int) string {
	return strings.Repeat(before, depth) + core + strings.Repeat(after, depth)
}

func numbered(format, separator string, count int) string {
	items := make([]string, count)
	for i := range items {
		items[i] = fmt.Sprintf(format, 3*i)
	}
	return strings.Join(items, separator)
}

// checkLimits requires that wide expressions are answered, and that deep or multiplying ones are refused.
func checkLimits(t *testing.T, pair *differential.Pair) {
	for name, condition := range map[string]string{
		"IN":          "id IN (" + numbered("%d", ",", 100_000) + ")",
		"text NOT IN": "t NOT IN (" + numbered("'%d'", ",", 20_000) + ")",
		"OR":          numbered("id = %d", " OR ", 5000),
		"AND":         numbered("i8 <> %d.0", " AND ", 2000),
		"CASE arms":   "CASE id " + numbered("WHEN %d THEN true", " ", 5000) + " END",
		"sum":         nested("", "id", " + 1", 1500) + " > 1530",
		"brackets":    nested("(", "b", ")", 3000),
		"CASE":        nested("CASE WHEN id > 3 THEN ", "b", " END", 500),
		"NULLIF":      nested("nullif(", "small", ", 1)", 10) + " > 1",
		"BETWEEN":     nested("(", "b", " BETWEEN true AND true)", 10),
	} {
		t.Run(name, func(t *testing.T) {
			expected := pair.Expect("SELECT id FROM edge WHERE " + condition + " ORDER BY id")
			if difference := expected.Difference(pair.Ours); difference != "" || expected.Err() != nil {
				t.Error(difference, expected.Err())
			}
		})
	}
	for name, targets := range map[string]string{
		"long sum":         nested("", "id", "+1", 200_000),
		"deep brackets":    nested("(", "1", ")", 200_000),
		"deep CASE":        nested("CASE WHEN b THEN ", "1", " END", 20_000),
		"deep NULLIF":      nested("nullif(", "id", ", 1)", 200),
		"deep BETWEEN":     nested("(", "b", " BETWEEN SYMMETRIC b AND b)", 200),
		"deep simple CASE": nested("CASE ", "id", " WHEN 1 THEN 2 WHEN 2 THEN 3 END", 200),
		"deep DISTINCT":    nested("(", "b", " IS DISTINCT FROM b)", 200),
		"many aggregates":  "1 IN (" + numbered("sum(id + %d)", ",", 5000) + ")",
		"many multiplying": strings.Repeat(nested("nullif(", "id", ", 1)", 13)+",", 1000) + "1",
	} {
		t.Run(name, func(t *testing.T) {
			if _, err := differential.Query(t.Context(), pair.Ours, "SELECT "+targets+" FROM edge"); !sqlstate.Is(err, sqlstate.StatementTooComplex) {
				t.Errorf("got %v, want a refusal as too complex", err)
			}
		})
	}
}

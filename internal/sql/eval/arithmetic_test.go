package eval_test

import (
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/pgsift/pgsift/internal/pgtest/differential"
)

func randomFormula(random *rand.Rand, depth int) string {
	if depth == 0 {
		leaves := []string{"a", "a", "b", "b", "i", "i::int8", "0.07", "3", "coalesce(b, 1e20)", "CASE WHEN i % 2 = 0 THEN a * 2 ELSE 1 END"}
		return leaves[random.IntN(len(leaves))]
	}
	forms := []string{
		"(%s::numeric + %s)", "(%s::numeric - %s)", "(%s::numeric * %s)", "(%s::numeric / nullif(%s, 0))", "(%s::numeric / (abs(%s) + 1))",
		"(round(%s::numeric, i %% 7 - 2) - %s)", "(-(%s)::numeric %% (abs(%s) + 0.5))",
	}
	return fmt.Sprintf(forms[random.IntN(len(forms))], randomFormula(random, depth-1), randomFormula(random, random.IntN(depth)))
}

func TestFormulasAgainstServer(t *testing.T) {
	pair := differential.Build(t, `CREATE TABLE t AS SELECT nullif(i, 40) AS i,
		CASE i WHEN 7 THEN 'NaN' WHEN 33 THEN '-Infinity' WHEN 64 THEN NULL ELSE round(hashint4(i) / 1e5, i % 5) END AS a,
		CASE WHEN i % 9 > 0 THEN hashint8(i) * 10.0 ^ (i % 30 - 12) END AS b FROM generate_series(1, 100) i`).Connect(t, "postgres")
	random := rand.New(rand.NewPCG(1, 2))
	for round := range 150 {
		pair.Check(t, "SELECT "+randomFormula(random, 1+round%7)+" FROM t WHERE i IS DISTINCT FROM 5")
	}
	// A step fails even if a later one would make the result NULL, or small again.
	pair.CheckFails(t, "SELECT a / (i - i) + b FROM t WHERE i = 9")
	pair.CheckFails(t, "SELECT i * 1e131071 * 0 FROM t")
}

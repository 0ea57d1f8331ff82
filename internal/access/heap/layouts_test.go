package heap_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/pgsift/pgsift/internal/pgtest/differential"
)

// Where a value lies depends on the alignment, length and NULLs of all before it, and on its neighbours in the batch.
func TestRandomLayoutsAgainstServer(t *testing.T) {
	values := []string{
		"i % 2 = 0", "i::int2", "i", "i * 100000000000", "md5(i::text)::uuid", "i * interval '1 hour'", "format('(%s,1)', i)::tid", "i / 7.0",
		"left(md5(i::text), i % 9)", "repeat('x', i % 140)", "CASE WHEN i % 50 = 0 THEN repeat(md5(i::text), 300) ELSE '' END", "ARRAY[i::int8, 2]",
	}
	random := rand.New(rand.NewPCG(1, 2))
	var script strings.Builder
	var queries []string
	for table, width := range []int{1, 2, 3, 5, 8, 9, 12, 20, 63, 70} {
		columns := make([]string, width)
		for c := range columns {
			value := values[random.IntN(len(values))]
			// NULLs are in no batch, in a few, or in all.
			oneIn := []int{1 << 30, 1 << 30, 150, 3}[random.IntN(4)]
			columns[c] = fmt.Sprintf("CASE WHEN hashint4(i + %d) %% %d <> 0 THEN %s END AS c%d", 1000*c, oneIn, value, c)
		}
		fmt.Fprintf(&script, "CREATE TABLE t%d AS SELECT %s FROM generate_series(1, 400) i;\n", table, strings.Join(columns, ", "))
		for range 8 {
			queries = append(queries, fmt.Sprintf("SELECT c%d, c%d FROM t%d WHERE c%d IS NOT NULL", random.IntN(width), random.IntN(width), table, random.IntN(width)))
		}
		queries = append(queries, fmt.Sprint("TABLE t", table))
	}
	pair := differential.Build(t, script.String()).Connect(t, "postgres")
	for _, sql := range queries {
		pair.Check(t, sql)
	}
}

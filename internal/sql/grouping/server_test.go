package grouping

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/pgsift/pgsift/internal/pgtest"
	"github.com/pgsift/pgsift/internal/value/collation"
	"github.com/pgsift/pgsift/internal/value/tuplesort"
	"github.com/pgsift/pgsift/internal/value/types"
	"github.com/pgsift/pgsift/memctx"
)

func TestAgainstServer(t *testing.T) {
	server := pgtest.Start(t, pgtest.Config("enable_sort=off", "max_parallel_workers_per_gather=0", "work_mem=64MB"))
	conn := server.Connect(t, "postgres")
	for n, key := range []*types.Type{int8Type, textType, float8Type, numericType, bpcharType, intervalType, numericsType} {
		columns := []*types.Type{key, float8Type, textType, boolType}
		rows := randomRows(t, rand.New(rand.NewPCG(uint64(n), 1)), 4000, columns, []int{1500, 2000, 30, 3})
		var script strings.Builder
		fmt.Fprintf(&script, "DROP TABLE IF EXISTS heap CASCADE; CREATE TABLE heap (k %s, f float8, s text, b bool, n serial PRIMARY KEY);\n", key.Name)
		// The heap's order need not be the input's.
		script.WriteString("CREATE VIEW t AS SELECT * FROM heap ORDER BY n;\nCOPY heap (k, f, s, b) FROM stdin (DELIMITER '|', NULL 'NULL');\n")
		for _, r := range rows {
			var line []byte
			for c, value := range r {
				line = appendText(t, line, columns[c], value)
			}
			fmt.Fprintf(&script, "%s\n", line[:len(line)-1])
		}
		server.Script(t, "postgres", script.String()+"\\.\n")

		compare := func(keys int, sql string, aggregates ...Aggregate) {
			t.Helper()
			config := Config{Columns: columns, Keys: make([]*collation.Collation, keys), Aggregates: aggregates, WorkMem: smallWorkMem}
			got, _, err := run(t.Context(), t, memctx.NewPool(), config, 1, rows, 1)
			check(t, err)
			requireLines(t, got, serverLines(t, conn, sql))
		}
		sum, join := call(t, "sum(float8)", float8Type, columns, 1), call(t, "string_agg(text,text)", textType, columns, 2, 2)
		compare(1, "SELECT DISTINCT k FROM t")
		compare(1, "SELECT k, sum(f), string_agg(s, s) FILTER (WHERE b) FROM t GROUP BY k", sum, join.where(3))
		compare(0, "SELECT count(DISTINCT k), sum(DISTINCT f) FILTER (WHERE b), string_agg(DISTINCT s, s), string_agg(s, s ORDER BY s DESC) FROM t",
			call(t, "count(any)", int8Type, columns, 0).distinct(), sum.distinct().where(3), join.distinct(),
			join.by(tuplesort.Key{Column: 2, Descending: true, NullsFirst: true, Collation: collation.C}))
	}
}

func serverLines(t *testing.T, conn *pgtest.Conn, sql string) (lines []string) {
	result, err := conn.Query(sql)
	check(t, err)
	for _, values := range result.Rows {
		var line strings.Builder
		for _, value := range values {
			if value == nil {
				value = new("NULL")
			}
			line.WriteString(*value + "|")
		}
		lines = append(lines, line.String())
	}
	return lines
}

package builtin

import (
	"fmt"
	"slices"
	"strings"

	"github.com/pgsift/pgsift/internal/value/batch"
)

func (c oracleCall) withinGroup() bool {
	return c.name == "mode" || strings.HasPrefix(c.name, "percentile_")
}

// orderedSetSQL returns the call over the columns a0 and perhaps a1, and the clause that its direct argument needs.
func (c oracleCall) orderedSetSQL() (call, grouping string) {
	if len(c.site.Args) == 1 {
		return fmt.Sprintf("%s() within group (order by a0::%q)", c.name, c.site.Args[0].Name), ""
	}
	return fmt.Sprintf("%s(a0::%q) within group (order by a1::%q)", c.name, c.site.Args[0].Name, c.site.Args[1].Name), "group by a0"
}

func (o *oracle) sortedByLast(site *Site, args []*batch.Vector, rows batch.Rows) batch.Rows {
	v := args[len(args)-1]
	compare, err := site.Args[len(args)-1].Comparer(site.Collation)
	o.must(err)
	return slices.SortedStableFunc(slices.Values(rows), func(a, b uint16) int {
		if v.IsNull(a) || v.IsNull(b) {
			return int(boolWord(v.IsNull(a)) - boolWord(v.IsNull(b)))
		}
		return compare(v.Datum(a), v.Datum(b))
	})
}

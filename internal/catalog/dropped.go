package catalog

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/pgsift/pgsift/internal/access/heap"
	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/value/types"
)

// DroppedAs returns the table's descriptor, in which a dropped column has a type again. It must be stored as that type is.
func (r *Relation) DroppedAs(number int, t *types.Type) (*heap.Table, error) {
	table, err := r.DetachedHeap()
	if err != nil {
		return nil, err
	}
	var dropped []string
	for i, c := range table.Columns {
		if c.Type == nil {
			dropped = append(dropped, strconv.Itoa(i+1))
		}
	}
	if !slices.Contains(dropped, strconv.Itoa(number)) {
		return nil, sqlstate.Errorf(sqlstate.UndefinedColumn, "%s has no dropped column number %d", r.describe(), number).
			WithHint("Its dropped columns are: %s.", cmp.Or(strings.Join(dropped, ", "), "none"))
	}
	column := &table.Columns[number-1]
	if column.Length != t.Length || column.Align != t.Align || t.Kind == types.Unsupported {
		return nil, sqlstate.Errorf(sqlstate.DatatypeMismatch, "dropped column %d of %s was not of type %s", number, r.describe(), t.SQLName(types.NoModifier)).
			WithHint("SELECT typname FROM pg_type WHERE typlen = %d lists the types that it may have had.", column.Length)
	}
	column.Type = t
	return table, nil
}

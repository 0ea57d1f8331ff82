package logical

import (
	"slices"

	"github.com/pgsift/pgsift/internal/catalog"
	"github.com/pgsift/pgsift/internal/sql/expr"
)

// IsUniqueKey reports whether some expressions include a table's whole primary key.
func (f *From) IsUniqueKey(list []*expr.Expr) (bool, error) {
	// A primary key does not cover a table's heirs.
	if f.Relation == nil || f.Relation.Kind != catalog.PartitionedTable && len(f.Members) > 1 {
		return false, nil
	}
	indexes, err := f.Relation.Indexes()
	return slices.ContainsFunc(indexes, func(index *catalog.Index) bool {
		return index.Primary && index.Immediate && !slices.ContainsFunc(index.Keys, func(key catalog.IndexKey) bool {
			return !slices.ContainsFunc(list, func(e *expr.Expr) bool {
				return e.Op == expr.Column && f.Columns[e.Slot] != nil && f.Columns[e.Slot].Number == key.Column
			})
		})
	}), err
}

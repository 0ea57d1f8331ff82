package bind

import (
	"fmt"

	"github.com/pgsift/pgsift/internal/access/heap"
	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/catalog"
	"github.com/pgsift/pgsift/internal/sql/expr"
	"github.com/pgsift/pgsift/internal/sql/sysfunc"
)

const (
	droppedName = "pgsift_dropped"
	droppedHint = "Give a table of this query, the dropped column's number, and its type, as in: SELECT pgsift_dropped(t, 2, NULL::text) FROM t."
)

// dropped binds pgsift_dropped, which reads a dropped column from the rows that still hold it.
func (b *binder) dropped(args []*expr.Expr) (*expr.Expr, error) {
	misuse := sqlstate.Errorf(sqlstate.InvalidParameterValue, "the arguments of %s are wrong", droppedName).WithHint(droppedHint)
	if len(args) != 3 || args[0].Op != expr.Column || args[1].Op != expr.Const || args[1].Type != b.int4Type || args[2].Type == b.unknownType {
		return nil, misuse
	}
	item, t := b.ItemOf(args[0].Slot), args[2].Type
	if item == nil || item.Relation == nil || args[0].Slot != item.End-1 {
		return nil, misuse
	}
	if len(item.Members) > 1 || item.Relation.Kind == catalog.PartitionedTable {
		return nil, sqlstate.Unsupported("%s of a table with partitions or heirs", droppedName).
			WithHint("Each has its own column numbers. Read one at a time, with ONLY.")
	}
	number := int(args[1].Value.Word)
	table, err := item.Relation.DroppedAs(number, t)
	if err != nil {
		return nil, err
	}
	tuple, err := b.systemColumn(item, heap.TupleColumn, droppedName)
	if err != nil {
		return nil, err
	}
	e, err := b.applySyntax(syntaxCall(fmt.Sprintf("%s(%d)", droppedName, number), true, sysfunc.StoredColumn(table, number)), t, tuple)
	if err == nil {
		e.Modifier = args[2].Modifier
	}
	return e, err
}

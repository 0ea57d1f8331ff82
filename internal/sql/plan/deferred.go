package plan

import (
	"slices"

	"github.com/pgsift/pgsift/internal/sql/expr"
)

// sortThenFetch plans a sort of which OFFSET and LIMIT keep little: it sorts only
// the keys and TIDs, and then fetches the rows that are kept. The pages are
// mapped, so the other rows' columns need never be decoded, detoasted or copied.
// It returns nil if that would not pay.
func (p *planner) sortThenFetch(source Node, targets []*expr.Expr, keys []expr.SortKey) Node {
	scan, isScan := source.(*Scan)
	if !isScan || len(scan.Leaves) != 1 || scan.Keys != nil && len(scan.Members) > 1 || !p.mayUseIndexes(scan) ||
		slices.ContainsFunc(keys, func(key expr.SortKey) bool { return key.Expr.IsVolatile() }) {
		return nil
	}
	sorted := make([]*expr.Expr, len(keys))
	for i, key := range keys {
		sorted[i] = key.Expr
	}
	// The TID takes the place of one column.
	spared := float64(len(scan.Wanted) - len(expr.Slots(sorted...)) - 1)
	kept := p.rowsAfterLimit(scan)
	if kept*orderedRowCost >= scan.Rows*spared*sortColumnCost {
		return nil
	}
	leaf := scan.Leaves[0]
	refetch := &Scan{Relation: scan.Relation, Alias: scan.Alias, Columns: scan.Columns, Wanted: scan.Wanted}
	refetch.Leaves = []*Leaf{{Relation: leaf.Relation, Table: leaf.Table, Columns: leaf.Columns}}
	place := p.addTID(scan)
	if place == nil {
		return nil
	}
	sorted = append(sorted, place)
	scan.Wanted = expr.Slots(sorted...)

	sort := p.sort(project(scan, sorted), sorted, keys)
	refetch.Step = Step{kept, sort.Cost + kept*orderedRowCost}
	refetch.Leaves[0].Step, refetch.Leaves[0].Chosen = refetch.Step, sort
	return project(refetch, targets)
}

// addTID makes a scan with one leaf give ctid too, and returns that column. After a failure it returns nil.
func (s *statement) addTID(scan *Scan) *expr.Expr {
	ctid, err := scan.Relation.Column("ctid")
	s.fail(err)
	if err != nil {
		return nil
	}
	leaf, place := scan.Leaves[0], expr.New(expr.Column, ctid.Type)
	place.Name = ctid.Name
	if leaf.Ordered != nil {
		leaf.Ordered.Covering = nil
	}
	place.Slot = slices.Index(leaf.Columns, ctid.Number)
	if place.Slot < 0 {
		place.Slot = len(leaf.Columns)
		scan.Columns, leaf.Columns = append(scan.Columns, ctid), append(leaf.Columns, ctid.Number)
	}
	scan.Wanted = union(scan.Wanted, []int{place.Slot})
	return place
}

package plan

import (
	"slices"

	"github.com/pgsift/pgsift/internal/sql/expr"
)

// sortThenFetch plans a sort of which OFFSET and LIMIT keep little: it sorts only
// the keys and TIDs, and then fetches the rows that are kept. The pages are
// mapped, so the other rows' columns need never be decoded, detoasted or copied.
// It returns nil if that would not pay.
func (p *planner) sortThenFetch(source Node, targets []*expr.Expr) (Node, error) {
	scan, isScan := source.(*Scan)
	if !isScan || len(scan.Leaves) != 1 || p.query.Distinct {
		return nil, nil
	}
	keys := p.sortKeys(targets)
	sorted := make([]*expr.Expr, len(keys))
	for i, key := range keys {
		sorted[i] = key.Expr
	}
	// The TID takes the place of one column.
	spared := float64(len(scan.Wanted) - len(expr.Slots(sorted...)) - 1)
	kept := p.rowsAfterLimit(scan)
	if kept*orderedRowCost >= scan.Rows*spared*sortColumnCost {
		return nil, nil
	}
	ctid, err := scan.From.Relation.Column("ctid")
	if err != nil {
		return nil, err
	}
	leaf, fetched := scan.Leaves[0], *scan.From
	refetch := &Scan{From: &fetched, Wanted: scan.Wanted}
	refetch.Leaves = []*Leaf{{Relation: leaf.Relation, Table: leaf.Table, Columns: leaf.Columns}}

	place := expr.New(expr.Column, ctid.Type)
	place.Name = ctid.Name
	if place.Slot = slices.Index(leaf.Columns, ctid.Number); place.Slot < 0 {
		place.Slot = len(leaf.Columns)
		scan.From.Columns, leaf.Columns = append(scan.From.Columns, ctid), append(leaf.Columns, ctid.Number)
	}
	sorted = append(sorted, place)
	scan.Wanted = expr.Slots(sorted...)

	sort := p.sort(project(scan, sorted), sorted, keys)
	refetch.Step = Step{kept, sort.Cost + kept*orderedRowCost}
	refetch.Leaves[0].Step, refetch.Leaves[0].Chosen = refetch.Step, sort
	return project(refetch, targets), nil
}

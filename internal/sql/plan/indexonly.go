package plan

import (
	"slices"

	"github.com/pgsift/pgsift/internal/access/btree"
	"github.com/pgsift/pgsift/internal/catalog"
	"github.com/pgsift/pgsift/internal/sql/expr"
	"github.com/pgsift/pgsift/internal/value/types"
)

// storedColumn returns which of an index's columns has the very values of a slot, or -1.
func (t *table) storedColumn(index *catalog.Index, slot int) int {
	own := t.columns[slot]
	at := slices.IndexFunc(index.Keys, func(k catalog.IndexKey) bool { return k.Column == own.Number })
	if included := slices.Index(index.Included, own.Number); at < 0 && included >= 0 {
		at = len(index.Keys) + included
	}
	// Deduplication has taken equal values of these for the same, though they print differently.
	mayDiffer := own.Type.Kind == types.Interval || own.Type.Kind == types.Bpchar && own.Modifier < 0
	if at < 0 || own.Number <= 0 || mayDiffer {
		return -1
	}
	if stored, err := index.Columns(); err != nil || at >= len(stored) || stored[at].Type != own.Type {
		return -1
	}
	return at
}

// covering returns an OrderedScan's Covering, which is nil if some column that is read has to come from the table.
func (t *table) covering(index *catalog.Index, conditions []*expr.Expr, proven []bool) []int {
	if !t.EnableIndexOnlyScan || !t.hasAll(index, t.scan.Wanted) {
		return nil
	}
	read := t.scan.Wanted
	for i, condition := range conditions {
		if !proven[i] {
			read = union(read, expr.Slots(condition))
		}
	}
	if !t.hasAll(index, read) {
		return nil
	}
	columns := make([]int, len(t.columns))
	for slot := range columns {
		columns[slot] = -1
		if slices.Contains(read, slot) {
			columns[slot] = t.storedColumn(index, slot)
		}
	}
	return columns
}

func (t *table) hasAll(index *catalog.Index, slots []int) bool {
	return !slices.ContainsFunc(slots, func(slot int) bool { return t.storedColumn(index, slot) < 0 })
}

// mayPayToCover reports whether a relation that is read whole is large enough to look for an index that has its columns.
func (t *table) mayPayToCover(relation *catalog.Relation) bool {
	const fewestPages = 256
	return t.scan.AnyOrder && (relation.EstimatedPages >= fewestPages || !t.EnableSeqScan)
}

// indexOnlyInstead returns the cheapest scan of an index alone, in no particular order, if that beats a leaf. Otherwise it returns the leaf.
func (t *table) indexOnlyInstead(best *Leaf, conditions []*expr.Expr) *Leaf {
	if !t.scan.AnyOrder || !t.EnableIndexScan || !t.EnableIndexOnlyScan {
		return best
	}
	for _, index := range t.indexes {
		if index.Method != catalog.BTreeMethod || !t.hasAll(index, t.scan.Wanted) {
			continue
		}
		// A query must not fail on an index that it can do without.
		s, err := t.searchBTree(index, conditions)
		if err != nil {
			continue
		}
		proven := marks(s.proven, len(conditions))
		ordered := &OrderedScan{Index: index, Tree: s.tree, Search: btree.Search{Keys: s.wanted}, Limit: NoLimit, AnyOrder: true}
		ordered.Covering = t.covering(index, conditions, proven)
		if ordered.Covering == nil {
			continue
		}
		found, cost := t.estimateBTree(index, &s)
		cost += t.indexOnlyCost(ordered, found) + t.testCost(proven, found*t.rows, best.Rows)
		// That of decoding is added to every leaf.
		cost -= best.Rows * t.decodeCost(t.scan.Wanted)
		if cost < best.Cost {
			ordered.Conditions, ordered.IsDense = pick(conditions, s.used), found*t.rows >= t.pages
			best = &Leaf{Step: Step{best.Rows, cost}, Relation: t.relation, Table: t.heap, Columns: best.Columns, Ordered: ordered, Proven: proven}
		}
	}
	return best
}

// indexOnlyCost returns what a share of the rows costs beyond the search, whose estimate has each TID go into a bitmap.
func (t *table) indexOnlyCost(o *OrderedScan, found float64) float64 {
	perPage, perRow := indexOnlyPageCost, visibleRowCost+(1-t.heap.MappedShare())*uncertainRowCost
	for slot, column := range o.Covering {
		switch {
		case column < 0:
		case t.columns[slot].Type.Kind.InWord():
			perPage += indexOnlyPageCost
		default:
			perPage += 4 * indexOnlyPageCost
		}
	}
	pages := found * float64(o.Tree.Pages.Blocks())
	return pages*perPage + found*t.rows*(perRow-tidCost) + t.pageShare(found, 0)*t.pages*flagPageCost
}

// skipOffset has the scan of an index pass over an OFFSET's rows without fetching them, if no condition needs that. It reports whether it does.
func skipOffset(input Node, offset int64) bool {
	scan, isScan := input.(*Scan)
	if !isScan || offset == 0 || scan.Keys != nil || !scan.isInOrder() {
		return false
	}
	leaf := scan.Leaves[0]
	if leaf.Ordered.Ties != nil || len(leaf.Proven) < len(scan.Conditions) || slices.Contains(leaf.Proven, false) {
		return false
	}
	leaf.Ordered.Offset, leaf.Ordered.IsDense = offset, offset >= int64(leaf.Table.Pages.Blocks())
	if leaf.Ordered.Limit != NoLimit {
		leaf.Ordered.Limit -= offset
	}
	return true
}

package plan

import (
	"bytes"
	"slices"

	"github.com/pgsift/pgsift/internal/access/btree"
	"github.com/pgsift/pgsift/internal/access/keyset"
	"github.com/pgsift/pgsift/internal/base/slice"
	"github.com/pgsift/pgsift/internal/catalog"
	"github.com/pgsift/pgsift/internal/sql/expr"
	"github.com/pgsift/pgsift/internal/sql/grouping"
	"github.com/pgsift/pgsift/internal/value/types"
)

// wantedOrder says that only the first rows in some order matter.
type wantedOrder struct {
	keys  []expr.SortKey
	limit int64
	// skipNulls is set if rows with a NULL first key do not count, wherever they would sort.
	skipNulls bool
}

// wantedOrder returns the query's ORDER BY, if an index could give it.
func (p *planner) wantedOrder(keys []expr.SortKey) []wantedOrder {
	if len(keys) == 0 {
		return nil
	}
	return []wantedOrder{{keys: keys, limit: p.enough()}}
}

// extremes returns an order for each aggregate, if all are min or max of a
// column. The first row of each order is then all that they need to see.
func extremes(aggregates []*expr.Aggregate, calls []grouping.Aggregate) (orders []wantedOrder) {
	for i, a := range aggregates {
		if !isExtreme(a) {
			return nil
		}
		// Among equals that print differently, such as 1.0 and 1.00, the choice depends on seeing all.
		if !a.Implementation.Mergeable(calls[i].Site) && !hasFixedForm(a.Args[0]) {
			return nil
		}
		orders = append(orders, wantedOrder{[]expr.SortKey{{Expr: a.Args[0], Descending: a.Function.Is("max")}}, 1, true})
	}
	return orders
}

func isExtreme(a *expr.Aggregate) bool {
	return a.Function.Is("min", "max") && a.Filter == nil && a.Order == nil && slotOf(a.Args[0]) >= 0
}

// hasFixedForm reports whether equal values of e print alike because of its declared scale or width, or of how it is computed.
func hasFixedForm(e *expr.Expr) bool {
	switch {
	case e.Type.Kind == types.Bpchar:
		return e.Op == expr.Column && e.Modifier > 0 && e.Collation != nil && e.Collation.Deterministic()
	case e.Type.Kind != types.Numeric:
		return false
	case e.Op == expr.Const:
		return true
	case e.Op == expr.Column:
		return e.Modifier > 0
	case e.Op != expr.Function:
		return false
	case e.Call.Implementation.Exact != 0:
		return slice.All(e.Args, func(arg *expr.Expr) bool { return arg.Type.Kind.InWord() || hasFixedForm(arg) })
	case e.Call.Function.Is("round", "trunc", "floor", "ceil", "ceiling"):
		return slice.All(e.Args[1:], isConstant)
	}
	// Each field has a scale of its own, but for the Julian day, which is a quotient.
	return e.Call.Function.Is("extract") && isConstant(e.Args[0]) && bytes.IndexAny(e.Args[0].Value.Bytes, "jJ") != 0
}

// orderedInstead returns an ordered index scan for each of orders if those beat a leaf, else the leaf.
func (t *table) orderedInstead(leaf *Leaf, conditions []*expr.Expr, orders []wantedOrder) ([]*Leaf, error) {
	toBeat := leaf.Cost + leaf.Rows*sortRowCost
	if len(orders) == 1 && orders[0].limit == NoLimit && len(orders[0].keys) > 0 && followsLocale(orders[0].keys[0].Expr) {
		toBeat += leaf.Rows * localeKeyCost
	}
	if !t.EnableSort || t.mustFollowIndex {
		toBeat += disabledCost
	}
	if len(orders) == 0 && leaf.Cost >= disabledCost && !t.needsHeapOrder {
		orders = []wantedOrder{{limit: NoLimit}} // Any order will do, as the only method that is left on.
	}
	if !t.EnableIndexScan || len(orders) == 0 {
		return []*Leaf{leaf}, nil
	}
	var leaves []*Leaf
	for _, order := range orders {
		var best *Leaf
		for _, index := range t.indexes {
			candidate, err := t.orderedScan(index, conditions, order, leaf.Rows)
			if err != nil {
				return nil, InIndex(index, err)
			}
			if candidate != nil && (best == nil || candidate.Cost < best.Cost) {
				best = candidate
			}
		}
		if best == nil || best.Cost >= toBeat {
			return []*Leaf{leaf}, nil
		}
		leaves, toBeat = append(leaves, best), toBeat-best.Cost
	}
	return leaves, nil
}

func followsLocale(e *expr.Expr) bool { return e.Collation != nil && !e.Collation.Bytewise() }

// orderedScan returns the scan of an index that gives an order, or nil. passing is how many rows pass the conditions.
func (t *table) orderedScan(index *catalog.Index, conditions []*expr.Expr, order wantedOrder, passing float64) (*Leaf, error) {
	isFirstKey := func(k catalog.IndexKey) bool {
		slot := t.slotOfColumn(k.Column)
		return k.Column == 0 || slot >= 0 && (len(order.keys) == 0 || slot == slotOf(order.keys[0].Expr))
	}
	if index.Method != catalog.BTreeMethod || !slices.ContainsFunc(index.Keys, isFirstKey) {
		return nil, nil
	}
	s, err := t.searchBTree(index, conditions)
	if err != nil {
		return nil, err
	}
	backward, given := s.direction(order)
	isPartial := len(given) < len(order.keys)
	if len(given)+len(s.used) == 0 || isPartial && (!t.scan.MayTie || len(given) == 0 || slices.ContainsFunc(given, func(i int) bool { return s.keys[i].slot < 0 })) {
		return nil, nil
	}
	ordered := &OrderedScan{Index: index, Tree: s.tree, Search: btree.Search{Keys: s.wanted, Backward: backward}, Limit: order.limit}
	proven := marks(s.proven, len(conditions))
	ordered.Conditions, ordered.Covering = pick(conditions, s.used), t.covering(index, conditions, proven)
	found, cost := t.estimateBTree(index, &s)
	clustered := 0.0
	if s.keys[0] != nil {
		clustered = t.distribution(s.keys[0].slot).Clustered()
	}
	fetching := found * t.rows * (clustered*clusteredRowCost + (1-clustered)*orderedRowCost)
	isDense := order.limit == NoLimit && found*t.rows >= t.pages
	switch {
	case ordered.IsIndexOnly():
		fetching, ordered.IsDense = min(fetching, t.indexOnlyCost(ordered, found)), isDense
	case isDense && clustered < 0.5 && t.pages <= cachedPages:
		fetching, ordered.IsDense = found*t.rows*clusteredRowCost+t.pages*scatteredPageCost, true
	}
	cost += fetching
	enough := float64(order.limit)
	if isPartial {
		ordered.Limit, ordered.Ties = NoLimit, &Ties{Rows: order.limit}
		tied := passing
		for _, i := range given {
			ordered.Ties.Keys = append(ordered.Ties.Keys, TieKey{s.keys[i].slot, s.keys[i].compare})
			tied *= min(t.distribution(s.keys[i].slot).Commonest(s.wanted[i].Null)/t.share(s.wanted[i], s.keys[i]), 1)
		}
		enough += tied
	}
	if order.limit != NoLimit && enough < passing {
		cost, passing = descentCost+cost*enough/passing, enough
	}
	leaf := t.newLeaf(passing, cost, true)
	leaf.Proven, leaf.Ordered = proven, ordered
	return leaf, nil
}

// direction returns the key columns by which the search gives an order, or the start of it, and which
// way it must then go. Key columns that are pinned to one value may stand anywhere between.
func (s *btreeSearch) direction(order wantedOrder) (backward bool, given []int) {
	next := 0
	for i, wanted := range order.keys {
		for next < s.tree.Ordered && s.isPinned(next) && !s.keys[next].isColumn(wanted.Expr) {
			next++
		}
		if next == s.tree.Ordered {
			break
		}
		key, column := s.keys[next], &s.tree.Columns[next]
		if key == nil || !key.isColumn(wanted.Expr) || !key.sortsAs(wanted.Expr.Collation) {
			break
		}
		if i == 0 {
			backward = column.Descending != wanted.Descending
		}
		if order.skipNulls {
			s.wanted[next] = keyset.Intersect(s.wanted[next], keyset.NotNull(), key.compare)
		}
		nullsAgree := !s.wanted[next].Null || (column.NullsFirst != wanted.NullsFirst) == backward
		if !nullsAgree || (column.Descending != wanted.Descending) != backward {
			break
		}
		given, next = append(given, next), next+1
	}
	return backward, given
}

package plan

import (
	"slices"

	"github.com/pgsift/pgsift/internal/base/slice"
	"github.com/pgsift/pgsift/internal/catalog"
	"github.com/pgsift/pgsift/internal/sql/expr"
	"github.com/pgsift/pgsift/internal/sql/logical"
	"github.com/pgsift/pgsift/internal/sql/window"
)

// Grouping, DISTINCT and windows need rows with equal keys together. Hashing or sorting does that only after reading
// everything. If an index gives at least the first key, each can instead hand on its rows as they come, and a LIMIT stops it:
//
//	Limit                        Limit
//	  Sort by k                    GroupAggregate by k
//	    HashAggregate by k   =>      Index Scan on k
//	      Seq Scan

// orderMargin is how much cheaper a plan that follows an index must look, since the rows that pass may all lie late in its order.
const orderMargin = 3

// requiredOrder is the order in which a level's steps need its rows.
type requiredOrder struct {
	keys []expr.SortKey
	// share is how much of the rows will be read.
	share float64
	// unmet is set once it has turned out that no index gives it.
	unmet bool
}

// streamedInstead returns a plan for a query level that follows an index, if that beats the given one. Otherwise it returns that.
func (p *planner) streamedInstead(q *logical.Select, whole Node) Node {
	share := 1.0
	if p.limit != NoLimit {
		share = min(float64(p.enough())/max(rowsBeforeLimit(whole), 1), 1)
	}
	if orderMargin*share >= 1 && p.EnableSort || !p.EnableIndexScan || p.trials >= maxTrials || p.err != nil {
		return whole
	}
	targets := slice.Map(q.Targets, p.folded)
	if hasSets(targets) {
		return whole
	}
	streamed := p.streamed(q, targets, share)
	if streamed == nil || p.EnableSort && orderMargin*streamed.Estimate().Cost >= whole.Estimate().Cost {
		return whole
	}
	return streamed
}

func rowsBeforeLimit(node Node) float64 {
	switch n := node.(type) {
	case *Project:
		return rowsBeforeLimit(n.Input)
	case *Limit:
		return n.Input.Estimate().Rows
	case *Sort:
		return n.Input.Estimate().Rows
	}
	return node.Estimate().Rows
}

// streamed returns nil if the level has no step that an index's order can serve, or has several that need different ones.
func (p *planner) streamed(q *logical.Select, targets []*expr.Expr, share float64) Node {
	calls := collect(targets, func(e *expr.Expr) bool { return e.Op == expr.Windowed })
	isDistinct := q.Distinct || q.DistinctOn > 0
	switch {
	case q.Grouped && q.Sets == nil && len(calls) == 0 && !isDistinct:
		return p.streamedGroups(q, targets, share)
	case !q.Grouped && len(calls) == 0 && isDistinct:
		return p.streamedDistinct(q, targets, share)
	case !q.Grouped && len(calls) > 0 && !isDistinct && slice.All(calls, func(e *expr.Expr) bool { return expr.SameWindow(e, calls[0]) }):
		return p.streamedWindow(q, targets, calls, share)
	}
	return nil
}

func (p *planner) streamedGroups(q *logical.Select, targets []*expr.Expr, share float64) Node {
	sources, results := slice.Map(q.GroupBy, p.folded), p.columns(q.KeySlots)
	final := sortKeys(q, targets)
	for i, key := range final {
		final[i].Expr = nil
		if at := slices.IndexFunc(results, func(result *expr.Expr) bool { return expr.Equal(result, key.Expr) }); at >= 0 {
			final[i].Expr = sources[at]
		}
	}
	keys := p.bringingTogether(sources, final)
	below := p.requiring(keys, final, share)
	if below == nil {
		return nil
	}
	input := below.grouped(q, p.own(targets...))
	if below.required.unmet {
		return nil
	}
	return p.finishStreamed(q, input, targets, commonPrefix(keys, final))
}

func (p *planner) streamedDistinct(q *logical.Select, targets []*expr.Expr, share float64) Node {
	final := sortKeys(q, targets)
	keys, distinct := final, q.DistinctOn
	if q.Distinct {
		keys = p.bringingTogether(targets, final)
		distinct = len(keys)
	}
	below := p.requiring(keys, final, share)
	if below == nil {
		return nil
	}
	input, _ := below.source(q, p.own(targets...), nil)
	if below.required.unmet || commonPrefix(keys, final) < len(final) {
		return nil
	}
	carried := p.own(targets...)
	columns, slots, placed := p.withKeys(input, carried, keys[:distinct])
	input = rows{p.unique(columns, columns.Exprs, placed, keys), slots}
	return p.finishStreamed(q, input, targets, len(final))
}

func (p *planner) streamedWindow(q *logical.Select, targets, calls []*expr.Expr, share float64) Node {
	over, written, final := calls[0].Over, calls[0].Keys(), sortKeys(q, targets)
	keys := p.bringingTogether(written[:over.Partitions], final)
	for i, key := range over.Order {
		key.Expr = written[over.Partitions+i]
		keys = append(keys, key)
	}
	if readsWholePartition(calls) {
		share += 1 / p.groupCount(written[:over.Partitions], maxRows)
	}
	below := p.requiring(keys, final, min(share, 1))
	if below == nil {
		return nil
	}
	input, _ := below.source(q, p.own(targets...), nil)
	if below.required.unmet {
		return nil
	}
	input, targets = p.windows(input, targets, true)
	return p.finishStreamed(q, input, targets, commonPrefix(keys, final))
}

// readsWholePartition reports whether some calls that share a window have no result until a partition has ended.
func readsWholePartition(calls []*expr.Expr) bool {
	return slices.ContainsFunc(calls, func(e *expr.Expr) bool {
		over := e.Over
		if over.Function.Is("row_number", "rank", "dense_rank", "lag", "lead") {
			return false
		}
		return len(over.Order) == 0 || over.Frame.End.Kind == window.UnboundedFollowing || over.Function.Is("ntile", "percent_rank", "cume_dist")
	})
}

// finishStreamed plans ORDER BY and LIMIT over rows that are in the order of the first given keys.
func (p *planner) finishStreamed(q *logical.Select, input rows, targets []*expr.Expr, given int) Node {
	if given < len(q.OrderBy) {
		columns := p.compute(input, targets)
		sort := p.unlimited().sort(columns, columns.Exprs, sortKeys(q, columns.Exprs))
		sort.Presorted = given
		return p.limited(sort)
	}
	return project(p.limited(input.Node), p.localAll(targets, input.slots))
}

// bringingTogether returns an order under which rows that agree in some expressions are next to each other. It starts
// as a wanted order does, for as long as that has only those. It goes on as an index does, if one has any of them.
func (s *statement) bringingTogether(list []*expr.Expr, wanted []expr.SortKey) (keys []expr.SortKey) {
	for _, key := range wanted {
		if key.Expr == nil || expr.Index(list, key.Expr) < 0 {
			break
		}
		keys = append(keys, key)
	}
	list = slices.Clone(list)
	slices.SortStableFunc(list, func(a, b *expr.Expr) int { return s.indexPosition(a) - s.indexPosition(b) })
	for _, e := range list {
		if !slices.ContainsFunc(keys, func(key expr.SortKey) bool { return expr.Equal(key.Expr, e) }) {
			keys = append(keys, expr.SortKey{Expr: e})
		}
	}
	return keys
}

// unindexed is a position beyond the keys of any index.
const unindexed = 1 << 10

// indexPosition returns the earliest position that a table's column has among the keys of a B-tree, or unindexed.
func (s *statement) indexPosition(e *expr.Expr) int {
	from, column := s.bound.Source(unlabeled(e))
	if column == nil || len(from.Members) != 1 {
		return unindexed
	}
	position := unindexed
	indexes, _ := from.Members[0].Indexes() // A failure shows when they are used.
	for _, index := range indexes {
		at := slices.IndexFunc(index.Keys, func(key catalog.IndexKey) bool { return key.Column == column.Number })
		if at >= 0 && index.Method == catalog.BTreeMethod {
			position = min(position, at)
		}
	}
	return position
}

// commonPrefix returns how many first keys two orders share.
func commonPrefix(a, b []expr.SortKey) (n int) {
	for n < min(len(a), len(b)) && expr.Equal(a[n].Expr, b[n].Expr) && a[n].Descending == b[n].Descending && a[n].NullsFirst == b[n].NullsFirst {
		n++
	}
	return n
}

// requiring returns a planner whose source gives its rows in some order. It returns nil if no index
// could, or if that order does not even start as the query's final one does.
func (p *planner) requiring(keys, final []expr.SortKey, share float64) *planner {
	if len(keys) == 0 || len(final) > 0 && commonPrefix(keys, final) == 0 || p.indexPosition(keys[0].Expr) == unindexed ||
		slices.ContainsFunc(keys, func(key expr.SortKey) bool { return !p.isSortable(key.Expr) }) {
		return nil
	}
	p.trials++
	below := p.unlimited()
	below.required = &requiredOrder{keys: keys, share: share}
	return below
}

// isSortable reports whether e has an order, and may be computed once more to sort by.
func (s *statement) isSortable(e *expr.Expr) bool {
	_, err := e.Type.Comparer(s.orderCollation(e))
	return err == nil && isRepeatable(e) && !e.Has(expr.Windowed) && !e.Has(expr.SetCall)
}

// sourceInOrder plans some items so that their rows come in the required order. An index gives its first keys, and an incremental sort the rest.
func (p *planner) sourceInOrder(items []*logical.From, conditions []*expr.Expr, wanted []int) rows {
	keys := slices.Clip(p.required.keys)
	j := p.newJoiner(items, conditions, wanted)
	given := 0
	if p.err == nil {
		given = j.lead(keys, p.required.share)
	}
	p.required.unmet = given == 0
	if p.required.unmet {
		return rows{oneRow(), wanted}
	}
	input := j.joinAll((*joiner).nextInOrder)
	p.required.unmet = j.loopsUnwanted
	// Some aggregates must see one table's rows in heap order.
	if scan, isScan := input.Node.(*Scan); isScan && p.needsHeapOrder {
		place := p.addTID(scan)
		if place == nil {
			return input
		}
		column := p.newSlot(place)
		input.slots = append(input.slots, slices.Repeat([]int{noSlot}, len(scan.Columns)-len(input.slots))...)
		if input.slots[place.Slot] == noSlot {
			input.slots[place.Slot] = column.Slot
		} else {
			column = p.slots[input.slots[place.Slot]]
		}
		keys = append(keys, expr.SortKey{Expr: column})
	}
	if given == len(keys) {
		return input
	}
	columns, slots, placed := p.withKeys(input, wanted, keys)
	sort := p.sort(columns, columns.Exprs, placed)
	sort.Presorted = given
	return rows{sort, slots}
}

// streamDistinct lets a DISTINCT at the top of some steps give each row as soon as it has come, if only some are wanted.
func (p *planner) streamDistinct(node Node) {
	switch n := node.(type) {
	case *Project:
		p.streamDistinct(n.Input)
		n.Cost = min(n.Cost, n.Input.Estimate().Cost+n.Rows*computingCost(n.Exprs))
	case *Aggregate:
		share := float64(p.enough()) / max(n.Rows, 1)
		if n.Strategy == Hashed && len(n.Keys) > 0 && len(n.Config.Aggregates) == 0 && n.Config.Sets == nil && 2*share < 1 {
			n.Strategy, n.Cost, n.Config.InputRows = Streamed, n.Cost*share, 0
		}
	}
}

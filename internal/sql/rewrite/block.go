package rewrite

import (
	"slices"

	"github.com/pgsift/pgsift/internal/base/slice"
	"github.com/pgsift/pgsift/internal/sql/builtin"
	"github.com/pgsift/pgsift/internal/sql/expr"
	"github.com/pgsift/pgsift/internal/sql/logical"
)

// site is a place in a block's tree of joins.
type site struct {
	item **logical.From
	// filter is the highest clause whose conditions on the item's columns remove just its rows: WHERE, or the ON of a
	// join that has it on the right. It is nil for a side of a full join.
	filter **expr.Expr
	// nullable is set if an outer join may give NULLs for the item's columns.
	nullable bool
}

func root(q *logical.Select) site { return site{item: &q.From[0], filter: &q.Where} }

func (s site) from() *logical.From { return *s.item }

// join returns the join at the site if it is of a kind, or else nil.
func (s site) join(kind logical.JoinKind) *logical.Join {
	if join := s.from().Join; join != nil && join.Kind == kind {
		return join
	}
	return nil
}

func (s site) sides() (left, right site) {
	join := s.from().Join
	left, right = site{&join.Left, s.filter, s.nullable}, site{&join.Right, &join.On, true}
	switch join.Kind {
	case logical.InnerJoin:
		if s.filter == nil {
			left.filter = &join.On
		}
		right.filter, right.nullable = left.filter, s.nullable
	case logical.FullJoin:
		left.filter, left.nullable, right.filter = nil, true, nil
	case logical.SemiJoin, logical.AntiJoin:
		right.nullable = false
	default:
	}
	return left, right
}

// walk visits a site, and then those within whatever it then holds.
func (s site) walk(visit func(site)) {
	visit(s)
	if s.from().Join != nil {
		left, right := s.sides()
		left.walk(visit)
		right.walk(visit)
	}
}

// repeat takes a step at each site of a block, until that changes nothing there. It reports whether any did.
func repeat(q *logical.Select, step func(site) bool) (changed bool) {
	root(q).walk(func(s site) {
		for step(s) {
			changed = true
		}
	})
	return changed
}

// filters returns the site of all of FROM, and that of the right side of each left, semi or anti join.
func filters(q *logical.Select) []site {
	sites := []site{root(q)}
	root(q).walk(func(s site) {
		if join := s.from().Join; join != nil && join.Kind != logical.InnerJoin && join.Kind != logical.FullJoin {
			_, right := s.sides()
			sites = append(sites, right)
		}
	})
	return sites
}

func joined(kind logical.JoinKind, left, right *logical.From, on *expr.Expr) *logical.From {
	return &logical.From{Join: &logical.Join{Kind: kind, Left: left, Right: right, On: on}}
}

func product(items []*logical.From) *logical.From {
	f := items[0]
	for _, next := range items[1:] {
		f = joined(logical.InnerJoin, f, next, nil)
	}
	return f
}

// finishJoins finishes the joins among some items. While a block's rules run, only its other items are kept finished.
func finishJoins(items ...*logical.From) {
	for _, f := range items {
		if f.Join != nil {
			finishJoins(f.Join.Left, f.Join.Right)
			f.Finish()
		}
	}
}

// and joins lists of conditions. The first come first, since one may shield the next from a bad row.
func and(lists ...[]*expr.Expr) *expr.Expr { return expr.AllOf(slices.Concat(lists...)...) }

// changeReaders applies a change to all that may read the rows of a block's FROM, in its lateral items too.
func changeReaders(q *logical.Select, change logical.Change) {
	q.ChangeInputs(change)
	for _, f := range q.From {
		changeItem(f, change)
	}
}

func changeItem(f *logical.From, change logical.Change) {
	if f.Join == nil && len(f.Free) == 0 {
		return
	}
	f.Change(change)
	for _, child := range f.Children() {
		changeItem(child, change)
	}
}

// substitute makes a block read values in place of the columns with their slots.
func substitute(q *logical.Select, values map[int]*expr.Expr) {
	changeReaders(q, func(e *expr.Expr) *expr.Expr { return e.Substitute(values) })
	for _, f := range logical.Leaves(q.From...) {
		finishLateral(f)
	}
}

func finishLateral(f *logical.From) {
	if f.Join == nil && len(f.Free) == 0 {
		return
	}
	for _, child := range f.Children() {
		finishLateral(child)
	}
	f.Finish()
}

// uses counts, by slot, the places where a block reads its items' columns.
func uses(q *logical.Select) map[int]int {
	counts := map[int]int{}
	changeReaders(q, counting(counts))
	return counts
}

func counting(counts map[int]int) logical.Change {
	count := func(e *expr.Expr) {
		if e.Op == expr.Column {
			counts[e.Slot]++
		}
	}
	return logical.Visiting(func(e *expr.Expr) { e.Walk(count) })
}

// columnsRead returns, in order, those of an item's slots that a block reads.
func columnsRead(q *logical.Select, f *logical.From) (slots []int) {
	for slot := range uses(q) {
		if f.Has(slot) {
			slots = append(slots, slot)
		}
	}
	slices.Sort(slots)
	return slots
}

// outputValues returns what each of an item's columns is, given a value for each but the whole row.
func outputValues(f *logical.From, values []*expr.Expr) map[int]*expr.Expr {
	bySlot := make(map[int]*expr.Expr, f.End-f.Outputs)
	for slot := f.Outputs; slot < f.End-1; slot++ {
		bySlot[slot] = values[slot-f.Outputs]
	}
	for slot, value := range f.Computed {
		bySlot[slot] = value.Substitute(bySlot)
	}
	return bySlot
}

// derived returns an item with the rows of a new query, whose Names it sets. EXPLAIN shows its columns as what they are.
func (r *rewriter) derived(q *logical.Select, results int) *logical.From {
	q.Names = make([]string, results)
	finishJoins(q.From...)
	f := r.Subquery(q)
	for i := range q.Names {
		r.Slots[f.Outputs+i].Origin = q.Targets[i]
	}
	return f
}

// readsOnly reports whether e reads some columns of an item, and none of the rest of its block.
func readsOnly(e *expr.Expr, f *logical.From, q *logical.Select) bool {
	return logical.Reads(e, f.Has) && !logical.Reads(e, func(slot int) bool { return !f.Has(slot) && q.Has(slot) })
}

// onlyPicks reports whether a query's rows are some of those that it reads, one for one.
func onlyPicks(q *logical.Select) bool {
	return !q.Grouped && !q.Distinct && q.DistinctOn == 0 && slice.All(q.Targets, isPerRow)
}

func isLimited(q *logical.Select) bool { return q.Limit != nil || q.Offset != nil }

// needsInputOrder reports whether a block's result depends on the order in which FROM gives its rows.
func (r *rewriter) needsInputOrder(q *logical.Select, inOrder bool) bool {
	switch {
	case q.Grouped:
		return !slice.All(q.Aggregates, r.takesAnyOrder)
	case !slice.All(q.Targets, isPerRow):
		return true
	}
	return len(q.OrderBy) == 0 && (inOrder || isLimited(q))
}

func (r *rewriter) takesAnyOrder(result *expr.Expr) bool {
	a := result.Aggregate
	return a.Implementation.Mergeable(&builtin.Site{Args: expr.Types(a.Args), Result: a.Result, Collation: a.Collation, Style: r.Style})
}

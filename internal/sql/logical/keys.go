package logical

import (
	"slices"

	"github.com/pgsift/pgsift/internal/base/slice"
	"github.com/pgsift/pgsift/internal/catalog"
	"github.com/pgsift/pgsift/internal/sql/builtin"
	"github.com/pgsift/pgsift/internal/sql/expr"
	"github.com/pgsift/pgsift/internal/value/types"
)

// Facts says what holds for all rows of an item: its keys, and where it has no NULL. "No" is always a safe answer.
type Facts struct {
	// Constraints is clear where tables give rows that their constraints do not cover, such as deleted ones.
	Constraints bool
}

// holdFor reports whether a table's constraints cover the rows that an item reads. They do not cover its heirs.
func (facts Facts) holdFor(f *From) bool {
	return facts.Constraints && (f.Relation.Kind == catalog.PartitionedTable || len(f.Members) <= 1)
}

// IsUniqueKey reports whether some expressions include a table's whole primary key.
func (f *From) IsUniqueKey(list []*expr.Expr) (bool, error) {
	// A table under row security is a query that shows some of its rows.
	if f.Barrier && f.View == nil {
		var inner []*expr.Expr
		for _, e := range list {
			if e.Op == expr.Column && f.Has(e.Slot) && e.Slot < f.End-1 {
				inner = append(inner, f.Query.Targets[e.Slot-f.Outputs])
			}
		}
		return f.Query.From[0].IsUniqueKey(inner)
	}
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

// EqualIsIdentical reports whether no function can tell two equal values of e apart, as it can 1.0 and 1.00.
func EqualIsIdentical(e *expr.Expr) bool {
	switch kind := e.Type.Kind; {
	case !HasPlainEquality(e):
		return false
	case kind == types.Numeric || kind == types.Bpchar:
		return e.Op == expr.Column && e.Modifier > 0
	}
	return true
}

// HasPlainEquality reports whether every index and every grouping takes two equal values of e for equal.
func HasPlainEquality(e *expr.Expr) bool {
	switch kind := e.Type.Kind; {
	case e.Type.Base().OwnOrder || kind == types.Unsupported || kind == types.Float4 || kind == types.Float8 || kind == types.Void:
		return false
	case kind == types.Text || kind == types.Bpchar || kind == types.Name:
		return e.Collation != nil && e.Collation.Deterministic()
	default:
		return kind.InWord() || kind == types.Bytea || kind == types.UUID || kind == types.Numeric
	}
}

// IsInteger reports whether a type is one of those that all compare with each other exactly.
func IsInteger(t *types.Type) bool {
	return t.Kind == types.Int2 || t.Kind == types.Int4 || t.Kind == types.Int8
}

// IsPlainEquality reports whether e is true exactly when its two sides have one value, in the sense of HasPlainEquality.
func IsPlainEquality(e *expr.Expr) bool {
	if !IsComparison(e) || e.Call.Outcomes() != builtin.Equal || !slice.All(e.Args, HasPlainEquality) || e.IsVolatile() {
		return false
	}
	a, b := e.Args[0].Type, e.Args[1].Type
	isText := func(t *types.Type) bool { return t.Kind == types.Text || t.Kind == types.Name }
	return a.Base() == b.Base() || IsInteger(a) && IsInteger(b) || isText(a) && isText(b)
}

// Equated returns which side of a plain equality reads some columns, if the other reads none of them. Otherwise it returns -1.
func Equated(test *expr.Expr, has func(slot int) bool) int {
	if !IsPlainEquality(test) {
		return -1
	}
	switch first, second := Reads(test.Args[0], has), Reads(test.Args[1], has); {
	case first == second:
		return -1
	case first:
		return 0
	}
	return 1
}

// ColumnOf returns the slot of the column that e is, under any other name for its type, or -1.
func ColumnOf(e *expr.Expr) int {
	for e.Op == expr.Relabel && e.Type.Kind == e.Args[0].Type.Kind {
		e = e.Args[0]
	}
	if e.Op != expr.Column {
		return -1
	}
	return e.Slot
}

// MatchesOnce reports whether at most one of an item's rows passes some conditions, whatever the other columns that they read.
func (facts Facts) MatchesOnce(f *From, conditions []*expr.Expr) bool {
	var equated []int
	for _, test := range conditions {
		if side := Equated(test, f.Has); side >= 0 {
			equated = append(equated, ColumnOf(test.Args[side]))
		}
	}
	return facts.IsUnique(f, equated)
}

// IsUnique reports whether no two of an item's rows have equal values in all of some columns. A NULL equals nothing.
func (facts Facts) IsUnique(f *From, slots []int) bool {
	isGiven := func(output int) bool { return slices.Contains(slots, f.Outputs+output) }
	switch {
	case f.Join != nil:
		join := f.Join
		keepsLeft := join.Kind == SemiJoin || join.Kind == AntiJoin || join.Kind != FullJoin && facts.MatchesOnce(join.Right, join.On.Conjuncts())
		return keepsLeft && facts.IsUnique(join.Left, slots)
	case f.Relation != nil:
		return facts.hasUniqueIndex(f, slots)
	case f.Query != nil:
		return facts.isUniqueIn(f.Query, isGiven)
	case f.With != nil:
		return facts.isUniqueIn(f.With.Body.Query, isGiven)
	case f.Set != nil:
		return !f.Set.All && allBelow(len(f.Set.Columns[0]), isGiven)
	}
	return len(f.Rows) == 1
}

func allBelow(n int, test func(int) bool) bool {
	for i := range n {
		if !test(i) {
			return false
		}
	}
	return true
}

func (facts Facts) hasUniqueIndex(f *From, slots []int) bool {
	if len(slots) == 0 || !facts.holdFor(f) {
		return false
	}
	indexes, err := f.Relation.Indexes()
	isOpen := func(key catalog.IndexKey) bool {
		return key.Column == 0 || !catalog.IsBuiltin(key.Class.OID) || !slices.Contains(slots, f.SlotOf(key.Column))
	}
	return err == nil && slices.ContainsFunc(indexes, func(index *catalog.Index) bool {
		return index.Unique && index.Valid && index.Immediate && !index.Partial && !slices.ContainsFunc(index.Keys, isOpen)
	})
}

// isUniqueIn is IsUnique for those of a query's results that isGiven picks by position.
func (facts Facts) isUniqueIn(q *Select, isGiven func(int) bool) bool {
	isGivenKey := func(i int) bool { return q.OrderBy[i].Target < len(q.Names) && isGiven(q.OrderBy[i].Target) }
	switch {
	case q.Limit != nil && q.Limit.IsConst() && q.Limit.Value.Word <= 1 && !q.WithTies, q.Distinct && allBelow(len(q.Names), isGiven):
		return true
	case q.HasSets():
		return false
	case q.DistinctOn > 0 && allBelow(q.DistinctOn, isGivenKey):
		return true
	}
	var slots []int
	for i := range q.Names {
		if isGiven(i) {
			slots = append(slots, ColumnOf(q.Targets[i]))
		}
	}
	if q.Grouped {
		return q.Sets == nil && allBelow(len(q.KeySlots), func(i int) bool { return slices.Contains(slots, q.KeySlots[i]) })
	}
	return len(q.From) == 0 || len(q.From) == 1 && facts.IsUnique(q.From[0], slots)
}

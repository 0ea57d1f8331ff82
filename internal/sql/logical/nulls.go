package logical

import (
	"slices"

	"github.com/pgsift/pgsift/internal/base/slice"
	"github.com/pgsift/pgsift/internal/catalog"
	"github.com/pgsift/pgsift/internal/sql/expr"
	"github.com/pgsift/pgsift/internal/value/types"
)

// RejectsNulls reports whether a condition cannot be true once all of some columns are NULL.
func RejectsNulls(e *expr.Expr, isNull func(slot int) bool) bool {
	rejects := func(arg *expr.Expr) bool { return RejectsNulls(arg, isNull) }
	switch e.Op {
	case expr.And:
		return slices.ContainsFunc(e.Args, rejects)
	case expr.Or:
		return slice.All(e.Args, rejects)
	case expr.IsNotNull, expr.Any:
		return BecomesNull(e.Args[0], isNull)
	default:
		return BecomesNull(e, isNull)
	}
}

// BecomesNull reports whether e is NULL once all of some columns are.
func BecomesNull(e *expr.Expr, isNull func(slot int) bool) bool {
	if e.Op == expr.Column {
		return isNull(e.Slot)
	}
	strict := e.Op == expr.Function && e.Call.Function.Strict || e.Op == expr.Relabel || e.Op == expr.ViaText || e.Op == expr.Not
	return strict && slices.ContainsFunc(e.Args, func(arg *expr.Expr) bool { return BecomesNull(arg, isNull) })
}

// NeverNull reports whether e has a value in each row of the join of some items.
func (facts Facts) NeverNull(e *expr.Expr, items ...*From) bool {
	hasValue := func(arg *expr.Expr) bool { return facts.NeverNull(arg, items...) }
	switch e.Op {
	case expr.Const:
		return !e.Value.Null
	case expr.Column:
		return slices.ContainsFunc(items, func(f *From) bool { return facts.columnNeverNull(f, e.Slot) })
	case expr.IsNull, expr.IsNotNull:
		return true
	case expr.Coalesce:
		return slices.ContainsFunc(e.Args, hasValue)
	case expr.Relabel, expr.And, expr.Or, expr.Not:
		return slice.All(e.Args, hasValue)
	case expr.Function:
		return IsComparison(e) && slice.All(e.Args, hasValue)
	default:
		return false
	}
}

func (facts Facts) columnNeverNull(f *From, slot int) bool {
	if !f.Has(slot) || f.Computed[slot] != nil {
		return false
	}
	switch {
	case f.Join != nil:
		kind := f.Join.Kind
		return kind != FullJoin && facts.columnNeverNull(f.Join.Left, slot) || kind == InnerJoin && facts.columnNeverNull(f.Join.Right, slot)
	case f.Relation != nil:
		return f.Columns[slot].NotNull && facts.holdFor(f) && notNullsAreValid(f.Relation)
	case f.Query != nil:
		return facts.targetNeverNull(f.Query, f.Query.Targets[slot-f.Outputs])
	case f.Set != nil:
		set, i := f.Set, slot-f.Outputs
		return facts.NeverNull(set.Columns[0][i], set.Arms[0]) && facts.NeverNull(set.Columns[1][i], set.Arms[1])
	}
	return false
}

func (facts Facts) targetNeverNull(q *Select, target *expr.Expr) bool {
	if !q.Grouped {
		return facts.NeverNull(target, q.From...)
	}
	key := slices.Index(q.KeySlots, target.Slot)
	return target.Op == expr.Column && key >= 0 && q.IsInEverySet(key) && facts.NeverNull(q.GroupBy[key], q.From...)
}

// notNullsAreValid is false if one was added as NOT VALID, which sets attnotnull over rows that break it.
func notNullsAreValid(relation *catalog.Relation) bool {
	reader := catalog.Reader{DB: relation.Database()}
	isInvalid := func(row *catalog.ConstraintForm) bool { return row.Contype == 'n' && !row.Convalidated }
	return !slices.ContainsFunc(reader.ConstraintsOn(relation.OID), isInvalid) && reader.Err() == nil
}

// IsComparison reports whether e is one of PostgreSQL's own B-tree operators over values that have no
// parts. It cannot fail, and is NULL only for a NULL.
func IsComparison(e *expr.Expr) bool {
	if e.Op != expr.Function || len(e.Args) != 2 || e.Call.Outcomes() == 0 || !e.Call.Function.Own {
		return false
	}
	kind := e.Args[0].Type.Kind
	return kind.InWord() || kind >= types.Text && kind <= types.Numeric || kind == types.CIText
}

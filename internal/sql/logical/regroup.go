package logical

import (
	"slices"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/catalog"
	"github.com/pgsift/pgsift/internal/sql/expr"
	"github.com/pgsift/pgsift/internal/value/types"
)

// Regroup completes a Grouped query that has its GroupBy, Sets and Aggregates, and whose Targets and Having are as SQL
// has them: over the columns of From, with Result and Grouping nodes. It makes them read the output of grouping.
func (b *Builder) Regroup(q *Select, db *catalog.Database) (err error) {
	q.filterEarly()
	written := len(q.GroupBy)
	slotFor := func(e *expr.Expr) int {
		if e.Op == expr.Column && q.Has(e.Slot) {
			return e.Slot
		}
		return b.NewSlot(e).Slot
	}
	for _, key := range q.GroupBy {
		q.KeySlots = append(q.KeySlots, slotFor(key))
	}
	for _, result := range q.Aggregates {
		q.ResultSlots = append(q.ResultSlots, slotFor(result))
	}
	overGroups := func(e *expr.Expr) *expr.Expr {
		switch i := expr.Index(q.GroupBy[:written], e); {
		case i >= 0:
			return e.AsColumn(q.KeySlots[i])
		case e.Op == expr.Result:
			return e.AsColumn(q.ResultSlots[expr.Index(q.Aggregates, e)])
		case e.Op == expr.Grouping && err == nil:
			var mask *expr.Expr
			mask, err = b.mask(q, q.GroupBy[:written], e)
			return mask
		case e.Op == expr.Column && err == nil && q.Has(e.Slot):
			err = b.dependentColumn(q, written, e, db)
		}
		return nil
	}
	for i, target := range q.Targets {
		q.Targets[i] = target.Replace(overGroups)
	}
	if q.Having != nil {
		q.Having = q.Having.Replace(overGroups)
	}
	return err
}

// filterEarly adds to WHERE those conditions of HAVING that need no aggregate. PostgreSQL
// does too, which shows when they tell equal keys apart, or shield an aggregate from a bad row.
func (q *Select) filterEarly() {
	early := slices.DeleteFunc(q.Having.Conjuncts(), func(e *expr.Expr) bool {
		return e.Has(expr.Result) || e.Has(expr.Grouping) || e.Has(expr.Subquery) || e.IsVolatile()
	})
	if len(early) > 0 && len(q.GroupBy) > 0 && q.Sets == nil {
		q.Where = expr.AllOf(append(q.Where.Conjuncts(), early...)...)
	}
}

// IsInEverySet reports whether no grouping set leaves out one of GroupBy.
func (q *Select) IsInEverySet(key int) bool {
	return !slices.ContainsFunc(q.Sets, func(set []int) bool { return !slices.Contains(set, key) })
}

func groupingError(e *expr.Expr, format string, args ...any) error {
	err := sqlstate.Errorf(sqlstate.GroupingError, format, args...)
	err.Position = e.Position
	return err
}

// mask returns what stands for a call of GROUPING after grouping.
func (b *Builder) mask(q *Select, keys []*expr.Expr, call *expr.Expr) (*expr.Expr, error) {
	positions := make([]int, len(call.Args))
	for i, arg := range call.Args {
		positions[i] = expr.Index(keys, arg)
		if positions[i] < 0 {
			return nil, groupingError(arg, "arguments to GROUPING must be grouping expressions of the associated query level")
		}
	}
	if q.Sets == nil {
		return call.AsConst(types.Element{}), nil
	}
	if q.Masks == nil {
		q.Masks = map[int][]int{}
	}
	column := b.NewSlot(call)
	q.Masks[column.Slot] = positions
	return column, nil
}

// dependentColumn lets a column be used ungrouped if its table's primary key is
// grouped. It has one value in each group, so it becomes one more key.
func (b *Builder) dependentColumn(q *Select, written int, column *expr.Expr, db *catalog.Database) error {
	if slices.Contains(q.KeySlots, column.Slot) {
		return nil
	}
	var always []*expr.Expr
	for i, key := range q.GroupBy[:written] {
		if q.IsInEverySet(i) {
			always = append(always, key)
		}
	}
	determined, err := b.ItemOf(column.Slot).IsUniqueKey(always)
	if err != nil {
		return err
	}
	if !determined {
		return groupingError(column, "column %q must appear in the GROUP BY clause or be used in an aggregate function", b.Slots[column.Slot].Table+"."+column.Name)
	}
	key := column
	if !column.Type.Kind.InWord() {
		// As plain bytes it needs no equality of its own, which json lacks.
		bytea, err := db.Type(types.ByteaOID)
		if err != nil {
			return err
		}
		key = expr.New(expr.Relabel, bytea, column)
	}
	for i, set := range q.Sets {
		q.Sets[i] = append(slices.Clip(set), len(q.GroupBy))
	}
	q.GroupBy, q.KeySlots = append(q.GroupBy, key), append(q.KeySlots, column.Slot)
	return nil
}

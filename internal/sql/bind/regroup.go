package bind

import (
	"slices"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/sql/expr"
	"github.com/pgsift/pgsift/internal/value/types"
)

// filterEarly adds to WHERE those conditions of HAVING that need no aggregate. PostgreSQL
// does too, which shows when they tell equal keys apart, or shield an aggregate from a bad row.
func (b *binder) filterEarly(s *Select) {
	early := slices.DeleteFunc(s.Having.Conjuncts(), func(e *expr.Expr) bool {
		return e.Has(expr.Result) || e.Has(expr.Grouping) || e.Has(expr.Subquery) || e.IsVolatile()
	})
	if len(early) > 0 && len(s.GroupBy) > 0 && s.Sets == nil {
		s.Where = b.condition(expr.And, append(s.Where.Conjuncts(), early...)...)
	}
}

// regroup rewrites the expressions that are computed after grouping, to read its output.
func (b *binder) regroup(s *Select) (err error) {
	written := len(s.GroupBy)
	slotFor := func(e *expr.Expr) int {
		if e.Op == expr.Column && b.scope.owns(e.Slot) {
			return e.Slot
		}
		return b.define(b.reserve(1), e).Slot
	}
	for _, key := range s.GroupBy {
		s.KeySlots = append(s.KeySlots, slotFor(key))
	}
	for _, result := range s.Aggregates {
		s.ResultSlots = append(s.ResultSlots, slotFor(result))
	}
	err = b.checkFractions(s)
	overGroups := func(e *expr.Expr) *expr.Expr {
		switch i := expr.Index(s.GroupBy[:written], e); {
		case i >= 0:
			return e.AsColumn(s.KeySlots[i])
		case e.Op == expr.Result:
			return e.AsColumn(s.ResultSlots[expr.Index(s.Aggregates, e)])
		case e.Op == expr.Grouping && err == nil:
			var mask *expr.Expr
			mask, err = b.mask(s, s.GroupBy[:written], e)
			return mask
		case e.Op == expr.Column && b.scope.owns(e.Slot) && err == nil:
			err = b.dependentColumn(s, written, e)
		}
		return nil
	}
	for i, target := range s.Targets {
		s.Targets[i] = target.Replace(overGroups)
	}
	if s.Having != nil {
		s.Having = s.Having.Replace(overGroups)
	}
	return err
}

// dependentColumn lets a column be used ungrouped if its table's primary key is
// grouped. It has one value in each group, so it becomes one more key.
func (b *binder) dependentColumn(s *Select, written int, column *expr.Expr) error {
	if slices.Contains(s.KeySlots, column.Slot) {
		return nil
	}
	var always []*expr.Expr
	for i, key := range s.GroupBy[:written] {
		if s.isInEverySet(i) {
			always = append(always, key)
		}
	}
	determined, err := itemOf(b.items, column.Slot).IsUniqueKey(always)
	if err != nil {
		return err
	}
	if !determined {
		return at(column.Position, sqlstate.Errorf(sqlstate.GroupingError,
			"column %q must appear in the GROUP BY clause or be used in an aggregate function", b.slots[column.Slot].Table+"."+column.Name))
	}
	key := column
	if !column.Type.Kind.InWord() {
		// As plain bytes it needs no equality of its own, which json lacks.
		bytea, err := b.DB.Type(types.ByteaOID)
		if err != nil {
			return err
		}
		key = expr.New(expr.Relabel, bytea, column)
	}
	for i, set := range s.Sets {
		s.Sets[i] = append(slices.Clip(set), len(s.GroupBy))
	}
	s.GroupBy, s.KeySlots = append(s.GroupBy, key), append(s.KeySlots, column.Slot)
	return nil
}

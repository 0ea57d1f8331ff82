package rewrite

import (
	"slices"

	"github.com/pgsift/pgsift/internal/base/slice"
	"github.com/pgsift/pgsift/internal/sql/expr"
	"github.com/pgsift/pgsift/internal/sql/logical"
)

// hoistConditions moves the conditions of inner joins, and those of semi joins that read only their left side, to the filter above.
func hoistConditions(q *logical.Select) {
	if len(q.From) == 0 {
		return
	}
	root(q).walk(func(s site) {
		join := s.from().Join
		if join == nil || join.On == nil || s.filter == nil {
			return
		}
		moved, kept := slice.Partition(join.On.Conjuncts(), func(e *expr.Expr) bool {
			return !e.IsVolatile() && (join.Kind == logical.InnerJoin || join.Kind == logical.SemiJoin && !logical.Reads(e, join.Right.Has))
		})
		if len(moved) > 0 {
			join.On, *s.filter = and(kept), and(moved, (*s.filter).Conjuncts())
		}
	})
}

// simplifyConditions computes the constants of WHERE and of each ON, and takes their common factors out.
func (r *rewriter) simplifyConditions(q *logical.Select) {
	q.Where = r.simplified(q.Where)
	if len(q.From) == 0 {
		return
	}
	root(q).walk(func(s site) {
		if join := s.from().Join; join != nil {
			join.On = r.simplified(join.On)
		}
	})
}

func (r *rewriter) simplified(clause *expr.Expr) *expr.Expr {
	if clause == nil {
		return nil
	}
	var conditions []*expr.Expr
	for _, e := range r.Fold(clause).Conjuncts() {
		switch {
		case e.IsConst() && e.Value.Word == 1:
		case e.Op == expr.Or && r.Off&FactorOr == 0:
			conditions = append(conditions, factorOr(e)...)
		default:
			conditions = append(conditions, e)
		}
	}
	return and(conditions)
}

// factorOr takes out of an OR what each of its arms requires, which may be a join's key.
//
//	WHERE a.k = b.k AND a.x = 1 OR a.k = b.k AND b.x = 2
//	=>
//	WHERE a.k = b.k AND (a.x = 1 OR b.x = 2)
func factorOr(or *expr.Expr) []*expr.Expr {
	arms := make([][]*expr.Expr, len(or.Args))
	for i, arm := range or.Args {
		arms[i] = arm.Conjuncts()
	}
	common, _ := slice.Partition(arms[0], func(test *expr.Expr) bool {
		lacks := func(arm []*expr.Expr) bool { return !holds(arm, test) }
		return !test.IsVolatile() && !slices.ContainsFunc(arms[1:], lacks)
	})
	if len(common) == 0 {
		return []*expr.Expr{or}
	}
	rest := make([]*expr.Expr, len(arms))
	for i, arm := range arms {
		_, own := slice.Partition(arm, func(test *expr.Expr) bool { return holds(common, test) })
		if len(own) == 0 {
			return common
		}
		rest[i] = and(own)
	}
	return append(common, or.WithArgs(rest))
}

// holds reports whether a test is among some conditions, if need be with the sides of an equality swapped.
func holds(conditions []*expr.Expr, test *expr.Expr) bool {
	return slices.ContainsFunc(conditions, func(e *expr.Expr) bool {
		return expr.Equal(e, test) || logical.IsPlainEquality(e) && logical.IsPlainEquality(test) &&
			expr.Equal(e.Args[0], test.Args[1]) && expr.Equal(e.Args[1], test.Args[0])
	})
}

// deriveFromOr gives a table the test that its rows must pass for any arm of an OR over several tables to hold.
//
//	WHERE a.x = 1 AND b.y = 2 OR a.x = 3 AND b.y = 4
//	=>
//	WHERE (a.x = 1 AND b.y = 2 OR a.x = 3 AND b.y = 4) AND (a.x = 1 OR a.x = 3) AND (b.y = 2 OR b.y = 4)
func deriveFromOr(q *logical.Select) (changed bool) {
	root(q).walk(func(s site) {
		f := s.from()
		if f.Join != nil || s.filter == nil {
			return
		}
		conditions := (*s.filter).Conjuncts()
		for _, e := range conditions {
			if e.Op != expr.Or || readsOnly(e, f, q) {
				continue
			}
			if implied := impliedFor(e, f, q); implied != nil && !holds(conditions, implied) {
				*s.filter, changed = and((*s.filter).Conjuncts(), []*expr.Expr{implied}), true
			}
		}
	})
	return changed
}

// impliedFor returns a test of one item's columns that follows from e, or nil.
func impliedFor(e *expr.Expr, f *logical.From, q *logical.Select) *expr.Expr {
	if readsOnly(e, f, q) && !e.IsVolatile() && !e.Has(expr.Subquery) {
		return e
	}
	if e.Op != expr.And && e.Op != expr.Or {
		return nil
	}
	parts := slice.Map(e.Args, func(arg *expr.Expr) *expr.Expr { return impliedFor(arg, f, q) })
	switch {
	case e.Op == expr.And:
		return and(parts)
	case slices.Contains(parts, nil):
		return nil
	}
	return e.WithArgs(parts)
}

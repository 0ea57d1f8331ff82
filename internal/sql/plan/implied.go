package plan

import (
	"slices"

	"github.com/pgsift/pgsift/internal/access/heap"
	"github.com/pgsift/pgsift/internal/sql/builtin"
	"github.com/pgsift/pgsift/internal/sql/expr"
	"github.com/pgsift/pgsift/internal/sql/logical"
	"github.com/pgsift/pgsift/internal/value/types"
)

// withCommonParts adds to some conditions what all the arms of an OR among them require, which may be a join's key.
func withCommonParts(conditions []*expr.Expr) []*expr.Expr {
	extended := slices.Clip(conditions)
	for _, e := range conditions {
		if e.Op != expr.Or {
			continue
		}
		common, _ := split(e.Args[0].Conjuncts(), func(test *expr.Expr) bool {
			return isRepeatable(test) && all(e.Args[1:], func(arm *expr.Expr) bool { return expr.Index(arm.Conjuncts(), test) >= 0 })
		})
		extended = append(extended, common...)
	}
	return extended
}

// narrowUnits gives units the conditions of their own that follow from those which join them.
func (j *joiner) narrowUnits() {
	for i, u := range j.units {
		joining := u.on
		for _, c := range j.pending {
			if u.kind == innerUnit && c.reads&(1<<i) != 0 {
				joining = append(joining, c.test)
			}
		}
		for _, test := range joining {
			if implied := j.implied(test, u); implied != nil {
				expr.Intern(&u.local, implied)
			}
		}
	}
}

// implied returns a test of one unit's rows that they must pass to meet a join's condition, or nil.
func (j *joiner) implied(test *expr.Expr, u *unit) *expr.Expr {
	if test.Op == expr.Or {
		arms := make([]*expr.Expr, len(test.Args))
		for i, arm := range test.Args {
			own, _ := split(arm.Conjuncts(), func(e *expr.Expr) bool { return all(j.own(e), u.has) && isRepeatable(e) && !e.Has(expr.Subquery) })
			if arms[i] = j.and(own...); arms[i] == nil {
				return nil
			}
		}
		return test.WithArgs(arms)
	}
	// A plain table gets the other side's keys at run time, and a second condition would only skew the estimates.
	if f := u.table(); f != nil && len(f.Members) == 1 {
		return nil
	}
	key, usable := joinKey(test, u.has, func(slot int) bool { return !u.has(slot) })
	if !usable {
		return nil
	}
	side := slices.IndexFunc(test.Args, func(arg *expr.Expr) bool { return !slices.ContainsFunc(expr.Slots(arg), u.has) })
	value := j.pinned(test.Args[side], key.Test.Call)
	if value == nil {
		return nil
	}
	args := slices.Clone(test.Args)
	args[side] = value
	return test.WithArgs(args)
}

// pinned returns the constant that an inner unit's conditions make e equal, as a call compares them, or nil.
func (j *joiner) pinned(e *expr.Expr, call *expr.Call) *expr.Expr {
	for _, u := range j.units {
		for _, test := range u.local {
			if u.kind != innerUnit || !isEquality(test) || test.Call.Collation != call.Collation || !expr.Equal(test.Args[0], e) {
				continue
			}
			value := test.Args[1]
			if value.IsConst() && (value.Type == e.Type || value.Type.Kind == types.Int4 && e.Type.Kind == types.Int8) {
				return e.AsConst(value.Value)
			}
		}
	}
	return nil
}

func isEquality(e *expr.Expr) bool {
	return e.Op == expr.Function && len(e.Args) == 2 && e.Call.Outcomes() == builtin.Equal
}

// dropIdleJoins leaves out each left join whose columns nobody reads, and which cannot repeat a row.
func (j *joiner) dropIdleJoins() {
	for i := len(j.parts) - 1; i > 0; i-- {
		parts, u := j.parts, j.parts[i].unit
		if u.kind != leftUnit || u.table() == nil {
			continue
		}
		j.parts = slices.Concat(parts[:i], parts[i+1:])
		if slices.ContainsFunc(j.stillRead(), u.has) || !j.matchesOnce(u.table(), u.on) {
			j.parts = parts
		}
	}
}

// matchesOnce reports whether some conditions equate all of a table's primary key with something else.
// Text does not count, since a collation can change its equality.
func (s *statement) matchesOnce(f *logical.From, conditions []*expr.Expr) bool {
	var equated []*expr.Expr
	for _, test := range conditions {
		if key, usable := joinKey(test, f.Has, func(slot int) bool { return !f.Has(slot) }); usable && key.Sides[0].Strength == expr.NotCollatable {
			equated = append(equated, key.Sides[0])
		}
	}
	unique, err := f.IsUniqueKey(equated)
	return unique && err == nil && s.Rows == heap.Live && !s.Salvage
}

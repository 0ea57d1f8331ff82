package rewrite

import (
	"maps"
	"math"
	"slices"

	"github.com/pgsift/pgsift/internal/sql/expr"
	"github.com/pgsift/pgsift/internal/sql/logical"
	"github.com/pgsift/pgsift/internal/value/types"
)

// pins has, by slot, a value that a column equals in each row that counts. The value reads none of the block's columns.
type pins map[int]*expr.Expr

// deriveEqualities hands a constant, or an outer column, across the equalities that join tables.
//
//	FROM a JOIN b ON b.k = a.k LEFT JOIN c ON c.k = b.k WHERE a.k = 7
//	=>
//	FROM a JOIN b ON b.k = 7 LEFT JOIN c ON c.k = b.k AND c.k = 7 WHERE a.k = 7
func (r *rewriter) deriveEqualities(q *logical.Select) (changed bool) {
	if q.From[0].Join == nil {
		return false
	}
	known := map[**expr.Expr]pins{}
	// derive gives a filter's own items the values that it, and the filter above, pin.
	derive := func(s site, above pins) {
		pinned := pins{}
		maps.Copy(pinned, above)
		conditions := (*s.filter).Conjuncts()
		if derived := pinned.spread(conditions, s.from(), q); !slices.Equal(derived, conditions) {
			*s.filter, changed = and(derived), true
		}
		known[s.filter] = pinned
	}
	derive(root(q), nil)
	root(q).walk(func(s site) {
		if join := s.from().Join; join != nil && join.Kind != logical.InnerJoin && join.Kind != logical.FullJoin {
			_, right := s.sides()
			derive(right, known[s.filter])
		}
	})
	return changed
}

// spread returns the conditions on an item with those that follow for its columns, and adds what they pin.
func (p pins) spread(conditions []*expr.Expr, f *logical.From, q *logical.Select) []*expr.Expr {
	conditions = slices.Clone(conditions)
	for _, test := range conditions {
		side := logical.Equated(test, q.Has)
		if side < 0 || test.Has(expr.Subquery) {
			continue
		}
		if slot := logical.ColumnOf(test.Args[side]); f.Has(slot) && p[slot] == nil && !mayFail(test) {
			p[slot] = test.Args[1-side]
		}
	}
	for again := len(p) > 0; again; {
		again = false
		for i, test := range conditions {
			derived, source := p.across(test, f)
			switch {
			case derived == nil:
				continue
			case f.Has(source) && !p[source].Has(expr.Column):
				// Both sides are now constant, and to keep the join's test would count it twice in an estimate.
				conditions[i] = derived
			default:
				conditions = append(conditions, derived)
			}
			again = true
			break
		}
	}
	return conditions
}

// across pins a column of f that a test equates with a pinned one. It returns the test of that, or nil, and the other's slot.
func (p pins) across(test *expr.Expr, f *logical.From) (derived *expr.Expr, source int) {
	if !logical.IsPlainEquality(test) {
		return nil, 0
	}
	for side, arg := range test.Args {
		source, target := logical.ColumnOf(arg), logical.ColumnOf(test.Args[1-side])
		if p[source] == nil || p[target] != nil || !f.Has(target) {
			continue
		}
		if value := asTypeOf(arg, p[source]); value != nil {
			args := slices.Clone(test.Args)
			args[side], p[target] = value, p[source]
			return test.WithArgs(args), source
		}
	}
	return nil, 0
}

var integerLimits = map[types.Kind]int64{types.Int2: math.MaxInt16, types.Int4: math.MaxInt32, types.Int8: math.MaxInt64}

// asTypeOf returns a value that equals e as one of e's type, or nil if it may not fit that.
func asTypeOf(e, value *expr.Expr) *expr.Expr {
	if value.Type.Base() == e.Type.Base() {
		return value
	}
	if !logical.IsInteger(e.Type) {
		return nil
	}
	switch limit := integerLimits[e.Type.Kind]; {
	case value.IsConst() && value.Value.Word <= limit && value.Value.Word >= -limit:
		return e.AsConst(value.Value)
	case integerLimits[value.Type.Kind] < limit:
		return expr.New(expr.Relabel, e.Type, value)
	}
	return nil
}

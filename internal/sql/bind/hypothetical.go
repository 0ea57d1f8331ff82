package bind

import (
	"cmp"
	"slices"

	"github.com/pgsift/pgsift/internal/catalog"
	"github.com/pgsift/pgsift/internal/format/nodetree"
	"github.com/pgsift/pgsift/internal/sql/builtin"
	"github.com/pgsift/pgsift/internal/sql/expr"
)

// A hypothetical-set aggregate ranks a row that is not there. Its arguments are that row's values, and then as many keys.

func isHypothetical(f *catalog.Function) bool {
	return f.IsAggregate && f.Is("rank", "dense_rank", "percent_rank", "cume_dist")
}

// hypotheticalArguments gives each value and its key one type.
func (b *binder) hypotheticalArguments(written []*expr.Expr) ([]*expr.Expr, error) {
	args, half := slices.Clone(written), len(written)/2
	for i := range half {
		pair, err := b.unify("WITHIN GROUP", []*expr.Expr{args[half+i], args[i]})
		if err != nil {
			return nil, err
		}
		args[half+i], args[i] = pair[0], pair[1]
	}
	return args, nil
}

// hypothesize gives a call its implementation, which depends on the order.
func (b *binder) hypothesize(a *expr.Aggregate) error {
	half := len(a.Order)
	if len(a.Args) != 2*half {
		return nodetree.ErrMalformed
	}
	keys := make([]builtin.RankKey, half)
	for i := range keys {
		value, order := a.Args[i], &a.Order[i]
		if err := checkRepeatable(a.Function.Name, value); err != nil {
			return err
		}
		both, err := b.node(expr.Coalesce, value.Type, a.Args[half+i], value)
		if err == nil {
			err = b.checkKey(both, true)
		}
		if err != nil {
			return err
		}
		key := expr.New(expr.Relabel, value.Type, a.Args[half+i])
		key.Collation, key.Strength = both.Collation, both.Strength
		order.Expr, a.Args[half+i] = key, key
		keys[i] = builtin.RankKey{Collation: cmp.Or(both.Collation, b.defaultCollation), Descending: order.Descending, NullsFirst: order.NullsFirst}
	}
	a.Implementation = builtin.Hypothetical(a.Function.Name, keys)
	a.Collation = b.defaultCollation
	// A dense rank is a rank among the different rows.
	a.Distinct = a.Function.Is("dense_rank")
	return nil
}

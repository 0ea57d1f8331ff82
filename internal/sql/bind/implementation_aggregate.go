package bind

import (
	"slices"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/catalog"
	"github.com/pgsift/pgsift/internal/sql/builtin"
	"github.com/pgsift/pgsift/internal/sql/eval"
	"github.com/pgsift/pgsift/internal/sql/expr"
	"github.com/pgsift/pgsift/internal/value/types"
)

// aggregateImplementation takes the arguments as f does, and the call's actual result type.
func (b *binder) aggregateImplementation(f *catalog.Function, args []*expr.Expr, result *types.Type) (builtin.Aggregate, error) {
	if implementation, built := builtin.LookupAggregate(f.Signature); built && f.Own {
		return implementation, nil
	}
	a, err := b.DB.Aggregate(f)
	if err != nil {
		return builtin.Aggregate{}, err
	}
	if f.Own {
		// A few are no more than a function that is built, applied to each row in turn.
		if t, err := b.transition(f, a, args, result); err == nil && a.Kind == catalog.AggKindNormal {
			return t.Aggregate(), nil
		}
		return builtin.Aggregate{}, notBuilt(f, "")
	}
	if a.Kind != catalog.AggKindNormal {
		return builtin.Aggregate{}, sqlstate.Unsupported("the user-defined ordered-set aggregate %s", f.Name)
	}
	twins, err := b.DB.BuiltinAggregatesLike(a)
	if err != nil {
		return builtin.Aggregate{}, err
	}
	for _, twin := range twins {
		if sameRepresentation(f, twin) || slices.ContainsFunc(twin.Args, isGeneric) && len(twin.Args) == len(f.Args) {
			return b.aggregateImplementation(twin, args, result)
		}
	}
	t, err := b.transition(f, a, args, result)
	if err != nil {
		return builtin.Aggregate{}, sqlstate.From(err).WithDetail("The aggregate %s needs it.", f.Name)
	}
	return t.Aggregate(), nil
}

// transition binds an aggregate's functions over its state, which is column 0, and its arguments, which follow.
func (b *binder) transition(f *catalog.Function, a *catalog.Aggregate, args []*expr.Expr, result *types.Type) (*eval.Transition, error) {
	d, _, err := b.deduce(f.Args, expr.Types(args))
	if err != nil {
		return nil, err
	}
	stateType, err := b.actual(d, a.State)
	if err != nil {
		return nil, err
	}
	// The functions run under the collation of the aggregate's arguments.
	state, err := b.node(expr.Column, stateType, args...)
	if err != nil {
		return nil, err
	}
	inputs := []*expr.Expr{state.AsColumn(0)}
	extras := slices.Clone(inputs)
	for i, arg := range args {
		inputs = append(inputs, arg.AsColumn(i+1))
		if a.FinalExtra {
			extras = append(extras, arg.AsConst(types.Element{Null: true}))
		}
	}
	t := &eval.Transition{Strict: a.Transition.Strict, Initial: types.Element{Null: true}, Final: inputs[0]}
	if a.Initial != nil {
		t.Initial.Null = false
		t.Initial.Datum, err = stateType.Parse(*a.Initial, types.NoModifier, b.Style)
		if err != nil {
			return nil, err
		}
	}
	t.Step, err = b.call(expr.Function, a.Transition, nil, stateType, inputs)
	if err == nil && a.Final != nil {
		t.Final, err = b.call(expr.Function, a.Final, nil, result, extras)
	}
	return t, err
}

package bind

import (
	"slices"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/catalog"
	"github.com/pgsift/pgsift/internal/sql/expr"
	"github.com/pgsift/pgsift/internal/value/types"
)

func setNotAllowed(e *expr.Expr, place string) error {
	if !e.Has(expr.SetCall) {
		return nil
	}
	return at(e.Position, sqlstate.Errorf(sqlstate.FeatureNotSupported, "set-returning functions are not allowed in %s", place))
}

// setCall binds a call of a function that returns rows. The node stands for its first column.
func (b *binder) setCall(f *catalog.Function, takes []*types.Type, result *types.Type, args, unconverted []*expr.Expr) (*expr.Expr, error) {
	implementation, err := b.setImplementation(f, result)
	if err != nil {
		return nil, err
	}
	set := &expr.Set{Implementation: implementation, Outputs: slices.Clone(f.Outputs)}
	if len(set.Outputs) == 0 {
		set.Outputs = []catalog.Output{{Type: result}}
	}
	for i, output := range f.Outputs {
		var err error
		if _, set.Outputs[i].Type, err = b.instantiate(takes, output.Type, unconverted); err != nil {
			return nil, err
		}
	}
	e, err := b.node(expr.SetCall, set.Outputs[0].Type, args...)
	if err != nil {
		return nil, err
	}
	e.Call, e.Set = &expr.Call{Function: f}, set
	e.Call.Collation, err = b.inputCollation(args...)
	return e, err
}

// setOutputs returns a node for each column of a set-returning call, and their names.
func (b *binder) setOutputs(call *expr.Expr) (columns []*expr.Expr, names []string, err error) {
	for i, output := range call.Set.Outputs {
		e, err := b.node(expr.SetCall, output.Type, call.Args...)
		if err != nil {
			return nil, nil, err
		}
		e.Call, e.Set, e.Slot = call.Call, call.Set, i
		columns, names = append(columns, e), append(names, output.Name)
	}
	return columns, names, nil
}

func (b *binder) functionValue(n *pg.FuncCall) (*expr.Expr, error) {
	e, err := b.functionCall(n)
	if err != nil {
		return nil, err
	}
	return b.asOneValue(e)
}

// asOneValue returns a call as a value, which is a record if the function gives several columns.
func (b *binder) asOneValue(call *expr.Expr) (*expr.Expr, error) {
	if call.Op != expr.SetCall || len(call.Set.Outputs) == 1 {
		return b.inlined(call), nil
	}
	columns, names, err := b.setOutputs(call)
	if err != nil {
		return nil, err
	}
	return b.anonymousRecord(names, columns)
}

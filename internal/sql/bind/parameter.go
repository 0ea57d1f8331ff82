package bind

import (
	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/sql/expr"
	"github.com/pgsift/pgsift/internal/value/types"
)

// maxParameters is as many as the protocol can carry.
const maxParameters = 1<<16 - 1

func (b *binder) parameter(n *pg.ParamRef) (*expr.Expr, error) {
	return b.parameterNumbered(int(n.GetNumber()))
}

func noParameter(number int) error {
	return sqlstate.Errorf(sqlstate.UndefinedParameter, "there is no parameter $%d", number)
}

func (b *binder) statementParameter(number int) (*expr.Expr, error) {
	if number < 1 || number > maxParameters || b.params == nil {
		return nil, noParameter(number)
	}
	b.params = append(b.params, make([]*types.Type, max(number-len(b.params), 0))...)
	t := b.params[number-1]
	if t == nil {
		t = b.unknownType
	}
	e, err := b.node(expr.Argument, t)
	if err == nil {
		e.Slot = number - 1
	}
	return e, err
}

// typeParameter gives a parameter that has no type yet the one that its place asks for.
func (b *binder) typeParameter(untyped *expr.Expr, to *types.Type) (*expr.Expr, error) {
	parameter := untyped
	for parameter.Op == expr.Relabel {
		parameter = parameter.Args[0]
	}
	if parameter.Op != expr.Argument {
		return nil, sqlstate.Errorf(sqlstate.InternalError, "failed to find conversion function from unknown to %s", typeName(to))
	}
	if earlier := b.params[parameter.Slot]; earlier != nil && earlier != to {
		return nil, sqlstate.Errorf(sqlstate.AmbiguousParameter, "inconsistent types deduced for parameter $%d", parameter.Slot+1).
			WithDetail("%s versus %s", typeName(earlier), typeName(to))
	}
	b.params[parameter.Slot] = to
	e, err := b.node(expr.Argument, to)
	if err != nil {
		return nil, err
	}
	e.Slot, e.Position = parameter.Slot, untyped.Position
	if untyped.Strength == expr.Explicit && to.Collation != 0 {
		e.Collation, e.Strength = untyped.Collation, expr.Explicit
	}
	return e, nil
}

func (b *binder) checkParameters() error {
	for i, t := range b.params {
		if t == nil {
			return sqlstate.Errorf(sqlstate.IndeterminateDatatype, "could not determine data type of parameter $%d", i+1)
		}
	}
	return nil
}

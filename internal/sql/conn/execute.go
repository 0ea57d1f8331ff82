package conn

import (
	"context"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/sql/query"
	"github.com/pgsift/pgsift/internal/value/types"
)

func selectOf(values []*pg.Node) *pg.SelectStmt {
	n := &pg.SelectStmt{Op: pg.SetOperation_SETOP_NONE, LimitOption: pg.LimitOption_LIMIT_OPTION_DEFAULT}
	for _, value := range values {
		n.TargetList = append(n.TargetList, pg.MakeResTargetNodeWithVal(value, -1))
	}
	return n
}

// resolveTypes returns the types that PREPARE lists, by binding a cast to each. The result is not nil.
func (c *Conn) resolveTypes(names []*pg.Node) ([]*types.Type, error) {
	env, err := c.environment()
	if err != nil {
		return nil, err
	}
	casts := make([]*pg.Node, len(names))
	for i, name := range names {
		null := &pg.Node{Node: &pg.Node_AConst{AConst: &pg.A_Const{Isnull: true, Location: -1}}}
		casts[i] = &pg.Node{Node: &pg.Node_TypeCast{TypeCast: &pg.TypeCast{Arg: null, TypeName: name.GetTypeName(), Location: -1}}}
	}
	q, err := query.Prepare(env, selectOf(casts), nil)
	if err != nil {
		return nil, err
	}
	resolved := make([]*types.Type, len(names))
	for i, column := range q.Columns {
		resolved[i] = column.Type
	}
	return resolved, nil
}

// resolveExecute returns the statement that an EXECUTE names, and the values of its arguments.
func (c *Conn) resolveExecute(ctx context.Context, env *query.Env, n *pg.ExecuteStmt) (*Prepared, []types.Element, error) {
	p, err := c.Statement(n.GetName())
	switch {
	case err != nil:
		return nil, nil, err
	case p.node.GetSelectStmt() == nil:
		return nil, nil, sqlstate.Unsupported("EXECUTE of a statement that is not a query")
	case len(p.Params) == 0:
		return p, nil, nil
	case len(n.GetParams()) != len(p.Params):
		return nil, nil, sqlstate.Errorf(sqlstate.SyntaxError, "wrong number of parameters for prepared statement %q", n.GetName()).
			WithDetail("Expected %d parameters but got %d.", len(p.Params), len(n.GetParams()))
	}
	args, err := query.Arguments(ctx, env, n.GetParams(), p.Params)
	return p, args, err
}

func (c *Conn) startPrepared(ctx context.Context, env *query.Env, outer *Portal, n *pg.ExecuteStmt) (producer, error) {
	p, args, err := c.resolveExecute(ctx, env, n)
	if err != nil {
		return nil, err
	}
	if err := checkSameTypes(outer.Columns, p.columns); err != nil {
		return nil, err
	}
	rows, err := c.start(ctx, env, p.query, args)
	return rows, withoutPosition(err)
}

package conn

import (
	"bytes"
	"cmp"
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

// castTo casts to a type by its full name, and so with no modifier.
func (c *Conn) castTo(value *pg.Node, to *types.Type) (*pg.Node, error) {
	schemaOID, err := c.db.TypeSchema(to.OID)
	if err != nil {
		return nil, err
	}
	schema, err := c.db.SchemaName(schemaOID)
	return castOf(value, &pg.TypeName{Names: []*pg.Node{pg.MakeStrNode(schema), pg.MakeStrNode(to.Name)}, Typemod: -1, Location: -1}), err
}

func castOf(value *pg.Node, to *pg.TypeName) *pg.Node {
	return &pg.Node{Node: &pg.Node_TypeCast{TypeCast: &pg.TypeCast{Arg: value, TypeName: to, Location: -1}}}
}

// resolveTypes returns the types that PREPARE lists, by binding a cast to each. The result is not nil,
// but holds nil for "unknown", which leaves the type to be inferred.
func (c *Conn) resolveTypes(names []*pg.Node) ([]*types.Type, error) {
	env, err := c.environment()
	if err != nil {
		return nil, err
	}
	casts := make([]*pg.Node, len(names))
	for i, name := range names {
		null := &pg.Node{Node: &pg.Node_AConst{AConst: &pg.A_Const{Isnull: true, Location: -1}}}
		casts[i] = castOf(null, name.GetTypeName())
	}
	q, err := query.Prepare(env, selectOf(casts), nil)
	if err != nil {
		return nil, err
	}
	declared := q.DeclaredTypes()
	for i, name := range names {
		// A select list gives an unknown value as text.
		parts := name.GetTypeName().GetNames()
		if declared[i].OID == types.TextOID && parts[len(parts)-1].GetString_().GetSval() == "unknown" {
			declared[i] = nil
		}
	}
	return declared, nil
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
	args, err := c.evaluate(ctx, env, n.GetParams(), p.Params)
	return p, args, err
}

// evaluate computes the arguments of an EXECUTE, as a query that casts each to its parameter's type.
func (c *Conn) evaluate(ctx context.Context, env *query.Env, values []*pg.Node, params []*types.Type) ([]types.Element, error) {
	given, err := query.Prepare(env, selectOf(values), nil)
	if err != nil {
		return nil, err
	}
	if len(given.Columns) != len(params) {
		return nil, sqlstate.Errorf(sqlstate.SyntaxError, "an argument of EXECUTE cannot stand for several columns")
	}
	casts := make([]*pg.Node, len(values))
	for i, value := range values {
		if casts[i], err = c.assignment(value, given.Columns[i].Type, params[i]); err != nil {
			return nil, err
		}
	}
	q, err := query.Prepare(env, selectOf(casts), nil)
	if err != nil {
		return nil, err
	}
	run, err := q.Start(ctx, env, nil)
	if err != nil {
		return nil, err
	}
	defer run.Close()
	rows, err := run.Next()
	if err != nil || len(rows) != 1 {
		return nil, cmp.Or(err, error(sqlstate.Unsupported("a set-returning function as an argument of EXECUTE")))
	}
	args := make([]types.Element, len(params))
	for i := range args {
		args[i] = run.Columns()[i].Element(rows[0])
		args[i].Bytes = bytes.Clone(args[i].Bytes)
	}
	return args, nil
}

// assignment returns the cast of a value to a parameter's type, unless that one must be asked for.
func (c *Conn) assignment(value *pg.Node, from, to *types.Type) (*pg.Node, error) {
	untyped := value.GetAConst().GetSval() != nil || value.GetAConst().GetIsnull()
	source, target := from, to.Base()
	if source.Element != nil && target.Element != nil {
		source, target = source.Element.Base(), target.Element.Base()
	}
	// The cast would convert fields that an assignment rejects.
	if source.OID == types.RecordOID && target.Kind == types.Composite {
		return nil, sqlstate.Unsupported("an anonymous row as an argument of EXECUTE").WithHint("Cast it to %s.", to)
	}
	casts, err := c.db.CastsFrom(source.OID)
	if err != nil {
		return nil, err
	}
	if cast, listed := casts[target.OID]; !untyped && source != target && (cast.Context == 'e' || !listed && target.Category != 'S') {
		mismatch := sqlstate.Errorf(sqlstate.DatatypeMismatch, "a parameter of type %s cannot be coerced to the expected type %s", from, to).
			WithHint("You will need to rewrite or cast the expression.")
		if literal := value.GetAConst(); literal != nil {
			mismatch.Position = int(literal.GetLocation()) + 1
		}
		return nil, mismatch
	}
	// The cast would cut short a string that an assignment rejects.
	for t := range to.Parts() {
		if limitsLength(t) {
			return nil, sqlstate.Unsupported("a parameter of the domain %s, which limits its length,", t).WithHint("Declare it with the domain's base type.")
		}
	}
	return c.castTo(value, to)
}

// limitsLength reports whether a type is a domain over strings of a given length, or over arrays of them.
func limitsLength(t *types.Type) bool {
	category := cmp.Or(t.Element, t).Category
	return t.Underlying != nil && t.UnderlyingModifier >= 0 && (category == 'S' || category == 'V')
}

func (c *Conn) startPrepared(ctx context.Context, env *query.Env, outer *Portal, n *pg.ExecuteStmt) error {
	p, args, err := c.resolveExecute(ctx, env, n)
	if err != nil {
		return err
	}
	if err := checkSameTypes(outer.Columns, p.columns); err != nil {
		return err
	}
	return withoutPosition(c.start(ctx, env, outer, p.query, args))
}

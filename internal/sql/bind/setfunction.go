package bind

import (
	"cmp"
	"slices"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/catalog"
	"github.com/pgsift/pgsift/internal/sql/expr"
	"github.com/pgsift/pgsift/internal/sql/logical"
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

// functionValue binds a call as one value, which is a record if the function gives several columns.
func (b *binder) functionValue(n *pg.FuncCall) (*expr.Expr, error) {
	e, err := b.functionCall(n)
	if err != nil || e.Op != expr.SetCall || len(e.Set.Outputs) == 1 {
		return e, err
	}
	columns, names, err := b.setOutputs(e)
	if err != nil {
		return nil, err
	}
	return b.anonymousRecord(names, columns)
}

// callsInFrom returns the calls of a function item. unnest(a, b) is short for ROWS FROM (unnest(a), unnest(b)).
func callsInFrom(n *pg.RangeFunction) (calls []*pg.Node, err error) {
	for _, item := range n.GetFunctions() {
		parts := item.GetList().GetItems()
		if len(parts[1].GetList().GetItems()) > 0 {
			return nil, sqlstate.Unsupported("a column definition list inside ROWS FROM")
		}
		call := parts[0].GetFuncCall()
		if !slices.Equal(words(call.GetFuncname()), []string{"unnest"}) || len(call.GetArgs()) < 2 {
			calls = append(calls, parts[0])
			continue
		}
		for _, arg := range call.GetArgs() {
			calls = append(calls, pg.MakeFuncCallNode([]*pg.Node{pg.MakeStrNode("pg_catalog"), pg.MakeStrNode("unnest")}, []*pg.Node{arg}, call.GetLocation()))
		}
	}
	return calls, nil
}

func (b *binder) fromFunction(f *logical.From, n *pg.RangeFunction) (*entry, error) {
	calls, err := callsInFrom(n)
	if err != nil {
		return nil, err
	}
	name, _ := b.columnName(calls[0])
	if own := b.Tables[strings.Join(words(calls[0].GetFuncCall().GetFuncname()), ".")]; own != nil &&
		len(calls) == 1 && len(calls[0].GetFuncCall().GetArgs()) == 0 && !n.GetOrdinality() {
		return b.tableFunction(f, own)
	}
	var values []*expr.Expr
	var names []string
	for _, node := range calls {
		columns, outputNames, err := b.callInFrom(f, node, n.GetColdeflist())
		if err != nil {
			return nil, err
		}
		if own, _ := b.columnName(node); outputNames[0] == "" && len(calls) == 1 {
			outputNames[0] = cmp.Or(n.GetAlias().GetAliasname(), own)
		} else if outputNames[0] == "" {
			outputNames[0] = own
		}
		values, names = append(values, columns...), append(names, outputNames...)
	}
	if f.Ordinality = n.GetOrdinality(); f.Ordinality {
		values, names = append(values, wordConstant(b.int8Type, 1)), append(names, "ordinality")
	}
	if len(f.Calls) == 0 {
		f.Rows = [][]*expr.Expr{values}
	} else if len(f.Calls) < len(calls) {
		return nil, sqlstate.Unsupported("ROWS FROM with a function that returns no set")
	}
	return b.spreadComposites(b.derived(f, name, names, values))
}

// declaredRecord returns the type that a column definition list describes, or nil if there is none.
func (b *binder) declaredRecord(definitions []*pg.Node) (*types.Type, error) {
	if len(definitions) == 0 {
		return nil, nil
	}
	fields := make([]types.Field, len(definitions))
	for i, node := range definitions {
		definition := node.GetColumnDef()
		t, modifier, err := b.namedType(definition.GetTypeName())
		switch {
		case err != nil:
			return nil, err
		case definition.GetCollClause() != nil:
			return nil, sqlstate.Unsupported("COLLATE in a column definition list")
		case slices.ContainsFunc(fields[:i], func(f types.Field) bool { return f.Name == definition.GetColname() }):
			return nil, sqlstate.Errorf(sqlstate.DuplicateColumn, "column name %q specified more than once", definition.GetColname())
		}
		if limited, err := b.DB.HasConstraints(t); limited || err != nil {
			return nil, cmp.Or(err, error(sqlstate.Unsupported("a domain with constraints in a column definition list")))
		}
		fields[i] = types.Field{Name: definition.GetColname(), Type: t, Modifier: modifier, Collation: t.Collation, Order: b.defaultCollation}
	}
	return types.NewRecord(fields), checkTargets(len(fields))
}

// resultOf returns a call's result type, which for a plain record is the one that FROM declares.
func (b *binder) resultOf(n *pg.FuncCall, f *catalog.Function, result *types.Type) (*types.Type, error) {
	switch open := f.Result.OID == types.RecordOID && len(f.Outputs) == 0; {
	case b.declaredFor != n:
		return result, nil
	case open && b.declared == nil:
		return nil, sqlstate.Errorf(sqlstate.SyntaxError, `a column definition list is required for functions returning "record"`)
	case !open && b.declared != nil:
		return nil, sqlstate.Unsupported("a column definition list for %s", f.Name)
	}
	return cmp.Or(b.declared, result), nil
}

func (b *binder) callInFrom(f *logical.From, node *pg.Node, definitions []*pg.Node) (columns []*expr.Expr, names []string, err error) {
	defer func(call *pg.FuncCall, t *types.Type) { b.declaredFor, b.declared = call, t }(b.declaredFor, b.declared)
	b.declaredFor = node.GetFuncCall()
	if b.declared, err = b.declaredRecord(definitions); err != nil {
		return nil, nil, err
	}
	const place = "functions in FROM"
	defer func(level *scope, clause string) { level.noAggregates = clause }(b.scope, b.scope.noAggregates)
	b.scope.noAggregates = place
	var e *expr.Expr
	if call := node.GetFuncCall(); call != nil {
		e, err = b.functionCall(call)
		err = at(positionOf(call.GetLocation()), err)
	} else {
		e, err = b.whole(node)
	}
	for i := 0; err == nil && i < len(e.Args); i++ {
		err = checkPlain(e.Args[i], place)
	}
	if err != nil || e.Op != expr.SetCall {
		return []*expr.Expr{e}, []string{""}, err
	}
	f.Calls = append(f.Calls, e)
	return b.setOutputs(e)
}

// spreadComposites shows a function's composite result as its fields.
func (b *binder) spreadComposites(raw *entry) (*entry, error) {
	columns, err := raw.all()
	if err != nil || !slices.ContainsFunc(columns, func(e *expr.Expr) bool { return e.Type.Kind == types.Composite }) ||
		slices.ContainsFunc(raw.from.Calls, func(call *expr.Expr) bool { return len(call.Set.Outputs) > 1 }) {
		return raw, err
	}
	var shown []*expr.Expr
	in := &entry{name: raw.name, from: raw.from, column: func(i int) (*expr.Expr, error) { return new(*shown[i]), nil }}
	for i, column := range columns {
		fields, names := columns[i:i+1], raw.names[i:i+1]
		if column.Type.Kind == types.Composite {
			if fields, names, err = b.fieldsOf(column); err != nil {
				return nil, err
			}
		}
		shown, in.names = append(shown, fields...), append(in.names, names...)
	}
	return in, nil
}

func (b *binder) tableFunction(f *logical.From, function *logical.TableFunction) (*entry, error) {
	f.Function = function
	var models []*expr.Expr
	var names []string
	for _, c := range function.Columns {
		model, err := b.builtinConstant(c.Type, types.Datum{})
		if err != nil {
			return nil, err
		}
		models, names = append(models, model), append(names, c.Name)
	}
	return b.derived(f, function.Name, names, models), nil
}

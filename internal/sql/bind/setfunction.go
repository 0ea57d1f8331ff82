package bind

import (
	"cmp"
	"slices"
	"strings"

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
	implementation, built := b.implementations().Set(f.Signature)
	if !built || !f.Own {
		return nil, notBuilt(f, "")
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
		if len(n.GetColdeflist())+len(parts[1].GetList().GetItems()) > 0 {
			return nil, sqlstate.Unsupported("a column definition list")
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

func (b *binder) fromFunction(f *From, n *pg.RangeFunction) (*entry, error) {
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
		columns, outputNames, err := b.callInFrom(f, node)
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

func (b *binder) callInFrom(f *From, node *pg.Node) (columns []*expr.Expr, names []string, err error) {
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

func (b *binder) tableFunction(f *From, function *TableFunction) (*entry, error) {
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

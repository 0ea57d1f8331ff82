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

// writtenCall is a call in FROM, and its column definition list.
type writtenCall struct {
	node        *pg.Node
	definitions []*pg.Node
}

// fromCall is a bound call in FROM. If it gives one column that has no name of its own, that is called name.
type fromCall struct {
	value *expr.Expr
	name  string
}

// callsInFrom returns the calls of a function item. unnest(a, b) is short for ROWS FROM (unnest(a), unnest(b)).
func callsInFrom(n *pg.RangeFunction) (calls []writtenCall, err error) {
	for _, item := range n.GetFunctions() {
		parts := item.GetList().GetItems()
		call, definitions := parts[0].GetFuncCall(), parts[1].GetList().GetItems()
		if !slices.Equal(words(call.GetFuncname()), []string{"unnest"}) || len(call.GetArgs()) < 2 || definitions != nil {
			calls = append(calls, writtenCall{parts[0], definitions})
			continue
		}
		for _, arg := range call.GetArgs() {
			name := []*pg.Node{pg.MakeStrNode("pg_catalog"), pg.MakeStrNode("unnest")}
			calls = append(calls, writtenCall{node: pg.MakeFuncCallNode(name, []*pg.Node{arg}, call.GetLocation())})
		}
	}
	if n.GetColdeflist() == nil {
		return calls, nil
	}
	if len(calls) > 1 || calls[0].definitions != nil || n.GetOrdinality() {
		return nil, sqlstate.Errorf(sqlstate.SyntaxError, "a column definition list cannot follow several functions, another such list or WITH ORDINALITY").
			WithHint("Put a list after each function, inside ROWS FROM().")
	}
	calls[0].definitions = n.GetColdeflist()
	return calls, nil
}

func (b *binder) fromFunction(f *logical.From, n *pg.RangeFunction) (*entry, error) {
	written, err := callsInFrom(n)
	if err != nil {
		return nil, err
	}
	first := written[0].node
	if isAt(first.GetFuncCall()) {
		return b.tableAt(f, n, first.GetFuncCall())
	}
	if own := b.Tables[strings.Join(words(first.GetFuncCall().GetFuncname()), ".")]; own != nil &&
		len(written) == 1 && len(first.GetFuncCall().GetArgs()) == 0 && !n.GetOrdinality() {
		return b.tableFunction(f, own)
	}
	calls, err := mapped(written, b.callInFrom)
	if err != nil {
		return nil, err
	}
	name := calls[0].name
	if len(calls) == 1 {
		calls[0].name = cmp.Or(n.GetAlias().GetAliasname(), name)
	}
	return b.functionItem(f, name, calls, n.GetOrdinality())
}

// declaredRecord returns the type that a column definition list describes, or nil if there is none.
func (b *binder) declaredRecord(definitions []*pg.Node) (*types.Type, error) {
	columns, err := mapped(definitions, func(node *pg.Node) (*catalog.Column, error) {
		definition := node.GetColumnDef()
		t, modifier, err := b.namedType(definition.GetTypeName())
		switch {
		case err != nil:
			return nil, err
		case definition.GetCollClause() != nil:
			return nil, sqlstate.Unsupported("COLLATE in a column definition list")
		}
		return &catalog.Column{Name: definition.GetColname(), Type: t, Modifier: modifier, Collation: t.Collation}, nil
	})
	if err != nil {
		return nil, err
	}
	return b.recordOf(columns)
}

// recordOf returns the type of a row of some columns, or nil if there is none.
func (b *binder) recordOf(columns []*catalog.Column) (*types.Type, error) {
	if err := checkTargets(len(columns)); err != nil || len(columns) == 0 {
		return nil, err
	}
	fields := make([]types.Field, len(columns))
	for i, c := range columns {
		if slices.ContainsFunc(fields[:i], func(f types.Field) bool { return f.Name == c.Name }) {
			return nil, sqlstate.Errorf(sqlstate.DuplicateColumn, "column name %q specified more than once", c.Name)
		}
		if limited, err := b.DB.HasConstraints(c.Type); limited || err != nil {
			return nil, cmp.Or(err, error(sqlstate.Unsupported("a domain with constraints in a column definition list")))
		}
		order, err := b.DB.Collation(cmp.Or(c.Collation, catalog.DefaultCollation))
		if err != nil {
			return nil, err
		}
		fields[i] = types.Field{Name: c.Name, Type: c.Type, Modifier: c.Modifier, Collation: c.Collation, Order: order}
	}
	return types.NewRecord(fields), nil
}

// declaredResult returns the record that FROM says a call returns, or nil.
func (b *binder) declaredResult(n *pg.FuncCall, f *catalog.Function) (*types.Type, error) {
	switch open := f.Result.OID == types.RecordOID && len(f.Outputs) == 0; {
	case b.declaredFor != n:
		return nil, nil
	case open && b.declared == nil:
		return nil, sqlstate.Errorf(sqlstate.SyntaxError, `a column definition list is required for functions returning "record"`)
	case !open && b.declared != nil:
		return nil, sqlstate.Unsupported("a column definition list for %s", f.Name)
	}
	return b.declared, nil
}

func (b *binder) callInFrom(written writtenCall) (bound fromCall, err error) {
	call := written.node.GetFuncCall()
	defer func(call *pg.FuncCall, t *types.Type) { b.declaredFor, b.declared = call, t }(b.declaredFor, b.declared)
	b.declaredFor = call
	if b.declared, err = b.declaredRecord(written.definitions); err != nil {
		return bound, err
	}
	const place = "functions in FROM"
	defer func(level *scope, clause string) { level.noAggregates = clause }(b.scope, b.scope.noAggregates)
	b.scope.noAggregates = place
	switch {
	case call == nil:
		bound.value, err = b.whole(written.node)
	case isChangesCall(call):
		bound.value, err = b.changesCall(call)
	default:
		bound.value, err = b.functionCall(call)
		err = at(positionOf(call.GetLocation()), err)
	}
	for i := 0; err == nil && i < len(bound.value.Args); i++ {
		err = checkPlain(bound.value.Args[i], place)
	}
	bound.name, _ = b.columnName(written.node)
	return bound, err
}

// resultColumns describes the columns that a call shows in FROM. Those of a composite type include the dropped ones.
// A single value's has no name, unless it is an OUT parameter.
func resultColumns(call *expr.Expr) (columns []types.Field) {
	var outputs []catalog.Output
	switch {
	case call.Op == expr.SetCall:
		outputs = call.Set.Outputs
	case call.Op == expr.Function && len(call.Call.Function.Outputs) == 1:
		outputs = []catalog.Output{{Name: call.Call.Function.Outputs[0].Name, Type: call.Type}}
	default:
		outputs = []catalog.Output{{Type: call.Type}}
	}
	if len(outputs) == 1 && call.Type.Kind == types.Composite {
		return call.Type.Fields
	}
	for _, output := range outputs {
		columns = append(columns, types.Field{Name: output.Name, Type: output.Type, Modifier: types.NoModifier})
	}
	return columns
}

// functionItem makes an item the rows of some calls, side by side.
func (b *binder) functionItem(f *logical.From, name string, calls []fromCall, ordinality bool) (*entry, error) {
	if len(calls) == 1 && !ordinality {
		if in := b.inlinedSet(f, name, calls[0]); in != nil {
			return in, nil
		}
	}
	var values []*expr.Expr
	var names []string
	// spread says for each of values whether it is shown as its fields.
	var spread []bool
	for _, call := range calls {
		columns, outputs := []*expr.Expr{b.inlined(call.value)}, []string{""}
		if call.value.Op == expr.SetCall {
			var err error
			if columns, outputs, err = b.setOutputs(call.value); err != nil {
				return nil, err
			}
			f.Calls = append(f.Calls, call.value)
		} else if call.value.Type.Kind != types.Composite {
			outputs[0] = resultColumns(call.value)[0].Name
		}
		outputs[0] = cmp.Or(outputs[0], call.name)
		values, names = append(values, columns...), append(names, outputs...)
		for _, column := range columns {
			spread = append(spread, len(columns) == 1 && column.Type.Kind == types.Composite)
		}
	}
	f.Ordinality = ordinality
	if ordinality {
		values, names, spread = append(values, wordConstant(b.int8Type, 1)), append(names, "ordinality"), append(spread, false)
	}
	if len(f.Calls) == 0 {
		f.Rows = [][]*expr.Expr{values}
	} else if len(f.Calls) < len(calls) {
		return nil, sqlstate.Unsupported("ROWS FROM with a function that returns no set")
	}
	in, err := b.spreadComposites(b.derived(f, name, names, values), spread)
	if err == nil && len(values) == 1 {
		in.value = b.Column(f.Outputs)
	}
	return in, err
}

// spreadComposites shows some of an item's columns as their fields.
func (b *binder) spreadComposites(raw *entry, spread []bool) (*entry, error) {
	columns, err := raw.all()
	if err != nil || !slices.Contains(spread, true) {
		return raw, err
	}
	var shown []*expr.Expr
	in := &entry{name: raw.name, from: raw.from, column: func(i int) (*expr.Expr, error) { return new(*shown[i]), nil }}
	for i, column := range columns {
		fields, names := columns[i:i+1], raw.names[i:i+1]
		if spread[i] {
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

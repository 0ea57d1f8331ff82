package bind

import (
	"cmp"
	"errors"
	"slices"

	"github.com/pgsift/pgsift/internal/catalog"
	"github.com/pgsift/pgsift/internal/sql/expr"
	"github.com/pgsift/pgsift/internal/sql/logical"
	"github.com/pgsift/pgsift/internal/sql/parse"
	"github.com/pgsift/pgsift/internal/value/types"
)

// A call of a function in SQL is replaced by its body where PostgreSQL's planner would do that. Then an index can
// serve a condition that the function spells, and a function in FROM is planned like a view:
//
//	WHERE is_recent(placed_at)      becomes  WHERE placed_at > now() - interval '1 day'
//	FROM orders_of(c.id)            becomes  FROM LATERAL (SELECT * FROM orders WHERE customer_id = c.id)
//
// A body that cannot be bound is left alone. Its error comes from running the call, if any row gets that far.

const (
	// maxInlinings bounds the work on a statement, since each body may call several other functions.
	maxInlinings = 1000
	// maxRepeatedTerms is the largest argument that is computed more than once. PostgreSQL allows ten operators.
	maxRepeatedTerms = 21
)

// arguments are the Variables of a body that is being inlined.
type arguments struct {
	function *catalog.Function
	values   []*expr.Expr
	// caller has the Variables around the call.
	caller Variables
}

// isInlining reports whether a function's body is being bound.
func (b *binder) isInlining(f *catalog.Function) bool {
	for a, inBody := b.Variables.(arguments); inBody; a, inBody = a.caller.(arguments) {
		if a.function == f {
			return true
		}
	}
	return false
}

func (a arguments) OnConflict() Conflict { return UseColumn }

func (a arguments) Find(parts []string) (*expr.Expr, int, error) {
	named := func(name string) int {
		if name == "" {
			return -1
		}
		return slices.Index(a.function.ArgNames, name)
	}
	if len(parts) > 1 && parts[0] == a.function.Name && named(parts[1]) >= 0 {
		return new(*a.values[named(parts[1])]), 2, nil
	}
	for i, value := range a.values {
		if parts[0] == numbered("$", i+1) || i == named(parts[0]) {
			return new(*value), 1, nil
		}
	}
	return nil, 0, nil
}

// inlinable returns the definition of a call's function, or nil if it needs a call of its own whatever its body is.
func (b *binder) inlinable(call *expr.Expr) *catalog.Definition {
	f := call.Call.Function
	unfit := func(arg *expr.Expr) bool { return arg.Type == b.unknownType || arg.Has(expr.SetCall) }
	if f.Own || b.size.inlinings >= maxInlinings || b.isInlining(f) || call.Call.Collation == nil || slices.ContainsFunc(call.Args, unfit) {
		return nil
	}
	def, err := b.DB.Definition(f)
	if err != nil || def.Language != catalog.LanguageSQL || def.SecurityDefiner || len(def.Config) > 0 {
		return nil
	}
	return def
}

// parameters returns a call's arguments with the types and the collation that the function's body sees.
func (b *binder) parameters(call *expr.Expr) (values []*expr.Expr, err error) {
	for i, arg := range call.Args {
		t := call.Call.Function.Args[i]
		if t.Pseudo {
			t = arg.Type
		}
		if arg.Type != t || arg.Modifier >= 0 {
			if arg, err = b.node(expr.Relabel, t, arg); err != nil {
				return nil, err
			}
		}
		values = append(values, asVariable(arg, call.Call.Collation))
	}
	return values, nil
}

// withBody binds a function's body, which must be one query, and hands it to use. If anything fails, or use
// does not want the body, it reports false and the binder is as it was.
func (b *binder) withBody(f *catalog.Function, def *catalog.Definition, values []*expr.Expr, use func(*logical.Select) bool) (used bool) {
	b.size.inlinings++
	before := *b
	b.Variables, b.Path, b.Literals = arguments{f, values, b.Variables}, b.sessionPath, nil
	b.scope, b.reader = nil, b.Role
	body, err := b.body(def)
	used = err == nil && use(body)
	if used {
		b.Env, b.reader, b.scope = before.Env, before.reader, before.scope
		return true
	}
	before.size.memory, before.size.inlinings = b.size.memory, b.size.inlinings
	*b = before
	return false
}

var errNotOneQuery = errors.New("the body is not one query")

func (b *binder) body(def *catalog.Definition) (*logical.Select, error) {
	if def.Stored {
		if len(def.Statements) != 1 {
			return nil, errNotOneQuery
		}
		return (&treeReader{b: b}).query(def.Statements[0], queryRole{})
	}
	text, err := b.DB.Codec().ToUTF8(nil, []byte(def.Source))
	if err != nil {
		return nil, err
	}
	statements, err := parse.ParseIn(string(text), b.DB.Codec())
	if err != nil || len(statements) != 1 || statements[0].GetSelectStmt() == nil {
		return nil, errNotOneQuery
	}
	return b.query(statements[0].GetSelectStmt(), queryRole{})
}

// conform gives a body's result the type, modifier and collation of the column that it stands for.
func (b *binder) conform(value, model *expr.Expr) (*expr.Expr, error) {
	value, err := b.convert(value, model.Type, model.Modifier, onAssignment)
	if err != nil || value.Modifier == model.Modifier && value.Collation == model.Collation && value.Strength == model.Strength {
		return value, err
	}
	value = collated(value, model.Collation, model.Strength)
	value.Modifier = model.Modifier
	return value, nil
}

// inlined returns the expression that a call stands for, or else the call.
func (b *binder) inlined(call *expr.Expr) *expr.Expr {
	if call.Op != expr.Function || call.Type.Pseudo {
		return call
	}
	def, f := b.inlinable(call), call.Call.Function
	if def == nil {
		return call
	}
	values, err := b.parameters(call)
	if err != nil {
		return call
	}
	// The body is bound over columns that stand for the arguments, to learn how often it reads each.
	first, items, zoned, volatiles := len(b.Slots), len(b.Items), len(b.zoned), b.volatiles
	defer func() { b.Slots = b.Slots[:first] }()
	columns, bySlot := make([]*expr.Expr, len(values)), map[int]*expr.Expr{}
	for i, value := range values {
		columns[i] = b.NewSlot(value)
		bySlot[columns[i].Slot] = value
	}
	var result *expr.Expr
	if !b.withBody(f, def, columns, func(body *logical.Select) bool {
		// A constant that the time zone has decided is known by its position, which it would lose.
		if len(b.Items) > items || len(b.zoned) > zoned || !isOneValue(body) {
			return false
		}
		result, err = b.conform(body.Targets[0], call)
		return err == nil && keepsPromises(f, result) && takesArguments(f, result, bySlot)
	}) {
		return call
	}
	if f.Volatile && b.volatiles == volatiles {
		b.volatiles-- // It was only the default of CREATE FUNCTION.
	}
	result = new(*result.Substitute(bySlot))
	result.Position = cmp.Or(call.Position, result.Position)
	return result
}

// isOneValue reports whether a query that has no items is SELECT and one expression.
func isOneValue(q *logical.Select) bool {
	return len(q.Targets) == 1 && q.Where == nil && !q.Grouped && !q.Distinct && q.OrderBy == nil && q.Limit == nil && q.Offset == nil &&
		!q.Targets[0].Has(expr.Windowed) && !q.Targets[0].Has(expr.SetCall)
}

// keepsPromises reports whether a body is as strict and as steady as its function is declared to be.
func keepsPromises(f *catalog.Function, body *expr.Expr) bool {
	kept := true
	body.Walk(func(e *expr.Expr) {
		isCall := e.Call != nil && e.Call.Function != nil
		if isCall && (e.Call.Function.Volatile && !f.Volatile || !e.Call.Function.Immutable && f.Immutable) {
			kept = false
		}
		passesNull := e.Op == expr.Function && e.Call.Function.Strict ||
			slices.Contains([]expr.Op{expr.Const, expr.Column, expr.Not, expr.Relabel, expr.ViaText}, e.Op)
		kept = kept && (passesNull || !f.Strict)
	})
	return kept
}

// takesArguments reports whether a body may have the arguments in place of its columns. A strict
// function must read them all, to notice a NULL. One that is read twice must be cheap, and the same each time.
func takesArguments(f *catalog.Function, body *expr.Expr, bySlot map[int]*expr.Expr) bool {
	reads := map[int]int{}
	body.Walk(func(e *expr.Expr) {
		if e.Op == expr.Column {
			reads[e.Slot]++
		}
	})
	for slot, arg := range bySlot {
		if reads[slot] == 0 && f.Strict || reads[slot] > 1 && !isCheap(arg) {
			return false
		}
	}
	return true
}

func isCheap(arg *expr.Expr) bool {
	cheap := arg.Size <= maxRepeatedTerms && !arg.IsVolatile()
	arg.Walk(func(e *expr.Expr) {
		cheap = cheap && e.Op != expr.Subquery && (e.Op != expr.Function || e.Call.Function.Own)
	})
	return cheap
}

// inlinedSet makes an item the query that a set-returning call stands for, or returns nil.
func (b *binder) inlinedSet(f *logical.From, name string, call fromCall) *entry {
	e := call.value
	if e.Op != expr.SetCall || e.Call.Function.Strict || e.Call.Function.Volatile || e.IsVolatile() || e.Has(expr.Subquery) {
		return nil
	}
	def := b.inlinable(e)
	if def == nil {
		return nil
	}
	values, err := b.parameters(e)
	if err != nil {
		return nil
	}
	models, names, err := b.setOutputs(e)
	isRow := len(models) == 1 && e.Type.Kind == types.Composite
	if err == nil && isRow {
		models, names, err = b.fieldsOf(models[0])
	}
	if err != nil || len(models) == 0 || isRow && e.Type.Underlying != nil {
		return nil
	}
	names[0] = cmp.Or(names[0], call.name)
	query := &logical.Select{Names: names}
	if !b.withBody(e.Call.Function, def, values, func(body *logical.Select) bool {
		// One composite column may be the whole row.
		if len(body.Names) != len(models) || isRow && len(models) == 1 && body.Targets[0].Type.Kind == types.Composite {
			return false
		}
		rows := b.Subquery(body)
		query.From = []*logical.From{rows}
		for i, model := range models {
			value, err := b.conform(b.Column(rows.Outputs+i), model)
			if err != nil {
				return false
			}
			query.Targets = append(query.Targets, value)
		}
		return true
	}) {
		return nil
	}
	f.Query = query
	in := b.derived(f, name, names, query.Targets)
	if isRow {
		in.rowType = e.Type
	} else if len(names) == 1 {
		in.value = b.Column(f.Outputs)
	}
	return in
}

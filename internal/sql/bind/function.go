package bind

import (
	"cmp"
	"slices"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/catalog"
	"github.com/pgsift/pgsift/internal/format/nodetree"
	"github.com/pgsift/pgsift/internal/format/version"
	"github.com/pgsift/pgsift/internal/sql/builtin"
	"github.com/pgsift/pgsift/internal/sql/expr"
	"github.com/pgsift/pgsift/internal/value/types"
)

// call makes the node that applies a function to arguments of the right types. operator is nil, or what it was written as.
func (b *binder) call(op expr.Op, function *catalog.Function, operator *catalog.Operator, result *types.Type, args []*expr.Expr) (*expr.Expr, error) {
	symbol := ""
	if operator != nil {
		symbol = operator.Name
	}
	implementation, err := b.scalarImplementation(function, symbol, result)
	if err != nil {
		return nil, err
	}
	e, err := b.node(op, result, args...)
	if err != nil {
		return nil, err
	}
	e.Call = &expr.Call{Function: function, Implementation: implementation}
	e.Call.Collation, err = b.inputCollation(args...)
	if function.Volatile {
		b.volatiles++
	}
	b.noteEquality(e.Call.Collation)
	if operator == nil || err != nil {
		return e, err
	}
	return e, b.noteOperator(e, operator)
}

// written is a function call's arguments as the statement has them.
type written struct {
	args []*expr.Expr
	// names has "" for a positional argument.
	names []string
	// packed is set if the last argument is marked VARIADIC.
	packed bool
}

// parameters returns which of a function's parameters each argument is for, or
// false if they do not fit. The last one repeats if it collects arguments.
func (w *written) parameters(f *catalog.Function) ([]int, bool) {
	collects := f.Variadic != nil && !w.packed
	positions := make([]int, len(w.args))
	for i, name := range w.names {
		positions[i] = i
		switch {
		case name != "":
			positions[i] = slices.Index(f.ArgNames, name)
			if collects || positions[i] < 0 || slices.Contains(positions[:i], positions[i]) {
				return nil, false
			}
		case collects:
			positions[i] = min(i, len(f.Args)-1)
		case i >= len(f.Args):
			return nil, false
		}
	}
	for required := range len(f.Args) - len(f.Defaults) {
		if !slices.Contains(positions, required) {
			return nil, false
		}
	}
	return positions, true
}

// parameterTypes returns the declared type for each argument, or false if they do not fit.
func (w *written) parameterTypes(f *catalog.Function) ([]*types.Type, bool) {
	positions, fits := w.parameters(f)
	takes := make([]*types.Type, len(positions))
	for i, p := range positions {
		takes[i] = f.Args[p]
		if f.Variadic != nil && !w.packed && p == len(f.Args)-1 {
			takes[i] = f.Variadic
		}
	}
	return takes, fits
}

func (w *written) candidates(functions []*catalog.Function, path catalog.Path) (all []candidate) {
	for i, f := range functions {
		takes, fits := w.parameterTypes(f)
		c := candidate{takes: takes, source: i, rank: 2 * path.Rank(f.Schema)}
		if !fits || c.rank == 2*len(path) {
			continue
		}
		if f.Variadic != nil && !w.packed && len(takes) >= len(f.Args) {
			c.rank++
		}
		all = append(all, c)
	}
	return visible(all)
}

// invocation is a call whose overload is chosen.
type invocation struct {
	written
	function *catalog.Function
	takes    []*types.Type
	// declared is nil, or the record that FROM says the function returns.
	declared *types.Type
}

func (b *binder) writtenArguments(n *pg.FuncCall) (*written, error) {
	const maxArguments = 100
	if len(n.GetArgs()) > maxArguments {
		return nil, sqlstate.Errorf(sqlstate.ProgramLimitExceeded, "cannot pass more than %d arguments to a function", maxArguments)
	}
	w := &written{packed: n.GetFuncVariadic()}
	for i, node := range n.GetArgs() {
		named := node.GetNamedArgExpr()
		if named != nil {
			node = named.GetArg()
		} else if i > 0 && w.names[i-1] != "" {
			return nil, sqlstate.Errorf(sqlstate.SyntaxError, "positional argument cannot follow named argument")
		}
		arg, err := b.expr(node)
		if err != nil {
			return nil, err
		}
		w.args, w.names = append(w.args, arg), append(w.names, named.GetName())
	}
	return w, nil
}

func (b *binder) functionCall(n *pg.FuncCall) (*expr.Expr, error) {
	path, name, err := b.qualified(words(n.GetFuncname()))
	switch {
	case err != nil:
		return nil, err
	case n.GetAggWithinGroup():
		// What is ordered counts as the last arguments.
		ordered := &pg.FuncCall{Args: slices.Clone(n.GetArgs()), AggOrder: n.GetAggOrder(), AggFilter: n.GetAggFilter(), AggWithinGroup: true, Over: n.GetOver()}
		for _, term := range n.GetAggOrder() {
			ordered.Args = append(ordered.Args, term.GetSortBy().GetNode())
		}
		n = ordered
	}
	w, err := b.writtenArguments(n)
	if err != nil {
		return nil, err
	}
	if name == droppedName && len(n.GetFuncname()) == 1 {
		return b.dropped(w.args)
	}
	if n.GetFuncformat() != pg.CoercionForm_COERCE_EXPLICIT_CALL || name == "similar_to_escape" {
		name = b.olderCall(name, w)
	}
	e, err := b.callNamed(n, path, name, w)
	if e != nil || err != nil {
		return e, err
	}
	// column(table) is another spelling of table.column.
	isBare := len(n.GetFuncname()) == 1 && n.GetOver() == nil && !hasAggregateSyntax(n) && !w.packed
	if isBare && len(w.args) == 1 && w.names[0] == "" && fieldIndex(w.args[0].Type, name) >= 0 {
		return b.field(w.args[0], name)
	}
	return nil, sqlstate.Errorf(sqlstate.UndefinedFunction, "function %s(%s) does not exist", name, typeNames(expr.Types(w.args))).WithHint(castHint)
}

// olderCall returns the function that the cluster's own grammar calls, where pgsift's calls a newer one. It may add an argument.
func (b *binder) olderCall(name string, w *written) string {
	switch release := b.Style.Release; {
	case name == "extract" && !release.Has(version.NumericExtract):
		return "date_part"
	case name == "similar_to_escape" && !release.Has(version.StrictSimilarEscape):
		if len(w.args) == 1 {
			w.args, w.names = append(w.args, b.null()), append(w.names, "")
		}
		return "similar_escape"
	}
	return name
}

// attributeCall binds (value).name as name(value), or returns nil if there is no such function.
func (b *binder) attributeCall(value *expr.Expr, name string) (*expr.Expr, error) {
	e, err := b.callNamed(&pg.FuncCall{}, b.Path, name, &written{args: []*expr.Expr{value}, names: []string{""}})
	if e == nil || err != nil {
		return nil, err
	}
	return b.asOneValue(e)
}

// callNamed chooses among the functions of a name, and binds the call. It returns nil if none fits.
func (b *binder) callNamed(n *pg.FuncCall, path catalog.Path, name string, w *written) (*expr.Expr, error) {
	functions, err := b.DB.FunctionsNamed(name)
	if err != nil {
		return nil, err
	}
	given, candidates := expr.Types(w.args), w.candidates(functions, path)
	chosen, exact := exactMatch(candidates, given)
	if !exact {
		if cast, err := b.callAsCast(path, name, w); cast != nil || err != nil {
			return cast, err
		}
		left, err := b.choose(candidates, given)
		switch {
		case err != nil || len(left) == 0:
			return nil, err
		case len(left) > 1:
			return nil, sqlstate.Errorf(sqlstate.AmbiguousFunction, "function %s(%s) is not unique", name, typeNames(given)).WithHint(castHint)
		}
		chosen = left[0]
	}
	return b.applyFunction(n, &invocation{written: *w, function: functions[chosen.source], takes: chosen.takes})
}

// callAsCast binds a type's name used as a function, as in text(42), or returns nil.
func (b *binder) callAsCast(path catalog.Path, name string, w *written) (*expr.Expr, error) {
	if len(w.args) != 1 || w.names[0] != "" {
		return nil, nil
	}
	arg := w.args[0]
	t, err := b.DB.TypeNamed(path, name)
	if t == nil || t.Category == 'C' {
		return nil, err
	}
	if arg.Type != b.unknownType {
		// A row is never printed in this way, or table.name would have a meaning for every table.
		found, _, err := b.findRoute(arg.Type, t, explicitly)
		if found != sameBits && (found != throughText || arg.Type.Kind == types.Composite) {
			return nil, err
		}
	}
	return b.coerce(arg, t, types.NoModifier, explicitly)
}

func hasAggregateSyntax(n *pg.FuncCall) bool {
	return n.GetAggStar() || n.GetAggDistinct() || n.GetAggFilter() != nil || n.GetAggOrder() != nil
}

func (b *binder) applyFunction(n *pg.FuncCall, call *invocation) (_ *expr.Expr, err error) {
	f := call.function
	if f.IsProcedure {
		return nil, sqlstate.Errorf(sqlstate.WrongObjectType, "%s(%s) is a procedure", f.Name, typeNames(f.Args)).WithHint("To call a procedure, use CALL.")
	}
	if !f.IsAggregate && hasAggregateSyntax(n) {
		return nil, sqlstate.Errorf(sqlstate.WrongObjectType, "%s is not an aggregate function, so it takes no *, DISTINCT, ORDER BY or FILTER", f.Name)
	}
	if over := n.GetOver() != nil; f.IsWindow && !over {
		return nil, sqlstate.Errorf(sqlstate.WrongObjectType, "window function %s requires an OVER clause", f.Name)
	} else if over && !f.IsWindow && !f.IsAggregate {
		return nil, sqlstate.Errorf(sqlstate.WrongObjectType, "OVER specified, but %s is not a window function nor an aggregate function", f.Name)
	}
	if call.declared, err = b.declaredResult(n, f); err != nil {
		return nil, err
	}
	if !f.IsAggregate && !f.IsWindow {
		return b.plainCall(call)
	}
	args, result, err := b.signature(call)
	switch {
	case err != nil:
		return nil, err
	case f.IsAggregate && len(args) == 0 && !n.GetAggStar():
		return nil, sqlstate.Errorf(sqlstate.WrongObjectType, "%s(*) must be used to call a parameterless aggregate function", f.Name)
	case n.GetOver() != nil:
		return b.windowed(n, f, result, args)
	}
	return b.aggregate(n, f, result, args, call.args)
}

// signature returns a call's arguments as its function takes them, and its actual result type.
func (b *binder) signature(call *invocation) ([]*expr.Expr, *types.Type, error) {
	f := call.function
	if err := b.addPolymorphicDefaults(call); err != nil {
		return nil, nil, err
	}
	args, result, err := b.instantiate(call.takes, f.Result, call.args)
	if err == nil && len(f.Outputs) > 1 && !f.ReturnsSet {
		result, err = b.outputRecord(call)
	}
	if err != nil {
		return nil, nil, err
	}
	args, err = b.arrange(f, &call.written, args)
	return args, cmp.Or(call.declared, result), err
}

// addPolymorphicDefaults writes out the defaults of a call, if they have a say in its actual types.
func (b *binder) addPolymorphicDefaults(call *invocation) error {
	f := call.function
	first := len(f.Args) - len(f.Defaults)
	if !slices.ContainsFunc(f.Args[first:], isGeneric) {
		return nil
	}
	given, _ := call.parameters(f)
	isNamed := slices.ContainsFunc(call.names, func(name string) bool { return name != "" })
	for i := first; i < len(f.Args); i++ {
		if slices.Contains(given, i) {
			continue
		}
		value, err := b.storedDefault(f.Args[i], f.Defaults[i-first])
		if err != nil {
			return err
		}
		name := ""
		if isNamed {
			name = f.ArgNames[i]
		}
		if isNamed && name == "" {
			return sqlstate.Unsupported("a call of %s with named arguments", f.Name)
		}
		call.args, call.names, call.takes = append(call.args, value), append(call.names, name), append(slices.Clip(call.takes), f.Args[i])
		call.packed = call.packed || f.Variadic != nil && i == len(f.Args)-1
	}
	return nil
}

// outputRecord returns the row that a function's OUT parameters make in one call.
func (b *binder) outputRecord(call *invocation) (_ *types.Type, err error) {
	outputs := slices.Clone(call.function.Outputs)
	for i := range outputs {
		_, outputs[i].Type, err = b.instantiate(call.takes, outputs[i].Type, call.args)
		if err != nil {
			return nil, err
		}
	}
	return b.DB.RecordOf(outputs)
}

// plainCall binds a call of a function that is neither an aggregate nor a window function.
func (b *binder) plainCall(call *invocation) (*expr.Expr, error) {
	f := call.function
	if known, err := b.knownAtOnce(f, call.args); known != nil || err != nil {
		return known, err
	}
	args, result, err := b.signature(call)
	switch {
	case err != nil:
		return nil, err
	case f.ReturnsSet:
		return b.setCall(f, call.takes, result, args, call.args)
	case f.Is("pg_input_is_valid"):
		return b.inputTest(f, args[0], args[1])
	case f.Is("to_json", "to_jsonb"):
		if err := b.checkNoJSONCast(args[0].Type); err != nil {
			return nil, err
		}
	}
	e, err := b.call(expr.Function, f, nil, result, args)
	if err == nil && call.packed && f.Variadic != nil && takesAnything(f.Variadic) {
		// A function of its own keeps this call from being taken for one with the array as a plain argument.
		spread := syntaxCall(f.Name, false, builtin.Spread(e.Call.Implementation, f.Is("format")))
		spread.Function.Signature, spread.Function.Immutable, spread.Collation = "VARIADIC "+f.Signature, f.Immutable, e.Call.Collation
		e.Call = spread
	}
	return e, err
}

// checkNoJSONCast refuses a type that PostgreSQL would turn into JSON by a user's cast.
func (b *binder) checkNoJSONCast(t *types.Type) error {
	for ; t != nil; t = t.Element {
		casts, err := b.DB.CastsFrom(t.Base().OID)
		if err != nil {
			return err
		}
		if _, declared := casts[types.JSONOID]; declared && !catalog.IsBuiltin(t.Base().OID) && t.Kind != types.HStore {
			return sqlstate.Unsupported("the user-defined cast from %s to json", typeName(t))
		}
	}
	return nil
}

// arrange puts arguments in their parameters' order, packs the variadic ones and adds defaults.
func (b *binder) arrange(f *catalog.Function, w *written, args []*expr.Expr) (arranged []*expr.Expr, err error) {
	positions, _ := w.parameters(f)
	if last := len(f.Args) - 1; f.Variadic != nil {
		switch takesAny := takesAnything(f.Variadic); {
		case takesAny && w.packed && args[len(args)-1].Type.Element == nil:
			return nil, sqlstate.Errorf(sqlstate.DatatypeMismatch, "VARIADIC argument must be an array")
		case takesAny && w.packed && (f.IsAggregate || f.Strict || f.ReturnsSet):
			return nil, sqlstate.Unsupported("a VARIADIC array for %s", f.Name)
		case takesAny:
			return args, nil
		case !w.packed && len(args) > last:
			array, err := b.pack(args[last].Type, args[last:])
			if err != nil {
				return nil, err
			}
			args = append(args[:last:last], array)
		}
	}
	arranged = make([]*expr.Expr, len(f.Args))
	for i, arg := range args {
		arranged[positions[i]] = arg
	}
	for i, node := range f.Defaults {
		if slot := &arranged[len(f.Args)-len(f.Defaults)+i]; *slot == nil {
			if *slot, err = b.storedDefault(f.Args[len(f.Args)-len(f.Defaults)+i], node); err != nil {
				return nil, err
			}
		}
	}
	return arranged, nil
}

func takesAnything(declared *types.Type) bool { return declared.Pseudo && declared.Name == "any" }

// storedDefault binds a parameter's default.
func (b *binder) storedDefault(declared *types.Type, n nodetree.Node) (*expr.Expr, error) {
	value, err := (&treeReader{b: b}).expr(n)
	if err != nil || isGeneric(declared) {
		return value, err
	}
	return b.coerce(value, declared, types.NoModifier, implicitly)
}

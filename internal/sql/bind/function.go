package bind

import (
	"slices"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/catalog"
	"github.com/pgsift/pgsift/internal/format/nodetree"
	"github.com/pgsift/pgsift/internal/sql/expr"
	"github.com/pgsift/pgsift/internal/value/types"
)

// call makes the node that applies a function to arguments of the right types.
func (b *binder) call(op expr.Op, function *catalog.Function, operator string, result *types.Type, args []*expr.Expr) (*expr.Expr, error) {
	implementation, err := b.scalarImplementation(function, operator, result)
	if err != nil {
		return nil, err
	}
	e, err := b.node(op, result, args...)
	if err != nil {
		return nil, err
	}
	e.Call = &expr.Call{Function: function, Implementation: implementation, Operator: operator}
	e.Call.Collation, err = b.inputCollation(args...)
	if function.Volatile {
		b.volatiles++
	}
	if operator == "<" || operator == "<=" || operator == ">" || operator == ">=" {
		b.noteOrder(e.Call.Collation, args[0].Type)
	}
	b.noteEquality(e.Call.Collation)
	// One of the conflicting collations might call different bytes equal.
	if err == nil && e.Call.Collation == nil && (operator == "=" || operator == "<>") {
		err = sqlstate.Errorf(sqlstate.IndeterminateCollation, "could not determine which collation to use for string comparison").WithHint(collateHint)
	}
	return e, err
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
		switch positions[i] = i; {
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

func (w *written) candidates(functions []*catalog.Function, path catalog.Path) (all []candidate) {
	for i, f := range functions {
		positions, fits := w.parameters(f)
		c := candidate{source: i, rank: 2 * path.Rank(f.Schema)}
		if !fits || c.rank == 2*len(path) {
			continue
		}
		for _, p := range positions {
			t := f.Args[p]
			if f.Variadic != nil && !w.packed && p == len(f.Args)-1 {
				t, c.rank = f.Variadic, c.rank|1
			}
			c.takes = append(c.takes, t)
		}
		all = append(all, c)
	}
	return visible(all)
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
		case err != nil:
			return nil, err
		case len(left) == 0:
			return nil, sqlstate.Errorf(sqlstate.UndefinedFunction, "function %s(%s) does not exist", name, typeNames(given)).WithHint(castHint)
		case len(left) > 1:
			return nil, sqlstate.Errorf(sqlstate.AmbiguousFunction, "function %s(%s) is not unique", name, typeNames(given)).WithHint(castHint)
		}
		chosen = left[0]
	}
	return b.applyFunction(n, functions[chosen.source], chosen.takes, w)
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
		if found, _, err := b.findRoute(arg.Type, t, explicitly); found != sameBits && found != throughText {
			return nil, err
		}
	}
	return b.coerce(arg, t, types.NoModifier, explicitly)
}

func (b *binder) applyFunction(n *pg.FuncCall, f *catalog.Function, takes []*types.Type, w *written) (*expr.Expr, error) {
	if f.IsProcedure {
		return nil, sqlstate.Errorf(sqlstate.WrongObjectType, "%s(%s) is a procedure", f.Name, typeNames(f.Args)).WithHint("To call a procedure, use CALL.")
	}
	if !f.IsAggregate && (n.GetAggStar() || n.GetAggDistinct() || n.GetAggFilter() != nil || n.GetAggOrder() != nil) {
		return nil, sqlstate.Errorf(sqlstate.WrongObjectType, "%s is not an aggregate function, so it takes no *, DISTINCT, ORDER BY or FILTER", f.Name)
	}
	if over := n.GetOver() != nil; f.IsWindow && !over {
		return nil, sqlstate.Errorf(sqlstate.WrongObjectType, "window function %s requires an OVER clause", f.Name)
	} else if over && !f.IsWindow && !f.IsAggregate {
		return nil, sqlstate.Errorf(sqlstate.WrongObjectType, "OVER specified, but %s is not a window function nor an aggregate function", f.Name)
	}
	if known, err := b.knownAtOnce(f, w.args); known != nil || err != nil {
		return known, err
	}
	args, result, err := b.instantiate(takes, f.Result, w.args)
	if err != nil {
		return nil, err
	}
	if result, err = b.resultOf(n, f, result); err != nil {
		return nil, err
	}
	if args, err = b.arrange(f, w, args); err != nil {
		return nil, err
	}
	switch {
	case n.GetOver() != nil:
		return b.windowed(n, f, result, args)
	case f.IsAggregate:
		return b.aggregate(n, f, result, args, w.args)
	case f.ReturnsSet:
		return b.setCall(f, takes, result, args, w.args)
	case f.Own && f.Signature == "pg_input_is_valid(text,text)":
		return b.inputTest(f, args[0], args[1])
	}
	if strings.HasPrefix(f.Name, "to_json") {
		if err := b.checkNoJSONCast(args[0].Type); err != nil {
			return nil, err
		}
	}
	return b.call(expr.Function, f, "", result, args)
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
		switch takesAny := f.Variadic.Name == "any"; {
		case takesAny && w.packed:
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
			if *slot, err = b.storedDefault(f, node); err != nil {
				return nil, err
			}
		}
	}
	return arranged, nil
}

// storedDefault binds a parameter's default: a constant, or a cast of one.
func (b *binder) storedDefault(f *catalog.Function, node nodetree.Node) (*expr.Expr, error) {
	if args := node.Field("args").Items; node.Word == "FUNCEXPR" && len(args) == 1 {
		function, err := b.DB.Function(types.OID(node.Field("funcid").Int()))
		if err != nil {
			return nil, err
		}
		arg, err := b.storedDefault(f, args[0])
		if err != nil {
			return nil, err
		}
		return b.call(expr.Function, function, "", function.Result, []*expr.Expr{arg})
	}
	if node.Word != "CONST" || !catalog.IsBuiltin(f.OID) {
		return nil, notBuilt(f, "")
	}
	t, value, err := b.DB.Constant(node)
	if err != nil {
		return nil, err
	}
	return b.constant(t, value)
}

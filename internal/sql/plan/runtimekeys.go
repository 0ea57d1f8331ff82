package plan

import (
	"context"
	"slices"

	"github.com/pgsift/pgsift/internal/base/slice"
	"github.com/pgsift/pgsift/internal/sql/eval"
	"github.com/pgsift/pgsift/internal/sql/expr"
	"github.com/pgsift/pgsift/internal/sql/stats"
	"github.com/pgsift/pgsift/internal/value/types"
	"github.com/pgsift/pgsift/memctx"
)

// A scan's conditions may compare columns with keys that are known only when it starts: an outer row's column,
// a subquery's result, a generic plan's parameter, or all the keys of a join's build side. The scan is then
// estimated with a typical value for each, and every execution has an Access, which gives the leaves for the real ones.

// RuntimeKeys is what a scan needs to settle its access path each time that it starts.
type RuntimeKeys struct {
	// Values are the expressions that the conditions compare columns with. They read no column of the scan.
	Values []*expr.Expr

	// template is the scan's conditions, with an Argument for each of Values.
	template []*expr.Expr
	// fixed is nil unless the estimated leaves serve other values too.
	fixed *fixedPath
	// unsearched has the leaves for a run in which no join gives its keys, if there are no Values.
	unsearched []*Leaf

	orders         []wantedOrder
	settings       Settings
	needsHeapOrder bool
}

// KeyValues computes a scan's RuntimeKeys.Values for the present run. Their bytes must last until it ends.
type KeyValues interface {
	Value(i int) (types.Element, error)
}

// runtimeValues returns a scan's conditions with an Argument for each value that a column is compared with,
// if that is known at the start of the scan but not now. It returns those values too.
func runtimeValues(conditions []*expr.Expr) (template, values []*expr.Expr) {
	mark := func(e *expr.Expr) *expr.Expr {
		switch {
		case e.Op == expr.And || e.Op == expr.Or || e.Op == expr.Not:
			return nil
		case e.Op != expr.Function && e.Op != expr.Any || len(e.Args) != 2:
			return e
		}
		for i, value := range e.Args {
			if e.Args[1-i].Has(expr.Column) && !isConstant(value) && !value.Has(expr.Column) && !value.IsVolatile() {
				args := slices.Clone(e.Args)
				args[i] = asArgument(value, len(values))
				values = append(values, value)
				return e.WithArgs(args)
			}
		}
		return e
	}
	return slice.Map(conditions, func(e *expr.Expr) *expr.Expr { return e.Replace(mark) }), values
}

func asArgument(e *expr.Expr, number int) *expr.Expr {
	argument := e.AsColumn(number)
	argument.Op = expr.Argument
	return argument
}

// typical returns some conditions of a scan with a likely value for each Argument, so that it can be estimated.
func typical(s *Scan, template []*expr.Expr) []*expr.Expr {
	return slice.Map(template, func(condition *expr.Expr) *expr.Expr {
		return condition.Replace(func(e *expr.Expr) *expr.Expr {
			i := slices.IndexFunc(e.Args, func(arg *expr.Expr) bool { return arg.Op == expr.Argument })
			if i < 0 {
				return nil
			}
			value, found := typicalOperand(s, e, i)
			if !found {
				return e
			}
			args := slices.Clone(e.Args)
			args[i] = e.Args[i].AsConst(value)
			args[i].Origin = e.Args[i].Origin
			return e.WithArgs(args)
		})
	})
}

func typicalOperand(s *Scan, test *expr.Expr, operand int) (value types.Element, found bool) {
	t := test.Args[operand].Type
	isList := test.Op == expr.Any && operand == 1
	if isList {
		t = t.Element
	}
	if slot := slotOf(test.Args[1-operand]); slot >= 0 && family(s.Columns[slot].Type.Kind) == family(t.Kind) {
		value, found = stats.Over(s.Members, s.Columns[slot]).Typical()
	}
	switch {
	case found, t.Kind.InWord(), family(t.Kind) == types.Text:
	case t.Kind == types.UUID:
		value.Bytes = make([]byte, t.Length)
	default:
		return value, false
	}
	if !isList {
		return value, true
	}
	list, err := eval.Pack(test.Args[operand].Type, []types.Element{value}, &types.Style{})
	return types.Element{Datum: types.Datum{Bytes: list}}, err == nil
}

func (p *planner) newRuntimeKeys(template, values []*expr.Expr, orders []wantedOrder) *RuntimeKeys {
	return &RuntimeKeys{Values: values, template: template, orders: orders, settings: p.Settings, needsHeapOrder: p.needsHeapOrder}
}

// Access is one execution's state of a scan that has RuntimeKeys.
type Access struct {
	ctx   context.Context
	scan  *Scan
	style *types.Style
	// participants is how many read the scan together.
	participants int

	// fixed is nil, or a path of the Access's own, into which each run puts its keys.
	fixed   *fixedPath
	choices int
}

// NewAccess returns an Access to a scan that has RuntimeKeys.
func (s *Scan) NewAccess(ctx context.Context, style *types.Style, participants int) *Access {
	return &Access{ctx: ctx, scan: s, style: style, participants: participants, fixed: s.Keys.fixed.clone()}
}

// Leaves returns how to read the relations in one run. joined has the keys of each of the scan's Filters, or nil for
// one that has too many. The leaves keep the bytes of all keys, and live until the next call. mem is for scratch.
func (a *Access) Leaves(mem *memctx.Context, values KeyValues, joined [][]types.Datum) ([]*Leaf, error) {
	keys := a.scan.Keys
	isSearched := slices.ContainsFunc(joined, func(list []types.Datum) bool { return list != nil })
	if !isSearched && len(keys.Values) == 0 {
		return keys.unsearched, nil
	}
	if !isSearched && a.fixed != nil {
		if leaves, serves := a.fixed.at(values); serves {
			return leaves, nil
		}
	}
	leaves, err := a.choose(mem, values, joined)
	a.choices++
	if a.choices > 1 && a.fixed == nil && !isSearched && err == nil {
		a.fixed = a.scan.fixedPath(leaves).clone()
	}
	return leaves, err
}

// choose plans the scan again, with its keys as constants.
func (a *Access) choose(mem *memctx.Context, values KeyValues, joined [][]types.Datum) ([]*Leaf, error) {
	s, keys := a.scan, a.scan.Keys
	env := Env{Settings: keys.settings, Mem: mem, Style: a.style}
	p := (&statement{Env: env, ctx: a.ctx, origins: keys.Values}).unlimited()
	p.needsHeapOrder = keys.needsHeapOrder
	conditions, err := p.withValues(keys.template, values)
	if err != nil {
		conditions = slices.Clip(s.Conditions) // The failure is left for the row that meets it.
	}
	for i, list := range joined {
		if list != nil {
			test := s.Filters[i].search
			conditions = append(conditions, test)
			p.joined = append(p.joined, joinedKeys{standIn: test.Args[1], values: list, column: test.Args[0], among: s.Filters[i].among})
		}
	}
	leaves, err := p.leaves(s, conditions, keys.orders)
	if a.participants > 1 {
		p.share(leaves, a.participants)
	}
	return leaves, err
}

func (p *planner) withValues(template []*expr.Expr, values KeyValues) (_ []*expr.Expr, err error) {
	p.Args = make([]types.Element, len(p.origins))
	for i := range p.Args {
		if p.Args[i], err = values.Value(i); err != nil {
			return nil, err
		}
	}
	return expr.Map(template, p.fold)
}

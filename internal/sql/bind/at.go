package bind

import (
	"slices"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/sql/expr"
	"github.com/pgsift/pgsift/internal/sql/logical"
	"github.com/pgsift/pgsift/internal/value/types"
)

const (
	atName = "pgsift_at"
	atHint = "Write it alone in FROM, with two quoted strings, as in pgsift_at('orders', 'before:81234') or pgsift_at('orders', '1 hour ago')."
)

func isAt(call *pg.FuncCall) bool { return slices.Equal(words(call.GetFuncname()), []string{atName}) }

// quotedArguments returns the strings that a call is given, with or without casts. A table's columns depend on them, so they cannot wait for a run.
func quotedArguments(call *pg.FuncCall) (texts []string, _ bool) {
	for _, arg := range call.GetArgs() {
		for arg.GetTypeCast() != nil {
			arg = arg.GetTypeCast().GetArg()
		}
		literal := arg.GetAConst().GetSval()
		if literal == nil {
			return nil, false
		}
		texts = append(texts, literal.GetSval())
	}
	return texts, true
}

// tableAt binds pgsift_at(table, moment) as SELECT * FROM table, under the catalogs of that moment.
func (b *binder) tableAt(f *logical.From, n *pg.RangeFunction, call *pg.FuncCall) (*entry, error) {
	args, areQuoted := quotedArguments(call)
	if !areQuoted || len(args) != 2 || len(n.GetFunctions()) > 1 || n.GetOrdinality() || len(n.GetColdeflist()) > 0 || b.At == nil {
		return nil, sqlstate.Unsupported("this form of %s", atName).WithHint(atHint)
	}
	parts, isName := SplitIdentifiers(args[0], '.')
	if !isName || len(parts) == 0 || len(parts) > 2 {
		return nil, sqlstate.Errorf(sqlstate.InvalidName, "invalid name syntax: %q", args[0]).WithHint(atHint)
	}
	name := &pg.RangeVar{Relname: parts[len(parts)-1], Inh: true, Location: call.GetLocation()}
	if len(parts) == 2 {
		name.Schemaname = parts[0]
	}
	query, err := b.selectAt(name, args[1])
	if err != nil {
		return nil, at(positionOf(call.GetLocation()), err)
	}
	for i, target := range query.Targets {
		if query.Targets[i], err = b.fromOtherMoment(target); err != nil {
			return nil, err
		}
	}
	f.Query = query
	return b.derived(f, name.GetRelname(), slices.Clone(query.Names), query.Targets), nil
}

func (b *binder) selectAt(name *pg.RangeVar, moment string) (*logical.Select, error) {
	db, path, err := b.At(moment)
	if err != nil {
		return nil, err
	}
	// The moment may be one such as "an hour ago".
	b.moment = b.Style.Datetime.Now
	defer func(env Env, level *scope) { b.Env, b.scope = env, level }(b.Env, b.scope)
	b.DB, b.Path, b.scope = db, path, &scope{}
	// A user's function would read the tables of the connection's moment.
	b.Routines, b.Variables = nil, nil
	return b.selectAll(func(f *logical.From) (*entry, error) { return b.relation(f, name) })
}

// fromOtherMoment gives a value whose type has changed, or has been dropped, the nearest type that there is now.
func (b *binder) fromOtherMoment(value *expr.Expr) (*expr.Expr, error) {
	then := value.Type
	for _, t := range []*types.Type{then, then.Base()} {
		now, err := b.DB.TypeIfAny(t.OID)
		switch {
		case err != nil:
			return nil, err
		case now == then:
			return value, nil
		case now == t:
			return b.relabel(value, t)
		case now != nil && hasOnlyGainedLabels(t, now):
			return b.node(expr.ViaText, now, value)
		}
	}
	return b.node(expr.ViaText, b.textType, value)
}

func hasOnlyGainedLabels(then, now *types.Type) bool {
	if then.Element != nil && now.Element != nil {
		then, now = then.Element, now.Element
	}
	return then.Kind == types.Enum && now.Underlying == nil && now.Labels.Contains(then.Labels)
}

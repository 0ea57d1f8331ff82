package expr

import (
	"slices"

	"github.com/pgsift/pgsift/internal/catalog"
	"github.com/pgsift/pgsift/internal/sql/builtin"
	"github.com/pgsift/pgsift/internal/sql/window"
	"github.com/pgsift/pgsift/internal/value/collation"
)

// SubqueryKind says what becomes of a subquery's rows.
type SubqueryKind uint8

// The kinds of subquery. "x op ALL (...)" is Some between two NOTs.
const (
	Scalar    SubqueryKind = iota // its one value, or NULL
	Exists                        // whether it has any
	Some                          // whether Test holds for any
	Collected                     // an array of them
)

// Query is a nested query: a bound one until it has been planned.
type Query interface {
	// Label is what stands for it in EXPLAIN.
	Label() string
}

// Nested describes a Subquery node. All that it takes from outside comes through the node's Args.
type Nested struct {
	Kind  SubqueryKind
	Query Query
	// Params has the slot under which each of the Args is known inside. Query
	// reads the first Correlated of them, and Test the rest.
	Params     []int
	Correlated int
	// Test also reads Query's columns.
	Test     *Expr
	Volatile bool
	// Single makes Some fail if there are several rows, and NULL if there is none.
	Single bool
}

// Window describes a Windowed node, whose Args are the function's, then its FILTER if
// it has one, then the keys of PARTITION BY and ORDER BY, then the frame's offsets.
type Window struct {
	Function *catalog.Function
	// Aggregate is set if Function is one.
	Aggregate builtin.Aggregate
	Collation *collation.Collation
	Arguments int
	Filtered  bool

	Partitions int
	// Order has no expressions, and Frame no offsets.
	Order []SortKey
	Frame window.Frame
}

// Keys returns those of a Windowed node's Args that define its window.
func (e *Expr) Keys() []*Expr {
	if e.Over.Filtered {
		return e.Args[e.Over.Arguments+1:]
	}
	return e.Args[e.Over.Arguments:]
}

// SameWindow reports whether two Windowed nodes see the same rows in the same order.
func SameWindow(a, b *Expr) bool {
	x, y := a.Over, b.Over
	return x.Partitions == y.Partitions && slices.Equal(x.Order, y.Order) && slices.EqualFunc(a.Keys(), b.Keys(), Equal) &&
		x.Frame.Mode == y.Frame.Mode && x.Frame.Exclude == y.Frame.Exclude && x.Frame.Start.Kind == y.Frame.Start.Kind && x.Frame.End.Kind == y.Frame.End.Kind
}

// Set describes a call of a function that returns rows.
type Set struct {
	Implementation builtin.SetFunction
	Outputs        []catalog.Output
}

// IsVolatile reports whether computing e twice for one row may give two values.
func (e *Expr) IsVolatile() bool {
	return e.Call != nil && e.Call.Function != nil && e.Call.Function.Volatile || e.Nested != nil && e.Nested.Volatile || e.Op == Bound ||
		slices.ContainsFunc(e.Args, (*Expr).IsVolatile)
}

// Replace returns e with each topmost part for which change returns something replaced by that.
func (e *Expr) Replace(change func(*Expr) *Expr) *Expr {
	if changed := change(e); changed != nil {
		return changed
	}
	var args []*Expr
	for i, arg := range e.Args {
		if changed := arg.Replace(change); changed != arg {
			if args == nil {
				args = slices.Clone(e.Args)
			}
			args[i] = changed
		}
	}
	if args == nil {
		return e
	}
	return e.WithArgs(args)
}

// IsCorrelated reports whether e has a subquery that must be answered for each row.
func (e *Expr) IsCorrelated() bool {
	return e.Op == Subquery && len(e.Args) > 0 || slices.ContainsFunc(e.Args, (*Expr).IsCorrelated)
}

// Package expr is the typed form of an expression: what the binder makes, the
// planner rewrites and the evaluator compiles. An Expr is immutable once made.
package expr

import (
	"bytes"
	"slices"

	"github.com/pgsift/pgsift/internal/catalog"
	"github.com/pgsift/pgsift/internal/sql/builtin"
	"github.com/pgsift/pgsift/internal/value/collation"
	"github.com/pgsift/pgsift/internal/value/types"
)

// Op is what a node does. Syntax that is not here is rewritten into what is:
// BETWEEN into And, NULLIF and IS DISTINCT FROM into Case, IS TRUE into Coalesce.
type Op uint8

// The operations, with what their Args are.
const (
	Const     Op = iota // none: it is Value
	Column              // none: it is column Slot of the input
	Argument            // none: it is the statement's parameter number Slot, from 0
	Result              // none: it is the result of Aggregate
	Function            // the arguments of Call
	And                 // two or more conditions
	Or                  // two or more conditions
	Not                 // a condition
	IsNull              // a value
	IsNotNull           // a value
	Case                // pairs of a condition and a result, then the result if none holds
	Coalesce            // values
	Greatest            // values
	Least               // values
	Any                 // a value, and an array whose elements Call compares it with
	All                 // the same
	Array               // elements
	Stack               // arrays, which become the rows of one
	Subscript           // an array, and an index for each dimension
	Slice               // an array, and a lower and an upper bound for each dimension
	Relabel             // a value, which keeps its bits under another type or collation
	ViaText             // a value, which is printed and then parsed
	Param               // none: it is the value that an outer query has put in Slot
	Subquery            // what Nested takes from outside
	Windowed            // see Window
	SetCall             // the arguments of Call, which returns rows: it is their column Slot
	Failure             // none: it cannot be computed, and Failure says why
	Grouping            // the keys that GROUPING asks about. The binder replaces it
	MapArray            // an array, whose elements each become Each, in which they are column 0
	Let                 // a value, which is computed once, and an expression that reads it as the Bound of this Slot
	Bound               // none: it is the value of the innermost Let around it that has its Slot
)

// Strength says how firmly an expression has its collation.
type Strength uint8

// The strengths, weakest first.
const (
	NotCollatable Strength = iota
	Implicit
	Conflicting
	Explicit
)

// Expr is a node of an expression.
type Expr struct {
	Op   Op
	Args []*Expr

	Type     *types.Type
	Modifier int32
	// Collation is nil unless Strength is Implicit or Explicit.
	Collation *collation.Collation
	Strength  Strength

	Value types.Element
	Slot  int
	// Name is a table column's name, and Table what qualifies it. A column that an earlier step computed has Origin instead.
	Name, Table string
	Origin      *Expr
	Call        *Call
	Aggregate   *Aggregate
	Each        *Expr
	Nested      *Nested
	Over        *Window
	Set         *Set
	Failure     error

	// Size counts the nodes beneath, a shared one each time that it is reached.
	Size int
	// Position is the 1-based byte offset in the statement, or 0.
	Position int
}

// Call is a resolved function.
type Call struct {
	Function       *catalog.Function
	Implementation builtin.Function
	// Operator is the name of the operator that it was written as, or "". It is only for printing:
	// what the call means is in Comparison, in the families that have OperatorOID, or in Function.Is.
	Operator    string
	OperatorOID types.OID
	Comparison  catalog.Comparison
	// Collation is the one that its inputs agree on, or nil if they conflict.
	Collation *collation.Collation
}

// Aggregate is a resolved call of an aggregate.
type Aggregate struct {
	Function       *catalog.Function
	Implementation builtin.Aggregate
	Args           []*Expr
	Result         *types.Type
	Collation      *collation.Collation
	Distinct       bool
	// Filter may be nil.
	Filter *Expr
	Order  []SortKey
}

// SortKey is one term of an ORDER BY.
type SortKey struct {
	Expr                   *Expr
	Descending, NullsFirst bool
}

// New returns a node that has no collation.
func New(op Op, t *types.Type, args ...*Expr) *Expr {
	return (&Expr{Op: op, Type: t, Modifier: types.NoModifier}).WithArgs(args)
}

// WithArgs returns a copy of e with other arguments.
func (e *Expr) WithArgs(args []*Expr) *Expr {
	changed := *e
	changed.Args, changed.Size = args, 1
	for _, arg := range args {
		changed.Size += arg.Size
	}
	return &changed
}

// AsConst returns a constant of e's type and collation.
func (e *Expr) AsConst(value types.Element) *Expr {
	c := e.leaf(Const)
	c.Value = value
	return c
}

// AsColumn returns a reference to a slot in which an earlier step has put e's value.
func (e *Expr) AsColumn(slot int) *Expr {
	c := e.leaf(Column)
	c.Slot, c.Origin = slot, e
	return c
}

func (e *Expr) leaf(op Op) *Expr {
	return &Expr{Op: op, Type: e.Type, Modifier: e.Modifier, Collation: e.Collation, Strength: e.Strength, Size: 1, Position: e.Position}
}

// IsConst reports whether e is a constant, and not NULL.
func (e *Expr) IsConst() bool { return e.Op == Const && !e.Value.Null }

// Equal reports whether two expressions are the same. Either may be nil.
func Equal(a, b *Expr) bool {
	if a == nil || b == nil || a == b {
		return a == b
	}
	return a.Op == b.Op && a.Size == b.Size && a.Type == b.Type && a.Modifier == b.Modifier && a.Collation == b.Collation &&
		a.Slot == b.Slot && a.Aggregate == b.Aggregate && a.Nested == b.Nested && a.Op != Failure &&
		(a.Over == b.Over || a.Over.Function == b.Over.Function && a.Over.Filtered == b.Over.Filtered && SameWindow(a, b)) &&
		a.Value.Null == b.Value.Null && a.Value.Word == b.Value.Word && bytes.Equal(a.Value.Bytes, b.Value.Bytes) &&
		(a.Call == nil || a.Call.Function == b.Call.Function && a.Call.Collation == b.Call.Collation) &&
		Equal(a.Each, b.Each) && slices.EqualFunc(a.Args, b.Args, Equal)
}

// Index returns the position of the first of list that equals e, or -1.
func Index(list []*Expr, e *Expr) int {
	return slices.IndexFunc(list, func(other *Expr) bool { return Equal(e, other) })
}

// Intern returns the position of e in a list, adding it if it is not there.
func Intern(list *[]*Expr, e *Expr) int {
	if i := Index(*list, e); i >= 0 {
		return i
	}
	*list = append(*list, e)
	return len(*list) - 1
}

// Walk visits e and everything beneath it.
func (e *Expr) Walk(visit func(*Expr)) {
	visit(e)
	for _, arg := range e.Args {
		arg.Walk(visit)
	}
}

// Has reports whether e, or anything beneath it, is the given operation.
func (e *Expr) Has(op Op) bool {
	return e.Op == op || slices.ContainsFunc(e.Args, func(arg *Expr) bool { return arg.Has(op) })
}

// Slots returns the input columns that some expressions read.
func Slots(list ...*Expr) (slots []int) {
	for _, e := range list {
		e.Walk(func(n *Expr) {
			if n.Op == Column {
				slots = append(slots, n.Slot)
			}
		})
	}
	slices.Sort(slots)
	return slices.Compact(slots)
}

// Map returns what change makes of each of a list.
func Map(list []*Expr, change func(*Expr) (*Expr, error)) ([]*Expr, error) {
	changed := make([]*Expr, len(list))
	for i, e := range list {
		var err error
		if changed[i], err = change(e); err != nil {
			return nil, err
		}
	}
	return changed, nil
}

// Conjuncts returns the conditions that e, which may be nil, joins with AND.
func (e *Expr) Conjuncts() []*Expr {
	if e == nil {
		return nil
	}
	if e.Op != And {
		return []*Expr{e}
	}
	var all []*Expr
	for _, arg := range e.Args {
		all = append(all, arg.Conjuncts()...)
	}
	return all
}

// Types returns the type of each of a list.
func Types(list []*Expr) []*types.Type {
	all := make([]*types.Type, len(list))
	for i, e := range list {
		all[i] = e.Type
	}
	return all
}

var outcomesByStrategy = [...]builtin.Outcomes{
	catalog.LessStrategy: builtin.Less, catalog.LessEqualStrategy: builtin.Less | builtin.Equal, catalog.EqualStrategy: builtin.Equal,
	catalog.GreaterStrategy: builtin.Greater, catalog.GreaterEqualStrategy: builtin.Greater | builtin.Equal,
	catalog.NotEqualStrategy: builtin.Less | builtin.Greater,
}

// Outcomes returns for which results of its types' own order a comparison operator is true, or 0 for any other call.
func (c *Call) Outcomes() builtin.Outcomes {
	if !c.Comparison.Native {
		return 0
	}
	return outcomesByStrategy[c.Comparison.Strategy]
}

// Mirror returns the outcomes that hold when the two sides of a comparison swap.
func Mirror(o builtin.Outcomes) builtin.Outcomes {
	return o&builtin.Equal | o&builtin.Less<<2 | o&builtin.Greater>>2
}

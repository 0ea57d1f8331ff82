package exec

import (
	"slices"

	"github.com/pgsift/pgsift/internal/sql/builtin"
	"github.com/pgsift/pgsift/internal/sql/eval"
	"github.com/pgsift/pgsift/internal/sql/expr"
	"github.com/pgsift/pgsift/internal/sql/hashjoin"
	"github.com/pgsift/pgsift/internal/sql/plan"
	"github.com/pgsift/pgsift/internal/value/batch"
	"github.com/pgsift/pgsift/internal/value/types"
	"github.com/pgsift/pgsift/memctx"
)

// cell holds a parameter. Its bytes belong to whoever sets it, and last until that moves on.
type cell struct {
	value types.Element
	// work is set instead for the last rows of a recursive query.
	work *workTable
	// changes counts how often it was set.
	changes uint64
}

func (c *cell) set(value types.Element) { c.value, c.changes = value, c.changes+1 }

// scope is one link in the chain of what a part of a plan takes from the steps around it. One of its kinds of field is set.
type scope struct {
	outer *scope
	slot  int
	cell  *cell

	watch *watch

	table *joinTable
}

// withCell returns a participant that knows one more parameter.
func (p participant) withCell(slot int) (participant, *cell) {
	p.scope = &scope{outer: p.scope, slot: slot, cell: &cell{}}
	return p, p.scope.cell
}

// cell returns the parameter of a slot, which the planner has made sure of.
func (p participant) cell(slot int) *cell {
	s := p.scope
	for s.cell == nil || s.slot != slot {
		s = s.outer
	}
	for inner := p.scope; inner != s; inner = inner.outer {
		if inner.watch != nil {
			inner.watch.cells = append(inner.watch.cells, s.cell)
		}
	}
	return s.cell
}

// keysOf returns the keys that a join around has for one of its filters.
func (p participant) keysOf(filter *plan.RuntimeFilter) *hashjoin.RuntimeFilter {
	for s := p.scope; ; s = s.outer {
		if s.table == nil {
			continue
		}
		if i := slices.Index(s.table.node.Filters, filter); i >= 0 {
			return s.table.filters[i]
		}
	}
}

// watch learns which outer parameters a part of a plan reads, so that it runs again only once one has changed.
type watch struct {
	cells []*cell
	seen  uint64
}

func (p participant) watched(w *watch) participant {
	p.scope = &scope{outer: p.scope, watch: w}
	return p
}

// changed reports whether a parameter was set since the last call.
func (w *watch) changed() bool {
	before := w.seen
	w.seen = 0
	for _, c := range w.cells {
		w.seen += c.changes
	}
	return w.seen != before
}

// surroundings implements eval.Outside.
type surroundings struct {
	cursor *Cursor
	who    participant
}

func (s surroundings) Param(slot int) *types.Element {
	if argument := plan.ArgumentOf(slot); argument >= 0 {
		return &s.cursor.Args[argument]
	}
	return &s.who.cell(slot).value
}

func (s surroundings) Subquery(e *expr.Expr) (builtin.Kernel, error) {
	if kernel := s.who.subqueries[e.Nested]; kernel != nil {
		return kernel, nil
	}
	kernel, err := s.cursor.newSubquery(e, s.who)
	if s.who.subqueries != nil {
		s.who.subqueries[e.Nested] = kernel
	}
	return kernel, err
}

func (c *Cursor) newCompiler(mem *memctx.Context, inputs []*batch.Vector, who participant) *eval.Compiler {
	return eval.NewCompiler(c.ctx, mem, inputs, c.Style, surroundings{c, who})
}

// row computes expressions that read no column.
type row struct {
	compiler *eval.Compiler
	exprs    []*expr.Expr
	// programs has none for a constant.
	programs map[int]eval.Program
	values   []types.Element
}

// newRow returns a row of some expressions. A nil one is NULL.
func newRow(compiler *eval.Compiler, exprs []*expr.Expr) (r *row, err error) {
	r = &row{compiler: compiler, exprs: exprs, values: make([]types.Element, len(exprs))}
	for i, e := range exprs {
		switch {
		case e == nil:
			r.values[i].Null = true
		case e.Op == expr.Const:
			r.values[i] = e.Value
		default:
			if r.programs == nil {
				r.programs = map[int]eval.Program{}
			}
			if r.programs[i], err = compiler.Compile(e); err != nil {
				return nil, err
			}
		}
	}
	return r, nil
}

// compute returns the values, which live until the compiler's next batch.
func (r *row) compute() ([]types.Element, error) {
	for i := 0; i < len(r.exprs) && r.programs != nil; i++ {
		if p, found := r.programs[i]; found {
			if err := p.Run(batch.First(1)); err != nil {
				return nil, err
			}
			r.values[i] = p.Out.Element(0)
		}
	}
	return r.values, nil
}

package exec

import (
	"slices"

	"github.com/pgsift/pgsift/internal/sql/eval"
	"github.com/pgsift/pgsift/internal/sql/expr"
	"github.com/pgsift/pgsift/internal/sql/plan"
	"github.com/pgsift/pgsift/internal/sql/rowstore"
	"github.com/pgsift/pgsift/internal/value/batch"
	"github.com/pgsift/pgsift/memctx"
)

// output gives an operator its columns method.
type output []*batch.Vector

func (o output) columns() []*batch.Vector { return o }

func (o output) reset() {
	for _, v := range o {
		v.Reset()
	}
}

// aliases returns vectors that have no memory of their own, and only ever show others.
func aliases(n int, like []*batch.Vector) output {
	o := make(output, n)
	for i := range o {
		o[i] = new(*like[i])
	}
	return o
}

// show makes the vectors give what some others hold now.
func (o output) show(from []*batch.Vector) {
	for i, v := range o {
		v.Show(from[i])
	}
}

// values gives the rows of a list, or of a table function.
type values struct {
	output
	postponed
	node     *plan.Values
	compiler *eval.Compiler
	rows     []*row
	// given counts the rows so far.
	given int
}

func (c *Cursor) newValues(n *plan.Values, who participant) (_ operator, err error) {
	mem := c.Mem.NewChild("values", memctx.Bump)
	v := &values{postponed: postponed{mayStop: who.mayStop}, node: n, compiler: c.newCompiler(mem, nil, who), rows: make([]*row, len(n.Rows))}
	v.compiler.OneRow()
	for i, exprs := range n.Rows {
		if v.rows[i], err = newRow(v.compiler, exprs); err != nil {
			return nil, err
		}
	}
	if n.Function != nil {
		for _, elements := range n.Function.Rows() {
			v.rows = append(v.rows, &row{values: elements})
		}
	}
	v.output, err = rowstore.NewVectors(mem, n.Types)
	return v, err
}

func (v *values) rewind() { v.given, v.failure = 0, nil }

func (v *values) next() (batch.Rows, error) {
	count := min(len(v.rows)-v.given, batch.Capacity)
	if count == 0 || v.failure != nil {
		return nil, v.failure
	}
	v.reset()
	v.compiler.NextBatch()
	for i, r := range v.rows[v.given:][:count] {
		elements, err := r.compute()
		if err != nil {
			return v.failAfter(batch.First(i), err)
		}
		for column, value := range elements {
			v.output[column].Store(uint16(i), value)
		}
	}
	v.given += count
	return batch.First(count), nil
}

// newTest compiles conditions into one test of a batch.
func (c *Cursor) newTest(conditions []*expr.Expr, inputs []*batch.Vector, who participant) (eval.Filter, error) {
	compiler, tests := c.newCompiler(c.Mem.NewChild("filter", memctx.Bump), inputs, who), make([]eval.Filter, len(conditions))
	for i, condition := range conditions {
		var err error
		if tests[i], err = compiler.CompileFilter(condition); err != nil {
			return nil, err
		}
	}
	return func(rows batch.Rows) (_ batch.Rows, err error) {
		compiler.NextBatch()
		for i := 0; i < len(tests) && len(rows) > 0 && err == nil; i++ {
			rows, err = tests[i](rows)
		}
		return rows, err
	}, nil
}

type filter struct {
	pieces
	test eval.Filter
}

func (f *filter) columns() []*batch.Vector { return f.input.columns() }

func (c *Cursor) newFilter(n *plan.Filter, who participant) (operator, error) {
	input, err := c.build(n.Input, who)
	if err != nil {
		return nil, err
	}
	return c.filtered(input, n.Conditions, who)
}

func (c *Cursor) filtered(input operator, conditions []*expr.Expr, who participant) (operator, error) {
	test, err := c.newTest(conditions, input.columns(), who)
	return &filter{pieces{input: input, who: who}, test}, err
}

func (f *filter) next() (batch.Rows, error) {
	rows, err := f.take()
	if err != nil {
		return nil, err
	}
	passed, err := f.test(rows)
	if err != nil {
		return f.failed(err)
	}
	return passed, nil
}

type project struct {
	output
	pieces
	compiler *eval.Compiler
	programs []eval.Program
}

// selection is a projection that computes nothing.
type selection struct {
	operator
	chosen []*batch.Vector
}

func (s *selection) columns() []*batch.Vector { return s.chosen }

func (c *Cursor) newProject(n *plan.Project, who participant) (operator, error) {
	input, err := c.build(n.Input, who)
	if err != nil {
		return nil, err
	}
	if !slices.ContainsFunc(n.Exprs, func(e *expr.Expr) bool { return e.Op != expr.Column }) {
		s, from := &selection{input, make([]*batch.Vector, len(n.Exprs))}, input.columns()
		for i, e := range n.Exprs {
			s.chosen[i] = from[e.Slot]
		}
		return s, nil
	}
	p := &project{pieces: pieces{input: input, who: who}, compiler: c.newCompiler(c.Mem.NewChild("projection", memctx.Bump), input.columns(), who)}
	p.repeatable = !slices.ContainsFunc(n.Exprs, func(e *expr.Expr) bool { return e.Has(expr.Subquery) })
	for i, e := range n.Exprs {
		compile := p.compiler.Compile
		if slices.Contains(c.onlyDecimals[n], i) {
			compile = p.compiler.CompileForDecimals
		}
		program, err := compile(e)
		if err != nil {
			return nil, err
		}
		p.programs, p.output = append(p.programs, program), append(p.output, program.Out)
	}
	return p, nil
}

func (p *project) next() (batch.Rows, error) {
	rows, err := p.take()
	if len(rows) == 0 || err != nil {
		return rows, err
	}
	p.compiler.NextBatch()
	for i := range p.programs {
		if err := p.programs[i].Run(rows); err != nil {
			return p.failed(err)
		}
	}
	return rows, nil
}

// pull returns an operator's next batch that has rows, or nil at the end.
func (c *Cursor) pull(input operator) (batch.Rows, error) {
	for {
		if err := c.ctx.Err(); err != nil {
			return nil, err
		}
		if rows, err := input.next(); err != nil || rows == nil || len(rows) > 0 {
			return rows, err
		}
	}
}

// drain gives all of an operator's rows to take.
func (c *Cursor) drain(input operator, take func(*batch.Batch) error) (err error) {
	in := batch.Batch{Columns: input.columns()}
	for {
		if in.Rows, err = c.pull(input); err != nil || in.Rows == nil {
			return err
		}
		if err := take(&in); err != nil {
			return err
		}
	}
}

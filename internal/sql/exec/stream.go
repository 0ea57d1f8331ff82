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
		*v = *from[i]
	}
}

// values gives the rows of a list, or of a table function.
type values struct {
	output
	node     *plan.Values
	compiler *eval.Compiler
	rows     []*row
	// given counts the rows so far.
	given int
}

func (c *Cursor) newValues(n *plan.Values, who participant) (_ operator, err error) {
	mem := c.Mem.NewChild("values", memctx.Bump)
	v := &values{node: n, compiler: c.newCompiler(mem, nil, who), rows: make([]*row, len(n.Rows))}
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

func (v *values) rewind() { v.given = 0 }

func (v *values) next() (batch.Rows, error) {
	count := min(len(v.rows)-v.given, batch.Capacity)
	if count == 0 {
		return nil, nil
	}
	v.reset()
	v.compiler.NextBatch()
	for i, r := range v.rows[v.given:][:count] {
		elements, err := r.compute()
		if err != nil {
			return nil, err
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
	operator
	test eval.Filter
}

func (c *Cursor) newFilter(n *plan.Filter, who participant) (operator, error) {
	input, err := c.build(n.Input, who)
	if err != nil {
		return nil, err
	}
	test, err := c.newTest(n.Conditions, input.columns(), who)
	return &filter{input, test}, err
}

func (f *filter) next() (batch.Rows, error) {
	rows, err := f.operator.next()
	if err != nil {
		return nil, err
	}
	return f.test(rows)
}

type project struct {
	output
	input    operator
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
	p := &project{input: input, compiler: c.newCompiler(c.Mem.NewChild("projection", memctx.Bump), input.columns(), who)}
	for _, e := range n.Exprs {
		program, err := p.compiler.Compile(e)
		if err != nil {
			return nil, err
		}
		p.programs, p.output = append(p.programs, program), append(p.output, program.Out)
	}
	return p, nil
}

func (p *project) rewind() { p.input.rewind() }

func (p *project) next() (batch.Rows, error) {
	rows, err := p.input.next()
	p.compiler.NextBatch()
	for i := 0; i < len(p.programs) && len(rows) > 0 && err == nil; i++ {
		err = p.programs[i].Run(rows)
	}
	return rows, err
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

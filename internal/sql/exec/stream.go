package exec

import (
	"github.com/pgsift/pgsift/internal/sql/eval"
	"github.com/pgsift/pgsift/internal/sql/plan"
	"github.com/pgsift/pgsift/internal/value/batch"
	"github.com/pgsift/pgsift/internal/value/types"
	"github.com/pgsift/pgsift/memctx"
)

// output gives an operator its columns method.
type output []*batch.Vector

func (o output) columns() []*batch.Vector { return o }

// values gives rows that are already in memory.
type values struct {
	output
	node *plan.Values
	rows [][]types.Element
}

func (c *Cursor) newValues(n *plan.Values) (operator, error) {
	vectors, err := newVectors(c.Mem, columnTypes(n.From.Columns))
	v := &values{vectors, n, make([][]types.Element, 1)}
	if n.From.Function != nil {
		v.rows = n.From.Function.Rows()
	}
	return v, err
}

func (v *values) next() (batch.Rows, error) {
	count := min(len(v.rows), batch.Capacity)
	if count == 0 {
		return nil, nil
	}
	for slot, vector := range v.output {
		vector.Reset()
		for i, row := range v.rows[:count] {
			vector.Store(uint16(i), row[v.node.From.Columns[slot].Number-1])
		}
	}
	v.rows = v.rows[count:]
	return batch.First(count), nil
}

type filter struct {
	operator
	compiler *eval.Compiler
	tests    []eval.Filter
}

func (c *Cursor) newFilter(n *plan.Filter, who participant) (operator, error) {
	input, err := c.build(n.Input, who)
	if err != nil {
		return nil, err
	}
	f := &filter{input, eval.NewCompiler(c.ctx, c.Mem.NewChild("filter", memctx.Bump), input.columns(), c.Style), make([]eval.Filter, len(n.Conditions))}
	for i, condition := range n.Conditions {
		if f.tests[i], err = f.compiler.CompileFilter(condition); err != nil {
			return nil, err
		}
	}
	return f, nil
}

func (f *filter) next() (batch.Rows, error) {
	rows, err := f.operator.next()
	f.compiler.NextBatch()
	for i := 0; i < len(f.tests) && len(rows) > 0 && err == nil; i++ {
		rows, err = f.tests[i](rows)
	}
	return rows, err
}

type project struct {
	output
	input    operator
	compiler *eval.Compiler
	programs []eval.Program
}

func (c *Cursor) newProject(n *plan.Project, who participant) (operator, error) {
	input, err := c.build(n.Input, who)
	if err != nil {
		return nil, err
	}
	p := &project{input: input, compiler: eval.NewCompiler(c.ctx, c.Mem.NewChild("projection", memctx.Bump), input.columns(), c.Style)}
	for _, e := range n.Exprs {
		program, err := p.compiler.Compile(e)
		if err != nil {
			return nil, err
		}
		p.programs, p.output = append(p.programs, program), append(p.output, program.Out)
	}
	return p, nil
}

func (p *project) next() (batch.Rows, error) {
	rows, err := p.input.next()
	p.compiler.NextBatch()
	for i := 0; i < len(p.programs) && len(rows) > 0 && err == nil; i++ {
		err = p.programs[i].Run(rows)
	}
	return rows, err
}

type limit struct {
	operator
	toSkip, toGive int64
}

func (c *Cursor) newLimit(n *plan.Limit, who participant) (operator, error) {
	input, err := c.build(n.Input, who)
	return &limit{input, n.Offset, n.Count}, err
}

func (l *limit) next() (batch.Rows, error) {
	if l.toGive == 0 {
		return nil, nil
	}
	rows, err := l.operator.next()
	skipped := min(l.toSkip, int64(len(rows)))
	rows, l.toSkip = rows[skipped:], l.toSkip-skipped
	if l.toGive != plan.NoLimit {
		rows = rows[:min(l.toGive, int64(len(rows)))]
		l.toGive -= int64(len(rows))
	}
	return rows, err
}

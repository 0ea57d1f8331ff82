package exec

import (
	"slices"

	"github.com/pgsift/pgsift/internal/base/simd"
	"github.com/pgsift/pgsift/internal/sql/builtin"
	"github.com/pgsift/pgsift/internal/sql/expr"
	"github.com/pgsift/pgsift/internal/sql/plan"
	"github.com/pgsift/pgsift/internal/sql/rowstore"
	"github.com/pgsift/pgsift/internal/value/batch"
	"github.com/pgsift/pgsift/internal/value/types"
	"github.com/pgsift/pgsift/memctx"
)

// setCall is one set-returning call of an Expand.
type setCall struct {
	builtin.Generator
	strict  bool
	inputs  []*batch.Vector
	outputs []*batch.Vector
	args    []types.Element
	ended   bool
}

func (s *setCall) start(row uint16) error {
	s.ended = false
	for i, v := range s.inputs {
		s.args[i] = v.Element(row)
		s.ended = s.ended || s.strict && s.args[i].Null
	}
	if s.ended {
		return nil
	}
	return s.Start(s.args)
}

// fill stores rows from position first on, until the batch is full or the call has ended. It returns where they end.
func (s *setCall) fill(first int, mem *memctx.Context) (int, error) {
	for !s.ended && first < batch.Capacity {
		n, err := s.Next(s.outputs, first, batch.Capacity-first, mem)
		if err != nil {
			return 0, err
		}
		first, s.ended = first+n, n == 0
	}
	return first, nil
}

type expand struct {
	output
	postponed
	node  *plan.Expand
	input operator
	mem   *memctx.Context
	calls []*setCall
	// ends has room to spare, which keeps it out of the cache line of another participant's.
	ends []int

	// pending has the input rows still to expand. number counts the rows of the first, and is -1 before its calls start.
	pending batch.Rows
	number  int64
}

func (c *Cursor) newExpand(n *plan.Expand, who participant) (_ operator, err error) {
	mem := c.Mem.NewChild("set-returning calls", memctx.Bump)
	e := &expand{postponed: postponed{mayStop: who.mayStop}, node: n, mem: mem.NewChild("their results", memctx.Bump), number: -1, ends: make([]int, len(n.Calls), len(n.Calls)+simd.CacheLine)}
	if e.input, err = c.build(n.Input, who); err != nil {
		return nil, err
	}
	if e.output, err = rowstore.NewVectors(mem, n.Carried); err != nil {
		return nil, err
	}
	args := e.input.columns()[len(n.Carried):]
	for _, written := range n.Calls {
		site := &builtin.Site{Args: expr.Types(written.Args), Result: written.Type, Collation: written.Call.Collation, Style: c.Style, Context: c.ctx}
		for _, column := range written.Set.Outputs {
			site.Outputs = append(site.Outputs, column.Type)
		}
		call := &setCall{strict: written.Call.Function.Strict, inputs: args[:len(site.Args)], args: make([]types.Element, len(site.Args))}
		if call.Generator, err = written.Set.Implementation.Prepare(site); err != nil {
			return nil, err
		}
		if call.outputs, err = rowstore.NewVectors(mem, site.Outputs); err != nil {
			return nil, err
		}
		args, e.calls, e.output = args[len(site.Args):], append(e.calls, call), append(e.output, call.outputs...)
	}
	if n.Ordinality {
		numbers, err := batch.NewVector(mem, n.Int8.Kind)
		e.output = append(e.output, numbers)
		return e, err
	}
	return e, nil
}

func (e *expand) rewind() {
	e.pending, e.number, e.failure = nil, -1, nil
	e.input.rewind()
}

func (e *expand) next() (_ batch.Rows, err error) {
	const bytesPerBatch = 4 << 20
	if e.failure != nil {
		return nil, e.failure
	}
	if len(e.pending) == 0 {
		e.pending, err = e.input.next()
		if len(e.pending) == 0 || err != nil {
			return e.pending, err
		}
	}
	e.reset()
	e.mem.Reset()
	count := 0
	for len(e.pending) > 0 && count < batch.Capacity && (count == 0 || e.mem.Bytes() < bytesPerBatch) {
		end, err := e.expandRow(e.pending[0], count)
		if err != nil {
			return e.failAfter(batch.First(count), err)
		}
		count = end
		if count < batch.Capacity {
			e.pending, e.number = e.pending[1:], -1
		}
	}
	return batch.First(count), nil
}

// expandRow goes on with one input row, from position first. It has finished unless the batch is then full.
func (e *expand) expandRow(row uint16, first int) (end int, err error) {
	for i, call := range e.calls {
		if e.number < 0 {
			err = call.start(row)
		}
		if err == nil {
			e.ends[i], err = call.fill(first, e.mem)
		}
		if err != nil {
			return 0, err
		}
	}
	end, e.number = slices.Max(e.ends), max(e.number, 0)
	rows := batch.First(end)[first:]
	for i, call := range e.calls {
		for _, v := range call.outputs {
			v.Fill(types.Element{Null: true}, batch.First(end)[e.ends[i]:])
		}
	}
	for i := range e.node.Carried {
		e.output[i].Fill(e.input.columns()[i].Element(row), rows)
	}
	for i := 0; e.node.Ordinality && i < len(rows); i++ {
		e.output[len(e.output)-1].Words[rows[i]] = e.number + int64(i) + 1
	}
	e.number += int64(len(rows))
	return end, nil
}

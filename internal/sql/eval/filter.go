package eval

import (
	"math"

	"github.com/pgsift/pgsift/internal/sql/builtin"
	"github.com/pgsift/pgsift/internal/sql/expr"
	"github.com/pgsift/pgsift/internal/value/batch"
	"github.com/pgsift/pgsift/internal/value/types"
	"github.com/pgsift/pgsift/memctx"
)

// Filter returns those of rows for which a condition is true. The result is
// never nil, and lives until the Filter's next call.
type Filter func(rows batch.Rows) (batch.Rows, error)

// CompileFilter compiles a condition.
func (c *Compiler) CompileFilter(e *expr.Expr) (Filter, error) {
	buffer, err := memctx.Make[uint16](c.mem, batch.Capacity)
	if err != nil {
		return nil, err
	}
	tested, accepted := e, wordRange{low: 1}
	var outcomes builtin.Outcomes
	var bound *types.Element
	if e.Op == expr.Function && e.Call.Implementation.WordComparison != 0 {
		if bound = c.fixed(e.Args[1]); bound != nil {
			tested, outcomes = e.Args[0], e.Call.Implementation.WordComparison
		} else if bound = c.fixed(e.Args[0]); bound != nil {
			tested, outcomes = e.Args[1], expr.Mirror(e.Call.Implementation.WordComparison)
		}
	}
	p, err := c.operand(tested)
	if err != nil {
		return nil, err
	}
	c.release(p)
	return func(rows batch.Rows) (batch.Rows, error) {
		if err := p.Run(rows); err != nil {
			return nil, err
		}
		if bound != nil {
			accepted = rangeOf(outcomes, bound.Word)
			accepted.empty = accepted.empty || bound.Null
		}
		return accepted.keep(p.Out, p.Out.NotNull(rows, buffer), buffer), nil
	}, nil
}

// fixed returns where the value of a constant or parameter is, or nil for any other expression.
func (c *Compiler) fixed(e *expr.Expr) *types.Element {
	switch e.Op {
	case expr.Const:
		return &e.Value
	case expr.Param:
		return c.outside.Param(e.Slot)
	default:
		return nil
	}
}

// wordRange is the words from low to low+span, which may wrap around. Every
// comparison with a constant is one, and so is "is true".
type wordRange struct {
	low   int64
	span  uint64
	empty bool
}

func rangeOf(outcomes builtin.Outcomes, constant int64) wordRange {
	low, high := constant, constant
	switch outcomes &^ builtin.Equal {
	case builtin.Less | builtin.Greater:
		low, high = constant+1, constant-1
	case builtin.Less:
		low = math.MinInt64
	case builtin.Greater:
		high = math.MaxInt64
	}
	empty := low == high && outcomes&builtin.Equal == 0
	switch outcomes {
	case builtin.Less:
		high--
	case builtin.Greater:
		low++
	}
	return wordRange{low, uint64(high - low), empty}
}

// keep has no branch on the data, which would be mispredicted half of the time. Out may be rows' own memory.
func (r wordRange) keep(v *batch.Vector, rows, out batch.Rows) batch.Rows {
	if r.empty {
		return out[:0]
	}
	words, kept, n := (*[batch.Capacity]int64)(v.Words), (*[batch.Capacity]uint16)(out), uint(0)
	for _, row := range rows {
		kept[n%batch.Capacity] = row
		var passes uint
		if uint64(words[row%batch.Capacity]-r.low) <= r.span {
			passes = 1
		}
		n += passes
	}
	return out[:n]
}

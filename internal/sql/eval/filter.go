package eval

import (
	"math"

	"github.com/pgsift/pgsift/internal/sql/builtin"
	"github.com/pgsift/pgsift/internal/sql/expr"
	"github.com/pgsift/pgsift/internal/value/batch"
	"github.com/pgsift/pgsift/internal/value/numeric"
	"github.com/pgsift/pgsift/internal/value/types"
	"github.com/pgsift/pgsift/memctx"
)

// Filter returns those of rows for which a condition is true. The result is
// never nil, and lives until the Filter's next call.
type Filter func(rows batch.Rows) (batch.Rows, error)

// maxNarrowed is the size up to which AND and OR become filters of their operands, each of which has a list of its own.
const maxNarrowed = 256

// CompileFilter compiles a condition.
func (c *Compiler) CompileFilter(e *expr.Expr) (Filter, error) {
	buffer, err := memctx.Make[uint16](c.mem, batch.Capacity)
	if err != nil {
		return nil, err
	}
	if (e.Op == expr.And || e.Op == expr.Or) && e.Size <= maxNarrowed {
		return c.logicFilter(e, buffer)
	}
	tested, outcomes, bound := c.bounded(e)
	if bound != nil && e.Call.Implementation.WordComparison != 0 {
		return c.rangeFilter(tested, outcomes, bound, buffer)
	}
	isTrue, err := c.rangeFilter(e, builtin.Equal, &types.Element{Datum: types.BoolDatum(true)}, buffer)
	if err != nil || bound == nil || tested.Op != expr.Column || tested.Type.Kind != types.Numeric {
		return isTrue, err
	}
	return c.decimalFilter(c.inputs[tested.Slot], outcomes, bound, buffer, isTrue)
}

// bounded takes apart a comparison with a constant or a parameter. For any other condition, bound is nil.
func (c *Compiler) bounded(e *expr.Expr) (tested *expr.Expr, outcomes builtin.Outcomes, bound *types.Element) {
	if e.Op != expr.Function {
		return nil, 0, nil
	}
	outcomes = e.Call.Implementation.WordComparison | e.Call.Implementation.BytesComparison
	if outcomes == 0 {
		return nil, 0, nil
	}
	bound = c.fixed(e.Args[1])
	if bound != nil {
		return e.Args[0], outcomes, bound
	}
	return e.Args[1], expr.Mirror(outcomes), c.fixed(e.Args[0])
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

func (c *Compiler) rangeFilter(tested *expr.Expr, outcomes builtin.Outcomes, bound *types.Element, buffer batch.Rows) (Filter, error) {
	p, err := c.operand(tested)
	if err != nil {
		return nil, err
	}
	c.release(p)
	return func(rows batch.Rows) (batch.Rows, error) {
		if err := p.Run(rows); err != nil || bound.Null {
			return buffer[:0], err
		}
		return rangeOf(outcomes, bound.Word).keep(p.Out.Words, p.Out.NotNull(rows, buffer), buffer), nil
	}, nil
}

// decimalFilter compares numerics as integers where they and the bound fit that form, and else leaves them to general.
func (c *Compiler) decimalFilter(v *batch.Vector, outcomes builtin.Outcomes, bound *types.Element, buffer batch.Rows, general Filter) (Filter, error) {
	room, err := batch.NewDecimals(c.mem, batch.Capacity)
	return func(rows batch.Rows) (batch.Rows, error) {
		present := v.NotNull(rows, buffer)
		if d := v.Decimals(present, room); d != nil && !bound.Null {
			if coefficient, exact := d.Coefficient(numeric.Load(bound.Bytes)); exact {
				return rangeOf(outcomes, coefficient).keep(d.Coefficients, present, buffer), nil
			}
		}
		return general(rows)
	}, err
}

// logicFilter gives each operand of AND the rows that have passed so far, and each of OR those that have not.
func (c *Compiler) logicFilter(e *expr.Expr, buffer batch.Rows) (_ Filter, err error) {
	operands := make([]Filter, len(e.Args))
	for i, arg := range e.Args {
		if operands[i], err = c.CompileFilter(arg); err != nil {
			return nil, err
		}
	}
	failed, err := memctx.Make[uint16](c.mem, batch.Capacity)
	return func(rows batch.Rows) (batch.Rows, error) {
		open := rows
		for i := 0; i < len(operands) && len(open) > 0; i++ {
			passed, err := operands[i](open)
			if err != nil {
				return nil, err
			}
			if e.Op == expr.Or {
				passed = open.AppendExcept(failed[:0], passed)
			}
			open = passed
		}
		if e.Op == expr.Or {
			return rows.AppendExcept(buffer[:0], open), nil
		}
		return append(buffer[:0], open...), nil
	}, err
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
func (r wordRange) keep(words []int64, rows, out batch.Rows) batch.Rows {
	if r.empty {
		return out[:0]
	}
	kept, n := (*[batch.Capacity]uint16)(out), uint(0)
	for _, row := range rows {
		kept[n%batch.Capacity] = row
		n += uint(batch.Bit(uint64(words[row]-r.low) <= r.span))
	}
	return out[:n]
}

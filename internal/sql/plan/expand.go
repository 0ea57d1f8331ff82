package plan

import (
	"slices"

	"github.com/pgsift/pgsift/internal/base/slice"
	"github.com/pgsift/pgsift/internal/catalog"
	"github.com/pgsift/pgsift/internal/sql/expr"
	"github.com/pgsift/pgsift/internal/sql/logical"
	"github.com/pgsift/pgsift/internal/value/datetime"
	"github.com/pgsift/pgsift/internal/value/types"
)

// sameCall reports whether two nodes are columns of one call.
func sameCall(a, b *expr.Expr) bool {
	return a.Call.Function == b.Call.Function && slices.EqualFunc(a.Args, b.Args, expr.Equal)
}

func hasSets(list []*expr.Expr) bool {
	return slices.ContainsFunc(list, func(e *expr.Expr) bool { return e.Has(expr.SetCall) })
}

// sets expands the set-returning calls of some targets, the innermost first, and returns the targets as they then read.
func (s *statement) sets(input rows, targets []*expr.Expr) (rows, []*expr.Expr) {
	for {
		pending := collect(targets, func(e *expr.Expr) bool {
			return e.Op == expr.SetCall && !hasSets(e.Args)
		})
		if len(pending) == 0 {
			return input, targets
		}
		var calls []*expr.Expr
		var outputs []int
		first, results := len(s.slots), slice.Map(pending, s.newSlot)
		for i, e := range pending {
			at := 0
			for _, call := range calls {
				if sameCall(call, e) {
					break
				}
				at += len(call.Set.Outputs)
			}
			if at == len(outputs) {
				calls, outputs = append(calls, e), append(outputs, slices.Repeat([]int{noSlot}, len(e.Set.Outputs))...)
			}
			outputs[at+e.Slot] = results[i].Slot
		}
		targets = replaceAll(targets, pending, results)
		carried, _ := slice.Partition(s.own(targets...), func(slot int) bool { return slot < first })
		input = rows{s.expand(input, carried, calls), slices.Concat(carried, outputs)}
	}
}

// expand repeats some slots of each input row beside the rows of its calls.
func (s *statement) expand(input rows, carried []int, calls []*expr.Expr) *Expand {
	columns := s.columns(carried)
	count := 1.0
	for _, call := range calls {
		args := slice.Map(call.Args, s.folded)
		columns, count = append(columns, args...), max(count, setRows(call.Call.Function, args))
	}
	below := input.Estimate()
	step := Step{min(below.Rows*count, maxRows), below.Cost + below.Rows*count*callCost}
	return &Expand{Step: step, Input: s.compute(input, columns), Carried: expr.Types(columns[:len(carried)]), Calls: calls, Int8: s.bound.Int8}
}

// setRows estimates how many rows a call gives.
func setRows(f *catalog.Function, args []*expr.Expr) float64 {
	switch {
	case len(args) == 0 || !slice.All(args, (*expr.Expr).IsConst):
	case f.Is("unnest"):
		var array types.ArrayReader
		if array.Open(args[0].Type, args[0].Value.Bytes) == nil {
			return float64(array.Len())
		}
	case f.Is("generate_series") && args[0].Type.Kind.InWord():
		step := 1.0
		if len(args) > 2 && args[2].Type.Kind == types.Interval {
			const daysInMonth, microsInDay = 30, 86_400e6
			v := datetime.LoadInterval(args[2].Value.Bytes)
			step = (float64(v.Months)*daysInMonth+float64(v.Days))*microsInDay + float64(v.Micros)
		} else if len(args) > 2 {
			step = float64(args[2].Value.Word)
		}
		if step != 0 {
			return (float64(args[1].Value.Word)-float64(args[0].Value.Word))/step + 1
		}
	}
	return defaultSetRows
}

// functionRows joins an input to a function in FROM, which may read it.
func (s *statement) functionRows(input rows, carried []int, f *logical.From) rows {
	node := s.expand(input, carried, f.Calls)
	node.Ordinality, node.InFrom = f.Ordinality, true
	return rows{node, slices.Concat(carried, outputSlots(f))}
}

package plan

import (
	"slices"

	"github.com/pgsift/pgsift/internal/sql/bind"
	"github.com/pgsift/pgsift/internal/sql/expr"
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
		first, results := len(s.slots), each(pending, s.newSlot)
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
		carried, _ := split(s.own(targets...), func(slot int) bool { return slot < first })
		input = rows{s.expand(input, carried, calls), slices.Concat(carried, outputs)}
	}
}

// expand repeats some slots of each input row beside the rows of its calls.
func (s *statement) expand(input rows, carried []int, calls []*expr.Expr) *Expand {
	columns := s.columns(carried)
	for _, call := range calls {
		columns = append(columns, each(call.Args, s.folded)...)
	}
	below := input.Estimate()
	step := Step{below.Rows * defaultSetRows, below.Cost + below.Rows*defaultSetRows*callCost}
	return &Expand{Step: step, Input: s.compute(input, columns), Carried: expr.Types(columns[:len(carried)]), Calls: calls, Int8: s.bound.Int8}
}

// functionRows joins an input to a function in FROM, which may read it.
func (s *statement) functionRows(input rows, carried []int, f *bind.From) rows {
	node := s.expand(input, carried, f.Calls)
	node.Ordinality, node.InFrom = f.Ordinality, true
	return rows{node, slices.Concat(carried, outputSlots(f))}
}

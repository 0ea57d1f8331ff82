package plan

import (
	"cmp"
	"slices"

	"github.com/pgsift/pgsift/internal/base/slice"
	"github.com/pgsift/pgsift/internal/sql/eval"
	"github.com/pgsift/pgsift/internal/sql/expr"
	"github.com/pgsift/pgsift/internal/value/batch"
	"github.com/pgsift/pgsift/internal/value/types"
	"github.com/pgsift/pgsift/memctx"
)

// fewestSurveyedRows is the size of a table from which a closer look at its conditions pays.
const fewestSurveyedRows = 10_000

// sampledShare estimates a condition on one column, such as a LIKE, by trying it on the values that ANALYZE has kept.
func (t *table) sampledShare(condition *expr.Expr) float64 {
	slots := expr.Slots(condition)
	if len(slots) != 1 || t.rows < fewestSurveyedRows || !isQuickToTry(condition) {
		return defaultSelectivity
	}
	if share, known := t.sampled[condition]; known {
		return share
	}
	share := defaultSelectivity
	if values, weights := t.distribution(slots[0]).Sample(batch.Capacity); values != nil {
		mem := t.Mem.NewChild("sample", memctx.Bump)
		defer mem.Delete()
		if passed, err := t.try(mem, condition, slots[0], values); err == nil {
			// What no sampled value has, a few rows may.
			share = 0.2 / float64(len(values))
			for _, row := range passed {
				share += weights[row]
			}
		}
	}
	if t.sampled == nil {
		t.sampled = map[*expr.Expr]float64{}
	}
	t.sampled[condition] = min(share, 1)
	return t.sampled[condition]
}

func isQuickToTry(e *expr.Expr) bool {
	switch e.Op {
	case expr.Const, expr.Column:
		return e.Origin == nil || e.Op == expr.Column
	case expr.Function, expr.Any, expr.All:
		isTest := e.Type.Kind == types.Bool && e.Call.OperatorOID != 0
		return (isTest || e.Call.Function.Is("lower", "upper", "text", "substring", "substr", "left", "right", "length")) &&
			e.Call.Function.Own && e.Call.Function.Immutable && slice.All(e.Args, isQuickToTry)
	case expr.And, expr.Or, expr.Not, expr.Relabel:
		return slice.All(e.Args, isQuickToTry)
	default:
		return false
	}
}

func (t *table) try(mem *memctx.Context, condition *expr.Expr, slot int, values []types.Element) (_ batch.Rows, err error) {
	inputs := make([]*batch.Vector, slot+1)
	if inputs[slot], err = batch.NewVector(mem, t.columns[slot].Type.Kind); err != nil {
		return nil, err
	}
	for row, value := range values {
		inputs[slot].Store(uint16(row), value)
	}
	filter, err := eval.NewCompiler(t.ctx, mem, inputs, t.Style, nil).CompileFilter(condition)
	if err != nil {
		return nil, err
	}
	return filter(batch.First(len(values)))
}

// cannotFail reports whether a condition only compares columns and constants, so that it needs no other to shield it.
// It is stricter than the rewriter's test, which passes a call on parameters alone.
func cannotFail(e *expr.Expr) bool {
	switch e.Op {
	case expr.Const, expr.Column, expr.Param:
		return true
	case expr.Function, expr.Any, expr.All:
		return e.Call.Outcomes() != 0 && e.Call.Function.Own && slice.All(e.Args, cannotFail)
	case expr.And, expr.Or, expr.Not, expr.IsNull, expr.IsNotNull, expr.Relabel:
		return slice.All(e.Args, cannotFail)
	default:
		return false
	}
}

// testingOrder returns the positions of the scan's conditions, in the order that rejects most rows for the least work.
// Only neighbours that cannot fail change places. It is nil where that makes no difference.
func (t *table) testingOrder() []int {
	if len(t.conditions) < 2 || len(t.shares) < len(t.conditions) || t.rows < fewestSurveyedRows {
		return nil
	}
	order, ranks := make([]int, len(t.conditions)), make([]float64, len(t.conditions))
	for i, condition := range t.conditions {
		slots := expr.Slots(condition)
		cost := scannedRowCost + t.decodeCost(slots) + t.calls[i]*callCost
		if slices.ContainsFunc(slots, func(slot int) bool { return !t.columns[slot].Type.Kind.InWord() }) {
			cost += bytesCallCost * t.calls[i]
		}
		order[i], ranks[i] = i, cost/max(1-t.shares[i], 0.01)
	}
	for start := 0; start < len(order); start++ {
		end := start
		for end < len(order) && cannotFail(t.scan.Conditions[end]) {
			end++
		}
		slices.SortStableFunc(order[start:end], func(a, b int) int { return cmp.Compare(ranks[a], ranks[b]) })
		start = end
	}
	return order
}

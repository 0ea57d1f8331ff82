package plan

import (
	"slices"

	"github.com/pgsift/pgsift/internal/base/slice"
	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/catalog"
	"github.com/pgsift/pgsift/internal/sql/builtin"
	"github.com/pgsift/pgsift/internal/sql/expr"
	"github.com/pgsift/pgsift/internal/sql/logical"
	"github.com/pgsift/pgsift/internal/sql/window"
)

// collect returns the different parts of some expressions that pass a test.
func collect(list []*expr.Expr, test func(*expr.Expr) bool) (found []*expr.Expr) {
	for _, e := range list {
		e.Walk(func(n *expr.Expr) {
			if test(n) {
				expr.Intern(&found, n)
			}
		})
	}
	return found
}

// replaceAll returns some expressions with each of parts replaced by the result at its position.
func replaceAll(list, parts, results []*expr.Expr) []*expr.Expr {
	return slice.Map(list, func(whole *expr.Expr) *expr.Expr {
		return whole.Replace(func(e *expr.Expr) *expr.Expr {
			if i := expr.Index(parts, e); i >= 0 {
				return results[i]
			}
			return nil
		})
	})
}

// windows computes the window functions of some targets, and returns the targets as they then read.
// sorted says that they share one window, and that the input is in its order.
func (s *statement) windows(input rows, targets []*expr.Expr, sorted bool) (rows, []*expr.Expr) {
	var windows [][]*expr.Expr
	for pending := collect(targets, func(e *expr.Expr) bool { return e.Op == expr.Windowed }); len(pending) > 0; {
		if len(windows) == logical.MaxWindows {
			s.fail(sqlstate.Errorf(sqlstate.StatementTooComplex, "a query can have at most %d different windows", logical.MaxWindows).WithHint("Split it into several."))
			return input, targets
		}
		calls, others := slice.Partition(pending, func(e *expr.Expr) bool { return expr.SameWindow(e, pending[0]) })
		windows, pending = append(windows, calls), others
	}
	for _, calls := range windows {
		results := slice.Map(calls, s.newSlot)
		targets = replaceAll(targets, calls, results)
		carried, _ := slice.Partition(s.own(targets...), func(slot int) bool { return slot < results[0].Slot })
		input = s.window(input, carried, calls, sorted)
		for _, result := range results {
			input.slots = append(input.slots, result.Slot)
		}
	}
	return input, targets
}

// window computes calls that share a window. Their results follow the slots that it returns.
func (s *statement) window(input rows, carried []int, calls []*expr.Expr, sorted bool) rows {
	over, columns := calls[0].Over, s.columns(carried)
	column := func(e *expr.Expr) int { return expr.Intern(&columns, e) }
	w := &Window{Divisible: over.Partitions > 0 && slice.All(calls, func(e *expr.Expr) bool { return catalog.IsBuiltin(e.Over.Function.OID) })}
	w.Config.WorkMem, w.Config.Temp = s.WorkMem, s.Temp
	keys, written := make([]expr.SortKey, over.Partitions, over.Partitions+len(over.Order)), calls[0].Keys()
	keys = append(keys, over.Order...)
	positions := make([]int, len(keys))
	for i := range keys {
		keys[i].Expr, positions[i] = written[i], column(written[i])
		w.Config.Order = append(w.Config.Order, s.sortKey(positions[i], keys[i]))
	}
	w.Config.Partition, w.Config.Order = w.Config.Order[:over.Partitions], w.Config.Order[over.Partitions:]
	w.Config.Frame = s.frame(over.Frame, written[len(keys):])
	for _, e := range calls {
		args := e.Args[:e.Over.Arguments]
		call := window.Call{Signature: e.Over.Function.Signature, Aggregate: e.Over.Aggregate, Filter: -1}
		call.Site = &builtin.Site{Args: expr.Types(args), Result: e.Type, Collation: e.Over.Collation, Style: s.Style}
		var filter *expr.Expr
		if e.Over.Filtered {
			filter = e.Args[len(args)]
			call.Filter = column(filter)
		}
		for _, arg := range args {
			call.Args = append(call.Args, column(guarded(arg, filter)))
		}
		w.Config.Calls = append(w.Config.Calls, call)
	}
	projection := s.compute(input, columns)
	for i := range keys {
		keys[i].Expr = projection.Exprs[positions[i]]
	}
	w.Config.Columns = expr.Types(columns)
	if len(keys) > 0 && !sorted {
		w.Input = s.unlimited().sort(projection, projection.Exprs, keys)
	} else {
		w.Input = projection
	}
	below := w.Input.Estimate()
	w.Step = Step{below.Rows, below.Cost + below.Rows*windowCallCost*float64(len(calls))}
	return rows{w, slices.Concat(carried, slices.Repeat([]int{noSlot}, len(columns)-len(carried)))}
}

// frame fills in a frame's offsets.
func (s *statement) frame(frame window.Frame, offsets []*expr.Expr) window.Frame {
	for _, bound := range []*window.Bound{&frame.Start, &frame.End} {
		if bound.Kind != window.Preceding && bound.Kind != window.Following {
			continue
		}
		switch offset := offsets[0]; {
		case !isConstant(offset):
			s.fail(sqlstate.Unsupported("a frame offset that is not a constant"))
		case offset.Value.Null:
			s.fail(sqlstate.Errorf(sqlstate.NullValueNotAllowed, "frame offset must not be null"))
		default:
			bound.Offset = offset.Value.Datum
		}
		offsets = offsets[1:]
	}
	return frame
}

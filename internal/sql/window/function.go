package window

import (
	"context"
	"slices"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/value/batch"
	"github.com/pgsift/pgsift/internal/value/types"
)

// function is a call, ready to run.
type function struct {
	// compute stores the result for places[i] at position i of out, which has been Reset. It sees every row once, in order.
	compute func(ctx context.Context, places []place, out *batch.Vector) error
	reach   reach
	framed  bool
}

// ownFunctions has those that are not aggregates, by signature.
var ownFunctions = map[string]func(w *Window, args []int) function{
	"row_number()":   ranking(0, func(at *place) int64 { return int64(at.row - at.partition.start + 1) }),
	"rank()":         ranking(0, func(at *place) int64 { return int64(at.peers.start - at.partition.start + 1) }),
	"dense_rank()":   ranking(0, func(at *place) int64 { return int64(at.group) }),
	"percent_rank()": ranking(everyRow, func(at *place) int64 { return share(at.peers.start-at.partition.start, at.partition.len()-1) }),
	"cume_dist()":    ranking(everyRow, func(at *place) int64 { return share(at.peers.end-at.partition.start, at.partition.len()) }),
	"ntile(int4)":    tiles,

	"lag(anyelement)":                        neighbour(-1),
	"lag(anyelement,int4)":                   neighbour(-1),
	"lag(anycompatible,int4,anycompatible)":  neighbour(-1),
	"lead(anyelement)":                       neighbour(1),
	"lead(anyelement,int4)":                  neighbour(1),
	"lead(anycompatible,int4,anycompatible)": neighbour(1),

	"first_value(anyelement)":    nthValue,
	"nth_value(anyelement,int4)": nthValue,
	"last_value(anyelement)":     lastValue,
}

// Supports reports whether a signature is that of a window function that can be computed.
func Supports(signature string) bool { return ownFunctions[signature] != nil }

func (w *Window) newFunction(call Call) (function, error) {
	if call.Aggregate.Prepare != nil {
		return w.newAggregate(call, call.Aggregate)
	}
	if !Supports(call.Signature) {
		return function{}, sqlstate.Unsupported("window function %s", call.Signature)
	}
	return ownFunctions[call.Signature](w, call.Args), nil
}

func share(part, whole int) int64 {
	return types.FloatDatum(float64(part) / float64(max(whole, 1))).Word
}

func ranking(ahead int, word func(*place) int64) func(*Window, []int) function {
	return func(*Window, []int) function {
		return function{reach: reach{ahead: ahead}, compute: func(_ context.Context, places []place, out *batch.Vector) error {
			for i := range places {
				out.Words[i] = word(&places[i])
			}
			return nil
		}}
	}
}

var null = types.Element{Null: true}

func eachRow(r reach, framed bool, value func(*place) (types.Element, error)) function {
	return function{reach: r, framed: framed, compute: func(_ context.Context, places []place, out *batch.Vector) error {
		for i := range places {
			result, err := value(&places[i])
			if err != nil {
				return err
			}
			out.Store(uint16(i), result)
		}
		return nil
	}}
}

// tiles is ntile. The first row of a partition with an argument that is not NULL fixes the count, and starts tile 1.
func tiles(w *Window, args []int) function {
	count, first := 0, -1
	return eachRow(reach{ahead: everyRow}, false, func(at *place) (result types.Element, _ error) {
		if first < at.partition.start {
			arg := w.buffer.element(args[0], at.row)
			if arg.Null {
				return null, nil
			}
			count, first = int(arg.Word), at.row
			if count <= 0 {
				return null, sqlstate.Errorf(sqlstate.InvalidArgumentForNtileFunction, "argument of ntile must be greater than zero")
			}
		}
		// The first few tiles take one row more than the rest.
		size, larger, index := at.partition.len()/count, at.partition.len()%count, at.row-first
		if index < larger*(size+1) {
			result.Word = int64(index/(size+1) + 1)
		} else {
			result.Word = int64((index-larger)/size + 1)
		}
		return result, nil
	})
}

// neighbour is lag or lead.
func neighbour(direction int) func(*Window, []int) function {
	return func(w *Window, args []int) function {
		if len(args) == 1 {
			return w.adjacent(args[0], direction)
		}
		return eachRow(reach{behind: everyRow, ahead: everyRow}, false, func(at *place) (types.Element, error) {
			offset := w.buffer.element(args[1], at.row)
			if offset.Null {
				return null, nil
			}
			row := at.row + direction*int(offset.Word)
			switch {
			case row >= at.partition.start && row < at.partition.end:
				return w.buffer.element(args[0], row), nil
			case len(args) > 2:
				return w.buffer.element(args[2], at.row), nil
			}
			return null, nil
		})
	}
}

// adjacent is neighbour with no offset and no default.
func (w *Window) adjacent(column, direction int) function {
	compute := func(_ context.Context, places []place, out *batch.Vector) error {
		numbers := w.numbers[:len(places)]
		for i := range places {
			at := &places[i]
			row := at.row + direction
			numbers[i] = w.buffer.number(row) & -uint32(batch.Bit(row >= at.partition.start)&batch.Bit(row < at.partition.end))
		}
		w.buffer.array.Gather(column, numbers, out)
		for i, number := range numbers {
			if number == 0 {
				out.SetNull(uint16(i))
			}
		}
		return nil
	}
	return function{compute: compute, reach: reach{behind: max(-direction, 0), ahead: max(direction, 0)}}
}

func (w *Window) inFrame(at *place, column, row int) types.Element {
	if row < at.frame.start || row >= at.frame.end {
		return null
	}
	return w.buffer.element(column, row)
}

// nthValue is also first_value.
func nthValue(w *Window, args []int) function {
	frame := &w.config.Frame
	return eachRow(frame.reach(), true, func(at *place) (types.Element, error) {
		skip := 0
		if len(args) > 1 {
			n := w.buffer.element(args[1], at.row)
			if n.Null {
				return null, nil
			}
			skip = int(n.Word - 1)
			if skip < 0 {
				return null, sqlstate.Errorf(sqlstate.InvalidArgumentForNthValueFunction, "argument of nth_value must be greater than zero")
			}
		}
		for _, piece := range frame.positions(at) {
			if skip < piece.len() {
				return w.inFrame(at, args[0], piece.start+skip), nil
			}
			skip -= piece.len()
		}
		return null, nil
	})
}

func lastValue(w *Window, args []int) function {
	frame := &w.config.Frame
	return eachRow(frame.reach(), true, func(at *place) (types.Element, error) {
		pieces := frame.positions(at)
		for _, piece := range slices.Backward(pieces[:]) {
			if piece.len() > 0 {
				return w.inFrame(at, args[0], piece.end-1), nil
			}
		}
		return null, nil
	})
}

package builtin

import (
	"encoding/binary"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/value/batch"
	"github.com/pgsift/pgsift/internal/value/types"
	"github.com/pgsift/pgsift/memctx"
)

func (r *registry) addArrayAggregates() {
	r.addAggregate("array_agg(anynonarray)", arrayAggregate(func(t *types.Type, dst []byte, elements []types.Element) ([]byte, error) {
		return t.AppendArray(dst, []types.Dimension{{Length: int32(len(elements)), Lower: 1}}, elements)
	}))
	r.addAggregate("array_agg(anyarray)", arrayAggregate(appendAccumulatedArrays))
}

// arrayMaker appends the array of type t for one group's inputs, of which there is at least one.
type arrayMaker func(t *types.Type, dst []byte, inputs []types.Element) ([]byte, error)

func arrayAggregate(finish arrayMaker) Aggregate {
	return Aggregate{
		Prepare: func(site *Site, mem *memctx.Context) (Accumulator, error) {
			return &arrayAccumulator{bytesResults: bytesResults{groupState: groupState{mem: mem}}, site: site, finish: finish}, nil
		},
		Mergeable: neverMergeable,
	}
}

// arrayAccumulator keeps a log of each group's inputs. An entry is a byte that is
// 0 for NULL, and otherwise is followed by a varint: the word, or the length of the bytes after it.
type arrayAccumulator struct {
	bytesResults
	orderedInput
	site   *Site
	finish arrayMaker

	buffer []byte
	inputs []types.Element
}

func (a *arrayAccumulator) Add(args []*batch.Vector, rows batch.Rows, groups []int32) error {
	v := args[0]
	for _, row := range rows {
		switch {
		case v.IsNull(row):
			a.buffer = append(a.buffer[:0], 0)
		case a.site.Args[0].Kind.InWord():
			a.buffer = binary.AppendVarint(append(a.buffer[:0], 1), v.Words[row])
		default:
			a.buffer = append(binary.AppendVarint(append(a.buffer[:0], 1), int64(len(v.Bytes[row]))), v.Bytes[row]...)
		}
		group := groupOf(groups, row)
		length := len(a.values.get(group))
		if length+len(a.buffer) > maxValueSize {
			return errValueTooLarge
		}
		if err := a.write(group, length, a.buffer); err != nil {
			return err
		}
	}
	return nil
}

func (a *arrayAccumulator) Results(first, n int, out *batch.Vector, mem *memctx.Context) (err error) {
	for i := range n {
		log := a.values.get(int32(first + i))
		if log == nil {
			out.SetNull(uint16(i))
			continue
		}
		a.readLog(log)
		if a.buffer, err = a.finish(a.site.Result, a.buffer[:0], a.inputs); err != nil {
			return err
		}
		if out.Bytes[i], err = mem.Clone(a.buffer); err != nil {
			return err
		}
	}
	return nil
}

func (a *arrayAccumulator) readLog(log []byte) {
	a.inputs = a.inputs[:0]
	for len(log) > 0 {
		input := types.Element{Null: log[0] == 0}
		if log = log[1:]; !input.Null {
			number, size := binary.Varint(log)
			if log = log[size:]; a.site.Args[0].Kind.InWord() {
				input.Word = number
			} else {
				input.Bytes, log = log[:number], log[number:]
			}
		}
		a.inputs = append(a.inputs, input)
	}
}

// appendAccumulatedArrays stacks arrays, and reports the fault that comes first among them.
func appendAccumulatedArrays(t *types.Type, dst []byte, arrays []types.Element) ([]byte, error) {
	null := firstNull(arrays)
	if null >= 0 {
		arrays = arrays[:null]
	}
	var first types.ArrayReader
	if len(arrays) > 0 && first.Open(t, arrays[0].Bytes) == nil && len(first.Dimensions()) == 0 {
		return dst, sqlstate.Errorf(sqlstate.ArraySubscriptError, "cannot accumulate empty arrays")
	}
	dst, err := t.AppendStacked(dst, arrays)
	switch {
	case sqlstate.Is(err, sqlstate.ArraySubscriptError):
		err = sqlstate.Errorf(sqlstate.ArraySubscriptError, "cannot accumulate arrays of different dimensionality")
	case err == nil && null >= 0:
		err = sqlstate.Errorf(sqlstate.NullValueNotAllowed, "cannot accumulate null arrays")
	}
	return dst, err
}

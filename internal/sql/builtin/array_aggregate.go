package builtin

import (
	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/value/batch"
	"github.com/pgsift/pgsift/internal/value/types"
	"github.com/pgsift/pgsift/memctx"
)

func (r *registry) addArrayAggregates() {
	r.addAggregate("array_agg(anynonarray)", arrayAggregate(appendList))
	r.addAggregate("array_agg(anyarray)", arrayAggregate(appendAccumulatedArrays))
}

// arrayMaker appends the array of type t for one group's inputs, of which there is at least one.
type arrayMaker func(t *types.Type, dst []byte, inputs []types.Element) ([]byte, error)

func arrayAggregate(finish arrayMaker) Aggregate {
	return Aggregate{
		Prepare: func(site *Site, mem *memctx.Context) (Accumulator, error) {
			return &arrayAccumulator{logAccumulator: newLogAccumulator(site, mem), finish: finish}, nil
		},
		Mergeable: neverMergeable,
	}
}

type arrayAccumulator struct {
	logAccumulator
	finish arrayMaker
	inputs []types.Element
}

func (a *arrayAccumulator) Add(args []*batch.Vector, rows batch.Rows, groups []int32) error {
	for _, row := range rows {
		if err := a.log(groupOf(groups, row), args[0], row); err != nil {
			return err
		}
	}
	return nil
}

func (a *arrayAccumulator) Results(first, n int, out *batch.Vector, mem *memctx.Context) (err error) {
	for i := range n {
		log := a.logOf(first + i)
		if log.entries == nil {
			out.SetNull(uint16(i))
			continue
		}
		for a.inputs = a.inputs[:0]; len(log.entries) > 0; {
			a.inputs = append(a.inputs, log.next())
		}
		if a.buffer, err = a.finish(a.site.Result, a.buffer[:0], a.inputs); err != nil {
			return err
		}
		if out.Bytes[i], err = mem.Clone(a.buffer); err != nil {
			return err
		}
	}
	return nil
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

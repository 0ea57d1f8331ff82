package builtin

import (
	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/value/batch"
	"github.com/pgsift/pgsift/internal/value/types"
	"github.com/pgsift/pgsift/memctx"
)

func (r *registry) addArrayAggregates() {
	r.addAggregate("array_agg(anynonarray)", arrayAggregate(false))
	r.addAggregate("array_agg(anyarray)", arrayAggregate(true))
}

func arrayAggregate(stacks bool) Aggregate {
	return Aggregate{
		Prepare: func(site *Site, mem *memctx.Context) (Accumulator, error) {
			return &arrayAccumulator{logAccumulator: newLogAccumulator(site, mem), stacks: stacks}, nil
		},
		Mergeable: neverMergeable,
	}
}

type arrayAccumulator struct {
	logAccumulator
	stacks bool
	result Gatherer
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
		a.result.Start(a.site.Result, a.stacks, a.buffer[:0], a.site.Style.Pool)
		for len(log.entries) > 0 {
			if err := a.result.Add(log.next()); err != nil {
				return err
			}
		}
		if a.buffer, err = a.result.Finish(); err != nil {
			return err
		}
		if out.Bytes[i], err = mem.Clone(a.buffer); err != nil {
			return err
		}
	}
	a.buffer = unlessLarge(a.buffer)
	return nil
}

// Gatherer makes an array of one input after another, for array_agg and ARRAY(subquery).
type Gatherer struct {
	array  types.ArrayBuilder
	stacks bool
}

// Start begins an array of type t at the end of dst. With stacks, the inputs are arrays of that type too.
func (g *Gatherer) Start(t *types.Type, stacks bool, dst []byte, pool *memctx.Pool) {
	g.array.Start(t, dst, pool)
	g.stacks = stacks
}

// Add takes a copy of an input.
func (g *Gatherer) Add(input types.Element) error {
	if !g.stacks {
		return g.array.Add(input)
	}
	if input.Null {
		return sqlstate.Errorf(sqlstate.NullValueNotAllowed, "cannot accumulate null arrays")
	}
	switch err := g.array.Stack(input); {
	case sqlstate.Is(err, sqlstate.ArraySubscriptError):
		return sqlstate.Errorf(sqlstate.ArraySubscriptError, "cannot accumulate arrays of different dimensionality")
	case err == nil && g.array.Len() == 0:
		return sqlstate.Errorf(sqlstate.ArraySubscriptError, "cannot accumulate empty arrays")
	default:
		return err
	}
}

// Finish returns dst with the array.
func (g *Gatherer) Finish() ([]byte, error) {
	if g.stacks {
		return g.array.FinishStack()
	}
	return g.array.FinishList()
}

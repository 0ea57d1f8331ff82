package grouping

import (
	"context"
	"slices"

	"github.com/pgsift/pgsift/internal/value/batch"
	"github.com/pgsift/pgsift/internal/value/spill"
	"github.com/pgsift/pgsift/internal/value/types"
)

// The states of an ordered aggregate, or of a float sum, cannot be merged, so each group needs all its rows in one
// place and in their serial order. In an exchange the participants make no groups. They write every row to its
// partition, with the place of its batch as a last column. A reader then merges a partition's runs by place.

var placeType = &types.Type{OID: types.Int8OID, Name: "int8", Kind: types.Int8, Length: 8, Align: 8}

// exchange is one participant's state.
type exchange struct {
	places  *batch.Vector
	columns []*batch.Vector
}

func (s *groupSet) startExchange() (err error) {
	s.bypassing, s.exchange = true, new(exchange)
	s.exchange.places, err = batch.NewVector(s.mem, placeType.Kind)
	return err
}

// placed returns a batch's columns, and its place after them.
func (e *exchange) placed(b *batch.Batch, place uint64) []*batch.Vector {
	for _, row := range b.Rows {
		e.places.Words[row] = int64(place)
	}
	e.columns = append(append(e.columns[:0], b.Columns...), e.places)
	return e.columns
}

// replayInOrder adds the rows that the participants wrote to one partition.
func (r *Reader) replayInOrder(ctx context.Context, runs []spill.Run) error {
	return r.replay(ctx, r.current, spill.NewMerger(r.current.mem, runs, len(r.replayed)-1))
}

// dropEmptyPartitions spares the readers a set for each, where the groups are few.
func (t *Table) dropEmptyPartitions() {
	t.runs = slices.DeleteFunc(t.runs, func(runs []spill.Run) bool {
		return !slices.ContainsFunc(runs, func(run spill.Run) bool { return run.Rows > 0 })
	})
}

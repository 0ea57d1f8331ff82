package window

import (
	"testing"

	"github.com/pgsift/pgsift/internal/sql/builtin"
	"github.com/pgsift/pgsift/internal/sql/rowstore"
	"github.com/pgsift/pgsift/internal/value/batch"
	"github.com/pgsift/pgsift/internal/value/spill"
	"github.com/pgsift/pgsift/internal/value/types"
	"github.com/pgsift/pgsift/memctx"
)

const manyRows = 300 * batch.Capacity

// sumOfSums returns the total of sum(1) over the frames of one long partition.
func sumOfSums(t testing.TB, pool *memctx.Pool, frame Frame) (total int64, err error) {
	mem := pool.NewContext("query", memctx.Bump)
	defer mem.Delete()
	columns := []*types.Type{typeOf['k']}
	input, err := rowstore.NewVectors(mem, columns)
	if err != nil {
		return 0, err
	}
	for i := range input[0].Words {
		input[0].Words[i] = 1
	}
	sum, left := Call{Signature: "sum(int4)", Site: &builtin.Site{Args: columns, Result: typeOf['i']}, Args: []int{0}, Filter: -1}, manyRows
	sum.Aggregate, _ = builtin.LookupAggregate(sum.Signature)
	w, err := New(mem, Config{Columns: columns, Frame: frame, Calls: []Call{sum}, Temp: spill.NewFolder(t.TempDir())}, input, func() (batch.Rows, error) {
		left -= batch.Capacity
		if left < 0 {
			return nil, nil
		}
		return batch.First(batch.Capacity), nil
	})
	for rows := (batch.Rows{}); err == nil && rows != nil; rows, err = w.Next(t.Context()) {
		for _, row := range rows {
			total += w.Columns()[1].Words[row]
		}
	}
	return total, err
}

func preceding(rows int64) Bound { return Bound{Kind: Preceding, Offset: types.Datum{Word: rows}} }

func TestLongPartition(t *testing.T) {
	const small, triangle = 8 << 20, manyRows * (manyRows + 1) / 2
	current, last := Bound{Kind: CurrentRow}, Bound{Kind: UnboundedFollowing}
	for _, c := range []struct {
		frame        Frame
		memory, want int64
	}{
		{Frame{End: current}, small, triangle},
		{Frame{Start: preceding(2), End: current}, small, 3*manyRows - 3},
		{Frame{Start: preceding(1999), End: current}, small, 2000*manyRows - 1999*1000},
		{Frame{Start: current, End: last}, small, triangle},
		{Frame{End: last}, small, manyRows * manyRows},
	} {
		if got, err := sumOfSums(t, memctx.NewPool(memctx.WithLimit(c.memory)), c.frame); got != c.want || err != nil {
			t.Errorf("%+v: got %d (%v), want %d", c.frame, got, err, c.want)
		}
	}
}

func BenchmarkSum(b *testing.B) {
	pool := memctx.NewPool()
	for name, start := range map[string]Bound{"running": {}, "short": preceding(6), "long": preceding(999)} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				if _, err := sumOfSums(b, pool, Frame{Start: start, End: Bound{Kind: CurrentRow}}); err != nil {
					b.Fatal(err)
				}
			}
			b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*manyRows), "ns/row")
		})
	}
}

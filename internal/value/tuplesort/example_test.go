package tuplesort_test

import (
	"context"
	"fmt"

	"github.com/pgsift/pgsift/internal/value/batch"
	"github.com/pgsift/pgsift/internal/value/tuplesort"
	"github.com/pgsift/pgsift/internal/value/types"
	"github.com/pgsift/pgsift/memctx"
)

func must(err error) {
	if err != nil {
		panic(err)
	}
}

// This is ORDER BY 1 DESC LIMIT 3, with one participant.
func Example() {
	ctx, mem := context.Background(), memctx.NewPool().NewContext("sort", memctx.Bump)
	defer mem.Delete()
	sorter, err := tuplesort.New(mem, tuplesort.Config{
		Columns: []*types.Type{{Kind: types.Int8}}, Keys: []tuplesort.Key{{Column: 0, Descending: true}}, Limit: 3, WorkMem: 1 << 20,
	}, 1)
	must(err)
	defer sorter.Close()
	reader, err := sorter.NewReader()
	must(err)

	column, err := batch.NewVector(mem, types.Int8)
	must(err)
	n := copy(column.Words, []int64{3, 14, 1, 59, 26})
	must(sorter.Add(ctx, 0, &batch.Batch{Columns: []*batch.Vector{column}, Rows: batch.First(n)}))
	must(sorter.Seal(ctx, 0))

	rows, err := reader.Next(ctx)
	must(err)
	fmt.Println(reader.Columns()[0].Words[:len(rows)])
	// Output: [59 26 14]
}

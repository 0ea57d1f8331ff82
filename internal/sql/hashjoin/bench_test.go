package hashjoin

import (
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/pgsift/pgsift/internal/sql/rowstore"
	"github.com/pgsift/pgsift/internal/value/batch"
	"github.com/pgsift/pgsift/internal/value/types"
	"github.com/pgsift/pgsift/memctx"
)

// BenchmarkProbe times one batch of rows that each find one build row.
func BenchmarkProbe(b *testing.B) {
	for _, rows := range []int64{1 << 12, 1 << 21} {
		for _, spread := range []int64{1, 1_000_003} {
			b.Run(fmt.Sprintf("rows=%d/spread=%d", rows, spread), func(b *testing.B) { benchmarkProbe(b, rows, spread) })
		}
	}
}

func benchmarkProbe(b *testing.B, rows, spread int64) {
	must := func(err error) {
		if err != nil {
			b.Fatal(err)
		}
	}
	mem := memctx.NewPool().NewContext("benchmark", memctx.Bump)
	defer mem.Delete()
	columns, used := []*types.Type{int8Type, int8Type}, []bool{false, true}
	table, err := NewTable(mem, Config{Probe: columns, Build: columns, Keys: []Key{{}}, ProbeUsed: used, BuildUsed: used, WorkMem: 1 << 30})
	must(err)
	input, err := rowstore.NewVectors(mem, columns)
	must(err)
	feeder, err := table.NewFeeder()
	must(err)
	for first := int64(0); first < rows; first += batch.Capacity {
		for i := range input[0].Words {
			input[0].Words[i] = (first + int64(i)) * spread
		}
		must(feeder.Add(b.Context(), &batch.Batch{Columns: input, Rows: batch.First(batch.Capacity)}))
	}
	must(table.Seal(b.Context()))
	random := rand.NewPCG(1, 2)
	prober, err := table.NewProber(mem, input, func() (batch.Rows, error) {
		for i := range input[0].Words {
			input[0].Words[i] = int64(random.Uint64()) & (rows - 1) * spread
		}
		return batch.First(batch.Capacity), nil
	})
	must(err)
	for b.Loop() {
		_, err := prober.Next(b.Context())
		must(err)
	}
}

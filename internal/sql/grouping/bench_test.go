package grouping

import (
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/pgsift/pgsift/internal/sql/rowstore"
	"github.com/pgsift/pgsift/internal/value/batch"
	"github.com/pgsift/pgsift/internal/value/collation"
	"github.com/pgsift/pgsift/internal/value/spill"
	"github.com/pgsift/pgsift/internal/value/types"
	"github.com/pgsift/pgsift/memctx"
)

const benchmarkBatches = 1024

// benchmark times whole tables, with each column drawn from as many values as its count says.
func benchmark(b *testing.B, config Config, batches int, counts ...int) {
	mem := memctx.NewPool(memctx.WithRetain(1<<30)).NewContext("benchmark", memctx.Bump)
	defer mem.Delete()
	config.Temp = spill.NewFolder(b.TempDir())
	random, input := rand.New(rand.NewPCG(1, 1)), make([]batch.Batch, batches)
	for i := range input {
		vectors, err := rowstore.NewVectors(mem, config.Columns)
		check(b, err)
		input[i] = batch.Batch{Columns: vectors, Rows: batch.First(batch.Capacity)}
		for c, v := range vectors {
			for _, at := range input[i].Rows {
				value := types.Datum{Word: random.Int64N(int64(counts[c]))}
				if v.Bytes != nil {
					value.Bytes, err = mem.Clone(fmt.Appendf(nil, "customer %d", value.Word))
					check(b, err)
				}
				v.Set(at, value)
			}
		}
	}
	b.ReportAllocs()
	for b.Loop() {
		table, err := New(mem, config, 1)
		check(b, err)
		for i := range input {
			check(b, table.Add(b.Context(), 0, &input[i]))
		}
		check(b, table.drain(b.Context(), func(*batch.Batch) error { return nil }))
		table.Close()
	}
	b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*batches*batch.Capacity), "ns/row")
}

func BenchmarkNoKeys(b *testing.B) {
	columns := []*types.Type{int8Type}
	aggregates := []Aggregate{call(b, "count()", int8Type, columns), call(b, "max(int8)", int8Type, columns, 0)}
	benchmark(b, Config{Columns: columns, Aggregates: aggregates, WorkMem: largeWorkMem}, 1, 1000)
}

func BenchmarkGroupBy(b *testing.B) {
	for _, key := range []*types.Type{int8Type, textType} {
		columns := []*types.Type{key, int8Type}
		config := Config{Columns: columns, Keys: make([]*collation.Collation, 1), Aggregates: []Aggregate{call(b, "count()", int8Type, columns)}}
		for _, c := range []struct {
			groups  int
			workMem int64
		}{{10, largeWorkMem}, {10_000, largeWorkMem}, {1_000_000, largeWorkMem}, {1_000_000, 4 << 20}} {
			config.WorkMem = c.workMem
			b.Run(fmt.Sprintf("%s/groups=%d/MB=%d", key.Name, c.groups, c.workMem>>20), func(b *testing.B) {
				benchmark(b, config, benchmarkBatches, c.groups, 1000)
			})
		}
	}
}

func BenchmarkCountDistinct(b *testing.B) {
	columns := []*types.Type{int8Type, int8Type}
	config := Config{Columns: columns, Aggregates: []Aggregate{call(b, "count(any)", int8Type, columns, 1).distinct()}, WorkMem: largeWorkMem}
	for keys := range 2 {
		config.Keys = make([]*collation.Collation, keys)
		b.Run(fmt.Sprintf("keys=%d", keys), func(b *testing.B) { benchmark(b, config, benchmarkBatches, 10, 10_000) })
	}
}

package tuplesort

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"slices"
	"sync"
	"testing"

	"github.com/pgsift/pgsift/internal/value/batch"
	"github.com/pgsift/pgsift/internal/value/collation"
	"github.com/pgsift/pgsift/internal/value/numeric"
	"github.com/pgsift/pgsift/internal/value/spill"
	"github.com/pgsift/pgsift/internal/value/types"
	"github.com/pgsift/pgsift/memctx"
)

const (
	benchRows         = 1_000_000
	benchParticipants = 2
)

// workload sorts by its first column, which holds keys. The others are bigints,
// which stay in the cache as a scan's vectors do.
type workload struct {
	config Config
	keys   []types.Datum
	words  []int64
	// rounds is how many times the rows are added.
	rounds int
	// rowKind replaces the kind of context that holds the rows, if set.
	rowKind *memctx.Kind
}

// newWorkload asks only for the last row, as OFFSET 999999 does.
func newWorkload(b *testing.B, kind types.Kind, columns int, key func(random *rand.Rand, i int) types.Datum) *workload {
	w := &workload{rounds: 1, config: Config{
		Columns: append([]*types.Type{{Kind: kind}}, slices.Repeat([]*types.Type{int8Type}, columns-1)...),
		Keys:    []Key{{Collation: collation.C}},
		Offset:  benchRows - 1, Limit: -1, WorkMem: 1 << 30, Temp: spill.NewFolder(b.TempDir()),
	}}
	random := rand.New(rand.NewPCG(1, 1))
	for i := range benchRows {
		if value := key(random, i); kind.InWord() {
			w.words = append(w.words, value.Word)
		} else {
			w.keys = append(w.keys, value)
		}
	}
	return w
}

func randomWord(random *rand.Rand, _ int) types.Datum {
	return types.Datum{Word: int64(random.Uint64())}
}

func (w *workload) feed(b *testing.B, mem *memctx.Context, s *Sorter, participant int) error {
	input := &batch.Batch{}
	for _, t := range w.config.Columns {
		input.Columns = append(input.Columns, must(batch.NewVector(mem, t.Kind)))
	}
	const batches = (benchRows + batch.Capacity - 1) / batch.Capacity
	for i := participant; i < w.rounds*batches; i += benchParticipants {
		first := i % batches * batch.Capacity
		input.Rows = batch.First(min(batch.Capacity, benchRows-first))
		if w.words != nil {
			copy(input.Columns[0].Words, w.words[first:])
		} else {
			for _, row := range input.Rows {
				input.Columns[0].Set(row, w.keys[first+int(row)])
			}
		}
		if err := s.Add(b.Context(), participant, input); err != nil {
			return err
		}
	}
	return s.Seal(b.Context(), participant)
}

func (w *workload) sortOnce(b *testing.B, pool *memctx.Pool) Stats {
	mem := pool.NewContext("bench", memctx.General)
	defer mem.Delete()
	s := must(New(mem, w.config, benchParticipants))
	defer s.Close()
	var group sync.WaitGroup
	failures := make([]error, benchParticipants)
	for i, p := range s.participants {
		if w.rowKind != nil {
			p.rowMem = p.mem.NewChild("sort rows", *w.rowKind)
		}
		group.Go(func() { failures[i] = w.feed(b, mem.NewChild("input", memctx.Bump), s, i) })
	}
	group.Wait()
	if err := cmp.Or(failures...); err != nil {
		b.Fatal(err)
	}
	for given, reader := 0, must(s.NewReader()); ; {
		rows := must(reader.Next(b.Context()))
		given += len(rows)
		if rows == nil {
			if given == 0 {
				b.Fatal("no rows")
			}
			return s.Stats()
		}
	}
}

// run reports the time with a warm pool, and the memory held at the peak and afterwards.
func (w *workload) run(b *testing.B, retain int64) {
	pool := memctx.NewPool(memctx.WithRetain(retain))
	defer pool.SetRetain(0)
	stats := w.sortOnce(b, pool)
	for b.Loop() {
		w.sortOnce(b, pool)
	}
	b.ReportMetric(float64(stats.MemoryBytes)/(1<<20), "peak-MB")
	b.ReportMetric(float64(pool.Stats().Held())/(1<<20), "idle-MB")
}

// BenchmarkRetention sets time against idle memory. A slab does not suit: chunks of rows differ in size.
func BenchmarkRetention(b *testing.B) {
	for _, columns := range []int{1, 2, 4, 8, 16, 32} {
		b.Run(fmt.Sprintf("columns=%d", columns), func(b *testing.B) {
			w := newWorkload(b, types.Int8, columns, randomWord)
			for _, kind := range []memctx.Kind{memctx.Bump, memctx.Generation, memctx.General} {
				w.rowKind = &kind
				for _, megabytes := range []int64{0, 1, 4, 64, 1024} {
					b.Run(fmt.Sprintf("kind=%s/retain=%dMB", kind, megabytes), func(b *testing.B) { w.run(b, megabytes<<20) })
				}
			}
		})
	}
}

func BenchmarkKeys(b *testing.B) {
	text := func(format string, values int) func(*rand.Rand, int) types.Datum {
		return func(random *rand.Rand, _ int) types.Datum {
			return types.Datum{Bytes: fmt.Appendf(nil, format, random.IntN(values))}
		}
	}
	for _, c := range []struct {
		name string
		kind types.Kind
		key  func(random *rand.Rand, i int) types.Datum
	}{
		{"random", types.Int8, randomWord},
		{"ascending", types.Int8, func(_ *rand.Rand, i int) types.Datum { return types.Datum{Word: int64(i)} }},
		{"descending", types.Int8, func(_ *rand.Rand, i int) types.Datum { return types.Datum{Word: int64(-i)} }},
		{"duplicates", types.Int8, func(r *rand.Rand, _ int) types.Datum { return types.Datum{Word: r.Int64N(100)} }},
		{"float", types.Float8, func(r *rand.Rand, _ int) types.Datum { return types.FloatDatum(r.NormFloat64()) }},
		{"numeric", types.Numeric, func(r *rand.Rand, _ int) types.Datum {
			return types.Datum{Bytes: numeric.AppendInt(nil, r.Int64N(1e9))}
		}},
		{"text", types.Text, text("%x", 1<<62)},
		{"text-shared-start", types.Text, text("https://example.com/a/long/way/down/%d", 1e9)},
		{"jsonb-duplicates", types.JSONB, func(r *rand.Rand, _ int) types.Datum {
			return must((&types.Type{Kind: types.JSONB}).Parse(fmt.Sprint(r.IntN(100)), types.NoModifier, &types.Style{}))
		}},
		{"text-duplicates", types.Text, text("%d is one of a few categories", 100)},
	} {
		b.Run(c.name, func(b *testing.B) { newWorkload(b, c.kind, 2, c.key).run(b, 1<<30) })
	}
}

func BenchmarkMethods(b *testing.B) {
	for _, columns := range []int{2, 32} {
		w := newWorkload(b, types.Int8, columns, randomWord)
		for _, c := range []struct {
			name                   string
			offset, limit, workMem int64
		}{
			{"last-row", benchRows - 1, -1, 1 << 30},
			{"all-rows", 0, -1, 1 << 30},
			{"top-10", 0, 10, 1 << 30},
			{"top-10000", 0, 10000, 1 << 30},
			{"external", 0, -1, 4 << 20},
		} {
			w.config.Offset, w.config.Limit, w.config.WorkMem = c.offset, c.limit, c.workMem
			b.Run(fmt.Sprintf("%s/columns=%d", c.name, columns), func(b *testing.B) { w.run(b, 1<<30) })
		}
	}
}

// BenchmarkBoundedMemory sorts 2.6 GB with a work_mem of 4MB. It needs about 5 GB of disk.
func BenchmarkBoundedMemory(b *testing.B) {
	w := newWorkload(b, types.Int8, 32, randomWord)
	w.rounds, w.config.WorkMem = 10, 4<<20
	var stats Stats
	for b.Loop() {
		stats = w.sortOnce(b, memctx.NewPool())
	}
	b.ReportMetric(float64(stats.MemoryBytes)/(1<<20), "peak-MB")
	b.ReportMetric(float64(stats.DiskBytes)/(1<<20), "disk-MB")
}

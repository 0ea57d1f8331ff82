package keytable

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/pgsift/pgsift/internal/sql/rowstore"
	"github.com/pgsift/pgsift/internal/value/batch"
	"github.com/pgsift/pgsift/internal/value/types"
	"github.com/pgsift/pgsift/memctx"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// source makes the values of one column. Its range drifts, and now and then jumps.
type source struct {
	typ                 *types.Type
	low, size, drift    int64
	nullEvery, repeated int
}

func newSource(random *rand.Rand) *source {
	return &source{
		typ:  &types.Type{Kind: []types.Kind{types.Int8, types.Int8, types.Text}[random.IntN(3)]},
		low:  []int64{0, -500, math.MinInt64, math.MaxInt64 - 100, 1 << 40}[random.IntN(5)],
		size: 1 << []int{0, 2, 6, 12, 30, 62}[random.IntN(6)], drift: int64(random.IntN(3) - 1), nullEvery: []int{3, 3000, 1 << 30}[random.IntN(3)],
		repeated: 1 + random.IntN(2)*random.IntN(8),
	}
}

func (s *source) next(random *rand.Rand) types.Element {
	s.low += s.drift
	if random.IntN(5000) == 0 {
		s.low, s.repeated = random.Int64(), s.repeated+1
	}
	word := s.low + random.Int64N(s.size)
	if s.typ.Kind == types.Text {
		return types.Element{Datum: types.Datum{Bytes: []byte(strings.Repeat(fmt.Sprint(word%1000), s.repeated))}, Null: random.IntN(s.nullEvery) == 0}
	}
	return types.Element{Datum: types.Datum{Word: word}, Null: random.IntN(s.nullEvery) == 0}
}

func describe(vectors []*batch.Vector, row uint16) (text string) {
	for _, v := range vectors {
		text += fmt.Sprint(v.Element(row))
	}
	return text
}

func TestTableAgreesWithAMap(t *testing.T) {
	forms := map[string]int{}
	for seed := range uint64(150) {
		random, mem := rand.New(rand.NewPCG(seed, 1)), memctx.NewPool().NewContext("test", memctx.General)
		var sources []*source
		var columns []Column
		var columnTypes []*types.Type
		for range 1 + random.IntN(3) {
			s := newSource(random)
			sources, columns, columnTypes = append(sources, s), append(columns, Identical(s.typ)), append(columnTypes, s.typ)
		}
		table, err := New(mem, mem, columns, 1<<22)
		must(t, err)
		if seed%4 == 0 {
			table.hashMask = 0x7FFF
		}
		vectors, err := rowstore.NewVectors(mem, columnTypes)
		must(t, err)
		model := map[string]int32{}
		for range 12 {
			var rows batch.Rows
			for i, v := range vectors {
				v.Reset()
				rows = rows[:0]
				for row := uint16(seed % 3); row < batch.Capacity; row += 1 + uint16(seed%5) {
					v.Store(row, sources[i].next(random))
					rows = append(rows, row)
				}
			}
			checkBatch(t, table, vectors, rows, model, random.IntN(4) > 0)
			forms[fmt.Sprint(table.hashed, table.IsArray())]++
		}
		for key, number := range model {
			table.Read([]int32{number}, vectors)
			if describe(vectors, 0) != key {
				t.Fatalf("seed %d: key %d is %s, want %s", seed, number, describe(vectors, 0), key)
			}
		}
		mem.Delete()
	}
	if len(forms) != 3 {
		t.Errorf("the batches met these forms: %v", forms)
	}
}

func checkBatch(t *testing.T, table *Table, vectors []*batch.Vector, rows batch.Rows, model map[string]int32, adds bool) {
	must(t, table.EachLoaded(vectors, rows, func(rows batch.Rows) (err error) {
		var fresh, wantFresh batch.Rows
		if adds {
			fresh, err = table.Add(rows)
		} else {
			err = table.Find(rows)
		}
		for _, row := range rows {
			key, got := describe(vectors, row), table.Numbers()[row]
			want, known := model[key]
			switch {
			case !known && !adds:
				want = Missing
			case !known:
				// Only a shared hash may change the order of a batch's new numbers.
				want = int32(len(model))
				if table.hashMask != -1 {
					want = got
				}
				model[key], wantFresh = want, append(wantFresh, row)
			}
			if got != want {
				t.Fatalf("%s has number %d, want %d", key, got, want)
			}
		}
		if !slices.Equal(fresh, wantFresh) || table.Len() != len(model) {
			t.Fatalf("rows %v are new among %d, want %v among %d", fresh, table.Len(), wantFresh, len(model))
		}
		return err
	}))
}

func TestLinkAgreesWithAMap(t *testing.T) {
	mem := memctx.NewPool().NewContext("test", memctx.General)
	defer mem.Delete()
	scratch, err := NewScratch(mem)
	must(t, err)
	for seed := range uint64(12) {
		const rows = 3 * rowsPerLinker
		random, index := rand.New(rand.NewPCG(seed, 2)), NewIndex(mem)
		c, model := Chains{make([]int64, rows+1), make([]bool, rows+1), make([]uint32, rows+1)}, map[int64][]uint32{}
		for row, tag := range random.Perm(rows) {
			c.Tags[row+1], c.Nulls[row+1] = int64(tag/int(1+seed%3)-77), random.IntN(50) == 0
			if !c.Nulls[row+1] {
				model[c.Tags[row+1]] = append(model[c.Tags[row+1]], uint32(row+1))
			}
		}
		must(t, index.UseSlots(len(model)*3/5))
		if seed%2 == 0 {
			must(t, index.UseArray(-77, rows))
		}
		unique, err := index.Link(t.Context(), c, 1+int(seed%4))
		if err != nil || unique != (seed%3 == 0) {
			t.Fatalf("seed %d: unique is %v, with %v", seed, unique, err)
		}
		var heads Values
		for tag := int64(-100); tag < rows; tag++ {
			var chain []uint32
			index.Find([]int64{tag}, batch.First(1), &heads, scratch)
			for row := heads[0]; row != Absent; row = c.Next[row] {
				chain = append(chain, row)
			}
			if !slices.Equal(chain, model[tag]) {
				t.Fatalf("seed %d: tag %d has rows %v, want %v", seed, tag, chain, model[tag])
			}
		}
	}
}

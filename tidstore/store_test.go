package tidstore

import (
	"errors"
	"math"
	"math/rand/v2"
	"slices"
	"sync"
	"testing"

	"github.com/pgsift/pgsift/memctx"
	"github.com/pgsift/pgsift/tid"
)

func newContext(tb testing.TB, options ...memctx.Option) *memctx.Context {
	mem := memctx.NewPool(options...).NewContext("test", memctx.General)
	tb.Cleanup(mem.Delete)
	return mem
}

func must(tb testing.TB, err error) {
	tb.Helper()
	if err != nil {
		tb.Fatal(err)
	}
}

func finish(tb testing.TB, b *Builder) *Store {
	tb.Helper()
	store, err := b.Finish()
	must(tb, err)
	return store
}

type model map[uint32][]uint16

func (m model) check(t *testing.T, store *Store) {
	t.Helper()
	var want, got []tid.TID
	probes := []tid.TID{0, math.MaxUint64}
	for block, offsets := range m {
		probes = append(probes, tid.New(block, 0), tid.New(block, math.MaxUint16))
		for _, offset := range offsets {
			own := tid.New(block, offset)
			want = append(want, own)
			probes = append(probes, own, own+1, own^1<<(uint(own)%50), own+256, own+MaxOffset+1, tid.New(block+1, offset))
		}
	}
	slices.Sort(want)
	want = slices.Compact(want)
	for batch := range store.Batches() {
		if len(batch) == 0 || len(got) > 0 && got[len(got)-1].Block() == batch[0].Block() {
			t.Fatal("a batch is empty, or splits a block")
		}
		got = append(got, batch...)
	}
	if !slices.Equal(got, want) {
		t.Fatalf("iteration gave %d TIDs, which are not the %d that were set", len(got), len(want))
	}
	found := make([]bool, len(probes))
	count := store.ContainsEach(probes, found)
	for i, probe := range probes {
		_, present := slices.BinarySearch(want, probe)
		if found[i] != present || store.Contains(probe) != present {
			t.Fatalf("%#x: %t in a batch and %t alone, want %t", uint64(probe), found[i], store.Contains(probe), present)
		}
		if present {
			count--
		}
	}
	if count != 0 {
		t.Errorf("the count is off by %d", count)
	}
}

func randomOffsets(random *rand.Rand, count, highest int) (offsets []uint16) {
	for range count {
		offsets = append(offsets, uint16(random.IntN(highest+1)))
	}
	return offsets
}

func TestEveryShapeOfGroup(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 0))
	for _, highest := range []int{0, 7, 63, 64, 107, 255, 256, 291, MaxOffset} {
		for _, most := range []int{1, 2, 7, 8, 40, 400} {
			for _, gap := range []int{1, 3, 60, 1 << 24} {
				b, m := NewBuilder(newContext(t)), model{}
				for i, block := 0, uint32(0); i < 130; i, block = i+1, block+1+uint32(random.IntN(gap)) {
					m[block] = randomOffsets(random, 1+random.IntN(most), highest)
					must(t, b.Set(block, m[block]))
				}
				m.check(t, finish(t, b))
			}
		}
	}
}

func TestGroupsOfEqualRows(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 0))
	b, m := NewBuilder(newContext(t)), model{}
	for key := range uint32(100) {
		row := randomOffsets(random, 1+random.IntN(20), 1<<random.IntN(9))
		for block := key * groupBlocks; block < (key+1)*groupBlocks; block++ {
			m[block] = row
			if random.IntN(2*groupBlocks) == 0 {
				m[block] = row[1:]
			}
			must(t, b.Set(block, m[block]))
		}
	}
	m.check(t, finish(t, b))
}

func TestALargeStore(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 0))
	b, m := NewBuilder(newContext(t)), model{}
	for block := range uint32(25_000) {
		m[block] = randomOffsets(random, random.IntN(4), 107)
		must(t, b.Set(block, m[block]))
	}
	_, err := b.family.store.mem.Alloc(cachedBytes) // Takes the path that prefetches.
	must(t, err)
	m.check(t, finish(t, b))
}

func TestAFullGroupAtTheLastBlock(t *testing.T) {
	b, m := NewBuilder(newContext(t)), model{}
	var offsets []uint16
	for offset := range uint16(MaxOffset + 1) {
		offsets = append(offsets, offset)
	}
	for block := uint32(math.MaxUint32 - groupBlocks); block != 1; block++ {
		m[block] = offsets
		must(t, b.Set(block, offsets))
	}
	m.check(t, finish(t, b))
}

func TestBlocksAreReplacedAndRemovedInAnyOrder(t *testing.T) {
	for seed := range uint64(60) {
		random := rand.New(rand.NewPCG(seed, 0))
		b, m := NewBuilder(newContext(t)), model{}
		blocks, stride, most := 1+random.IntN(200), 1+random.IntN(70), 1<<random.IntN(5)
		for range 2000 {
			block := uint32(random.IntN(blocks) * stride)
			m[block] = randomOffsets(random, random.IntN(most+1), 291)
			must(t, b.Set(block, m[block]))
		}
		store := finish(t, b)
		m.check(t, store)
		if store.Bytes() > 200<<10 {
			t.Errorf("seed %d: replaced leaves have grown to %d bytes", seed, store.Bytes())
		}
	}
}

func TestForksFillAndProbeInParallel(t *testing.T) {
	const workers, blocks = 4, 4000
	random, m := rand.New(rand.NewPCG(1, 0)), model{}
	for block := range uint32(blocks) {
		m[block] = randomOffsets(random, random.IntN(6), 200)
	}
	for _, run := range []uint32{1, 50, 64} {
		b := NewBuilder(newContext(t))
		var group sync.WaitGroup
		for worker := range uint32(workers) {
			fork := b.Fork()
			group.Go(func() {
				for block := range uint32(blocks) {
					if block/run%workers == worker && fork.Set(block, m[block]) != nil {
						t.Error("a block was refused")
					}
				}
			})
		}
		group.Wait()
		store := finish(t, b)
		for range workers {
			group.Go(func() { m.check(t, store) })
		}
		group.Wait()
	}
}

func TestBadOffsetsAreRefusedAndChangeNothing(t *testing.T) {
	b, m := NewBuilder(newContext(t)), model{7: {1, 2}}
	must(t, b.Set(7, m[7]))
	for length := 1; length < 14; length++ {
		for at := range length {
			for _, wrong := range []uint16{MaxOffset + 1, math.MaxUint16} {
				var offsets []uint16
				for i := range length {
					offsets = append(offsets, uint16(7*i))
				}
				offsets[at] = wrong
				if b.Set(7, offsets) == nil || b.Set(8, offsets) == nil {
					t.Fatalf("%v was accepted", offsets)
				}
			}
		}
	}
	m[8] = []uint16{3, 400}
	must(t, b.Set(8, m[8]))
	m.check(t, finish(t, b))
	if b.Set(8, m[7]) == nil || b.Fork().Set(8, m[7]) == nil {
		t.Error("a finished builder took a block")
	}
}

func TestTheMemoryLimitIsAnErrorThatStays(t *testing.T) {
	b := NewBuilder(newContext(t, memctx.WithLimit(128<<10)))
	var err error
	for block := uint32(0); err == nil; block++ {
		err = b.Set(block, []uint16{1, 100})
	}
	if _, last := b.Finish(); !errors.Is(err, memctx.ErrLimit) || !errors.Is(last, memctx.ErrLimit) {
		t.Errorf("got %v, then %v", err, last)
	}
}

func TestSizeAndLifetime(t *testing.T) {
	const blocks = 1 << 20
	mem := newContext(t)
	b := NewBuilder(mem)
	for block := range uint32(blocks) {
		must(t, b.Set(block, []uint16{uint16(block%200 + 1)}))
	}
	store := finish(t, b)
	if store.Bytes() != mem.Bytes() || store.Bytes() > 5*blocks/2 {
		t.Errorf("the store has %d bytes, and its context %d", store.Bytes(), mem.Bytes())
	}
	mem.Reset()
	(model{}).check(t, store)
	if store.Contains(tid.New(0, 1)) || store.Bytes() != 0 {
		t.Error("the store outlived its context")
	}
}

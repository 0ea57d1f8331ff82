package memctx

import (
	"bytes"
	"errors"
	"math"
	"math/rand/v2"
	"slices"
	"sync"
	"testing"
	"unsafe"

	"github.com/pgsift/pgsift/internal/base/invariants"
)

func newRoot(tb testing.TB, kind Kind, options ...Option) *Context {
	root := NewPool(options...).NewContext("test", kind)
	tb.Cleanup(func() {
		root.Delete()
		if root.pool.Stats().Used() != 0 || root.Bytes() != 0 {
			tb.Errorf("the pool has %d bytes in use and the root %d", root.pool.Stats().Used(), root.Bytes())
		}
	})
	return root
}

func mustAlloc(tb testing.TB, c *Context, n int) []byte {
	chunk, err := c.Alloc(n)
	if err != nil {
		tb.Fatal(err)
	}
	return chunk
}

// modelChunk is a chunk with the one byte that fills it.
type modelChunk struct {
	bytes []byte
	fill  byte
}

func (m modelChunk) intact() bool { return bytes.Count(m.bytes, []byte{m.fill}) == len(m.bytes) }

// churn allocates, frees and resets at random, and returns an error if two chunks overlap.
func churn(c *Context, seed uint64) error {
	random := rand.New(rand.NewPCG(seed, 0))
	var live []modelChunk
	for range 1000 {
		switch choice := random.IntN(100); {
		case choice == 0:
			if slices.ContainsFunc(live, func(m modelChunk) bool { return !m.intact() }) {
				return errors.New("a chunk was overwritten before the reset")
			}
			c.Reset()
			live = nil
		case choice < 40 && len(live) > 0:
			i := random.IntN(len(live))
			if !live[i].intact() {
				return errors.New("a chunk was overwritten before it was freed")
			}
			Free(c, live[i].bytes[:0])
			live = slices.Delete(live, i, i+1)
		default:
			n := max(0, 1<<random.IntN(19)+random.IntN(3)-1)
			chunk, err := c.Alloc(n)
			if err != nil {
				return err
			}
			if chunk == nil || len(chunk) != n || cap(chunk) != n || n > 0 && uintptr(unsafe.Pointer(&chunk[0]))%8 != 0 {
				return errors.New("a chunk has the wrong size or alignment")
			}
			fill := byte(random.Uint32())
			copy(chunk, bytes.Repeat([]byte{fill}, n))
			live = append(live, modelChunk{chunk, fill})
		}
	}
	return nil
}

func TestChunksNeverOverlapAcrossGoroutines(t *testing.T) {
	root := newRoot(t, General, WithRetain(4<<20), WithIdleTimeout(1e6))
	var workers sync.WaitGroup
	for seed := range uint64(8) {
		workers.Go(func() {
			for _, kind := range []Kind{Bump, General, Generation} {
				child := root.NewChild("worker", kind)
				if err := churn(child, seed); err != nil {
					t.Errorf("seed %d, kind %d: %v", seed, kind, err)
				}
				if seed%2 == 0 {
					child.Delete()
				}
			}
		})
	}
	workers.Wait()
	if used := root.pool.Stats().Used(); root.Bytes() != used || root.PeakBytes() < used {
		t.Errorf("the root has %d bytes and a peak of %d, but the pool has lent %d", root.Bytes(), root.PeakBytes(), used)
	}
}

func TestTreeAccounting(t *testing.T) {
	const size = 1 << 20
	root := newRoot(t, General)
	older, middle, newer := root.NewChild("older", Bump), root.NewChild("middle", Bump), root.NewChild("newer", General)
	if root.pool.Stats().Held() != 0 {
		t.Error("unused contexts hold memory")
	}
	for _, c := range []*Context{older, middle.NewChild("leaf", General), newer} {
		mustAlloc(t, c, size)
	}
	if middle.Bytes() != size || root.Bytes() != 3*size {
		t.Errorf("middle has %d bytes and the root %d", middle.Bytes(), root.Bytes())
	}
	middle.Delete()
	if root.Bytes() != 2*size {
		t.Errorf("the root has %d bytes after a deletion", root.Bytes())
	}
	root.Reset()
	if root.Bytes() != 0 || root.PeakBytes() != 3*size {
		t.Errorf("the root has %d bytes and a peak of %d after a reset", root.Bytes(), root.PeakBytes())
	}
}

func TestDeletedContextsRefuseToAllocate(t *testing.T) {
	root := newRoot(t, General)
	child := root.NewChild("child", General)
	chunk := mustAlloc(t, child, 100)
	root.Reset()
	Free(child, chunk)
	child.Reset()
	child.Delete()
	for _, c := range []*Context{child, child.NewChild("orphan", Bump)} {
		if _, err := c.Alloc(100); err == nil {
			t.Errorf("%s allocated", c.name)
		}
	}
}

func TestAbsurdSizesAreErrors(t *testing.T) {
	for _, kind := range []Kind{Bump, General, Generation, Slab} {
		c := newRoot(t, kind)
		mustAlloc(t, c, 1)
		for _, n := range []int{-1, math.MinInt, maxBlockBytes + 1, 1 << 61, 1<<61 + 1, math.MaxInt} {
			_, allocErr := c.Alloc(n)
			_, makeErr := Make[int64](c, n)
			_, extendErr := Extend[int64](c, nil, n)
			if allocErr == nil || makeErr == nil || extendErr == nil {
				t.Errorf("size %d gave %v, %v and %v", n, allocErr, makeErr, extendErr)
			}
		}
	}
}

func TestExtendKeepsOldElementsAndZeroesNewOnes(t *testing.T) {
	for _, kind := range []Kind{Bump, General, Generation} {
		c, random := newRoot(t, kind), rand.New(rand.NewPCG(1, 0))
		var got, want []int32
		for range 500 {
			n := max(0, len(got)+random.IntN(1000)-300)
			var err error
			if got, err = Extend(c, got, n); err != nil {
				t.Fatal(err)
			}
			want = append(want, make([]int32, max(0, n-len(want)))...)[:n]
			if !slices.Equal(got, want) {
				t.Fatalf("kind %d: wrong contents at length %d", kind, n)
			}
			for i := max(0, n-1000); i < n; i++ {
				got[i], want[i] = int32(i+1), int32(i+1)
			}
		}
		if live := int64(4 * cap(got)); kind == General && c.Bytes() > live*5/4+256<<10 {
			t.Errorf("%d bytes are held for a slice of %d", c.Bytes(), live)
		}
	}
}

func TestGeneralReusesFreedChunks(t *testing.T) {
	c := newRoot(t, General)
	for _, n := range []int{1, 100, maxGeneralChunk, maxGeneralChunk + 1, 1 << 20} {
		Free(c, mustAlloc(t, c, n))
		before := c.Bytes()
		for range 100 {
			Free(c, mustAlloc(t, c, n))
		}
		if c.Bytes() != before {
			t.Errorf("size %d: grew from %d to %d bytes", n, before, c.Bytes())
		}
	}
}

func TestBatchLoopSettlesInOneBlock(t *testing.T) {
	c := newRoot(t, Bump)
	batch := func() {
		c.Reset()
		for range 1000 {
			mustAlloc(t, c, 300)
		}
	}
	for range 3 {
		batch()
	}
	before := c.pool.Stats()
	allocs := testing.AllocsPerRun(10, batch)
	if after := c.pool.Stats(); allocs != 0 || after.Hits() != before.Hits() || after.Misses() != before.Misses() {
		t.Errorf("%v Go allocations a batch, and the pool went from %+v to %+v", allocs, before, after)
	}
}

func TestOnlyTheInvariantsBuildPoisons(t *testing.T) {
	for _, kind := range []Kind{General, Generation, Slab} {
		c := newRoot(t, kind)
		for _, n := range []int{100, 1 << 20} {
			for _, release := range []func([]byte){func(b []byte) { Free(c, b) }, func([]byte) { c.Reset() }} {
				chunk := mustAlloc(t, c, n)
				fresh := modelChunk{chunk, freshPattern}.intact()
				release(chunk)
				if freed := (modelChunk{chunk, freedPattern}).intact(); fresh != invariants.Enabled || freed != invariants.Enabled {
					t.Errorf("%v, size %d: poisoned when fresh: %t; when freed: %t", kind, n, fresh, freed)
				}
			}
		}
	}
}

func BenchmarkBumpBatch(b *testing.B) {
	const chunks = 1000
	c := newRoot(b, Bump)
	for b.Loop() {
		for range chunks {
			mustAlloc(b, c, 24)
		}
		c.Reset()
	}
	b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*chunks), "ns/chunk")
}

func BenchmarkGeneralAllocAndFree(b *testing.B) {
	c := newRoot(b, General)
	for b.Loop() {
		Free(c, mustAlloc(b, c, 100))
	}
}

func BenchmarkShortLivedContexts(b *testing.B) {
	pool := NewPool()
	b.RunParallel(func(pb *testing.PB) {
		for pb.Next() {
			c := pool.NewContext("query", Bump)
			if _, err := c.Alloc(100); err != nil {
				b.Error(err)
			}
			c.Delete()
		}
	})
}

package memctx

import (
	"bytes"
	"math/rand/v2"
	"testing"
)

func TestGenerationHoldsLittleMoreThanAQueuesLiveChunks(t *testing.T) {
	const queued, size = 1000, 200
	c := newRoot(t, Generation)
	var queue [queued][]byte
	for i := range 200 * queued {
		Free(c, queue[i%queued])
		queue[i%queued] = mustAlloc(t, c, size)
	}
	if c.PeakBytes() > 2*queued*size {
		t.Errorf("%d bytes were held for %d", c.PeakBytes(), queued*size)
	}
}

func TestSlabReusesChunksAndReturnsBlocks(t *testing.T) {
	for _, size := range []int{1, 44, 2088, maxBumpChunk + 1} {
		c, random := newRoot(t, Slab), rand.New(rand.NewPCG(uint64(size), 0))
		live := make([]modelChunk, min(50_000, 4<<20/size))
		replace := func(i int) {
			if !live[i].intact() {
				t.Fatalf("size %d: a chunk was overwritten", size)
			}
			Free(c, live[i].bytes)
			live[i] = modelChunk{mustAlloc(t, c, size), byte(random.Uint32())}
			copy(live[i].bytes, bytes.Repeat([]byte{live[i].fill}, size))
		}
		for i := range live {
			replace(i)
		}
		full := c.Bytes()
		for range 3 * len(live) {
			replace(random.IntN(len(live)))
		}
		if c.Bytes() > full {
			t.Errorf("size %d: grew from %d to %d bytes", size, full, c.Bytes())
		}
		for _, i := range random.Perm(len(live)) {
			Free(c, live[i].bytes)
		}
		if c.Bytes() > full/2 {
			t.Errorf("size %d: %d of %d bytes are held for nothing", size, c.Bytes(), full)
		}
	}
}

func TestSlabHasOneSizeUntilItIsReset(t *testing.T) {
	c := newRoot(t, Slab)
	mustAlloc(t, c, 40)
	if _, err := c.Alloc(48); err == nil {
		t.Error("a second size was allocated")
	}
	c.Reset()
	mustAlloc(t, c, 48)
}

func TestStaleSlicesCannotDerailCountedContexts(t *testing.T) {
	for _, kind := range []Kind{Generation, Slab} {
		c, other := newRoot(t, kind, WithRetain(0)), newRoot(t, kind)
		var stale [][]byte
		for range 1000 {
			stale = append(stale, mustAlloc(t, c, 100))
		}
		for range 2 {
			for _, chunk := range stale {
				Free(c, chunk)
				Free(other, chunk)
				clear(chunk)
			}
		}
		if a, b := mustAlloc(t, c, 100), mustAlloc(t, c, 100); &a[0] == &b[0] {
			t.Errorf("%v: one chunk was handed out twice", kind)
		}
	}
}

package tidbitmap_test

import (
	"math"
	"slices"
	"testing"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/tid"
	"github.com/pgsift/pgsift/tidbitmap"
)

func modelOf(tids []tid.TID) model {
	m := model{}
	for _, t := range tids {
		m.add(t, false)
	}
	return m
}

func TestBadOffsetsAreErrors(t *testing.T) {
	bitmap := tidbitmap.New(newContext(t), roomy)
	for _, filling := range [][]tid.TID{nil, randomTIDs(1, 5000, 5000)} {
		refill(t, bitmap, filling)
		for _, offset := range []uint16{0, tidbitmap.MaxOffset + 1, math.MaxUint16} {
			good, bad := tid.New(7, 1), tid.New(7, offset)
			if err := bitmap.Add(bad, false); !sqlstate.Is(err, sqlstate.DataCorrupted) {
				t.Errorf("Add(%s) gave %v", bad, err)
			}
			for _, batch := range [][]tid.TID{{bad}, {bad, good}, {good, bad}, {good, good, bad, good}} {
				if err := bitmap.AddBatch(batch, false); !sqlstate.Is(err, sqlstate.DataCorrupted) {
					t.Errorf("AddBatch(%s) gave %v", batch, err)
				}
			}
		}
		checkMatch(t, read(t, bitmap), modelOf(append(filling, tid.New(7, 1))), false)
	}
}

func TestExtremeTIDs(t *testing.T) {
	var tids []tid.TID
	for _, block := range []uint32{math.MaxUint32, 0, 255, 256, 1 << 31} {
		for offset := range uint16(tidbitmap.MaxOffset) {
			tids = append(tids, tid.New(block, tidbitmap.MaxOffset-offset))
		}
	}
	bitmap := tidbitmap.New(newContext(t), math.MaxInt64)
	refill(t, bitmap, tids)
	checkMatch(t, readWith(t, bitmap, 10, tidbitmap.MaxOffset), modelOf(tids), false)
}

func TestBadPartitionsAreErrors(t *testing.T) {
	mem := newContext(t)
	for _, c := range [][2]int{{0, 0}, {-1, 2}, {2, 2}, {0, -1}} {
		if tidbitmap.New(mem, roomy).UnionPartition(tidbitmap.New(mem, roomy), c[0], c[1]) == nil {
			t.Errorf("partition %d of %d was accepted", c[0], c[1])
		}
	}
}

func TestNextRefusesSmallBuffers(t *testing.T) {
	for _, room := range [][2]int{{0, tidbitmap.MaxOffset}, {1, tidbitmap.MaxOffset - 1}} {
		func() {
			defer func() {
				if recover() == nil {
					t.Errorf("Next accepted room for %d pages and %d offsets", room[0], room[1])
				}
			}()
			it := tidbitmap.New(newContext(t), roomy).Iterate()
			it.Next(make([]tidbitmap.Page, room[0]), make([]uint16, room[1]))
		}()
	}
}

func TestPartitionsOfConsecutiveRunsAreEven(t *testing.T) {
	const runs = 240
	mem := newContext(t)
	whole, share := tidbitmap.New(mem, roomy), tidbitmap.New(mem, roomy)
	for run := range uint32(runs) {
		must(t, whole.AddPage((5000+run)*256))
	}
	for parts := 1; parts <= 16; parts++ {
		for part := range parts {
			share.Reset()
			must(t, share.UnionPartition(whole, part, parts))
			if n := len(read(t, share)); n < runs/parts-3 || n > runs/parts+3 {
				t.Errorf("partition %d of %d has %d of %d runs", part, parts, n, runs)
			}
		}
	}
}

func TestMemoryStaysNearTheBudget(t *testing.T) {
	for name, tids := range map[string][]tid.TID{
		"streams": ascendingStreams(1, 12),
		"random":  randomTIDs(1, 200_000, tableBlocks),
		"crowded": randomTIDs(1, 400_000, 60_000),
		"dense":   denseTIDs(20_000),
	} {
		want := modelOf(tids)
		for _, budget := range []int64{64 << 10, 256 << 10} {
			mem := newContext(t)
			bitmap := tidbitmap.New(mem, budget)
			for leaf := range slices.Chunk(tids, leafTIDs) {
				must(t, bitmap.AddBatch(leaf, false))
				if bitmap.Bytes() > budget {
					t.Fatalf("%s: %d bytes on a budget of %d", name, bitmap.Bytes(), budget)
				}
			}
			if mem.PeakBytes() > budget*3/2+256<<10 {
				t.Errorf("%s: the context took %d bytes on a budget of %d", name, mem.PeakBytes(), budget)
			}
			got := read(t, bitmap)
			checkMatch(t, got, want, true)
			if lost := got.lossyPages(); lost == 0 || lost == len(got) && budget > 64<<10 {
				t.Errorf("%s: %d of %d pages are lossy on a budget of %d", name, lost, len(got), budget)
			}
		}
	}
}

func TestHeaviestPagesTurnLossyFirst(t *testing.T) {
	var tids []tid.TID
	for block := uint32(0); block < 100*256; block += 8 {
		offsets := uint16(1)
		if block%64 == 0 {
			offsets = 100
		}
		for offset := range offsets {
			tids = append(tids, tid.New(block, offset+1))
		}
	}
	bitmap := tidbitmap.New(newContext(t), 64<<10)
	refill(t, bitmap, tids)
	got := read(t, bitmap)
	checkMatch(t, got, modelOf(tids), true)
	for block, page := range got {
		if page.lossy && block%64 != 0 {
			t.Fatalf("block %d, with one TID, is lossy", block)
		}
	}
	if lost := got.lossyPages(); lost == 0 || lost == 400 {
		t.Errorf("%d of the 400 heavy pages are lossy", lost)
	}
}

func TestDuplicatesCostNoPrecision(t *testing.T) {
	tids := randomTIDs(1, 2000, 10_000)
	bitmap := tidbitmap.New(newContext(t), 32<<10)
	refill(t, bitmap, slices.Repeat(tids, 50))
	checkMatch(t, read(t, bitmap), modelOf(tids), false)
}

// With quadratic work, this would not finish.
func TestImpossibleBudgetOnASparseTable(t *testing.T) {
	tids := randomTIDs(1, 100_000, math.MaxUint32)
	bitmap := tidbitmap.New(newContext(t), 64<<10)
	refill(t, bitmap, tids)
	checkMatch(t, read(t, bitmap), modelOf(tids), false)
	if perTID := bitmap.Bytes() / int64(len(tids)); perTID > 100 {
		t.Errorf("each TID takes %d bytes", perTID)
	}
}

func TestWarmBitmapsAllocateNothing(t *testing.T) {
	mem, d := newContext(t), new(drain)
	left, right, share := tidbitmap.New(mem, 64<<10), tidbitmap.New(mem, roomy), tidbitmap.New(mem, roomy)
	leftTIDs, rightTIDs := randomTIDs(1, 30_000, 20_000), denseTIDs(600)
	cycle := func() {
		refill(t, left, leftTIDs)
		refill(t, right, rightTIDs)
		share.Reset()
		must(t, share.UnionPartition(left, 0, 2))
		must(t, right.Union(share))
		must(t, left.Intersect(right))
		d.countTIDs(left)
	}
	cycle()
	warm := mem.Bytes()
	if allocs := testing.AllocsPerRun(5, cycle); allocs != 0 || mem.Bytes() != warm {
		t.Errorf("%v allocations a cycle, and the context went from %d to %d bytes", allocs, warm, mem.Bytes())
	}
}

package tidbitmap_test

import (
	"math/rand/v2"
	"slices"
	"strconv"
	"testing"

	"github.com/pgsift/pgsift/tid"
	"github.com/pgsift/pgsift/tidbitmap"
)

const (
	tableBlocks = 150_000
	rowsPerPage = 107
	leafTIDs    = 1400
)

func randomTIDs(seed uint64, n int, blocks uint32) []tid.TID {
	random := rand.New(rand.NewPCG(seed, 0))
	tids := make([]tid.TID, n)
	for i := range tids {
		tids[i] = tid.New(random.Uint32N(blocks), uint16(1+random.IntN(rowsPerPage)))
	}
	return tids
}

// ascendingStreams is what a B-tree gives for a number of keys.
func ascendingStreams(seed uint64, streams int) []tid.TID {
	tids := randomTIDs(seed, streams*17_000, tableBlocks)
	for stream := range slices.Chunk(tids, 17_000) {
		slices.Sort(stream)
	}
	return tids
}

func denseTIDs(blocks uint32) []tid.TID {
	var tids []tid.TID
	for block := range blocks {
		for offset := range uint16(rowsPerPage) {
			tids = append(tids, tid.New(block, offset+1))
		}
	}
	return tids
}

func refill(tb testing.TB, bitmap *tidbitmap.Bitmap, tids []tid.TID) {
	bitmap.Reset()
	for leaf := range slices.Chunk(tids, leafTIDs) {
		if err := bitmap.AddBatch(leaf, false); err != nil {
			tb.Fatal(err)
		}
	}
}

type drain struct {
	pages   [256]tidbitmap.Page
	offsets [4096]uint16
}

func (d *drain) countTIDs(bitmap *tidbitmap.Bitmap) (total int) {
	for it := bitmap.Iterate(); ; {
		n := it.Next(d.pages[:], d.offsets[:])
		if n == 0 {
			return total
		}
		for _, page := range d.pages[:n] {
			total += int(page.Count)
		}
	}
}

func reportPerTID(b *testing.B, tids int) {
	b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*tids), "ns/TID")
}

func BenchmarkBuildAndIterate(b *testing.B) {
	for _, input := range []struct {
		name   string
		tids   []tid.TID
		budget int64
	}{
		{"ascending", ascendingStreams(1, 1), roomy},
		{"24-streams", ascendingStreams(1, 24), roomy},
		{"dense", denseTIDs(15_000), roomy},
		{"random", randomTIDs(1, 400_000, tableBlocks), roomy},
		{"sparse-32TB", randomTIDs(1, 100_000, 1<<32-1), roomy},
		{"24-streams-64kB", ascendingStreams(1, 24), 64 << 10},
		{"random-1MB", randomTIDs(1, 400_000, tableBlocks), 1 << 20},
		{"sparse-32TB-64kB", randomTIDs(1, 100_000, 1<<32-1), 64 << 10},
	} {
		b.Run(input.name, func(b *testing.B) {
			bitmap, d := tidbitmap.New(newContext(b), input.budget), new(drain)
			for b.Loop() {
				refill(b, bitmap, input.tids)
				d.countTIDs(bitmap)
			}
			reportPerTID(b, len(input.tids))
			b.ReportMetric(float64(bitmap.Bytes())/float64(len(input.tids)), "B/TID")
		})
	}
}

// BenchmarkIntersect includes building both sides.
func BenchmarkIntersect(b *testing.B) {
	mem, d := newContext(b), new(drain)
	left, right := tidbitmap.New(mem, roomy), tidbitmap.New(mem, roomy)
	leftTIDs, rightTIDs := ascendingStreams(1, 1), ascendingStreams(2, 1)
	for b.Loop() {
		refill(b, left, leftTIDs)
		refill(b, right, rightTIDs)
		must(b, left.Intersect(right))
		d.countTIDs(left)
	}
	reportPerTID(b, len(leftTIDs)+len(rightTIDs))
}

func BenchmarkUnionPartition(b *testing.B) {
	mem, tids := newContext(b), ascendingStreams(1, 24)
	whole, share := tidbitmap.New(mem, roomy), tidbitmap.New(mem, roomy)
	refill(b, whole, tids)
	for b.Loop() {
		for part := range 2 {
			share.Reset()
			must(b, share.UnionPartition(whole, part, 2))
		}
	}
	reportPerTID(b, len(tids))
}

func BenchmarkHundredTinyRefills(b *testing.B) {
	bitmap, d := tidbitmap.New(newContext(b), roomy), new(drain)
	tids := randomTIDs(1, 100, tableBlocks)
	for b.Loop() {
		for i := range tids {
			refill(b, bitmap, tids[i:i+i%2])
			d.countTIDs(bitmap)
		}
	}
}

// BenchmarkTIDBench does what bench/tidbench has PostgreSQL do: it creates a
// bitmap, adds generated TIDs one at a time, reads them back and frees it.
func BenchmarkTIDBench(b *testing.B) {
	for _, tids := range []int{17_000, 400_000} {
		b.Run(strconv.Itoa(tids), func(b *testing.B) {
			mem, d := newContext(b), new(drain)
			state, seen := uint64(1), 0
			for b.Loop() {
				bitmap := tidbitmap.New(mem, 64<<20)
				state = addGenerated(b, bitmap, tids, state)
				seen += d.countTIDs(bitmap)
				mem.Reset()
			}
			reportPerTID(b, tids)
			b.ReportMetric(float64(seen/b.N), "TIDs")
		})
	}
}

// addGenerated returns the generator's next state.
func addGenerated(b *testing.B, bitmap *tidbitmap.Bitmap, tids int, state uint64) uint64 {
	const multiplier, increment = 6364136223846793005, 1442695040888963407
	for range tids {
		state = state*multiplier + increment
		block := uint32(state>>33) % tableBlocks
		state = state*multiplier + increment
		if err := bitmap.Add(tid.New(block, uint16(1+uint32(state>>33)%rowsPerPage)), false); err != nil {
			b.Fatal(err)
		}
	}
	return state
}

package tidbitmap

import (
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/pgsift/pgsift/internal/radixtree"
	"github.com/pgsift/pgsift/memctx"
)

// BenchmarkOwnStructures sets the directory and the arena beside radixtree and a General context, which could take their places.
// A round empties the structure, and then finds or makes a run, with its first list, for each of some TIDs.
func BenchmarkOwnStructures(b *testing.B) {
	must := func(err error) {
		if err != nil {
			b.Fatal(err)
		}
	}
	for _, size := range []struct{ tids, runs int }{{3, 3}, {17_000, 600}, {100_000, 1 << 24}} {
		random, numbers := rand.New(rand.NewPCG(1, 0)), make([]uint32, size.tids)
		for i := range numbers {
			numbers[i] = random.Uint32N(uint32(size.runs))
		}
		mem := memctx.NewPool().NewContext("bench", memctx.General)
		b.Run(fmt.Sprintf("own/%d", size.tids), func(b *testing.B) {
			bitmap := New(mem, 1<<30)
			for b.Loop() {
				bitmap.Reset()
				for _, number := range numbers {
					r, err := bitmap.ensureShortcut(number)
					if err == nil && r[data] == 0 {
						r[data], err = bitmap.alloc(minChunkWords)
					}
					must(err)
				}
			}
			b.ReportMetric(float64(bitmap.Bytes()), "bytes")
		})
		b.Run(fmt.Sprintf("shared/%d", size.tids), func(b *testing.B) {
			for b.Loop() {
				mem.Reset()
				tree := radixtree.New(mem)
				for _, number := range numbers {
					if tree.Get(uint64(number)) != 0 {
						continue
					}
					_, err := mem.Alloc(minChunkWords * wordBytes)
					must(err)
					must(tree.SetBytes(uint64(number), make([]byte, runWords*wordBytes)))
				}
			}
			b.ReportMetric(float64(mem.Bytes()), "bytes")
		})
		mem.Delete()
	}
}

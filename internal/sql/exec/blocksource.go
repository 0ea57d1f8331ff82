package exec

import (
	"sync/atomic"

	"github.com/pgsift/pgsift/internal/access/heap"
	"github.com/pgsift/pgsift/internal/sql/plan"
)

// runBlocks is how many blocks a participant takes at a time.
const runBlocks = 256

// blockSource reads ranges of blocks in sequence.
type blockSource struct {
	reader *heap.Reader
	ranges []plan.BlockRange
	// runs hands out the runs of the first range. It is shared only if there is no second.
	runs       *atomic.Uint32
	block, end uint32
}

func (s *scan) newBlockSource(shared *sharedLeaf) *blockSource {
	b := &blockSource{reader: &s.reader, ranges: s.leaf.Blocks}
	if shared != nil {
		b.runs = &shared.nextRun
	} else {
		b.runs = new(atomic.Uint32)
	}
	return b
}

func (b *blockSource) fill(out *heap.Tuples) (recheck, more bool, err error) {
	for b.block == b.end {
		if len(b.ranges) == 0 {
			return false, false, nil
		}
		within := b.ranges[0]
		if first := uint64(within.First) + uint64(b.runs.Add(1)-1)*runBlocks; first < uint64(within.End) {
			b.block, b.end = uint32(first), uint32(min(first+runBlocks, uint64(within.End)))
			b.reader.Approach(b.block, b.end)
		} else if b.ranges = b.ranges[1:]; len(b.ranges) > 0 {
			b.runs.Store(0)
		}
	}
	b.block, err = b.reader.ReadBlocks(out, b.block, b.end)
	return false, true, err
}

package exec

import (
	"sync/atomic"

	"github.com/pgsift/pgsift/internal/access/heap"
	"github.com/pgsift/pgsift/internal/sql/plan"
	"github.com/pgsift/pgsift/internal/value/batch"
)

// A morsel is the blocks that a participant takes at a time. A bitmap's runs have the largest size.
const (
	largestMorsel  = 256
	smallestMorsel = 4
	// morselsEach is how many a small table is divided into for each participant, since its rows may be dear further up.
	morselsEach = 8
)

// blockSource reads ranges of blocks in sequence.
type blockSource struct {
	reader *heap.Reader
	ranges []plan.BlockRange
	// morsels hands out those of the first range. It is shared only if there is no second.
	morsels    *atomic.Uint32
	size       uint64
	block, end uint32
	// progress is nil unless the morsels are shared.
	progress *progress
}

func (s *scan) newBlockSource(shared *sharedLeaf) *blockSource {
	b := &blockSource{reader: &s.reader, ranges: s.leaf.Blocks, size: largestMorsel}
	if shared == nil || len(b.ranges) == 0 {
		b.morsels = new(atomic.Uint32)
		return b
	}
	blocks := uint64(b.ranges[0].End - b.ranges[0].First)
	b.morsels, b.progress = &shared.nextMorsel, s.who.progress
	b.size = min(max(blocks/uint64(morselsEach*s.who.team.size), smallestMorsel), largestMorsel)
	return b
}

func (b *blockSource) fill(out *heap.Tuples) (_ found, err error) {
	for b.block == b.end {
		if len(b.ranges) == 0 {
			return found{}, nil
		}
		within, morsel := b.ranges[0], b.morsels.Add(1)-1
		if first := uint64(within.First) + uint64(morsel)*b.size; first < uint64(within.End) {
			b.block, b.end = uint32(first), uint32(min(first+b.size, uint64(within.End)))
			b.progress.read(morsel)
			b.reader.Approach(b.block, b.end)
		} else if b.ranges = b.ranges[1:]; len(b.ranges) > 0 {
			b.morsels.Store(0)
		}
	}
	b.block, err = b.reader.ReadBlocks(out, b.block, b.end)
	return found{rows: batch.First(out.Count), more: true}, err
}

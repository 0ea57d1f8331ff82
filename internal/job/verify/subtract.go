package verify

import (
	"sync/atomic"

	"github.com/pgsift/pgsift/internal/access/sweep"
	"github.com/pgsift/pgsift/memctx"
	"github.com/pgsift/pgsift/tid"
)

// subtractedAtOnce is enough entries for the TID store to overlap its cache misses.
const subtractedAtOnce = 512

// subtracter adds up one worker's share of an index's entries.
type subtracter struct {
	*index
	// taken is as the index's sums.
	taken []uint64
	// stray is the first entry that leads to no row, live or dead.
	stray *pair

	// The entries that wait are all of one block.
	block  uint32
	count  int
	keys   [subtractedAtOnce]uint64
	rows   [subtractedAtOnce]tid.TID
	isLive [subtractedAtOnce]bool
}

func (x *index) newSubtracter() (*subtracter, error) {
	taken, err := memctx.Extend(x.table.newContext("sums", memctx.Bump), []uint64(nil), len(x.sums))
	return &subtracter{index: x, taken: taken}, err
}

func (s *subtracter) visit(block uint32, key uint64, rows []tid.TID) {
	if block != s.block {
		s.flush()
		s.block = block
	}
	first, firstLive := s.round.first, s.round.firstLive
	for _, row := range rows {
		if at := row.Block() - first; key != 0 && int(at) < len(firstLive) && row.Offset()-1 < firstLive[at] {
			s.taken[at/sweep.ChunkBlocks] += pairHash(key, row)
			continue
		}
		s.keys[s.count], s.rows[s.count] = key, row
		s.count++
		if s.count == subtractedAtOnce {
			s.flush()
		}
	}
}

func (s *subtracter) flush() {
	r, rows := s.round, s.rows[:s.count]
	r.live.ContainsEach(rows, s.isLive[:s.count])
	for i, row := range rows {
		switch key := s.keys[i]; {
		case !s.isLive[i]:
			isOfOtherRound := !r.covers(row.Block()) && row.Block() < s.table.heap.Pages.Blocks()
			if !isOfOtherRound && s.stray == nil && !r.others.Contains(row) {
				s.stray = &pair{row: row, block: s.block}
			}
		case key != 0:
			s.taken[(row.Block()-r.first)/sweep.ChunkBlocks] += pairHash(key, row)
		default:
			if word, bit := s.unseenBit(row); atomic.LoadUint64(word)&bit != 0 {
				atomic.AndUint64(word, ^bit)
			}
		}
	}
	s.count = 0
}

// finish takes the worker's sums off the index's, once all workers have ended.
func (s *subtracter) finish() {
	s.flush()
	for chunk, sum := range s.taken {
		s.sums[chunk] -= sum
	}
}

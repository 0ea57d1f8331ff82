package verify

import (
	"cmp"
	"math/bits"
	"slices"
	"sync"

	"github.com/pgsift/pgsift/internal/access/sweep"
	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/tid"
)

// pair is an entry that an index has, in one of its blocks, or should have.
type pair struct {
	row   tid.TID
	key   uint64
	block uint32
}

func comparePairs(a, b pair) int { return cmp.Or(cmp.Compare(a.row, b.row), cmp.Compare(a.key, b.key)) }

// chunksExplainedAtOnce bounds the pairs that are held.
const chunksExplainedAtOnce = 16

func (x *index) noteMissing(row tid.TID) {
	x.table.note(x.subject, readableDuplicate, sqlstate.Corrupt("it lacks an entry for row %s of %s", row, x.Table.QualifiedName()))
}

func (x *index) findUnseen() {
	for i, word := range x.unseen {
		if word != 0 {
			x.noteMissing(tid.New(x.round.first+uint32(i/wordsPerBlock), uint16(i%wordsPerBlock*64+bits.TrailingZeros64(word))))
		}
	}
}

// explainSums names the rows of the first chunks whose sums show a difference. In GIN that may be only an entry that is there twice.
func (x *index) explainSums() error {
	var chunks []int
	for chunk, sum := range x.sums {
		if sum != 0 {
			chunks = append(chunks, chunk)
		}
	}
	for some := range slices.Chunk(chunks, chunksExplainedAtOnce) {
		wanted, err := x.wantedIn(some)
		if err != nil {
			return err
		}
		found, err := x.foundIn(some)
		if err != nil || x.noteDifferences(wanted, found) {
			return err
		}
	}
	return nil
}

func (x *index) wantedIn(chunks []int) (wanted []pair, _ error) {
	s, err := x.table.newScanner()
	if err != nil {
		return nil, err
	}
	s.keyers = slices.DeleteFunc(s.keyers, func(k *rowKeyer) bool { return k.index != x })
	s.keyers[0].collect = func(key uint64, row tid.TID) { wanted = append(wanted, pair{row: row, key: key}) }
	for _, chunk := range chunks {
		first := x.round.first + uint32(chunk)*sweep.ChunkBlocks
		if err := s.checkChunk(first, min(first+sweep.ChunkBlocks, x.round.end)); err != nil {
			return nil, err
		}
	}
	slices.SortFunc(wanted, comparePairs)
	return wanted, nil
}

func (x *index) foundIn(chunks []int) (found []pair, _ error) {
	var mu sync.Mutex
	visit := func(block uint32, key uint64, rows []tid.TID) {
		for _, row := range rows {
			if key != 0 && x.round.covers(row.Block()) && slices.Contains(chunks, x.chunkOf(row.Block())) && x.round.live.Contains(row) {
				mu.Lock()
				found = append(found, pair{row, key, block})
				mu.Unlock()
			}
		}
	}
	err := x.eachEntry(false, func() (entryVisitor, error) { return visit, nil })
	slices.SortFunc(found, comparePairs)
	if x.gin != nil {
		found = slices.CompactFunc(found, func(a, b pair) bool { return comparePairs(a, b) == 0 })
	}
	return found, err
}

// noteDifferences reports whether two sorted lists have any.
func (x *index) noteDifferences(wanted, found []pair) (differ bool) {
	for len(wanted) > 0 || len(found) > 0 {
		switch {
		case len(found) == 0 || len(wanted) > 0 && comparePairs(wanted[0], found[0]) < 0:
			x.noteMissing(wanted[0].row)
			wanted, differ = wanted[1:], true
		case len(wanted) == 0 || comparePairs(wanted[0], found[0]) > 0:
			extra := found[0]
			cause := sqlstate.Corrupt("an entry leads to row %s of %s, whose values do not give it", extra.row, x.Table.QualifiedName())
			x.table.noteAt(x.subject, extra.block, readableDuplicate, x.pages.Damage(extra.block, cause))
			found, differ = found[1:], true
		default:
			wanted, found = wanted[1:], found[1:]
		}
	}
	return differ
}

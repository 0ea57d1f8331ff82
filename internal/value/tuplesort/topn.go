package tuplesort

import (
	"github.com/pgsift/pgsift/internal/value/batch"
	"github.com/pgsift/pgsift/memctx"
)

const (
	// maxTopRows is the highest bound for which rows are dropped as they arrive.
	maxTopRows = 1 << 20
	// minSurplus rows are dropped at a time, however low the bound.
	minSurplus = 64
)

// topN is the state of a sort with a LIMIT. Rows gather up to twice the bound,
// and are then sorted and halved. Unlike a heap, that keeps ties in order, and
// costs the same for each row whatever the bound and the input's order.
type topN struct {
	// cutoff is the last row within the bound, if one is known. Only earlier rows are stored.
	cutoff entry
	// chunks hold the rows, oldest first.
	chunks    [][]byte
	survivors batch.Rows
	pruned    bool
}

func (p *participant) prunes() bool { return p.bound <= maxTopRows }

func (p *participant) pruneDue() bool {
	return p.prunes() && int64(len(p.entries)) >= p.bound+max(p.bound, minSurplus)
}

// beforeCutoff returns the rows worth storing, and moves their prefixes to the front.
func (p *participant) beforeCutoff(b *batch.Batch) (_ batch.Rows, err error) {
	if p.survivors, err = memctx.Extend(p.mem, p.survivors, len(b.Rows)); err != nil {
		return nil, err
	}
	kept, prefixes := p.survivors[:0], p.prefixes[:len(b.Rows)]
	last, keys, cutoffRow := p.cutoff.prefix, p.undecided(p.cutoff.prefix), p.row(p.cutoff.row)
	for i, prefix := range prefixes {
		if prefix < last || prefix == last && precedes(keys, b.Columns, b.Rows[i], cutoffRow) {
			prefixes[len(kept)] = prefix
			kept = append(kept, b.Rows[i])
		}
	}
	return kept, nil
}

func precedes(keys []sortKey, columns []*batch.Vector, position uint16, row []byte) bool {
	for i := range keys {
		v := columns[keys[i].column]
		if result := keys[i].compareWith(v.Datum(position), v.IsNull(position), row); result != 0 {
			return result < 0
		}
	}
	return false
}

func (p *participant) liveBytes() (size int) {
	for _, e := range p.entries {
		size += len(p.row(e.row))
	}
	return size
}

// compact copies the sorted survivors to a new chunk, so that none of them pins an old block.
func (p *participant) compact(size int) error {
	dead := p.chunks
	p.chunks, p.rowBytes = nil, 0
	room, err := p.newChunk(size)
	if err != nil {
		return err
	}
	for i, e := range p.entries {
		p.entries[i].row = addressOf(room)
		room = room[copy(room, p.row(e.row)):]
	}
	for _, chunk := range dead {
		memctx.Free(p.rowMem, chunk)
	}
	p.chunks = append(dead[:0], p.chunks...)
	p.cutoff = p.entries[len(p.entries)-1]
	return nil
}

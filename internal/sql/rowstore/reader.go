package rowstore

import (
	"github.com/pgsift/pgsift/internal/value/batch"
	"github.com/pgsift/pgsift/internal/value/spill"
	"github.com/pgsift/pgsift/memctx"
)

// Reader gives a Store's rows in order. It belongs to one goroutine.
type Reader struct {
	store   *Store
	columns []*batch.Vector
	encoded [][]byte
	// rest is what is left of the last part of a page that it took, and own how far it has taken them.
	rest []byte
	own  Position
	// disk reads the run before nextRun, with a buffer in buffers.
	disk    *spill.Reader
	nextRun int
	buffers *memctx.Context
}

// Position is how much of a store has been taken.
type Position struct {
	page, offset int
	hasDisk      bool
}

// NewReader returns a reader at the first row, which lives as long as mem's allocations do.
func (s *Store) NewReader(mem *memctx.Context) (*Reader, error) {
	columns, err := NewVectors(mem, s.config.Columns)
	if err != nil {
		return nil, err
	}
	return &Reader{store: s, columns: columns, buffers: mem.NewChild("row store reader", memctx.Bump)}, nil
}

// Columns returns the vectors that Next fills.
func (r *Reader) Columns() []*batch.Vector { return r.columns }

// Next refills Columns and returns their rows. It returns nil once it has given
// all the rows so far, and goes on from there if more are added.
func (r *Reader) Next() (batch.Rows, error) {
	if len(r.rest) > 0 || r.takeFromMemory(&r.own) {
		return r.Taken(), nil
	}
	if r.store.file == nil {
		return nil, nil
	}
	for {
		if r.disk != nil {
			if rows, err := r.disk.Read(r.columns); rows != nil || err != nil {
				return rows, err
			}
			r.disk = nil
		}
		run, err := r.store.run(r.nextRun)
		if err != nil || run.Rows == 0 {
			return nil, err
		}
		r.disk = run.NewReader(r.buffers)
		r.nextRun++
	}
}

// Take is for readers that share the rows out, one at a time. It takes those after a position, to the end of their page, for Taken. After the
// last in memory, one of the readers gets all that are on disk or still to come, and goes on with Next.
func (r *Reader) Take(from *Position) (inMemory, onDisk bool) {
	if r.takeFromMemory(from) {
		return true, false
	}
	if r.store.file == nil || from.hasDisk {
		return false, false
	}
	r.own = *from
	from.hasDisk = true
	return false, true
}

// IsSpent reports whether the rows after the position are one reader's alone.
func (p *Position) IsSpent() bool { return p.hasDisk }

func (r *Reader) takeFromMemory(from *Position) bool {
	pages := r.store.pages
	if from.page+1 < len(pages) && from.offset == len(pages[from.page]) {
		from.page, from.offset = from.page+1, 0
	}
	if len(pages) == 0 || from.offset == len(pages[from.page]) {
		return false
	}
	r.rest, from.offset = pages[from.page][from.offset:], len(pages[from.page])
	return true
}

// Taken refills Columns from the rows that were last taken from memory, or returns nil. Rows may be added meanwhile.
func (r *Reader) Taken() batch.Rows {
	if len(r.rest) == 0 {
		return nil
	}
	codec, rest := r.store.codec, r.rest
	r.encoded = r.encoded[:0]
	for len(rest) > 0 && len(r.encoded) < batch.Capacity {
		size := codec.Size(rest)
		r.encoded, rest = append(r.encoded, rest[:size]), rest[size:]
	}
	r.rest = rest
	codec.Decode(r.columns, r.encoded)
	return batch.First(len(r.encoded))
}

// Rewind goes back to the first row.
func (r *Reader) Rewind() {
	if r.disk != nil {
		r.buffers.Reset()
	}
	r.rest, r.own, r.disk, r.nextRun = nil, Position{}, nil, 0
}

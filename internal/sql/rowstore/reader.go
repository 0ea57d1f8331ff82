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
	// page and offset are the position in memory.
	page, offset int
	// disk reads the run before nextRun, with a buffer in buffers.
	disk    *spill.Reader
	nextRun int
	buffers *memctx.Context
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
	if rows := r.nextInMemory(); rows != nil {
		return rows, nil
	}
	for {
		if r.disk != nil {
			if rows, err := r.disk.Read(r.columns); rows != nil || err != nil {
				return rows, err
			}
			r.disk = nil
		}
		if r.store.file == nil {
			return nil, nil
		}
		run, err := r.store.run(r.nextRun)
		if err != nil || run.Rows == 0 {
			return nil, err
		}
		r.disk = run.NewReader(r.buffers)
		r.nextRun++
	}
}

func (r *Reader) nextInMemory() batch.Rows {
	pages, codec := r.store.pages, r.store.codec
	if r.page+1 < len(pages) && r.offset == len(pages[r.page]) {
		r.page, r.offset = r.page+1, 0
	}
	if len(pages) == 0 || r.offset == len(pages[r.page]) {
		return nil
	}
	r.encoded = r.encoded[:0]
	for page := pages[r.page]; r.offset < len(page) && len(r.encoded) < batch.Capacity; {
		end := r.offset + codec.Size(page[r.offset:])
		r.encoded, r.offset = append(r.encoded, page[r.offset:end]), end
	}
	codec.Decode(r.columns, r.encoded)
	return batch.First(len(r.encoded))
}

// Rewind goes back to the first row.
func (r *Reader) Rewind() {
	if r.disk != nil {
		r.buffers.Reset()
	}
	r.page, r.offset, r.disk, r.nextRun = 0, 0, nil, 0
}

package spill

import (
	"encoding/binary"

	"github.com/pgsift/pgsift/internal/value/batch"
	"github.com/pgsift/pgsift/memctx"
)

// Reader gives a run's rows in the order in which they were written. It belongs
// to one goroutine. What it returns lives until it is next called.
type Reader struct {
	run    Run
	next   extent
	buffer buffer
	// unread is the rest of the current block.
	unread []byte
	rows   [][]byte
}

// NewReader starts at the run's first row. Its buffer comes from a child of mem,
// and is freed at the end of the run.
func (r Run) NewReader(mem *memctx.Context) *Reader {
	return &Reader{run: r, next: r.first, buffer: buffer{parent: mem}}
}

// Read fills columns with the next rows, and returns nil at the end.
func (r *Reader) Read(columns []*batch.Vector) (batch.Rows, error) {
	row, err := r.ReadRow()
	if row == nil {
		return nil, err
	}
	r.rows = append(r.rows[:0], row)
	for len(r.unread) > 0 && len(r.rows) < batch.Capacity {
		r.rows = append(r.rows, r.take())
	}
	r.run.codec.Decode(columns, r.rows)
	return batch.First(len(r.rows)), nil
}

// ReadRow returns the next row still encoded, or nil at the end.
func (r *Reader) ReadRow() ([]byte, error) {
	if len(r.unread) == 0 {
		if err := r.refill(); err != nil || len(r.unread) == 0 {
			return nil, err
		}
	}
	return r.take(), nil
}

// refill goes on to the next block, if this one is read. Only at the end of the run is nothing left unread.
func (r *Reader) refill() error {
	switch {
	case len(r.unread) > 0:
	case len(r.run.held) > 0:
		r.unread, r.run.held = r.run.held[0], r.run.held[1:]
	case r.next.length > 0:
		return r.readBlock()
	default:
		r.buffer.release()
	}
	return nil
}

func (r *Reader) take() []byte {
	size := r.run.codec.Size(r.unread)
	row := r.unread[:size:size]
	r.unread = r.unread[size:]
	return row
}

func (r *Reader) readBlock() error {
	if err := r.buffer.resize(int(r.next.length)); err != nil {
		return err
	}
	block := r.buffer.bytes[:r.next.length]
	if err := r.run.file.readAt(block, r.next.offset); err != nil {
		return err
	}
	r.next = extent{int64(binary.LittleEndian.Uint64(block)), int64(binary.LittleEndian.Uint64(block[8:]))}
	r.unread = block[linkBytes:]
	return nil
}

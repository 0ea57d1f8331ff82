package spill

import (
	"encoding/binary"

	"github.com/pgsift/pgsift/internal/value/batch"
	"github.com/pgsift/pgsift/memctx"
)

// BlockBytes is the size of a Writer's buffer and of a Reader's, unless one row needs more.
const BlockBytes = 32 << 10

// A run is a chain of blocks of whole rows. Each starts with the extent of the
// next, so a run takes the same memory however long it is.
const linkBytes = 16

// extent locates a block. A length of 0 ends a chain.
type extent struct{ offset, length int64 }

// Run is a finished sequence of rows in a File. The zero Run is empty.
type Run struct {
	// Rows counts the run's rows, and Widest is the size of the largest block that holds them.
	Rows   int64
	Widest int

	file  *File
	codec *Codec
	first extent
	// held has the first rows, in blocks that were never written.
	held [][]byte
}

// Writer appends rows to a run. It belongs to one goroutine, and is unusable after an error.
type Writer struct {
	run    Run
	buffer buffer
	used   int
	// last is the offset of the latest block written.
	last int64
	// keeper is nil unless blocks may stay in memory. While isHeld is set, room is its and not the buffer's.
	keeper *keeper
	room   []byte
	isHeld bool
}

// keeper has the blocks that some writers hold, and how many more bytes they may.
type keeper struct {
	mem  *memctx.Context
	left int64
}

// NewWriter starts a run. Its buffer comes from a child of mem on the first write.
func (f *File) NewWriter(mem *memctx.Context, codec *Codec) *Writer {
	return &Writer{run: Run{file: f, codec: codec}, buffer: buffer{parent: mem}}
}

// Write appends the given rows of columns.
func (w *Writer) Write(columns []*batch.Vector, rows batch.Rows) error {
	var scratch [tileRows + 1]int
	for len(rows) > 0 {
		bounds, err := w.run.codec.Layout(scratch[:], columns, rows[:min(tileRows, len(rows))])
		if err != nil {
			return err
		}
		if err := w.makeRoom(bounds[1]); err != nil {
			return err
		}
		room, n := w.room[w.used:], len(bounds)-1
		for bounds[n] > len(room) {
			n--
		}
		w.run.codec.Encode(room, bounds, columns, rows[:n])
		w.used += bounds[n]
		w.run.Rows += int64(n)
		rows = rows[n:]
	}
	return nil
}

// WriteRow appends one row that is already encoded.
func (w *Writer) WriteRow(row []byte) error {
	if err := w.makeRoom(len(row)); err != nil {
		return err
	}
	w.used += copy(w.room[w.used:], row)
	w.run.Rows++
	return nil
}

// Finish writes out the rest and frees the buffer.
func (w *Writer) Finish() (Run, error) {
	defer w.buffer.release()
	err := w.flush()
	return w.run, err
}

func (w *Writer) makeRoom(size int) (err error) {
	if size <= len(w.room)-w.used {
		return nil
	}
	if err := w.flush(); err != nil {
		return err
	}
	w.used = linkBytes
	size = max(linkBytes+size, BlockBytes)
	w.isHeld = w.keeper != nil && w.keeper.left >= int64(size)
	if w.isHeld {
		w.keeper.left -= int64(size)
		w.room, err = w.keeper.mem.Alloc(size)
		return err
	}
	// Rows stay in order, so no later block may be held.
	w.keeper = nil
	err = w.buffer.resize(size)
	w.room = w.buffer.bytes
	return err
}

func (w *Writer) flush() error {
	if w.used <= linkBytes {
		return nil
	}
	block := w.room[:w.used]
	if w.isHeld {
		w.run.held, w.used = append(w.run.held, block[linkBytes:]), 0
		return nil
	}
	link := block[:linkBytes]
	clear(link)
	offset, err := w.run.file.append(block)
	if err != nil {
		return err
	}
	if w.run.first.length == 0 {
		w.run.first = extent{offset, int64(len(block))}
	} else {
		binary.LittleEndian.PutUint64(link, uint64(offset))
		binary.LittleEndian.PutUint64(link[8:], uint64(len(block)))
		err = w.run.file.writeAt(link, w.last)
	}
	w.run.Widest = max(w.run.Widest, len(block))
	w.last, w.used = offset, 0
	return err
}

// buffer has a context of its own, so that it can be freed whatever its parent's
// kind, and on whichever goroutine uses it.
type buffer struct {
	parent, mem *memctx.Context
	bytes       []byte
}

// resize discards the contents. A buffer that grew for one row shrinks again.
func (b *buffer) resize(size int) (err error) {
	size = max(size, BlockBytes)
	if size == len(b.bytes) {
		return nil
	}
	if b.mem == nil {
		b.mem = b.parent.NewChild("spill buffer", memctx.General)
	}
	b.mem.Reset()
	b.bytes, err = b.mem.Alloc(size)
	return err
}

func (b *buffer) release() {
	if b.mem != nil {
		b.mem.Delete()
	}
	b.mem, b.bytes = nil, nil
}

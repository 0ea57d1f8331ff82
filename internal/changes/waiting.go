package changes

import (
	"bufio"
	"io"
	"slices"

	"github.com/pgsift/pgsift/internal/base/optionname"
	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/value/spill"
	"github.com/pgsift/pgsift/memctx"
)

// An open transaction starts as one chunk of a slab, which is all that most ever need. Its later changes go into
// pieces of a generation context, since transactions end in roughly the order in which they began. When
// the pieces outgrow their budget, those of the largest transaction move to a temporary file.
const (
	headBytes     = 1 << 10
	maxPieceBytes = 64 << 10
	// recentTables is how far back a transaction's list is searched before a Table is listed again.
	recentTables = 16
)

// tempFile is what a spill.Folder creates.
type tempFile interface {
	io.ReaderAt
	io.WriterAt
	io.Closer
}

// extent is whole entries in the temporary file.
type extent struct{ offset, length int64 }

// queue is one transaction's entries, in this order: head, spilled, pieces.
type queue struct {
	head    []byte
	spilled []extent
	pieces  [][]byte
	bytes   int
	tables  []*Table
}

func (q *queue) position(table *Table) int {
	for i := len(q.tables) - 1; i >= max(len(q.tables)-recentTables, 0); i-- {
		if q.tables[i] == table {
			return i
		}
	}
	q.tables = append(q.tables, table)
	return len(q.tables) - 1
}

// waitingRoom holds the changes of the transactions that have yet to commit.
type waitingRoom struct {
	heads, pieces *memctx.Context
	temp          *spill.Folder
	budget, bytes int
	// large has the queues that have pieces.
	large map[*queue]struct{}

	file tempFile
	// end is where the file's next extent goes, and extents counts those that are still to be read.
	end     int64
	extents int
	reader  *bufio.Reader
}

func newWaitingRoom(mem *memctx.Context, temp *spill.Folder, budget int) *waitingRoom {
	return &waitingRoom{
		heads: mem.NewChild("open transactions", memctx.Slab), pieces: mem.NewChild("waiting changes", memctx.Generation),
		temp: temp, budget: budget, large: map[*queue]struct{}{},
	}
}

func (w *waitingRoom) close() {
	if w.file != nil {
		_ = w.file.Close() // It has no name, and nothing more is read from it.
	}
}

func (w *waitingRoom) add(q *queue, d *draft) error {
	room, err := w.reserve(q, d.size())
	if err == nil {
		d.encode(room, q.position(d.table))
	}
	return err
}

func (w *waitingRoom) reserve(q *queue, size int) (entry, error) {
	if q.head == nil {
		head, err := w.heads.Alloc(headBytes)
		if err != nil {
			return nil, err
		}
		q.head = head[:0]
	}
	last := &q.head
	if len(q.pieces) > 0 {
		last = &q.pieces[len(q.pieces)-1]
	}
	if len(*last)+size > cap(*last) || len(q.pieces) == 0 && len(q.spilled) > 0 {
		if err := w.addPiece(q, max(size, min(4*cap(*last), maxPieceBytes))); err != nil {
			return nil, err
		}
		last = &q.pieces[len(q.pieces)-1]
	}
	start := len(*last)
	*last = (*last)[:start+size]
	return (*last)[start:], nil
}

func (w *waitingRoom) addPiece(q *queue, size int) error {
	for w.bytes > 0 && w.bytes+size > w.budget {
		if err := w.spillLargest(); err != nil {
			return err
		}
	}
	piece, err := w.pieces.Alloc(size)
	if err != nil {
		return err
	}
	q.pieces, w.large[q] = append(q.pieces, piece[:0]), struct{}{}
	q.bytes += size
	w.bytes += size
	return nil
}

func (w *waitingRoom) spillLargest() error {
	var largest *queue
	for q := range w.large {
		if largest == nil || q.bytes > largest.bytes {
			largest = q
		}
	}
	if w.file == nil {
		file, err := w.temp.Create()
		if err != nil {
			return err
		}
		w.file = file
	}
	start := w.end
	for _, piece := range largest.pieces {
		if _, err := w.file.WriteAt(piece, w.end); err != nil {
			return spillError(err)
		}
		w.end += int64(len(piece))
	}
	largest.spilled = append(largest.spilled, extent{start, w.end - start})
	w.extents++
	w.freePieces(largest)
	return nil
}

func spillError(err error) error {
	return sqlstate.Errorf(sqlstate.IOError, "could not keep a large transaction's changes in a temporary file: %v", err).
		WithHint("Give " + optionname.TempDir + " a folder with more room.")
}

func (w *waitingRoom) freePieces(q *queue) {
	for _, piece := range q.pieces {
		memctx.Free(w.pieces, piece[:cap(piece)])
	}
	w.bytes -= q.bytes
	q.pieces, q.bytes = slices.Delete(q.pieces, 0, len(q.pieces)), 0
	delete(w.large, q)
}

// drain moves a queue's entries to out, in their order, and leaves it empty.
func (w *waitingRoom) drain(q *queue, commit *Commit, out *outlet) error {
	if q.head == nil {
		return nil
	}
	if err := drainBytes(q.head, q, commit, out); err != nil {
		return err
	}
	for _, e := range q.spilled {
		if err := w.drainExtent(e, q, commit, out); err != nil {
			return err
		}
	}
	for _, piece := range q.pieces {
		if err := drainBytes(piece, q, commit, out); err != nil {
			return err
		}
	}
	if len(q.pieces) > 0 {
		w.freePieces(q)
	}
	w.extents -= len(q.spilled)
	if w.extents == 0 {
		w.end = 0
	}
	memctx.Free(w.heads, q.head[:cap(q.head)])
	q.head, q.spilled, q.tables = nil, nil, slices.Delete(q.tables, 0, len(q.tables))
	return nil
}

func drainBytes(entries entry, q *queue, commit *Commit, out *outlet) error {
	for len(entries) > 0 {
		room, err := out.alloc(entries.size())
		if err != nil {
			return err
		}
		entries = entries[copy(room, entries):]
		out.run.add(room, commit, q.tables[room.table()])
	}
	return nil
}

func (w *waitingRoom) drainExtent(e extent, q *queue, commit *Commit, out *outlet) error {
	if w.reader == nil {
		w.reader = bufio.NewReaderSize(nil, maxPieceBytes)
	}
	w.reader.Reset(io.NewSectionReader(w.file, e.offset, e.length))
	for left := e.length; left > 0; {
		header, err := w.reader.Peek(headerBytes)
		if err != nil {
			return spillError(err)
		}
		room, err := out.alloc(entry(header).size())
		if err != nil {
			return err
		}
		if _, err := io.ReadFull(w.reader, room); err != nil {
			return spillError(err)
		}
		left -= int64(len(room))
		out.run.add(room, commit, q.tables[room.table()])
	}
	return nil
}

// outlet fills Runs, and hands each on when it is full.
type outlet struct {
	run *Run
	// exchange takes a Run that has changes, and returns one to fill, which may be the same.
	exchange func(*Run) (*Run, error)
}

func (o *outlet) alloc(size int) (entry, error) {
	if o.run.isFull() {
		if err := o.flush(); err != nil {
			return nil, err
		}
	}
	return o.run.alloc(size)
}

// add is for a change that need not wait.
func (o *outlet) add(d *draft, commit *Commit) error {
	room, err := o.alloc(d.size())
	if err == nil {
		d.encode(room, 0)
		o.run.add(room, commit, d.table)
	}
	return err
}

func (o *outlet) flush() error {
	if o.run == nil || len(o.run.Changes) == 0 {
		return nil
	}
	next, err := o.exchange(o.run)
	if err == nil {
		o.run = next
		next.reset()
	}
	return err
}

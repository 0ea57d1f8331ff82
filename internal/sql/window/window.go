package window

import (
	"context"
	"sync"

	"github.com/pgsift/pgsift/internal/sql/rowstore"
	"github.com/pgsift/pgsift/internal/value/batch"
	"github.com/pgsift/pgsift/memctx"
)

const (
	// outputBytes is about the most that the aggregates of one batch make.
	outputBytes = 4 << 20
	// leastInFile keeps a few batches from making a file. Otherwise half of WorkMem does, since growing takes as much again.
	leastInFile = 1 << 20
	// everyRow is a distance beyond any partition, to which others can still be added.
	everyRow = 1 << 48
)

// span is the rows from start to end. It is empty unless start < end.
type span struct{ start, end int }

func (s span) len() int { return max(s.end-s.start, 0) }

// place is what is known of a row's surroundings. The ends of partition and peers
// stop at the end of the buffer: they are true only as far as the calls' reach.
type place struct {
	row                     int
	partition, peers, frame span
	// group counts the partition's groups of peers, from 1.
	group int
}

// placeRooms spares each morsel's window the garbage.
var placeRooms = sync.Pool{New: func() any { return new([batch.Capacity]place) }}

// reach is how many rows on each side of a row its result depends on.
type reach struct {
	behind, ahead int
	// peers extends it ahead to the row's last peer.
	peers bool
}

func (r reach) union(other reach) reach {
	return reach{max(r.behind, other.behind), max(r.ahead, other.ahead), r.peers || other.peers}
}

// Window gives each input row, in order, with the calls' results. After an error, only Close may be called.
type Window struct {
	config Config
	// results holds the bytes that are made for one batch.
	mem, results *memctx.Context
	input        []*batch.Vector
	pull         func() (batch.Rows, error)
	exhausted    bool
	buffer       *buffer

	functions []function
	reach     reach
	// framer is nil if no call looks at the frame.
	framer *framer

	columns []*batch.Vector
	// latest is the place of the last row given, and places has those of the current batch.
	latest  place
	places  []place
	numbers []uint32
	limit   int
}

// New returns a window whose memory is in a child of mem. pull refills input and
// returns its rows, which may be none, or nil at the end.
func New(mem *memctx.Context, config Config, input []*batch.Vector, pull func() (batch.Rows, error)) (*Window, error) {
	w := &Window{config: config, mem: mem.NewChild("window", memctx.Bump), input: input, pull: pull, latest: place{row: -1}, limit: 16}
	w.results = w.mem.NewChild("window results", memctx.Bump)
	if err := w.init(); err != nil {
		w.Close()
		return nil, err
	}
	return w, nil
}

func (w *Window) init() (err error) {
	if err := w.config.Frame.checkOffsets(); err != nil {
		return err
	}
	if w.buffer, err = newBuffer(w.mem, &w.config); err != nil {
		return err
	}
	if w.columns, err = rowstore.NewVectors(w.mem, w.config.Columns); err != nil {
		return err
	}
	for _, call := range w.config.Calls {
		if err := w.addCall(call); err != nil {
			return err
		}
	}
	room, _ := placeRooms.Get().(*[batch.Capacity]place)
	w.places = room[:0]
	w.mem.OnReset(func() { placeRooms.Put(room) })
	w.numbers, err = memctx.Make[uint32](w.mem, batch.Capacity)
	return err
}

func (w *Window) addCall(call Call) error {
	f, err := w.newFunction(call)
	if err != nil {
		return err
	}
	if f.framed && w.framer == nil {
		if w.framer, err = newFramer(&w.config, w.buffer, call.Site.Style); err != nil {
			return err
		}
	}
	out, err := batch.NewVector(w.mem, call.Site.Result.Kind)
	w.functions, w.columns, w.reach = append(w.functions, f), append(w.columns, out), w.reach.union(f.reach)
	return err
}

// Columns returns the vectors that Next fills: the input's, then one for each call.
func (w *Window) Columns() []*batch.Vector { return w.columns }

// Next refills Columns and returns their rows, or nil at the end. Their bytes live until the next call.
func (w *Window) Next(ctx context.Context) (batch.Rows, error) {
	n, err := w.await(ctx)
	if n == 0 || err != nil {
		return nil, err
	}
	if err := w.locate(n); err != nil {
		return nil, err
	}
	numbers, width := rowstore.Sequence(w.numbers, int(w.buffer.number(w.places[0].row)), n), len(w.config.Columns)
	for i, v := range w.columns[:width] {
		w.buffer.array.Gather(i, numbers, v)
	}
	w.results.Reset()
	for i, f := range w.functions {
		out := w.columns[width+i]
		out.Reset()
		if err := f.compute(ctx, w.places, out); err != nil {
			return nil, err
		}
	}
	if w.results.Bytes() > outputBytes {
		w.limit = max(n/2, 1)
	} else {
		w.limit = min(2*w.limit, batch.Capacity)
	}
	return batch.First(n), nil
}

// await reads until some rows have all that they depend on, and returns how many of them to give.
func (w *Window) await(ctx context.Context) (int, error) {
	for b, next := w.buffer, w.latest.row+1; ; {
		ready := b.end
		if !w.exhausted {
			ready -= w.reach.ahead
			if w.reach.peers {
				ready = min(ready, b.lastPeers)
			}
			ready = max(ready, b.lastPartition)
		}
		if err := ctx.Err(); err != nil || ready > next || w.exhausted {
			return min(ready-next, w.limit), err
		}
		b.release(max(next-w.reach.behind, b.lastPartition))
		rows, err := w.pull()
		if err != nil {
			return 0, err
		}
		w.exhausted = rows == nil
		if len(rows) == 0 {
			continue
		}
		if b.fileSize == nil && b.array.Bytes() > max(w.config.WorkMem/2, leastInFile) {
			err = b.moveToFile(w.mem, &w.config)
		}
		if err == nil {
			err = b.add(w.input, rows)
		}
		if err != nil {
			return 0, err
		}
	}
}

// locate sets places for the next n rows.
func (w *Window) locate(n int) (err error) {
	b, at := w.buffer, w.latest
	w.places = w.places[:0]
	for range n {
		at.row++
		switch b.edge(at.row) {
		case newPartition:
			at.partition.start, at.group = at.row, 0
			fallthrough
		case newPeers:
			at.peers.start = at.row
			at.group++
		case samePeers:
		}
		at.partition.end = b.nextEdge(max(at.partition.end, at.row+1), newPartition)
		at.peers.end = b.nextEdge(max(at.peers.end, at.row+1), newPeers)
		if w.framer != nil {
			if at.frame, err = w.framer.frame(&at); err != nil {
				return err
			}
		}
		w.places = append(w.places, at)
	}
	w.latest = at
	return nil
}

// PeakBytes returns the most memory that the window has held. It may be called after Close.
func (w *Window) PeakBytes() int64 { return w.mem.PeakBytes() }

// DiskBytes returns the size of its file. It may be called after Close.
func (w *Window) DiskBytes() int64 {
	if w.buffer.fileSize == nil {
		return 0
	}
	return w.buffer.fileSize()
}

// Close frees the window's memory, Columns included.
func (w *Window) Close() { w.mem.Delete() }

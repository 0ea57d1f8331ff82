package tuplesort

import (
	"cmp"
	"context"
	"slices"
	"sync"

	"github.com/pgsift/pgsift/internal/base/simd"
	"github.com/pgsift/pgsift/internal/value/batch"
	"github.com/pgsift/pgsift/memctx"
)

// maxBatchBytes ends an output batch: only its last row goes past it.
const maxBatchBytes = 512 << 10

// Reader gives a Sorter's rows in order or, if there are several, some morsels of them. It belongs to one goroutine.
type Reader struct {
	sorter  *Sorter
	mem     *memctx.Context
	columns []*batch.Vector
	rows    [][]byte
	morsel  uint32
	// If nothing spilled, rows come from sorted, which lies in buffer or in the only run.
	sorted, buffer []entry
	// Otherwise one reader has the merger, whose rows last for one batch in batchMem.
	merger   *merger
	batchMem *memctx.Context
}

// NewReader returns a reader that lives as long as the sorter. All must be made before any reads.
func (s *Sorter) NewReader() (*Reader, error) {
	r := &Reader{sorter: s, mem: s.mem.NewChild("sort output", memctx.General)}
	s.readers++
	for _, t := range s.columns {
		v, err := batch.NewVector(r.mem, t.Kind)
		if err != nil {
			return nil, err
		}
		r.columns = append(r.columns, v)
	}
	return r, nil
}

// Restart empties the sorter for other rows, if it is small and has one participant and one reader. It reports whether it did.
// A subquery may sort a handful of rows for each outer one, which takes far less than making a sorter does.
func (r *Reader) Restart() bool {
	const mostBytes = 512 << 10
	s, p := r.sorter, r.sorter.participants[0]
	if len(s.participants) > 1 || s.readers > 1 || len(p.files) > 0 || s.mem.Bytes() > mostBytes {
		return false
	}
	p.rowMem.Reset()
	p.entries, p.rowBytes, p.hasTies = p.entries[:0], 0, false
	p.cutoff, p.chunks = entry{}, p.chunks[:0]
	s.window, s.morsels, s.failure, r.sorted = s.whole, nil, nil, nil
	return true
}

// Columns returns the vectors that Next fills.
func (r *Reader) Columns() []*batch.Vector { return r.columns }

// Morsel returns the number of the one that the last batch was from. They ascend, and no two readers have the same.
func (r *Reader) Morsel() uint32 { return r.morsel }

// EndsMorsel reports whether the last batch was the last of its morsel.
func (r *Reader) EndsMorsel() bool { return r.merger == nil && len(r.sorted) == 0 }

// Next refills Columns, and returns nil at the end. Every participant must be sealed.
func (r *Reader) Next(ctx context.Context) (batch.Rows, error) {
	err := ctx.Err()
	if err == nil && r.EndsMorsel() {
		err = r.advance(ctx)
	}
	r.rows = r.rows[:0]
	switch {
	case err != nil:
	case r.merger != nil:
		err = r.gatherFromDisk(ctx)
	default:
		r.gatherFromMemory()
	}
	if err != nil || len(r.rows) == 0 {
		return nil, err
	}
	r.sorter.order.codec.Decode(r.columns, r.rows)
	return batch.First(len(r.rows)), nil
}

// advance sorts the next morsel. A reader that is alone takes one for each participant, and has as many goroutines sort them.
func (r *Reader) advance(ctx context.Context) (err error) {
	taken, err := r.claim(ctx)
	if len(taken) == 1 && len(taken[0].parts) == 1 && r.sorter.morsels.whole == nil {
		r.sorted = taken[0].parts[0].rest
		return nil
	}
	size := 0
	for _, m := range taken {
		size += m.rows
	}
	if size > cap(r.buffer) && err == nil {
		freeEntries(r.mem, r.buffer)
		r.buffer = nil
		r.buffer, err = makeEntries(r.mem, size+size/4)
	}
	if size == 0 || err != nil {
		return err
	}
	var group sync.WaitGroup
	failures, rest := make([]error, len(taken)), r.buffer[:size]
	for i, m := range taken {
		into := rest[:m.rows]
		rest = rest[m.rows:]
		if len(rest) == 0 {
			failures[i] = r.sorter.morsels.merge(ctx, r.mem, m, into)
			break
		}
		group.Go(func() {
			mem := r.mem.NewChild("sort morsel", memctx.General)
			defer mem.Delete()
			failures[i] = r.sorter.morsels.merge(ctx, mem, m, into)
		})
	}
	group.Wait()
	if err := cmp.Or(failures...); err != nil {
		return err
	}
	r.sorted = r.buffer[:size]
	return nil
}

func (r *Reader) claim(ctx context.Context) (taken []morsel, _ error) {
	s := r.sorter
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.morsels == nil && s.merger == nil && s.failure == nil && s.wanted > 0 {
		s.failure = s.startMerge(ctx)
		if s.merger != nil {
			r.merger, r.batchMem = s.merger, r.mem.NewChild("merged rows", memctx.Bump)
		}
	}
	w, count := s.morsels, 1
	if w == nil || s.failure != nil {
		return nil, s.failure
	}
	if s.readers == 1 {
		count = len(w.runs)
	}
	for r.morsel = w.taken; len(taken) < count && w.left > 0 && s.wanted > 0; {
		m := w.take(int(min(s.wanted, int64(w.left), shareRows)))
		taken, s.wanted = append(taken, m), s.wanted-int64(m.rows)
	}
	return taken, nil
}

func (s *Sorter) startMerge(ctx context.Context) error {
	w, hasTies := &morsels{order: s.order}, false
	hasSpilled := slices.ContainsFunc(s.participants, func(p *participant) bool { return len(p.runs) > 0 })
	var inputs []cursor
	for _, p := range s.participants {
		if p.hasTies && (hasSpilled || s.skip > 0) {
			if err := s.order.sortTies(ctx, p.mem, p.entries); err != nil {
				return err
			}
			p.hasTies = false
		}
		if len(p.entries) > 0 {
			inputs = append(inputs, cursor{rest: p.entries})
			w.runs, w.left, hasTies = append(w.runs, p.entries), w.left+len(p.entries), hasTies || p.hasTies
		}
		inputs = appendReaders(inputs, s.mem, p.runs)
	}
	if hasSpilled {
		s.merger = newMerger(s.order, inputs)
		return nil
	}
	if hasTies {
		w.whole, w.order = s.order, &order{codec: s.order.codec, byPrefixAlone: true}
		w.bounds = w.order
	} else if s.together > 0 {
		w.bounds = &order{codec: s.order.codec, keys: s.order.keys[:s.together]}
	}
	if skip := int(min(s.skip, int64(w.left))); skip > 0 {
		w.cut(skip)
	}
	s.morsels = w
	return nil
}

func (r *Reader) gatherFromMemory() {
	order := r.sorter.order
	// Sorted rows are scattered, so their loads are all started first.
	head := order.codec.HeadBytes()
	entries := r.sorted[:min(len(r.sorted), batch.Capacity, maxBatchBytes/head+1)]
	var prefetcher simd.Prefetcher
	for _, e := range entries {
		row := e.row.bytes(head)
		for at := 0; at < head; at += simd.CacheLine {
			prefetcher.Add(&row[at])
		}
		prefetcher.Add(&row[head-1])
	}
	prefetcher.Flush()
	size := 0
	for _, e := range entries {
		row := order.row(e.row)
		r.rows = append(r.rows, row)
		size += len(row)
		if size >= maxBatchBytes {
			break
		}
	}
	r.sorted = r.sorted[len(r.rows):]
}

// gatherFromDisk needs no lock, since the other readers have nothing to do with skip and wanted.
func (r *Reader) gatherFromDisk(ctx context.Context) error {
	s := r.sorter
	r.batchMem.Reset()
	for size := 0; size < maxBatchBytes && len(r.rows) < batch.Capacity && s.wanted > 0; {
		e, err := r.merger.next(ctx)
		if err != nil || e.row == 0 {
			return err
		}
		if s.skip > 0 {
			s.skip--
			continue
		}
		row, err := r.batchMem.Clone(s.order.row(e.row))
		if err != nil {
			return err
		}
		r.rows, size = append(r.rows, row), size+len(row)
		s.wanted--
	}
	return nil
}

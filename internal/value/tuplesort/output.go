package tuplesort

import (
	"context"

	"github.com/pgsift/pgsift/internal/base/simd"
	"github.com/pgsift/pgsift/internal/value/batch"
	"github.com/pgsift/pgsift/memctx"
)

// maxBatchBytes ends an output batch: only its last row goes past it.
const maxBatchBytes = 512 << 10

// output is the state of Next.
type output struct {
	columns []*batch.Vector
	// skip rows are still to be passed over, and then wanted rows to be given.
	skip, wanted int64
	rows         [][]byte

	// If nothing spilled, rows come from window, which windows refills.
	windows    *windows
	window     []entry
	prefetcher simd.Prefetcher

	// Otherwise they come from merger, and last for one batch in batchMem.
	merger   *merger
	batchMem *memctx.Context
}

// Columns returns the vectors that Next fills.
func (s *Sorter) Columns() []*batch.Vector { return s.columns }

// Next refills Columns, and returns nil at the end. Every participant must be sealed.
func (s *Sorter) Next(ctx context.Context) (batch.Rows, error) {
	err := ctx.Err()
	if err != nil || s.wanted == 0 {
		return nil, err
	}
	if s.windows == nil && s.merger == nil {
		s.startMerge()
	}
	s.rows = s.rows[:0]
	if s.merger != nil {
		err = s.gatherFromDisk(ctx)
	} else {
		err = s.gatherFromMemory(ctx)
	}
	if err != nil || len(s.rows) == 0 {
		return nil, err
	}
	s.wanted -= int64(len(s.rows))
	s.order.codec.Decode(s.columns, s.rows)
	return batch.First(len(s.rows)), nil
}

func (s *Sorter) startMerge() {
	var inputs []cursor
	w := &windows{order: s.order}
	for _, p := range s.participants {
		if len(p.entries) > 0 {
			inputs = append(inputs, cursor{rest: p.entries})
			w.runs, w.left = append(w.runs, p.entries), w.left+len(p.entries)
		}
		inputs = appendReaders(inputs, s.mem, p.runs)
	}
	if len(inputs) > len(w.runs) {
		s.merger, s.batchMem = newMerger(s.order, inputs), s.mem.NewChild("sort output", memctx.Bump)
		return
	}
	if skip := int(min(s.skip, int64(w.left))); skip > 0 {
		w.cut(skip)
	}
	s.windows = w
}

func (s *Sorter) gatherFromMemory(ctx context.Context) (err error) {
	if len(s.window) == 0 {
		if s.window, err = s.windows.next(ctx, s.mem, s.wanted); err != nil {
			return err
		}
	}
	// Sorted rows are scattered, so their loads are all started first.
	head := s.order.codec.HeadBytes()
	entries := s.window[:min(len(s.window), batch.Capacity, maxBatchBytes/head+1)]
	for _, e := range entries {
		row := e.row.bytes(head)
		for at := 0; at < head; at += simd.CacheLine {
			s.prefetcher.Add(&row[at])
		}
		s.prefetcher.Add(&row[head-1])
	}
	s.prefetcher.Flush()
	size := 0
	for _, e := range entries {
		row := s.order.row(e.row)
		s.rows = append(s.rows, row)
		if size += len(row); size >= maxBatchBytes {
			break
		}
	}
	s.window = s.window[len(s.rows):]
	return nil
}

func (s *Sorter) gatherFromDisk(ctx context.Context) error {
	s.batchMem.Reset()
	for size := 0; size < maxBatchBytes && int64(len(s.rows)) < min(s.wanted, batch.Capacity); {
		e, err := s.merger.next(ctx)
		if err != nil || e.row == 0 {
			return err
		}
		if s.skip > 0 {
			s.skip--
			continue
		}
		row, err := s.batchMem.Clone(s.order.row(e.row))
		if err != nil {
			return err
		}
		s.rows, size = append(s.rows, row), size+len(row)
	}
	return nil
}

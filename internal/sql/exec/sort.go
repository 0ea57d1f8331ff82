package exec

import (
	"context"

	"github.com/pgsift/pgsift/internal/sql/plan"
	"github.com/pgsift/pgsift/internal/sql/window"
	"github.com/pgsift/pgsift/internal/value/batch"
	"github.com/pgsift/pgsift/internal/value/tuplesort"
	"github.com/pgsift/pgsift/memctx"
)

// sorted is a sorter with its only reader.
type sorted struct {
	*tuplesort.Sorter
	*tuplesort.Reader
}

func reportSort(s sorted, counters *Counters) {
	stats := s.Stats()
	counters.Method, counters.MemoryBytes, counters.DiskBytes = stats.Method, stats.MemoryBytes, stats.DiskBytes
}

func (c *Cursor) newSort(n *plan.Sort, who participant) (operator, error) {
	if who.team != nil {
		return c.newSharedSort(n, who)
	}
	inputs, err := c.feeders(n.Input, who)
	if err != nil {
		return nil, err
	}
	read := inputs
	if n.Config.Limit == 0 {
		read = nil
	}
	r := &renewed[sorted]{
		inputs: inputs,
		make: func(mem *memctx.Context) (s sorted, err error) {
			if s.Sorter, err = tuplesort.New(mem, n.Config, max(len(read), 1)); err == nil {
				s.Reader, err = s.NewReader()
			}
			return s, err
		},
		restart: func(s sorted) (bool, error) { return s.Restart(), nil },
		fill:    func(s sorted) error { return c.collect(s, read) },
		report:  reportSort,
	}
	if n.Presorted > 0 {
		presorted, err := c.newChunks(inputs[0], n.Config.Columns, n.Config.Keys[:n.Presorted])
		if err != nil {
			return nil, err
		}
		inputs[0], r.resume = presorted, presorted.resume
	}
	return r.start(c, &n.Step, who)
}

func (c *Cursor) newSharedSort(n *plan.Sort, who participant) (operator, error) {
	return c.newSharedSink(n, n.Input, who, false, func(feeders []*progress) (*sharedSink, error) {
		sorter, err := tuplesort.New(c.Mem, n.Config, len(feeders))
		if err != nil {
			return nil, err
		}
		c.cleanups = append(c.cleanups, func() {
			reportSort(sorted{Sorter: sorter}, c.Profile.countersOr(&Counters{}, &n.Step, 0))
			sorter.Close()
		})
		return &sharedSink{sink: sorter, newReader: func() (morselReader, error) {
			reader, err := sorter.NewReader()
			return &markedReader{Reader: reader}, err
		}}, nil
	})
}

// markedReader gives an empty batch after each morsel, and at no other time.
type markedReader struct {
	*tuplesort.Reader
	owesMark bool
}

func (m *markedReader) Next(ctx context.Context) (batch.Rows, error) {
	if m.owesMark {
		m.owesMark = false
		return noRows, nil
	}
	rows, err := m.Reader.Next(ctx)
	m.owesMark = rows != nil && m.EndsMorsel()
	return rows, err
}

// newWindow gives each morsel of a shared sort a window of its own, so that no row waits for the next.
func (c *Cursor) newWindow(n *plan.Window, who participant) (operator, error) {
	input, err := c.build(n.Input, who)
	if err != nil {
		return nil, err
	}
	pull, atMark := input.next, false
	r := &renewed[*window.Window]{
		inputs: []operator{input},
		make: func(mem *memctx.Context) (*window.Window, error) {
			return window.New(mem, n.Config.In(c.ctx), input.columns(), pull)
		},
		report: func(w *window.Window, counters *Counters) {
			counters.MemoryBytes, counters.DiskBytes = max(counters.MemoryBytes, w.PeakBytes()), counters.DiskBytes+w.DiskBytes()
		},
	}
	if who.team != nil {
		r.resume = func() bool { return atMark }
		pull = func() (batch.Rows, error) {
			rows, err := input.next()
			atMark = rows != nil && len(rows) == 0
			if atMark {
				return nil, err
			}
			return rows, err
		}
	}
	return r.start(c, &n.Step, who)
}

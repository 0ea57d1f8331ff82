package exec

import (
	"context"

	"github.com/pgsift/pgsift/internal/sql/plan"
	"github.com/pgsift/pgsift/internal/value/batch"
)

// sharedSink is an aggregate or a sort that ends one pipeline and is the source of the next. The first of that
// one's participants to need a row fills it, with workers of its own. Then each takes morsels through its reader.
type sharedSink struct {
	sink
	newReader func() (morselReader, error)
	inputs    []operator
	filling   once
}

// morselReader gives the rows of one morsel after another, whose numbers ascend.
type morselReader interface {
	Columns() []*batch.Vector
	Next(ctx context.Context) (batch.Rows, error)
	Morsel() uint32
}

type sinkScan struct {
	*sharedSink
	cursor   *Cursor
	reader   morselReader
	progress *progress
	begun    bool
}

// newSharedSink calls create for the team's first participant, with the progress of each that will feed it.
// keepsOrder is as for placedFeeders.
func (c *Cursor) newSharedSink(
	node, input plan.Node, who participant, keepsOrder bool, create func(feeders []*progress) (*sharedSink, error),
) (operator, error) {
	shared := who.team.sinks[node]
	if shared == nil {
		inputs, progresses, err := c.placedFeeders(input, who.alone(), keepsOrder)
		if err != nil {
			return nil, err
		}
		if shared, err = create(progresses); err != nil {
			return nil, err
		}
		shared.inputs, who.team.sinks[node] = inputs, shared
	}
	reader, err := shared.newReader()
	return &sinkScan{sharedSink: shared, cursor: c, reader: reader, progress: who.progress}, err
}

func (s *sinkScan) columns() []*batch.Vector { return s.reader.Columns() }

// rewind has nothing to do: what runs more than once is never planned in parallel.
func (s *sinkScan) rewind() {}

func (s *sinkScan) next() (batch.Rows, error) {
	if !s.begun {
		if err := s.filling.do(func() error { return s.cursor.collect(s.sink, s.inputs) }); err != nil {
			return nil, err
		}
		s.begun = true
	}
	rows, err := s.reader.Next(s.cursor.ctx)
	if rows != nil {
		s.progress.read(s.reader.Morsel())
	}
	return rows, err
}

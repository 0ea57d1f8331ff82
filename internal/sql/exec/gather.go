package exec

import (
	"math"
	"slices"

	"github.com/pgsift/pgsift/internal/sql/plan"
	"github.com/pgsift/pgsift/internal/value/batch"
	"github.com/pgsift/pgsift/memctx"
)

// place orders the batches of a pipeline as one participant would make them: by the input of an Append, then by
// relation, then by morsel. No batch has rows of two places, and one participant has all the rows of a place.
type place uint64

const (
	morselBits = 24
	leafBits   = 20
	lastPlace  = place(math.MaxUint64)
)

func (p place) relation() place { return p >> morselBits }

// progress is how far one participant has come in a pipeline whose order is kept. Its methods do nothing on nil.
type progress struct {
	// place is that of its latest batch, and at most that of any to come.
	place place
	// reading is set while it has rows of its own in hand. No other participant is then waiting for it at that place.
	reading bool
}

func (p *progress) latest() place {
	if p == nil {
		return 0
	}
	return p.place
}

func (p *progress) nextInput() {
	if p != nil {
		*p = progress{place: (p.place>>(morselBits+leafBits) + 1) << (morselBits + leafBits)}
	}
}

func (p *progress) nextRelation() {
	if p != nil {
		*p = progress{place: (p.place.relation() + 1) << morselBits}
	}
}

func (p *progress) read(morsel uint32) {
	if p != nil {
		*p = progress{place: p.place.relation()<<morselBits | place(morsel), reading: true}
	}
}

// stream is the parcels of one participant.
type stream struct {
	full, free chan *parcel
	// current is the parcel being read, of which pending is left. floor is that of the latest parcel.
	current *parcel
	pending []stretch
	floor   place
}

// head returns a place that no row to come from the stream precedes.
func (s *stream) head() place {
	if len(s.pending) > 0 {
		return s.pending[0].place
	}
	return s.floor
}

// gather gives the participants' rows in serial order, so that a parallel plan gives the very rows, and float sums,
// that a serial one does. It shows them where they are, in their parcels.
type gather struct {
	output
	cursor  *Cursor
	carried []int
	streams []*stream
	// packers is nil once they have been launched.
	packers []*packer
}

func (c *Cursor) newGather(n *plan.Gather, who participant) (operator, error) {
	inputs, progresses, err := c.assemble(n, who)
	if err != nil {
		return nil, err
	}
	if len(inputs) == 1 {
		return inputs[0], nil
	}
	return c.gatherOf(inputs, progresses, n.Undefined, who), nil
}

func (c *Cursor) gatherOf(inputs []operator, progresses []*progress, undefined []int, who participant) *gather {
	g := &gather{cursor: c, output: make(output, len(inputs[0].columns()))}
	for i, v := range inputs[0].columns() {
		if v != nil {
			g.output[i] = new(*v)
		}
		if !slices.Contains(undefined, i) {
			g.carried = append(g.carried, i)
		}
	}
	parcels := parcelsWithin(c.WorkMem, len(g.carried))
	for i, input := range inputs {
		s := &stream{full: make(chan *parcel, parcels), free: make(chan *parcel, parcels)}
		p := &packer{gather: g, stream: s, input: input, progress: progresses[i], mayStop: who.mayStop, mem: c.Mem.NewChild("gather", memctx.Bump)}
		g.streams, g.packers = append(g.streams, s), append(g.packers, p)
	}
	return g
}

// rewind has nothing to do: what runs more than once is never planned in parallel.
func (g *gather) rewind() {}

func (g *gather) next() (batch.Rows, error) {
	for _, p := range g.packers {
		g.cursor.launch(p.run)
	}
	g.packers = nil
	for {
		first, bound := g.earliest()
		if len(first.pending) > 0 {
			return g.take(first, bound), nil
		}
		if first.floor == lastPlace {
			return nil, nil
		}
		if err := g.receive(first); err != nil {
			return nil, err
		}
	}
}

// earliest returns the stream that comes next, and up to which place it does.
func (g *gather) earliest() (first *stream, bound place) {
	first, bound = g.streams[0], lastPlace
	for _, s := range g.streams[1:] {
		if s.head() < first.head() || s.head() == first.head() && s.hasNews() {
			first, s = s, first
		}
		bound = min(bound, s.head())
	}
	return first, bound
}

func (s *stream) hasNews() bool {
	return len(s.pending) > 0 || s.current != nil && s.current.failure != nil
}

// take gives the rows of a stream's parcel up to a place.
func (g *gather) take(s *stream, bound place) batch.Rows {
	start, end := s.pending[0].start, 0
	for len(s.pending) > 0 && s.pending[0].place <= bound {
		end, s.pending = s.pending[0].end, s.pending[1:]
	}
	for at, i := range g.carried {
		g.output[i].Show(s.current.columns[at])
	}
	return batch.First(end)[start:]
}

func (g *gather) receive(s *stream) error {
	if s.current != nil {
		if s.current.failure != nil {
			return s.current.failure
		}
		s.free <- s.current
	}
	select {
	case s.current = <-s.full:
		s.pending, s.floor = s.current.stretches, s.current.floor
		return nil
	case <-g.cursor.ctx.Done():
		s.current = nil
		return g.cursor.ctx.Err()
	}
}

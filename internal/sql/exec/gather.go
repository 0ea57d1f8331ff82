package exec

import (
	"errors"
	"math"

	"github.com/pgsift/pgsift/internal/sql/expr"
	"github.com/pgsift/pgsift/internal/sql/plan"
	"github.com/pgsift/pgsift/internal/sql/rowstore"
	"github.com/pgsift/pgsift/internal/value/batch"
	"github.com/pgsift/pgsift/internal/value/types"
	"github.com/pgsift/pgsift/memctx"
)

// How far a participant may run ahead of the reader.
const (
	parcelsPerStream = 6
	parcelBytes      = 1 << 20
	// batchesPerParcel bounds the wait for news from a participant that finds nothing.
	batchesPerParcel = 32
)

// parcel is rows that a participant has copied for the reader.
type parcel struct {
	columns []*batch.Vector
	bytes   *memctx.Context
	size    int
	places  []place
	// floor is at most the place of any row that its participant sends later.
	floor place
	// failure is nil, or the error of the row at floor, which is its participant's last.
	failure error
}

// stream is the parcels of one participant.
type stream struct {
	full, free chan *parcel
	// current is the parcel being read, from position on.
	current  *parcel
	position int
	floor    place
}

func (s *stream) hasRow() bool { return s.current != nil && s.position < len(s.current.places) }

// head returns a place that no row to come from the stream precedes.
func (s *stream) head() place {
	if s.hasRow() {
		return s.current.places[s.position]
	}
	return s.floor
}

// gather merges the participants' rows back into heap order, so that a parallel
// plan gives the very rows, and float sums, that a serial one does.
type gather struct {
	output
	cursor  *Cursor
	kinds   []*types.Type
	carried []int
	streams []*stream
	start   func()
}

func (c *Cursor) newGather(n *plan.Gather, who participant) (operator, error) {
	team, inputs, err := c.assemble(n, who)
	if err != nil {
		return nil, err
	}
	if len(inputs) == 1 {
		return inputs[0], nil
	}
	g := &gather{cursor: c}
	switch input := n.Input.(type) {
	case *plan.Scan:
		g.kinds, g.carried = columnTypes(input.Columns), input.Wanted
	case *plan.Project:
		g.kinds = expr.Types(input.Exprs)
		for i := range g.kinds {
			g.carried = append(g.carried, i)
		}
	}
	for range inputs {
		g.streams = append(g.streams, &stream{full: make(chan *parcel, parcelsPerStream), free: make(chan *parcel, parcelsPerStream)})
	}
	g.start = func() {
		for i, input := range inputs {
			p := &packer{gather: g, stream: g.streams[i], input: input, scan: team.scans[i], mem: c.Mem.NewChild("gather", memctx.Bump)}
			c.launch(p.run)
		}
	}
	g.output, err = rowstore.NewVectors(c.Mem.NewChild("gather", memctx.Bump), g.kinds)
	return g, err
}

// rewind has nothing to do: what runs more than once is never planned in parallel.
func (g *gather) rewind() {}

func (g *gather) next() (batch.Rows, error) {
	if g.start != nil {
		g.start()
		g.start = nil
	}
	for _, v := range g.output {
		v.Reset()
	}
	for count := 0; ; {
		first, bound := g.earliest()
		switch {
		case count == batch.Capacity || count > 0 && !first.hasRow():
			// The rows point into their parcels, which cannot be given back yet.
			return batch.First(count), nil
		case first.head() == math.MaxUint64:
			return nil, nil
		case !first.hasRow():
			if err := g.receive(first); err != nil {
				return nil, err
			}
		}
		for ; count < batch.Capacity && first.hasRow() && first.head() <= bound; first.position++ {
			for _, i := range g.carried {
				g.output[i].Store(uint16(count), first.current.columns[i].Element(uint16(first.position)))
			}
			count++
		}
	}
}

// earliest returns the stream that comes next, and up to which place it does.
func (g *gather) earliest() (first *stream, bound place) {
	first, bound = g.streams[0], math.MaxUint64
	for _, s := range g.streams[1:] {
		if s.head() < first.head() {
			first, s = s, first
		}
		bound = min(bound, s.head())
	}
	return first, bound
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
		s.position, s.floor = 0, s.current.floor
		return nil
	case <-g.cursor.ctx.Done():
		s.current = nil
		return g.cursor.ctx.Err()
	}
}

// packer is a participant's side of a stream.
type packer struct {
	*gather
	stream *stream
	input  operator
	scan   *scan
	mem    *memctx.Context

	open *parcel
	made int
}

func (p *packer) run() error {
	for batches, floor := 1, place(0); ; batches++ {
		rows, err := p.input.next()
		if err != nil {
			return p.fail(err)
		}
		for _, row := range rows {
			if err := p.pack(row); err != nil {
				return err
			}
		}
		if rows == nil {
			return p.send(math.MaxUint64)
		}
		// The next relation may start with a barrier. Whoever waits there must have
		// told the reader so, or it would not drain those who have yet to arrive.
		changedRelation := p.scan.floor.leaf() != floor.leaf()
		if floor = p.scan.floor; changedRelation || batches%batchesPerParcel == 0 {
			if err := p.send(floor); err != nil {
				return err
			}
		}
	}
}

// fail leaves a row's error for the reader to come to. Any other stops the query at once.
func (p *packer) fail(err error) error {
	failure, ofRow := errors.AsType[rowError](err)
	if !ofRow {
		return err
	}
	if err := p.ensureOpen(); err != nil {
		return err
	}
	p.open.failure = failure.error
	return p.send(p.scan.placeOf(failure.row))
}

func (p *packer) pack(row uint16) error {
	if err := p.ensureOpen(); err != nil {
		return err
	}
	at, from := uint16(len(p.open.places)), p.input.columns()
	for _, i := range p.carried {
		value := from[i].Element(row)
		if value.Bytes != nil {
			var err error
			if value.Bytes, err = p.open.bytes.Clone(value.Bytes); err != nil {
				return err
			}
			p.open.size += len(value.Bytes)
		}
		p.open.columns[i].Store(at, value)
	}
	here := p.scan.placeOf(row)
	if p.open.places = append(p.open.places, here); len(p.open.places) == batch.Capacity || p.open.size > parcelBytes {
		return p.send(here)
	}
	return nil
}

func (p *packer) ensureOpen() (err error) {
	if p.open != nil {
		return nil
	}
	if len(p.stream.free) == 0 && p.made < parcelsPerStream {
		p.made++
		p.open = &parcel{bytes: p.mem.NewChild("parcel", memctx.Bump)}
		if p.open.places, err = memctx.Make[place](p.mem, batch.Capacity); err != nil {
			return err
		}
		if p.open.columns, err = rowstore.NewVectors(p.mem, p.kinds); err != nil {
			return err
		}
	} else {
		select {
		case p.open = <-p.stream.free:
		case <-p.cursor.ctx.Done():
			return p.cursor.ctx.Err()
		}
	}
	p.open.places, p.open.size = p.open.places[:0], 0
	p.open.bytes.Reset()
	for _, v := range p.open.columns {
		v.Reset()
	}
	return nil
}

// send never blocks once it has a parcel, since the channel can hold them all.
func (p *packer) send(floor place) error {
	if err := p.ensureOpen(); err != nil {
		return err
	}
	p.open.floor = floor
	p.stream.full <- p.open
	p.open = nil
	return nil
}

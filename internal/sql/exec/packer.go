package exec

import (
	"github.com/pgsift/pgsift/internal/value/batch"
	"github.com/pgsift/pgsift/internal/value/types"
	"github.com/pgsift/pgsift/memctx"
)

const (
	// A participant runs ahead of the reader by at most mostParcels, which hold about one morsel.
	fewestParcels, mostParcels = 4, 32
	parcelBytes                = 256 << 10
	// batchesPerParcel bounds the wait for news from a participant that finds nothing.
	batchesPerParcel = 32
)

// parcelsWithin returns how many parcels a participant may have, so that they take a small part of work_mem.
func parcelsWithin(workMem int64, columns int) int {
	const share, vectorBytes = 8, 24 * batch.Capacity
	return int(min(max(workMem/share/int64(parcelBytes+columns*vectorBytes), fewestParcels), mostParcels))
}

// parcel is rows that a participant has copied for the reader.
type parcel struct {
	// columns has the Gather's carried ones.
	columns    []*batch.Vector
	bytes      *memctx.Context
	rows, size int
	stretches  []stretch
	// floor is at most the place of any row that its participant sends later.
	floor place
	// failure is nil, or the error that its participant met at floor.
	failure error
}

// stretch is those of a parcel's rows that have one place.
type stretch struct {
	place      place
	start, end int
}

// packer is a participant's side of a stream.
type packer struct {
	gather   *gather
	stream   *stream
	input    operator
	progress *progress
	mayStop  bool
	mem      *memctx.Context

	open *parcel
	made int
}

func (p *packer) run() error {
	for batches, told := 1, place(0); ; batches++ {
		rows, err := p.input.next()
		switch {
		case err != nil && p.mayStop && p.progress.reading:
			// The reader may never come to it.
			return p.send(p.progress.place, err)
		case err != nil:
			return err
		case rows == nil:
			return p.send(lastPlace, nil)
		}
		if err := p.pack(rows); err != nil {
			return err
		}
		// The next relation may start with a barrier. Whoever waits there must have
		// told the reader so, or it would not drain those who have yet to arrive.
		if here := p.progress.place; here.relation() != told.relation() || batches%batchesPerParcel == 0 {
			if err := p.send(here, nil); err != nil {
				return err
			}
			told = here
		}
	}
}

func (p *packer) pack(rows batch.Rows) error {
	here, from := p.progress.place, p.input.columns()
	for len(rows) > 0 {
		if err := p.ensureOpen(); err != nil {
			return err
		}
		open, count := p.open, p.fitting(rows)
		for at, i := range p.gather.carried {
			if err := open.copyColumn(open.columns[at], from[i], rows[:count]); err != nil {
				return err
			}
		}
		open.stretches = append(open.stretches, stretch{here, open.rows, open.rows + count})
		open.rows, rows = open.rows+count, rows[count:]
		if open.rows < batch.Capacity && open.size < parcelBytes {
			continue
		}
		if err := p.send(here, nil); err != nil {
			return err
		}
	}
	return nil
}

// fitting returns how many of the first rows go in the open parcel: at least one.
func (p *packer) fitting(rows batch.Rows) int {
	from := p.input.columns()
	for count := min(len(rows), batch.Capacity-p.open.rows); ; count /= 2 {
		size := 0
		for _, i := range p.gather.carried {
			size += bytesIn(from[i], rows[:count])
		}
		if count == 1 || size <= parcelBytes {
			return count
		}
	}
}

func bytesIn(v *batch.Vector, rows batch.Rows) (size int) {
	if v.Words != nil {
		return 0
	}
	for _, row := range rows {
		if !v.IsNull(row) {
			size += len(v.Bytes[row])
		}
	}
	return size
}

// copyColumn puts some rows of a vector after those that one of the parcel's own has.
func (p *parcel) copyColumn(to, from *batch.Vector, rows batch.Rows) error {
	for i := 0; i < len(rows) && from.HasNulls(); i++ {
		if from.IsNull(rows[i]) {
			to.SetNull(uint16(p.rows + i))
		}
	}
	if from.Words != nil {
		source, words := from.Words, to.Words[p.rows:][:len(rows)]
		for i, row := range rows {
			words[i] = source[row]
		}
		return nil
	}
	room, err := p.bytes.Alloc(max(bytesIn(from, rows), 1))
	if err != nil {
		return err
	}
	p.size += len(room)
	for i, row := range rows {
		if !from.IsNull(row) {
			n := copy(room, from.Bytes[row])
			to.Bytes[p.rows+i], room = room[:n:n], room[n:]
		}
	}
	return nil
}

func (p *packer) ensureOpen() (err error) {
	if p.open != nil {
		return nil
	}
	if len(p.stream.free) == 0 && p.made < cap(p.stream.free) {
		p.made++
		p.open, err = p.newParcel()
		return err
	}
	select {
	case p.open = <-p.stream.free:
	case <-p.gather.cursor.ctx.Done():
		return p.gather.cursor.ctx.Err()
	}
	p.open.stretches, p.open.rows, p.open.size = p.open.stretches[:0], 0, 0
	p.open.bytes.Reset()
	output(p.open.columns).reset()
	return nil
}

func (p *packer) newParcel() (*parcel, error) {
	made := &parcel{bytes: p.mem.NewChild("parcel", memctx.Bump)}
	for _, i := range p.gather.carried {
		kind := types.Bytea
		if p.input.columns()[i].Words != nil {
			kind = types.Int8
		}
		v, err := batch.NewVector(p.mem, kind)
		if err != nil {
			return nil, err
		}
		made.columns = append(made.columns, v)
	}
	return made, nil
}

// send never blocks once it has a parcel, since the channel can hold them all.
func (p *packer) send(floor place, failure error) error {
	if err := p.ensureOpen(); err != nil {
		return err
	}
	p.open.floor, p.open.failure = floor, failure
	p.stream.full <- p.open
	p.open = nil
	return nil
}

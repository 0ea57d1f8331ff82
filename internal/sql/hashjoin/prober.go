package hashjoin

import (
	"cmp"
	"context"

	"github.com/pgsift/pgsift/internal/value/batch"
	"github.com/pgsift/pgsift/internal/value/types"
	"github.com/pgsift/pgsift/memctx"
)

// outputBytes is the most that a batch of output points to, unless one row, or the input's batch, has more.
const outputBytes = 8 << 20

// stage is what a Prober is doing with its current block.
type stage uint8

const (
	betweenBlocks stage = iota
	probing
	// sweeping gives the build rows that are chosen by whether they matched.
	sweeping
	finished
)

// Prober joins one input with a Table. It belongs to one goroutine.
type Prober struct {
	table    *Table
	kind     Kind
	mem      *memctx.Context
	input    []*batch.Vector
	pull     func() (batch.Rows, error)
	reducer  *reducer
	residual func(batch.Rows) (batch.Rows, error)
	// columns is the output. Those of the probe side show either the input or their own, which are by the same position.
	columns []*batch.Vector
	own     []batch.Vector
	scratch lookup

	stage stage
	// block is nil before the first. lastBlock is set if the probe rows will meet no other.
	block     *block
	lastBlock bool
	// disk is nil unless the table has spilled.
	disk *diskJoin
	// marked is by build row, and swept is the last of them that was considered for output.
	marked []bool
	swept  int

	// The current batch is rows of reduced. pending are those with candidates left,
	// the next of which is in heads. A batch of output has at most limit pairs.
	reduced       []*batch.Vector
	rows, pending batch.Rows
	heads         *[batch.Capacity]uint32
	matched       *[batch.Capacity]bool
	limit         int
	// stride is how many candidates of each row a Semi or Anti join tests in its next round.
	stride int

	// Position i of the output pairs probeRows[i] with buildRows[i].
	probeRows *[batch.Capacity]uint16
	buildRows *[batch.Capacity]uint32
	// tested and chosen are scratch space.
	tested, chosen batch.Rows
}

// NewProber returns a prober that lives as long as mem's allocations do. pull refills
// input and returns its rows, which may be none, or nil at the end. Only the keys and the
// used columns of input are read. The table must be sealed by the first call of Next.
func (t *Table) NewProber(mem *memctx.Context, input []*batch.Vector, pull func() (batch.Rows, error)) (*Prober, error) {
	p := &Prober{table: t, kind: t.config.Kind, mem: mem.NewChild("join probe", memctx.General), input: input, pull: pull}
	if err := p.init(); err != nil {
		p.Close()
		return nil, err
	}
	return p, nil
}

func (p *Prober) init() (err error) {
	if p.reducer, err = p.table.probe.newReducer(p.mem); err != nil {
		return err
	}
	for _, s := range [...]*side{p.table.probe, p.table.build} {
		for _, place := range s.places {
			var v *batch.Vector
			if place != unused {
				if v, err = batch.NewVector(p.mem, s.columns[place].Kind); err != nil {
					return err
				}
			}
			p.columns = append(p.columns, v)
		}
	}
	p.own = make([]batch.Vector, len(p.table.probe.places))
	for i := range p.own {
		if p.columns[i] != nil {
			p.own[i] = *p.columns[i]
		}
	}
	const n = batch.Capacity
	scratch, scratchErr := newLookup(p.mem)
	numbers, numbersErr := memctx.Make[uint32](p.mem, 2*n)
	positions, positionsErr := memctx.Make[uint16](p.mem, 3*n)
	flags, flagsErr := memctx.Make[bool](p.mem, n)
	if err := cmp.Or(scratchErr, numbersErr, positionsErr, flagsErr); err != nil {
		return err
	}
	p.scratch, p.matched = scratch, (*[n]bool)(flags)
	p.heads, p.buildRows = (*[n]uint32)(numbers), (*[n]uint32)(numbers[n:])
	p.probeRows, p.tested, p.chosen = (*[n]uint16)(positions), positions[n:2*n:2*n], positions[2*n:]
	return nil
}

// Columns returns the vectors that Next fills: the probe side's, then the build
// side's, with nil for those that are not used. Their bytes live until the next call of Next.
func (p *Prober) Columns() []*batch.Vector { return p.columns }

// SetResidual adds a test that a pair must pass to match. It is given rows of
// Columns, which it must not change, and returns those that pass.
func (p *Prober) SetResidual(test func(batch.Rows) (batch.Rows, error)) { p.residual = test }

// Next refills Columns and returns their rows, which may be none, or nil at the end.
func (p *Prober) Next(ctx context.Context) (batch.Rows, error) {
	for {
		err := ctx.Err()
		switch {
		case err != nil || p.stage == finished:
			return nil, err
		case len(p.pending) > 0:
			return p.join()
		case p.stage == sweeping:
			return p.sweep(), nil
		case p.stage == betweenBlocks:
			err = p.startBlock(ctx)
		default:
			if err = p.fetch(); err == nil && p.stage == probing && len(p.pending) == 0 {
				return batch.First(0), nil
			}
		}
		if err != nil {
			return nil, err
		}
	}
}

func (p *Prober) startBlock(ctx context.Context) (err error) {
	switch {
	case p.table.spilled():
		err = p.loadBlock(ctx)
	case p.block == nil:
		p.block, p.lastBlock = p.table.block, true
	default:
		p.block = nil
	}
	if err != nil || p.block == nil {
		p.stage = finished
		return err
	}
	p.stage = probing
	if p.kind.MarksBuild() {
		p.marked, err = memctx.Extend(p.mem, p.marked[:0], p.block.rows.Len()+1)
	}
	return err
}

func (p *Prober) pullReduced() (batch.Rows, error) {
	rows, err := p.pull()
	if len(rows) == 0 || err != nil {
		return rows, err
	}
	return p.reducer.reduce(p.input, rows)
}

// fetch starts on the next batch of probe rows, or on the next stage.
func (p *Prober) fetch() (err error) {
	if p.disk != nil {
		p.reduced = p.disk.probeColumns
		p.rows, err = p.readspilled()
	} else {
		p.reduced = p.reducer.reduced
		p.rows, err = p.pullReduced()
		clear(p.matched[:])
	}
	switch {
	case err != nil:
		return err
	case p.rows == nil && p.kind.MarksBuild():
		p.startSweep()
	case p.rows == nil:
		p.stage = betweenBlocks
	case len(p.rows) > 0:
		p.block.find(p.reduced[keyColumn], p.rows, p.heads, &p.scratch)
		p.pending, p.stride, p.limit = p.rows, 1, rowsWithin(p.block.rows.Widest()+p.widestRepeated())
	}
	return nil
}

func (p *Prober) startSweep() {
	p.stage, p.swept = sweeping, 0
	if m := p.table.meeting; m != nil && p.disk == nil && m.leaveMarks(p.marked) == nil {
		p.stage = finished
	}
}

func rowsWithin(rowBytes int) int { return min(outputBytes/(rowBytes+1)+1, batch.Capacity) }

// widestRepeated returns a bound on the bytes of a probe row, if one can show in several pairs.
func (p *Prober) widestRepeated() (size int) {
	for _, v := range p.reduced {
		if v.Words != nil || p.block.unique {
			continue
		}
		widest := 0
		for _, row := range p.rows {
			if !v.IsNull(row) {
				widest = max(widest, len(v.Bytes[row]))
			}
		}
		size += widest
	}
	return size
}

// sweep gives the next of the build rows that are chosen by whether they matched.
func (p *Prober) sweep() batch.Rows {
	n, wanted, limit := 0, p.kind == RightSemi, rowsWithin(p.block.rows.Widest())
	for n < limit && p.swept < p.block.rows.Len() {
		p.swept++
		if p.marked[p.swept] == wanted {
			p.buildRows[n] = uint32(p.swept)
			n++
		}
	}
	if p.swept == p.block.rows.Len() {
		p.stage = betweenBlocks
	}
	p.gatherBuild(n)
	p.showOwn()
	setNull(p.columns[:len(p.table.probe.places)], batch.First(n))
	return batch.First(n)
}

func setNull(columns []*batch.Vector, rows batch.Rows) {
	for _, v := range columns {
		if v != nil {
			v.Fill(types.Element{Null: true}, rows)
		}
	}
}

func (p *Prober) buildColumns() []*batch.Vector { return p.columns[len(p.table.probe.places):] }

func (p *Prober) gatherBuild(n int) {
	for i, v := range p.buildColumns() {
		if v != nil {
			p.block.rows.Gather(p.table.build.places[i], p.buildRows[:n], v)
		}
	}
}

func (p *Prober) showOwn() {
	for i, v := range p.columns[:len(p.own)] {
		if v != nil {
			*v = p.own[i]
		}
	}
}

func (p *Prober) gatherProbe(rows []uint16) {
	p.showOwn()
	for i, place := range p.table.probe.places {
		if place != unused {
			gather(p.reduced[place], rows, p.columns[i])
		}
	}
}

func (p *Prober) showProbe() {
	for i, place := range p.table.probe.places {
		if place != unused {
			*p.columns[i] = *p.reduced[place]
		}
	}
}

func gather(from *batch.Vector, rows []uint16, to *batch.Vector) {
	to.Reset()
	if from.Words != nil {
		source, words := from.Words, to.Words[:len(rows)]
		for i, row := range rows {
			words[i] = source[row]
		}
	} else {
		for i, row := range rows {
			to.Bytes[i] = from.Bytes[row]
		}
	}
	if from.HasNulls() {
		source, nulls := from.Nulls(), to.NullFlags()[:len(rows)]
		for i, row := range rows {
			nulls[i] = source[row]
		}
	}
}

// Rewind forgets the input so far. The next call of Next pulls anew, and joins with what the table then holds.
func (p *Prober) Rewind() {
	if p.disk != nil {
		p.disk.mem.Delete()
	}
	p.stage, p.block, p.disk, p.pending = betweenBlocks, nil, nil, nil
}

// Close frees the prober's files and memory before its context does.
func (p *Prober) Close() { p.mem.Delete() }

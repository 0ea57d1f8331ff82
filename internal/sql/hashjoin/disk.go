package hashjoin

import (
	"cmp"
	"context"

	"github.com/pgsift/pgsift/internal/sql/rowstore"
	"github.com/pgsift/pgsift/internal/value/batch"
	"github.com/pgsift/pgsift/internal/value/spill"
	"github.com/pgsift/pgsift/memctx"
)

// worthDividing is how many blocks a partition must be expected to take for a
// further division to cost less than reading its probe rows once for each.
const worthDividing = 3

// task is a pair of partitions.
type task struct {
	probe, build spill.Run
	// depth counts the divisions that made it.
	depth int
	// stuck is set if the last of them left most of the build rows together, as one common key does.
	stuck bool
}

// diskJoin is a Prober's state when its table has spilled. Deleting mem frees all of it.
type diskJoin struct {
	mem   *memctx.Context
	file  *spill.File
	tasks []task
	block *block

	probeColumns, buildColumns []*batch.Vector
	// current is the task in progress, of whose build rows unread are in no block so far.
	current      task
	unread       int64
	build, probe *spill.Reader
	// matched has a bit for each of the task's probe rows, if they meet several
	// blocks. The current batch is count of them, from first on.
	matched      []uint64
	first, count int
}

func (p *Prober) startDisk(ctx context.Context) error {
	t := p.table
	d := &diskJoin{mem: p.mem.NewChild("join partitions", memctx.General), file: t.config.Temp.NewFile()}
	p.disk = d
	d.mem.OnReset(d.file.Close)
	var errs [3]error
	d.block, errs[0] = newBlock(d.mem, t.build)
	d.probeColumns, errs[1] = rowstore.NewVectors(d.mem, t.probe.columns)
	d.buildColumns, errs[2] = rowstore.NewVectors(d.mem, t.build.columns)
	if err := cmp.Or(errs[:]...); err != nil {
		return err
	}
	probes := p.newDivider(t.probe, 0)
	if t.filter != nil {
		probes.sift = func(rows batch.Rows, hashes []int64) batch.Rows { return t.filter.keep(p.chosen, rows, hashes) }
	}
	runs, err := p.divide(ctx, probes, p.reducer.reduced, p.pullReduced)
	if err == nil && t.meeting != nil {
		runs, err = p.takeOverRuns(ctx, runs)
	}
	t.diskBytes.Add(d.file.Size())
	if err == nil && runs != nil {
		p.addTasks(runs, t.runs, 1)
	}
	return err
}

func (p *Prober) newDivider(s *side, depth int) *divider {
	return p.table.config.newDivider(p.disk.mem, p.disk.file, s, depth, p.scratch.hashes)
}

func (p *Prober) divide(ctx context.Context, to *divider, reduced []*batch.Vector, next func() (batch.Rows, error)) ([]spill.Run, error) {
	if err := to.drain(ctx, reduced, next); err != nil {
		return nil, err
	}
	return to.Finish()
}

// addTasks leaves out the pairs that can give no output.
func (p *Prober) addTasks(probe, build []spill.Run, depth int) {
	var total int64
	for _, run := range build {
		total += run.Rows
	}
	for i := range build {
		probes, builds := probe[i].Rows > 0, build[i].Rows > 0
		if probes && (builds || p.kind.keepsUnmatchedProbe()) || builds && p.kind.keepsUnmatchedBuild() {
			p.disk.tasks = append(p.disk.tasks, task{probe[i], build[i], depth, build[i].Rows > total-total/8})
		}
	}
}

// loadBlock sets p.block to the next block from disk, or to nil.
func (p *Prober) loadBlock(ctx context.Context) (err error) {
	if p.disk == nil {
		if err := p.startDisk(ctx); err != nil {
			return err
		}
	}
	d := p.disk
	p.block = nil
	if d.unread > 0 {
		err = p.fillBlock(ctx)
	} else if found, err := p.startTask(ctx); !found || err != nil {
		return err
	}
	if err != nil {
		return err
	}
	p.block, p.lastBlock = d.block, d.unread == 0
	d.probe, d.first, d.count = d.current.probe.NewReader(d.mem), 0, 0
	err = d.block.seal(ctx, p.table.config.WorkMem, 1)
	p.table.blocks.Add(1)
	p.table.proberBytes.Store(max(p.table.proberBytes.Load(), d.mem.PeakBytes()))
	return err
}

// startTask fills the first block of the next task that needs no further division, if there is one.
func (p *Prober) startTask(ctx context.Context) (found bool, err error) {
	for d := p.disk; len(d.tasks) > 0; {
		last := len(d.tasks) - 1
		d.current, d.tasks = d.tasks[last], d.tasks[:last]
		d.build, d.unread, d.matched = d.current.build.NewReader(d.mem), d.current.build.Rows, d.matched[:0]
		if err := p.fillBlock(ctx); err != nil {
			return false, err
		}
		if d.unread == 0 {
			return true, nil
		}
		if d.current.stuck || d.current.probe.Rows == 0 || d.current.build.Rows <= worthDividing*int64(d.block.rows.Len()) {
			d.matched, err = memctx.Extend(d.mem, d.matched, int(d.current.probe.Rows/64+1))
			return true, err
		}
		if err := p.divideTask(ctx); err != nil {
			return false, err
		}
	}
	return false, nil
}

func (p *Prober) fillBlock(ctx context.Context) error {
	d := p.disk
	d.block.reset()
	// The read after the last row frees the reader's buffer.
	for d.unread == 0 || d.block.rows.Len() == 0 || d.block.bytes() < p.table.config.WorkMem {
		rows, err := d.build.Read(d.buildColumns)
		if rows == nil || err != nil {
			return err
		}
		d.unread -= int64(len(rows))
		if err := cmp.Or(ctx.Err(), d.block.add(d.buildColumns, rows)); err != nil {
			return err
		}
	}
	return nil
}

// divideTask replaces the current task, whose first block has been read, with smaller ones.
func (p *Prober) divideTask(ctx context.Context) error {
	d, t := p.disk, p.table
	before, depth := d.file.Size(), d.current.depth
	builds := p.newDivider(t.build, depth)
	if err := builds.takeBlock(ctx, d.block, d.buildColumns); err != nil {
		return err
	}
	build, err := p.divide(ctx, builds, d.buildColumns, func() (batch.Rows, error) { return d.build.Read(d.buildColumns) })
	if err != nil {
		return err
	}
	reader := d.current.probe.NewReader(d.mem)
	probe, err := p.divide(ctx, p.newDivider(t.probe, depth), d.probeColumns, func() (batch.Rows, error) { return reader.Read(d.probeColumns) })
	if err != nil {
		return err
	}
	d.unread = 0
	t.diskBytes.Add(d.file.Size() - before)
	p.addTasks(probe, build, depth+1)
	return nil
}

// readSpilled reads the next probe rows, and carries p.matched over from one block to the next.
func (p *Prober) readspilled() (batch.Rows, error) {
	d := p.disk
	if len(d.matched) == 0 {
		clear(p.matched[:])
		return d.probe.Read(d.probeColumns)
	}
	for row, matched := range p.matched[:d.count] {
		if at := d.first + row; matched {
			d.matched[at/64] |= 1 << (at % 64)
		}
	}
	rows, err := d.probe.Read(d.probeColumns)
	d.first, d.count = d.first+d.count, len(rows)
	if rows == nil || err != nil {
		return nil, err
	}
	// tested is free for this, since a join that filters the probe side does not use it.
	undecided := p.tested[:0]
	for _, row := range rows {
		at := d.first + int(row)
		p.matched[row] = d.matched[at/64]&(1<<(at%64)) != 0
		if !p.matched[row] {
			undecided = append(undecided, row)
		}
	}
	if p.kind.FiltersProbe() {
		return undecided, nil
	}
	return rows, nil
}

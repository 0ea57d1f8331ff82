package hashjoin

import (
	"context"
	"sync"
	"sync/atomic"

	"github.com/pgsift/pgsift/internal/sql/rowstore"
	"github.com/pgsift/pgsift/internal/value/batch"
	"github.com/pgsift/pgsift/internal/value/spill"
	"github.com/pgsift/pgsift/memctx"
)

// Table is a join's build side. Any number of Feeders fill it, one goroutine seals it, and any number
// of Probers may then share it. After an error, only Stats, Reset and Close may be called.
type Table struct {
	config       Config
	probe, build *side
	mem          *memctx.Context
	// meeting is nil unless several Probers must put their marks together.
	meeting *meeting

	// mu guards all that follows, until Seal.
	mu      sync.Mutex
	scratch lookup
	added   int64
	// failure keeps other Feeders from going on with what one has left half done.
	failure error

	// block has the rows, until they spill. From then on it is nil, and file is not.
	block *block
	file  *spill.File
	// divider writes to file until Seal, with buffers in spilling, and leaves runs.
	divider  *divider
	spilling *memctx.Context
	runs     []spill.Run
	// filter is nil unless a probe row that matches nothing can be dropped.
	filter filter

	// Probers add to these.
	blocks, diskBytes, proberBytes atomic.Int64
}

// Stats describes a join's work, for EXPLAIN ANALYZE.
type Stats struct {
	// Batches is 1, or how many blocks of the build side were read back from disk.
	Batches                int
	MemoryBytes, DiskBytes int64
}

// NewTable returns an empty table whose memory is in children of mem. It fails if a key has no equality.
func NewTable(mem *memctx.Context, config Config) (*Table, error) {
	t := &Table{config: config, mem: mem.NewChild("hash join", memctx.Bump)}
	if err := t.init(); err != nil {
		t.Close()
		return nil, err
	}
	return t, nil
}

func (t *Table) init() (err error) {
	c := &t.config
	if t.probe, err = c.newSide(c.Probe, c.ProbeUsed, c.Kind.keepsUnmatchedProbe()); err != nil {
		return err
	}
	if t.build, err = c.newSide(c.Build, c.BuildUsed, c.Kind.keepsUnmatchedBuild()); err != nil {
		return err
	}
	t.scratch.hashes, err = memctx.Make[uint64](t.mem, batch.Capacity)
	return err
}

func (t *Table) ensureBlock() (err error) {
	if t.block == nil {
		t.block, err = newBlock(t.mem, t.build)
	}
	return err
}

// Feeder adds rows to a Table. It belongs to one goroutine.
type Feeder struct {
	table   *Table
	reducer *reducer
}

// NewFeeder returns a feeder that lives as long as the table.
func (t *Table) NewFeeder() (*Feeder, error) {
	reducer, err := t.build.newReducer(t.mem)
	return &Feeder{t, reducer}, err
}

// Add takes in a batch, and copies what it keeps. It reads only the keys and the used columns.
func (f *Feeder) Add(ctx context.Context, b *batch.Batch) error {
	if len(b.Rows) == 0 {
		return nil
	}
	rows, err := f.reducer.reduce(b.Columns, b.Rows)
	if err != nil {
		return err
	}
	t := f.table
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.added += int64(len(b.Rows)); t.failure == nil {
		t.failure = t.add(ctx, f.reducer.reduced, rows)
	}
	return t.failure
}

func (t *Table) add(ctx context.Context, reduced []*batch.Vector, rows batch.Rows) error {
	if t.spilled() {
		return t.divider.write(reduced, rows)
	}
	if err := t.ensureBlock(); err != nil {
		return err
	}
	if err := t.block.add(reduced, rows); err != nil || t.block.bytes() <= t.config.WorkMem {
		return err
	}
	return t.spill(ctx)
}

func (t *Table) spill(ctx context.Context) error {
	t.file, t.spilling = t.config.Temp.NewFile(), t.mem.NewChild("join partitions", memctx.Bump)
	t.divider = t.config.newDivider(t.spilling, t.file, t.build, 0, t.scratch.hashes)
	reduced, err := rowstore.NewVectors(t.spilling, t.build.columns)
	if err == nil && len(t.config.Keys) > 0 && !t.probe.keepsUnmatched {
		t.filter, err = memctx.Extend[uint64](t.spilling, nil, t.config.filterWords())
		t.divider.sift = t.filter.add
	}
	if err == nil {
		err = t.divider.takeBlock(ctx, t.block, reduced)
	}
	t.block.mem.Delete()
	t.block = nil
	return err
}

// Seal ends the input.
func (t *Table) Seal(ctx context.Context) (err error) {
	if t.spilled() {
		t.runs, err = t.divider.Finish()
		return err
	}
	if err := t.ensureBlock(); err != nil {
		return err
	}
	return t.block.seal(ctx, &t.scratch)
}

// Rows returns how many rows were added since the last Reset, even those that can match nothing.
func (t *Table) Rows() int64 { return t.added }

// spilled reports whether the rows are on disk. If they are not, output follows the order of the probe side.
func (t *Table) spilled() bool { return t.file != nil }

// Reset empties the table, and keeps its memory. Its Probers must Rewind before they go on.
func (t *Table) Reset() {
	if t.block != nil {
		t.block.reset()
	}
	if t.spilled() {
		t.diskBytes.Add(t.file.Size())
		t.file.Close()
		t.spilling.Delete()
	}
	t.added, t.file, t.divider, t.runs, t.filter, t.failure = 0, nil, nil, nil, nil, nil
}

// Stats returns the figures so far. It may be called after Close.
func (t *Table) Stats() Stats {
	stats := Stats{Batches: int(max(t.blocks.Load(), 1)), MemoryBytes: max(t.mem.PeakBytes(), t.proberBytes.Load()), DiskBytes: t.diskBytes.Load()}
	if t.spilled() {
		stats.DiskBytes += t.file.Size()
	}
	return stats
}

// Close frees the table's file and memory. No Prober may be running.
func (t *Table) Close() {
	t.Reset()
	t.block = nil
	t.mem.Delete()
}

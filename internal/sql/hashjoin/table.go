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
	probers int

	// mu guards all that follows, until Seal.
	mu      sync.Mutex
	hashes  []int64
	added   int64
	feeders int
	// reserved is how many rows the block has been given room for.
	reserved int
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
	t.hashes, err = memctx.Make[int64](t.mem, batch.Capacity)
	return err
}

func (t *Table) ensureBlock() (err error) {
	if t.block == nil {
		t.block, err = newBlock(t.mem, t.build)
	}
	return err
}

func (t *Table) add(ctx context.Context, reduced []*batch.Vector, rows batch.Rows) error {
	if t.spilled() {
		return t.divider.write(reduced, rows)
	}
	if err := t.ensureBlock(); err != nil {
		return err
	}
	if err := t.block.add(reduced, rows); err != nil {
		return err
	}
	return t.grown(ctx)
}

// addBlock takes in the rows of a block, and empties it.
func (t *Table) addBlock(ctx context.Context, b *block) error {
	if t.spilled() {
		return t.divide(ctx, b)
	}
	defer b.reset()
	t.block.low, t.block.high = min(t.block.low, b.low), max(t.block.high, b.high)
	if err := t.block.rows.AppendArray(b.rows); err != nil {
		return err
	}
	return t.grown(ctx)
}

// grown spills the block if it is too large. Else it makes room for the rows that are expected, which spares moving them at each doubling.
func (t *Table) grown(ctx context.Context) error {
	const boldest, share = 8, 8
	size, rows := t.block.bytes(), t.block.rows.Len()
	if size > t.config.WorkMem {
		return t.spill(ctx)
	}
	if rows > t.reserved && float64(2*rows) < t.config.BuildRows && size*boldest*share < min(t.config.WorkMem, t.mem.Pool().Stats().Limit()/share) {
		t.reserved = int(min(1.25*t.config.BuildRows, boldest*float64(rows)))
		t.block.rows.Reserve(t.reserved + 2*batch.Capacity)
	}
	return nil
}

// divide writes the rows of a block to the partitions, and empties it.
func (t *Table) divide(ctx context.Context, b *block) error {
	reduced, err := rowstore.NewVectors(t.spilling, t.build.columns)
	if err != nil {
		return err
	}
	return t.divider.takeBlock(ctx, b, reduced)
}

func (t *Table) spill(ctx context.Context) (err error) {
	t.file, t.spilling = t.config.Temp.NewFile(), t.mem.NewChild("join partitions", memctx.Bump)
	t.divider = t.config.newDivider(t.spilling, t.file, t.build, 0, t.hashes)
	if len(t.config.Keys) > 0 && !t.probe.keepsUnmatched {
		t.filter, err = memctx.Extend[uint64](t.spilling, nil, t.config.filterWords())
		t.divider.sift = t.filter.add
	}
	if err == nil {
		err = t.divide(ctx, t.block)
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
	return t.block.seal(ctx, t.config.WorkMem, max(t.feeders, t.probers))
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

package hashjoin

import (
	"context"

	"github.com/pgsift/pgsift/internal/value/batch"
)

// stagedBytes is how much a Feeder gathers by itself, if several share a Table: enough that they seldom meet, and little enough for the cache.
const stagedBytes = 128 << 10

// Feeder adds rows to a Table. It belongs to one goroutine.
type Feeder struct {
	table   *Table
	reducer *reducer
	// staged is nil until the table has had a few batches, and else has rows on their way to it.
	staged *block
	// stages is set while rows go to staged. added counts those that the table has not yet.
	stages bool
	added  int64
}

// NewFeeder returns a feeder that lives as long as the table. All must be made before any adds.
func (t *Table) NewFeeder() (*Feeder, error) {
	reducer, err := t.build.newReducer(t.mem)
	t.feeders++
	return &Feeder{table: t, reducer: reducer}, err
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
	f.added += int64(len(b.Rows))
	if !f.stages {
		return f.locked(func() error { return t.add(ctx, f.reducer.reduced, rows) })
	}
	if err := f.staged.add(f.reducer.reduced, rows); err != nil || f.staged.rows.Bytes() < stagedBytes {
		return err
	}
	return f.locked(func() error { return t.addBlock(ctx, f.staged) })
}

// Flush must follow a Feeder's last Add, before the table is sealed.
func (f *Feeder) Flush(ctx context.Context) error {
	if !f.stages {
		return nil
	}
	err := f.locked(func() error { return f.table.addBlock(ctx, f.staged) })
	f.stages = false
	return err
}

func (f *Feeder) locked(add func() error) error {
	t := f.table
	t.mu.Lock()
	defer t.mu.Unlock()
	t.added, f.added = t.added+f.added, 0
	if t.failure == nil {
		t.failure = add()
	}
	f.stages = t.failure == nil && t.feeders > 1 && !t.spilled() && t.added > 4*batch.Capacity && t.config.WorkMem > 16*stagedBytes
	if f.stages && f.staged == nil {
		f.staged, t.failure = newBlock(t.mem, t.build)
	}
	return t.failure
}

package grouping

import (
	"context"

	"github.com/pgsift/pgsift/internal/sql/rowstore"
	"github.com/pgsift/pgsift/internal/value/spill"
)

// round is the spilled rows of one depth that still have to be grouped.
type round struct {
	files []*spill.File
	// partitions have a run from each file.
	partitions [][]spill.Run
}

func (r *round) close() {
	for _, file := range r.files {
		file.Close()
	}
}

// keepOverflow ends a set's spilling, and takes over its file.
func (t *Table) keepOverflow(o *overflow) error {
	runs, err := o.finish()
	if runs == nil {
		return err
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	if len(t.rounds) == o.depth {
		t.rounds = append(t.rounds, round{partitions: make([][]spill.Run, len(runs))})
	}
	r := &t.rounds[o.depth]
	for i, run := range runs {
		if run.Rows > 0 {
			r.partitions[i] = append(r.partitions[i], run)
		}
	}
	t.diskBytes.Add(o.file.Size())
	r.files = append(r.files, o.file)
	*o = overflow{}
	return nil
}

// nextPartition returns nil when none is left. It goes deepest first, so that few files are open.
func (t *Table) nextPartition() []spill.Run {
	for len(t.rounds) > 0 {
		r := &t.rounds[len(t.rounds)-1]
		for len(r.partitions) > 0 {
			runs := r.partitions[0]
			if r.partitions = r.partitions[1:]; len(runs) > 0 {
				return runs
			}
		}
		r.close()
		t.rounds = t.rounds[:len(t.rounds)-1]
	}
	return nil
}

// replay groups a partition of the deepest round in a new t.current.
func (t *Table) replay(ctx context.Context, runs []spill.Run) (err error) {
	t.batches++
	if t.replayed == nil {
		if t.replayed, err = rowstore.NewVectors(t.mem, t.config.Columns); err != nil {
			return err
		}
	}
	if t.current, err = t.newSet(len(t.rounds)); err != nil {
		return err
	}
	first := t.current
	if t.merged != nil && len(t.rounds) == 1 {
		// One participant may have spilled rows of a group that another kept.
		first = t.merged
		first.markFull()
		first.successor = t.current.add
	}
	for _, run := range runs {
		if err := t.addRun(ctx, first, run); err != nil {
			return err
		}
	}
	return t.keepOverflow(&t.current.overflow)
}

func (t *Table) addRun(ctx context.Context, s *groupSet, run spill.Run) error {
	for reader := run.NewReader(s.mem); ctx.Err() == nil; {
		rows, err := reader.Read(t.replayed)
		if rows == nil {
			return err
		}
		if err := s.add(ctx, t.replayed, rows); err != nil {
			return err
		}
	}
	return ctx.Err()
}

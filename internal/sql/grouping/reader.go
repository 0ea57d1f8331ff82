package grouping

import (
	"cmp"
	"context"

	"github.com/pgsift/pgsift/internal/sql/rowstore"
	"github.com/pgsift/pgsift/internal/value/batch"
	"github.com/pgsift/pgsift/internal/value/spill"
	"github.com/pgsift/pgsift/internal/value/types"
	"github.com/pgsift/pgsift/memctx"
)

// outputBytes is about the most that a batch of output holds, unless one group has more.
const outputBytes = 1 << 20

// Reader gives some of a Table's groups, a morsel at a time: a batch of the whole set, or a partition. It belongs to one goroutine.
type Reader struct {
	table *Table
	// results holds the bytes of one batch of output.
	mem, results *memctx.Context
	columns      []*batch.Vector
	morsel       uint32

	// current is the partition being output, of which given groups are done. lastCount is how many the one before had.
	current          *groupSet
	given, lastCount int
	// rounds has, by depth, what did not fit when a partition was grouped.
	rounds   []round
	replayed []*batch.Vector
}

// round is some rows that still have to be grouped.
type round struct {
	file       *spill.File
	partitions []spill.Run
}

// NewReader returns a reader that lives as long as the table. Together, all readers give each group once. They must be made before any reads.
func (t *Table) NewReader() (r *Reader, err error) {
	r = &Reader{table: t, mem: t.mem.NewChild("group reader", memctx.Bump)}
	r.results = r.mem.NewChild("group results", memctx.Bump)
	output := make([]*types.Type, 0, len(t.keys)+len(t.config.Aggregates))
	output = append(output, t.config.Columns[:len(t.keys)]...)
	for _, a := range t.config.Aggregates {
		output = append(output, a.Site.Result)
	}
	t.readers = append(t.readers, r)
	r.columns, err = rowstore.NewVectors(r.mem, output)
	return r, err
}

// Columns returns the vectors that Next fills: the keys, then the aggregates.
func (r *Reader) Columns() []*batch.Vector { return r.columns }

// Morsel returns the number of the one that the last batch was from. They ascend, and no two readers have the same.
func (r *Reader) Morsel() uint32 { return r.morsel }

// Fresh refills Columns with the groups that the last Add has made, which Next then leaves out. It is for
// a table with one participant and no aggregates, and must be called after each Add or after none.
func (r *Reader) Fresh() (batch.Rows, error) {
	t := r.table
	first := t.given
	t.given = t.sets[0].count()
	return batch.First(t.given - first), t.sets[0].read(first, t.given-first, r.columns, r.results)
}

// Next refills Columns and returns their rows, or nil at the end. Every participant must have sealed.
func (r *Reader) Next(ctx context.Context) (batch.Rows, error) {
	for {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		if r.current != nil && r.given < r.current.count() {
			return r.take(r.current, &r.given)
		}
		r.current.close()
		r.current, r.given = nil, 0
		if run, found := r.nextDeeper(); found {
			if err := r.group(ctx, nil, -1, []spill.Run{run}); err != nil {
				return nil, err
			}
			continue
		}
		rows, partition, err := r.claim(ctx)
		if err == nil && partition >= 0 {
			err = r.group(ctx, nil, partition, r.table.runs[partition])
		}
		if err != nil || rows != nil || r.current == nil {
			return rows, err
		}
	}
}

// take gives a batch of a set's groups, after those that are given already.
func (r *Reader) take(s *groupSet, given *int) (batch.Rows, error) {
	bytesPerGroup := int(s.state.Bytes())/s.count() + 1
	first, n := *given, min(s.count()-*given, batch.Capacity, outputBytes/bytesPerGroup+1)
	*given += n
	r.results.Reset()
	return batch.First(n), s.read(first, n, r.columns, r.results)
}

// claim takes the next morsel. It returns a batch of the whole set, or a partition that is yet to be grouped, or else -1.
func (r *Reader) claim(ctx context.Context) (rows batch.Rows, partition int, err error) {
	t := r.table
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.failure != nil {
		return nil, -1, t.failure
	}
	defer func() { t.failure = err }()
	if err := t.arrangeOutput(ctx); err != nil {
		return nil, -1, err
	}
	r.morsel = t.morsels
	t.morsels++
	if t.wholeGoesLast && t.claimed < len(t.runs) {
		t.claimed++
		return nil, -1, r.group(ctx, t.whole, -1, t.runs[t.claimed-1])
	}
	if t.whole != nil && t.given < t.whole.count() {
		if err := t.whole.finish(ctx); err != nil {
			return nil, -1, err
		}
		rows, err = r.take(t.whole, &t.given)
		return rows, -1, err
	}
	// Another reader's batch may still point into it.
	if len(t.readers) == 1 && len(t.keys) > 0 {
		t.whole.close()
		t.whole = nil
	}
	if t.claimed == len(t.runs) {
		return nil, -1, nil
	}
	t.claimed++
	return nil, t.claimed - 1, nil
}

// nextDeeper goes deepest first, so that few files are open.
func (r *Reader) nextDeeper() (_ spill.Run, found bool) {
	for len(r.rounds) > 0 {
		last := &r.rounds[len(r.rounds)-1]
		for len(last.partitions) > 0 {
			run := last.partitions[0]
			last.partitions = last.partitions[1:]
			if run.Rows > 0 {
				return run, true
			}
		}
		last.file.Close()
		r.rounds = r.rounds[:len(r.rounds)-1]
	}
	return spill.Run{}, false
}

// group makes current from a partition of the divided sets, unless that is -1, and from some runs. Rows whose groups are in whole, which may be nil, go there instead.
func (r *Reader) group(ctx context.Context, whole *groupSet, partition int, runs []spill.Run) (err error) {
	t := r.table
	if r.replayed == nil {
		if r.replayed, err = rowstore.NewVectors(r.mem, t.config.Columns); err != nil {
			return err
		}
	}
	if r.current, err = t.newSet(1 + len(r.rounds)); err != nil {
		return err
	}
	s, first := r.current, r.current
	if partition >= 0 {
		if err := cmp.Or(s.expect(r.lastCount), r.mergeMembers(ctx, partition)); err != nil {
			return err
		}
	}
	if whole != nil {
		first, whole.full, whole.successor = whole, true, s.add
	}
	if t.config.Place != nil {
		err = r.replayInOrder(ctx, runs)
	} else {
		for i := 0; i < len(runs) && err == nil; i++ {
			err = r.replay(ctx, first, runs[i].NewReader(s.mem))
		}
	}
	if err != nil {
		return err
	}
	r.lastCount = s.count()
	t.batches.Add(1)
	if deeper, err := t.finishOverflow(&s.overflow); err != nil {
		return err
	} else if deeper.file != nil {
		r.rounds = append(r.rounds, deeper)
	}
	return s.finish(ctx)
}

func (r *Reader) mergeMembers(ctx context.Context, partition int) error {
	for _, other := range r.table.divided {
		members := other.members[other.memberBounds[partition]:other.memberBounds[partition+1]]
		if err := r.current.mergeGroups(ctx, other, members, r.replayed); err != nil {
			return err
		}
	}
	return nil
}

// spilledRows is a spill.Reader or a spill.Merger.
type spilledRows interface {
	Read(columns []*batch.Vector) (batch.Rows, error)
}

func (r *Reader) replay(ctx context.Context, s *groupSet, reader spilledRows) error {
	for ctx.Err() == nil {
		rows, err := reader.Read(r.replayed)
		if rows == nil {
			return err
		}
		if err := s.add(ctx, r.replayed, rows); err != nil {
			return err
		}
	}
	return ctx.Err()
}

func (r *Reader) close() {
	r.current.close()
	for _, round := range r.rounds {
		round.file.Close()
	}
}

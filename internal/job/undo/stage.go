package undo

import (
	"slices"

	"github.com/pgsift/pgsift/internal/catalog"
	"github.com/pgsift/pgsift/internal/changes"
	"github.com/pgsift/pgsift/internal/job/export/ddl"
	"github.com/pgsift/pgsift/internal/job/undo/ledger"
	"github.com/pgsift/pgsift/internal/value/batch"
	"github.com/pgsift/pgsift/internal/value/types"
)

// book is the changes of one stage that share a layout.
type book struct {
	*layout
	*ledger.Ledger
	// now is the shape of the table, if that has no key.
	now *shape
	// census is nil unless the table has no key. isNew is set if the stage has made the table.
	census *ledger.Census
	isNew  bool
	// mayBeGone is set if the change was to the column's type, so that deleting a row since is no conflict.
	mayBeGone bool
	// isRekeyed is set if some row got another key.
	isRekeyed bool
	// restored has the dropped columns that the rows are there to fill, which are their last fields.
	restored []ddl.ColumnOf
	// moved is the number of a delete whose row is on its way to another partition, or -1.
	moved int
}

// feed is the way from one version of a table into a book. The nil feed takes no rows.
type feed struct {
	*projection
	book *book
}

// stage is the part of the script for one transaction that wrote the catalogs, or for some that did not.
type stage struct {
	*Script
	commits []changes.Commit
	// reversal is empty unless the transaction changed the schema.
	reversal *ddl.Reversal
	// replaced has the tables whose rows come from a scan, or do not count. retyped has those with a column of another type.
	replaced, retyped map[types.OID]bool
	books             []*book
	bySignature       map[string]*book
	feeds             map[*changes.Table]*feed
	// waves are undone in their order, and within one each row comes up once. fills follow them.
	waves [][]*piece
	fills []*piece
}

func (s *Script) newStage(commits []changes.Commit) *stage {
	st := &stage{
		Script: s, commits: commits, reversal: &ddl.Reversal{}, replaced: map[types.OID]bool{}, retyped: map[types.OID]bool{},
		bySignature: map[string]*book{}, feeds: map[*changes.Table]*feed{},
	}
	s.stages = append(s.stages, st)
	return st
}

// plan takes the catalogs that the stage's one transaction wrote, or nil.
func (st *stage) plan(written []changes.WrittenCatalog) error {
	if written != nil {
		if err := st.reverse(written); err != nil {
			return err
		}
	}
	report, err := st.collect()
	if err != nil {
		return err
	}
	if err := st.finish(report); err != nil {
		return err
	}
	return st.restoreColumns()
}

// step is a change on its way to a book.
type step struct {
	ledger.Change
	book *book
}

// collect reads the stage's row changes into its books.
func (st *stage) collect() (*changes.Report, error) {
	filter := st.Filter
	filter.XIDs = nil
	numbers := map[uint32]uint32{}
	for i, commit := range st.commits {
		filter.XIDs, numbers[commit.XID] = append(filter.XIDs, commit.XID), uint32(i)
	}
	log, err := st.log.With(filter)
	if err != nil {
		return nil, err
	}
	decoder, steps := changes.NewDecoder(st.mem), make([]step, batch.Capacity)
	take := func(b *changes.Batch) error {
		f, err := st.feedOf(b.Table)
		if f == nil || err != nil {
			return err
		}
		return st.put(f, b, steps, func(row uint16) changes.Operation { return b.Changes[row].Operation })
	}
	// A run's batches are by table, and the two halves of a move must meet in their order.
	return log.Runs(changes.NewRun(st.mem), func(run *changes.Run) (*changes.Run, error) {
		clear(steps[:len(run.Changes)])
		if err := decoder.Each(run, take); err != nil {
			return nil, err
		}
		for i := range run.Changes {
			if steps[i].book == nil {
				continue
			}
			steps[i].Transaction = numbers[run.Changes[i].XID]
			if err := steps[i].book.add(steps[i].Change, run.Changes[i].Moved); err != nil {
				return nil, err
			}
		}
		return run, nil
	})
}

func (b *book) add(change ledger.Change, isMoved bool) error {
	moved := b.moved
	b.moved = -1
	if moved >= 0 && change.Old == 0 {
		b.Complete(moved, change)
		return nil
	}
	if isMoved && b.table.Kind == catalog.PartitionedTable {
		b.moved = b.Len()
	}
	return b.Add(change)
}

// put stores a batch's rows, and notes each in steps at its position.
func (st *stage) put(f *feed, b *changes.Batch, steps []step, operationOf func(row uint16) changes.Operation) error {
	for _, row := range b.Rows {
		oldRow, newRow, err := f.rows(b, row, operationOf(row))
		steps[row] = step{book: f.book}
		if err == nil && oldRow != nil {
			steps[row].Old, err = st.store.Put(oldRow)
		}
		if err == nil && newRow != nil {
			steps[row].New, err = st.store.Put(newRow)
		}
		if err != nil {
			return err
		}
	}
	if st.Where != nil {
		if err := st.Where(b); err != nil {
			return err
		}
	}
	for _, row := range b.Rows {
		steps[row].IsChosen = true
	}
	return nil
}

func (st *stage) feedOf(table *changes.Table) (f *feed, err error) {
	f, known := st.feeds[table]
	if known {
		return f, nil
	}
	if err := st.useDatabase(table.Relation.Database()); err != nil {
		return nil, err
	}
	if !st.replaced[table.Relation.OID] {
		f, err = st.newFeed(table.Relation)
	}
	st.feeds[table] = f
	return f, err
}

// originOf names the rows as left out, and returns nil, if their table can no longer take them.
func (st *stage) originOf(then *catalog.Relation) (*origin, error) {
	now, err := st.schema.shapeOf(then.OID)
	switch {
	case err != nil:
		return nil, err
	case now == nil:
		st.leaveOut("the changes to the rows of " + then.QualifiedName() + ", which is gone now")
		return nil, nil
	case then.Kind != catalog.OrdinaryTable:
		st.leaveOut("the changes to the rows of " + then.Kind.String() + " " + then.QualifiedName())
		return nil, nil
	}
	columns, err := then.Columns()
	return &origin{then: then, columns: columns, now: now}, err
}

func (st *stage) newFeed(then *catalog.Relation) (*feed, error) {
	o, err := st.originOf(then)
	if o == nil || err != nil {
		return nil, err
	}
	candidates, err := st.schema.ancestry(o.now)
	if err != nil {
		return nil, err
	}
	l, err := st.schema.layoutOf(o, candidates, st.olderDatabases(o))
	if err != nil {
		return nil, err
	}
	b := st.bySignature[l.signature()]
	if b == nil {
		b = &book{layout: l, Ledger: st.store.New(l.keyFields), now: o.now, moved: -1}
		st.books, st.bySignature[l.signature()] = append(st.books, b), b
	}
	p, err := st.project(o, b.layout)
	return &feed{p, b}, err
}

func (st *stage) olderDatabases(o *origin) []*catalog.Database {
	return []*catalog.Database{o.now.contents.Database(), o.then.Database()}
}

// finish nets the books, and cuts them into pieces.
func (st *stage) finish(report *changes.Report) error {
	for _, loss := range report.Losses {
		if !st.replaced[loss.Relation] {
			st.Summary.Losses = append(st.Summary.Losses, loss.Warning)
		}
	}
	for _, b := range st.books {
		if err := b.Net(); err != nil {
			return err
		}
	}
	if err := st.takeCensus(); err != nil {
		return err
	}
	// A table has several books if its columns changed between the transactions. The later book goes first.
	depths := map[types.OID]int{}
	for _, b := range st.books {
		first := depths[b.table.OID]
		depths[b.table.OID] += b.Rounds()
		for len(st.waves) < first+b.Rounds() {
			st.waves = append(st.waves, nil)
		}
		for _, p := range st.cut(b) {
			st.waves[first+p.round] = append(st.waves[first+p.round], p)
		}
	}
	st.waves = slices.DeleteFunc(st.waves, func(wave []*piece) bool { return len(wave) == 0 })
	slices.Reverse(st.waves)
	return nil
}

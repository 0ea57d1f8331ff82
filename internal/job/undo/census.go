package undo

import (
	"slices"

	"github.com/pgsift/pgsift/internal/catalog"
	"github.com/pgsift/pgsift/internal/changes"
	"github.com/pgsift/pgsift/internal/job/undo/ledger"
	"github.com/pgsift/pgsift/internal/storage/moment"
	"github.com/pgsift/pgsift/internal/value/types"
	"github.com/pgsift/pgsift/memctx"
)

// In a table without a key, a row is undone once the table has the right number of copies of it. So the script needs
// the number from before any undoing. That is the number at the end of the WAL, less what undoing has done by then:
// a later transaction that did nothing to the table but reverse some of these changes is taken for such a repair.

// recount follows the later transactions on one table.
type recount struct {
	*book
	projections map[*changes.Table]*projection
	// commit is the one whose steps are waiting. They have a Group that lost a copy, one that gained one, or both.
	commit   changes.Commit
	steps    []recountStep
	isRepair bool
}

type recountStep struct {
	lost, gained       ledger.Group
	hasLost, hasGained bool
	isUpdate           bool
}

// takeCensus counts the copies of the rows of each book without a key.
func (st *stage) takeCensus() (err error) {
	recounts := map[types.OID][]*recount{}
	filter := changes.Filter{Since: moment.Moment{LSN: st.commits[0].LSN + 1}}
	for _, b := range st.books {
		if b.keyFields > 0 {
			continue
		}
		if b.census, err = b.NewCensus(); err != nil {
			return err
		}
		if b.isNew {
			continue
		}
		if err := st.countCopies(b); err != nil {
			return err
		}
		filter.Database, filter.Relations = st.schema.db.DisplayName(), append(filter.Relations, b.table.OID)
		recounts[b.table.OID] = append(recounts[b.table.OID], &recount{book: b, projections: map[*changes.Table]*projection{}})
	}
	if len(recounts) == 0 {
		return nil
	}
	later, err := st.log.With(filter)
	if err != nil {
		return err
	}
	// A repair's inserts are whole in the WAL, and so are the pages of its other changes: the losses are of other rows.
	_, err = later.Each(func(b *changes.Batch) error {
		for _, r := range recounts[b.Table.Relation.OID] {
			if err := st.follow(r, b); err != nil {
				return err
			}
		}
		return nil
	})
	for _, same := range recounts {
		for _, r := range same {
			st.settle(r)
		}
	}
	return err
}

func (st *stage) projectionOf(then *catalog.Relation, b *book) (*projection, error) {
	columns, err := then.Columns()
	if err != nil {
		return nil, err
	}
	return st.project(&origin{then: then, columns: columns, now: b.now}, b.layout)
}

func (st *stage) countCopies(b *book) error {
	p, err := st.projectionOf(b.now.contents, b)
	if err != nil {
		return err
	}
	return st.scan(b.now.contents, func(rows *changes.Batch) error {
		for _, row := range rows.Rows {
			text, _, err := p.rows(rows, row, changes.Delete)
			if err != nil {
				return err
			}
			if group, found := b.census.Find(text); found {
				b.census.Count(group, 1)
			}
		}
		return nil
	})
}

func (st *stage) follow(r *recount, b *changes.Batch) (err error) {
	p := r.projections[b.Table]
	if p == nil {
		if p, err = st.projectionOf(b.Table.Relation, r.book); err != nil {
			return err
		}
		r.projections[b.Table] = p
	}
	for _, row := range b.Rows {
		change := &b.Changes[row]
		if change.XID != r.commit.XID {
			st.settle(r)
			r.commit, r.isRepair = change.Commit, true
		}
		oldRow, newRow, err := p.rows(b, row, change.Operation)
		if err != nil {
			return err
		}
		s := recountStep{isUpdate: change.Operation == changes.Update}
		if oldRow != nil {
			s.lost, s.hasLost = r.census.Find(oldRow)
			r.isRepair = r.isRepair && s.hasLost && !s.lost.IsOld()
		}
		if newRow != nil {
			s.gained, s.hasGained = r.census.Find(newRow)
			r.isRepair = r.isRepair && s.hasGained && s.gained.IsOld()
		}
		if !s.hasLost && !s.hasGained {
			continue
		}
		if r.steps, err = memctx.Grow(st.Pool, r.steps, 1); err != nil {
			return err
		}
		r.steps = append(r.steps, s)
	}
	return nil
}

// settle takes a transaction's steps out of the count if it is a repair, or one that the script has undone by this stage.
func (st *stage) settle(r *recount) {
	steps := r.steps
	r.steps = r.steps[:0]
	isThis := func(c changes.Commit) bool { return c.XID == r.commit.XID }
	if len(steps) == 0 || slices.ContainsFunc(st.commits, isThis) || r.now.contentsBefore != nil && r.commit.LSN >= r.now.contentsBefore.LSN {
		return
	}
	isUndone := r.isRepair || slices.ContainsFunc(st.Summary.Commits, isThis)
	for _, s := range steps {
		switch {
		case !isUndone && s.hasLost && s.isUpdate:
			r.census.MarkUpdated(s.lost)
		case isUndone && s.hasLost:
			r.census.Count(s.lost, 1)
		}
		if isUndone && s.hasGained {
			r.census.Count(s.gained, -1)
		}
	}
}

package changes

import (
	"github.com/pgsift/pgsift/internal/format/heappage"
	"github.com/pgsift/pgsift/internal/format/page"
	"github.com/pgsift/pgsift/internal/format/walrecord"
	"github.com/pgsift/pgsift/internal/storage/overlay"
	"github.com/pgsift/pgsift/internal/storage/redo"
)

// sketch is what is known of a page that has no image yet, and no earlier copy. That is the lot of the WAL
// before its first checkpoint, and of all of it without full_page_writes.
//
// A tuple's values never change, and a line gets another only by a record that says so. So a line still holds
// what the last such record added, and a later version of the page has the same tuple unless another came between.
type sketch struct {
	// added has the tuples from the records so far. One that shares bytes with an unknown version is nil.
	added map[int]heappage.Tuple
	// lastAdded has where the last record starts that fills each line before the later version.
	lastAdded map[int]walrecord.LSN
}

// sketchFrame fills a frame whose page is out of reach.
func (c *pages) sketchFrame(f *frame, at walrecord.LSN) error {
	index := c.past.Index
	later, err := c.past.PageFrom(f.page, f.id.file, f.id.block, at)
	if err != nil && !overlay.IsOutOfReach(err) {
		return err
	}
	if err == nil {
		later = max(later, redo.Position(f.page))
	}
	if err != nil || index.HasGap(at, later) || later > index.To {
		*f.page, later = page.Page{}, at
	}
	first := index.From
	for _, gap := range index.Gaps {
		if gap.To <= at {
			first = gap.To
		}
	}
	f.sketch = &sketch{added: map[int]heappage.Tuple{}, lastAdded: map[int]walrecord.LSN{}}
	changes := index.Fork(f.id.file, walrecord.MainFork)
	// A record is read twice, since any of the earlier ones may need to know of all the later ones.
	for change := range changes.Changes(f.id.block, first, later) {
		r, err := c.finder.At(change.At)
		if err != nil {
			return err
		}
		rows, err := additionTo(f.id, r)
		if err != nil {
			return index.Log().Damage(r.Start, err)
		}
		for i := range rows.Added {
			f.sketch.lastAdded[rows.NewLine(i)] = r.Start
		}
	}
	for change := range changes.Changes(f.id.block, first, at) {
		r, err := c.finder.At(change.At)
		if err != nil {
			return err
		}
		if err := f.sketch.follow(f, r); err != nil {
			return index.Log().Damage(r.Start, err)
		}
	}
	return nil
}

// additionTo decodes a record if it adds rows to a page. Otherwise the result adds none.
func additionTo(id pageID, r *walrecord.Record) (walrecord.RowChange, error) {
	if !r.Kind.ChangesRows() {
		return walrecord.RowChange{}, nil
	}
	rows, err := r.RowChange()
	if err != nil || rows.New == nil || rows.New.Number != id.block {
		return walrecord.RowChange{}, err
	}
	return rows, nil
}

func (s *sketch) follow(f *frame, r *walrecord.Record) error {
	rows, err := additionTo(f.id, r)
	if rows.Added == 0 {
		return err
	}
	var old heappage.Tuple
	if rows.Old == rows.New {
		old = f.tuple(rows.OldLine, r.Start)
	}
	data := walrecord.Read(rows.New.Data)
	for i := 0; i < rows.Added && data.Err() == nil; i++ {
		s.added[rows.NewLine(i)] = rows.NextRow(&data).AppendTuple(nil, old)
	}
	return data.Err()
}

// tuple is frame.tuple, as far as the records can tell. If they leave it unsettled, the later version has the answer.
func (s *sketch) tuple(line int, at walrecord.LSN) (_ heappage.Tuple, isSettled bool) {
	tuple := s.added[line]
	return tuple, tuple != nil || s.lastAdded[line] > at
}

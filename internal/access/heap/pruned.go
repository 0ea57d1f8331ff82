package heap

import (
	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/format/page"
)

// prunedIn counts the line pointers of a page that have lost a version which a scan would have returned, or may have.
//
// Pruning leaves a deleted row's pointer dead, and VACUUM then frees it. An old version of a row that was updated
// within its page leaves a redirect or a free pointer instead, so beside a redirect a free one is not taken for a deletion.
func (v Versions) prunedIn(p *page.Page) int {
	var states [page.Dead + 1]int
	for n := 1; n <= p.Lines(); n++ {
		states[p.Line(n).State()]++
	}
	if v == Deleted && states[page.Redirect] > 0 {
		return states[page.Dead]
	}
	return states[page.Dead] + states[page.Unused] + states[page.Redirect]
}

// notePruned counts as one loss all that pruning has taken from the table, once a scan meets some of it.
func (r *Reader) notePruned(p *page.Page) {
	versions := r.options.Versions
	if versions == Live || r.notedPruned || versions.prunedIn(p) == 0 {
		return
	}
	r.notedPruned = true
	count := &r.table.pruned[versions]
	count.once.Do(func() {
		for block := range r.pages.Blocks() {
			if p, err := r.guardedPage(block); err == nil { // The scan reports the others.
				count.rows += versions.prunedIn(p)
			}
		}
	})
	r.options.Losses.Add(sqlstate.Errorf(sqlstate.Warning, "pruning has already taken %d dead rows of %s", count.rows, r.pages.Owner()).
		WithDetail("Each was deleted, replaced by an UPDATE, or rolled back, and the page no longer says which.").
		WithHint("Read a backup as of the moment before, with --before-xid or --until."))
}

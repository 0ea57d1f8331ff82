package heap

import (
	"bytes"

	"github.com/pgsift/pgsift/internal/base/optionname"
	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/format/page"
)

// prunedIn counts the line pointers of a page that have lost a version which a scan would have returned, or may have.
// It leaves out those that the WAL explains.
//
// Pruning leaves a deleted row's pointer dead, and VACUUM then frees it. An old version of a row that was updated
// within its page leaves a redirect or a free pointer instead, so beside a redirect a free one is not taken for a deletion.
func (t *Table) prunedIn(v Versions, p *page.Page, block uint32) int {
	var states [page.Dead + 1]int
	hasRedirect := false
	for n := 1; n <= p.Lines(); n++ {
		state := p.Line(n).State()
		hasRedirect = hasRedirect || state == page.Redirect
		if state != page.Normal && !t.explains(block, n) {
			states[state]++
		}
	}
	if v == Deleted && hasRedirect {
		return states[page.Dead]
	}
	count := states[page.Dead] + states[page.Unused] + states[page.Redirect]
	// Free pointers at the end are cut off, and others are used again. But a page starts as zeros, and rows leave their bytes.
	if count == 0 && !t.explains(block, 0) && len(bytes.TrimLeft(p.Hole(), "\x00")) > 0 {
		return 1
	}
	return count
}

func (t *Table) explains(block uint32, line int) bool {
	return t.reclaimed != nil && t.reclaimed.Explains(block, line)
}

// unreached counts the dead rows that the WAL knows of, and that are gone.
func (t *Table) unreached() int {
	if t.reclaimed == nil {
		return 0
	}
	return t.reclaimed.Unreached()
}

// wasCutByVacuum reports whether the table is known to have lost pages that had only dead rows. An empty one gets no visibility map.
func (t *Table) wasCutByVacuum() bool {
	if t.reclaimed != nil {
		return t.wasCut && !t.reclaimed.ExplainsCut()
	}
	return t.Pages.WasTruncated() || t.Pages.Blocks() == 0 && t.VisibilityMap != nil
}

// notePruned counts as one loss all that pruning has taken from the table. It is for a scan that meets some of it.
func (r *Reader) notePruned() {
	versions := r.options.Versions
	r.notedPruned = true
	count := &r.table.pruned[versions]
	count.once.Do(func() {
		for block := range r.pages.Blocks() {
			if p, err := r.guardedPage(block); err == nil { // The scan reports the others.
				count.rows += r.table.prunedIn(versions, p, block)
			}
		}
	})
	r.options.Losses.Add(sqlstate.Errorf(sqlstate.Warning, "pruning has already taken %d or more dead rows of %s", max(count.rows, r.table.unreached(), 1), r.pages.Owner()).
		WithDetail("Each was deleted, replaced by an UPDATE, or rolled back, and neither the page nor the WAL at hand has it.").
		WithHint("Read a backup as of the moment before, with " + optionname.BeforeXID + " or " + optionname.Until + "."))
}

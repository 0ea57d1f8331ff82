package heap

import (
	"sync"

	"github.com/pgsift/pgsift/internal/format/attr"
	"github.com/pgsift/pgsift/internal/format/heappage"
	"github.com/pgsift/pgsift/internal/format/page"
	"github.com/pgsift/pgsift/internal/storage/source"
	"github.com/pgsift/pgsift/memctx"
)

// Reclaimed is the dead rows that pruning has taken from a table's pages, as far as the WAL still has them.
type Reclaimed interface {
	// Pages hold those rows, as blocks that follow the table's last.
	Pages() []*page.Page
	// Value returns an out-of-line value of any dead row, or nil.
	Value(attr.Pointer) []byte
	// Explains reports whether it is known what became of the row at a line, or for line 0 of some row in the block.
	Explains(block uint32, line int) bool
	// ExplainsCut is Explains for the blocks that were cut off.
	ExplainsCut() bool
	// Unreached counts the rows that the WAL knows of, and does not have.
	Unreached() int
}

// revival is a table with its Reclaimed rows, once those have been looked for.
type revival struct {
	mu    sync.Mutex
	table *Table
}

// WithReclaimed returns the table as a scan of dead rows reads it. find is called until it succeeds, and may return nil.
func (t *Table) WithReclaimed(versions Versions, files source.Files, find func() (Reclaimed, error)) (*Table, error) {
	kept := &t.revived[versions]
	kept.mu.Lock()
	defer kept.mu.Unlock()
	if kept.table != nil {
		return kept.table, nil
	}
	found, err := find()
	if err != nil {
		return nil, err
	}
	kept.table = t
	if found == nil {
		return t, nil
	}
	revived := &Table{
		OID: t.OID, Pages: t.Pages, VisibilityMap: t.VisibilityMap, Columns: t.Columns, IsIndexed: t.IsIndexed,
		Toast: revivedToast{t.Toast, found}, reclaimed: found, wasCut: t.wasCutByVacuum(),
	}
	if extra := found.Pages(); len(extra) > 0 {
		if revived.Pages, err = t.Pages.Followed(files, extra); err != nil {
			return nil, err
		}
	}
	kept.table = revived
	return revived, nil
}

// revivedToast is a TOAST table, which may be nil, and what the WAL has of the values that it has lost.
type revivedToast struct {
	stored    Toast
	reclaimed Reclaimed
}

func (t revivedToast) Fetch(value attr.Pointer, mem *memctx.Context) ([]byte, error) {
	if t.stored == nil {
		return nil, errNoToastTable
	}
	return t.stored.Fetch(value, mem)
}

func (t revivedToast) Recover(value attr.Pointer, owned func(heappage.Tuple) bool, mem *memctx.Context) ([]byte, error) {
	if whole := t.reclaimed.Value(value); whole != nil || t.stored == nil {
		return whole, nil
	}
	return t.stored.Recover(value, owned, mem)
}

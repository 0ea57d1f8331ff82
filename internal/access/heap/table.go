package heap

import (
	"github.com/pgsift/pgsift/internal/format/attr"
	"github.com/pgsift/pgsift/internal/format/heappage"
	"github.com/pgsift/pgsift/internal/storage/source"
	"github.com/pgsift/pgsift/internal/value/types"
	"github.com/pgsift/pgsift/memctx"
)

// Table describes a heap. It is immutable, and shared by all its scans.
type Table struct {
	OID   types.OID
	Pages *source.Relation
	// VisibilityMap is nil if there is none that can be opened.
	VisibilityMap *source.Relation
	// Columns has every column by its number less one, dropped ones included.
	Columns []Column
	// Toast is nil if the table has no TOAST table.
	Toast Toast
}

// Column describes how a column is stored.
type Column struct {
	attr.Layout
	Name string
	// Type is nil for a dropped column.
	Type *types.Type
	// Missing is the value in tuples that are older than the column, or nil for NULL.
	Missing *types.Datum
}

// Toast reads the values that a table keeps out of line.
type Toast interface {
	// Fetch returns a value's joined chunks, which live in mem.
	Fetch(value attr.Pointer, mem *memctx.Context) ([]byte, error)
	// Recover is Fetch from those chunks that owned accepts, whether or not the
	// index leads to them. It returns nil if some are gone and nothing is damaged.
	Recover(value attr.Pointer, owned func(chunk heappage.Tuple) bool, mem *memctx.Context) ([]byte, error)
}

// The numbers of the system columns.
const (
	CtidColumn     = -1
	XminColumn     = -2
	CminColumn     = -3
	XmaxColumn     = -4
	CmaxColumn     = -5
	TableOIDColumn = -6
	// StateColumn is pgsift's own: the text "live", "deleted" or "updated".
	StateColumn = -7
)

// CheckLength looks for proof that a heap has lost whole pages from its end,
// which its size alone cannot show. Truncation clears the visibility map first,
// so a bit for a block past the end is such proof.
func CheckLength(pages, visibilityMap *source.Relation) error {
	for mapBlock := pages.Blocks() / heappage.BlocksPerMapPage; mapBlock < visibilityMap.Blocks(); mapBlock++ {
		p, err := visibilityMap.Page(mapBlock)
		if err != nil {
			continue // The map is only a hint, and an unreadable page counts as clear.
		}
		last := heappage.LastMarked(p)
		if block := mapBlock*heappage.BlocksPerMapPage + uint32(last); last >= 0 && block >= pages.Blocks() {
			return pages.CutShort(block)
		}
	}
	return nil
}

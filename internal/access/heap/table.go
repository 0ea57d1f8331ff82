package heap

import (
	"sync"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/format/attr"
	"github.com/pgsift/pgsift/internal/format/heappage"
	"github.com/pgsift/pgsift/internal/format/version"
	"github.com/pgsift/pgsift/internal/storage/source"
	"github.com/pgsift/pgsift/internal/value/types"
	"github.com/pgsift/pgsift/memctx"
)

// Table describes a heap. It is shared by all its scans, which do not change it.
type Table struct {
	OID   types.OID
	Pages *source.Relation
	// VisibilityMap is nil if there is none that can be opened.
	VisibilityMap *source.Relation
	// Columns has every column by its number less one, dropped ones included.
	Columns []Column
	// Toast is nil if the table has no TOAST table.
	Toast Toast
	// IsIndexed, unless it is nil, reports whether an index has a row in a block, of which the one
	// after the last stands for all the later ones. It is slow, and only for what looks like damage.
	IsIndexed func(block uint32) bool

	// pruned is counted for each choice of Versions when a scan first needs it.
	pruned [All + 1]struct {
		once sync.Once
		rows int
	}
	revived [All + 1]revival
	flags   pageFlags
	// reclaimed is nil unless WithReclaimed made the Table. wasCut is then wasCutByVacuum of the original.
	reclaimed Reclaimed
	wasCut    bool
}

// CheckZeros fails if another file shows that a page of zeros once had rows.
func (t *Table) CheckZeros(block uint32) error {
	switch {
	case t.IsMarked(block):
		return sqlstate.Corrupt("the page is all zeros, but the visibility map says that it was in use")
	case t.IsIndexed != nil && t.IsIndexed(block):
		return ErrWiped
	}
	return nil
}

// IsMarked reports whether the visibility map has a bit for a block. VACUUM sets none for a page that was never written.
func (t *Table) IsMarked(block uint32) bool { return t.Marks(block) != 0 }

// Marks returns the visibility map's bits for a block. A page of the map that cannot be read has none.
func (t *Table) Marks(block uint32) byte {
	if t.VisibilityMap == nil || block/heappage.BlocksPerMapPage >= t.VisibilityMap.Blocks() {
		return 0
	}
	p, err := t.VisibilityMap.Page(block / heappage.BlocksPerMapPage)
	if err != nil {
		return 0
	}
	return heappage.Marks(p, int(block%heappage.BlocksPerMapPage))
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
	// index leads to them. It returns nil if some are gone and nothing is damaged, and both a value and an error if it is in doubt.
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
	// DeletedByColumn is too: the top-level transaction that removed the version, or NULL.
	DeletedByColumn = -8
	// TupleColumn is too: the version as it is stored, with its header.
	TupleColumn = -9
	// OIDColumn is that of a table WITH OIDS, as most catalogs were before PostgreSQL 12.
	OIDColumn = version.OIDColumn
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

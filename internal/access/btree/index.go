package btree

import (
	"sync/atomic"

	"github.com/pgsift/pgsift/internal/format/attr"
	"github.com/pgsift/pgsift/internal/format/btreepage"
	"github.com/pgsift/pgsift/internal/storage/source"
	"github.com/pgsift/pgsift/internal/value/types"
)

// Index describes a B-tree. It is shared by all its scans, and its description never changes.
type Index struct {
	Pages *source.Relation
	// Columns has the key columns, without the INCLUDE ones.
	Columns []Column
	// Layouts has those of all the columns.
	Layouts []attr.Layout
	// Ordered is the count of leading columns whose order Compare reproduces.
	// Conditions on later columns are tested on each entry, and never steer a search.
	Ordered int
	// root is 0 until a scan has read the metapage, and in an empty index.
	root atomic.Uint32
}

func (ix *Index) findRoot() (uint32, error) {
	if root := ix.root.Load(); root != btreepage.MetaBlock {
		return root, nil
	}
	meta, err := ix.Pages.Page(btreepage.MetaBlock)
	if err != nil {
		return 0, err
	}
	root, err := btreepage.Root(meta)
	ix.root.Store(root)
	return root, err
}

// Column describes a key column.
type Column struct {
	attr.Layout
	Type *types.Type
	// Compare is a total order whose equality is the index's. It is nil for a
	// column that cannot be searched at all.
	Compare                types.Comparer
	Descending, NullsFirst bool
}

// Work counts what a Scan has done.
type Work struct {
	// Searches is the count of descents.
	Searches int64
	Pages    int64
}

// load decodes a key. A name is stored in an index as a C string, without its padding.
func (c *Column) load(stored []byte) (types.Datum, error) {
	if c.Length == attr.CString {
		return types.Datum{Bytes: stored}, nil
	}
	return c.Type.Load(stored)
}

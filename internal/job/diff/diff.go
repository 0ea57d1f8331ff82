// Package diff finds the rows that differ between two moments of a database.
//
// Its cost follows the change. The pages that the WAL touched go into a TID bitmap, and only they are read, at
// both moments. A tuple that both have in the same place drops out at once. What is left is sorted by its key and
// its text, so that equal rows cancel and the two versions of an updated row meet. A table whose file has been
// replaced, or whose changes the WAL at hand may lack, is read whole in the same way.
//
//	at the first moment    (0,1) id 1 a    (0,2) id 2 b
//	at the second          (0,1) id 1 a    (0,3) id 2 c    gives one update, of id 2
package diff

import (
	"context"

	"github.com/pgsift/pgsift/internal/catalog"
	"github.com/pgsift/pgsift/internal/value/spill"
	"github.com/pgsift/pgsift/internal/value/types"
	"github.com/pgsift/pgsift/memctx"
)

// Operation is what turns the first moment's row into the second's.
type Operation string

// The operations. Without a key there is no Update.
const (
	Insert Operation = "insert"
	Update Operation = "update"
	Delete Operation = "delete"
)

// Row is one that differs. Its fields are JSON objects in UTF-8, or nil, and live until its visit returns.
type Row struct {
	Operation     Operation
	Key, Old, New []byte
}

// Counts has the number of Rows of each Operation.
type Counts struct{ Inserted, Updated, Deleted int64 }

// Options says where a comparison works, and how it prints values.
type Options struct {
	Pool  *memctx.Pool
	Temp  *spill.Folder
	Style *types.Style
}

// Comparison is that of one database at two moments, in either order. Use it under source.Guard.
type Comparison struct {
	Options
	from, to *catalog.Database
	// stretch is nil if the WAL cannot say what changed.
	stretch *stretch
}

// Compare counts the rows of a table that differ, and gives them to visit, unless that is nil, in the order of their keys.
func (c *Comparison) Compare(ctx context.Context, table Table, visit func(Row) error) (Counts, error) {
	members, err := c.changedMembers(table)
	if err != nil || len(members) == 0 {
		return Counts{}, err
	}
	mem := c.Pool.NewContext("diff", memctx.Bump)
	defer mem.Delete()
	shape, err := newShape(table)
	if err != nil {
		return Counts{}, err
	}
	m, err := c.newMatcher(mem, shape, visit)
	if err != nil {
		return Counts{}, err
	}
	defer m.sorter.Close()
	for _, member := range members {
		if err := c.scan(ctx, mem, member, m); err != nil {
			return Counts{}, err
		}
	}
	return m.finish(ctx)
}

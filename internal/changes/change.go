// Package changes reads from the WAL each row that committed transactions inserted, updated and deleted.
//
// At wal_level=replica a record names the old row only by its place, and may hold only the middle of the
// new one. Both are therefore taken from the page as it was at that record, which overlay.Past supplies
// from a backup or, with only a later copy, from the page images in the WAL.
//
// Invariants:
//   - Transactions come in the order of their commits, and the changes of each in the order of their records.
//   - A row is whole, with its out-of-line values, or it is left out and counted in the Report.
//   - A Table is the definition that the writer saw, its own uncommitted DDL included.
//
// Reading is sequential and decoding is not: a Log cuts the changes into Runs, which own their bytes,
// so that any number of Decoders can turn them into vectors side by side.
package changes

import (
	"time"

	"github.com/pgsift/pgsift/internal/access/heap"
	"github.com/pgsift/pgsift/internal/catalog"
	"github.com/pgsift/pgsift/internal/format/heappage"
	"github.com/pgsift/pgsift/internal/format/walrecord"
	"github.com/pgsift/pgsift/internal/storage/moment"
	"github.com/pgsift/pgsift/internal/storage/source"
	"github.com/pgsift/pgsift/internal/value/batch"
	"github.com/pgsift/pgsift/internal/value/types"
	"github.com/pgsift/pgsift/tid"
)

// Operation is what a Change does to its row. A move between partitions is a Delete and an Insert, as triggers see it.
type Operation uint8

// The operations.
const (
	Insert Operation = iota
	Update
	Delete
)

// String returns the operation's name, in lower case.
func (o Operation) String() string { return [...]string{"insert", "update", "delete"}[o] }

// Table is a table's definition over a stretch of the WAL. It never changes: DDL makes a new one.
type Table struct {
	// Relation is the table that holds the rows, so a partition and not its parent. Use it under source.Guard.
	Relation *catalog.Relation
	// Columns are by their number less one, dropped ones included.
	Columns []*catalog.Column
	// Database, Schema and Name are in UTF-8.
	Database, Schema, Name string

	descriptor *heap.Table
	toastFile  source.Locator
}

// String returns the table's name, with its database and schema.
func (t *Table) String() string { return t.Database + "." + t.Schema + "." + t.Name }

// Commit is the end of a transaction.
type Commit struct {
	// XID is the top-level transaction, also for what a savepoint did.
	XID uint32
	// LSN is where the commit record starts.
	LSN  walrecord.LSN
	Time time.Time
}

// Change is one row's.
type Change struct {
	Commit
	Table     *Table
	Operation Operation
	// OldAt and NewAt are the places of the two versions in the table's file of that moment. An Insert has no
	// old version, and a Delete no new one.
	OldAt, NewAt tid.TID
	// Moved marks the Delete of a row that an UPDATE moves to another partition.
	Moved bool

	old, new heappage.Tuple
}

// Batch is some of a Run's changes, all of one Table and in their order. It lives until its visit returns.
type Batch struct {
	Table *Table
	// Changes has the whole Run's, and Rows the positions of this batch's.
	Changes []Change
	Rows    batch.Rows
	// OldRows and NewRows are those of Rows that have an old and a new version.
	OldRows, NewRows batch.Rows
	// Old and New have the detoasted values at those positions, by the column's number less one.
	// A dropped column has no vector, and a virtual one is NULL.
	Old, New []*batch.Vector
}

// Name is a table's name in UTF-8. Without a Schema it stands for that name in every schema.
type Name struct{ Schema, Table string }

// Filter chooses changes. A zero field lets all pass.
type Filter struct {
	// XIDs may also name a subtransaction, which stands for its whole transaction.
	XIDs     []uint32
	Database string
	// Tables match a table, and its partitions and children, by the name that it has at the change or at the end.
	Tables []Name
	// Relations match just the tables with those OIDs.
	Relations []types.OID
	// Since and Until bound the commits. One at that very time or LSN passes.
	Since, Until moment.Moment
}

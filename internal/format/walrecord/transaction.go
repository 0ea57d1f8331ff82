package walrecord

import (
	"encoding/binary"
	"slices"
	"time"

	"github.com/pgsift/pgsift/internal/base/simd"
	"github.com/pgsift/pgsift/internal/format/epoch"
)

// Layout: xl_xact_commit and xl_xact_abort in access/xact.h.

// The optional parts of a commit or an abort, in the order that they are stored.
const (
	hasDatabase        = 1 << 0 // XACT_XINFO_HAS_DBINFO
	hasSubtransactions = 1 << 1 // XACT_XINFO_HAS_SUBXACTS
	hasFiles           = 1 << 2 // XACT_XINFO_HAS_RELFILELOCATORS
	hasStatistics      = 1 << 8 // XACT_XINFO_HAS_DROPPED_STATS
	hasInvalidations   = 1 << 3 // XACT_XINFO_HAS_INVALS
	hasPreparedXID     = 1 << 4 // XACT_XINFO_HAS_TWOPHASE

	fileBytes         = 12 // RelFileLocator
	invalidationBytes = 16 // SharedInvalidationMessage
)

func (c *Cursor) timestamp() time.Time { return epoch.Timestamp(int64(c.uint64())) }

// TransactionEnd is a commit or an abort. A savepoint that is rolled back has
// an abort of its own.
type TransactionEnd struct {
	// XID is the transaction that ends, which for a prepared one is not the record's.
	XID       uint32
	Committed bool
	Time      time.Time
	// Subtransactions share its fate.
	Subtransactions []uint32
	// Dropped has the files that are removed, with all their forks.
	Dropped []File
}

// EndsTransaction reports whether records of the kind are a TransactionEnd.
func (k Kind) EndsTransaction() bool {
	return k == Commit || k == Abort || k == CommitPrepared || k == AbortPrepared
}

// TransactionEnd decodes a record whose kind EndsTransaction.
func (r *Record) TransactionEnd() (TransactionEnd, error) {
	c := Read(r.Main)
	end := TransactionEnd{XID: r.XID, Committed: r.Kind == Commit || r.Kind == CommitPrepared, Time: c.timestamp()}
	var parts uint32
	if r.Info&infoFlag != 0 {
		parts = c.Uint32()
	}
	if parts&hasDatabase != 0 {
		c.Skip(8)
	}
	if parts&hasSubtransactions != 0 {
		end.Subtransactions = counted(&c, 4, (*Cursor).Uint32)
	}
	if parts&hasFiles != 0 {
		end.Dropped = counted(&c, fileBytes, (*Cursor).file)
	}
	if parts&hasStatistics != 0 {
		c.Skip(int(c.Uint32()) * r.facts.DroppedStatisticsBytes)
	}
	if parts&hasInvalidations != 0 {
		c.Skip(int(c.Uint32()) * invalidationBytes)
	}
	if parts&hasPreparedXID != 0 {
		end.XID = c.Uint32()
	}
	return end, c.Err()
}

// Prepared is a transaction that PREPARE TRANSACTION has set aside.
type Prepared struct {
	XID uint32
	// StateFile is a copy of what its file in pg_twophase would hold.
	StateFile []byte
}

// Prepared decodes a Prepare record.
func (r *Record) Prepared() (Prepared, error) {
	c := Read(r.Main)
	c.Skip(8)
	file := binary.LittleEndian.AppendUint32(slices.Clip(r.Main), simd.CRC32C(r.Main, nil))
	return Prepared{XID: c.Uint32(), StateFile: file}, c.Err()
}

// StatusPage decodes a CLogZero, MultiXactZeroOffsets or MultiXactZeroMembers
// record: the number of the page that is cleared.
func (r *Record) StatusPage() (uint64, error) {
	c := Read(r.Main)
	if r.Kind == MultiXactZeroMembers && r.facts.WideMultiOffsets {
		return c.uint64(), c.Err()
	}
	// Some releases give eight bytes here too, but these areas have few pages.
	return uint64(c.Uint32()), c.Err()
}

// Member is a transaction's part in a multixact. Status is its lock mode as stored.
type Member struct{ XID, Status uint32 }

// MultiXact is a new multixact, whose members start at Offset.
type MultiXact struct {
	ID      uint32
	Offset  uint64
	Members []Member
}

func (r *Record) multiOffset(c *Cursor) uint64 {
	if r.facts.WideMultiOffsets {
		return c.uint64()
	}
	return uint64(c.Uint32())
}

// MultiXact decodes a MultiXactCreate record.
func (r *Record) MultiXact() (MultiXact, error) {
	c := Read(r.Main)
	m := MultiXact{ID: c.Uint32()}
	if r.facts.WideMultiOffsets {
		c.Skip(4) // padding
	}
	m.Offset = r.multiOffset(&c)
	m.Members = counted(&c, 8, func(c *Cursor) Member { return Member{c.Uint32(), c.Uint32()} })
	return m, c.Err()
}

// NextXID decodes a RunningTransactions record: the first xid that was not yet assigned.
func (r *Record) NextXID() (uint32, error) {
	c := Read(r.Main)
	c.Skip(12)
	return c.Uint32(), c.Err()
}

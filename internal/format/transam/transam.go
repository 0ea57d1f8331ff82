// Package transam has the numbering of transactions and objects, from access/transam.h.
//
// Transaction IDs wrap around, so two of them have an order only while they are less than 2^31 apart, which VACUUM
// sees to. The IDs below FirstNormalTransactionID stand outside that circle. Multixact IDs wrap in the same way.
package transam

const (
	// FrozenTransactionID is committed, and older than every other.
	FrozenTransactionID = 2
	// FirstNormalTransactionID follows InvalidTransactionId, BootstrapTransactionId and FrozenTransactionId.
	FirstNormalTransactionID = 3

	// FirstGenbkiObjectID is the lowest OID that can differ between clusters.
	FirstGenbkiObjectID = 10000
	// FirstNormalObjectID is the lowest OID, and so the lowest file number, that initdb does not use.
	FirstNormalObjectID = 16384
)

// IsNormal is TransactionIdIsNormal.
func IsNormal(xid uint32) bool { return xid >= FirstNormalTransactionID }

// Age returns how many IDs were handed out from one up to a later one.
func Age(id, later uint32) int32 { return int32(later - id) }

// Compare orders two normal IDs.
func Compare(a, b uint32) int { return int(Age(b, a)) }

// Precedes reports whether one normal ID was handed out before another.
func Precedes(a, b uint32) bool { return Compare(a, b) < 0 }

// Next is TransactionIdAdvance.
func Next(xid uint32) uint32 { return max(xid+1, FirstNormalTransactionID) }

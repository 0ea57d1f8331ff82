package types

import "github.com/pgsift/pgsift/internal/value/collation"

// Bounds describes the bounds of a range type, and of its multirange type.
type Bounds struct {
	Subtype *Type
	// Order is the collation under which they compare: the range's own, or else the database's.
	Order *collation.Collation
	// RangeOID and MultirangeOID are the two types.
	RangeOID, MultirangeOID OID
	// OwnOrder is set if they compare by another operator class than the subtype's default.
	OwnOrder bool
	// OwnCanonical is set if a user's function normalises the ranges.
	OwnCanonical bool
}

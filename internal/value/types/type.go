// Package types describes PostgreSQL's data types and their values: how they
// are stored, printed, parsed, ordered and tested for equality.
//
// A Type is immutable, and shared by every connection to its database.
package types

import (
	"iter"
	"slices"

	"github.com/pgsift/pgsift/internal/value/collation"
)

// OID identifies a catalog object.
type OID uint32

// Kind is the representation that a type's values have. Types of one Kind
// differ only in name: text and varchar, or a domain and its base.
type Kind uint8

// Kinds up to Enum live in Datum.Word, and the later ones in Datum.Bytes.
const (
	// Unsupported is a type that has no values here, as most pseudo-types are.
	Unsupported Kind = iota

	Bool        // 0 or 1
	Int2        // sign-extended
	Int4        // sign-extended
	Int8        // as it is
	ObjectID    // oid, zero-extended
	RegName     // regclass and its kin: an OID that prints through Style.Names
	XID         // xid and cid, zero-extended
	TID         // a tid.TID
	Char        // "char", zero-extended
	Float4      // the bits of the float64 that it widens to
	Float8      // its bits
	Date        // days from 2000-01-01, sign-extended
	Time        // microseconds from midnight
	Timestamp   // microseconds from 2000-01-01
	TimestampTZ // microseconds from 2000-01-01 UTC
	Money       // the smallest units of the currency
	LSN         // pg_lsn: see unsignedDatum
	FullXID     // xid8: see unsignedDatum
	Void        // 0
	Enum        // the label's position in Type.Labels, so that words sort as labels do

	Unknown  // a string literal that has no type yet
	Text     // text and varchar
	Bpchar   // char(n), with its padding
	Name     // without its padding
	Bytea    // as it is
	UUID     // the 16 stored bytes
	Interval // the 16 stored bytes
	Numeric  // the stored form, after the varlena header
	JSON     // its text
	JSONB    // the stored form, after the varlena header
	Array    // the stored form, after the varlena header

	// The rest are their stored bytes, without a varlena header.

	Composite
	Range
	Multirange
	AnyArray // a catalog's column of arrays, each of which names its element type
	Verbatim // refcursor and cstring: text that has no operators
	TimeTZ
	Bits // bit and varbit
	Inet // inet and cidr
	MAC
	MAC8
	Point
	Segment
	Line
	Box
	Path
	Polygon
	Circle
	XML
	TSVector
	TSQuery
	JSONPath
	Snapshot // pg_snapshot and txid_snapshot
	ACLItem
	Statistics // pg_ndistinct, pg_dependencies and pg_mcv_list
	CIText
	HStore
	LTree
	LQuery
	Vector
	HalfVector
	SparseVector
	Spatial // PostGIS's geometry and geography
	Opaque  // a base type that pgsift does not know: see Style.OpaqueAsBytes

	kindCount
)

// InWord reports whether values live in Datum.Word rather than Datum.Bytes.
func (k Kind) InWord() bool { return k <= Enum }

// IsFloat reports whether the word holds a float64's bits.
func (k Kind) IsFloat() bool { return k == Float4 || k == Float8 }

// IsNumber reports whether it is an integer, a float or numeric.
func (k Kind) IsNumber() bool {
	return k == Int2 || k == Int4 || k == Int8 || k == Numeric || k.IsFloat()
}

// Lengths of the types that have no fixed one.
const (
	VarlenaLength = -1
	CStringLength = -2
)

// NoModifier is the typmod of a type that was declared without one.
const NoModifier int32 = -1

// Type is a row of pg_type, with its references resolved.
type Type struct {
	OID OID
	// Name is pg_type.typname, such as "int4" or "_text".
	Name string
	// Kind is the base type's for a domain, and Unsupported for an array of an unsupported type.
	Kind Kind
	// Length is the stored size in bytes, VarlenaLength or CStringLength.
	Length int
	// Align is the stored alignment in bytes: 1, 2, 4 or 8.
	Align int

	// Category and Preferred steer the choice among overloads.
	Category  byte
	Preferred bool
	Pseudo    bool
	// Collation is the type's own collation, or 0 if it is not collatable.
	Collation OID
	// ArrayOID is the type of arrays of this type, or 0.
	ArrayOID OID
	// Delimiter separates values of this type in an array's text. Zero means a comma.
	Delimiter byte

	// OwnOrder is set if a user's default operator class replaces the order and equality that the Kind has.
	OwnOrder bool

	// Element is set for an array, and for a domain over one.
	Element *Type
	// Labels is set for an enum, and for a domain over one. It is in sort order.
	Labels *Labels
	// Fields is set for a composite, and for a domain over one. It includes the dropped ones.
	Fields []Field
	// Bounds is set for a range or a multirange, and for a domain over one.
	Bounds *Bounds
	// Folding is set for citext: the database's collation, by which it ignores case.
	Folding *collation.Collation
	// Lookup is set for anyarray, and finds the types of its elements.
	Lookup func(OID) (*Type, error)
	// Underlying is set for a domain: the type beneath all its layers, with its modifier.
	Underlying         *Type
	UnderlyingModifier int32

	// recordArray is set for an anonymous record: the type of arrays of it.
	recordArray *Type
}

// Base returns the type beneath a domain, or t itself.
func (t *Type) Base() *Type {
	if t.Underlying != nil {
		return t.Underlying
	}
	return t
}

// Parts yields t, and then the types of the values inside its own, at every depth.
func (t *Type) Parts() iter.Seq[*Type] {
	return func(yield func(*Type) bool) {
		for parts, i := []*Type{t}, 0; i < len(parts) && yield(parts[i]); i++ {
			inner := []*Type{parts[i].Element}
			for _, f := range parts[i].Fields {
				inner = append(inner, f.Type)
			}
			if bounds := parts[i].Bounds; bounds != nil {
				inner = append(inner, bounds.Subtype)
			}
			for _, part := range inner {
				if part != nil && !slices.Contains(parts, part) {
					parts = append(parts, part)
				}
			}
		}
	}
}

package types

import (
	"github.com/pgsift/pgsift/internal/format/version"
	"github.com/pgsift/pgsift/internal/value/datetime"
	"github.com/pgsift/pgsift/internal/value/encoding"
	"github.com/pgsift/pgsift/memctx"
)

// Style holds the settings that change how values are printed and parsed.
// It does not change while a statement runs.
type Style struct {
	Datetime         datetime.Style
	ExtraFloatDigits int
	// ByteaEscape is set when bytea_output is "escape".
	ByteaEscape bool
	// Encoding is the database's, in which all text is. It is nil for UTF-8.
	Encoding *encoding.Encoding
	// Release is the cluster's, or nil for the newest.
	Release *version.Release
	// Monetary is lc_monetary. Empty means C.
	Monetary string
	// Numeric is lc_numeric. Empty means C.
	Numeric string
	// Client is client_encoding. It is nil for UTF-8.
	Client *encoding.Encoding
	// OpaqueAsBytes prints the stored bytes of an unknown type as a bytea, where it would be refused.
	OpaqueAsBytes bool
	Names         ObjectNames
	Doubts        Doubts
	// Pool is charged for large values on Go's heap. It is nil where nothing caps them.
	Pool *memctx.Pool
}

// ObjectNames translates the values of the RegName types, such as regclass.
type ObjectNames interface {
	// NameOf returns the text of an object's OID, as the given type prints it.
	NameOf(regType, object OID) (string, error)
	// Resolve returns the OID of the object that a name, not a number, refers to.
	Resolve(regType OID, name string) (OID, error)
}

// ExactFloatDigits is the ExtraFloatDigits with which floats read back exactly in every release.
const ExactFloatDigits = 3

// DefaultFloatDigits returns a release's own ExtraFloatDigits.
func DefaultFloatDigits(release *version.Release) int {
	if release.Has(version.ShortestFloats) {
		return 1
	}
	return 0
}

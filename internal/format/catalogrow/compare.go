package catalogrow

import (
	"bytes"
	"maps"
	"slices"
)

// Has reports whether the catalog has a column in this release.
func (r *Row) Has(name string) bool {
	_, found := r.layout.indexes[name]
	return found || name == "oid" && r.tuple != nil && r.tuple.OID() != nil
}

// Differences names, in alphabetical order, the columns whose stored bytes are others in another row of the catalog.
func (r *Row) Differences(other *Row) (names []string) {
	for _, name := range slices.Sorted(maps.Keys(r.layout.indexes)) {
		own, _ := r.stored(name)
		if theirs, _ := other.stored(name); !bytes.Equal(own, theirs) {
			names = append(names, name)
		}
	}
	return names
}

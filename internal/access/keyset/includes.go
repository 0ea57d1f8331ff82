package keyset

import (
	"slices"

	"github.com/pgsift/pgsift/internal/value/types"
)

// Includes reports whether everything in another set is in this one.
func (s Set) Includes(other Set, compare types.Comparer) bool {
	shared := Intersect(s, other, compare)
	return shared.Null == other.Null && slices.EqualFunc(shared.Ranges, other.Ranges, func(a, b Range) bool {
		return compareEdges(a.Low, b.Low, compare) == 0 && compareEdges(a.High, b.High, compare) == 0
	})
}

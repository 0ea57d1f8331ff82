// Package hashjoin joins two inputs on equal keys, in bounded memory.
//
// Each side's keys are first reduced to one column, of words or of bytes. The
// build side is kept by column, with an index from each key to a chain of its
// rows; keys that are close integers index an array directly.
//
// A build side past WorkMem is divided among partitions on disk by a hash of its
// key. Each Prober then divides its input in the same way, and joins one pair of
// partitions at a time. A pair that is too large is divided again, and one that
// cannot be, because it has a single key, is joined one block of the build side at a time.
//
//	build rows   1:a  2:b  3:a
//	index        a → 1 → 3,  b → 2
//	probe a      gives the pairs with rows 1 and 3
//
// A sealed Table is only read, so any number of Probers share it with no lock. A NULL key matches nothing, unless its Key has NullsMatch.
package hashjoin

import (
	"github.com/pgsift/pgsift/internal/value/collation"
	"github.com/pgsift/pgsift/internal/value/spill"
	"github.com/pgsift/pgsift/internal/value/types"
)

// Kind says which rows a join gives. The probe side is the left, and the build side the right.
type Kind uint8

// Semi and Anti give probe rows, and RightSemi and RightAnti give build rows. In
// their output, the other side's columns are undefined.
const (
	Inner Kind = iota
	Left
	Right
	Full
	Semi
	Anti
	RightSemi
	RightAnti
)

func (k Kind) keepsUnmatchedProbe() bool { return k == Left || k == Full || k == Anti }

func (k Kind) keepsUnmatchedBuild() bool { return k == Right || k == Full || k == RightAnti }

// FiltersProbe reports whether the join gives only probe rows.
func (k Kind) FiltersProbe() bool { return k == Semi || k == Anti }

// FiltersBuild reports whether the join gives only build rows.
func (k Kind) FiltersBuild() bool { return k == RightSemi || k == RightAnti }

// MarksBuild reports whether the join must remember which build rows have matched.
func (k Kind) MarksBuild() bool { return k.keepsUnmatchedBuild() || k == RightSemi }

// Key is the equality of one pair of columns.
type Key struct {
	// Collation is nil if the columns are not collatable.
	Collation *collation.Collation
	// NullsMatch makes NULL equal to NULL.
	NullsMatch bool
}

// Config describes a join.
type Config struct {
	Kind Kind
	// The first len(Keys) columns of each side are its keys, which have equal Kinds
	// pairwise, except that integers of any width mix. With no keys, every pair is a candidate.
	Probe, Build []*types.Type
	Keys         []Key
	// ProbeUsed and BuildUsed mark the columns that the residual test or the output reads.
	ProbeUsed, BuildUsed []bool
	// BuildRows is how many the build side is expected to have.
	BuildRows float64
	// WorkMem is for the Table, and once that has spilled, for each Prober.
	WorkMem int64
	Temp    *spill.Folder
}

package types

import (
	"bytes"

	"github.com/pgsift/pgsift/internal/base/slice"
	"github.com/pgsift/pgsift/internal/value/collation"
)

// IsBytewise reports whether two values are equal exactly when their bytes are, apart from a Bpchar's padding.
func (t *Type) IsBytewise(c *collation.Collation) bool {
	return !t.OwnOrder && !t.Kind.InWord() && (t.IsOwnKey(c) || t.Kind == Bpchar && (c == nil || c.Deterministic()))
}

const eightSpaces = 0x2020202020202020

// BytesSet holds values of a type that IsBytewise. It keeps their memory.
type BytesSet struct {
	padded bool
	// heads has a bit for a hash of each member's first bytes, which turns most other values away with no branch on their length.
	heads [headBits / 64]uint64
	few   [][]byte
	// many takes over from few.
	many map[string]bool
}

const (
	headBits   = 1 << 12
	fewMembers = 8
)

// NewBytesSet returns the set of some values, none of which is NULL.
func (t *Type) NewBytesSet(members []Element) *BytesSet {
	s := &BytesSet{padded: t.Kind == Bpchar}
	if len(members) > fewMembers {
		s.many = make(map[string]bool, len(members))
	}
	for _, member := range members {
		value := member.Bytes
		bit := headBit(value)
		s.heads[bit/64] |= 1 << (bit % 64)
		if s.padded {
			value = TrimPadding(value)
		}
		if s.many != nil {
			s.many[string(value)] = true
		} else {
			s.few = append(s.few, value)
		}
	}
	return s
}

// headBit takes a short value to go on with spaces, so that padding makes no difference.
func headBit(value []byte) uint64 {
	const goldenRatio = 0x9E3779B97F4A7C15
	return (slice.Head(value) ^ eightSpaces) & slice.HeadMask(len(value)) * goldenRatio / (1 << 64 / headBits)
}

// Test sets out, for some rows of values, to isMember for the members and to its opposite for the others. Those are 0 and 1.
func (s *BytesSet) Test(values [][]byte, rows []uint16, out []int64, isMember int64) {
	var likely [64]uint16
	for len(rows) > 0 {
		part, n := rows[:min(len(rows), len(likely))], uint64(0)
		for _, row := range part {
			bit := headBit(values[row])
			out[row], likely[n%64] = isMember^1, row
			n += s.heads[bit/64] >> (bit % 64) & 1
		}
		for _, row := range likely[:n] {
			if s.contains(values[row]) {
				out[row] = isMember
			}
		}
		rows = rows[len(part):]
	}
}

func (s *BytesSet) contains(value []byte) bool {
	if s.padded {
		value = TrimPadding(value)
	}
	for _, member := range s.few {
		if bytes.Equal(member, value) {
			return true
		}
	}
	return s.many[string(value)]
}

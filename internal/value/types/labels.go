package types

import (
	"slices"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
)

// Label is one value of an enum.
type Label struct {
	OID  OID
	Text string
}

// Labels holds an enum's values in sort order.
type Labels struct {
	sorted []Label
	byOID  map[OID]int
}

// NewLabels indexes labels, which are in sort order.
func NewLabels(sorted []Label) *Labels {
	byOID := make(map[OID]int, len(sorted))
	for position, label := range sorted {
		byOID[label.OID] = position
	}
	return &Labels{sorted: sorted, byOID: byOID}
}

// Equal reports whether two enums have the same values in the same order. Either may be nil.
func (l *Labels) Equal(other *Labels) bool {
	return l == other || l != nil && other != nil && slices.Equal(l.sorted, other.sorted)
}

// Contains reports whether an enum has all the values of another, under the same names.
func (l *Labels) Contains(other *Labels) bool {
	return l != nil && !slices.ContainsFunc(other.sorted, func(label Label) bool {
		position, found := l.byOID[label.OID]
		return !found || l.sorted[position] != label
	})
}

func (l *Labels) load(oid OID) (Datum, error) {
	position, ok := l.byOID[oid]
	if !ok {
		return Datum{}, sqlstate.Corrupt("invalid internal value for enum: %d", oid)
	}
	return Datum{Word: int64(position)}, nil
}

func (t *Type) parseEnum(text string) (Datum, error) {
	position := slices.IndexFunc(t.Labels.sorted, func(l Label) bool { return l.Text == text })
	if position < 0 {
		return Datum{}, sqlstate.Errorf(sqlstate.InvalidTextRepresentation, `invalid input value for enum %s: "%s"`, t.SQLName(NoModifier), text)
	}
	return Datum{Word: int64(position)}, nil
}

// Len returns the number of labels. The words of an enum's values run from 0 to one less.
func (l *Labels) Len() int { return len(l.sorted) }

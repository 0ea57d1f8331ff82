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

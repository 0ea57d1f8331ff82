package exec

import (
	"slices"

	"github.com/pgsift/pgsift/internal/sql/plan"
	"github.com/pgsift/pgsift/internal/value/batch"
	"github.com/pgsift/pgsift/internal/value/types"
)

// tiedScan leaves a relation whose index gives only the first keys of an order, once it has
// given enough rows and all that equal the last of them. The sort above drops any surplus.
type tiedScan struct {
	*scan
	// last has the keys of the row that made enough.
	last []types.Element
}

func (t *tiedScan) next() (batch.Rows, error) {
	rows, err := t.scan.next()
	if len(rows) == 0 || err != nil || t.leaf.Ordered == nil || t.leaf.Ordered.Ties == nil {
		return rows, err
	}
	ties := t.leaf.Ordered.Ties
	surplus := t.given - ties.Rows
	if surplus < 0 {
		return rows, nil
	}
	if at := int64(len(rows)) - 1 - surplus; at >= 0 {
		t.last = t.last[:0]
		for _, key := range ties.Keys {
			value := t.output[key.Column].Element(rows[at])
			value.Bytes = slices.Clone(value.Bytes)
			t.last = append(t.last, value)
		}
	}
	if !t.isTied(ties.Keys, rows[len(rows)-1]) {
		t.leave()
		for i := range t.stages {
			t.stages[i].pending = nil
		}
	}
	return rows, nil
}

func (t *tiedScan) isTied(keys []plan.TieKey, row uint16) bool {
	for i, key := range keys {
		a, b := t.last[i], t.output[key.Column].Element(row)
		if a.Null != b.Null || !a.Null && key.Compare(a.Datum, b.Datum) != 0 {
			return false
		}
	}
	return true
}

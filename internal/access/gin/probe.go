package gin

import (
	"slices"
	"sort"

	"github.com/pgsift/pgsift/internal/access/keyset"
	"github.com/pgsift/pgsift/internal/format/ginpage"
	"github.com/pgsift/pgsift/internal/format/indextuple"
	"github.com/pgsift/pgsift/internal/value/types"
)

// Probe is a set of one column's keys. It is immutable, and serves only the Index that made it.
type Probe struct {
	index *Index
	// column is the one whose values are compared, or noColumn.
	column int
	// stretches ascend, and cover every wanted key.
	stretches []stretch
	// filter, if not nil, picks the wanted values out of stretches.
	filter *keyset.Set
}

const noColumn = -1

// key is a decoded key. Its value is loaded only if it is of the probe's column.
type key struct {
	column   int
	category ginpage.Category
	value    types.Datum
}

// place is a cut between keys. In a category without values, its edge is Bottom or Top.
type place struct {
	column   int
	category ginpage.Category
	edge     keyset.Edge
}

// stretch is the keys between two places.
type stretch struct{ from, to place }

func wholeCategory(column int, category ginpage.Category) stretch {
	return stretch{place{column, category, keyset.Edge{Side: keyset.Bottom}}, place{column, category, keyset.Edge{Side: keyset.Top}}}
}

// newProbe returns the probe for a set's values and for placeholders, which must ascend.
func (ix *Index) newProbe(column int, values keyset.Set, placeholders ...ginpage.Category) *Probe {
	p := &Probe{index: ix, column: column, stretches: make([]stretch, 0, len(values.Ranges)+len(placeholders))}
	if !ix.Columns[column].Ordered && len(values.Ranges) > 0 && !isEveryValue(values) {
		filter := values
		p.filter, values = &filter, keyset.NotNull()
	}
	for _, r := range values.Ranges {
		p.stretches = append(p.stretches, stretch{place{column, ginpage.Value, r.Low}, place{column, ginpage.Value, r.High}})
	}
	for _, category := range placeholders {
		p.stretches = append(p.stretches, wholeCategory(column, category))
	}
	return p
}

func isEveryValue(values keyset.Set) bool {
	return keyset.Set{Ranges: values.Ranges, Null: true}.IsAll()
}

// pointsOf returns the set of some keys, which it sorts in place.
func pointsOf(keys []types.Datum, compare types.Comparer) keyset.Set {
	slices.SortFunc(keys, compare)
	keys = slices.CompactFunc(keys, func(a, b types.Datum) bool { return compare(a, b) == 0 })
	ranges := make([]keyset.Range, len(keys))
	for i, k := range keys {
		ranges[i] = keyset.Range{Low: keyset.Edge{Side: keyset.Below, Value: k}, High: keyset.Edge{Side: keyset.Above, Value: k}}
	}
	return keyset.Set{Ranges: ranges}
}

// readKey decodes the key of a tuple.
func (p *Probe) readKey(t indextuple.Tuple, k *key) error {
	var stored ginpage.Key
	if err := stored.Open(t, len(p.index.Columns)); err != nil {
		return err
	}
	k.column, k.category = stored.Column, stored.Category
	if k.column != p.column || k.category != ginpage.Value {
		return nil
	}
	column := &p.index.Columns[k.column]
	bytes, err := stored.Stored(column.Layout)
	if err == nil {
		k.value, err = column.Type.Load(bytes)
	}
	return err
}

func (p *Probe) keyAt(n *ginpage.Node, line int, k *key) (indextuple.Tuple, error) {
	t, err := indextuple.At(n.Page, line)
	if err != nil {
		return nil, err
	}
	return t, p.readKey(t, k)
}

func (p *Probe) precedes(k *key, at *place) bool {
	switch {
	case k.column != at.column:
		return k.column < at.column
	case k.category != at.category:
		return k.category < at.category
	case !at.edge.IsFinite():
		return at.edge.Side == keyset.Top
	}
	order := p.index.Columns[k.column].Compare(k.value, at.edge.Value)
	return order < 0 || order == 0 && at.edge.Side == keyset.Above
}

// passed returns how many of stretches lie wholly before a key.
func (p *Probe) passed(stretches []stretch, k *key) int {
	return sort.Search(len(stretches), func(i int) bool { return p.precedes(k, &stretches[i].to) })
}

func (p *Probe) passesFilter(k *key) bool {
	return p.filter == nil || k.category != ginpage.Value || p.filter.Contains(k.value, p.index.Columns[p.column].Compare)
}

func (p *Probe) wants(k *key) bool {
	i := p.passed(p.stretches, k)
	return i < len(p.stretches) && !p.precedes(k, &p.stretches[i].from) && p.passesFilter(k)
}

// firstAfter returns the first line of an entry page, from low on, whose key
// lies after a place, or the line past the last. The last key of a level's
// rightmost inner page is stale, and stands for infinity.
func (p *Probe) firstAfter(n *ginpage.Node, low int, at *place) (int, error) {
	end := n.Page.Lines() + 1
	if !n.Leaf && n.Right == ginpage.NoBlock {
		end--
	}
	var k key
	for low < end {
		middle := (low + end) / 2
		if _, err := p.keyAt(n, middle, &k); err != nil {
			return 0, err
		}
		if p.precedes(&k, at) {
			low = middle + 1
		} else {
			end = middle
		}
	}
	return low, nil
}

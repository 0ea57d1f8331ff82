package diff

import (
	"slices"

	"github.com/pgsift/pgsift/internal/catalog"
	"github.com/pgsift/pgsift/internal/value/types"
)

// shape says how a table's columns at the two moments correspond.
type shape struct {
	// columns has those that are stored.
	columns [sides][]*catalog.Column
	// shared has the positions in columns of those that both moments have, in one order. Only they are compared.
	shared [sides][]int
	// key is as shared, for the columns that identify a row. It is empty if none do.
	key [sides][]int
}

func newShape(t Table) (*shape, error) {
	s := new(shape)
	// A table that exists at one moment has that one's columns at both.
	relations := t.sides()
	for side, r := range relations {
		if r == nil {
			r = t.Named()
			relations[side] = r
		}
		all, err := r.Columns()
		if err != nil {
			return nil, err
		}
		s.columns[side] = slices.DeleteFunc(slices.Clone(all), func(c *catalog.Column) bool { return c.Type == nil || c.Virtual })
	}
	isOneTable := relations[before].OID == relations[after].OID
	for i, later := range s.columns[after] {
		earlier := slices.IndexFunc(s.columns[before], func(c *catalog.Column) bool { return isOneTable && c.Number == later.Number })
		if earlier < 0 {
			earlier = s.sameName(later, isOneTable)
		}
		if earlier >= 0 {
			s.shared[before], s.shared[after] = append(s.shared[before], earlier), append(s.shared[after], i)
		}
	}
	for _, side := range []int{after, before} {
		if err := s.chooseKey(relations[side], side); err != nil || len(s.key[side]) > 0 {
			return s, err
		}
	}
	return s, nil
}

// sameName returns the earlier column that a new one has taken the place of, or -1.
func (s *shape) sameName(later *catalog.Column, isOneTable bool) int {
	return slices.IndexFunc(s.columns[before], func(earlier *catalog.Column) bool {
		wasRenamed := isOneTable && slices.ContainsFunc(s.columns[after], func(c *catalog.Column) bool { return c.Number == earlier.Number })
		return earlier.Name == later.Name && !wasRenamed
	})
}

// chooseKey takes the primary key, or else a unique index on columns that cannot be NULL.
func (s *shape) chooseKey(r *catalog.Relation, side int) error {
	indexes, err := r.Indexes()
	for _, index := range indexes {
		if !index.Unique || !index.Valid || index.Partial || len(s.key[side]) > 0 && !index.Primary {
			continue
		}
		var key [sides][]int
		for _, part := range index.Keys {
			i := slices.IndexFunc(s.shared[side], func(at int) bool { return s.columns[side][at].Number == part.Column && s.columns[side][at].NotNull })
			if i >= 0 {
				key[before], key[after] = append(key[before], s.shared[before][i]), append(key[after], s.shared[after][i])
			}
		}
		if len(key[side]) == len(index.Keys) {
			s.key = key
		}
	}
	return err
}

// orderedKey returns the types of the key's first columns, as far as their text would be in the wrong order and their values can stand in.
func (s *shape) orderedKey() (ordered []*types.Type) {
	for i := range s.key[after] {
		was, is := s.columns[before][s.key[before][i]].Type.Base(), s.columns[after][s.key[after][i]].Type.Base()
		areIntegers := isInteger(was.Kind) && isInteger(is.Kind)
		if areIntegers && was.Length > is.Length {
			is = was
		}
		if !areIntegers && (was.Kind != is.Kind || !is.Kind.IsNumber()) {
			break
		}
		ordered = append(ordered, is)
	}
	return ordered
}

func isInteger(k types.Kind) bool { return k == types.Int2 || k == types.Int4 || k == types.Int8 }

func pick[T any](all []T, positions []int) []T {
	picked := make([]T, len(positions))
	for i, at := range positions {
		picked[i] = all[at]
	}
	return picked
}

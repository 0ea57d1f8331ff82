package plan

import (
	"slices"

	"github.com/pgsift/pgsift/internal/access/btree"
	"github.com/pgsift/pgsift/internal/access/keyset"
	"github.com/pgsift/pgsift/internal/catalog"
	"github.com/pgsift/pgsift/internal/sql/expr"
	"github.com/pgsift/pgsift/internal/sql/stats"
	"github.com/pgsift/pgsift/internal/value/types"
)

// indexKey returns an index's column as a searchKey, or nil if it cannot be searched or the query does not use it.
func (t *table) indexKey(index *catalog.Index, column int, typ *types.Type, compare types.Comparer) *searchKey {
	key := t.subject(index, column)
	if key != nil && compare == nil {
		t.passOver(index, "the operator class "+index.Keys[column].Class.Name+", or its collation, is not supported")
	}
	if key == nil || compare == nil {
		return nil
	}
	key.typ, key.compare, key.order = typ, compare, index.Keys[column].Order()
	if key.slot < 0 {
		// ANALYZE files an expression's statistics under the index.
		if columns, err := index.Columns(); err == nil && column < len(columns) && columns[column].Type.Kind == typ.Kind && key.value.Type.Kind == typ.Kind {
			key.stats = index.Statistics(columns[column])
		}
	}
	return key
}

// share returns how much of the table has a value of an index's key in a set.
func (t *table) share(wanted keyset.Set, key *searchKey) float64 {
	d := t.distribution(key.slot)
	if key.slot < 0 {
		d.Found = key.stats
	} else if d.IsKnown() && t.columns[key.slot].Type.Kind != key.typ.Kind {
		d.Found = nil
	}
	share := d.Share(wanted, key.typ.Kind, key.compare)
	// ANALYZE finds far too few values in a large clustered column. The join's other side may know better.
	for _, joined := range t.joined {
		if joined.among > 0 && key.isColumn(joined.column) {
			share = min(share, float64(len(joined.values))/joined.among)
		}
	}
	return share
}

// btreeSearch is how a B-tree would serve some conditions.
type btreeSearch struct {
	tree *btree.Index
	// keys and wanted have an entry for each key column. A key is nil if it cannot be searched.
	keys         []*searchKey
	wanted       []keyset.Set
	used, proven []int
}

func (t *table) searchBTree(index *catalog.Index, conditions []*expr.Expr) (s btreeSearch, err error) {
	tree, err := index.BTree()
	if err != nil {
		return s, err
	}
	s.tree = tree
	for i, column := range tree.Columns {
		key, m := t.indexKey(index, i, column.Type, column.Compare), match{keys: keyset.All()}
		if key != nil {
			m = t.match(conditions, key)
		}
		s.keys, s.wanted = append(s.keys, key), append(s.wanted, m.keys)
		s.used, s.proven = append(s.used, m.used...), append(s.proven, m.proven...)
	}
	return s, nil
}

// isPinned reports whether the search allows one value only in a column.
func (s *btreeSearch) isPinned(column int) bool {
	wanted := s.wanted[column]
	return s.keys[column] != nil && !wanted.Null && len(wanted.Ranges) == 1 && wanted.Ranges[0].IsPoint(s.keys[column].compare)
}

// valuesIn estimates how many distinct values of a key column a search steps through.
func (t *table) valuesIn(index *catalog.Index, s *btreeSearch, column int, share float64) float64 {
	key, wanted := s.keys[column], s.wanted[column]
	if key != nil && !slices.ContainsFunc(wanted.Ranges, func(r keyset.Range) bool { return !r.IsPoint(key.compare) }) {
		return max(float64(len(wanted.Ranges)), 1)
	}
	d := stats.Column{Rows: t.rows}
	if columns, err := t.relation.Columns(); err == nil && index.Keys[column].Column > 0 {
		d.Found = t.relation.Statistics(columns[index.Keys[column].Column-1])
	}
	return max(d.Distinct()*share, 1)
}

// estimateBTree returns the share of the rows that a search finds, and its cost.
func (t *table) estimateBTree(index *catalog.Index, s *btreeSearch) (found, cost float64) {
	// prefixes counts the distinct values of the columns so far, each of which is searched for apart.
	found, prefixes, descents, reached, spanned := 1.0, 1.0, 1.0, 1.0, 1.0
	last, unique := 0, index.Unique
	for i, wanted := range s.wanted {
		unique = unique && s.isPinned(i)
		if !wanted.IsAll() {
			last = i
		}
	}
	for i, wanted := range s.wanted[:last+1] {
		share := 1.0
		if !wanted.IsAll() {
			share = t.share(wanted, s.keys[i])
		}
		found *= share
		if i >= s.tree.Ordered {
			continue
		}
		if !wanted.IsAll() {
			descents, reached = prefixes*max(float64(len(wanted.Ranges)), 1), found
		}
		if i == 0 {
			spanned = share
		}
		if i < last {
			prefixes *= t.valuesIn(index, s, i, share)
		}
	}
	if unique {
		found, reached = min(found, 1/t.rows), min(reached, 1/t.rows)
	}
	found = min(found, t.covered(index))
	readAll := float64(s.tree.Pages.Blocks()) * indexPageCost
	compareAll := t.rows * indexEntryCost
	// With little to skip, the search falls back on reading the leaves in turn.
	cost = min(descents*descentCost, descentCost+spanned*(readAll+compareAll)) + reached*readAll + found*t.rows*tidCost
	if last >= s.tree.Ordered {
		cost += reached * compareAll
	}
	return found, cost
}

func (t *table) btreePaths(index *catalog.Index, conditions []*expr.Expr) ([]*path, error) {
	s, err := t.searchBTree(index, conditions)
	if err != nil || len(s.used) == 0 && !index.Partial {
		return nil, err
	}
	found, cost := t.estimateBTree(index, &s)
	clustered := 0.0
	if !s.wanted[0].IsAll() {
		clustered = t.distribution(s.keys[0].slot).Clustered()
	}
	bitmap := &Bitmap{Step: &Step{found * t.rows, cost}, Index: index, Conditions: pick(conditions, s.used), BTree: s.tree, Keys: s.wanted}
	return []*path{{bitmap, found, t.pageShare(found, clustered), s.used, s.proven}}, nil
}

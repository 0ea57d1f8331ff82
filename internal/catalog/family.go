package catalog

import (
	"cmp"
	"slices"

	"github.com/pgsift/pgsift/internal/format/nodetree"
	"github.com/pgsift/pgsift/internal/value/types"
)

// Family returns the relations whose rows a scan of r includes, in the order in
// which PostgreSQL reads them. That order shows in float sums, and wherever a
// query has no ORDER BY.
func (r *Relation) Family() ([]*Relation, error) {
	return r.family.Get(func() ([]*Relation, error) {
		var members []*Relation
		seen := map[*Relation]bool{r: true}
		// Partitions are read depth first by bound, and heirs breadth first by OID.
		for waiting := []*Relation{r}; len(waiting) > 0; {
			next := waiting[0]
			children, err := next.children()
			if err != nil {
				return nil, err
			}
			children = slices.DeleteFunc(children, func(child *Relation) bool {
				repeated := seen[child]
				seen[child] = true
				return repeated
			})
			if next.Kind == PartitionedTable {
				waiting = slices.Concat(children, waiting[1:])
			} else {
				members, waiting = append(members, next), append(waiting[1:], children...)
			}
		}
		return members, nil
	})
}

func (r *Relation) children() (children []*Relation, err error) {
	if !r.mayHaveChildren && r.Kind != PartitionedTable {
		return nil, nil
	}
	err = r.db.eachWith(pgInherits, "inhparent", r.OID, func(link *row) error {
		child, err := r.db.existingRelation(link.oid("inhrelid"))
		if err == nil && !child.IsTemporary && !link.Bool("inhdetachpending") {
			children = append(children, child)
		}
		return err
	})
	slices.SortFunc(children, func(a, b *Relation) int { return cmp.Compare(a.OID, b.OID) })
	if err == nil && r.Kind == PartitionedTable {
		err = r.sortPartitions(children)
	}
	return children, err
}

// rank orders the bounds that are not values: MINVALUE, then any value, MAXVALUE and NULL.
func (v BoundValue) rank() int {
	if v.Null {
		return 2
	}
	return v.Infinite
}

// sortPartitions orders partitions by their lowest values, with the default last. Where
// this host cannot reproduce the order of those, any order gives the same set of rows.
func (r *Relation) sortPartitions(partitions []*Relation) error {
	scheme, err := r.Partitioning()
	if err != nil {
		return err
	}
	compareKey := func(key int, a, b BoundValue) int {
		if a.rank() == 0 && b.rank() == 0 && a.Type == b.Type {
			if byValue, err := a.Type.Comparer(scheme.Keys[key].Collation); err == nil {
				return byValue(a.Datum, b.Datum)
			}
		}
		return cmp.Compare(a.rank(), b.rank())
	}
	bounds := map[*Relation]PartitionBound{}
	for _, p := range partitions {
		bound, err := p.Bound()
		if bound == nil || err != nil {
			return cmp.Or(err, r.db.lacks(pgClass, p.OID))
		}
		lowest := *bound
		if len(bound.Values) > 0 {
			lowest.Lower = []BoundValue{slices.MinFunc(bound.Values, func(a, b BoundValue) int { return compareKey(0, a, b) })}
		}
		bounds[p] = lowest
	}
	slices.SortStableFunc(partitions, func(first, second *Relation) int {
		a, b := bounds[first], bounds[second]
		order := cmp.Or(cmp.Compare(types.BoolDatum(a.IsDefault).Word, types.BoolDatum(b.IsDefault).Word),
			cmp.Compare(a.Modulus, b.Modulus), cmp.Compare(a.Remainder, b.Remainder))
		for key := range min(len(a.Lower), len(b.Lower), len(scheme.Keys)) {
			order = cmp.Or(order, compareKey(key, a.Lower[key], b.Lower[key]))
		}
		return order
	})
	return nil
}

// Constant decodes a constant in a stored expression. The value of an unsupported type is left empty.
func (d *Database) Constant(node nodetree.Node) (*types.Type, types.Element, error) {
	oid, stored, err := node.Constant()
	if err != nil {
		return nil, types.Element{}, err
	}
	t, err := d.Type(types.OID(oid))
	value := types.Element{Null: stored == nil}
	if err == nil && !value.Null && t.Kind != types.Unsupported {
		value.Datum, err = t.Load(stored)
	}
	return t, value, err
}

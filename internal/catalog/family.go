package catalog

import (
	"cmp"
	"slices"

	"github.com/pgsift/pgsift/internal/format/nodetree"
	"github.com/pgsift/pgsift/internal/value/collation"
	"github.com/pgsift/pgsift/internal/value/types"
)

// Family returns the relations whose rows a scan of r includes, in the order in
// which PostgreSQL reads them. That order shows in float sums, and wherever a
// query has no ORDER BY.
func (r *Relation) Family() ([]*Relation, error) {
	return r.family.get(func() ([]*Relation, error) {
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

// boundPart is one value of a partition bound.
type boundPart struct {
	// class is below 0 for MINVALUE, and above 0 for MAXVALUE, then NULL, then DEFAULT.
	class int64
	typ   *types.Type
	value types.Datum
}

const (
	nullBound    = 2
	defaultBound = 3
)

// sortPartitions orders partitions by their lowest values. Where this host
// cannot reproduce the order of those, any order gives the same set of rows.
func (r *Relation) sortPartitions(partitions []*Relation) error {
	var collations []*collation.Collation
	err := r.db.eachWith(pgPartitionedTable, "partrelid", r.OID, func(key *row) error {
		for _, oid := range key.Vector("partcollation", 4) {
			c, err := r.db.Collation(types.OID(oid))
			if err != nil {
				return err
			}
			collations = append(collations, c)
		}
		return nil
	})
	if err != nil {
		return err
	}
	compare := func(a, b []boundPart) int {
		for i := range min(len(a), len(b)) {
			order := cmp.Compare(a[i].class, b[i].class)
			if order == 0 && a[i].typ != nil && i < len(collations) {
				if byValue, err := a[i].typ.Comparer(collations[i]); err == nil {
					order = byValue(a[i].value, b[i].value)
				}
			}
			if order != 0 {
				return order
			}
		}
		return 0
	}
	lowest := map[*Relation][]boundPart{}
	for _, p := range partitions {
		bounds, err := p.bounds()
		if err != nil {
			return err
		}
		lowest[p] = slices.MinFunc(bounds, compare)
	}
	slices.SortStableFunc(partitions, func(a, b *Relation) int { return compare(lowest[a], lowest[b]) })
	return nil
}

// bounds returns at least one list of values: a range's lower bound, each of a
// list's values, or a hash partition's modulus and remainder.
func (r *Relation) bounds() ([][]boundPart, error) {
	table, err := r.db.catalog(pgClass)
	if err != nil {
		return nil, err
	}
	var spec nodetree.Node
	err = (&row{table: table}).visit(r.entry, func(class *row) (err error) {
		spec, err = class.tree("relpartbound")
		return err
	})
	if err != nil {
		return nil, err
	}
	if spec.Field("is_default").IsTrue() {
		return [][]boundPart{{{class: defaultBound}}}, nil
	}
	var lists [][]boundPart
	for _, constant := range spec.Field("listdatums").Items {
		part, err := r.db.boundValue(constant)
		if err != nil {
			return nil, err
		}
		lists = append(lists, []boundPart{part})
	}
	if lists != nil {
		return lists, nil
	}
	var lower []boundPart
	for _, datum := range spec.Field("lowerdatums").Items {
		part := boundPart{class: datum.Field("kind").Int()}
		if part.class == 0 {
			if part, err = r.db.boundValue(datum.Field("value")); err != nil {
				return nil, err
			}
		}
		lower = append(lower, part)
	}
	if lower == nil {
		lower = []boundPart{{class: spec.Field("modulus").Int()}, {class: spec.Field("remainder").Int()}}
	}
	return [][]boundPart{lower}, nil
}

func (d *Database) boundValue(constant nodetree.Node) (boundPart, error) {
	t, value, err := d.Constant(constant)
	if value.Null {
		return boundPart{class: nullBound}, err
	}
	return boundPart{typ: t, value: value.Datum}, err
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

package catalog

import (
	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/format/nodetree"
	"github.com/pgsift/pgsift/internal/value/collation"
	"github.com/pgsift/pgsift/internal/value/types"
)

// PartitionStrategy is pg_partitioned_table.partstrat.
type PartitionStrategy byte

// The ways to partition a table.
const (
	ByHash  PartitionStrategy = 'h'
	ByList  PartitionStrategy = 'l'
	ByRange PartitionStrategy = 'r'
)

// Partitioning is a row of pg_partitioned_table.
type Partitioning struct {
	Strategy PartitionStrategy
	Keys     []PartitionKey
}

// PartitionKey is one column of a partition key.
type PartitionKey struct {
	// Column is the table's column number, or 0 for an Expression.
	Column     int
	Expression nodetree.Node
	// Class is a hash class under ByHash, and otherwise a B-tree class.
	Class     *OperatorClass
	Collation *collation.Collation
}

// Partitioning returns how a table is divided, or nil if it is not partitioned.
func (r *Relation) Partitioning() (*Partitioning, error) {
	reader := Reader{DB: r.db}
	row := reader.Find("pg_partitioned_table", "partrelid", r.OID)
	if row == nil {
		if r.Kind == PartitionedTable {
			reader.Fail(r.db.lacks(pgPartitionedTable, r.OID))
		}
		return nil, reader.Err()
	}
	p := &Partitioning{Strategy: PartitionStrategy(row.Char("partstrat"))}
	columns, classes, collations := row.Vector("partattrs", 2), row.Vector("partclass", 4), row.Vector("partcollation", 4)
	expressions, matched := keyExpressions(columns, row.Tree("partexprs"))
	if !matched || len(columns) == 0 || len(classes) != len(columns) || len(collations) != len(columns) {
		reader.Fail(sqlstate.Corrupt("the partition key of %q is described wrongly", r.Name))
		return nil, reader.Err()
	}
	for i, column := range columns {
		class, err := r.db.operatorClass(types.OID(classes[i]))
		reader.Fail(err)
		order, err := r.db.Collation(types.OID(collations[i]))
		reader.Fail(err)
		p.Keys = append(p.Keys, PartitionKey{Column: int(column), Expression: expressions[i], Class: class, Collation: order})
	}
	return p, reader.Err()
}

// keyExpressions deals a list of expressions out to the key columns that are 0, and reports whether they match.
func keyExpressions(columns []uint32, list nodetree.Node) (expressions []nodetree.Node, matched bool) {
	expressions = make([]nodetree.Node, len(columns))
	used := 0
	for i, column := range columns {
		if column == 0 {
			expressions[i] = list.Item(used)
			used++
		}
	}
	return expressions, used == len(list.Items)
}

// PartitionBound says which of its parent's rows a partition holds.
type PartitionBound struct {
	Strategy PartitionStrategy
	// IsDefault is set for the partition that has the rows of no other.
	IsDefault bool
	// Values has a list partition's values.
	Values []BoundValue
	// Lower, which is inclusive, and Upper, which is not, have a value for each key of a range partition.
	Lower, Upper []BoundValue
	// Modulus and Remainder select a hash partition's rows.
	Modulus, Remainder int
}

// BoundValue is one value in a bound. Only a list can have NULL.
type BoundValue struct {
	// Infinite is -1 for MINVALUE and 1 for MAXVALUE, which have no Type.
	Infinite int
	// Type may be of the kind Unsupported, and then the value is left empty.
	Type *types.Type
	types.Element
}

// BoundTree returns a partition's stored bound, or the zero Node for any other relation.
func (r *Relation) BoundTree() (tree nodetree.Node, err error) {
	table, err := r.db.catalog(pgClass)
	if err != nil {
		return tree, err
	}
	err = (&row{table: table}).visit(r.entry, func(class *row) (err error) {
		if !class.IsNull("relpartbound") {
			tree, err = class.tree("relpartbound")
		}
		return err
	})
	return tree, err
}

// Bound returns a partition's bound, or nil if the relation is not a partition of a table.
func (r *Relation) Bound() (*PartitionBound, error) {
	spec, err := r.BoundTree()
	if spec.IsNil() || err != nil {
		return nil, err
	}
	strategy := spec.Field("strategy").Text()
	if len(strategy) != 1 {
		return nil, nodetree.ErrMalformed
	}
	reader := Reader{DB: r.db}
	return &PartitionBound{
		Strategy:  PartitionStrategy(strategy[0]),
		IsDefault: spec.Field("is_default").IsTrue(),
		Values:    reader.boundValues(spec.Field("listdatums")),
		Lower:     reader.boundValues(spec.Field("lowerdatums")),
		Upper:     reader.boundValues(spec.Field("upperdatums")),
		Modulus:   int(spec.Field("modulus").Int()),
		Remainder: int(spec.Field("remainder").Int()),
	}, reader.Err()
}

func (r *Reader) boundValues(list nodetree.Node) []BoundValue {
	values := make([]BoundValue, len(list.Items))
	for i, node := range list.Items {
		if node.Word == "PARTITIONRANGEDATUM" {
			values[i].Infinite, node = int(node.Field("kind").Int()), node.Field("value")
		}
		if values[i].Infinite == 0 {
			var err error
			values[i].Type, values[i].Element, err = r.DB.Constant(node)
			r.Fail(err)
		}
	}
	return values
}

// Parent returns the table or index that r is a partition of, or nil. One that is being detached has none.
func (r *Relation) Parent() (*Relation, error) {
	if !r.IsPartition {
		return nil, nil
	}
	reader := Reader{DB: r.db}
	link := reader.Find("pg_inherits", "inhrelid", r.OID)
	if link == nil || link.Bool("inhdetachpending") {
		return nil, reader.Err()
	}
	parent, err := r.db.existingRelation(link.oid("inhparent"))
	reader.Fail(err)
	return parent, reader.Err()
}

// Partitions returns a partitioned table's own partitions, in the order of their bounds.
func (r *Relation) Partitions() ([]*Relation, error) {
	if r.Kind != PartitionedTable {
		return nil, nil
	}
	return r.children()
}

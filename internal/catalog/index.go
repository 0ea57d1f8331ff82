package catalog

import (
	"cmp"
	"slices"
	"strings"

	"github.com/pgsift/pgsift/internal/access/brin"
	"github.com/pgsift/pgsift/internal/access/btree"
	"github.com/pgsift/pgsift/internal/access/gin"
	"github.com/pgsift/pgsift/internal/access/heap"
	"github.com/pgsift/pgsift/internal/base/lasting"
	"github.com/pgsift/pgsift/internal/base/slice"
	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/format/attr"
	"github.com/pgsift/pgsift/internal/format/nodetree"
	"github.com/pgsift/pgsift/internal/storage/source"
	"github.com/pgsift/pgsift/internal/value/collation"
	"github.com/pgsift/pgsift/internal/value/types"
)

// The index access methods that pgsift reads.
const (
	BTreeMethod types.OID = 403
	GINMethod   types.OID = 2742
	BRINMethod  types.OID = 3580
)

// Index is a row of pg_index, with its relation.
type Index struct {
	*Relation
	// Table is the relation that is indexed.
	Table           *Relation
	Method          types.OID
	Unique, Primary bool
	Valid, Partial  bool
	// Immediate is clear for a unique index whose checks can be deferred.
	Immediate bool
	// Keys has the key columns, without the INCLUDE ones.
	Keys []IndexKey
	// Included has the numbers of the INCLUDE columns.
	Included []int

	// tooNew is set if an open prepared transaction may predate HOT chains that the index does not cover.
	tooNew bool

	trees lasting.Value[IndexTrees]
	btree lasting.Value[*btree.Index]
	gin   lasting.Value[*gin.Index]
	brin  lasting.Value[*brin.Index]
}

// IndexKey is one key column of an index.
type IndexKey struct {
	// Column is the table's column number, or 0 for an expression.
	Column                 int
	Class                  *OperatorClass
	Collation              *collation.Collation
	Descending, NullsFirst bool
}

// OperatorClass is a row of pg_opclass.
type OperatorClass struct {
	OID, Family types.OID
	Name        string
	// Input is the type that the class indexes, which may be polymorphic.
	Input *types.Type
}

// Indexes returns the relation's indexes, usable or not, by name.
func (r *Relation) Indexes() ([]*Index, error) {
	return r.indexes.Get(func() (indexes []*Index, err error) {
		if !r.mayHaveIndexes {
			return nil, nil
		}
		err = r.db.eachWith(pgIndex, "indrelid", r.OID, func(row *row) error {
			index, err := r.decodeIndex(row)
			indexes = append(indexes, index)
			return err
		})
		if err != nil {
			return nil, err
		}
		slices.SortFunc(indexes, func(a, b *Index) int { return cmp.Compare(a.Name, b.Name) })
		return indexes, nil
	})
}

func (r *Relation) decodeIndex(row *row) (*Index, error) {
	d := r.db
	relation, err := d.existingRelation(row.oid("indexrelid"))
	if err != nil {
		return nil, err
	}
	judge := d.cluster.Log.NewJudge()
	index := &Index{
		Relation:  relation,
		Table:     r,
		Method:    relation.method,
		Unique:    row.Bool("indisunique"),
		Primary:   row.Bool("indisprimary"),
		Valid:     row.Bool("indisvalid") && row.Bool("indislive"),
		Partial:   !row.IsNull("indpred"),
		Immediate: row.Bool("indimmediate"),
		tooNew:    row.Bool("indcheckxmin") && !judge.BeforeHorizon(row.Xmin()),
	}
	const descending, nullsFirst = 1, 2
	columns, options := d.columnNumbers(row.Vector("indkey", 2)), row.Vector("indoption", 2)
	classes, collations := row.Vector("indclass", 4), row.Vector("indcollation", 4)
	count := row.Int2("indnkeyatts")
	if count < 1 || count > min(len(columns), len(options), len(classes), len(collations), relation.attributeCount) ||
		slices.Max(columns) > r.attributeCount || slices.ContainsFunc(columns, func(n int) bool { return n < 0 && n != heap.OIDColumn }) {
		return nil, sqlstate.Corrupt("index %q is described wrongly", relation.Name)
	}
	for i := range count {
		key := IndexKey{Column: columns[i], Descending: options[i]&descending != 0, NullsFirst: options[i]&nullsFirst != 0}
		if key.Class, err = d.operatorClass(types.OID(classes[i])); err != nil {
			return nil, err
		}
		if key.Collation, err = d.Collation(types.OID(collations[i])); err != nil {
			return nil, err
		}
		index.Keys = append(index.Keys, key)
	}
	index.Included = columns[count:]
	return index, nil
}

// columnNumbers reads an int2vector of them, in which an old catalog's index has the system column oid.
func (d *Database) columnNumbers(stored []uint32) []int {
	numbers := make([]int, len(stored))
	for i, word := range stored {
		numbers[i] = d.cluster.Source.Control().Release.ColumnNumber(int(int16(word)))
	}
	return numbers
}

// IndexTrees holds an index's stored expressions, whose columns are its table's.
type IndexTrees struct {
	// Predicate is the zero Node unless the index is partial.
	Predicate nodetree.Node
	// Expressions has an entry for each key, which is the zero Node for a plain column.
	Expressions []nodetree.Node
}

// Trees returns the index's predicate and expressions.
func (i *Index) Trees() (IndexTrees, error) {
	return i.trees.Get(func() (trees IndexTrees, err error) {
		matched := false
		reader := Reader{DB: i.db}
		if row := reader.Find("pg_index", "indexrelid", i.OID); row != nil {
			trees.Predicate = row.Tree("indpred")
			trees.Expressions, matched = keyExpressions(row.Vector("indkey", 2), row.Tree("indexprs"))
		}
		if !matched {
			reader.Fail(sqlstate.Corrupt("the expressions of index %q are described wrongly", i.Name))
			return trees, reader.Err()
		}
		trees.Expressions = trees.Expressions[:len(i.Keys)]
		return trees, reader.Err()
	})
}

// Index returns the index with an OID, or nil.
func (d *Database) Index(oid types.OID) (*Index, error) {
	reader := Reader{DB: d}
	row := reader.Find("pg_index", "indexrelid", oid)
	if row == nil {
		return nil, reader.Err()
	}
	table, err := d.existingRelation(row.oid("indrelid"))
	if err != nil {
		return nil, err
	}
	indexes, err := table.Indexes()
	if at := slices.IndexFunc(indexes, func(i *Index) bool { return i.OID == oid }); at >= 0 {
		return indexes[at], nil
	}
	return nil, cmp.Or(err, d.lacks(pgIndex, oid))
}

func (d *Database) operatorClass(oid types.OID) (*OperatorClass, error) {
	return lookup(d, pgOpclass, oid, func(r *row) (*OperatorClass, error) {
		input, err := d.Type(r.oid("opcintype"))
		return &OperatorClass{OID: oid, Family: r.oid("opcfamily"), Name: r.Name("opcname"), Input: input}, err
	})
}

// MethodName returns the name of the index's access method.
func (i *Index) MethodName() (string, error) {
	return lookup(i.db, pgAm, i.Method, func(r *row) (string, error) { return r.Name("amname"), nil })
}

// Obstacle says why no query can use the index, or returns "".
func (i *Index) Obstacle() string {
	switch {
	case !i.Valid:
		return "it is invalid"
	case i.tooNew:
		return "a prepared transaction is older than it"
	case i.Method != BTreeMethod && i.Method != GINMethod && i.Method != BRINMethod:
		name, _ := i.MethodName()
		return "its access method " + name + " is not supported"
	case i.isStale():
		return "the WAL that was replayed changed it in a way that is not supported"
	}
	return ""
}

// isStale reports whether replaying WAL left the index behind its table.
func (i *Index) isStale() bool {
	if !i.db.cluster.Source.Replayed() || !i.HasStorage() {
		return false
	}
	_, err := i.fork(source.MainFork)
	return source.IsStale(err)
}

func (i *Index) pages() (*source.Relation, error) { return i.open() }

// Order returns the collation that the key's values are sorted by, or nil if they have none.
func (k *IndexKey) Order() *collation.Collation {
	// Before PostgreSQL 12 a name has no collation.
	if strings.HasSuffix(k.Class.Name, "_pattern_ops") || k.Collation == nil && k.Class.Input.Kind == types.Name {
		return collation.C
	}
	return k.Collation
}

// valueType returns the type as which the key's class sees a stored column.
func (k *IndexKey) valueType(stored *Column) *types.Type {
	if k.Class.Input.Pseudo && stored.Type != nil {
		return stored.Type
	}
	return k.Class.Input
}

// BTree returns the descriptor of a B-tree.
func (i *Index) BTree() (*btree.Index, error) {
	return i.btree.Get(func() (*btree.Index, error) {
		stored, err := i.Columns()
		if err != nil {
			return nil, err
		}
		tree := &btree.Index{Layouts: slice.Map(stored, func(c *Column) attr.Layout { return c.Layout })}
		for n, key := range i.Keys {
			column := btree.Column{Layout: stored[n].Layout, Type: key.valueType(stored[n]), Descending: key.Descending, NullsFirst: key.NullsFirst}
			var ordered bool
			column.Compare, ordered = key.comparer(i.db, column.Type)
			if ordered && tree.Ordered == n {
				tree.Ordered++
			}
			tree.Columns = append(tree.Columns, column)
		}
		tree.Pages, err = i.pages()
		return tree, err
	})
}

// comparer returns the order of a class that pgsift knows. If this host cannot reproduce
// it, but equal values have equal bytes, it returns the order of those instead.
func (k *IndexKey) comparer(d *Database, t *types.Type) (compare types.Comparer, isIndexOrder bool) {
	if !d.ordersAsComparer(k.Class, t) {
		return nil, false
	}
	if compare, err := t.Comparer(k.Order()); err == nil && (k.Order() == nil || k.Order().Descendable()) {
		return compare, true
	}
	if k.Collation == nil || !k.Collation.Deterministic() {
		return nil, false
	}
	compare, _ = t.Comparer(collation.C) // It is nil if the type has no order at all.
	return compare, false
}

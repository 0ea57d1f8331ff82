package catalog

import (
	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/format/catalogrow"
	"github.com/pgsift/pgsift/internal/format/heappage"
	"github.com/pgsift/pgsift/internal/format/nodetree"
	"github.com/pgsift/pgsift/internal/format/version"
	"github.com/pgsift/pgsift/internal/value/types"
)

// Reader looks up the rows of any catalog, by the catalog's name. The first lookup
// by a column scans the catalog, for all connections, and later ones cost a hash probe.
//
// It keeps its first error and gives zero values from then on, so check Err at
// the end of each task. It belongs to one goroutine, and holds on to its rows.
type Reader struct {
	DB   *Database
	rows []*Row
	err  error
}

// Row is a live row of a catalog.
type Row struct {
	row
	reader *Reader
}

// Release returns the facts of the cluster's major version.
func (r *Reader) Release() *version.Release { return r.DB.cluster.Source.Control().Release }

// Fail keeps an error, unless it is nil or there is an earlier one.
func (r *Reader) Fail(err error) {
	if err != nil && r.Err() == nil {
		r.err = err
	}
}

// Failed reports whether Fail has kept an error. Unlike Err, it takes constant time.
func (r *Reader) Failed() bool { return r.err != nil }

// Err returns the first failure.
func (r *Reader) Err() error {
	for _, row := range r.rows {
		if r.err == nil && row.Err() != nil {
			r.err = row.table.pages.Damage(row.at.Block(), row.Err())
		}
	}
	return r.err
}

// find collects the rows that a search visits.
func (r *Reader) find(catalog string, search func(catalog types.OID, visit func(*row) error) error) (rows []*Row) {
	if r.err != nil {
		return nil
	}
	relation, err := r.DB.VisibleRelation(Path{SystemSchema}, catalog)
	if relation == nil {
		r.Fail(err)
		r.Fail(sqlstate.Corrupt("the catalog %s is missing from database %q", catalog, r.DB.Name))
		return nil
	}
	r.Fail(search(relation.OID, func(found *row) error {
		kept := &Row{row: row{entry: found.entry, table: found.table}, reader: r}
		kept.Open(found.table.layout, found.tuple)
		rows = append(rows, kept)
		return nil
	}))
	r.rows = append(r.rows, rows...)
	return rows
}

// With returns the rows that have an OID in a column, in the order of the heap.
func (r *Reader) With(catalog, column string, key types.OID) []*Row {
	return r.find(catalog, func(oid types.OID, visit func(*row) error) error { return r.DB.eachWith(oid, column, key, visit) })
}

// Named returns the rows that have a name in a column.
func (r *Reader) Named(catalog, column, name string) []*Row {
	return r.find(catalog, func(oid types.OID, visit func(*row) error) error { return r.DB.eachNamed(oid, column, name, visit) })
}

// All returns every row of a catalog, which it scans each time.
func (r *Reader) All(catalog string) []*Row {
	return r.find(catalog, func(oid types.OID, visit func(*row) error) error {
		table, err := r.DB.catalog(oid)
		if err != nil {
			return err
		}
		return table.scan(visit)
	})
}

// Find returns the first row that has an OID in a column, or nil.
func (r *Reader) Find(catalog, column string, key types.OID) *Row {
	if rows := r.With(catalog, column, key); len(rows) > 0 {
		return rows[0]
	}
	return nil
}

// Get returns the row of an object that another refers to. If there is none, it fails and returns a row of zeros.
func (r *Reader) Get(catalog string, oid types.OID) *Row {
	if row := r.Find(catalog, "oid", oid); row != nil {
		return row
	}
	return r.Lacking(catalog, oid)
}

// Lacking fails, since a catalog has no row for an object that another refers to. It returns a row of zeros.
func (r *Reader) Lacking(catalog string, oid types.OID) *Row {
	if relation, _ := r.DB.VisibleRelation(Path{SystemSchema}, catalog); relation != nil { // Otherwise the search has failed.
		r.Fail(r.DB.lacks(relation.OID, oid))
	}
	const headerSize = 24
	blank := &Row{row: row{table: &catalogTable{}}, reader: r}
	blank.Open(catalogrow.NewLayout(nil), make(heappage.Tuple, headerSize))
	return blank
}

// OID returns an oid or regproc column.
func (r *Row) OID(column string) types.OID { return r.oid(column) }

// Text returns a text or bytea column, or "" for NULL.
func (r *Row) Text(column string) string {
	text, err := r.detoasted(column)
	r.reader.Fail(err)
	return string(text)
}

// Tree returns a pg_node_tree column, or the zero Node for NULL.
func (r *Row) Tree(column string) nodetree.Node {
	if r.IsNull(column) {
		return nodetree.Node{}
	}
	tree, err := r.tree(column)
	r.reader.Fail(err)
	return tree
}

// Words returns the elements of an array of OIDs, integers or "char", which may be NULL.
func (r *Row) Words(column string, element types.OID) (words []int64) {
	elements, err := r.reader.DB.elements(&r.row, column, element)
	r.reader.Fail(err)
	for _, e := range elements {
		words = append(words, e.Word)
	}
	return words
}

// Texts returns the elements of a text array, which may be NULL.
func (r *Row) Texts(column string) []string {
	texts, err := r.reader.DB.textArray(&r.row, column)
	r.reader.Fail(err)
	return texts
}

package catalog

import (
	"bytes"

	"github.com/pgsift/pgsift/internal/access/heap"
	"github.com/pgsift/pgsift/internal/base/lasting"
	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/format/attr"
	"github.com/pgsift/pgsift/internal/format/catalogrow"
	"github.com/pgsift/pgsift/internal/format/heappage"
	"github.com/pgsift/pgsift/internal/format/version"
	"github.com/pgsift/pgsift/internal/storage/source"
	"github.com/pgsift/pgsift/internal/value/types"
	"github.com/pgsift/pgsift/memctx"
	"github.com/pgsift/pgsift/tid"
)

// The catalogs' OIDs, which are the same in every release.
const (
	pgType             = 1247
	pgAttribute        = 1249
	pgProc             = 1255
	pgClass            = 1259
	pgAuthID           = 1260
	pgDatabase         = 1262
	pgAm               = 2601
	pgAmop             = 2602
	pgCast             = 2605
	pgConstraint       = 2606
	pgIndex            = 2610
	pgInherits         = 2611
	pgNamespace        = 2615
	pgOpclass          = 2616
	pgOperator         = 2617
	pgRewrite          = 2618
	pgStatistic        = 2619
	pgDBRoleSetting    = 2964
	pgPolicy           = 3256
	pgPartitionedTable = 3350
	pgCollation        = 3456
	pgEnum             = 3501
)

// catalogTable is a catalog's pages and columns.
type catalogTable struct {
	cluster  *Cluster
	relation *Relation
	pages    *source.Relation
	// damage is what salvage went on past in opening the pages.
	damage   error
	layout   *catalogrow.Layout
	toast    heap.Toast
	borrowed lasting.Value[*catalogTable]
}

// openCatalog opens a catalog with the given columns. Its primary key may be nil.
func (r *Relation) openCatalog(columns []version.Column, primaryKey *Relation) (*catalogTable, error) {
	pages, damage, err := r.openCatalogPages(primaryKey)
	if err != nil {
		return nil, err
	}
	return &catalogTable{cluster: r.db.cluster, relation: r, pages: pages, damage: damage, layout: catalogrow.NewLayout(columns), toast: r.lazyToast()}, nil
}

// openMapped opens a catalog that must be read before pg_class can describe it.
func (d *Database) openMapped(oid types.OID, name string, columns []version.Column) (*catalogTable, error) {
	shared := oid == pgDatabase
	table := &Relation{OID: oid, Name: name, SchemaOID: SystemSchema, Kind: OrdinaryTable, db: d, shared: shared, attributeCount: len(columns)}
	return table.openCatalog(columns, &Relation{OID: primaryKeys[oid], Kind: OrdinaryIndex, db: d, shared: shared})
}

// entry is a live tuple of a catalog, not yet decoded.
type entry struct {
	tuple heappage.Tuple
	at    tid.TID
}

// row is an entry while it is being decoded.
type row struct {
	catalogrow.Row
	entry
	table *catalogTable
}

func (r *row) oid(name string) types.OID { return types.OID(r.Uint32(name)) }

func (r *row) text(name string) string { return string(r.Inline(name)) }

// detoasted returns a copy of a value that may be out of line, or nil for NULL.
func (r *row) detoasted(name string) ([]byte, error) {
	form, body := r.Varlena(name)
	if form == attr.Plain {
		return bytes.Clone(body), nil
	}
	mem := r.table.cluster.pool.NewContext("catalog", memctx.Bump)
	defer mem.Delete()
	value, err := heap.Detoast(form, body, r.table.toast, mem)
	return bytes.Clone(value), err
}

// visit decodes an entry, and says where it is if it turns out damaged.
func (r *row) visit(e entry, visit func(*row) error) error {
	r.entry = e
	r.Open(r.table.layout, e.tuple)
	err := visit(r)
	if r.Err() != nil {
		err = r.Err()
	}
	if err != nil {
		return r.table.pages.Damage(e.at.Block(), heap.AtLine(int(e.at.Offset()), err))
	}
	return nil
}

// lookup decodes the row that other catalogs refer to by an OID, and so must exist.
func lookup[V any](d *Database, catalog, oid types.OID, decode func(*row) (V, error)) (value V, err error) {
	found := false
	err = d.eachWith(catalog, "oid", oid, func(r *row) (err error) {
		found = true
		value, err = decode(r)
		return err
	})
	if err == nil && !found {
		err = d.lacks(catalog, oid)
	}
	return value, err
}

// lacks returns the error for a catalog that has no row for an object that exists.
func (d *Database) lacks(catalog, object types.OID) error {
	name := "pg_class"
	if relation, _ := d.Relation(catalog); relation != nil {
		name = relation.Name
	}
	return sqlstate.Corrupt("the catalog %s of database %q is damaged: it has no valid entry for OID %d", name, d.Name, object).
		WithHint(source.RestoreHint)
}

// catalog opens a catalog. pg_class and pg_attribute describe all the others.
func (d *Database) catalog(oid types.OID) (*catalogTable, error) {
	return d.catalogs.get(oid, func() (*catalogTable, error) {
		release := d.cluster.Source.Control().Release
		switch oid {
		case pgClass:
			return d.openMapped(oid, "pg_class", release.Class)
		case pgAttribute:
			return d.openMapped(oid, "pg_attribute", release.Attribute)
		}
		relation, err := d.existingRelation(oid)
		if err != nil {
			return nil, err
		}
		return relation.openAsCatalog()
	})
}

func (r *Relation) catalogColumns() ([]version.Column, error) {
	attributes, err := r.attributes()
	if err != nil {
		return nil, err
	}
	columns := make([]version.Column, len(attributes))
	for i, a := range attributes {
		columns[i] = version.Column{Name: a.Name, Layout: a.Layout}
	}
	return columns, nil
}

func (r *Relation) openAsCatalog() (*catalogTable, error) {
	columns, err := r.catalogColumns()
	if err != nil {
		return nil, err
	}
	primaryKey, err := r.catalogKey()
	if err != nil {
		return nil, err
	}
	return r.openCatalog(columns, primaryKey)
}

// catalogKey returns the index that shows whether a catalog, which may be an extension's, has lost rows. It may be nil.
func (r *Relation) catalogKey() (*Relation, error) {
	if IsBuiltin(r.OID) {
		return r.db.Relation(primaryKeys[r.OID])
	}
	indexes, err := r.Indexes()
	for _, index := range indexes {
		if index.Valid && index.Unique {
			return index.Relation, err
		}
	}
	return nil, err
}

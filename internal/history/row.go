package history

import (
	"strings"

	"github.com/pgsift/pgsift/internal/format/attr"
	"github.com/pgsift/pgsift/internal/format/catalogrow"
	"github.com/pgsift/pgsift/internal/format/heappage"
	"github.com/pgsift/pgsift/internal/format/version"
)

// The catalogs that are followed, by OID.
const (
	pgClass     = 1259
	pgDatabase  = 1262
	pgInherits  = 2611
	pgNamespace = 2615

	firstUserOID = 16384
)

var followed = []uint32{pgClass, pgDatabase, pgInherits, pgNamespace}

// row is what matters of a row of one of the catalogs.
type row struct {
	object
	name string
	// schema, file and tablespace say where a relation is; a database has only the last.
	schema, file, tablespace uint32
	// isTable is set for a table, a partitioned table or a materialized view.
	isTable, isTemporary, isUnlogged bool
	// rewrites is the table for which this one is a stand-in while it is rewritten.
	rewrites uint32
	parent   uint32
	encoding int32
}

// decoder reads the rows of the catalogs that are followed.
type decoder struct {
	layouts map[uint32]*catalogrow.Layout
	columns catalogrow.Row
}

func newDecoder(release *version.Release) decoder {
	oid, name := attr.Layout{Length: 4, Align: 4}, attr.Layout{Length: 64, Align: 1}
	return decoder{layouts: map[uint32]*catalogrow.Layout{
		pgClass:     catalogrow.NewLayout(release.Class),
		pgDatabase:  catalogrow.NewLayout(release.Database),
		pgInherits:  catalogrow.NewLayout([]version.Column{{Name: "inhrelid", Layout: oid}, {Name: "inhparent", Layout: oid}}),
		pgNamespace: catalogrow.NewLayout([]version.Column{{Name: "oid", Layout: oid}, {Name: "nspname", Layout: name}}),
	}}
}

// decode returns nil for a tuple that is missing or damaged.
func (d *decoder) decode(catalog uint32, tuple heappage.Tuple) *row {
	if len(tuple) < heappage.MinTupleSize {
		return nil
	}
	c, r := &d.columns, &row{object: object{catalog: catalog}}
	c.Open(d.layouts[catalog], tuple)
	switch catalog {
	case pgInherits:
		r.oid, r.parent = c.Uint32("inhrelid"), c.Uint32("inhparent")
	case pgNamespace:
		r.oid, r.name = c.Uint32("oid"), c.Name("nspname")
	case pgDatabase:
		r.oid, r.name, r.encoding, r.tablespace = c.Uint32("oid"), c.Name("datname"), c.Int4("encoding"), c.Uint32("dattablespace")
	default:
		r.oid, r.name, r.schema = c.Uint32("oid"), c.Name("relname"), c.Uint32("relnamespace")
		r.file, r.tablespace = c.Uint32("relfilenode"), c.Uint32("reltablespace")
		r.isTable = strings.IndexByte("rpm", c.Char("relkind")) >= 0
		r.isTemporary = c.Char("relpersistence") == 't'
		r.isUnlogged = c.Char("relpersistence") == 'u'
		if r.isTable {
			r.rewrites = c.Uint32("relrewrite")
		}
	}
	if c.Err() != nil {
		return nil
	}
	return r
}

// hasTimeline reports whether the row is of something that a report may name.
func (r *row) hasTimeline() bool {
	if r.catalog == pgClass {
		return r.isTable && r.oid >= firstUserOID && r.rewrites == 0 && !r.isTemporary
	}
	return r.catalog != pgInherits
}

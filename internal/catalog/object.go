package catalog

import (
	"cmp"

	"github.com/pgsift/pgsift/internal/format/catalogrow"
	"github.com/pgsift/pgsift/internal/format/heappage"
	"github.com/pgsift/pgsift/internal/format/version"
	"github.com/pgsift/pgsift/internal/value/types"
)

// The catalogs whose rows a Decoder reads.
const (
	PgAttribute           = pgAttribute
	PgClass               = pgClass
	PgConstraint          = pgConstraint
	PgDatabase            = pgDatabase
	PgEnum                = pgEnum
	PgIndex               = pgIndex
	PgInherits            = pgInherits
	PgLargeObject         = 2613
	PgLargeObjectMetadata = 2995
	PgNamespace           = pgNamespace
	PgProc                = pgProc
	PgRewrite             = pgRewrite
	PgTrigger             = 2620
	PgType                = pgType
)

// Decoded lists them, with pg_class first, since that says where the others are.
var Decoded = []uint32{
	PgClass, PgAttribute, PgConstraint, PgDatabase, PgEnum, PgIndex, PgInherits, PgLargeObject, PgLargeObjectMetadata, PgNamespace, PgProc, PgRewrite, PgTrigger, PgType,
}

// Object is one version of a catalog's row, live or not, as far as it says what something is called and where it is.
type Object struct {
	Catalog uint32
	// OID is that of the index in pg_index, of the child in pg_inherits, and of the large object in its data. A column has none.
	OID  uint32
	Name string
	// Of is the relation or type that it is a part of, or the parent in pg_inherits.
	Schema, Of uint32
	// Kind is relkind, typtype, prokind or contype.
	Kind byte
	// IsInternal is for what a server makes by itself along with something else, such as an array type or a system column.
	IsInternal bool

	// A relation has these, and a database has its Tablespace. Rewrites is the table that it stands in for while that is rewritten.
	File, Tablespace, Rewrites uint32
	IsTemporary, IsUnlogged    bool
	Encoding                   int32

	// A column has these.
	Type                           uint32
	Modifier                       int32
	IsDropped, NotNull, HasDefault bool
}

// Decoder reads catalog rows that come from anywhere, such as the WAL. It belongs to one goroutine.
type Decoder struct {
	layouts map[uint32]*catalogrow.Layout
	row     catalogrow.Row
}

// NewDecoder learns the catalogs' columns from any of some databases, since they are the same in all. If none
// can say, it returns the reason too, with a Decoder for only the catalogs that the release itself describes.
func NewDecoder(release *version.Release, databases []*Database) (_ *Decoder, failure error) {
	d := &Decoder{layouts: map[uint32]*catalogrow.Layout{
		PgClass:     catalogrow.NewLayout(release.Class),
		PgAttribute: catalogrow.NewLayout(release.Attribute),
		PgDatabase:  catalogrow.NewLayout(release.Database),
	}}
	for _, db := range databases {
		err := d.learnFrom(db)
		if err == nil {
			return d, nil
		}
		failure = cmp.Or(failure, err)
	}
	return d, failure
}

func (d *Decoder) learnFrom(db *Database) error {
	for _, oid := range Decoded {
		if d.layouts[oid] != nil {
			continue
		}
		relation, err := db.existingRelation(types.OID(oid))
		if err != nil {
			return err
		}
		columns, err := relation.catalogColumns()
		if err != nil {
			return err
		}
		d.layouts[oid] = catalogrow.NewLayout(columns)
	}
	return nil
}

// Object returns nil for a tuple that is missing or damaged.
func (d *Decoder) Object(catalog uint32, tuple heappage.Tuple) *Object {
	layout := d.layouts[catalog]
	if layout == nil || len(tuple) < heappage.MinTupleSize {
		return nil
	}
	r, o := &d.row, &Object{Catalog: catalog}
	r.Open(layout, tuple)
	switch catalog {
	case PgClass:
		o.OID, o.Name, o.Schema, o.Kind = r.Uint32("oid"), r.Name("relname"), r.Uint32("relnamespace"), r.Char("relkind")
		o.File, o.Tablespace, o.Rewrites = r.Uint32("relfilenode"), r.Uint32("reltablespace"), r.Uint32("relrewrite")
		o.IsTemporary, o.IsUnlogged = r.Char("relpersistence") == 't', r.Char("relpersistence") == 'u'
	case PgAttribute:
		o.Of, o.Name, o.IsInternal = r.Uint32("attrelid"), r.Name("attname"), r.Int2("attnum") < 0
		o.Type, o.Modifier = r.Uint32("atttypid"), r.Int4("atttypmod")
		o.IsDropped, o.NotNull, o.HasDefault = r.Bool("attisdropped"), r.Bool("attnotnull"), r.Bool("atthasdef")
	case PgConstraint:
		o.OID, o.Name, o.Kind = r.Uint32("oid"), r.Name("conname"), r.Char("contype")
		// A NOT NULL shows in its column too, and only the newer releases make it a constraint.
		o.Of, o.IsInternal = cmp.Or(r.Uint32("conrelid"), r.Uint32("contypid")), o.Kind == 'n'
	case PgDatabase:
		o.OID, o.Name, o.Encoding, o.Tablespace = r.Uint32("oid"), r.Name("datname"), r.Int4("encoding"), r.Uint32("dattablespace")
	case PgEnum:
		o.OID, o.Name, o.Of = r.Uint32("oid"), r.Name("enumlabel"), r.Uint32("enumtypid")
	case PgIndex:
		o.OID, o.Of = r.Uint32("indexrelid"), r.Uint32("indrelid")
	case PgInherits:
		o.OID, o.Of = r.Uint32("inhrelid"), r.Uint32("inhparent")
	case PgLargeObject:
		o.OID = r.Uint32("loid")
	case PgLargeObjectMetadata:
		o.OID = r.Uint32("oid")
	case PgNamespace:
		o.OID, o.Name = r.Uint32("oid"), r.Name("nspname")
	case PgProc:
		o.OID, o.Name, o.Schema, o.Kind = r.Uint32("oid"), r.Name("proname"), r.Uint32("pronamespace"), r.Char("prokind")
	case PgRewrite:
		o.OID, o.Name, o.Of = r.Uint32("oid"), r.Name("rulename"), r.Uint32("ev_class")
	case PgTrigger:
		o.OID, o.Name, o.Of, o.IsInternal = r.Uint32("oid"), r.Name("tgname"), r.Uint32("tgrelid"), r.Bool("tgisinternal")
	case PgType:
		o.OID, o.Name, o.Schema, o.Kind = r.Uint32("oid"), r.Name("typname"), r.Uint32("typnamespace"), r.Char("typtype")
		isArray := o.Kind == 'b' && r.Uint32("typelem") != 0 && r.Uint32("typarray") == 0
		o.IsInternal = isArray || o.Kind == 'c' || o.Kind == 'm'
	}
	if r.Err() != nil {
		return nil
	}
	return o
}

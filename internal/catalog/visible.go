package catalog

import (
	"bytes"
	"slices"

	"github.com/pgsift/pgsift/internal/value/types"
)

// ObjectKind is a catalog of objects that live in schemas.
type ObjectKind struct {
	Catalog string
	// prefix starts the names of the catalog's columns.
	prefix string
	// identity has the OID columns that tell objects of one name apart.
	identity []string
}

// The kinds of object that a search path finds.
var (
	Relations         = ObjectKind{Catalog: "pg_class", prefix: "rel"}
	Types             = ObjectKind{Catalog: "pg_type", prefix: "typ"}
	Functions         = ObjectKind{Catalog: "pg_proc", prefix: "pro"}
	Operators         = ObjectKind{Catalog: "pg_operator", prefix: "opr", identity: []string{"oprleft", "oprright"}}
	OperatorClasses   = ObjectKind{Catalog: "pg_opclass", prefix: "opc", identity: []string{"opcmethod"}}
	OperatorFamilies  = ObjectKind{Catalog: "pg_opfamily", prefix: "opf", identity: []string{"opfmethod"}}
	Collations        = ObjectKind{Catalog: "pg_collation", prefix: "coll"}
	Conversions       = ObjectKind{Catalog: "pg_conversion", prefix: "con"}
	StatisticsObjects = ObjectKind{Catalog: "pg_statistic_ext", prefix: "stx"}
	SearchConfigs     = ObjectKind{Catalog: "pg_ts_config", prefix: "cfg"}
	SearchDicts       = ObjectKind{Catalog: "pg_ts_dict", prefix: "dict"}
	SearchParsers     = ObjectKind{Catalog: "pg_ts_parser", prefix: "prs"}
	SearchTemplates   = ObjectKind{Catalog: "pg_ts_template", prefix: "tmpl"}
)

// NameOf returns the name in an object's row.
func (k ObjectKind) NameOf(object *Row) string { return object.Name(k.prefix + "name") }

// SchemaOf returns the schema in an object's row.
func (k ObjectKind) SchemaOf(object *Row) types.OID { return object.oid(k.prefix + "namespace") }

// IsVisible reports whether an object's bare name finds it under a search path.
func (k ObjectKind) IsVisible(object *Row, path Path) bool {
	r, name, rank := object.reader, k.NameOf(object), path.Rank(k.SchemaOf(object))
	if rank == len(path) {
		return false
	}
	if k.Catalog == Collations.Catalog {
		found, err := r.DB.CollationNamed(path, name)
		r.Fail(err)
		return found != nil && found.OID() == object.Uint32("oid")
	}
	return rank == 0 || !slices.ContainsFunc(r.Named(k.Catalog, k.prefix+"name", name), func(rival *Row) bool {
		differs := func(column string) bool { return rival.oid(column) != object.oid(column) }
		if path.Rank(k.SchemaOf(rival)) >= rank || slices.ContainsFunc(k.identity, differs) {
			return false
		}
		return k.Catalog != Functions.Catalog || bytes.Equal(rival.Inline("proargtypes"), object.Inline("proargtypes"))
	})
}

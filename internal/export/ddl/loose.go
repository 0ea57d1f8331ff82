package ddl

import (
	"slices"

	"github.com/pgsift/pgsift/internal/catalog"
	"github.com/pgsift/pgsift/internal/value/types"
)

// objectClass is a catalog, with the column that has each object's schema or table. The column is "" if they have none.
type objectClass struct{ catalog, column string }

var (
	// writtenClasses are exported even if no table needs them.
	writtenClasses = []objectClass{
		{"pg_namespace", "oid"}, {"pg_extension", "extnamespace"}, {"pg_collation", "collnamespace"}, {"pg_type", "typnamespace"},
	}
	unwrittenClasses = []objectClass{
		{"pg_proc", "pronamespace"}, {"pg_operator", "oprnamespace"}, {"pg_opclass", "opcnamespace"}, {"pg_conversion", "connamespace"},
		{"pg_ts_config", "cfgnamespace"}, {"pg_ts_dict", "dictnamespace"}, {"pg_ts_parser", "prsnamespace"}, {"pg_ts_template", "tmplnamespace"},
		{"pg_cast", ""}, {"pg_language", ""}, {"pg_am", ""}, {"pg_transform", ""}, {"pg_foreign_data_wrapper", ""}, {"pg_foreign_server", ""},
		{"pg_event_trigger", ""}, {"pg_publication", ""},
	}
	attachedClasses = []objectClass{
		{"pg_trigger", "tgrelid"}, {"pg_policy", "polrelid"}, {"pg_rewrite", "ev_class"}, {"pg_statistic_ext", "stxrelid"},
	}
)

// standsAlone reports whether a user made an object, rather than an extension or another object.
func (b *builder) standsAlone(o object) bool {
	return !slices.ContainsFunc(b.dependencies("objid", o.oid), func(d dependency) bool {
		return d.from == o && (d.kind == 'e' || d.kind == 'i' || d.kind == 'P')
	})
}

// looseObjects returns the user's objects of some catalogs that are in the chosen schemas.
func (b *builder) looseObjects(classes []objectClass) (objects []object) {
	if !b.Everything && len(b.Schemas) == 0 {
		return nil
	}
	for _, class := range classes {
		var oids []types.OID
		for _, row := range b.All(class.catalog) {
			if oid := row.OID("oid"); !catalog.IsBuiltin(oid) && b.isInScope(class, row) {
				oids = append(oids, oid)
			}
		}
		slices.Sort(oids)
		for _, oid := range oids {
			if o := (object{class: class.catalog, oid: oid}); b.standsAlone(o) {
				objects = append(objects, o)
			}
			b.forgetRows()
		}
	}
	return objects
}

func (b *builder) isInScope(class objectClass, row *catalog.Row) bool {
	if class.column == "" || b.Everything && class.catalog == "pg_extension" {
		return b.Everything
	}
	schema := row.OID(class.column)
	if !b.Everything {
		return slices.Contains(b.Schemas, schema)
	}
	return schema == catalog.SystemSchema || !isSystemSchema(b.Get("pg_namespace", schema).Name("nspname"))
}

func (b *builder) addLooseObjects() {
	for _, o := range b.looseObjects(writtenClasses) {
		if b.isTimescale(o) {
			b.leaveOut(b.describe(o)+", unless a definition needs it", "")
		} else {
			b.needOrList(o)
		}
	}
}

func (b *builder) needOrList(o object) {
	if obstacle := b.need(o); obstacle != "" {
		what := b.describe(o)
		b.leaveOut(what, when(obstacle != what, obstacle))
	}
}

func (b *builder) listLooseObjects() {
	for _, o := range b.looseObjects(unwrittenClasses) {
		b.leaveOut(b.describe(o), "")
	}
	b.leaveOut("roles, owners, privileges, tablespaces, replication, database and per-column settings, and comments on anything but tables and columns", "")
}

func (b *builder) listAttachments(t *table) {
	for _, class := range attachedClasses {
		for _, row := range b.With(class.catalog, class.column, t.OID) {
			if o := (object{class: class.catalog, oid: row.OID("oid")}); b.standsAlone(o) {
				b.leaveOut(b.describe(o), "")
			}
		}
	}
	if b.Get("pg_class", t.OID).Bool("relrowsecurity") {
		b.leaveOut("row-level security on table "+t.name, "")
	}
}

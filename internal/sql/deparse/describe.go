package deparse

import (
	"cmp"

	"github.com/pgsift/pgsift/internal/catalog"
	"github.com/pgsift/pgsift/internal/value/types"
)

// globalObjects have no schema. Each has its noun, and the column with its name.
var globalObjects = map[string][2]string{
	"pg_namespace": {"schema", "nspname"}, "pg_language": {"language", "lanname"}, "pg_am": {"access method", "amname"},
	"pg_foreign_data_wrapper": {"foreign-data wrapper", "fdwname"}, "pg_foreign_server": {"server", "srvname"},
	"pg_extension": {"extension", "extname"}, "pg_event_trigger": {"event trigger", "evtname"}, "pg_publication": {"publication", "pubname"},
	"pg_authid": {"role", "rolname"}, "pg_database": {"database", "datname"}, "pg_tablespace": {"tablespace", "spcname"},
}

// tableObjects belong to a table. Each has its noun, and the columns with its name and its table.
var tableObjects = map[string][3]string{
	"pg_constraint": {"constraint", "conname", "conrelid"}, "pg_rewrite": {"rule", "rulename", "ev_class"},
	"pg_trigger": {"trigger", "tgname", "tgrelid"}, "pg_policy": {"policy", "polname", "polrelid"},
}

// schemaObjects are found through the search path. Some belong to the access method in a column.
var schemaObjects = []struct {
	kind         catalog.ObjectKind
	noun, method string
}{
	{catalog.Collations, "collation", ""}, {catalog.Conversions, "conversion", ""}, {catalog.StatisticsObjects, "statistics object", ""},
	{catalog.SearchParsers, "text search parser", ""}, {catalog.SearchDicts, "text search dictionary", ""},
	{catalog.SearchTemplates, "text search template", ""}, {catalog.SearchConfigs, "text search configuration", ""},
	{catalog.OperatorClasses, "operator class", "opcmethod"}, {catalog.OperatorFamilies, "operator family", "opfmethod"},
}

// Description is pg_describe_object. Its column is 0 for a whole object.
func (p Printer) Description(class, oid types.OID, column int) (string, error) {
	return p.run(func(w *writer) string {
		if class == 0 && oid == 0 {
			return w.absent()
		}
		relation, err := w.DB.Relation(class)
		w.Fail(err)
		if relation == nil || relation.SchemaOID != catalog.SystemSchema || column != 0 && relation.Name != "pg_class" {
			return w.refuse("a description of an object of class %d", class)
		}
		describe := w.describerOf(relation.Name, column)
		if describe == nil {
			return w.refuse("a description of an object in %s", relation.Name)
		}
		if object := w.Find(relation.Name, "oid", oid); object != nil {
			return describe(object, oid)
		}
		return w.absent()
	})
}

// describerOf returns what describes the objects of a catalog, or nil.
func (w *writer) describerOf(class string, column int) func(*catalog.Row, types.OID) string {
	if words, found := globalObjects[class]; found {
		return func(object *catalog.Row, _ types.OID) string { return words[0] + " " + object.Name(words[1]) }
	}
	if words, found := tableObjects[class]; found {
		return func(object *catalog.Row, _ types.OID) string {
			if table := object.OID(words[2]); table != 0 {
				return words[0] + " " + object.Name(words[1]) + " on " + w.describeRelation(table, 0)
			}
			return words[0] + " " + object.Name(words[1])
		}
	}
	for _, o := range schemaObjects {
		if o.kind.Catalog == class {
			return func(object *catalog.Row, oid types.OID) string {
				if o.method == "" {
					return o.noun + " " + w.shortName(o.kind, oid)
				}
				return o.noun + " " + w.shortName(o.kind, oid) + " for access method " + w.AccessMethodName(object.OID(o.method))
			}
		}
	}
	named := func(noun string, regType types.OID) func(*catalog.Row, types.OID) string {
		return func(_ *catalog.Row, oid types.OID) string {
			name, err := w.Style.Names.NameOf(regType, oid)
			w.Fail(err)
			return noun + name
		}
	}
	return map[string]func(*catalog.Row, types.OID) string{
		"pg_class":    func(_ *catalog.Row, oid types.OID) string { return w.describeRelation(oid, column) },
		"pg_proc":     named("function ", types.RegProcedureOID),
		"pg_operator": named("operator ", types.RegOperatorOID),
		"pg_type":     named("type ", types.RegTypeOID),
		"pg_cast": func(cast *catalog.Row, _ types.OID) string {
			return "cast from " + w.typeName(cast.OID("castsource")) + " to " + w.typeName(cast.OID("casttarget"))
		},
	}[class]
}

var relationNouns = map[catalog.RelationKind]string{catalog.PartitionedTable: "table", catalog.PartitionedIndex: "index", catalog.ToastTable: "toast table"}

func (w *writer) describeRelation(oid types.OID, column int) string {
	kind := w.ClassForm(oid).Relkind
	text := cmp.Or(relationNouns[kind], kind.String()) + " " + w.shortName(catalog.Relations, oid)
	if column == 0 {
		return text
	}
	for _, attribute := range w.AttributesOf(oid) {
		if attribute.Attnum == column {
			return "column " + attribute.Attname + " of " + text
		}
	}
	return w.absent()
}

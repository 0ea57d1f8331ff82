package ddl

import (
	"cmp"
	"slices"

	"github.com/pgsift/pgsift/internal/catalog"
	"github.com/pgsift/pgsift/internal/sql/deparse"
	"github.com/pgsift/pgsift/internal/value/types"
)

// objectClass is a catalog, with the column that has each object's schema or table. The column is "" if they have none.
type objectClass struct{ catalog, column string }

var (
	// earlyClasses are exported even if no table needs them. Types come before the functions that some of them are made of.
	earlyClasses = []objectClass{
		{"pg_namespace", "oid"}, {"pg_extension", "extnamespace"}, {"pg_collation", "collnamespace"}, {"pg_type", "typnamespace"},
		{"pg_language", ""}, {"pg_proc", "pronamespace"}, {"pg_operator", "oprnamespace"}, {"pg_am", ""}, {"pg_opfamily", "opfnamespace"},
		{"pg_opclass", "opcnamespace"}, {"pg_cast", ""}, {"pg_transform", ""}, {"pg_conversion", "connamespace"},
		{"pg_ts_parser", "prsnamespace"}, {"pg_ts_template", "tmplnamespace"}, {"pg_ts_dict", "dictnamespace"}, {"pg_ts_config", "cfgnamespace"},
		{"pg_foreign_data_wrapper", ""}, {"pg_foreign_server", ""},
	}
	publicationClasses = []objectClass{{"pg_publication", ""}}
	eventClasses       = []objectClass{{"pg_event_trigger", ""}}
	attachedClasses    = []objectClass{
		{"pg_trigger", "tgrelid"}, {"pg_policy", "polrelid"}, {"pg_rewrite", "ev_class"}, {"pg_statistic_ext", "stxrelid"},
	}
)

// standsAlone reports whether a user made an object, rather than an extension or another object.
func (b *builder) standsAlone(o object) bool {
	return !slices.ContainsFunc(b.dependencies(b.DependenciesOf(o.oid)), func(d dependency) bool {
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
	return schema == catalog.SystemSchema || !isSystemSchema(b.NamespaceForm(schema).Nspname)
}

func (b *builder) addLooseObjects(classes []objectClass) {
	for _, o := range b.looseObjects(classes) {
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

// listClusterObjects names what no script has.
func (b *builder) listClusterObjects() {
	b.leaveOut("roles, tablespaces and the database's own settings, which belong to the cluster", "")
	if len(b.SecurityLabels()) > 0 {
		b.leaveOut("security labels", "")
	}
	for _, row := range b.SubscriptionsIn(b.DB.OID) {
		if b.Everything {
			b.leaveOut("subscription "+quote(row.Name("subname")), "")
		}
	}
}

// attachments returns a relation's triggers, policies, rules and statistics objects.
func (b *builder) attachments(t *table) (objects []object) {
	for _, class := range attachedClasses {
		for _, row := range b.With(class.catalog, class.column, t.OID) {
			if o := (object{class: class.catalog, oid: row.OID("oid")}); b.standsAlone(o) || b.isOrphanedClone(t, o) {
				objects = append(objects, o)
			}
		}
	}
	slices.SortFunc(objects, func(a, b object) int { return cmp.Compare(a.oid, b.oid) })
	return objects
}

// isOrphanedClone reports whether a partition has a trigger from a parent that is not in the script.
func (b *builder) isOrphanedClone(t *table, o object) bool {
	if o.class != "pg_trigger" || len(t.parents) > 0 {
		return false
	}
	row := b.Get(o.class, o.oid)
	return row.OID("tgparentid") != 0 && !row.Bool("tgisinternal")
}

// addAttachments comes after the rows, for which no trigger or rule is to fire.
func (b *builder) addAttachments(t *table) {
	for _, o := range b.attachments(t) {
		statement, obstacle := b.partDefinition(o)
		obstacle = cmp.Or(obstacle, b.needAll(o))
		if obstacle != "" {
			b.leaveOut(b.describe(o), obstacle)
			continue
		}
		guards := b.policyGuards(o)
		b.afterIfAll(statement, guards...)
		if len(guards) == 0 || b.commentOn(o) == nil {
			b.record(o)
		} else {
			b.afterIfAll("COMMENT ON POLICY "+b.identity(o)+" IS "+deparse.Literal(b.commentOn(o).Text("description")), guards...)
		}
	}
	// A partition's copy of a trigger may fire otherwise than its original.
	for _, row := range b.TriggersOn(t.OID) {
		parent := row.OID("tgparentid")
		if parent == 0 || len(t.parents) == 0 || row.OID("tgconstrrelid") != 0 {
			continue
		}
		if enabled := row.Char("tgenabled"); enabled != b.TriggerRow(parent).Char("tgenabled") {
			b.after("ALTER TABLE %s %s TRIGGER %s", t.name, cmp.Or(firingVerbs[enabled], "ENABLE"), quote(row.Name("tgname")))
		}
	}
}

// policyGuards leaves out a policy whose role is missing, unless that would let another role see more.
func (b *builder) policyGuards(o object) (guards []string) {
	if o.class != "pg_policy" {
		return nil
	}
	row := b.Get(o.class, o.oid)
	roles := row.Words("polroles", types.OidOID)
	for _, role := range roles {
		if role != 0 && (row.Bool("polpermissive") || len(roles) == 1) {
			guards = append(guards, b.roleExists(types.OID(role)))
		}
	}
	return guards
}

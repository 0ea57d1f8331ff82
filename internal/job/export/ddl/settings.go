package ddl

import (
	"fmt"
	"strings"

	"github.com/pgsift/pgsift/internal/catalog"
	"github.com/pgsift/pgsift/internal/format/version"
	"github.com/pgsift/pgsift/internal/sql/deparse"
	"github.com/pgsift/pgsift/internal/value/types"
)

// methodClause is "" for the heap, and for what has no access method.
func (b *builder) methodClause(relation *catalog.ClassForm) string {
	const heapMethod = 2
	if method := relation.Relam; method != 0 && method != heapMethod {
		return " USING " + b.name("pg_am", method)
	}
	return ""
}

// statisticsTarget returns "" for the default, which is -1 or NULL.
func statisticsTarget(row *catalog.Row, column string) string {
	if row.IsNull(column) || row.Count(column) < 0 {
		return ""
	}
	return fmt.Sprint(" SET STATISTICS ", row.Count(column))
}

var (
	storages     = map[byte]string{'p': "PLAIN", 'e': "EXTERNAL", 'm': "MAIN", 'x': "EXTENDED"}
	compressions = map[byte]string{'p': "pglz", 'l': "lz4"}
)

// columnSettings returns the statements for what CREATE leaves at its default. A table's come before its rows, which they shape.
func (b *builder) columnSettings(t *table) (statements []string) {
	for _, row := range b.AttributesOf(t.OID) {
		c := t.column(row.Attname)
		if c == nil || row.Attnum < 1 || b.obstacles[t.object(c.Number)] != "" {
			continue
		}
		storage, compression := row.Attstorage, compressions[row.Char("attcompression")]
		for _, setting := range []string{
			statisticsTarget(row.Row, "attstattarget"),
			when(storage != b.TypeForm(row.Atttypid).Typstorage, " SET STORAGE "+storages[storage]),
			when(compression != "", " SET COMPRESSION "+compression),
			assignments(" SET", " = ", row.Texts("attoptions")),
			genericOptions(row.Row, "attfdwoptions"),
		} {
			if setting != "" && t.Kind != catalog.View {
				statements = append(statements, "ALTER TABLE ONLY "+t.name+" ALTER COLUMN "+quote(c.Name)+setting)
			}
		}
	}
	return statements
}

// placement returns the statement that moves a relation to its tablespace, under that one's guard, or "".
func (b *builder) placement(o object) string {
	space := b.ClassForm(o.oid).Reltablespace
	if space == 0 {
		return ""
	}
	name := quote(b.TablespaceName(space))
	return under(b.tablespaceExists(space), "ALTER "+b.kindOfObject(o).keyword+" "+b.identity(o)+" SET TABLESPACE "+name+";\n")
}

func (b *builder) addStorage(t *table) {
	script := &b.script.Before
	if t.Kind == catalog.MaterializedView {
		script = &b.script.After
	}
	for _, statement := range b.columnSettings(t) {
		*script = b.appended(*script, "%s", []string{statement})
	}
	b.appendGuarded(script, b.placement(t.object(0)))
}

// addIndexSettings follows the statement that makes an index.
func (b *builder) addIndexSettings(o object) {
	b.appendGuarded(&b.script.After, b.placement(o))
	for _, row := range b.AttributesOf(o.oid) {
		if target := statisticsTarget(row.Row, "attstattarget"); target != "" && row.Count("attstattarget") > 0 && row.Attnum > 0 {
			b.after("ALTER INDEX %s ALTER COLUMN %s", b.identity(o), fmt.Sprint(row.Attnum, target))
		}
	}
}

// addTableSettings comes after the rows, which a policy would keep out.
func (b *builder) addTableSettings(t *table) {
	row := b.ClassForm(t.OID)
	settings := options{}
	settings.add(row.Relrowsecurity, "ENABLE ROW LEVEL SECURITY")
	settings.add(row.Relforcerowsecurity, "FORCE ROW LEVEL SECURITY")
	if t.Kind == catalog.OrdinaryTable || t.Kind == catalog.PartitionedTable {
		settings.add(row.Relreplident == 'f', "REPLICA IDENTITY FULL")
		settings.add(row.Relreplident == 'n', "REPLICA IDENTITY NOTHING")
	}
	for _, index := range b.IndexesOn(t.OID) {
		if oid := index.Indexrelid; index.Indisreplident && b.hasIndex(oid) {
			settings.add(true, "REPLICA IDENTITY USING INDEX "+quote(b.ClassForm(oid).Relname))
		}
	}
	for _, setting := range settings.items {
		b.after("ALTER TABLE ONLY %s %s", t.name, setting)
	}
}

// commentOn returns that of an object or a column, or nil.
func (b *builder) commentOn(o object) *catalog.Row {
	if o.class == "pg_largeobject_metadata" {
		o.class = "pg_largeobject"
	}
	for _, row := range b.CommentsOn(o.oid) {
		if b.subjectOf("pg_description", row) == o {
			return row
		}
	}
	return nil
}

func (b *builder) addComment(o object) {
	k := b.kindOfObject(o)
	// An extension brings its own, which only its owner may change.
	if row := b.commentOn(o); row != nil && o.class != "pg_extension" {
		b.after("COMMENT ON %s %s IS %s", k.keyword, b.identity(o), deparse.Literal(row.Text("description")))
	}
	relation := o.oid
	if o.class == "pg_type" {
		relation = b.TypeForm(o.oid).Typrelid
	} else if o.class != "pg_class" {
		return
	}
	for _, row := range b.CommentsOn(relation) {
		if column := b.subjectOf("pg_description", row); column.class == "pg_class" && column.column != 0 && b.has(column) {
			b.after("COMMENT ON COLUMN %s.%s IS %s", b.identity(o), quote(b.attribute(column).Attname), deparse.Literal(row.Text("description")))
		}
	}
}

// publicSchema is PG_PUBLIC_NAMESPACE.
const publicSchema types.OID = 2200

// addPublicSchema changes in the one that every database has only what was changed in this one.
func (b *builder) addPublicSchema() {
	row := b.FindNamespaceForm(publicSchema)
	if row == nil || row.Nspname != "public" {
		return
	}
	o := object{class: "pg_namespace", oid: publicSchema}
	const bootstrapSuperuser, databaseOwner = 10, 6171
	firstOwner := types.OID(bootstrapSuperuser)
	if b.Release().Has(version.DatabaseOwnsPublic) {
		firstOwner = databaseOwner
	}
	owner := row.Nspowner
	if owner != firstOwner {
		b.addOwner(o)
	}
	// A change of owner carries the first one's privileges over.
	initial, _ := b.initialGrants(o)
	for i := range initial {
		initial[i].Grantor = owner
		if initial[i].Grantee == firstOwner {
			initial[i].Grantee = owner
		}
	}
	b.changeGrants(initial, row.Grants("nspacl"), grantee{owner: owner, subject: "SCHEMA public"})
	text := ""
	if comment := b.commentOn(o); comment != nil {
		text = comment.Text("description")
	}
	if !strings.EqualFold(text, "standard public schema") {
		b.afterIf(b.canActAs(owner), "COMMENT ON SCHEMA public IS "+deparse.Literal(text))
	}
}

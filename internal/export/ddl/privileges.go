package ddl

import (
	"strings"

	"github.com/pgsift/pgsift/internal/catalog"
	"github.com/pgsift/pgsift/internal/value/types"
)

// privileges are in the order of an aclitem's bits.
var privileges = strings.Split("INSERT,SELECT,UPDATE,DELETE,TRUNCATE,REFERENCES,TRIGGER,EXECUTE,USAGE,CREATE,TEMPORARY,CONNECT,SET,ALTER SYSTEM,MAINTAIN", ",")

// restorePrivileges gives what was made anew its owner and grants. Sequences come last, since some follow their table's owner.
func (r *reverser) restorePrivileges() {
	for _, o := range r.owned {
		r.guard = guardOf(o)
		switch row := r.Get(o.class, o.oid); {
		case o.class == "pg_namespace":
			r.addPrivileges("SCHEMA", quote(row.Name("nspname")), row, "nsp")
		case o.class == "pg_type":
			r.addPrivileges("TYPE", r.nameIn(catalog.Types, row), row, "typ")
		case o.class == "pg_proc":
			r.addPrivileges(routineKeyword(row), r.signature(o.oid), row, "pro")
		case o.class == "pg_class" && r.kindOf(o.oid) != catalog.Sequence:
			r.addPrivileges("TABLE", r.nameIn(catalog.Relations, row), row, "rel")
			for _, attribute := range r.With("pg_attribute", "attrelid", o.oid) {
				r.addColumnGrants(r.nameIn(catalog.Relations, row), attribute)
			}
		}
		r.forgetRows()
	}
	for _, s := range r.sequences {
		if r.guard = s.guard; s.guard != "" {
			r.addPrivileges("SEQUENCE", s.QualifiedName(), r.Get("pg_class", s.OID), "rel")
		}
	}
	r.guard = ""
}

// addPrivileges takes the prefix of the columns of the object's row.
func (b *builder) addPrivileges(keyword, name string, row *catalog.Row, prefix string) {
	owner := b.roleName(row.OID(prefix + "owner"))
	statements := []string{"ALTER " + keyword + " " + name + " OWNER TO " + owner}
	if !row.IsNull(prefix + "acl") {
		statements = append(statements, "REVOKE ALL ON "+keyword+" "+name+" FROM PUBLIC, "+owner)
	}
	statements = append(statements, b.grants(row.Grants(prefix+"acl"), "", keyword+" "+name)...)
	b.after("%s", strings.Join(statements, ";\n"))
}

func (b *builder) addColumnGrants(table string, attribute *catalog.Row) {
	if attribute.Bool("attisdropped") {
		return
	}
	for _, statement := range b.grants(attribute.Grants("attacl"), " ("+quote(attribute.Name("attname"))+")", "TABLE "+table) {
		b.after("%s", statement)
	}
}

func (b *builder) grants(acl []types.Grant, column, subject string) (statements []string) {
	for _, g := range acl {
		for i, bits := range []uint16{g.Privileges &^ g.Grantable, g.Grantable} {
			var names []string
			for bit, name := range privileges {
				if bits>>bit&1 != 0 {
					names = append(names, name+column)
				}
			}
			if len(names) > 0 {
				statements = append(statements, "GRANT "+strings.Join(names, ", ")+" ON "+subject+" TO "+b.roleName(g.Grantee)+when(i == 1, " WITH GRANT OPTION"))
			}
		}
	}
	return statements
}

func (b *builder) roleName(role types.OID) string {
	if role == 0 {
		return "PUBLIC"
	}
	return quote(b.Get("pg_authid", role).Name("rolname"))
}

// addTableSettings writes what an export leaves to its new cluster.
func (b *builder) addTableSettings(t *table) {
	row := b.Get("pg_class", t.OID)
	var settings []string
	add := func(condition bool, setting string) {
		if condition {
			settings = append(settings, setting)
		}
	}
	add(row.Bool("relrowsecurity"), "ENABLE ROW LEVEL SECURITY")
	add(row.Bool("relforcerowsecurity"), "FORCE ROW LEVEL SECURITY")
	add(row.Char("relreplident") == 'f', "REPLICA IDENTITY FULL")
	add(row.Char("relreplident") == 'n', "REPLICA IDENTITY NOTHING")
	for _, index := range b.With("pg_index", "indrelid", t.OID) {
		add(index.Bool("indisreplident"), "REPLICA IDENTITY USING INDEX "+quote(b.Get("pg_class", index.OID("indexrelid")).Name("relname")))
	}
	if space := row.OID("reltablespace"); space != 0 {
		settings = append(settings, "SET TABLESPACE "+quote(b.Get("pg_tablespace", space).Name("spcname")))
	}
	for _, setting := range settings {
		b.after("ALTER TABLE %s %s", t.name, setting)
	}
}

// routineKeyword names a row of pg_proc as GRANT does.
func routineKeyword(row *catalog.Row) string {
	if row.Char("prokind") == 'p' {
		return "PROCEDURE"
	}
	return "FUNCTION"
}

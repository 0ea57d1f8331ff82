package ddl

import (
	"slices"

	"github.com/pgsift/pgsift/internal/catalog"
	"github.com/pgsift/pgsift/internal/value/types"
)

// addMember sees to a relation that comes with an extension. The extension says which of its
// tables and sequences hold users' data, and which of their rows: pg_extension_config_dump.
func (b *builder) addMember(r *catalog.Relation, extension object) {
	row := b.Get(extension.class, extension.oid)
	conditions := row.Texts("extcondition")
	at := slices.Index(row.Words("extconfig", types.OidOID), int64(r.OID))
	isConfiguration := at >= 0 && at < len(conditions)
	switch {
	case isConfiguration && r.Kind == catalog.Sequence:
		b.sequences = append(b.sequences, sequence{Relation: r, mayExist: true})
	case isConfiguration && r.Kind == catalog.OrdinaryTable:
		copied := slices.DeleteFunc(b.liveColumns(r), func(c *catalog.Column) bool { return c.Generated })
		b.insertMemberRows(Table{Relation: r, Copied: copied, Into: r.QualifiedName(), Where: conditions[at]})
	case r.Kind == catalog.OrdinaryTable:
		b.leaveOut("changes to the rows of table "+r.QualifiedName()+", which comes with "+b.describe(extension), "")
	}
}

// insertMemberRows keeps the tables in the order of their creation, since their foreign keys exist before the rows do.
func (b *builder) insertMemberRows(rows Table) {
	at := slices.IndexFunc(b.script.Tables, func(t Table) bool { return b.tables[t.OID] == nil && t.OID > rows.OID })
	if at < 0 {
		at = len(b.script.Tables)
	}
	b.script.Tables = slices.Insert(b.script.Tables, at, rows)
}

// isTimescale reports whether an object is the extension whose hypertables are written as plain tables, which load without it.
func (b *builder) isTimescale(o object) bool {
	return o.class == "pg_extension" && b.Get(o.class, o.oid).Name("extname") == "timescaledb"
}

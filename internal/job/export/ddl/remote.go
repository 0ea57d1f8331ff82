package ddl

import (
	"cmp"
	"strings"

	"github.com/pgsift/pgsift/internal/catalog"
	"github.com/pgsift/pgsift/internal/sql/deparse"
	"github.com/pgsift/pgsift/internal/value/types"
)

func genericOptions(row *catalog.Row, column string) string {
	return assignments(" OPTIONS", " ", row.Texts(column))
}

func (b *builder) defineWrapper(o object, row *catalog.Row) (statement, obstacle string) {
	return "CREATE FOREIGN DATA WRAPPER " + b.identity(o) + b.functionClause("HANDLER", row, "fdwhandler") + b.functionClause("VALIDATOR", row, "fdwvalidator") +
		genericOptions(row, "fdwoptions"), ""
}

func (b *builder) defineServer(o object, row *catalog.Row) (statement, obstacle string) {
	return "CREATE SERVER " + b.identity(o) + when(!row.IsNull("srvtype"), " TYPE "+deparse.Literal(row.Text("srvtype"))) +
		when(!row.IsNull("srvversion"), " VERSION "+deparse.Literal(row.Text("srvversion"))) +
		" FOREIGN DATA WRAPPER " + b.name("pg_foreign_data_wrapper", row.OID("srvfdw")) + genericOptions(row, "srvoptions"), ""
}

func (b *builder) addUserMappings(server types.OID) {
	for _, row := range b.UserMappingsOf(server) {
		role := row.OID("umuser")
		b.afterIf(b.roleExists(role), "CREATE USER MAPPING FOR "+b.roleName(role)+" SERVER "+b.name("pg_foreign_server", server)+genericOptions(row, "umoptions"))
	}
}

// serverClause ends the statement of a foreign table.
func (b *builder) serverClause(table types.OID) (clause, obstacle string) {
	row := b.FindForeignTable(table)
	if row == nil {
		row = b.Lacking("pg_foreign_table", table)
	}
	server := object{class: "pg_foreign_server", oid: row.OID("ftserver")}
	return " SERVER " + b.identity(server) + genericOptions(row, "ftoptions"), b.need(server)
}

func (b *builder) definePublication(o object, row *catalog.Row) (statement, obstacle string) {
	var actions, targets []string
	for _, action := range []string{"insert", "update", "delete", "truncate"} {
		if row.Has("pub"+action) && row.Bool("pub"+action) {
			actions = append(actions, action)
		}
	}
	for _, target := range []string{"tables", "sequences"} {
		if row.Has("puball"+target) && row.Bool("puball"+target) {
			targets = append(targets, "ALL "+strings.ToUpper(target))
		}
	}
	opts := options{items: []string{"publish = " + deparse.Literal(strings.Join(actions, ", "))}}
	opts.add(row.Has("pubviaroot") && row.Bool("pubviaroot"), "publish_via_partition_root = true")
	opts.add(row.Has("pubgencols") && row.Char("pubgencols") == 's', "publish_generated_columns = stored")
	statement = "CREATE PUBLICATION " + b.identity(o) + when(len(targets) > 0, " FOR "+strings.Join(targets, ", ")) + " WITH (" + strings.Join(opts.items, ", ") + ")"
	for _, member := range b.PublishedTables(o.oid) {
		text, refusal := b.publishedTable(member)
		statement, obstacle = statement+";\n"+text, cmp.Or(obstacle, refusal, b.need(object{class: "pg_class", oid: member.OID("prrelid")}))
	}
	for _, d := range b.dependencies(b.DependenciesOn(o.oid)) {
		if d.on == o && d.from.class == "pg_publication_namespace" {
			schema := b.Get(d.from.class, d.from.oid).OID("pnnspid")
			statement += ";\nALTER PUBLICATION " + b.identity(o) + " ADD TABLES IN SCHEMA " + b.name("pg_namespace", schema)
		}
	}
	return statement, obstacle
}

// publishedTable returns the statement for a row of pg_publication_rel.
func (b *builder) publishedTable(row *catalog.Row) (statement, obstacle string) {
	table := row.OID("prrelid")
	statement = "ALTER PUBLICATION " + b.name("pg_publication", row.OID("prpubid")) + " ADD TABLE ONLY " + b.name("pg_class", table)
	if row.Has("prexcept") && row.Bool("prexcept") {
		return "", "its EXCEPT clause"
	}
	if !row.Has("prqual") {
		return statement, ""
	}
	var columns []string
	for _, number := range row.Words("prattrs", types.Int2OID) {
		columns = append(columns, quote(b.attribute(object{"pg_class", table, int(number)}).Attname))
	}
	statement += when(len(columns) > 0, " ("+strings.Join(columns, ", ")+")")
	if row.IsNull("prqual") {
		return statement, ""
	}
	filter, obstacle := b.printed(b.printer.Expression(row.Tree("prqual"), table))
	return statement + " WHERE (" + filter + ")", obstacle
}

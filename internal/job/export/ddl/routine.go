package ddl

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/pgsift/pgsift/internal/catalog"
	"github.com/pgsift/pgsift/internal/sql/deparse"
	"github.com/pgsift/pgsift/internal/value/types"
)

func (b *builder) signature(function types.OID) string {
	name, err := b.printer.Style.Names.NameOf(types.RegProcedureOID, function)
	b.Fail(err)
	return name
}

func (b *builder) defineFunction(o object, row *catalog.Row) (statement, obstacle string) {
	if row.Char("prokind") == 'a' {
		return b.defineAggregate(o, row), ""
	}
	return b.printed(b.printer.FunctionDefinition(o.oid))
}

func (b *builder) aggregateArguments(oid types.OID) string {
	text, _ := b.printed(b.printer.FunctionArguments(oid, false)) // Without defaults they are only names and types.
	return cmp.Or(text, "*")
}

func (b *builder) defineAggregate(o object, function *catalog.Row) string {
	row := b.FindAggregate(o.oid)
	if row == nil {
		row = b.Lacking("pg_aggregate", o.oid)
	}
	opts := options{b: b, row: row}
	opts.functions("SFUNC", "aggtransfn", "FINALFUNC", "aggfinalfn", "COMBINEFUNC", "aggcombinefn", "SERIALFUNC", "aggserialfn", "DESERIALFUNC", "aggdeserialfn",
		"MSFUNC", "aggmtransfn", "MINVFUNC", "aggminvtransfn", "MFINALFUNC", "aggmfinalfn")
	// The settings of the moving form differ by an M.
	for _, m := range []string{"", "m"} {
		upper, state := strings.ToUpper(m), row.OID("agg"+m+"transtype")
		if state == 0 {
			continue
		}
		space := row.Int4("agg" + m + "transspace")
		opts.add(true, upper+"STYPE = "+b.typeOf(state))
		opts.add(space != 0, fmt.Sprint(upper, "SSPACE = ", space))
		opts.add(!row.IsNull("agg"+m+"initval"), upper+"INITCOND = "+deparse.Literal(row.Text("agg"+m+"initval")))
		opts.add(row.Bool("agg"+m+"finalextra"), upper+"FINALFUNC_EXTRA")
		modify := map[byte]string{'r': "READ_ONLY", 's': "SHAREABLE", 'w': "READ_WRITE"}[row.Char("agg"+m+"finalmodify")]
		opts.add(row.Has("aggfinalmodify"), upper+"FINALFUNC_MODIFY = "+modify)
	}
	opts.operators("SORTOP", "aggsortop")
	opts.add(row.Char("aggkind") == catalog.AggKindHypothetical, "HYPOTHETICAL")
	opts.add(true, "PARALLEL = "+map[byte]string{'s': "safe", 'r': "restricted", 'u': "unsafe"}[function.Char("proparallel")])
	return "CREATE AGGREGATE " + b.identity(o) + " " + list(opts.items)
}

// operators is functions for columns that name an operator.
func (o *options) operators(pairs ...string) {
	for i := 0; i < len(pairs); i += 2 {
		if oid := o.row.OID(pairs[i+1]); oid != 0 {
			o.b.need(object{class: "pg_namespace", oid: o.b.OperatorRow(oid).OID("oprnamespace")})
			o.items = append(o.items, pairs[i]+" = OPERATOR("+o.b.name("pg_operator", oid)+")")
		}
	}
}

func (b *builder) defineOperator(o object, row *catalog.Row) (statement, obstacle string) {
	if row.OID("oprcode") == 0 {
		return "", "" // The operator that names this shell makes it.
	}
	opts := options{b: b, row: row}
	opts.functions("PROCEDURE", "oprcode", "RESTRICT", "oprrest", "JOIN", "oprjoin")
	opts.add(row.OID("oprleft") != 0, "LEFTARG = "+b.typeOf(row.OID("oprleft")))
	opts.add(row.OID("oprright") != 0, "RIGHTARG = "+b.typeOf(row.OID("oprright")))
	opts.operators("COMMUTATOR", "oprcom", "NEGATOR", "oprnegate")
	opts.add(row.Bool("oprcanmerge"), "MERGES")
	opts.add(row.Bool("oprcanhash"), "HASHES")
	return "CREATE OPERATOR " + b.name(o.class, o.oid) + " " + list(opts.items), ""
}

// members returns the operators and functions of a family that depend on an operator class, or else on the family itself.
func (b *builder) members(holder object) (items []string, obstacle string) {
	for _, d := range b.dependencies(b.DependenciesOn(holder.oid)) {
		if d.on != holder || d.from.class != "pg_amop" && d.from.class != "pg_amproc" {
			continue
		}
		row := b.Get(d.from.class, d.from.oid)
		if d.from.class == "pg_amproc" {
			function := object{class: "pg_proc", oid: row.OID("amproc")}
			obstacle = cmp.Or(obstacle, b.needTypes(row.OID("amproclefttype"), row.OID("amprocrighttype")), b.need(function))
			items = append(items, fmt.Sprintf("FUNCTION %d (%s, %s) %s", row.Int2("amprocnum"),
				b.typeOf(row.OID("amproclefttype")), b.typeOf(row.OID("amprocrighttype")), b.signature(function.oid)))
			continue
		}
		operator := object{class: "pg_operator", oid: row.OID("amopopr")}
		obstacle = cmp.Or(obstacle, b.need(operator))
		item := fmt.Sprintf("OPERATOR %d %s", row.Int2("amopstrategy"), b.identity(operator))
		if order := row.OID("amopsortfamily"); order != 0 {
			obstacle = cmp.Or(obstacle, b.need(object{class: "pg_opfamily", oid: order}))
			item += " FOR ORDER BY " + b.name("pg_opfamily", order)
		}
		items = append(items, item)
	}
	slices.Sort(items)
	return items, obstacle
}

func (b *builder) needTypes(oids ...types.OID) (obstacle string) {
	for _, oid := range oids {
		obstacle = cmp.Or(obstacle, b.need(object{class: "pg_type", oid: oid}))
	}
	return obstacle
}

func (b *builder) defineOperatorFamily(o object, _ *catalog.Row) (statement, obstacle string) {
	items, obstacle := b.members(o)
	statement = "CREATE OPERATOR FAMILY " + b.identity(o)
	return statement + when(len(items) > 0, ";\nALTER OPERATOR FAMILY "+b.identity(o)+" ADD\n    "+strings.Join(items, ",\n    ")), obstacle
}

func (b *builder) defineOperatorClass(o object, row *catalog.Row) (statement, obstacle string) {
	items, obstacle := b.members(o)
	if key := row.OID("opckeytype"); key != 0 || len(items) == 0 {
		items = append(items, "STORAGE "+b.typeOf(cmp.Or(key, row.OID("opcintype"))))
	}
	return fmt.Sprintf("CREATE OPERATOR CLASS %s%s FOR TYPE %s USING %s FAMILY %s AS\n    %s", b.name(o.class, o.oid), when(row.Bool("opcdefault"), " DEFAULT"),
		b.typeOf(row.OID("opcintype")), b.name("pg_am", row.OID("opcmethod")), b.name("pg_opfamily", row.OID("opcfamily")), strings.Join(items, ",\n    ")), obstacle
}

func (b *builder) defineCast(o object, row *catalog.Row) (statement, obstacle string) {
	method := map[byte]string{'b': "WITHOUT FUNCTION", 'i': "WITH INOUT"}[row.Char("castmethod")]
	if method == "" {
		method = "WITH FUNCTION " + b.signature(row.OID("castfunc"))
	}
	return "CREATE CAST " + b.identity(o) + " " + method + map[byte]string{'a': " AS ASSIGNMENT", 'i': " AS IMPLICIT"}[row.Char("castcontext")], ""
}

func (b *builder) defineTransform(o object, row *catalog.Row) (statement, obstacle string) {
	var items []string
	for _, way := range [][2]string{{"FROM", "trffromsql"}, {"TO", "trftosql"}} {
		if function := row.OID(way[1]); function != 0 {
			items = append(items, way[0]+" SQL WITH FUNCTION "+b.signature(function))
		}
	}
	return "CREATE TRANSFORM " + b.identity(o) + " " + list(items), ""
}

// functionClause returns a keyword and the function that a column names, or "" if it names none.
func (b *builder) functionClause(keyword string, row *catalog.Row, column string) string {
	if row.OID(column) == 0 {
		return ""
	}
	return " " + keyword + " " + b.name("pg_proc", row.OID(column))
}

func (b *builder) defineLanguage(o object, row *catalog.Row) (statement, obstacle string) {
	return "CREATE " + when(row.Bool("lanpltrusted"), "TRUSTED ") + "LANGUAGE " + b.identity(o) + b.functionClause("HANDLER", row, "lanplcallfoid") +
		b.functionClause("INLINE", row, "laninline") + b.functionClause("VALIDATOR", row, "lanvalidator"), ""
}

func (b *builder) defineAccessMethod(o object, row *catalog.Row) (statement, obstacle string) {
	kind := map[byte]string{'i': "INDEX", 't': "TABLE"}[row.Char("amtype")]
	return "CREATE ACCESS METHOD " + b.identity(o) + " TYPE " + kind + b.functionClause("HANDLER", row, "amhandler"), ""
}

func (b *builder) defineEventTrigger(o object, row *catalog.Row) (statement, obstacle string) {
	var tags []string
	for _, tag := range row.Texts("evttags") {
		tags = append(tags, deparse.Literal(tag))
	}
	statement = "CREATE EVENT TRIGGER " + b.identity(o) + " ON " + quote(row.Name("evtevent")) + when(len(tags) > 0, " WHEN TAG IN ("+strings.Join(tags, ", ")+")") +
		b.functionClause("EXECUTE PROCEDURE", row, "evtfoid") + "()"
	verb := firingVerbs[row.Char("evtenabled")]
	return statement + when(verb != "", ";\nALTER EVENT TRIGGER "+b.identity(o)+" "+verb), ""
}

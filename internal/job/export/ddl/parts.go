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

// partClass is a catalog of objects that belong to a table or a view.
type partClass struct {
	// table and name are its columns with those. keyword is what DROP calls its objects.
	table, name, keyword string
}

var partClasses = map[string]partClass{
	"pg_constraint": {"conrelid", "conname", "CONSTRAINT"}, "pg_trigger": {"tgrelid", "tgname", "TRIGGER"},
	"pg_policy": {"polrelid", "polname", "POLICY"}, "pg_rewrite": {"ev_class", "rulename", "RULE"},
	"pg_statistic_ext": {"stxrelid", "stxname", "STATISTICS"}, "pg_attrdef": {table: "adrelid"}, "pg_publication_rel": {table: "prrelid"},
}

// holderOf returns the relation that an index, constraint, trigger or the like belongs to, or a default's column.
func (b *builder) holderOf(o object) (holder object, isPart bool) {
	holder.class = "pg_class"
	if class, found := partClasses[o.class]; found {
		row := b.Get(o.class, o.oid)
		holder.oid = row.OID(class.table)
		if o.class == "pg_attrdef" {
			holder.column = row.Int2("adnum")
		}
	} else if o.class == "pg_class" && o.column == 0 {
		if index := b.FindIndexForm(o.oid); index != nil {
			holder.oid = index.Indrelid
		}
	}
	return holder, holder.oid != 0
}

// isImplied reports whether an object comes with its column, its domain, or a statement on its table's parent.
func (b *builder) isImplied(o object) bool {
	switch o.class {
	case "pg_constraint":
		row := b.ConstraintForm(o.oid)
		if domain := row.Contypid; domain != 0 {
			return b.surviving != nil && !b.survives(object{class: "pg_type", oid: domain})
		}
		return row.Contype == 'n' || !row.Conislocal
	case "pg_attrdef":
		holder, _ := b.holderOf(o)
		return b.attribute(holder).Attgenerated != 0
	}
	return false
}

// title is describe, also for the objects that the printer has no words for.
func (b *builder) title(o object) string {
	switch holder, _ := b.holderOf(o); o.class {
	case "pg_attrdef":
		return "the default of " + b.describe(holder)
	case "pg_publication_rel":
		return b.describe(holder) + " in " + b.describe(object{class: "pg_publication", oid: b.Get(o.class, o.oid).OID("prpubid")})
	case "pg_largeobject_metadata":
		return fmt.Sprintf("large object %d", o.oid)
	}
	return b.describe(o)
}

// isRebuilt reports whether an index, constraint or statistics object means the same as another builder's.
func (b *builder) isRebuilt(o object, other *builder, twin object) bool {
	_, isPart := b.holderOf(o)
	if !isPart || !slices.Contains([]string{"pg_class", "pg_constraint", "pg_statistic_ext"}, o.class) {
		return false
	}
	own, obstacle := b.partDefinition(o)
	theirs, _ := other.partDefinition(twin)
	return obstacle == "" && own == theirs
}

func (b *builder) isKeyOrCheck(o object) bool {
	if o.class == "pg_constraint" {
		return b.ConstraintForm(o.oid).Contype != 'f'
	}
	holder, _ := b.holderOf(o)
	return o.class == "pg_class" && !b.isView(holder)
}

// dropStatement returns "" for an object that may hold data, or that other things may need by now.
func (b *builder) dropStatement(o object) string {
	holder, isPart := b.holderOf(o)
	if !isPart {
		if o.class == "pg_class" && o.column == 0 && b.kindOf(o.oid) == catalog.View {
			return "DROP VIEW IF EXISTS " + b.nameOf(catalog.Relations, o.oid)
		}
		return ""
	}
	table, class := b.nameOf(catalog.Relations, holder.oid), partClasses[o.class]
	switch o.class {
	case "pg_class":
		return "DROP INDEX IF EXISTS " + b.nameOf(catalog.Relations, o.oid)
	case "pg_statistic_ext":
		return "DROP STATISTICS IF EXISTS " + b.nameOf(catalog.StatisticsObjects, o.oid)
	case "pg_attrdef":
		return "ALTER TABLE ONLY " + table + " ALTER COLUMN " + quote(b.attribute(holder).Attname) + " DROP DEFAULT"
	case "pg_constraint":
		return "ALTER TABLE " + table + " DROP CONSTRAINT IF EXISTS " + quote(b.Get(o.class, o.oid).Name(class.name))
	case "pg_publication_rel":
		return ""
	}
	return "DROP " + class.keyword + " IF EXISTS " + quote(b.Get(o.class, o.oid).Name(class.name)) + " ON " + table
}

// addLoose notes a dropped part, unless it is written with its table or column.
func (r *reverser) addLoose(o, holder object) {
	whole := object{class: holder.class, oid: holder.oid}
	switch {
	case r.survives(holder):
	case !r.survives(whole) && !r.chosen[whole.oid]:
		return
	case !r.isView(whole) && (o.class == "pg_class" || o.class == "pg_constraint" || o.class == "pg_attrdef"):
		return
	}
	r.loose = append(r.loose, o)
}

// restoreLoose writes those of the loose parts that pass a test and are still to be written.
func (r *reverser) restoreLoose(passes func(object) bool) {
	r.loose = slices.DeleteFunc(r.loose, func(o object) bool {
		defer r.forgetRows()
		if !passes(o) {
			return false
		}
		r.restorePart(o)
		return true
	})
}

func (r *reverser) restorePart(o object) {
	holder, _ := r.holderOf(o)
	statement, obstacle := r.partDefinition(o)
	if o.class == "pg_constraint" {
		if referenced := r.ConstraintForm(o.oid).Confrelid; referenced != 0 {
			obstacle = cmp.Or(obstacle, r.lacksRows(referenced))
		}
	}
	if obstacle == "" {
		obstacle = r.needAll(o)
	}
	if obstacle != "" {
		r.leaveOut("the drop of "+r.title(o), obstacle)
		return
	}
	r.afterUnlessExists(o, r.partExists(o, holder))
	r.after("%s", statement)
	if kinds[o.class].keyword != "" {
		r.record(o)
	}
	r.guard = ""
	r.result.Done = append(r.result.Done, "create "+r.title(o))
}

// afterUnlessExists is unlessExists for an object that follows the rows.
func (b *builder) afterUnlessExists(o object, exists string) {
	b.guard = guardOf(o)
	b.script.After = append(b.script.After, setGuard(b.guard, exists))
}

func (b *builder) partExists(o, holder object) string {
	if o.class == "pg_class" {
		return relationExists(b.nameOf(catalog.Relations, o.oid))
	}
	class, row := partClasses[o.class], b.Get(o.class, o.oid)
	table := "to_regclass(" + deparse.Literal(b.nameOf(catalog.Relations, holder.oid)) + ")"
	var test string
	switch o.class {
	case "pg_attrdef":
		name := deparse.Literal(b.attribute(holder).Attname)
		test = "adnum = (SELECT attnum FROM pg_attribute WHERE attrelid = adrelid AND attname = " + name + ")"
	case "pg_publication_rel":
		name := deparse.Literal(b.PublicationName(row.OID("prpubid")))
		test = "prpubid = (SELECT oid FROM pg_publication WHERE pubname = " + name + ")"
	default:
		test = class.name + " = " + deparse.Literal(row.Name(class.name))
	}
	return "EXISTS (SELECT FROM " + o.class + " WHERE " + class.table + " = " + table + " AND " + test + ")"
}

// partDefinition returns the statements that make a part, without the last one's semicolon.
func (b *builder) partDefinition(o object) (statements, obstacle string) {
	holder, _ := b.holderOf(o)
	table, row := b.nameOf(catalog.Relations, holder.oid), b.Get(o.class, o.oid)
	switch o.class {
	case "pg_class":
		text, obstacle := b.printed(b.printer.IndexDefinition(o.oid, 0))
		// Without ONLY, each partition gets its index too.
		return strings.Replace(text, " ON ONLY "+table, " ON "+table, 1), obstacle
	case "pg_constraint":
		text, obstacle := b.printed(b.printer.ConstraintDefinition(o.oid))
		return "ALTER TABLE " + table + " ADD CONSTRAINT " + quote(b.ConstraintForm(o.oid).Conname) + " " + text, obstacle
	case "pg_attrdef":
		text, obstacle := b.printed(b.printer.Expression(row.Tree("adbin"), holder.oid))
		return "ALTER TABLE ONLY " + table + " ALTER COLUMN " + quote(b.attribute(holder).Attname) + " SET DEFAULT " + text, obstacle
	case "pg_trigger":
		text, obstacle := b.printed(b.printer.TriggerDefinition(o.oid))
		return text + firing(table, "TRIGGER "+quote(row.Name("tgname")), row.Char("tgenabled")), obstacle
	case "pg_rewrite":
		text, obstacle := b.printed(b.printer.RuleDefinition(o.oid))
		return strings.TrimSuffix(text, ";") + firing(table, "RULE "+quote(row.Name("rulename")), row.Char("ev_enabled")), obstacle
	case "pg_statistic_ext":
		text, obstacle := b.printed(b.printer.StatisticsDefinition(o.oid))
		target := statisticsTarget(row, "stxstattarget")
		return text + when(target != "", ";\nALTER STATISTICS "+b.identity(o)+target), obstacle
	case "pg_policy":
		return b.policyDefinition(row, table)
	}
	return b.publishedTable(row)
}

var firingVerbs = map[byte]string{'D': "DISABLE", 'R': "ENABLE REPLICA", 'A': "ENABLE ALWAYS"}

// firing returns the statement, after a semicolon, that a trigger or rule needs unless it fires as a new one does.
func firing(table, what string, enabled byte) string {
	verb := firingVerbs[enabled]
	return when(verb != "", ";\nALTER TABLE "+table+" "+verb+" "+what)
}

func (b *builder) policyDefinition(row *catalog.Row, table string) (statement, obstacle string) {
	var roles []string
	for _, role := range row.Words("polroles", types.OidOID) {
		roles = append(roles, b.roleName(types.OID(role)))
	}
	command := map[byte]string{'r': "SELECT", 'a': "INSERT", 'w': "UPDATE", 'd': "DELETE", '*': "ALL"}[row.Char("polcmd")]
	statement = "CREATE POLICY " + quote(row.Name("polname")) + " ON " + table + when(!row.Bool("polpermissive"), " AS RESTRICTIVE") +
		" FOR " + command + " TO " + strings.Join(roles, ", ")
	for _, clause := range [][2]string{{"polqual", "USING"}, {"polwithcheck", "WITH CHECK"}} {
		if !row.IsNull(clause[0]) {
			text, refusal := b.printed(b.printer.Expression(row.Tree(clause[0]), row.OID("polrelid")))
			statement, obstacle = statement+" "+clause[1]+" ("+text+")", cmp.Or(obstacle, refusal)
		}
	}
	return statement, obstacle
}

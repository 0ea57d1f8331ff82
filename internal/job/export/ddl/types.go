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

func (b *builder) createType(o object) (obstacle string) {
	// An array, a multirange and a table's row type come with what they are made from.
	if origin := b.owner(o, 'i'); origin != nil && (origin.class == "pg_type" || origin.class == "pg_class") {
		obstacle = b.need(*origin)
		if origin.class == "pg_class" {
			b.requireSameRowType(b.tables[origin.oid])
		}
		return obstacle
	}
	switch row := b.TypeForm(o.oid); row.Typtype {
	case 'e':
		b.createEnum(o, row.Row)
	case 'd':
		obstacle = b.createDomain(o, row)
	case 'c':
		obstacle = b.createComposite(o, row)
	case 'r':
		obstacle = b.createRange(o, row.Row)
	case 'b':
		obstacle = b.createBaseType(o, row)
	default:
		b.createShell(o, row.Row)
	}
	if obstacle == "" {
		b.record(o)
	}
	return obstacle
}

// createShell lets the functions that a type is made of name it.
func (b *builder) createShell(o object, row *catalog.Row) (name string) {
	name = b.declare(catalog.Types, row)
	b.unlessExists(o, b.exists(o))
	b.before("CREATE TYPE %s", name)
	return name
}

func (b *builder) createBaseType(o object, row *catalog.TypeForm) (obstacle string) {
	name := b.createShell(o, row.Row)
	obstacle = b.needAll(o)
	if obstacle != "" {
		return obstacle
	}
	opts := options{b: b, row: row.Row}
	opts.functions("INPUT", "typinput", "OUTPUT", "typoutput", "RECEIVE", "typreceive", "SEND", "typsend",
		"TYPMOD_IN", "typmodin", "TYPMOD_OUT", "typmodout", "ANALYZE", "typanalyze", "SUBSCRIPT", "typsubscript")
	alignments := map[byte]string{'c': "char", 's': "int2", 'i': "int4", 'd': "double"}
	opts.items = append(opts.items, fmt.Sprint("INTERNALLENGTH = ", row.Typlen), "ALIGNMENT = "+alignments[row.Typalign],
		"STORAGE = "+storages[row.Typstorage], "CATEGORY = "+deparse.Literal(string(row.Typcategory)),
		"DELIMITER = "+deparse.Literal(string(row.Typdelim)))
	opts.add(row.Typbyval, "PASSEDBYVALUE")
	opts.add(row.Typispreferred, "PREFERRED = true")
	opts.add(row.Typcollation != 0, "COLLATABLE = true")
	opts.add(row.Typelem != 0, "ELEMENT = "+b.typeOf(row.Typelem))
	opts.add(!row.IsNull("typdefault"), "DEFAULT = "+deparse.Literal(row.Text("typdefault")))
	b.before("CREATE TYPE %s %s", name, list(opts.items))
	return ""
}

// typeClause asks for a type and a collation, and names them as a column's definition does.
func (b *builder) typeClause(oid types.OID, modifier int32, collation types.OID) (text, obstacle string) {
	obstacle = b.need(object{class: "pg_type", oid: oid})
	if obstacle != "" {
		return "", obstacle
	}
	text, obstacle = b.printed(b.printer.FormatType(oid, &modifier))
	if collation != 0 && collation != b.TypeForm(oid).Typcollation {
		text += " COLLATE " + b.collationName(collation)
	}
	return text, obstacle
}

func (b *builder) collationName(oid types.OID) string {
	b.need(object{class: "pg_collation", oid: oid})
	return b.nameOf(catalog.Collations, oid)
}

func (b *builder) createCollation(o object) {
	row := b.Get(o.class, o.oid)
	if catalog.Collations.SchemaOf(row) == catalog.SystemSchema {
		return // It was imported from the host.
	}
	provider := map[byte]string{'c': "libc", 'i': "icu", 'b': "builtin"}[row.Char("collprovider")]
	options := "provider = " + provider + when(!row.Bool("collisdeterministic"), ", deterministic = false")
	if provider == "libc" {
		options += ", lc_collate = " + deparse.Literal(row.Text("collcollate")) + ", lc_ctype = " + deparse.Literal(row.Text("collctype"))
	} else {
		options += ", locale = " + deparse.Literal(cmp.Or(row.Text("colllocale"), row.Text("collcollate")))
	}
	if rules := row.Text("collicurules"); rules != "" {
		options += ", rules = " + deparse.Literal(rules)
	}
	name := b.declare(catalog.Collations, row)
	b.unlessCollationExists(o, row)
	b.before("CREATE COLLATION %s (%s)", name, options)
	b.record(o)
}

func (b *builder) createEnum(o object, row *catalog.Row) {
	members := b.LabelsOf(row.OID("oid"))
	slices.SortFunc(members, func(a, b *catalog.Row) int { return cmp.Compare(a.Float4("enumsortorder"), b.Float4("enumsortorder")) })
	var labels []string
	for _, member := range members {
		labels = append(labels, deparse.Literal(member.Name("enumlabel")))
	}
	name := b.declare(catalog.Types, row)
	b.unlessTypeExists(o, name, hasLabels(labels))
	b.before("CREATE TYPE %s AS ENUM %s", name, list(labels))
}

func (b *builder) createDomain(o object, row *catalog.TypeForm) (obstacle string) {
	base, obstacle := b.typeClause(row.Typbasetype, row.Typtypmod, row.Typcollation)
	if obstacle != "" {
		return obstacle
	}
	name := b.declare(catalog.Types, row.Row)
	b.unlessTypeExists(o, name, "t.typtype = 'd' AND "+b.isType("t.typbasetype, t.typtypmod", row.Typbasetype, row.Typtypmod))
	notNull := when(row.Typnotnull, " NOT NULL")
	for _, c := range b.ConstraintsOnDomain(o.oid) {
		if c.Contype == 'n' && c.Conname != row.Typname+"_not_null" {
			notNull = " CONSTRAINT " + quote(c.Conname) + notNull
		}
	}
	b.before("CREATE DOMAIN %s AS %s%s", name, base, notNull)
	if tree := row.Tree("typdefaultbin"); !tree.IsNil() {
		text, refusal := b.printed(b.printer.Expression(tree, 0))
		if obstacle := cmp.Or(refusal, b.needAll(o)); obstacle != "" {
			b.leaveOut("the default of "+b.describe(o), obstacle)
		} else {
			b.before("ALTER DOMAIN %s SET DEFAULT %s", name, text)
		}
	}
	for _, c := range byName(b.ConstraintsOnDomain(o.oid)) {
		if c.Contype != 'c' {
			continue
		}
		// The rows may break one that was never validated.
		add := b.after
		if c.Convalidated {
			add = b.before
		}
		if text, usable := b.constraint(c); usable {
			add("ALTER DOMAIN %s ADD %s", name, text)
			b.record(object{class: "pg_constraint", oid: c.Oid})
		}
	}
	return ""
}

func (b *builder) createComposite(o object, row *catalog.TypeForm) (obstacle string) {
	var fields []string
	columns := b.liveColumns(b.relation(row.Typrelid))
	for _, c := range columns {
		text, obstacle := b.typeClause(c.Type.OID, c.Modifier, c.Collation)
		if obstacle != "" {
			return obstacle
		}
		fields = append(fields, quote(c.Name)+" "+text)
	}
	name := b.declare(catalog.Types, row.Row)
	b.unlessTypeExists(o, name, b.hasFields(columns))
	b.before("CREATE TYPE %s AS %s", name, list(fields))
	return ""
}

func (b *builder) createRange(o object, row *catalog.Row) (obstacle string) {
	r := b.FindRange(o.oid)
	if r == nil {
		return b.describe(o)
	}
	subtype, obstacle := b.typeClause(r.OID("rngsubtype"), types.NoModifier, 0)
	obstacle = cmp.Or(obstacle, b.need(object{class: "pg_opclass", oid: r.OID("rngsubopc")}))
	if obstacle != "" {
		return obstacle
	}
	options := []string{"subtype = " + subtype, "subtype_opclass = " + b.nameOf(catalog.OperatorClasses, r.OID("rngsubopc"))}
	if multirange := r.OID("rngmultitypid"); multirange != 0 {
		options = append(options, "multirange_type_name = "+b.declare(catalog.Types, b.TypeForm(multirange).Row))
	}
	if collation := r.OID("rngcollation"); collation != 0 {
		options = append(options, "collation = "+b.collationName(collation))
	}
	// Only the speed of indexes depends on this function.
	if difference := r.OID("rngsubdiff"); difference != 0 {
		if obstacle := b.need(object{class: "pg_proc", oid: difference}); obstacle != "" {
			b.leaveOut("the subtype_diff of "+b.describe(o), obstacle)
		} else {
			options = append(options, "subtype_diff = "+b.nameOf(catalog.Functions, difference))
		}
	}
	name := b.declare(catalog.Types, row)
	if canonical := r.OID("rngcanonical"); canonical == 0 {
		b.unlessTypeExists(o, name, b.isRangeLike(r))
	} else {
		b.createShell(o, row)
		if obstacle := b.need(object{class: "pg_proc", oid: canonical}); obstacle != "" {
			return obstacle
		}
		options = append(options, "canonical = "+b.nameOf(catalog.Functions, canonical))
	}
	b.before("CREATE TYPE %s AS RANGE (%s)", name, strings.Join(options, ", "))
	return ""
}

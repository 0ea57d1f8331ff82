package ddl

import (
	"fmt"
	"strings"

	"github.com/pgsift/pgsift/internal/catalog"
	"github.com/pgsift/pgsift/internal/sql/deparse"
	"github.com/pgsift/pgsift/internal/value/types"
)

// kind says how statements name the objects of one catalog.
type kind struct {
	// keyword is what COMMENT ON calls them, and prefix starts the names of the catalog's columns.
	keyword, prefix string
	// grantKeyword is what GRANT calls them, and aclLetter what acldefault does. They are zero if there are no privileges.
	grantKeyword string
	aclLetter    byte
}

var kinds = map[string]kind{
	"pg_namespace":            {"SCHEMA", "nsp", "SCHEMA", 'n'},
	"pg_type":                 {"TYPE", "typ", "TYPE", 'T'},
	"pg_class":                {"TABLE", "rel", "TABLE", 'r'},
	"pg_proc":                 {"FUNCTION", "pro", "FUNCTION", 'f'},
	"pg_language":             {"LANGUAGE", "lan", "LANGUAGE", 'l'},
	"pg_foreign_data_wrapper": {"FOREIGN DATA WRAPPER", "fdw", "FOREIGN DATA WRAPPER", 'F'},
	"pg_foreign_server":       {"SERVER", "srv", "FOREIGN SERVER", 'S'},
	"pg_largeobject_metadata": {"LARGE OBJECT", "lom", "LARGE OBJECT", 'L'},
	"pg_extension":            {keyword: "EXTENSION", prefix: "ext"},
	"pg_collation":            {keyword: "COLLATION", prefix: "coll"},
	"pg_conversion":           {keyword: "CONVERSION", prefix: "con"},
	"pg_operator":             {keyword: "OPERATOR", prefix: "opr"},
	"pg_opclass":              {keyword: "OPERATOR CLASS", prefix: "opc"},
	"pg_opfamily":             {keyword: "OPERATOR FAMILY", prefix: "opf"},
	"pg_am":                   {keyword: "ACCESS METHOD", prefix: "am"},
	"pg_ts_parser":            {keyword: "TEXT SEARCH PARSER", prefix: "prs"},
	"pg_ts_template":          {keyword: "TEXT SEARCH TEMPLATE", prefix: "tmpl"},
	"pg_ts_dict":              {keyword: "TEXT SEARCH DICTIONARY", prefix: "dict"},
	"pg_ts_config":            {keyword: "TEXT SEARCH CONFIGURATION", prefix: "cfg"},
	"pg_event_trigger":        {keyword: "EVENT TRIGGER", prefix: "evt"},
	"pg_publication":          {keyword: "PUBLICATION", prefix: "pub"},
	"pg_statistic_ext":        {keyword: "STATISTICS", prefix: "stx"},
	"pg_cast":                 {keyword: "CAST", prefix: "cast"},
	"pg_transform":            {keyword: "TRANSFORM", prefix: "trf"},
	"pg_constraint":           {keyword: "CONSTRAINT", prefix: "con"},
	"pg_trigger":              {keyword: "TRIGGER", prefix: "tg"},
	"pg_policy":               {keyword: "POLICY", prefix: "pol"},
	"pg_rewrite":              {keyword: "RULE", prefix: "rule"},
}

var relationKeywords = map[catalog.RelationKind]string{
	catalog.Sequence: "SEQUENCE", catalog.View: "VIEW", catalog.MaterializedView: "MATERIALIZED VIEW",
	catalog.ForeignTable: "FOREIGN TABLE", catalog.OrdinaryIndex: "INDEX", catalog.PartitionedIndex: "INDEX",
}

// kindOfObject tells apart those that share a catalog.
func (b *builder) kindOfObject(o object) kind {
	k, row := kinds[o.class], b.Get(o.class, o.oid)
	switch o.class {
	case "pg_class":
		if keyword, found := relationKeywords[catalog.AsClassForm(row).Relkind]; found {
			k.keyword = keyword
		}
		if k.keyword == "SEQUENCE" {
			k.grantKeyword, k.aclLetter = k.keyword, 's'
		}
	case "pg_proc":
		if row.Char("prokind") == 'p' {
			k.keyword, k.grantKeyword = "PROCEDURE", "PROCEDURE"
		} else if row.Char("prokind") == 'a' {
			k.keyword = "AGGREGATE"
		}
	case "pg_type":
		if catalog.AsTypeForm(row).Typtype == 'd' {
			k.keyword = "DOMAIN"
		}
	}
	return k
}

// name returns that of an object, with its schema if it has one.
func (b *builder) name(class string, oid types.OID) string {
	row, prefix := b.Get(class, oid), kinds[class].prefix
	name := row.Name(prefix + "name")
	if class != "pg_operator" {
		name = quote(name)
	}
	if class == "pg_extension" || class == "pg_constraint" || !row.Has(prefix+"namespace") {
		return name
	}
	return b.name("pg_namespace", row.OID(prefix+"namespace")) + "." + name
}

// typeOf names a type as an argument. It gives NONE for 0.
func (b *builder) typeOf(oid types.OID) string {
	if oid == 0 {
		return "NONE"
	}
	name, _ := b.printed(b.printer.FormatType(oid, nil)) // Any type has a name.
	return name
}

// identity returns an object as ALTER and COMMENT ON name it, after their keyword.
func (b *builder) identity(o object) string {
	row := b.Get(o.class, o.oid)
	switch o.class {
	case "pg_proc":
		if row.Char("prokind") == 'a' {
			return b.name(o.class, o.oid) + "(" + b.aggregateArguments(o.oid) + ")"
		}
		return b.signature(o.oid)
	case "pg_operator":
		return fmt.Sprintf("%s (%s, %s)", b.name(o.class, o.oid), b.typeOf(row.OID("oprleft")), b.typeOf(row.OID("oprright")))
	case "pg_opclass", "pg_opfamily":
		return b.name(o.class, o.oid) + " USING " + b.name("pg_am", row.OID(kinds[o.class].prefix+"method"))
	case "pg_cast":
		return "(" + b.typeOf(row.OID("castsource")) + " AS " + b.typeOf(row.OID("casttarget")) + ")"
	case "pg_transform":
		return "FOR " + b.typeOf(row.OID("trftype")) + " LANGUAGE " + b.name("pg_language", row.OID("trflang"))
	case "pg_largeobject_metadata":
		return fmt.Sprint(o.oid)
	case "pg_constraint", "pg_trigger", "pg_policy", "pg_rewrite":
		if o.class == "pg_constraint" {
			if domain := catalog.AsConstraintForm(row).Contypid; domain != 0 {
				return b.name(o.class, o.oid) + " ON DOMAIN " + b.name("pg_type", domain)
			}
		}
		return b.name(o.class, o.oid) + " ON " + b.name("pg_class", row.OID(partClasses[o.class].table))
	}
	return b.name(o.class, o.oid)
}

// exists returns a condition that is true where an object's name is taken.
func (b *builder) exists(o object) string {
	row, prefix := b.Get(o.class, o.oid), kinds[o.class].prefix
	var tests []string
	if row.Has(prefix + "name") {
		tests = append(tests, prefix+"name = "+deparse.Literal(row.Name(prefix+"name")))
	}
	if row.Has(prefix + "namespace") {
		tests = append(tests, prefix+"namespace = to_regnamespace("+deparse.Literal(b.name("pg_namespace", row.OID(prefix+"namespace")))+")")
	}
	for _, column := range []string{"oprleft", "oprright", "castsource", "casttarget", "trftype"} {
		if row.Has(column) && row.OID(column) != 0 {
			tests = append(tests, column+" = to_regtype("+deparse.Literal(b.typeOf(row.OID(column)))+")")
		}
	}
	for _, link := range [][2]string{{"opcmethod", "pg_am"}, {"opfmethod", "pg_am"}, {"trflang", "pg_language"}} {
		if column, class := link[0], link[1]; row.Has(column) {
			name := kinds[class].prefix + "name"
			tests = append(tests, fmt.Sprintf("%s IN (SELECT oid FROM %s WHERE %s = %s)", column, class, name, deparse.Literal(b.Get(class, row.OID(column)).Name(name))))
		}
	}
	switch o.class {
	case "pg_proc":
		// Before PostgreSQL 16, to_regprocedure fails for a type that is still a shell.
		tests = append(tests, "oid::regprocedure::text = "+deparse.Literal(b.signature(o.oid)))
	case "pg_operator":
		// To name a commutator makes a shell of it.
		tests = append(tests, "oprcode::oid <> 0")
	}
	return "EXISTS (SELECT FROM " + o.class + " WHERE " + strings.Join(tests, " AND ") + ")"
}

// options collects the settings that go between a statement's parentheses.
type options struct {
	b     *builder
	row   *catalog.Row
	items []string
}

func (o *options) add(condition bool, item string) {
	if condition {
		o.items = append(o.items, item)
	}
}

// functions adds those of some columns that name one. It takes pairs of an option and its column.
func (o *options) functions(pairs ...string) {
	for i := 0; i < len(pairs); i += 2 {
		if column := pairs[i+1]; o.row.Has(column) && o.row.OID(column) != 0 {
			o.items = append(o.items, pairs[i]+" = "+o.b.name("pg_proc", o.row.OID(column)))
		}
	}
}

// assignments turns the elements "name=value" of a catalog's array into a list with a separator, after a keyword, or "".
func assignments(keyword, separator string, elements []string) string {
	var items []string
	for _, element := range elements {
		name, value, _ := strings.Cut(element, "=")
		items = append(items, quote(name)+separator+deparse.Literal(value))
	}
	return when(len(items) > 0, keyword+" ("+strings.Join(items, ", ")+")")
}

package ddl

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/pgsift/pgsift/internal/catalog"
	"github.com/pgsift/pgsift/internal/sql/deparse"
	"github.com/pgsift/pgsift/internal/value/types"
)

// A dropped table leaves its schema, types and shared sequences behind, and its script must load beside them.
// So the script asks whether each such object exists, keeps the answer in a psql variable, the object's guard,
// and leaves one that does exist exactly as it is. It stops if that one would read the rows' text otherwise,
// as a domain over numeric(9,0) rounds what one over numeric(9,2) held. A difference that can only
// make a row fail, such as a new constraint, is left for that row to meet.

func guardOf(o object) string {
	return fmt.Sprintf("lacks_%s_%d", strings.TrimPrefix(o.class, "pg_"), o.oid)
}

// guarded ends a statement, and makes it depend on the guard.
func (b *builder) guarded(statement string) string { return under(b.guard, statement+";\n") + "\n" }

// under makes some lines depend on a guard, unless that is "".
func under(guard, lines string) string {
	if guard == "" {
		return lines
	}
	return "\\if :" + guard + "\n" + lines + "\\endif\n"
}

// unlessExists makes the rest of an object's statements run only if a condition is false when the script gets here.
func (b *builder) unlessExists(o object, exists string) {
	b.guard = guardOf(o)
	b.script.Before = append(b.script.Before, setGuard(b.guard, exists))
}

func setGuard(guard, exists string) string {
	return "SELECT NOT (" + exists + ") AS " + guard + " \\gset\n"
}

func relationExists(name string) string {
	return "to_regclass(" + deparse.Literal(name) + ") IS NOT NULL"
}

// requireSame stops the script if an object was there before it, and the row that a query finds fails a test.
func (b *builder) requireSame(o object, found, test string) {
	message := deparse.Literal(b.describe(o) + " exists, and differs from the one that was exported")
	const hint = "'Rename it, or load this script into another database and convert the rows there.'"
	block := "BEGIN IF NOT EXISTS (" + found + "\n    AND " + test + ")\n" +
		"THEN RAISE EXCEPTION USING ERRCODE = 'duplicate_object', MESSAGE = " + message + ",\n    HINT = " + hint + "; END IF; END"
	b.script.Before = append(b.script.Before, "\\if :"+guardOf(o)+"\n\\else\nDO "+DollarQuoted(block)+";\n\\endif\n")
}

// typeNamed finds the row t of pg_type. An array type does not count, since it gives way to a type that wants its name.
func typeNamed(name string) string {
	return "SELECT FROM pg_type t WHERE t.oid = to_regtype(" + deparse.Literal(name) + ") AND t.typarray <> 0"
}

// unlessTypeExists takes a test of the row t of pg_type.
func (b *builder) unlessTypeExists(o object, name, test string) {
	b.unlessExists(o, "EXISTS ("+typeNamed(name)+")")
	b.requireSame(o, typeNamed(name), test)
}

func (b *builder) unlessRelationExists(oid types.OID, name string) {
	b.unlessExists(object{class: "pg_class", oid: oid}, relationExists(name))
}

// requireSameRowType holds a table that may exist to its columns, once the script has values of its row type.
func (b *builder) requireSameRowType(t *table) {
	if t != nil && t.guard != "" {
		b.requireSame(t.object(0), typeNamed(t.name), b.hasFields(b.liveColumns(t.Relation)))
	}
}

func (b *builder) unlessCollationExists(o object, row *catalog.Row) {
	// The locale's column has had three names, and the script may load into a later release.
	const locale = "coalesce(to_jsonb(c) ->> 'colllocale', to_jsonb(c) ->> 'colliculocale', c.collcollate::text)"
	test := fmt.Sprintf("c.collprovider = %s AND coalesce(to_jsonb(c) ->> 'collisdeterministic', 'true') = '%t' AND %s = %s", deparse.Literal(string(row.Char("collprovider"))),
		row.Bool("collisdeterministic"), locale, deparse.Literal(cmp.Or(row.Text("colllocale"), row.Text("collcollate"))))
	found := "SELECT FROM pg_collation c WHERE c.oid = " + b.collationOID(o.oid)
	b.unlessExists(o, "EXISTS ("+found+")")
	b.requireSame(o, found, test)
}

// collationOID returns what to_regcollation would give, which the oldest releases lack.
func (b *builder) collationOID(oid types.OID) string {
	row := b.CollationRow(oid)
	schema := b.NamespaceForm(row.OID("collnamespace")).Nspname
	return "(SELECT max(oid) FROM pg_collation WHERE collname = " + deparse.Literal(row.Name("collname")) + " AND collnamespace = to_regnamespace(" +
		deparse.Literal(quote(schema)) + ")\n    AND collencoding IN (-1, pg_char_to_encoding(getdatabaseencoding())))"
}

// hasLabels lets an enum have gained labels, which ALTER TYPE can add anywhere. It takes literals.
func hasLabels(labels []string) string {
	wanted := "ARRAY[" + strings.Join(labels, ", ") + "]::name[]"
	return "t.typtype = 'e' AND (SELECT ARRAY(SELECT enumlabel FROM pg_enum WHERE enumtypid = t.oid AND enumlabel = ANY (labels) ORDER BY enumsortorder) = labels\n" +
		"    FROM (VALUES (" + wanted + ")) AS exported (labels))"
}

func (b *builder) hasFields(columns []*catalog.Column) string {
	fields := make([]string, len(columns))
	for i, c := range columns {
		fields[i] = deparse.Literal(c.Name + " " + b.typeName(c.Type.OID, c.Modifier))
	}
	return "t.typtype = 'c' AND ARRAY(SELECT attname || ' ' || format_type(atttypid, atttypmod) FROM pg_attribute\n" +
		"    WHERE attrelid = t.typrelid AND attnum > 0 AND NOT attisdropped ORDER BY attnum) = ARRAY[" + strings.Join(fields, ", ") + "]::text[]"
}

// isRangeLike takes a row of pg_range. The order decides which ranges are empty, and which merge in a multirange.
func (b *builder) isRangeLike(r *catalog.Row) string {
	collation := "0"
	if oid := r.OID("rngcollation"); oid != 0 {
		collation = b.collationOID(oid)
	}
	return "EXISTS (SELECT FROM pg_range JOIN pg_opclass o ON o.oid = rngsubopc WHERE rngtypid = t.oid AND rngcanonical = 0 AND rngcollation = " + collation +
		"\n    AND opcname = " + deparse.Literal(b.OperatorClassName(r.OID("rngsubopc"))) +
		" AND " + b.isType("rngsubtype, -1", r.OID("rngsubtype"), types.NoModifier) + ")"
}

// isType returns a test of the type and modifier that some arguments of format_type give.
func (b *builder) isType(arguments string, oid types.OID, modifier int32) string {
	return "format_type(" + arguments + ") = " + deparse.Literal(b.typeName(oid, modifier))
}

func (b *builder) typeName(oid types.OID, modifier int32) string {
	name, _ := b.printed(b.printer.FormatType(oid, &modifier)) // One that cannot be printed matches none.
	return name
}

package undo

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/pgsift/pgsift/internal/sql/deparse"
	"github.com/pgsift/pgsift/internal/value/types"
)

// In the statements on a piece, t is a row of the user's table and u one of the temporary table.

// maxLabelLength bounds how much of a row without a key is shown for a conflict.
const maxLabelLength = 200

func (p *piece) current(field int) string { return "t." + quote(p.fields[field].Name) }

func carried(field int, isNew bool) string { return "u." + slot{field, isNew}.String() }

// holds tests whether a column has exactly a carried value. Where = is missing or looser than that,
// as for json, 1.0 and 1.00, or a collation that ignores case, the texts are compared.
func (p *piece) holds(field int, isNew bool) string {
	switch p.fields[field].Type.Kind {
	case types.Bool, types.Int2, types.Int4, types.Int8, types.Date, types.Time, types.Timestamp, types.TimestampTZ, types.UUID, types.Bytea:
		return p.current(field) + " IS NOT DISTINCT FROM " + carried(field, isNew)
	}
	return p.current(field) + `::text COLLATE "C" IS NOT DISTINCT FROM ` + carried(field, isNew) + "::text"
}

// hasKey tests whether a row has the old or the new key, in a way that the table's index serves.
func (p *piece) hasKey(isNew bool) string {
	var tests []string
	for i, f := range p.fields[:p.keyFields] {
		// A domain over an enum has no operators of its own.
		cast := when(f.Type.Underlying != nil, "::"+f.typeName)
		tests = append(tests, p.current(i)+cast+" "+f.equals+" "+carried(i, isNew))
	}
	return strings.Join(tests, " AND ")
}

// ifSet narrows a test to the rows in which a field is to be set.
func (p *piece) ifSet(field int, test string) string {
	if p.isOptional(field) {
		return fmt.Sprintf("get_bit(u.changed, %d) = 1 AND %s", field, test)
	}
	return test
}

// settable returns the fields that undoing the piece's rows may set in a row that exists.
func (p *piece) settable() (fields []int) {
	for i, f := range p.fields {
		if !f.Generated && (p.isUpdate() && p.changes[i] > 0 || !p.isUpdate() && i >= p.keyFields) {
			fields = append(fields, i)
		}
	}
	return fields
}

func anyOf(fields []int, test func(field int) string) string {
	var tests []string
	for _, i := range fields {
		tests = append(tests, test(i))
	}
	return "(" + cmp.Or(strings.Join(tests, "\n    OR "), "false") + ")"
}

// namesOf returns the expression that lists the fields which pass a test, after some words.
func (p *piece) namesOf(words string, fields []int, test func(field int) string) string {
	names := []string{"NULL"}
	for _, i := range fields {
		names = append(names, "CASE WHEN "+test(i)+" THEN "+deparse.Literal(quote(p.fields[i].Name))+" END")
	}
	return "'" + words + ": ' || array_to_string(ARRAY[" + strings.Join(names, ",\n    ") + "], ', ')"
}

// rowImage returns the text of some first fields as one row, by which rows without a key are matched.
func rowImage(fields int, value func(field int) string) string {
	values := make([]string, fields)
	for i := range values {
		values[i] = value(i)
	}
	return "ROW(" + strings.Join(values, ", ") + `)::text COLLATE "C"`
}

func oldValue(field int) string { return carried(field, false) }

func newValue(field int) string { return carried(field, true) }

// label returns the expression that names the row u for a person.
func (p *piece) label() string {
	if p.keyFields == 0 {
		count := len(p.fields) - len(p.restored)
		row := rowImage(count, oldValue)
		if p.kind == keyless {
			row = "CASE WHEN u.new_copy IS NULL THEN " + row + " ELSE " + rowImage(count, newValue) + " END"
		}
		return fmt.Sprintf("left(%s, %d)", row, maxLabelLength)
	}
	var names []string
	for _, f := range p.fields[:p.keyFields] {
		names = append(names, quote(f.Name))
	}
	isNew := p.hasNew(0)
	return deparse.Literal("("+strings.Join(names, ", ")+")=") + " || " + rowImage(p.keyFields, func(i int) string { return carried(i, isNew) })
}

// isFree tests that the row u is no conflict, or one that is overwritten.
func (w *writer) isFree(p *piece) string {
	return fmt.Sprintf("NOT EXISTS (SELECT FROM pgsift_refused r WHERE r.piece = %d AND r.place = u.ctid%s)",
		p.number, when(w.OnConflict == Overwrite, " AND r.is_final"))
}

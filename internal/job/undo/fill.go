package undo

import (
	"fmt"
	"strings"
)

// fill gives dropped columns their values, and the rows that came since their defaults.
// A column that was there before the script is a conflict wherever it has another value.
func (w *writer) fill(p *piece) {
	first := len(p.fields) - len(p.restored)
	w.printf("CREATE TEMPORARY TABLE %s ON COMMIT DROP AS\n%s;\nANALYZE %[1]s;\n", p.found(), p.pairs(first))
	var fields []int
	var assignments []string
	isNew := func(i int) string { return ":'" + p.restored[i-first].Guard + "'::boolean" }
	isSet := func(i int) string {
		return isNew(i) + when(w.OnConflict == Overwrite, " OR NOT "+p.holds(i, false)+" AND f.source IS NOT NULL")
	}
	for i := first; i < len(p.fields); i++ {
		later := p.current(i)
		if expression := p.restored[i-first].Default; expression != "" {
			later = "(" + expression + ")::" + p.fields[i].typeName
		}
		fields = append(fields, i)
		assignments = append(assignments, fmt.Sprintf("%s = CASE WHEN NOT (%s) THEN %s WHEN f.source IS NULL THEN %s ELSE %s END",
			quote(p.fields[i].Name), isSet(i), p.current(i), later, oldValue(i)))
	}
	clashes := func(i int) string { return "NOT " + isNew(i) + " AND NOT " + p.holds(i, false) }
	w.refuse(p, p.namesOf("the column is there again, with another value", fields, clashes),
		"JOIN "+p.found()+" f ON f.source = u.ctid JOIN "+only(p.table)+" t ON t.ctid = f.place", anyOf(fields, clashes))
	if p.keyFields == 0 {
		// A row that is gone needs no value. But if others have come, it may be among them.
		w.printf("INSERT INTO pgsift_refused SELECT %d, source, 'changed or deleted since, so its dropped values have no row', true\n"+
			"FROM %s WHERE place IS NULL AND %s AND EXISTS (SELECT FROM %[2]s WHERE source IS NULL);\n", p.number, p.found(), anyOf(fields, isNew))
	}
	// An identity that is GENERATED ALWAYS again refuses the statement, even for no rows.
	w.printf("SELECT %s OR %t AND EXISTS (TABLE pgsift_refused) AS pgsift_fills \\gset\n\\if :pgsift_fills\n", anyOf(fields, isNew), w.OnConflict == Overwrite)
	w.printf("UPDATE %s t SET %s\nFROM %s f LEFT JOIN %s u ON u.ctid = f.source\nWHERE t.ctid = f.place AND %s;\n\\endif\n",
		only(p.table), strings.Join(assignments, ",\n  "), p.found(), p.temporary(), anyOf(fields, isSet))
}

// pairs returns the query that pairs the table's rows with the piece's: by key, or else by their first fields and their order.
func (p *piece) pairs(fields int) string {
	if p.keyFields > 0 {
		return "SELECT t.ctid AS place, u.ctid AS source FROM " + only(p.table) + " t LEFT JOIN " + p.temporary() + " u ON " + p.hasKey(false)
	}
	numbered := func(alias, table, name string, value func(int) string) string {
		return fmt.Sprintf("(SELECT ctid AS %s, %s AS image, row_number() OVER (PARTITION BY %[2]s ORDER BY ctid) AS copy FROM %s %s) %[4]s",
			name, rowImage(fields, value), table, alias)
	}
	return "SELECT place, source FROM " + numbered("t", only(p.table), "place", p.current) +
		"\nFULL JOIN " + numbered("u", p.temporary(), "source", oldValue) + " USING (image, copy)"
}

package undo

import (
	"fmt"
	"strings"
)

// found is the temporary table that pairs the rows of a piece with the places of the table's. The table is locked, so those stay put.
func (p *piece) found() string { return p.temporary() + "_found" }

// findCopiesSQL takes: the table to make, the piece's, the user's, the images of t and of u's old and new row,
// and whether a copy that is there is taken even if there are others now.
const findCopiesSQL = `CREATE TEMPORARY TABLE %[1]s ON COMMIT DROP AS
WITH copies AS (
  SELECT place, image, row_number() OVER (PARTITION BY image ORDER BY place) AS copy, count(*) OVER (PARTITION BY image) AS total
  FROM (SELECT t.ctid AS place, %[4]s AS image FROM %[3]s t) t
  WHERE image IN (SELECT %[5]s FROM %[2]s u WHERE old_copy IS NOT NULL
    UNION ALL SELECT %[6]s FROM %[2]s u WHERE new_copy IS NOT NULL)
), judged AS (
  SELECT u.ctid AS source, bad.place,
    CASE WHEN new_copy IS NULL THEN coalesce(good.total, 0) < old_copy ELSE bad.place IS NOT NULL END AS is_due,
    CASE WHEN new_copy IS NULL THEN coalesce(good.total, 0) NOT BETWEEN old_fewest AND old_most ELSE coalesce(bad.total > new_most, false) END AS is_crowded,
    new_copy IS NOT NULL AND bad.place IS NULL AND CASE WHEN old_copy IS NULL THEN was_updated ELSE coalesce(good.total, 0) < old_copy END AS is_lost
  FROM %[2]s u
  LEFT JOIN copies bad ON bad.image = %[6]s AND bad.copy = new_copy
  LEFT JOIN copies good ON good.image = %[5]s AND good.copy = 1
) SELECT source, place, is_due AND (%[7]t OR NOT is_crowded) AS is_due, is_crowded, is_lost FROM judged;
ANALYZE %[1]s;
`

// findCopies decides, by the number of its copies, whether each row of a table without a key is still to undo.
func (w *writer) findCopies(p *piece) {
	n := len(p.fields)
	w.printf(findCopiesSQL, p.found(), p.temporary(), only(p.table), rowImage(n, p.current), rowImage(n, oldValue), rowImage(n, newValue), w.OnConflict == Overwrite)
	w.printf("INSERT INTO pgsift_refused SELECT %d, source, CASE WHEN is_lost THEN 'changed or deleted since' ELSE 'equal rows have come or gone since' END, is_lost\n"+
		"FROM %s WHERE is_crowded OR is_lost;\n", p.number, p.found())
}

// updateCopies sets only the columns that differ in some row, since an identity column cannot be set even to its own value.
func (w *writer) updateCopies(p *piece) {
	var assignments []string
	for i, f := range p.fields {
		if p.changes[i] > 0 {
			assignments = append(assignments, quote(f.Name)+" = "+oldValue(i))
		}
	}
	w.apply(p, fmt.Sprintf("UPDATE %s t SET %s\n  FROM %s u JOIN %s f ON f.source = u.ctid\n  WHERE t.ctid = f.place AND f.is_due AND u.old_copy IS NOT NULL",
		only(p.table), strings.Join(assignments, ", "), p.temporary(), p.found()))
}

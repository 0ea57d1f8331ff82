package undo

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/pgsift/pgsift/internal/catalog"
	"github.com/pgsift/pgsift/internal/sql/deparse"
	"github.com/pgsift/pgsift/internal/value/types"
)

// keyEnd is the referring or the referenced table of a foreign key.
type keyEnd struct {
	table *catalog.Relation
	// lineage has the table and those that it is a partition of.
	lineage []types.OID
	columns []string
}

// foreignKey is one that the database has at the end of the WAL.
type foreignKey struct {
	name          string
	child, parent keyEnd
	// operators compare a parent's column with a child's.
	operators []string
	// hasPeriod is set if the last column is a range, which several parents may cover between them.
	hasPeriod bool
}

func partitionLineage(table *catalog.Relation) (lineage []types.OID, err error) {
	for table != nil && err == nil {
		lineage = append(lineage, table.OID)
		table, err = table.Parent()
	}
	return lineage, err
}

// holds reports whether a table, which is given by its lineage, may have rows of the key's end.
func (e *keyEnd) holds(lineage []types.OID) bool {
	return slices.Contains(lineage, e.table.OID) || slices.Contains(e.lineage, lineage[0])
}

func readKeyEnd(r *catalog.Reader, row *catalog.Row, tableColumn, keyColumn string) (e keyEnd) {
	r.ClassForm(row.OID(tableColumn))
	table, err := r.DB.Relation(row.OID(tableColumn))
	r.Fail(err)
	if table == nil {
		return e
	}
	e.table = table
	e.lineage, err = partitionLineage(table)
	r.Fail(err)
	for _, number := range row.Words(keyColumn, types.Int2OID) {
		c, err := table.ColumnNumbered(int(number))
		r.Fail(err)
		if c != nil {
			e.columns = append(e.columns, c.Name)
		}
	}
	return e
}

// foreignKeys returns the database's, without those that stand for one partition's share of another.
func (s *schema) foreignKeys() (keys []*foreignKey, err error) {
	r := &catalog.Reader{DB: s.db}
	for _, row := range r.ConstraintForms() {
		if row.Contype != 'f' || row.Conparentid != 0 || !row.Conenforced {
			continue
		}
		k := &foreignKey{name: row.Conname, hasPeriod: row.Conperiod}
		k.child, k.parent = readKeyEnd(r, row.Row, "conrelid", "conkey"), readKeyEnd(r, row.Row, "confrelid", "confkey")
		for _, oid := range row.Words("conpfeqop", types.OidOID) {
			name, err := operatorName(s.db, types.OID(oid))
			r.Fail(err)
			k.operators = append(k.operators, name)
		}
		keys = append(keys, k)
	}
	if r.Err() != nil {
		return nil, r.Err()
	}
	slices.SortFunc(keys, func(a, b *foreignKey) int {
		return cmp.Or(cmp.Compare(a.child.table.OID, b.child.table.OID), cmp.Compare(a.name, b.name))
	})
	return keys, nil
}

// match returns the condition under which a child's row refers to a parent's.
func (k *foreignKey) match(parent, child string) string {
	var tests []string
	for i, operator := range k.operators {
		if k.hasPeriod && i == len(k.operators)-1 {
			operator = "&&"
		}
		tests = append(tests, parent+"."+quote(k.parent.columns[i])+" "+operator+" "+child+"."+quote(k.child.columns[i]))
	}
	return strings.Join(tests, " AND ")
}

// isMet returns the condition that the row c has its parent.
func (k *foreignKey) isMet() string {
	from := "FROM " + only(k.parent.table) + " p WHERE " + k.match("p", "c")
	if !k.hasPeriod {
		return "EXISTS (SELECT " + from + ")"
	}
	last := len(k.operators) - 1
	return fmt.Sprintf("coalesce(c.%s <@ (SELECT range_agg(p.%s) %s), false)", quote(k.child.columns[last]), quote(k.parent.columns[last]), from)
}

// parentsFirst orders pieces so that a table comes after those that it refers to, as far as cycles allow.
func (w *writer) parentsFirst(pieces []*piece) (ordered []*piece) {
	seen := map[*piece]bool{}
	var visit func(p *piece)
	visit = func(p *piece) {
		if seen[p] {
			return
		}
		seen[p] = true
		for _, k := range w.keys {
			if !k.child.holds(w.lineages[p.table]) {
				continue
			}
			for _, other := range pieces {
				if k.parent.holds(w.lineages[other.table]) {
					visit(other)
				}
			}
		}
		ordered = append(ordered, p)
	}
	for _, p := range pieces {
		visit(p)
	}
	return ordered
}

// isReferred returns the conditions under which other rows refer to the row t of a piece's table.
func (w *writer) isReferred(p *piece) (tests []string) {
	for _, k := range w.keys {
		if !k.parent.holds(w.lineages[p.table]) {
			continue
		}
		test := "EXISTS (SELECT FROM " + only(k.child.table) + " c WHERE " + k.match("t", "c")
		if k.child.holds(w.lineages[p.table]) {
			test += " AND (c.tableoid, c.ctid) <> (t.tableoid, t.ctid)"
		}
		tests = append(tests, test+")")
	}
	return tests
}

// suspects returns the condition that narrows a key's child rows c to those that a piece may have left
// without a parent. That is "" if there can be none.
func (w *writer) suspects(k *foreignKey, p *piece, asParent bool) string {
	end, isSafe := &k.child, p.kind == inserted
	if asParent {
		end, isSafe = &k.parent, p.kind == deleted && w.OnConflict != Overwrite || p.kind == revived
	}
	if isSafe || p.kind == filling || !end.holds(w.lineages[p.table]) {
		return ""
	}
	var tests []string
	for i, name := range end.columns {
		f := slices.IndexFunc(p.fields, func(f field) bool { return f.Name == name })
		switch {
		case f >= 0 && p.isUpdate() && p.changes[f] == 0:
		// The value is a default's, a generated one or a later write's, none of which the piece has.
		case f < 0, asParent && w.OnConflict == Overwrite && f >= p.keyFields, k.hasPeriod:
			return "true"
		case asParent && p.kind == deleted:
		case asParent:
			tests = append(tests, fmt.Sprintf("EXISTS (SELECT FROM %s u WHERE u.%s %s c.%s)", p.temporary(), slot{f, true}, k.operators[i], quote(k.child.columns[i])))
		default:
			tests = append(tests, fmt.Sprintf("c.%s IN (SELECT %s FROM %s)", quote(name), slot{f, false}, p.temporary()))
		}
	}
	if len(tests) > 1 && !p.isUpdate() {
		tests = tests[:1] // All of the row is there, so one column narrows enough.
	}
	if len(tests) > 1 {
		return "(" + strings.Join(tests, " OR ") + ")"
	}
	return strings.Join(tests, "")
}

// checkForeignKeys does what the triggers that are turned off would have. It looks only at the values that the script has touched.
func (w *writer) checkForeignKeys() {
	for _, k := range w.keys {
		var suspects []string
		for p := range w.allPieces() {
			suspects = append(suspects, w.suspects(k, p, false), w.suspects(k, p, true))
		}
		suspects = slices.DeleteFunc(suspects, func(test string) bool { return test == "" })
		if slices.Contains(suspects, "true") {
			suspects = []string{"true"}
		}
		if len(suspects) > 0 {
			w.checkForeignKey(k, suspects)
		}
	}
}

func (w *writer) checkForeignKey(k *foreignKey, suspects []string) {
	child := k.child.table.QualifiedName()
	var names, values []string
	for _, name := range k.child.columns {
		names, values = append(names, quote(name)), append(values, "c."+quote(name))
	}
	var selects []string
	for _, test := range suspects {
		selects = append(selects, fmt.Sprintf("  SELECT ROW(%[1]s)::text FROM %[2]s c\n  WHERE num_nulls(%[1]s) = 0 AND %[3]s\n    AND NOT %[4]s",
			strings.Join(values, ", "), only(k.child.table), test, k.isMet()))
	}
	reason := "foreign key " + quote(k.name) + " would find no such row in " + k.parent.table.QualifiedName()
	w.comment("Check the foreign key " + quote(k.name) + " of " + child + ".")
	// The script itself may have dropped the key.
	w.printf("SELECT EXISTS (SELECT FROM pg_constraint WHERE conrelid = to_regclass(%s) AND conname = %s) AS pgsift_has_key \\gset\n",
		deparse.Literal(child), deparse.Literal(k.name))
	w.printf("\\if :pgsift_has_key\nLOCK TABLE %s IN SHARE MODE;\n", only(k.parent.table))
	w.printf("INSERT INTO pgsift_conflicts SELECT DISTINCT %s, %s || value, %s, true, true FROM (\n%s) AS broken (value);\n\\endif\n",
		deparse.Literal(child), deparse.Literal("("+strings.Join(names, ", ")+")="), deparse.Literal(reason), strings.Join(selects, "\n  UNION ALL\n"))
}

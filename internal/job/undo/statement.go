package undo

import (
	"fmt"
	"strings"

	"github.com/pgsift/pgsift/internal/job/export/ddl"
	"github.com/pgsift/pgsift/internal/sql/deparse"
)

// findConflicts notes the rows that hold neither the bad values nor the good ones.
func (w *writer) findConflicts(p *piece) {
	fields, isNew := p.settable(), p.kind != deleted
	join := "JOIN " + only(p.table) + " t ON " + p.hasKey(isNew)
	differs := func(i int) string { return "NOT " + p.holds(i, isNew) }
	switch p.kind {
	case deleted:
		w.refuse(p, p.namesOf("its key was used again, with other values in", fields, differs), join, anyOf(fields, differs))
	case inserted:
		w.refuse(p, p.namesOf("changed since", fields, differs), join, anyOf(fields, differs))
	case updated, rekeyed:
		clashes := func(i int) string { return p.ifSet(i, differs(i)+" AND NOT "+p.holds(i, false)) }
		isGone := fmt.Sprint(!p.mayBeGone)
		if p.kind == rekeyed {
			isGone += " AND NOT EXISTS (SELECT FROM " + only(p.table) + " t WHERE " + p.hasKey(false) + ")"
		}
		w.refuse(p, "CASE WHEN t.ctid IS NULL THEN 'deleted since, or given another key' ELSE "+p.namesOf("changed since", fields, clashes)+" END",
			"LEFT "+join, "CASE WHEN t.ctid IS NULL THEN "+isGone+" ELSE "+anyOf(fields, clashes)+" END")
	case keyless:
		w.findCopies(p)
	}
}

func (w *writer) refuse(p *piece, reason, join, condition string) {
	w.printf("INSERT INTO pgsift_refused SELECT %d, u.ctid, %s\nFROM %s u %s\nWHERE %s;\n", p.number, reason, p.temporary(), join, condition)
}

// apply runs a statement that ends in its WHERE clause.
func (w *writer) apply(p *piece, statement string) {
	w.printf("SELECT pg_temp.pgsift_apply(%d, %s) AS pgsift_done \\gset\n", p.number, ddl.DollarQuoted(statement))
}

func (w *writer) insert(p *piece) {
	switch {
	case p.kind == keyless && p.tally.Inserts > 0:
		w.insertWhere(p, "u.new_copy IS NULL AND u.ctid IN (SELECT source FROM "+p.found()+" WHERE is_due)")
	case p.kind == deleted:
		if w.OnConflict == Overwrite {
			w.force(p, "true")
		}
		w.insertWhere(p, p.isAbsent())
	}
}

func (w *writer) revive(p *piece) {
	if p.kind == revived {
		w.insertWhere(p, p.isAbsent())
	}
}

func (p *piece) isAbsent() string {
	return "NOT EXISTS (SELECT FROM " + only(p.table) + " t WHERE " + p.hasKey(false) + ")"
}

func (w *writer) insertWhere(p *piece, condition string) {
	var names, values []string
	for i, f := range p.fields {
		if !f.Generated {
			names, values = append(names, quote(f.Name)), append(values, oldValue(i))
		}
	}
	w.apply(p, fmt.Sprintf("INSERT INTO %s%s\n  SELECT %s FROM %s u\n  WHERE %s", p.name,
		when(len(names) > 0, " ("+strings.Join(names, ", ")+") OVERRIDING SYSTEM VALUE"), strings.Join(values, ", "), p.temporary(), condition))
}

// update sets each changed column that still holds the bad value, or under Overwrite any but the good one.
func (w *writer) update(p *piece) {
	switch {
	case p.kind == keyless && p.tally.Updates > 0:
		w.updateCopies(p)
	case !p.isUpdate():
	case w.OnConflict == Overwrite:
		w.set(p, p.hasKey(true), func(i int) string { return "NOT " + p.holds(i, false) })
	default:
		w.set(p, p.hasKey(true), func(i int) string { return p.holds(i, true) })
	}
}

// force gives the rows that have their old keys, and pass a test, their old values.
func (w *writer) force(p *piece, test string) {
	w.set(p, p.hasKey(p.kind == updated)+" AND "+test, func(i int) string { return "NOT " + p.holds(i, false) })
}

// set gives the rows that pass a test the old value of each field that is due.
func (w *writer) set(p *piece, test string, isDue func(field int) string) {
	fields := p.settable()
	if len(fields) == 0 {
		return
	}
	due := func(i int) string { return p.ifSet(i, isDue(i)) }
	var assignments []string
	for _, i := range fields {
		value := oldValue(i)
		if len(fields) > 1 {
			value = "CASE WHEN " + due(i) + " THEN " + value + " ELSE " + p.current(i) + " END"
		}
		assignments = append(assignments, quote(p.fields[i].Name)+" = "+value)
	}
	w.printf("SELECT pg_temp.pgsift_update(%d, %s,\n  assignments => %s,\n  condition => %s) AS pgsift_done \\gset\n", p.number, deparse.Literal(p.name),
		ddl.DollarQuoted(strings.Join(assignments, ",\n    ")), ddl.DollarQuoted(test+" AND "+anyOf(fields, due)))
}

// settle takes back what the triggers, which have fired again, did to rows that were undone already: a counter would be moved twice.
func (w *writer) settle(p *piece) {
	if p.kind == deleted || p.isUpdate() {
		w.force(p, w.isFree(p))
	}
}

// toDelete returns the condition for the rows to delete, or "" if the piece has none.
func (w *writer) toDelete(p *piece) string {
	switch {
	case p.kind == inserted:
		return p.hasKey(true) + " AND " + w.isFree(p)
	case p.kind == keyless && p.tally.Deletes > 0:
		return "u.old_copy IS NULL AND (u.ctid, t.ctid) IN (SELECT source, place FROM " + p.found() + " WHERE is_due)"
	}
	return ""
}

// delete spares, when triggers fire, the rows that others refer to: a cascade would take those along.
func (w *writer) delete(p *piece) {
	condition := w.toDelete(p)
	if condition == "" {
		return
	}
	statement := "DELETE FROM " + only(p.table) + " t USING " + p.temporary() + " u\n  WHERE " + condition
	referred := w.isReferred(p)
	if !w.FireTriggers || len(referred) == 0 {
		w.printf("%s;\n", statement)
		return
	}
	w.printf("SELECT pg_temp.pgsift_repeat(%s) AS pgsift_done \\gset\n", ddl.DollarQuoted(statement+"\n  AND NOT "+strings.Join(referred, "\n  AND NOT ")))
}

// finishDeleting takes the rows that are still there for conflicts.
func (w *writer) finishDeleting(p *piece) {
	if condition := w.toDelete(p); condition != "" {
		w.delete(p)
		w.printf("INSERT INTO pgsift_refused SELECT %d, u.ctid, 'other rows refer to it now, or a trigger keeps it', true\nFROM %s u, %s t WHERE %s;\n",
			p.number, p.temporary(), only(p.table), condition)
	}
}

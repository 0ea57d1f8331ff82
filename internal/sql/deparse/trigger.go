package deparse

import (
	"cmp"
	"strings"

	"github.com/pgsift/pgsift/internal/catalog"
	"github.com/pgsift/pgsift/internal/format/version"
	"github.com/pgsift/pgsift/internal/value/types"
)

// The bits of pg_trigger.tgtype.
const (
	forEachRow = 1
	before     = 2
	// firstEvent is INSERT, and DELETE, UPDATE and TRUNCATE follow.
	firstEvent = 4
	insteadOf  = 64
)

// TriggerDefinition is pg_get_triggerdef.
func (p Printer) TriggerDefinition(oid types.OID) (string, error) {
	return p.run(func(w *writer) string {
		t := w.FindTrigger(oid)
		if t == nil {
			return w.absent()
		}
		bits, isConstraint := t.Int2("tgtype"), t.OID("tgconstraint") != 0
		text := "CREATE " + when(isConstraint, "CONSTRAINT ") + "TRIGGER " + w.quote(t.Name("tgname")) +
			cmp.Or(when(bits&before != 0, " BEFORE "), when(bits&insteadOf != 0, " INSTEAD OF "), " AFTER ") +
			w.triggerEvents(t) + " ON " + w.subjectName(t.OID("tgrelid"))
		if isConstraint {
			if other := t.OID("tgconstrrelid"); other != 0 {
				text += " FROM " + w.shortName(catalog.Relations, other)
			}
			text += when(!t.Bool("tgdeferrable"), " NOT") + " DEFERRABLE INITIALLY " + cmp.Or(when(t.Bool("tginitdeferred"), "DEFERRED"), "IMMEDIATE")
		}
		// Each argument ends with a zero byte.
		arguments := strings.Split(t.Text("tgargs"), "\x00")
		return text + w.transitionTables(t) + " FOR EACH " + cmp.Or(when(bits&forEachRow != 0, "ROW"), "STATEMENT") + w.triggerCondition(t) +
			w.execute() + w.functionName(t.OID("tgfoid"), nil) + "(" + joined(arguments[:len(arguments)-1], ", ", Literal) + ")"
	})
}

func (w *writer) triggerEvents(t *catalog.Row) string {
	table := w.relation(t.OID("tgrelid"))
	columns := joined(t.Vector("tgattr", 2), ", ", func(number uint32) string { return w.quote(w.column(table, int(number)).Name) })
	var events []string
	for i, event := range []string{"INSERT", "DELETE", "UPDATE" + when(columns != "", " OF "+columns), "TRUNCATE"} {
		if t.Int2("tgtype")&(firstEvent<<i) != 0 {
			events = append(events, event)
		}
	}
	return strings.Join(events, " OR ")
}

func (w *writer) transitionTables(t *catalog.Row) (text string) {
	for _, age := range []string{"old", "new"} {
		if column := "tg" + age + "table"; !t.IsNull(column) {
			text += " " + strings.ToUpper(age) + " TABLE AS " + w.quote(t.Name(column))
		}
	}
	return when(text != "", " REFERENCING"+text)
}

func (w *writer) triggerCondition(t *catalog.Row) string {
	condition := t.Tree("tgqual")
	if condition.IsNil() {
		return ""
	}
	names := w.columnNames(w.relation(t.OID("tgrelid")))
	w.scope = &scope{qualify: true, tables: []*table{{name: "old", own: names, columns: names}, {name: "new", own: names, columns: names}}}
	w.indent = queryStep
	return " WHEN (" + w.bare(condition) + ")"
}

func (w *writer) execute() string {
	if w.Release().Has(version.ExecuteFunction) {
		return " EXECUTE FUNCTION "
	}
	return " EXECUTE PROCEDURE "
}

package deparse

import (
	"github.com/pgsift/pgsift/internal/catalog"
	"github.com/pgsift/pgsift/internal/value/types"
)

// ConstraintDefinition is pg_get_constraintdef.
func (p Printer) ConstraintDefinition(oid types.OID) (string, error) {
	return p.run(func(w *writer) string {
		c := w.FindConstraintForm(oid)
		if c == nil {
			return w.absent()
		}
		enforced := c.Conenforced
		return w.constraint(c) + when(c.Condeferrable, " DEFERRABLE") + when(c.Condeferred, " INITIALLY DEFERRED") +
			when(!enforced, " NOT ENFORCED") + when(enforced && !c.Convalidated, " NOT VALID")
	})
}

// columnList names the columns in an array of numbers. The last one may have a prefix.
func (w *writer) columnList(c *catalog.Row, tableColumn, numbersColumn, lastPrefix string) string {
	table, numbers := w.relation(c.OID(tableColumn)), c.Words(numbersColumn, types.Int2OID)
	left := len(numbers)
	return joined(numbers, ", ", func(number int64) string {
		left--
		return when(left == 0, lastPrefix) + w.quote(w.column(table, int(number)).Name)
	})
}

func (w *writer) constraint(c *catalog.ConstraintForm) string {
	onTable, noInherit := c.Conrelid != 0, when(c.Connoinherit, " NO INHERIT")
	switch c.Contype {
	case 'c':
		if onTable {
			w.enterTable(w.relation(c.Conrelid))
		}
		return "CHECK (" + w.bare(c.Tree("conbin")) + ")" + noInherit
	case 'n':
		if !onTable {
			return "NOT NULL"
		}
		return "NOT NULL " + w.columnList(c.Row, "conrelid", "conkey", "") + noInherit
	case 'f':
		return w.foreignKey(c)
	case 't':
		return "TRIGGER"
	case 'p', 'u', 'x':
		if index := w.indexParts(c.Conindid); index != nil {
			return w.indexConstraint(c, index)
		}
	}
	return w.malformed()
}

func (w *writer) indexConstraint(c *catalog.ConstraintForm, index *indexParts) string {
	if kind := c.Contype; kind != 'x' {
		return when(kind == 'p', "PRIMARY KEY ") + when(kind == 'u', "UNIQUE ") + when(kind == 'u' && index.nullsNotDistinct, "NULLS NOT DISTINCT ") +
			"(" + w.columnList(c.Row, "conrelid", "conkey", "") + when(c.Conperiod, " WITHOUT OVERLAPS") + ")" + index.included()
	}
	operators := c.Words("conexclop", types.OidOID)
	if len(operators) != len(index.modifiers) {
		return w.malformed()
	}
	for i, operator := range operators {
		index.modifiers[i] += " WITH " + w.operatorName(types.OID(operator), index.columns[i].typ, index.columns[i].typ)
	}
	return "EXCLUDE " + w.indexBody(index) + when(index.Partial, " WHERE ("+index.predicate+")")
}

var (
	matchWords  = map[byte]string{'f': " MATCH FULL", 'p': " MATCH PARTIAL"}
	actionWords = map[byte]string{'r': "RESTRICT", 'c': "CASCADE", 'n': "SET NULL", 'd': "SET DEFAULT"}
)

func (w *writer) foreignKey(c *catalog.ConstraintForm) string {
	period := when(c.Conperiod, "PERIOD ")
	onUpdate, onDelete := actionWords[c.Confupdtype], actionWords[c.Confdeltype]
	cleared := w.columnList(c.Row, "conrelid", "confdelsetcols", "")
	return "FOREIGN KEY (" + w.columnList(c.Row, "conrelid", "conkey", period) + ") REFERENCES " + w.shortName(catalog.Relations, c.Confrelid) +
		"(" + w.columnList(c.Row, "confrelid", "confkey", period) + ")" + matchWords[c.Confmatchtype] +
		when(onUpdate != "", " ON UPDATE "+onUpdate) + when(onDelete != "", " ON DELETE "+onDelete) + when(cleared != "", " ("+cleared+")")
}

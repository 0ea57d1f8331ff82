package deparse

import (
	"github.com/pgsift/pgsift/internal/catalog"
	"github.com/pgsift/pgsift/internal/value/types"
)

// ConstraintDefinition is pg_get_constraintdef.
func (p Printer) ConstraintDefinition(oid types.OID) (string, error) {
	return p.run(func(w *writer) string {
		c := w.Find("pg_constraint", "oid", oid)
		if c == nil {
			return w.absent()
		}
		enforced := c.Bool("conenforced")
		return w.constraint(c) + when(c.Bool("condeferrable"), " DEFERRABLE") + when(c.Bool("condeferred"), " INITIALLY DEFERRED") +
			when(!enforced, " NOT ENFORCED") + when(enforced && !c.Bool("convalidated"), " NOT VALID")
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

func (w *writer) constraint(c *catalog.Row) string {
	onTable, noInherit := c.OID("conrelid") != 0, when(c.Bool("connoinherit"), " NO INHERIT")
	switch c.Char("contype") {
	case 'c':
		if onTable {
			w.enterTable(w.relation(c.OID("conrelid")))
		}
		return "CHECK (" + w.bare(c.Tree("conbin")) + ")" + noInherit
	case 'n':
		if !onTable {
			return "NOT NULL"
		}
		return "NOT NULL " + w.columnList(c, "conrelid", "conkey", "") + noInherit
	case 'f':
		return w.foreignKey(c)
	case 't':
		return "TRIGGER"
	case 'p', 'u', 'x':
		if index := w.indexParts(c.OID("conindid")); index != nil {
			return w.indexConstraint(c, index)
		}
	}
	return w.malformed()
}

func (w *writer) indexConstraint(c *catalog.Row, index *indexParts) string {
	if kind := c.Char("contype"); kind != 'x' {
		return when(kind == 'p', "PRIMARY KEY ") + when(kind == 'u', "UNIQUE ") + when(kind == 'u' && index.nullsNotDistinct, "NULLS NOT DISTINCT ") +
			"(" + w.columnList(c, "conrelid", "conkey", "") + when(c.Bool("conperiod"), " WITHOUT OVERLAPS") + ")" + index.included()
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

func (w *writer) foreignKey(c *catalog.Row) string {
	period := when(c.Bool("conperiod"), "PERIOD ")
	onUpdate, onDelete := actionWords[c.Char("confupdtype")], actionWords[c.Char("confdeltype")]
	cleared := w.columnList(c, "conrelid", "confdelsetcols", "")
	return "FOREIGN KEY (" + w.columnList(c, "conrelid", "conkey", period) + ") REFERENCES " + w.shortName(catalog.Relations, c.OID("confrelid")) +
		"(" + w.columnList(c, "confrelid", "confkey", period) + ")" + matchWords[c.Char("confmatchtype")] +
		when(onUpdate != "", " ON UPDATE "+onUpdate) + when(onDelete != "", " ON DELETE "+onDelete) + when(cleared != "", " ("+cleared+")")
}

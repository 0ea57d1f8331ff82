package deparse

import (
	"slices"

	"github.com/pgsift/pgsift/internal/catalog"
	"github.com/pgsift/pgsift/internal/value/types"
)

// The commands of a stored statement that have one number in every release.
const (
	selectCommand = 1 + iota
	updateCommand
	insertCommand
	deleteCommand
)

var eventWords = map[byte]string{'1': "SELECT", '2': "UPDATE", '3': "INSERT", '4': "DELETE"}

// RuleDefinition is pg_get_ruledef.
func (p Printer) RuleDefinition(oid types.OID) (string, error) {
	return p.run(func(w *writer) string {
		rule := w.FindRule(oid)
		if rule == nil {
			return w.absent()
		}
		actions, h := rule.Tree("ev_action").Items, heading{visible: true}
		if rule.Name("rulename") == "_RETURN" {
			h.names = w.columnNames(w.relation(rule.OID("ev_class")))
		}
		text := "CREATE RULE " + w.quote(rule.Name("rulename")) + " AS\n    ON " + eventWords[rule.Char("ev_type")] + " TO " + w.subjectName(rule.OID("ev_class"))
		if condition := rule.Tree("ev_qual"); !condition.IsNil() && len(actions) > 0 {
			text += "\n   WHERE " + w.ruleCondition(condition, actions[0])
		}
		text += " DO " + when(rule.Bool("is_instead"), "INSTEAD ")
		if len(actions) == 1 {
			return text + w.query(actions[0], h) + ";"
		}
		return text + "(" + joined(actions, "", func(action node) string { return w.query(action, h) + ";\n" }) + ");"
	})
}

// ruleCondition prints a condition on OLD and NEW, which are the first tables of the action, or of the SELECT that it inserts.
func (w *writer) ruleCondition(condition, action node) string {
	if source := insertedFrom(action, subqueryEntry); !source.IsNil() {
		action = source.Field("subquery")
	}
	w.enterQuery(action, heading{})
	defer func() { w.scope = nil }()
	return w.indented(queryStep, func() string { return w.bare(condition) })
}

// insertedFrom returns the range table's entry of a kind that gives an INSERT its rows, or the zero node.
func insertedFrom(q node, kind int) node {
	entries := q.Field("rtable")
	return entries.Item(slices.IndexFunc(entries.Items, func(entry node) bool {
		return intOf(q, "commandType") == insertCommand && intOf(entry, "rtekind") == kind
	}))
}

// command prints a statement other than SELECT.
func (w *writer) command(q node) string {
	if utility := q.Field("utilityStmt"); utility.Word == "NOTIFY" || utility.Word == "NOTIFYSTMT" {
		payload := utility.Field("payload")
		return lineAt(w.indent, 1) + "NOTIFY " + w.quoteWord(utility.Field("conditionname")) + when(!payload.IsNil(), ", "+Literal(payload.Text()))
	}
	if intOf(q, "resultRelation") == 0 {
		return "NOTHING"
	}
	w.indent += queryStep
	t := w.table(w.scope, intOf(q, "resultRelation"))
	relation, targets := w.relation(oidOf(t.node, "relid")), shownTargets(q.Field("targetList"))
	if relation == nil {
		return ""
	}
	column := func(target node) string { return w.quote(w.column(relation, intOf(target, "resno")).Name) }
	name, alias, only := w.shortName(catalog.Relations, relation.OID), w.alias(t, relation.Name), when(!t.Field("inh").IsTrue(), "ONLY ")
	var text string
	switch intOf(q, "commandType") {
	case insertCommand:
		text = " INSERT INTO " + name + when(alias != "", " AS"+alias) + " " + when(len(targets) > 0, "("+joined(targets, ", ", column)+") ") + w.insertedRows(q, targets)
	case updateCommand:
		text = " UPDATE " + only + name + alias + " SET " + joined(targets, ", ", func(target node) string {
			return column(target) + " = " + w.bare(target.Field("expr"))
		}) + w.fromAndWhere("FROM ", q.Field("jointree"))
	case deleteCommand:
		text = " DELETE FROM " + only + name + alias + w.fromAndWhere("USING ", q.Field("jointree"))
	default:
		return w.refuse("MERGE")
	}
	returned := q.Field("returningList")
	if returned.IsNil() {
		return text
	}
	if before, after := q.Field("returningOldAlias").Text(), q.Field("returningNewAlias").Text(); before != "" && before != "old" || after != "" && after != "new" {
		return w.refuse("RETURNING WITH")
	}
	return text + w.clause(2) + "RETURNING" + w.targets(returned)
}

func (w *writer) insertedRows(q node, targets []node) string {
	text := w.choose(q.Field("override"), "", "OVERRIDING USER VALUE ", "OVERRIDING SYSTEM VALUE ")
	switch query, values := insertedFrom(q, subqueryEntry), insertedFrom(q, valuesEntry); {
	case !q.Field("onConflict").IsNil():
		return w.refuse("ON CONFLICT")
	case !query.IsNil():
		return text + w.query(query.Field("subquery"), heading{})
	case !values.IsNil():
		return text + w.values(values)
	case len(targets) == 0:
		return text + "DEFAULT VALUES"
	}
	return text + w.clause(2) + "VALUES (" + joined(targets, ", ", func(target node) string { return w.wholeRow(target.Field("expr"), w.bare) }) + ")"
}

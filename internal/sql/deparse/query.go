package deparse

import (
	"slices"
	"strings"
)

// heading says what a query's result columns are called.
type heading struct {
	// names are a view's columns, which may have been renamed since its query was stored.
	names []string
	// visible is clear where no one sees the names, and so ?column? need not be written.
	visible bool
}

func (h heading) nameOf(target node) string {
	if number := intOf(target, "resno"); number >= 1 && number <= len(h.names) {
		return h.names[number-1]
	}
	return target.Field("resname").Text()
}

func shownTargets(targets node) []node {
	return slices.DeleteFunc(slices.Clone(targets.Items), func(target node) bool { return target.Field("resjunk").IsTrue() })
}

// query prints a statement, which starts at the current indentation.
func (w *writer) query(q node, h heading) string {
	defer w.ascend()
	switch {
	case !w.descend():
		return ""
	case q.Word != "QUERY":
		return w.malformed()
	case w.oneLine:
		return w.refuse("a subquery in the RETURN of a function")
	}
	defer func(outer *scope, indent int) { w.scope, w.indent = outer, indent }(w.scope, w.indent)
	q = w.ungroup(q)
	w.enterQuery(q, h)
	text := w.with(q)
	if intOf(q, "commandType") != selectCommand {
		return text + w.command(q)
	}
	operation := q.Field("setOperations")
	if operation.IsNil() {
		w.indent += queryStep
		text += " " + w.selection(q)
	} else {
		text += w.setOperation(operation, h)
	}
	return text + w.orderAndLimits(q, !operation.IsNil()) + w.locks(q)
}

// locks prints FOR UPDATE and its kin, but not those that an outer query has handed down.
func (w *writer) locks(q node) (text string) {
	for _, mark := range q.Field("rowMarks").Items {
		if !mark.Field("pushedDown").IsTrue() {
			text += w.clause(1) + "FOR " + w.choose(mark.Field("strength"), "", "KEY SHARE", "SHARE", "NO KEY UPDATE", "UPDATE") +
				" OF " + w.quote(w.table(w.scope, intOf(mark, "rti")).name) + w.choose(mark.Field("waitPolicy"), "", " SKIP LOCKED", " NOWAIT")
		}
	}
	return text
}

func (w *writer) orderAndLimits(q node, byPosition bool) (text string) {
	const withTies = 1
	if keys := q.Field("sortClause"); !keys.IsNil() {
		text += w.clause(2) + "ORDER BY " + w.sortKeys(keys, q.Field("targetList"), byPosition)
	}
	if offset := q.Field("limitOffset"); !offset.IsNil() {
		text += w.clause(1) + "OFFSET " + w.bare(offset)
	}
	switch count := q.Field("limitCount"); {
	case count.IsNil():
	case intOf(q, "limitOption") == withTies:
		text += w.clause(1) + "FETCH FIRST (" + w.bare(count) + ") ROWS WITH TIES"
	case count.Field("constisnull").IsTrue():
		text += w.clause(1) + "LIMIT ALL"
	default:
		text += w.clause(1) + "LIMIT " + w.bare(count)
	}
	return text
}

func (w *writer) with(q node) string {
	ctes := q.Field("cteList")
	if ctes.IsNil() {
		return ""
	}
	return " WITH " + when(q.Field("hasRecursive").IsTrue(), "RECURSIVE ") + w.indented(queryStep, func() string {
		return joined(ctes.Items, ", ", func(cte node) string {
			columns := joined(cte.Field("aliascolnames").Items, ", ", w.quoteWord)
			return w.quoteWord(cte.Field("ctename")) + when(columns != "", "("+columns+")") + " AS " +
				w.choose(cte.Field("ctematerialized"), "", "MATERIALIZED ", "NOT MATERIALIZED ") +
				"(" + w.line() + w.query(cte.Field("ctequery"), heading{visible: true}) + w.line() + ")" +
				w.search(cte.Field("search_clause")) + w.cycle(cte.Field("cycle_clause"))
		})
	}) + w.line()
}

func (w *writer) search(n node) string {
	if n.IsNil() {
		return ""
	}
	order := "DEPTH"
	if n.Field("search_breadth_first").IsTrue() {
		order = "BREADTH"
	}
	return " SEARCH " + order + " FIRST BY " + joined(n.Field("search_col_list").Items, ", ", w.quoteWord) + " SET " + w.quoteWord(n.Field("search_seq_column"))
}

func (w *writer) cycle(n node) string {
	if n.IsNil() {
		return ""
	}
	marks := " TO " + w.cycleMark(n.Field("cycle_mark_value")) + " DEFAULT " + w.cycleMark(n.Field("cycle_mark_default"))
	return " CYCLE " + joined(n.Field("cycle_col_list").Items, ", ", w.quoteWord) + " SET " + w.quoteWord(n.Field("cycle_mark_column")) +
		when(marks != " TO true DEFAULT false", marks) + " USING " + w.quoteWord(n.Field("cycle_path_column"))
}

func (w *writer) setOperation(n node, h heading) string {
	defer w.ascend()
	if !w.descend() {
		return ""
	}
	if n.Word == "RANGETBLREF" {
		q := w.tableOf(n).Field("subquery")
		for _, clause := range []string{"cteList", "sortClause", "limitOffset", "limitCount", "setOperations"} {
			if !q.Field(clause).IsNil() {
				return "(" + w.query(q, h) + ")"
			}
		}
		return w.query(q, h)
	}
	word := func(n node) string {
		return w.choose(n.Field("op"), "", "UNION ", "INTERSECT ", "EXCEPT ") + when(n.Field("all").IsTrue(), "ALL ")
	}
	nested := func(side node, h heading) string {
		return "(" + w.indented(queryStep, func() string { return w.line() + w.setOperation(side, h) }) + w.line() + ")"
	}
	left, right, text := n.Field("larg"), n.Field("rarg"), ""
	if left.Word != "RANGETBLREF" && word(left) != word(n) {
		text = nested(left, h) + " " + word(n)
	} else {
		text = w.setOperation(left, h) + w.line() + word(n)
	}
	h.visible = false
	if right.Word != "RANGETBLREF" {
		return text + nested(right, h)
	}
	return text + w.line() + w.setOperation(right, h)
}

// plainValues returns the table of a query that is no more than VALUES, or nil.
func (s *scope) plainValues() *table {
	var found *table
	for _, t := range s.tables {
		switch inFrom := t.Field("inFromCl").IsTrue(); {
		case t.kind == valuesEntry && inFrom && found == nil:
			found = t
		case t.kind != relationEntry || inFrom:
			return nil
		}
	}
	if found == nil || !slices.EqualFunc(s.query.Field("targetList").Items, found.own, func(target node, name string) bool {
		return !target.Field("resjunk").IsTrue() && s.nameOf(target) == name
	}) {
		return nil
	}
	return found
}

func (w *writer) values(entry node) string {
	return "VALUES " + joined(entry.Field("values_lists").Items, ", ", func(row node) string {
		return "(" + joined(row.Items, ",", func(n node) string { return w.wholeRow(n, w.bare) }) + ")"
	})
}

func (w *writer) selection(q node) string {
	if t := w.scope.plainValues(); t != nil {
		return w.values(t.node)
	}
	text, targets := "SELECT", q.Field("targetList")
	if keys := q.Field("distinctClause"); q.Field("hasDistinctOn").IsTrue() {
		text += " DISTINCT ON (" + w.groupKeys(keys, targets) + ")"
	} else if !keys.IsNil() {
		text += " DISTINCT"
	}
	text += w.targets(targets) + w.fromAndWhere("FROM ", q.Field("jointree"))
	if keys := w.groupBy(q); keys != "" {
		text += w.clause(2) + "GROUP BY " + when(q.Field("groupDistinct").IsTrue(), "DISTINCT ") + keys
	}
	if condition := q.Field("havingQual"); !condition.IsNil() {
		text += w.clause(1) + "HAVING " + w.bare(condition)
	}
	var windows []string
	for _, window := range q.Field("windowClause").Items {
		if name := window.Field("name"); !name.IsNil() {
			windows = append(windows, w.quoteWord(name)+" AS "+w.window(window))
		}
	}
	return text + when(windows != nil, w.clause(2)+"WINDOW "+strings.Join(windows, ", "))
}

func (w *writer) targets(list node) string {
	var text strings.Builder
	for i, target := range shownTargets(list) {
		item, impliedName := "", when(!w.scope.visible, "?column?")
		if value := target.Field("expr"); value.Word == "VAR" {
			item, impliedName = w.variable(value, true)
		} else {
			item = w.typed(value)
		}
		if name := w.scope.nameOf(target); name != "" && name != impliedName {
			item += " AS " + w.quote(name)
		}
		if i == 0 {
			text.WriteString(" " + item)
		} else {
			text.WriteString("," + w.onNewLine(item))
		}
	}
	return text.String()
}

// The kinds of subquery in an expression.
const (
	existsLink = 0
	allLink    = 1
	anyLink    = 2
	rowLink    = 3
	scalarLink = 4
	arrayLink  = 6
)

func (w *writer) subquery(n node) string {
	left, operator := w.subqueryTest(n.Field("testexpr"))
	query := "(" + w.query(n.Field("subselect"), heading{}) + ")"
	switch kind := intOf(n, "subLinkType"); {
	case kind == scalarLink:
		return query
	case kind == arrayLink:
		return "ARRAY" + query
	case kind == existsLink:
		return "(EXISTS " + query + ")"
	case kind == anyLink && operator == "=":
		operator = "IN"
	case kind == anyLink:
		operator += " ANY"
	case kind == allLink:
		operator += " ALL"
	case kind != rowLink:
		return w.malformed()
	}
	return "(" + left + " " + operator + " " + query + ")"
}

// subqueryTest returns what is compared with a subquery's rows, and by which operator.
func (w *writer) subqueryTest(test node) (left, operator string) {
	args := test.Field("args")
	switch test.Word {
	case "OPEXPR":
		return w.typed(args.Item(0)), w.operatorOf(test)
	case "BOOLEXPR":
		left = joined(args.Items, ", ", func(arg node) string { return w.typed(arg.Field("args").Item(0)) })
		return "(" + left + ")", w.operatorOf(args.Item(0))
	case "ROWCOMPAREEXPR":
		return "(" + w.typed(test.Field("largs")) + ")", w.rowOperator(test)
	}
	return "", ""
}

// cycleMark can put a constant's type before it, the only form that CYCLE's grammar takes.
func (w *writer) cycleMark(n node) string {
	text := w.bare(n)
	if at := strings.LastIndex(text, "'::"); w.Loadable && at >= 0 {
		return text[at+len("'::"):] + " " + text[:at+1]
	}
	return text
}

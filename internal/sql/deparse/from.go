package deparse

import (
	"slices"
	"strings"

	"github.com/pgsift/pgsift/internal/catalog"
)

// fromAndWhere leaves out the tables that a statement has without naming them in FROM, such as a rule's OLD.
func (w *writer) fromAndWhere(keyword string, tree node) string {
	var text strings.Builder
	for _, item := range tree.Field("fromlist").Items {
		switch {
		case item.Word == "RANGETBLREF" && !w.tableOf(item).Field("inFromCl").IsTrue():
		case text.Len() == 0:
			text.WriteString(w.clause(3) + keyword + w.fromItem(item))
		default:
			text.WriteString("," + w.onNewLine(w.fromItem(item)))
		}
	}
	if condition := tree.Field("quals"); !condition.IsNil() {
		text.WriteString(w.clause(2) + "WHERE " + w.bare(condition))
	}
	return text.String()
}

func (w *writer) fromItem(item node) string {
	defer w.ascend()
	if !w.descend() {
		return ""
	}
	t := w.tableOf(item)
	if item.Word == "JOINEXPR" {
		return w.join(item, t)
	}
	lateral := when(t.Field("lateral").IsTrue(), "LATERAL ")
	switch t.kind {
	case relationEntry:
		oid := oidOf(t.node, "relid")
		return when(!t.Field("inh").IsTrue(), "ONLY ") + w.shortName(catalog.Relations, oid) + w.alias(t, w.ClassForm(oid).Relname) +
			w.sample(t.Field("tablesample"))
	case subqueryEntry:
		return lateral + "(" + w.query(t.Field("subquery"), heading{visible: true}) + ")" + w.alias(t, "")
	case valuesEntry:
		return lateral + "(" + w.values(t.node) + ")" + w.alias(t, "")
	case cteEntry:
		return w.quoteWord(t.Field("ctename")) + w.alias(t, t.Field("ctename").Text())
	case functionEntry:
		return lateral + w.tableFunctions(t)
	}
	return w.refuse("XMLTABLE or JSON_TABLE")
}

func (w *writer) sample(n node) string {
	if n.IsNil() {
		return ""
	}
	seed := n.Field("repeatable")
	return " TABLESAMPLE " + w.quote(w.function(oidOf(n, "tsmhandler")).Name) + " (" + w.bare(n.Field("args")) + ")" +
		when(!seed.IsNil(), " REPEATABLE ("+w.bare(seed)+")")
}

// alias names a table and its columns, as far as their own names do not serve.
func (w *writer) alias(t *table, ownName string) string {
	written := t.Field("alias")
	listed := !slices.Equal(t.own, t.columns) || t.kind == functionEntry ||
		t.kind != relationEntry && t.kind != joinEntry && !written.Field("colnames").IsNil()
	if !listed {
		return when(!written.IsNil() || t.name != ownName, " "+w.quote(t.name))
	}
	columns := slices.DeleteFunc(slices.Clone(t.columns), func(name string) bool { return name == "" })
	return " " + w.quote(t.name) + when(len(columns) > 0, "("+joined(columns, ", ", w.quote)+")")
}

func (w *writer) join(n node, t *table) string {
	right, condition := n.Field("rarg"), n.Field("quals")
	kind := w.choose(n.Field("jointype"), when(condition.IsNil(), "CROSS "), "LEFT ", "FULL ", "RIGHT ")
	text := w.fromItem(n.Field("larg")) + w.clause(smallStep+1) + kind + "JOIN "
	if w.Pretty && right.Word == "JOINEXPR" && right.Field("alias").IsNil() {
		text += "(" + w.fromItem(right) + ")"
	} else {
		text += w.fromItem(right)
	}
	switch using := len(n.Field("usingClause").Items); {
	case using > 0 && using <= len(t.columns):
		text += " USING (" + joined(t.columns[:using], ", ", w.quote) + ")"
		if alias := n.Field("join_using_alias"); !alias.IsNil() {
			text += " AS " + w.quoteWord(alias.Field("aliasname"))
		}
	case !condition.IsNil():
		text += " ON " + w.enclose(w.bare(condition))
	case kind != "CROSS ":
		text += " ON TRUE"
	}
	if t.name == "" {
		return w.enclose(text)
	}
	if slices.ContainsFunc(w.scope.tables, (*table).hasGrown) {
		return w.refuse("a named join of tables that have gained columns")
	}
	return "(" + text + ")" + w.alias(t, "")
}

func (w *writer) tableFunctions(t *table) string {
	functions, ordinality := t.Field("functions").Items, when(t.Field("funcordinality").IsTrue(), " WITH ORDINALITY")
	isDefined := func(f node) bool { return !f.Field("funccolnames").IsNil() }
	call := func(f node) string {
		n := f.Field("funcexpr")
		if readsAsCall(n) {
			return w.typed(n)
		}
		return "CAST(" + w.bare(n) + " AS " + w.modifiedType(w.typeOf(n), modifierOf(n)) + ")"
	}
	switch {
	case len(functions) == 1 && !isDefined(functions[0]):
		return call(functions[0]) + ordinality + w.alias(t, "")
	case len(functions) == 1 && ordinality == "":
		return call(functions[0]) + " " + w.quote(t.name) + w.columnDefinitions(functions[0], t.columns)
	case !slices.ContainsFunc(functions, func(f node) bool {
		n := f.Field("funcexpr")
		return isDefined(f) || n.Word != "FUNCEXPR" || w.function(oidOf(n, "funcid")).Signature != "unnest(anyarray)"
	}):
		arrays := joined(functions, ", ", func(f node) string { return w.typed(f.Field("funcexpr").Field("args")) })
		return "UNNEST(" + arrays + ")" + ordinality + w.alias(t, "")
	}
	return "ROWS FROM(" + joined(functions, ", ", func(f node) string {
		return call(f) + when(isDefined(f), " AS "+w.columnDefinitions(f, texts(f.Field("funccolnames"))))
	}) + ")" + ordinality + w.alias(t, "")
}

// forgetLostColumns blanks the names of those columns of functions in FROM that their row types have lost since.
func (w *writer) forgetLostColumns(t *table) {
	names := t.own
	for _, f := range t.Field("functions").Items {
		count := max(min(intOf(f, "funccolcount"), len(names)), 0)
		if relation := w.TypeForm(w.typeOf(f.Field("funcexpr"))).Typrelid; relation != 0 {
			for i, name := range w.columnNames(w.relation(relation)) {
				if name == "" && i < count {
					names[i] = ""
				}
			}
		}
		names = names[count:]
	}
}

func (w *writer) columnDefinitions(f node, names []string) string {
	definitions := make([]string, min(len(names), len(f.Field("funccoltypes").Items)))
	for i := range definitions {
		oid, collation := oidAt(f.Field("funccoltypes"), i), oidAt(f.Field("funccolcollations"), i)
		definitions[i] = w.quote(names[i]) + " " + w.modifiedType(oid, int32(f.Field("funccoltypmods").Item(i).Int())) +
			w.collateClause(collation, w.TypeForm(oid).Typcollation)
	}
	return "(" + strings.Join(definitions, ", ") + ")"
}

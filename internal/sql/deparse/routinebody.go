package deparse

import (
	"slices"
	"strconv"
	"strings"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/catalog"
	"github.com/pgsift/pgsift/internal/value/types"
)

// FunctionBody is pg_get_function_sqlbody.
func (p Printer) FunctionBody(oid types.OID) (string, error) {
	return p.routine(oid, func(w *writer, f *catalog.Row) string {
		if f.IsNull("prosqlbody") {
			return w.absent()
		}
		return w.parsedBody(f)
	})
}

// parsedBody prints a body that was written as RETURN or as BEGIN ATOMIC.
func (w *writer) parsedBody(f *catalog.Row) string {
	w.routine, w.inputs, w.scope = f.Name("proname"), f.Texts("proargnames"), &scope{}
	body := f.Tree("prosqlbody")
	if body.Word == "QUERY" {
		return "RETURN " + w.typed(body.Field("targetList").Item(0).Field("expr"))
	}
	w.oneLine, w.indent = false, 1
	return "BEGIN ATOMIC\n" + joined(body.Item(0).Items, "", func(statement node) string {
		if statement.Field("isReturn").IsTrue() {
			return w.refuse("RETURN within BEGIN ATOMIC")
		}
		return w.query(statement, heading{}) + ";\n"
	}) + "END"
}

// parameterReference names a function's parameter, with the function's name wherever a column could be meant.
func (w *writer) parameterReference(n node) string {
	number := intOf(n, "paramid")
	switch {
	case intOf(n, "paramkind") != 0:
		return w.refuse("an assignment to several columns at once")
	case number < 1 || number > len(w.inputs) || w.Loadable && w.inputs[number-1] == "":
		return "$" + itoa(number)
	}
	hasTables := false
	for s := w.scope; s != nil; s = s.outer {
		hasTables = hasTables || len(s.tables) > 0
	}
	return when(hasTables, w.quote(w.routine)+".") + w.quote(w.inputs[number-1])
}

// FunctionDefinition is pg_get_functiondef.
func (p Printer) FunctionDefinition(oid types.OID) (string, error) {
	return p.routine(oid, func(w *writer, f *catalog.Row) string {
		noun := "procedure"
		switch kind := f.Char("prokind"); {
		case kind == 'a':
			w.Fail(sqlstate.Errorf(sqlstate.WrongObjectType, `"%s" is an aggregate function`, f.Name("proname")))
		case !f.IsNull("protrftypes"):
			return w.refuse("a function with transforms")
		case kind != 'p':
			noun = "function"
		}
		text := "CREATE OR REPLACE " + strings.ToUpper(noun) + " " + w.qualifiedName(catalog.Functions, f) + "(" + w.signature(f, true) + ")\n"
		if noun == "function" {
			text += " RETURNS " + w.result(f) + "\n"
		}
		language := w.LanguageName(f.OID("prolang"))
		traits := w.traits(f, language == "c" || language == "internal")
		text += " LANGUAGE " + w.quote(language) + "\n" + when(traits != "", traits+"\n") + joined(f.Texts("proconfig"), "", w.setting)
		if !f.IsNull("prosqlbody") {
			return text + w.parsedBody(f) + "\n"
		}
		source, quote := f.Text("prosrc"), "$"+noun
		for strings.Contains(source, quote) {
			quote += "x"
		}
		return text + "AS " + when(!f.IsNull("probin"), Literal(f.Text("probin"))+", ") + quote + "$" + source + quote + "$\n"
	})
}

var (
	volatilityWords = map[byte]string{'i': " IMMUTABLE", 's': " STABLE"}
	parallelWords   = map[byte]string{'s': " PARALLEL SAFE", 'r': " PARALLEL RESTRICTED"}
)

// traits prints the properties of a function that are not the defaults.
func (w *writer) traits(f *catalog.Row, isCompiled bool) string {
	const compiledCost, otherCost, defaultRows = 1, 100, 1000
	format := func(x float64) string { return strconv.FormatFloat(x, 'g', 6, 64) }
	cost, rows := f.Float4("procost"), f.Float4("prorows")
	text := when(f.Char("prokind") == 'w', " WINDOW") + volatilityWords[f.Char("provolatile")] + parallelWords[f.Char("proparallel")] +
		when(f.Bool("proisstrict"), " STRICT") + when(f.Bool("prosecdef"), " SECURITY DEFINER") + when(f.Bool("proleakproof"), " LEAKPROOF") +
		when(isCompiled && cost != compiledCost || !isCompiled && cost != otherCost, " COST "+format(cost)) +
		when(rows > 0 && rows != defaultRows, " ROWS "+format(rows))
	if support := f.OID("prosupport"); support != 0 {
		text += " SUPPORT " + w.shortName(catalog.Functions, support)
	}
	return text
}

// listSettings have lists of names, each of which SET takes as a literal of its own.
var listSettings = []string{"search_path", "temp_tablespaces", "local_preload_libraries", "session_preload_libraries"}

// setting prints a function's own value of a setting, which is stored as name=value.
func (w *writer) setting(stored string) string {
	name, value, _ := strings.Cut(stored, "=")
	values := []string{value}
	if slices.Contains(listSettings, name) {
		if value == "" {
			return w.refuse("an empty list as the setting %s", name)
		}
		values = splitNames(value)
	}
	return " SET " + w.quote(name) + " TO " + joined(values, ", ", Literal) + "\n"
}

// splitNames splits at the commas outside double quotes, and takes those quotes away.
func splitNames(list string) []string {
	names, quoted := []string{""}, false
	for i := range len(list) {
		switch c := list[i]; {
		case c == '"':
			quoted = !quoted
			if quoted && i > 0 && list[i-1] == '"' {
				names[len(names)-1] += `"`
			}
		case c == ',' && !quoted:
			names = append(names, "")
		case c != ' ' || quoted:
			names[len(names)-1] += list[i : i+1]
		}
	}
	return names
}

package deparse

import (
	"strings"

	"github.com/pgsift/pgsift/internal/value/types"
)

// The operations of an XMLEXPR node.
const (
	xmlConcat = iota
	xmlElement
	xmlForest
	xmlParse
	xmlPI
	xmlRoot
	xmlSerialize
	xmlIsDocument
)

func xmlType(n node) types.OID {
	const xmlOID = 142
	switch intOf(n, "op") {
	case xmlIsDocument:
		return types.BoolOID
	case xmlSerialize:
		return types.TextOID
	}
	return xmlOID
}

func (w *writer) xml(n node) string {
	args := n.Field("args")
	// Names are stored in XML's escaped form, in which _x starts a code point.
	name := func(word node) string {
		if strings.Contains(word.Word, "_x") {
			return w.refuse("the XML name %q", word.Text())
		}
		return w.quoteWord(word)
	}
	position := -1
	named := joined(n.Field("named_args").Items, ", ", func(arg node) string {
		position++
		return w.typed(arg) + " AS " + name(n.Field("arg_names").Item(position))
	})
	switch operation := intOf(n, "op"); operation {
	case xmlConcat:
		return "XMLCONCAT(" + w.typed(args) + ")"
	case xmlElement, xmlPI:
		return when(operation == xmlPI, "XMLPI") + when(operation != xmlPI, "XMLELEMENT") + "(NAME " + name(n.Field("name")) +
			when(named != "", ", XMLATTRIBUTES("+named+")") + when(!args.IsNil(), ", "+w.typed(args)) + ")"
	case xmlForest:
		return "XMLFOREST(" + named + ")"
	case xmlParse:
		preserve, _ := w.constantText(args.Item(1))
		return "XMLPARSE(" + w.choose(n.Field("xmloption"), "DOCUMENT ", "CONTENT ") + w.typed(args.Item(0)) +
			when(preserve == "t", " PRESERVE") + when(preserve != "t", " STRIP") + " WHITESPACE)"
	case xmlIsDocument:
		return w.operand(args, n, true, w.bare) + " IS DOCUMENT"
	}
	return w.refuse("XMLROOT or XMLSERIALIZE")
}

// json prints the SQL/JSON nodes, and refuses any node that is not known.
func (w *writer) json(n node) string {
	switch n.Word {
	case "JSONISPREDICATE":
		return w.enclose(w.operand(n.Field("expr"), n, true, w.typed) + " IS JSON" +
			w.choose(n.Field("item_type"), "", " OBJECT", " ARRAY", " SCALAR") + when(n.Field("unique_keys").IsTrue(), " WITH UNIQUE KEYS"))
	case "JSONVALUEEXPR":
		return w.bare(n.Field("raw_expr")) + w.jsonFormat(n.Field("format"))
	case "JSONCONSTRUCTOREXPR":
		return w.jsonConstructor(n)
	case "JSONEXPR":
		return w.jsonQuery(n)
	}
	return w.refuse("a stored expression of kind %.40s", n.Word)
}

func (w *writer) jsonFormat(format node) string {
	if intOf(format, "format_type") == 0 {
		return ""
	}
	return w.choose(format.Field("format_type"), "", " FORMAT JSON", " FORMAT JSONB") +
		w.choose(format.Field("encoding"), "", " ENCODING UTF8", " ENCODING UTF16", " ENCODING UTF32")
}

// jsonReturning prints the result's type, with its format unless that is implied.
func (w *writer) jsonReturning(n node, formatIsImplied bool) string {
	const jsonFormat, jsonbFormat = 1, 2
	returning := n.Field("returning")
	oid, format := oidOf(returning, "typid"), returning.Field("format")
	implied := jsonFormat
	if oid == types.JSONBOID {
		implied = jsonbFormat
	}
	return " RETURNING " + w.modifiedType(oid, int32(intOf(returning, "typmod"))) +
		when(!formatIsImplied || intOf(format, "format_type") != implied, w.jsonFormat(format))
}

func (w *writer) jsonConstructor(n node) string {
	const object, array, parse, scalar, serialize = 1, 2, 5, 6, 7
	args, absent, unique := n.Field("args"), n.Field("absent_on_null").IsTrue(), when(n.Field("unique").IsTrue(), " WITH UNIQUE KEYS")
	switch intOf(n, "type") {
	case object:
		var pairs []string
		for i := 0; i < len(args.Items); i += 2 {
			pairs = append(pairs, w.typed(args.Item(i))+" : "+w.typed(args.Item(i+1)))
		}
		return "JSON_OBJECT(" + strings.Join(pairs, ", ") + when(absent, " ABSENT ON NULL") + unique + w.jsonReturning(n, true) + ")"
	case array:
		return "JSON_ARRAY(" + w.typed(args) + when(!absent, " NULL ON NULL") + w.jsonReturning(n, true) + ")"
	case parse:
		return "JSON(" + w.typed(args) + unique + ")"
	case scalar:
		return "JSON_SCALAR(" + w.typed(args) + ")"
	case serialize:
		return "JSON_SERIALIZE(" + w.typed(args) + w.jsonReturning(n, true) + ")"
	}
	return w.refuse("JSON_OBJECTAGG or JSON_ARRAYAGG")
}

func (w *writer) jsonQuery(n node) string {
	const exists, query, nullBehavior, falseBehavior = 0, 1, 0, 4
	operation, path := intOf(n, "op"), n.Field("path_spec")
	text := w.choose(n.Field("op"), "JSON_EXISTS(", "JSON_QUERY(", "JSON_VALUE(") + w.typed(n.Field("formatted_expr")) + ", "
	if path.Word != "CONST" || isImplicit(n.Field("formatted_expr")) || !n.Field("passing_values").IsNil() {
		return w.refuse("a SQL/JSON query with a computed path or with PASSING")
	}
	written, _ := w.constantValue(path)
	text += written
	implied := falseBehavior
	if operation != exists {
		implied, text = nullBehavior, text+w.jsonReturning(n, operation == query)
	}
	if operation == query {
		text += w.choose(n.Field("wrapper"), " WITHOUT WRAPPER", " WITHOUT WRAPPER", " WITH CONDITIONAL WRAPPER", " WITH UNCONDITIONAL WRAPPER") +
			when(n.Field("omit_quotes").IsTrue(), " OMIT QUOTES") + when(!n.Field("omit_quotes").IsTrue(), " KEEP QUOTES")
	}
	for _, event := range []string{"empty", "error"} {
		if behavior := n.Field("on_" + event); !behavior.IsNil() && intOf(behavior, "btype") != implied {
			word := w.choose(behavior.Field("btype"), " NULL", " ERROR", " EMPTY", " TRUE", " FALSE", " UNKNOWN", " EMPTY ARRAY", " EMPTY OBJECT", " DEFAULT ")
			if word == " DEFAULT " {
				word += w.bare(behavior.Field("expr"))
			}
			text += word + " ON " + strings.ToUpper(event)
		}
	}
	return text + ")"
}

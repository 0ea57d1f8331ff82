package deparse

import (
	"strings"

	"github.com/pgsift/pgsift/internal/catalog"
	"github.com/pgsift/pgsift/internal/value/types"
)

// typed prints an expression with any implicit cast that is at its top, as an argument needs to find its overload again.
func (w *writer) typed(n node) string {
	defer w.ascend()
	if !w.descend() {
		return ""
	}
	switch n.Word {
	case "":
		return joined(n.Items, ", ", w.typed)
	case "VAR":
		text, _ := w.variable(n, false)
		return text
	case "CONST":
		return w.constant(n, false)
	case "FUNCEXPR":
		return w.functionExpression(n)
	case "RELABELTYPE", "ARRAYCOERCEEXPR", "COERCETODOMAIN":
		return w.cast(n, int32(intOf(n, "resulttypmod")))
	case "COERCEVIAIO", "CONVERTROWTYPEEXPR":
		return w.cast(n, -1)
	case "COLLATEEXPR":
		return w.collate(n, w.typed)
	case "SUBSCRIPTINGREF":
		return w.subscript(n, w.typed)
	case "NAMEDARGEXPR":
		return w.quoteWord(n.Field("name")) + " => " + w.typed(n.Field("arg"))
	case "AGGREF":
		return w.aggregate(n)
	case "WINDOWFUNC":
		return w.windowCall(n)
	case "SUBLINK":
		return w.subquery(n)
	case "PARTITIONBOUNDSPEC":
		return w.partitionBound(n)
	}
	return w.operation(n)
}

// bare prints an expression as it was written: without the implicit casts at its top.
func (w *writer) bare(n node) string {
	switch {
	case n.Word == "":
		return joined(n.Items, ", ", w.bare)
	case n.Word == "COLLATEEXPR":
		return w.collate(n, w.bare)
	case n.Word == "SUBSCRIPTINGREF":
		return w.subscript(n, w.bare)
	case !isImplicit(n):
		return w.typed(n)
	case n.Word == "COERCETODOMAIN":
		return w.bare(castInput(n))
	}
	return w.operand(castInput(n), n, true, w.bare)
}

// operation prints the nodes that are written with operators or keywords.
func (w *writer) operation(n node) string {
	args := n.Field("args")
	switch n.Word {
	case "OPEXPR":
		if len(args.Items) == 1 {
			return w.enclose(w.operatorOf(n) + " " + w.operand(args.Item(0), n, true, w.typed))
		}
		return w.infix(n, w.operatorOf(n))
	case "DISTINCTEXPR":
		return w.infix(n, "IS DISTINCT FROM")
	case "SCALARARRAYOPEXPR":
		return w.quantified(n)
	case "BOOLEXPR":
		word := strings.ToUpper(n.Field("boolop").Word)
		return w.enclose(when(word == "NOT", "NOT ") + joined(args.Items, " "+word+" ", func(arg node) string {
			return w.operand(arg, n, false, w.bare)
		}))
	case "NULLTEST":
		return w.enclose(w.operand(n.Field("arg"), n, true, w.typed) + w.choose(n.Field("nulltesttype"), " IS NULL", " IS NOT NULL"))
	case "BOOLEANTEST":
		return w.enclose(w.operand(n.Field("arg"), n, true, w.bare) + " IS " +
			w.choose(n.Field("booltesttype"), "TRUE", "NOT TRUE", "FALSE", "NOT FALSE", "UNKNOWN", "NOT UNKNOWN"))
	case "ROWCOMPAREEXPR":
		return "(ROW(" + w.wholeRows(n.Field("largs"), w.typed) + ") " + w.rowOperator(n) + " ROW(" + w.wholeRows(n.Field("rargs"), w.typed) + "))"
	}
	return w.construct(n)
}

// construct prints the nodes that have their own brackets or keywords.
func (w *writer) construct(n node) string {
	args := n.Field("args")
	switch n.Word {
	case "NULLIFEXPR":
		return "NULLIF(" + w.typed(args) + ")"
	case "COALESCEEXPR":
		return "COALESCE(" + w.typed(args) + ")"
	case "MINMAXEXPR":
		return w.choose(n.Field("op"), "GREATEST(", "LEAST(") + w.typed(args) + ")"
	case "GROUPINGFUNC":
		return "GROUPING(" + w.typed(args) + ")"
	case "ARRAYEXPR":
		if n.Field("elements").IsNil() {
			return "ARRAY[]::" + w.modifiedType(w.typeOf(n), -1)
		}
		return "ARRAY[" + w.typed(n.Field("elements")) + "]"
	case "ROWEXPR":
		return w.row(n)
	case "CASEEXPR":
		return w.caseExpression(n)
	case "FIELDSELECT":
		return w.fieldSelection(n)
	case "SQLVALUEFUNCTION":
		return w.keywordValue(n)
	case "COERCETODOMAINVALUE":
		return "VALUE"
	case "SETTODEFAULT":
		return "DEFAULT"
	case "PARAM":
		return w.parameterReference(n)
	case "XMLEXPR":
		return w.xml(n)
	}
	return w.json(n)
}

func (w *writer) infix(n node, operator string) string {
	args := n.Field("args")
	return w.enclose(w.operand(args.Item(0), n, true, w.typed) + " " + operator + " " + w.operand(args.Item(1), n, false, w.typed))
}

func (w *writer) rowOperator(n node) string {
	return w.operatorName(oidAt(n.Field("opnos"), 0), w.typeOf(n.Field("largs").Item(0)), w.typeOf(n.Field("rargs").Item(0)))
}

func (w *writer) quantified(n node) string {
	value, array := n.Field("args").Item(0), n.Field("args").Item(1)
	arrayType := w.TypeForm(w.typeOf(array))
	for range maxDomainDepth {
		if base := arrayType.Typbasetype; base != 0 {
			arrayType = w.TypeForm(base)
		}
	}
	text := w.operand(value, n, true, w.typed) + " " + w.operatorName(oidOf(n, "opno"), w.typeOf(value), arrayType.Typelem)
	if n.Field("useOr").IsTrue() {
		text += " ANY ("
	} else {
		text += " ALL ("
	}
	text += w.operand(array, n, false, w.typed)
	// Without a cast, the grammar would compare with the subquery's rows.
	if array.Word == "SUBLINK" && intOf(array, "subLinkType") == scalarLink {
		source := valueOf(array)
		text += "::" + w.modifiedType(w.typeOf(array), modifierOf(source))
	}
	return w.enclose(text + ")")
}

// maxDomainDepth bounds domains over domains.
const maxDomainDepth = 100

// modifierOf returns the modifier of a column or a cast.
func modifierOf(n node) int32 {
	for _, field := range []string{"vartypmod", "consttypmod", "resulttypmod"} {
		if !n.Field(field).IsNil() {
			return int32(intOf(n, field))
		}
	}
	return -1
}

func (w *writer) cast(n node, modifier int32) string {
	input, target := castInput(n), w.typeOf(n)
	var text string
	// A literal under a length check was written with one cast, not two.
	if input.Word == "CONST" && w.typeOf(input) == target && modifierOf(input) == -1 {
		text, _ = w.constantValue(input)
	} else {
		text = w.enclose(w.operand(input, n, true, w.bare))
	}
	return text + "::" + w.modifiedType(target, modifier)
}

func (w *writer) collate(n node, show func(node) string) string {
	return w.enclose(w.operand(n.Field("arg"), n, true, show) + " COLLATE " + w.shortName(catalog.Collations, oidOf(n, "collOid")))
}

func (w *writer) subscript(n node, show func(node) string) string {
	if !n.Field("refassgnexpr").IsNil() {
		return w.refuse("an assignment to a part of an array")
	}
	container := n.Field("refexpr")
	text := show(container)
	if container.Word != "VAR" && container.Word != "FIELDSELECT" {
		text = "(" + text + ")"
	}
	lower := n.Field("reflowerindexpr")
	for i, upper := range n.Field("refupperindexpr").Items {
		text += "[" + when(i < len(lower.Items), w.bare(lower.Item(i))+":") + w.bare(upper) + "]"
	}
	return text
}

func (w *writer) caseExpression(n node) string {
	subject := n.Field("arg")
	text := when(!w.oneLine, w.line()) + "CASE" + w.indented(smallStep, func() string {
		return when(!subject.IsNil(), " "+w.typed(subject)) + joined(n.Field("args").Items, "", func(branch node) string {
			test := branch.Field("expr")
			// The stored test of a simple CASE compares a placeholder with what was written.
			if !subject.IsNil() && test.Word == "OPEXPR" {
				test = test.Field("args").Item(1)
			}
			return w.line() + "WHEN " + w.bare(test) + " THEN " + w.typed(branch.Field("result"))
		}) + w.line() + "ELSE " + w.typed(n.Field("defresult"))
	})
	return text + w.line() + "END"
}

// wholeRows prints a list in which t.* would be expanded, and so needs a cast.
func (w *writer) wholeRows(list node, show func(node) string) string {
	return joined(list.Items, ", ", func(n node) string { return w.wholeRow(n, show) })
}

func (w *writer) wholeRow(n node, show func(node) string) string {
	if n.Word != "VAR" {
		return show(n)
	}
	text, _ := w.variable(n, true)
	return text
}

// row prints a row constructor, whose type may have lost or gained columns since.
func (w *writer) row(n node) string {
	args, rowType := n.Field("args"), w.typeOf(n)
	text := ""
	if rowType == types.RecordOID {
		text = w.wholeRows(args, w.typed)
	} else {
		var fields []string
		for i, name := range w.fieldsOfType(rowType) {
			if name != "" && i < len(args.Items) {
				fields = append(fields, w.wholeRow(args.Item(i), w.typed))
			} else if name != "" {
				fields = append(fields, "NULL")
			}
		}
		text = strings.Join(fields, ", ")
	}
	if intOf(n, "row_format") == explicitCast {
		return "ROW(" + text + ")::" + w.modifiedType(rowType, -1)
	}
	return "ROW(" + text + ")"
}

func (w *writer) keywordValue(n node) string {
	word := w.choose(n.Field("op"), "CURRENT_DATE", "CURRENT_TIME", "CURRENT_TIME(", "CURRENT_TIMESTAMP", "CURRENT_TIMESTAMP(",
		"LOCALTIME", "LOCALTIME(", "LOCALTIMESTAMP", "LOCALTIMESTAMP(",
		"CURRENT_ROLE", "CURRENT_USER", "USER", "SESSION_USER", "CURRENT_CATALOG", "CURRENT_SCHEMA")
	return word + when(strings.HasSuffix(word, "("), itoa(intOf(n, "typmod"))+")")
}

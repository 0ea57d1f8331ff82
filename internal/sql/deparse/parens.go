package deparse

// enclose wraps an operation in the parentheses that the plain form always has.
func (w *writer) enclose(text string) string {
	if w.Pretty {
		return text
	}
	return "(" + text + ")"
}

// operand prints n within parent, with the parentheses that the pretty form needs there.
func (w *writer) operand(n, parent node, first bool, show func(node) string) string {
	if w.Pretty && !w.bindsTighter(n, parent, first) {
		return "(" + show(n) + ")"
	}
	return show(n)
}

// bindsTighter reports whether PostgreSQL trusts n, as an operand of parent, without parentheses.
func (w *writer) bindsTighter(n, parent node, first bool) bool {
	switch n.Word {
	case "VAR", "CONST", "PARAM", "COERCETODOMAINVALUE", "SUBSCRIPTINGREF", "CASEEXPR", "ARRAYEXPR", "ROWEXPR", "FUNCEXPR",
		"COALESCEEXPR", "MINMAXEXPR", "SQLVALUEFUNCTION", "XMLEXPR", "NULLIFEXPR", "AGGREF", "GROUPINGFUNC", "WINDOWFUNC",
		"JSONCONSTRUCTOREXPR", "JSONEXPR", "FIELDSELECT":
		return true
	case "COERCETODOMAIN", "RELABELTYPE", "COERCEVIAIO", "ARRAYCOERCEEXPR", "CONVERTROWTYPEEXPR":
		return w.bindsTighter(n.Field("arg"), n, true)
	case "OPEXPR":
		if parent.Word == "OPEXPR" {
			inner, outer := w.arithmeticLevel(n), w.arithmeticLevel(parent)
			return outer > 0 && (inner > outer || inner == outer && first)
		}
		return parent.Word == "BOOLEXPR"
	case "SUBLINK", "NULLTEST", "BOOLEANTEST", "DISTINCTEXPR", "JSONISPREDICATE":
		return parent.Word == "BOOLEXPR"
	case "BOOLEXPR":
		inner, outer := n.Field("boolop").Word, parent.Field("boolop").Word
		return outer == "or" || outer == "and" && inner != "or"
	}
	return false
}

// arithmeticLevel is 1 for infix + and -, 2 for *, / and %, and 0 for any other operator.
func (w *writer) arithmeticLevel(n node) int {
	if len(n.Field("args").Items) != 2 {
		return 0
	}
	switch w.operatorOf(n) {
	case "+", "-":
		return 1
	case "*", "/", "%":
		return 2
	}
	return 0
}

// readsAsCall reports whether an expression may stand without parentheses where the grammar wants a function call.
func readsAsCall(n node) bool {
	switch n.Word {
	case "FUNCEXPR":
		format := intOf(n, "funcformat")
		return format != explicitCast && format != implicitCast
	case "NULLIFEXPR", "COALESCEEXPR", "MINMAXEXPR", "SQLVALUEFUNCTION", "XMLEXPR", "JSONEXPR":
		return true
	}
	return false
}

// keyExpression parenthesises an expression in the key of an index or of a partitioned table.
func keyExpression(n node, text string) string {
	if readsAsCall(n) {
		return text
	}
	return "(" + text + ")"
}

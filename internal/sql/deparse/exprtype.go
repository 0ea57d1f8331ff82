package deparse

import "github.com/pgsift/pgsift/internal/value/types"

// resultFields names, for each kind of node, the fields with its type and its collation.
var resultFields = map[string][2]string{
	"VAR": {"vartype", "varcollid"}, "CONST": {"consttype", "constcollid"}, "PARAM": {"paramtype", "paramcollid"},
	"AGGREF": {"aggtype", "aggcollid"}, "WINDOWFUNC": {"wintype", "wincollid"}, "FUNCEXPR": {"funcresulttype", "funccollid"},
	"OPEXPR": {"opresulttype", "opcollid"}, "NULLIFEXPR": {"opresulttype", "opcollid"}, "SUBSCRIPTINGREF": {"refrestype", "refcollid"},
	"FIELDSELECT": {"resulttype", "resultcollid"}, "RELABELTYPE": {"resulttype", "resultcollid"},
	"COERCEVIAIO": {"resulttype", "resultcollid"}, "ARRAYCOERCEEXPR": {"resulttype", "resultcollid"},
	"COERCETODOMAIN": {"resulttype", "resultcollid"}, "CONVERTROWTYPEEXPR": {"resulttype"},
	"CASEEXPR": {"casetype", "casecollid"}, "ARRAYEXPR": {"array_typeid", "array_collid"}, "ROWEXPR": {"row_typeid"},
	"COALESCEEXPR": {"coalescetype", "coalescecollid"}, "MINMAXEXPR": {"minmaxtype", "minmaxcollid"},
	"SQLVALUEFUNCTION": {"type"}, "COERCETODOMAINVALUE": {"typeId", "collation"}, "CASETESTEXPR": {"typeId", "collation"},
}

// valueOf returns the node that gives a wrapper its value.
func valueOf(n node) node {
	for {
		switch {
		case n.Word == "NAMEDARGEXPR" || n.Word == "COLLATEEXPR":
			n = n.Field("arg")
		case n.Word == "SUBLINK" && intOf(n, "subLinkType") == scalarLink:
			n = firstTarget(n)
		default:
			return n
		}
	}
}

func firstTarget(link node) node {
	return link.Field("subselect").Field("targetList").Item(0).Field("expr")
}

// typeOf returns an expression's type.
func (w *writer) typeOf(n node) types.OID {
	n = valueOf(n)
	switch fields, listed := resultFields[n.Word]; {
	case n.Word == "SUBSCRIPTINGREF" && n.Field("refrestype").IsNil():
		// Before PostgreSQL 14 it is that of a slice, or of an element.
		if n.Field("reflowerindexpr").IsNil() && n.Field("refassgnexpr").IsNil() {
			return oidOf(n, "refelemtype")
		}
		return oidOf(n, "refcontainertype")
	case listed:
		return oidOf(n, fields[0])
	case n.Word == "SUBLINK" && intOf(n, "subLinkType") == arrayLink:
		element := w.typeOf(firstTarget(n))
		if array := w.TypeForm(element).Typarray; array != 0 {
			return array
		}
		return element
	case n.Word == "GROUPINGFUNC":
		return types.Int4OID
	case n.Word == "JSONCONSTRUCTOREXPR" || n.Word == "JSONEXPR":
		return oidOf(n.Field("returning"), "typid")
	case n.Word == "XMLEXPR":
		return xmlType(n)
	}
	return types.BoolOID
}

// collationOf returns the collation of an immutable expression, which has no subquery.
func collationOf(n node) types.OID {
	if n.Word == "COLLATEEXPR" {
		return oidOf(n, "collOid")
	}
	if n.Word == "JSONEXPR" {
		return oidOf(n, "collation")
	}
	if n.Word == "JSONCONSTRUCTOREXPR" {
		return collationOf(n.Field("coercion"))
	}
	return oidOf(n, resultFields[n.Word][1])
}

// The ways in which a call or a cast can have been written, beside as a plain call.
const (
	explicitCast = 1
	implicitCast = 2
	sqlSyntax    = 3
)

// formatFields names the field that says how a node that may be a cast was written.
var formatFields = map[string]string{
	"FUNCEXPR": "funcformat", "RELABELTYPE": "relabelformat", "COERCEVIAIO": "coerceformat",
	"ARRAYCOERCEEXPR": "coerceformat", "CONVERTROWTYPEEXPR": "convertformat", "COERCETODOMAIN": "coercionformat",
}

func isImplicit(n node) bool { return intOf(n, formatFields[n.Word]) == implicitCast }

// castInput returns what a cast converts.
func castInput(n node) node {
	if n.Word == "FUNCEXPR" {
		return n.Field("args").Item(0)
	}
	return n.Field("arg")
}

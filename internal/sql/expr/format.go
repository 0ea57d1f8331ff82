package expr

import (
	"math"
	"strconv"
	"strings"

	"github.com/pgsift/pgsift/internal/value/types"
	"github.com/pgsift/pgsift/memctx"
)

// Format returns e as SQL, in the manner of PostgreSQL's EXPLAIN.
func (e *Expr) Format(style *types.Style) string {
	f := formatter{style: style}
	f.expr(e)
	return f.String()
}

// Format returns the key as it would stand in ORDER BY.
func (k SortKey) Format(style *types.Style) string {
	text := k.Expr.Format(style)
	if k.Descending {
		text += " DESC"
	}
	switch {
	case k.NullsFirst == k.Descending:
		return text
	case k.NullsFirst:
		return text + " NULLS FIRST"
	}
	return text + " NULLS LAST"
}

type formatter struct {
	strings.Builder
	style *types.Style
}

func (f *formatter) list(open string, list []*Expr, separator, end string) {
	f.WriteString(open)
	for i, e := range list {
		if i > 0 {
			f.WriteString(separator)
		}
		f.expr(e)
	}
	f.WriteString(end)
}

var punctuation = map[Op][3]string{
	And: {"(", " AND ", ")"}, Or: {"(", " OR ", ")"}, Not: {"(NOT ", "", ")"},
	IsNull: {"(", "", " IS NULL)"}, IsNotNull: {"(", "", " IS NOT NULL)"},
	Coalesce: {"COALESCE(", ", ", ")"}, Greatest: {"GREATEST(", ", ", ")"}, Least: {"LEAST(", ", ", ")"},
	Grouping: {"GROUPING(", ", ", ")"}, Array: {"ARRAY[", ", ", "]"}, Stack: {"ARRAY[", ", ", "]"},
}

func (f *formatter) expr(e *Expr) {
	if e.Origin != nil {
		f.expr(e.Origin)
		return
	}
	switch e.Op {
	case Const:
		f.constant(e)
	case Column, Param:
		f.column(e)
	case Argument:
		f.WriteString("$" + strconv.Itoa(e.Slot+1))
	case Subquery:
		f.subquery(e)
	case Windowed:
		f.list(e.Over.Function.Name+"(", e.Args[:e.Over.Arguments], ", ", ") OVER (...)")
	case Let:
		f.list("(LET v"+strconv.Itoa(e.Slot+1)+" = ", e.Args, " IN ", ")")
	case Bound:
		f.WriteString("v" + strconv.Itoa(e.Slot+1))
	case Failure:
		f.WriteString("?")
	case Result:
		f.aggregate(e.Aggregate)
	case Function, SetCall:
		f.call(e)
	case Any:
		f.list("(", e.Args, " "+e.Call.Operator+" ANY (", "))")
	case All:
		f.list("(", e.Args, " "+e.Call.Operator+" ALL (", "))")
	case Case:
		f.WriteString("CASE")
		for i := 0; i+1 < len(e.Args); i += 2 {
			f.list(" WHEN ", e.Args[i:i+2], " THEN ", "")
		}
		f.list(" ELSE ", e.Args[len(e.Args)-1:], "", " END")
	case Subscript:
		f.expr(e.Args[0])
		f.list("[", e.Args[1:], "][", "]")
	case Slice:
		f.expr(e.Args[0])
		for i := 1; i < len(e.Args); i += 2 {
			f.list("[", e.Args[i:i+2], ":", "]")
		}
	case Relabel, ViaText, MapArray:
		if e.Strength == Explicit && e.Type == e.Args[0].Type {
			f.list("(", e.Args, "", " COLLATE "+types.QuoteIdentifier(e.Collation.Name())+")")
		} else {
			f.list("(", e.Args, "", ")::"+e.Type.SQLName(e.Modifier))
		}
	default:
		p := punctuation[e.Op]
		f.list(p[0], e.Args, p[1], p[2])
	}
}

func (f *formatter) column(e *Expr) {
	if e.Table != "" {
		f.WriteString(types.QuoteIdentifier(e.Table) + ".")
	}
	f.WriteString(types.QuoteIdentifier(e.Name))
}

func (f *formatter) subquery(e *Expr) {
	f.WriteString([]string{Scalar: "(", Exists: "EXISTS(", Some: "(ANY ", Collected: "ARRAY("}[e.Nested.Kind])
	if e.Nested.Test != nil {
		f.list("", []*Expr{e.Nested.Test}, "", " OF ")
	}
	f.WriteString(e.Nested.Query.Label() + ")")
}

func (f *formatter) call(e *Expr) {
	switch operator := e.Call.Operator; {
	case operator == "":
		f.list(e.Call.Function.Name+"(", e.Args, ", ", ")")
	case len(e.Args) == 1:
		f.list("("+operator+" ", e.Args, "", ")")
	default:
		f.list("(", e.Args, " "+operator+" ", ")")
	}
}

func (f *formatter) aggregate(a *Aggregate) {
	open := a.Function.Name + "("
	if a.Distinct {
		open += "DISTINCT "
	} else if len(a.Args) == 0 {
		open += "*"
	}
	f.list(open, a.Args, ", ", "")
	separator := " ORDER BY "
	for _, key := range a.Order {
		f.WriteString(separator + key.Format(f.style))
		separator = ", "
	}
	f.WriteString(")")
	if a.Filter != nil {
		f.list(" FILTER (WHERE ", []*Expr{a.Filter}, "", ")")
	}
}

// The bounds that a Slice has where none was written.
const (
	NoLowerBound = math.MinInt64
	NoUpperBound = math.MaxInt64
)

func (f *formatter) constant(e *Expr) {
	cast := "::" + e.Type.SQLName(e.Modifier)
	if e.Value.Null {
		f.WriteString("NULL" + cast)
		return
	}
	var text []byte
	printer, err := e.Type.Printer(f.style.ForResult())
	if err == nil {
		text, err = printer(nil, e.Value.Datum)
	}
	if err == nil {
		// The text is copied several times on its way into a line.
		const copies = 16
		var charge memctx.Charge
		charge, err = f.style.Pool.Charge(copies * len(text))
		defer charge.Release()
	}
	switch {
	case err != nil:
		f.WriteString("?" + cast)
	case e.Type.OID == types.BoolOID:
		f.WriteString([]string{"false", "true"}[e.Value.Word])
	case e.Type.OID == types.Int4OID && (e.Value.Word == NoLowerBound || e.Value.Word == NoUpperBound):
	case e.Type.OID == types.Int4OID && e.Value.Word >= 0:
		f.Write(text)
	default:
		f.WriteString("'" + strings.ReplaceAll(string(text), "'", "''") + "'" + cast)
	}
}

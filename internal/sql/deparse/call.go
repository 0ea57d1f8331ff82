package deparse

import (
	"slices"
	"strconv"
	"strings"

	"github.com/pgsift/pgsift/internal/format/version"
	"github.com/pgsift/pgsift/internal/value/types"
)

func (w *writer) functionExpression(n node) string {
	if w.widensIntegers && w.isWidenedInteger(n) {
		text, _ := w.constantText(castInput(n))
		return Literal(text) + "::" + w.typeName(w.typeOf(n))
	}
	switch intOf(n, "funcformat") {
	case explicitCast, implicitCast:
		modifier := int64(-1)
		if length := n.Field("args").Item(1); length.Word == "CONST" && w.typeOf(length) == types.Int4OID {
			text, _ := w.constantText(length)
			modifier, _ = strconv.ParseInt(text, 10, 32) // An int4 printed it.
		}
		return w.cast(n, int32(modifier))
	case sqlSyntax:
		if form := w.syntaxOf(n); form != "" {
			return w.fill(form, n)
		}
	}
	return w.call(n)
}

func (w *writer) call(n node) string {
	args := n.Field("args").Items
	return w.functionName(oidOf(n, "funcid"), args) + "(" + w.arguments(args, n.Field("funcvariadic").IsTrue()) + ")"
}

func (w *writer) arguments(args []node, variadic bool) string {
	position := 0
	return joined(args, ", ", func(arg node) string {
		position++
		return when(variadic && position == len(args), "VARIADIC ") + w.typed(arg)
	})
}

// syntaxForms has the standard's spellings of functions, by name and number of arguments.
// $N is an argument, ^N one that is an operand, and #N one that is a keyword.
var syntaxForms = map[string]string{
	"timezone/1": "(^1 AT LOCAL)", "timezone/2": "(^2 AT TIME ZONE ^1)",
	"overlaps/4": "(($1, $2) OVERLAPS ($3, $4))", "extract/2": "EXTRACT(#1 FROM $2)",
	"is_normalized/1": "(^1 IS NORMALIZED)", "is_normalized/2": "(^1 IS #2 NORMALIZED)",
	"normalize/1": "NORMALIZE($1)", "normalize/2": "NORMALIZE($1, #2)",
	"overlay/3": "OVERLAY($1 PLACING $2 FROM $3)", "overlay/4": "OVERLAY($1 PLACING $2 FROM $3 FOR $4)",
	"position/2": "POSITION(($2) IN ($1))", "pg_collation_for/1": "COLLATION FOR ($1)",
	"substring/2": "SUBSTRING($1 FROM $2)", "substring/3": "SUBSTRING($1 FROM $2 FOR $3)",
	"btrim/1": "TRIM(BOTH FROM $1)", "btrim/2": "TRIM(BOTH $2 FROM $1)",
	"ltrim/1": "TRIM(LEADING FROM $1)", "ltrim/2": "TRIM(LEADING $2 FROM $1)",
	"rtrim/1": "TRIM(TRAILING FROM $1)", "rtrim/2": "TRIM(TRAILING $2 FROM $1)",
	"system_user/0": "SYSTEM_USER", "xmlexists/2": "XMLEXISTS(($1) PASSING ($2))",
}

func (w *writer) syntaxOf(n node) string {
	switch f := w.function(oidOf(n, "funcid")); f.Signature {
	case "substring(text,text)":
		return ""
	case "substring(text,text,text)":
		return "SUBSTRING($1 SIMILAR $2 ESCAPE $3)"
	default:
		return syntaxForms[f.Name+"/"+itoa(len(n.Field("args").Items))]
	}
}

// fill puts a node's arguments into a form.
func (w *writer) fill(form string, n node) string {
	var text strings.Builder
	for {
		at := strings.IndexAny(form, "$^#")
		if at < 0 {
			return text.String() + form
		}
		text.WriteString(form[:at])
		switch arg := n.Field("args").Item(int(form[at+1] - '1')); form[at] {
		case '$':
			text.WriteString(w.bare(arg))
		case '^':
			text.WriteString(w.operand(arg, n, false, w.bare))
		default:
			word, _ := w.constantText(arg)
			if strings.HasPrefix(text.String(), "EXTRACT") && w.Release().Has(version.QuotedExtractFields) {
				word = w.quote(word)
			}
			text.WriteString(word)
		}
		form = form[at+2:]
	}
}

func (w *writer) filter(n node) string {
	condition := n.Field("aggfilter")
	return when(!condition.IsNil(), " FILTER (WHERE "+w.bare(condition)+")")
}

func (w *writer) aggregate(n node) string {
	targets, direct := n.Field("args"), n.Field("aggdirectargs")
	var args []node
	for _, target := range shownTargets(targets) {
		args = append(args, target.Field("expr"))
	}
	text := w.functionName(oidOf(n, "aggfnoid"), slices.Concat(direct.Items, args)) + "("
	order := w.sortKeys(n.Field("aggorder"), targets, false)
	switch {
	case n.Field("aggkind").Text() != "n":
		text += w.typed(direct) + ") WITHIN GROUP (ORDER BY " + order
	case n.Field("aggstar").IsTrue():
		text += "*"
	default:
		text += when(!n.Field("aggdistinct").IsNil(), "DISTINCT ") + w.arguments(args, n.Field("aggvariadic").IsTrue()) +
			when(order != "", " ORDER BY "+order)
	}
	return text + ")" + w.filter(n)
}

func (w *writer) windowCall(n node) string {
	args := n.Field("args")
	text := w.functionName(oidOf(n, "winfnoid"), args.Items) + "(" + when(n.Field("winstar").IsTrue(), "*") + w.typed(args) + ")" + w.filter(n)
	if w.scope == nil {
		return w.malformed()
	}
	for _, window := range w.scope.query.Field("windowClause").Items {
		switch {
		case intOf(window, "winref") != intOf(n, "winref"):
		case window.Field("name").IsNil():
			return text + " OVER " + w.window(window)
		default:
			return text + " OVER " + w.quoteWord(window.Field("name"))
		}
	}
	return w.malformed()
}

// frameWords has the words of a frame in order, by their bits. A word that starts with a space follows an offset.
var frameWords = []struct {
	bit          int
	word, offset string
}{
	{0x2, "RANGE", ""}, {0x4, "ROWS", ""}, {0x8, "GROUPS", ""}, {0x10, "BETWEEN", ""},
	{0x20, "UNBOUNDED PRECEDING", ""}, {0x200, "CURRENT ROW", ""}, {0x800, " PRECEDING", "startOffset"}, {0x2000, " FOLLOWING", "startOffset"},
	{0x10, "AND", ""},
	{0x110, "UNBOUNDED FOLLOWING", ""}, {0x410, "CURRENT ROW", ""}, {0x1010, " PRECEDING", "endOffset"}, {0x4010, " FOLLOWING", "endOffset"},
	{0x8000, "EXCLUDE CURRENT ROW", ""}, {0x10000, "EXCLUDE GROUP", ""}, {0x20000, "EXCLUDE TIES", ""},
}

func (w *writer) window(n node) string {
	const writtenFrame = 0x1
	targets := w.scope.query.Field("targetList")
	var parts []string
	if base := n.Field("refname"); !base.IsNil() {
		parts = append(parts, w.quoteWord(base))
	} else if keys := n.Field("partitionClause"); !keys.IsNil() {
		parts = append(parts, "PARTITION BY "+w.groupKeys(keys, targets))
	}
	if keys := n.Field("orderClause"); !keys.IsNil() && !n.Field("copiedOrder").IsTrue() {
		parts = append(parts, "ORDER BY "+w.sortKeys(keys, targets, false))
	}
	options := intOf(n, "frameOptions")
	for _, frame := range frameWords {
		if bits := frame.bit | writtenFrame; options&bits == bits {
			parts = append(parts, w.bare(n.Field(frame.offset))+frame.word)
		}
	}
	return "(" + strings.Join(parts, " ") + ")"
}

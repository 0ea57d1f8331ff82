package deparse

import (
	"strings"

	"github.com/pgsift/pgsift/internal/catalog"
	"github.com/pgsift/pgsift/internal/value/types"
)

// constantText returns what a constant's type prints for it.
func (w *writer) constantText(n node) (text string, null bool) {
	oid, stored, err := n.Constant()
	w.Fail(err)
	if stored == nil || types.OID(oid) == types.UnknownOID {
		return string(stored), stored == nil
	}
	t, value, err := w.DB.Constant(n)
	w.Fail(err)
	if err != nil {
		return "", true
	}
	show, err := t.Printer(w.Style.ForResult())
	w.Fail(err)
	if err != nil {
		return "", true
	}
	printed, err := show(nil, value.Datum)
	w.Fail(err)
	return string(printed), false
}

// constantValue returns a constant as a literal, and whether that alone would be read as another type.
func (w *writer) constantValue(n node) (text string, needsType bool) {
	text, null := w.constantText(n)
	switch oid := w.typeOf(n); {
	case null:
		return "NULL", true
	case oid == types.BoolOID && text == "t":
		return "true", false
	case oid == types.BoolOID:
		return "false", false
	case oid == types.Int4OID && !strings.HasPrefix(text, "-"):
		return text, false
	case oid == types.NumericOID && strings.Contains(text, ".") && text[0] != '-':
		return text, modifierOf(n) >= 0
	default:
		return Literal(text), oid != types.UnknownOID
	}
}

// constant prints a constant. Where a bare number would be a column's position, it must alwaysCast.
func (w *writer) constant(n node, alwaysCast bool) string {
	text, needsType := w.constantValue(n)
	if needsType || alwaysCast {
		text += "::" + w.modifiedType(w.typeOf(n), modifierOf(n))
	}
	return text + w.collateClause(collationOf(n), w.TypeForm(w.typeOf(n)).Typcollation)
}

// collateClause names a collation, unless it is the one that would apply anyway.
func (w *writer) collateClause(collation, implied types.OID) string {
	if collation == 0 || collation == implied {
		return ""
	}
	return " COLLATE " + w.shortName(catalog.Collations, collation)
}

func (w *writer) partitionBound(spec node) string {
	values := func(field string) string {
		return "(" + joined(spec.Field(field).Items, ", ", func(n node) string {
			if n.Word == "PARTITIONRANGEDATUM" {
				if kind := intOf(n, "kind"); kind != 0 {
					return when(kind < 0, "MINVALUE") + when(kind > 0, "MAXVALUE")
				}
				n = n.Field("value")
			}
			text, _ := w.constantValue(n)
			return text
		}) + ")"
	}
	if spec.Field("is_default").IsTrue() {
		return "DEFAULT"
	}
	switch spec.Field("strategy").Text() {
	case string(catalog.ByHash):
		return "FOR VALUES WITH (modulus " + spec.Field("modulus").Word + ", remainder " + spec.Field("remainder").Word + ")"
	case string(catalog.ByList):
		return "FOR VALUES IN " + values("listdatums")
	case string(catalog.ByRange):
		return "FOR VALUES FROM " + values("lowerdatums") + " TO " + values("upperdatums")
	}
	return w.malformed()
}

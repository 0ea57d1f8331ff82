package deparse

import "github.com/pgsift/pgsift/internal/value/types"

func (w *writer) fieldSelection(n node) string {
	row := n.Field("arg")
	text := w.typed(row)
	if row.Word != "SUBSCRIPTINGREF" && row.Word != "FIELDSELECT" {
		text = "(" + text + ")"
	}
	names := w.fieldsOf(row)
	if number := intOf(n, "fieldnum"); number >= 1 && number <= len(names) {
		return text + "." + w.quote(names[number-1])
	}
	return w.refuse("a field of a row of unknown shape")
}

func (w *writer) fieldsOfType(oid types.OID) []string {
	t, err := w.DB.Type(oid)
	w.Fail(err)
	if err != nil {
		return nil
	}
	return w.columnNames(w.relation(w.TypeForm(t.Base().OID).Typrelid))
}

// fieldsOf returns the names of a row's fields, or nil if they are unknown.
func (w *writer) fieldsOf(n node) (names []string) {
	defer w.ascend()
	switch {
	case !w.descend():
	case n.Word == "ROWEXPR" && !n.Field("colnames").IsNil():
		return texts(n.Field("colnames"))
	case n.Word == "VAR" && (w.typeOf(n) == types.RecordOID || intOf(n, "varattno") == 0):
		return w.fieldsOfColumn(n)
	case w.typeOf(n) != types.RecordOID:
		return w.fieldsOfType(w.typeOf(n))
	case n.Word == "FUNCEXPR":
		for _, output := range w.function(oidOf(n, "funcid")).Outputs {
			names = append(names, output.Name)
		}
	}
	return names
}

// fieldsOfColumn looks for the expression that makes a subquery's column of rows.
func (w *writer) fieldsOfColumn(v node) []string {
	s, t, number := w.locate(v)
	if number == 0 {
		return t.own
	}
	source := t.Field("subquery")
	if t.kind == cteEntry {
		s = s.up(intOf(t.node, "ctelevelsup"))
		if s == nil {
			return nil
		}
		for _, cte := range s.query.Field("cteList").Items {
			if cte.Field("ctename").Word == t.Field("ctename").Word {
				source = cte.Field("ctequery")
			}
		}
	}
	if source.IsNil() {
		return nil
	}
	defer func(current *scope) { w.scope = current }(w.scope)
	w.scope, source = s, w.ungroup(source)
	w.enterQuery(source, heading{})
	return w.fieldsOf(source.Field("targetList").Item(number - 1).Field("expr"))
}

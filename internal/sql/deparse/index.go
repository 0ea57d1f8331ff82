package deparse

import (
	"slices"
	"strings"

	"github.com/pgsift/pgsift/internal/catalog"
	"github.com/pgsift/pgsift/internal/value/types"
)

// keyColumn is a column or an expression in the key of an index or of a partitioned table.
type keyColumn struct {
	text           string
	typ, collation types.OID
}

// keyColumn prints a column of a table by its number, or else an expression.
func (w *writer) keyColumn(table *catalog.Relation, number int, expression node) keyColumn {
	if number == 0 {
		return keyColumn{keyExpression(expression, w.bare(expression)), w.typeOf(expression), collationOf(expression)}
	}
	column := w.column(table, number)
	return keyColumn{w.quote(column.Name), column.Type.OID, column.Collation}
}

// classClause names an operator class, unless it is the one that a key of some type would get anyway.
func (w *writer) classClause(class, keyType types.OID) string {
	if keyType != 0 && w.isDefaultClass(w.OperatorClassRow(class), keyType) {
		return ""
	}
	return " " + w.shortName(catalog.OperatorClasses, class)
}

// isDefaultClass reports whether a class that accepts a type beats the other default classes that do.
func (w *writer) isDefaultClass(class *catalog.Row, keyType types.OID) bool {
	t, err := w.DB.Type(keyType)
	w.Fail(err)
	if err != nil || !class.Bool("opcdefault") {
		return false
	}
	t = t.Base()
	fitness := func(input types.OID) int {
		if input == t.OID {
			return 2
		}
		if row := w.TypeForm(input); row.Typispreferred && row.Typcategory == t.Category {
			return 1
		}
		return 0
	}
	casts, err := w.DB.CastsFrom(t.OID)
	w.Fail(err)
	accepted := []types.OID{t.OID}
	for target, cast := range casts {
		if cast.Method == 'b' && cast.Context == 'i' {
			accepted = append(accepted, target)
		}
	}
	own := class.OID("opcintype")
	return !slices.ContainsFunc(accepted, func(input types.OID) bool {
		return input != own && fitness(input) >= fitness(own) && slices.ContainsFunc(w.OperatorClassesFor(input), func(rival *catalog.Row) bool {
			return rival.Bool("opcdefault") && rival.OID("opcmethod") == class.OID("opcmethod")
		})
	})
}

// options prints storage parameters, each stored as name=value.
func (w *writer) options(stored []string) string {
	return joined(stored, ", ", func(option string) string {
		name, value, _ := strings.Cut(option, "=")
		if w.quote(value) != value {
			value = Literal(value)
		}
		return w.quote(name) + "=" + value
	})
}

// indexParts is an index's definition, in the pieces that CREATE INDEX and constraints put together.
type indexParts struct {
	*catalog.Index
	// columns has the keys and then the included columns. modifiers has what follows each key.
	columns          []keyColumn
	modifiers        []string
	nullsNotDistinct bool
	predicate        string
}

// indexParts returns nil if there is no such index.
func (w *writer) indexParts(oid types.OID) *indexParts {
	index, err := w.DB.Index(oid)
	w.Fail(err)
	if index == nil {
		return nil
	}
	trees, err := index.Trees()
	row := w.FindIndexForm(oid)
	w.Fail(err)
	if w.Failed() {
		return nil
	}
	w.enterTable(index.Table)
	parts := &indexParts{Index: index, nullsNotDistinct: row.Indnullsnotdistinct, predicate: w.bare(trees.Predicate)}
	for i, number := range row.Vector("indkey", 2) {
		var expression node
		if i < len(trees.Expressions) {
			expression = trees.Expressions[i]
		}
		parts.columns = append(parts.columns, w.keyColumn(index.Table, int(number), expression))
	}
	classOptions := map[int][]string{}
	for _, attribute := range w.AttributesOf(oid) {
		classOptions[attribute.Attnum-1] = attribute.Texts("attoptions")
	}
	collations := row.Vector("indcollation", 4)
	for i, key := range index.Keys {
		text := w.collateClause(types.OID(collations[i]), parts.columns[i].collation)
		if options := classOptions[i]; options != nil {
			text += w.classClause(key.Class.OID, 0) + " (" + w.options(options) + ")"
		} else {
			text += w.classClause(key.Class.OID, parts.columns[i].typ)
		}
		parts.modifiers = append(parts.modifiers, text+direction(key.Descending, key.NullsFirst))
	}
	return parts
}

func direction(descending, nullsFirst bool) string {
	return when(descending, " DESC") + when(nullsFirst && !descending, " NULLS FIRST") + when(descending && !nullsFirst, " NULLS LAST")
}

func (p *indexParts) included() string {
	included := p.columns[len(p.modifiers):]
	return when(len(included) > 0, " INCLUDE ("+joined(included, ", ", func(c keyColumn) string { return c.text })+")")
}

// indexBody prints from USING to the storage parameters.
func (w *writer) indexBody(p *indexParts) string {
	keys := make([]string, len(p.modifiers))
	for i := range keys {
		keys[i] = p.columns[i].text + p.modifiers[i]
	}
	options := w.options(w.ClassForm(p.OID).Texts("reloptions"))
	return "USING " + w.quote(w.AccessMethodName(p.Method)) + " (" + strings.Join(keys, ", ") + ")" + p.included() +
		when(p.nullsNotDistinct, " NULLS NOT DISTINCT") + when(options != "", " WITH ("+options+")")
}

// IndexDefinition is pg_get_indexdef: the whole command if column is 0, and otherwise that column alone.
func (p Printer) IndexDefinition(index types.OID, column int) (string, error) {
	return p.run(func(w *writer) string {
		parts := w.indexParts(index)
		switch {
		case parts == nil:
			return w.absent()
		case column < 0 || column > len(parts.columns):
			return ""
		case column > 0:
			return parts.columns[column-1].text
		}
		return "CREATE " + when(parts.Unique, "UNIQUE ") + "INDEX " + w.quote(parts.Name) + " ON " +
			when(parts.Kind == catalog.PartitionedIndex, "ONLY ") + w.subjectName(parts.Table.OID) + " " + w.indexBody(parts) +
			when(parts.Partial, " WHERE "+parts.predicate)
	})
}

// StatisticsDefinition is pg_get_statisticsobjdef.
func (p Printer) StatisticsDefinition(oid types.OID) (string, error) {
	return p.statistics(oid, func(w *writer, object *catalog.Row, keys []string) string {
		var kinds []string
		for _, kind := range []struct {
			letter int64
			name   string
		}{{'d', "ndistinct"}, {'f', "dependencies"}, {'m', "mcv"}} {
			if slices.Contains(object.Words("stxkind", types.CharOID), kind.letter) {
				kinds = append(kinds, kind.name)
			}
		}
		return "CREATE STATISTICS " + w.qualifiedName(catalog.StatisticsObjects, object) +
			when(len(kinds) < 3 && len(keys) > 1, " ("+strings.Join(kinds, ", ")+")") +
			" ON " + strings.Join(keys, ", ") + " FROM " + w.shortName(catalog.Relations, object.OID("stxrelid"))
	})
}

// StatisticsColumns is pg_get_statisticsobjdef_columns.
func (p Printer) StatisticsColumns(oid types.OID) (string, error) {
	return p.statistics(oid, func(_ *writer, _ *catalog.Row, keys []string) string { return strings.Join(keys, ", ") })
}

func (p Printer) statistics(oid types.OID, show func(w *writer, object *catalog.Row, keys []string) string) (string, error) {
	return p.run(func(w *writer) string {
		object := w.FindStatisticsObject(oid)
		if object == nil {
			return w.absent()
		}
		table := w.relation(object.OID("stxrelid"))
		w.enterTable(table)
		w.Pretty, w.oneLine = true, true
		var keys []string
		for _, number := range object.Vector("stxkeys", 2) {
			keys = append(keys, w.quote(w.column(table, int(number)).Name))
		}
		for _, expression := range object.Tree("stxexprs").Items {
			keys = append(keys, keyExpression(expression, w.bare(expression)))
		}
		return show(w, object, keys)
	})
}

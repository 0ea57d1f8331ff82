package deparse

import (
	"cmp"
	"slices"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/catalog"
	"github.com/pgsift/pgsift/internal/format/version"
)

// The kinds of entry in a query's range table.
const (
	relationEntry = 0
	subqueryEntry = 1
	joinEntry     = 2
	functionEntry = 3
	valuesEntry   = 5
	cteEntry      = 6
	groupEntry    = 9
)

// maxName is the most bytes that a name has.
const maxName = 63

// scope is the tables of one query. Their names differ from each other and from
// those of the queries around, so that a qualified column means one thing.
type scope struct {
	outer  *scope
	query  node
	tables []*table
	// qualify is set if columns are written with their tables' names.
	qualify bool
	// merged has the names of USING columns that no table's name can qualify, and that no other column may have.
	merged []string
	heading
}

// table is an entry of a range table, with the names that it is printed under.
type table struct {
	node
	kind int
	// name is "" for a join without an alias.
	name string
	// own has the columns' names without any alias, and columns those to use. A dropped column has "".
	own, columns []string
	// joinedBy has the names in the USING clauses above the table.
	joinedBy []string
	// join is a join's node in the FROM clause.
	join node
}

func (s *scope) isTaken(name string) bool {
	for ; s != nil; s = s.outer {
		if slices.ContainsFunc(s.tables, func(t *table) bool { return t.name == name }) {
			return true
		}
	}
	return false
}

// numbered returns name, with the first suffix that makes it free.
func (w *writer) numbered(name string, isTaken func(string) bool) string {
	free := name
	for n := 1; isTaken(free) && !w.Failed(); n++ {
		suffix := "_" + itoa(n)
		keep := min(len(name), maxName-len(suffix))
		if keep < len(name) && name[keep] >= 0x80 {
			w.refuse("a second name like %q", name)
		}
		free = name[:keep] + suffix
	}
	return free
}

// enterTable makes a relation's columns the ones that an expression refers to.
func (w *writer) enterTable(relation *catalog.Relation) {
	if relation != nil {
		names := w.columnNames(relation)
		w.scope = &scope{tables: []*table{{name: relation.Name, own: names, columns: names}}}
	}
}

func texts(list node) []string {
	words := make([]string, len(list.Items))
	for i, item := range list.Items {
		words[i] = item.Text()
	}
	return words
}

// enterQuery names the tables and columns of a query, and makes it the current scope.
func (w *writer) enterQuery(query node, h heading) {
	s := &scope{outer: w.scope, query: query, heading: h}
	w.scope = s
	visible := 0
	for _, entry := range query.Field("rtable").Items {
		t := &table{node: entry, kind: intOf(entry, "rtekind"), own: texts(entry.Field("eref").Field("colnames"))}
		name := when(t.kind != joinEntry, entry.Field("eref").Field("aliasname").Text())
		if t.kind == relationEntry {
			if relation := w.relation(oidOf(entry, "relid")); relation != nil {
				name, t.own = relation.Name, w.columnNames(relation)
			}
		}
		w.forgetLostColumns(t)
		name = cmp.Or(entry.Field("alias").Field("aliasname").Text(), name)
		if name != "" {
			t.name = w.numbered(name, s.isTaken)
		}
		if t.kind != groupEntry {
			visible++
		}
		t.columns = make([]string, len(t.own))
		s.tables = append(s.tables, t)
	}
	s.qualify = s.outer != nil || visible != 1
	exclusive := slices.ContainsFunc(s.tables, (*table).hasComputedMerge)
	for _, item := range query.Field("jointree").Field("fromlist").Items {
		w.nameUsingColumns(item, nil, exclusive)
	}
	for _, t := range s.tables {
		w.nameColumns(t)
	}
}

// hasComputedMerge reports whether a nameless join has a USING column that is not simply one side's.
func (t *table) hasComputedMerge() bool {
	if t.kind != joinEntry || t.name != "" {
		return false
	}
	return slices.ContainsFunc(t.Field("joinaliasvars").Items, func(source node) bool { return !source.IsNil() && source.Word != "VAR" })
}

// table returns an entry of a scope by its number from 1, or fails and returns a blank one.
func (w *writer) table(s *scope, number int) *table {
	if s == nil || number < 1 || number > len(s.tables) {
		w.malformed()
		return &table{}
	}
	return s.tables[number-1]
}

func (w *writer) tableOf(item node) *table { return w.table(w.scope, intOf(item, "rtindex")) }

// freeColumnName picks a name for a table's column, by its position from 0.
func (w *writer) freeColumnName(t *table, position int, own string) string {
	return w.numbered(cmp.Or(t.Field("alias").Field("colnames").Item(position).Text(), own), func(name string) bool {
		return slices.Contains(t.columns, name) || slices.Contains(t.joinedBy, name) || slices.Contains(w.scope.merged, name)
	})
}

// sides visits the input columns of each of a join's columns. The USING ones come first, and have two.
func (w *writer) sides(join node, visit func(position int, input *string)) {
	t := w.tableOf(join)
	each := func(side *table, position, number int) {
		if number >= 1 && number <= len(side.columns) && position >= 0 && position < len(t.columns) {
			visit(position, &side.columns[number-1])
		}
	}
	if t.Field("joinmergedcols").IsNil() {
		w.sidesByVariables(join, each)
		return
	}
	merged, left := intOf(t.node, "joinmergedcols"), t.Field("joinleftcols").Items
	for i, number := range left {
		each(w.tableOf(join.Field("larg")), i, int(number.Int()))
	}
	for i, number := range t.Field("joinrightcols").Items {
		if i >= merged {
			i += len(left) - merged
		}
		each(w.tableOf(join.Field("rarg")), i, int(number.Int()))
	}
}

// sidesByVariables is for a join from before PostgreSQL 13, which does not list its inputs' columns.
func (w *writer) sidesByVariables(join node, each func(side *table, position, number int)) {
	using := texts(join.Field("usingClause"))
	for _, input := range []node{join.Field("larg"), join.Field("rarg")} {
		side := w.tableOf(input)
		for i, source := range w.tableOf(join).Field("joinaliasvars").Items {
			if i < len(using) {
				each(side, i, 1+slices.Index(texts(side.Field("eref").Field("colnames")), using[i]))
			} else if intOf(source, "varno") == intOf(input, "rtindex") {
				each(side, i, intOf(source, "varattno"))
			}
		}
	}
}

// nameUsingColumns gives each USING column one name in the join and in both of its inputs, even if those were renamed since.
func (w *writer) nameUsingColumns(item node, above []string, exclusive bool) {
	t := w.tableOf(item)
	t.joinedBy = above
	if item.Word != "JOINEXPR" {
		return
	}
	t.join = item
	using := texts(item.Field("usingClause"))
	if len(using) > len(t.columns) {
		w.malformed()
		return
	}
	for i, name := range using {
		if t.columns[i] == "" {
			t.columns[i] = w.freeColumnName(t, i, name)
			if exclusive {
				w.scope.merged = append(w.scope.merged, t.columns[i])
			}
		}
	}
	w.sides(item, func(position int, input *string) {
		if t.columns[position] != "" && (t.name == "" || position < len(using)) {
			*input = t.columns[position]
		}
	})
	above = slices.Concat(above, t.columns[:len(using)])
	w.nameUsingColumns(item.Field("larg"), above, exclusive)
	w.nameUsingColumns(item.Field("rarg"), above, exclusive)
}

// nameColumns names the columns that no USING clause has. A join's inputs come before it in the range table.
func (w *writer) nameColumns(t *table) {
	if !t.join.IsNil() {
		clear(t.own)
		w.sides(t.join, func(position int, input *string) { t.own[position] = cmp.Or(t.own[position], *input) })
		if t.name == "" {
			copy(t.columns, t.own)
			return
		}
	}
	for i, own := range t.own {
		if own != "" && t.columns[i] == "" {
			t.columns[i] = w.freeColumnName(t, i, own)
		}
	}
}

// hasGrown reports whether a relation has gained columns since the query was stored.
func (t *table) hasGrown() bool { return len(t.own) > len(t.Field("eref").Field("colnames").Items) }

// up returns the scope that is some queries further out, or nil.
func (s *scope) up(levels int) *scope {
	for ; levels > 0 && s != nil; levels-- {
		s = s.outer
	}
	return s
}

// locate follows a column through nameless joins, and returns its scope, its table and its number.
func (w *writer) locate(v node) (s *scope, t *table, number int) {
	s = w.scope
	for range maxDepth {
		s = s.up(intOf(v, "varlevelsup"))
		if intOf(v, "varnosyn") > 0 {
			t, number = w.table(s, intOf(v, "varnosyn")), intOf(v, "varattnosyn")
		} else {
			t, number = w.table(s, intOf(v, "varno")), intOf(v, "varattno")
		}
		v = t.Field("joinaliasvars").Item(number - 1)
		if t.name != "" || v.Word != "VAR" {
			return s, t, number
		}
	}
	w.malformed()
	return s, t, number
}

var systemColumns = []string{"ctid", "xmin", "cmin", "xmax", "cmax", "tableoid"}

// variable prints a column, and returns its name too. A whole row gets a cast where it would be expanded.
func (w *writer) variable(v node, expandable bool) (text, name string) {
	if w.scope == nil {
		w.Fail(sqlstate.Errorf(sqlstate.InvalidParameterValue, "expression contains variables"))
		return "", ""
	}
	if w.scope.query.IsNil() && intOf(v, "varno") > len(w.scope.tables) {
		w.Fail(sqlstate.Errorf(sqlstate.InvalidParameterValue, "expression contains variables of more than one relation"))
	}
	_, t, number := w.locate(v)
	switch {
	case intOf(v, "varreturningtype") != 0:
		return w.refuse("OLD or NEW in RETURNING"), ""
	case number == 0:
		return w.quote(t.name) + ".*" + when(expandable, "::"+w.modifiedType(w.typeOf(v), -1)), ""
	case number == version.OIDColumn:
		name = "oid"
	case number < 0 && number >= -len(systemColumns):
		name = systemColumns[-number-1]
	case number > 0 && number <= len(t.columns) && t.columns[number-1] != "":
		name = t.columns[number-1]
	case number > 0 && number <= len(t.columns):
		// PostgreSQL 14 lets a type lose a field that a view reads from a function.
		name = "?dropped?column?"
	default:
		return w.malformed(), ""
	}
	return when(t.name != "" && w.scope.qualify, w.quote(t.name)+".") + w.quote(name), name
}

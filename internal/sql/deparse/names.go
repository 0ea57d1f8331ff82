package deparse

import (
	"slices"
	"strings"

	"github.com/pgsift/pgsift/internal/catalog"
	"github.com/pgsift/pgsift/internal/value/types"
)

// quote returns a name as the cluster's release would write it.
func (w *writer) quote(name string) string {
	return types.QuoteIdentifierIn(w.Release(), name)
}

func (w *writer) quoteWord(n node) string { return w.quote(n.Text()) }

// Literal quotes text as a string constant, for standard_conforming_strings = on.
func Literal(text string) string { return "'" + strings.ReplaceAll(text, "'", "''") + "'" }

func (w *writer) inSchema(schema types.OID, name string) string {
	prefix, err := w.DB.SchemaName(schema)
	w.Fail(err)
	return w.quote(prefix) + "." + name
}

func (w *writer) qualifiedName(kind catalog.ObjectKind, object *catalog.Row) string {
	return w.inSchema(kind.SchemaOf(object), w.quote(kind.NameOf(object)))
}

// shortName returns an object's name, with its schema if the search path would not find it.
func (w *writer) shortName(kind catalog.ObjectKind, oid types.OID) string {
	object := w.Get(kind.Catalog, oid)
	if kind.IsVisible(object, w.Path) {
		return w.quote(kind.NameOf(object))
	}
	return w.qualifiedName(kind, object)
}

// subjectName names the table that a definition is about. Only the pretty form relies on the search path.
func (w *writer) subjectName(table types.OID) string {
	if w.Pretty {
		return w.shortName(catalog.Relations, table)
	}
	return w.qualifiedName(catalog.Relations, w.ClassForm(table).Row)
}

// relation returns a relation that must exist, or fails and returns nil.
func (w *writer) relation(oid types.OID) *catalog.Relation {
	relation, err := w.DB.Relation(oid)
	w.Fail(err)
	if relation == nil {
		w.malformed()
	}
	return relation
}

func (w *writer) columns(relation *catalog.Relation) []*catalog.Column {
	if relation == nil {
		return nil
	}
	columns, err := relation.Columns()
	w.Fail(err)
	return columns
}

// columnNames returns a relation's columns by number less one, with "" for dropped ones.
func (w *writer) columnNames(relation *catalog.Relation) []string {
	names := []string{}
	for _, c := range w.columns(relation) {
		names = append(names, when(c.Type != nil, c.Name))
	}
	return names
}

// column returns a user's column, or fails and returns a blank one.
func (w *writer) column(relation *catalog.Relation, number int) *catalog.Column {
	if columns := w.columns(relation); number >= 1 && number <= len(columns) && columns[number-1].Type != nil {
		return columns[number-1]
	}
	w.malformed()
	return &catalog.Column{Type: &types.Type{}}
}

// FormatType is format_type. A nil modifier differs from -1 in the names of character and bit.
func (p Printer) FormatType(oid types.OID, modifier *int32) (string, error) {
	return p.run(func(w *writer) string {
		switch {
		case oid == 0:
			return "-"
		case w.FindTypeForm(oid) == nil:
			return "???"
		case modifier == nil:
			return w.typeName(oid)
		}
		return w.modifiedType(oid, *modifier)
	})
}

// typeName names a type whatever its modifier, as in a function's signature.
func (w *writer) typeName(oid types.OID) string {
	return w.spellType(oid, func(t *types.Type) string { return t.String() })
}

func (w *writer) modifiedType(oid types.OID, modifier int32) string {
	return w.spellType(oid, func(t *types.Type) string {
		switch t.OID {
		case types.BoolOID, types.Int2OID, types.Int4OID, types.Int8OID, types.Float4OID, types.Float8OID:
			return t.String()
		}
		if modifier >= 0 && t.Kind == types.Opaque && w.TypeForm(t.OID).Typmodout != 0 {
			return w.refuse("a modifier of type %s", t.Name)
		}
		return t.SQLName(modifier)
	})
}

func (w *writer) spellType(oid types.OID, spell func(*types.Type) string) string {
	row, brackets := w.TypeForm(oid), ""
	if row.Typelem != 0 && row.Typlen == types.VarlenaLength && row.Typstorage != 'p' {
		oid, brackets = row.Typelem, "[]"
	}
	t, err := w.DB.Type(oid)
	w.Fail(err)
	if err != nil {
		return ""
	}
	name := spell(t)
	// The standard's names, such as integer, are keywords that need no schema.
	if modifier, ordinary := strings.CutPrefix(name, types.QuoteIdentifier(t.Name)); ordinary && (modifier == "" || modifier[0] == '(') {
		name = w.shortName(catalog.Types, oid) + modifier
	}
	return name + brackets
}

// overload is a function or operator that a name could mean.
type overload struct {
	oid, schema types.OID
	args        []*types.Type
	optional    int
}

// findsAlone reports whether a bare name, with arguments of some types, would find chosen among its namesakes.
func (w *writer) findsAlone(chosen overload, namesakes []overload, actual []types.OID) bool {
	rank := w.Path.Rank(chosen.schema)
	takesExactly := func(o overload) bool {
		n := len(actual)
		return n <= len(o.args) && n >= len(o.args)-o.optional &&
			slices.EqualFunc(o.args[:n], actual, func(t *types.Type, oid types.OID) bool { return t.OID == oid })
	}
	return rank < len(w.Path) && !slices.ContainsFunc(namesakes, func(rival overload) bool {
		rivalRank := w.Path.Rank(rival.schema)
		switch {
		case rival.oid == chosen.oid || rivalRank == len(w.Path):
			return false
		case takesExactly(rival):
			return !takesExactly(chosen) || rivalRank <= rank
		}
		return rivalRank < rank && slices.Equal(rival.args, chosen.args)
	})
}

func (w *writer) function(oid types.OID) *catalog.Function {
	f, err := w.DB.Function(oid)
	w.Fail(err)
	if err != nil {
		return &catalog.Function{Result: &types.Type{}}
	}
	return f
}

func (w *writer) typesOf(args []node) []types.OID {
	actual := make([]types.OID, len(args))
	for i, arg := range args {
		actual[i] = w.typeOf(arg)
	}
	return actual
}

func (w *writer) functionName(oid types.OID, args []node) string {
	describe := func(f *catalog.Function) overload { return overload{f.OID, f.Schema, f.Args, len(f.Defaults)} }
	chosen := w.function(oid)
	functions, err := w.DB.FunctionsNamed(chosen.Name)
	w.Fail(err)
	if w.Failed() {
		return ""
	}
	var namesakes []overload
	// Arguments that are passed by name may be in any order, so their types prove nothing.
	if !slices.ContainsFunc(args, func(arg node) bool { return arg.Word == "NAMEDARGEXPR" }) {
		for _, f := range functions {
			namesakes = append(namesakes, describe(f))
		}
	}
	if w.findsAlone(describe(chosen), namesakes, w.typesOf(args)) {
		return w.quote(chosen.Name)
	}
	return w.inSchema(chosen.Schema, w.quote(chosen.Name))
}

func (w *writer) operatorName(oid types.OID, actual ...types.OID) string {
	name := w.OperatorName(oid)
	operators, err := w.DB.OperatorsNamed(name)
	w.Fail(err)
	var chosen overload
	var namesakes []overload
	for _, o := range operators {
		namesakes = append(namesakes, overload{oid: o.OID, schema: o.Schema, args: o.Args})
		if o.OID == oid {
			chosen = namesakes[len(namesakes)-1]
		}
	}
	if w.findsAlone(chosen, namesakes, actual) {
		return name
	}
	return "OPERATOR(" + w.inSchema(chosen.schema, name) + ")"
}

// operatorOf names the operator of a node that has one, with its args.
func (w *writer) operatorOf(n node) string {
	return w.operatorName(oidOf(n, "opno"), w.typesOf(n.Field("args").Items)...)
}

package bind

import (
	"slices"
	"strings"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/catalog"
	"github.com/pgsift/pgsift/internal/value/types"
)

// namedKind describes a reg* type whose objects live in schemas, other than relations and types.
type namedKind struct {
	catalog.ObjectKind
	noun, nameColumn string
	// overloaded is set if a bare name must be the only one of its kind, and signed if argument types follow the name.
	overloaded, signed bool
}

var namedKinds = map[types.OID]namedKind{
	types.RegProcOID:       {ObjectKind: catalog.Functions, noun: "function", nameColumn: "proname", overloaded: true},
	types.RegProcedureOID:  {ObjectKind: catalog.Functions, noun: "function", nameColumn: "proname", signed: true},
	types.RegOperOID:       {ObjectKind: catalog.Operators, noun: "operator", nameColumn: "oprname", overloaded: true},
	types.RegOperatorOID:   {ObjectKind: catalog.Operators, noun: "operator", nameColumn: "oprname", signed: true},
	types.RegCollationOID:  {ObjectKind: catalog.Collations, noun: "collation", nameColumn: "collname"},
	types.RegConfigOID:     {ObjectKind: catalog.SearchConfigs, noun: "text search configuration", nameColumn: "cfgname"},
	types.RegDictionaryOID: {ObjectKind: catalog.SearchDicts, noun: "text search dictionary", nameColumn: "dictname"},
}

func (k namedKind) isOperator() bool { return k.Catalog == catalog.Operators.Catalog }

// arguments returns a function's or an operator's argument types. A prefix operator's first is 0.
func (k namedKind) arguments(object *catalog.Row) (list []types.OID) {
	if k.isOperator() {
		return []types.OID{object.OID("oprleft"), object.OID("oprright")}
	}
	for _, oid := range object.Words("proargtypes", types.OidOID) {
		list = append(list, types.OID(oid))
	}
	return list
}

// visible returns the objects that a bare name finds under a path.
func (k namedKind) visible(r *catalog.Reader, path catalog.Path, name string) []*catalog.Row {
	return slices.DeleteFunc(slices.Clone(r.Named(k.Catalog, k.nameColumn, name)), func(object *catalog.Row) bool { return !k.IsVisible(object, path) })
}

func (o ObjectNames) schemaObjectName(k namedKind, oid types.OID) (string, error) {
	r := &catalog.Reader{DB: o.DB}
	object := r.Find(k.Catalog, "oid", oid)
	if object == nil {
		return "", r.Err()
	}
	name := k.NameOf(object)
	found := k.IsVisible(object, o.Path) && (!k.overloaded || len(k.visible(r, o.Path, name)) == 1)
	if !k.isOperator() {
		name = o.quote(name)
	}
	name, err := o.qualify(k.SchemaOf(object), name, found)
	r.Fail(err)
	if k.signed {
		var list []string
		for _, argument := range k.arguments(object) {
			written := "NONE"
			if argument != 0 {
				written, err = o.typeName(argument)
				r.Fail(err)
			}
			list = append(list, written)
		}
		name += "(" + strings.Join(list, ",") + ")"
	}
	return name, r.Err()
}

func (b *binder) resolveSchemaObject(k namedKind, text string) (types.OID, error) {
	name, wanted, err := text, []types.OID(nil), error(nil)
	if k.signed {
		if name, wanted, err = b.splitSignature(text, k.isOperator()); err != nil {
			return 0, err
		}
	}
	path, last, err := b.splitName(name)
	if err != nil {
		return 0, err
	}
	r := &catalog.Reader{DB: b.DB}
	found := slices.DeleteFunc(k.visible(r, path, last), func(object *catalog.Row) bool {
		return k.signed && !slices.Equal(k.arguments(object), wanted)
	})
	err = r.Err()
	switch {
	case err != nil:
		return 0, err
	case len(found) == 1:
		return found[0].OID("oid"), nil
	case len(found) > 1:
		return 0, sqlstate.Errorf(sqlstate.AmbiguousFunction, `more than one %s named "%s"`, k.noun, text)
	case k.overloaded || k.signed:
		return 0, sqlstate.Errorf(sqlstate.UndefinedFunction, `%s "%s" does not exist`, k.noun, text)
	}
	return 0, sqlstate.Errorf(sqlstate.UndefinedObject, `%s "%s" does not exist`, k.noun, text)
}

// splitSignature reads name(type, ...), in which an operator may have the type NONE.
func (b *binder) splitSignature(text string, allowNone bool) (name string, arguments []types.OID, err error) {
	parts := splitOutside(text, '(')
	list, closed := strings.CutSuffix(strings.TrimSpace(text[min(len(parts[0])+1, len(text)):]), ")")
	if !closed {
		return "", nil, sqlstate.Errorf(sqlstate.InvalidTextRepresentation, "expected a list of types in parentheses")
	}
	if strings.TrimSpace(list) == "" {
		return parts[0], nil, nil
	}
	for _, written := range splitOutside(list, ',') {
		var oid types.OID
		if !allowNone || !strings.EqualFold(strings.TrimSpace(written), "none") {
			if oid, err = b.resolveTypeName(written); err != nil {
				return "", nil, err
			}
		}
		arguments = append(arguments, oid)
	}
	return parts[0], arguments, nil
}

// splitOutside splits text at each separator that is in neither quotes nor parentheses.
func splitOutside(text string, separator byte) (parts []string) {
	start, depth, quoted := 0, 0, false
	for i := range len(text) {
		switch c := text[i]; {
		case c == '"':
			quoted = !quoted
		case quoted:
		case c == separator && depth == 0:
			parts, start = append(parts, text[start:i]), i+1
		case c == '(':
			depth++
		case c == ')':
			depth--
		}
	}
	return append(parts, text[start:])
}

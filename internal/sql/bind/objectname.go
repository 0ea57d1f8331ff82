package bind

import (
	"strconv"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/catalog"
	"github.com/pgsift/pgsift/internal/sql/parse"
	"github.com/pgsift/pgsift/internal/value/types"
)

// ObjectNames translates regclass and its kin under a search path. It implements types.ObjectNames.
type ObjectNames struct {
	DB   *catalog.Database
	Path catalog.Path
}

// NameOf returns an object's name, qualified if the search path would not find
// it, or its OID if there is no such object.
func (o ObjectNames) NameOf(regType, object types.OID) (name string, err error) {
	switch regType {
	case types.RegClassOID:
		name, err = o.relationName(object)
	case types.RegTypeOID:
		name, err = o.typeName(object)
	case types.RegNamespaceOID:
		name, err = o.DB.SchemaName(object)
		if name != "" {
			name = o.quote(name)
		}
	case types.RegRoleOID:
		var roles map[types.OID]string
		roles, err = o.DB.Roles()
		if roles[object] != "" {
			name = o.quote(roles[object])
		}
	default:
		name, err = o.schemaObjectName(namedKinds[regType], object)
	}
	if name == "" {
		name = strconv.FormatUint(uint64(object), 10)
	}
	return name, err
}

func (o ObjectNames) quote(name string) string {
	return types.QuoteIdentifierIn(o.DB.Cluster().Source.Control().Release, name)
}

func (o ObjectNames) qualify(schema types.OID, name string, visible bool) (string, error) {
	if visible {
		return name, nil
	}
	prefix, err := o.DB.SchemaName(schema)
	return o.quote(prefix) + "." + name, err
}

func (o ObjectNames) relationName(oid types.OID) (string, error) {
	r, err := o.DB.Relation(oid)
	if r == nil {
		return "", err
	}
	found, err := o.DB.VisibleRelation(o.Path, r.Name)
	if err != nil {
		return "", err
	}
	return o.qualify(r.SchemaOID, o.quote(r.Name), found == r)
}

func (o ObjectNames) typeName(oid types.OID) (string, error) {
	schema, err := o.DB.TypeSchema(oid)
	if schema == 0 {
		return "", err
	}
	t, err := o.DB.Type(oid)
	if err != nil {
		return "", err
	}
	named := t
	if isPlainArray(t) {
		named = t.Element
	}
	found, err := o.DB.TypeNamed(o.Path, named.Name)
	if err != nil {
		return "", err
	}
	return o.qualify(schema, typeName(t), found == named)
}

// Resolve returns the OID of the object that a name refers to.
func (o ObjectNames) Resolve(regType types.OID, name string) (types.OID, error) {
	// The longest signature of a function has a fifth of this.
	const maxNameBytes = 64 << 10
	if len(name) > maxNameBytes {
		return 0, sqlstate.Errorf(sqlstate.NameTooLong, "an object's name may have at most %d bytes", maxNameBytes)
	}
	b := &binder{Env: Env{DB: o.DB, Path: o.Path}}
	if regType == types.RegTypeOID {
		return b.resolveTypeName(name)
	}
	if kind, known := namedKinds[regType]; known {
		return b.resolveSchemaObject(kind, name)
	}
	if parts, _ := SplitIdentifiers(name, '.'); len(parts) > 1 && regType != types.RegClassOID {
		return 0, errNameSyntax
	}
	path, last, err := b.splitName(name)
	if err != nil {
		return 0, err
	}
	switch regType {
	case types.RegClassOID:
		r, err := o.DB.FindRelation("", last, path)
		if err != nil {
			return 0, err
		}
		return r.OID, nil
	case types.RegNamespaceOID:
		if path, err = o.DB.Within(last, nil); err != nil {
			return 0, err
		}
		return path[0], nil
	}
	roles, err := o.DB.Roles()
	for oid, role := range roles {
		if role == last {
			return oid, nil
		}
	}
	if err == nil {
		err = sqlstate.Errorf(sqlstate.UndefinedObject, "role %q does not exist", last)
	}
	return 0, err
}

var errNameSyntax = sqlstate.Errorf(sqlstate.InvalidName, "invalid name syntax")

// splitName is qualified for a dotted name in a string.
func (b *binder) splitName(name string) (catalog.Path, string, error) {
	parts, valid := SplitIdentifiers(name, '.')
	if !valid || len(parts) == 0 {
		return nil, "", errNameSyntax
	}
	return b.qualified(parts)
}

// typeSpelled lets the grammar read a name such as "double precision[]". The text is parsed, never run.
func (b *binder) typeSpelled(name string) (*types.Type, int32, error) {
	var written *pg.TypeName
	if statements, err := parse.ParseIn("SELECT CAST(NULL AS "+b.DB.Codec().Display(name)+"\n)", b.DB.Codec()); err == nil && len(statements) == 1 {
		if targets := statements[0].GetSelectStmt().GetTargetList(); len(targets) == 1 {
			if cast := targets[0].GetResTarget().GetVal().GetTypeCast(); cast.GetArg().GetAConst() != nil {
				written = cast.GetTypeName()
			}
		}
	}
	if written == nil {
		return nil, 0, sqlstate.Errorf(sqlstate.SyntaxError, "invalid type name %q", name)
	}
	return b.namedType(written)
}

func (b *binder) resolveTypeName(name string) (types.OID, error) {
	t, _, err := b.typeSpelled(name)
	if err != nil {
		return 0, err
	}
	return t.OID, nil
}

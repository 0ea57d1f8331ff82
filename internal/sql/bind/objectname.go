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
	case types.RegProcOID:
		name, err = o.functionName(object)
	case types.RegNamespaceOID:
		if name, err = o.DB.SchemaName(object); name != "" {
			name = types.QuoteIdentifier(name)
		}
	default:
		var roles map[types.OID]string
		if roles, err = o.DB.Roles(); roles[object] != "" {
			name = types.QuoteIdentifier(roles[object])
		}
	}
	if name == "" {
		name = strconv.FormatUint(uint64(object), 10)
	}
	return name, err
}

func (o ObjectNames) qualify(schema types.OID, name string, visible bool) (string, error) {
	if visible {
		return name, nil
	}
	prefix, err := o.DB.SchemaName(schema)
	return types.QuoteIdentifier(prefix) + "." + name, err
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
	return o.qualify(r.SchemaOID, types.QuoteIdentifier(r.Name), found == r)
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

// functionsVisible returns the functions of a name in some schemas.
func (o ObjectNames) functionsVisible(path catalog.Path, name string) (visible []types.OID, err error) {
	functions, err := o.DB.FunctionsNamed(name)
	for _, f := range functions {
		if err == nil && path.Rank(f.Schema) < len(path) {
			visible = append(visible, f.OID)
		}
	}
	return visible, err
}

func (o ObjectNames) functionName(oid types.OID) (string, error) {
	name, schema, err := o.DB.FunctionName(oid)
	if name == "" {
		return "", err
	}
	visible, err := o.functionsVisible(o.Path, name)
	if err != nil {
		return "", err
	}
	return o.qualify(schema, types.QuoteIdentifier(name), len(visible) == 1 && visible[0] == oid)
}

// Resolve returns the OID of the object that a name refers to.
func (o ObjectNames) Resolve(regType types.OID, name string) (types.OID, error) {
	b := &binder{Env: Env{DB: o.DB, Path: o.Path}}
	if regType == types.RegTypeOID {
		return b.resolveTypeName(name)
	}
	parts, valid := SplitIdentifiers(name, '.')
	if !valid || len(parts) == 0 {
		return 0, sqlstate.Errorf(sqlstate.InvalidName, "invalid name syntax")
	}
	path, last, err := b.qualified(parts)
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
	case types.RegProcOID:
		visible, err := o.functionsVisible(path, last)
		if err == nil && len(visible) != 1 {
			err = sqlstate.Errorf(sqlstate.UndefinedFunction, "there is not exactly one function named %q", name)
		}
		if err != nil {
			return 0, err
		}
		return visible[0], nil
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

// resolveTypeName lets the grammar read a name such as "double precision[]". The text is parsed, never run.
func (b *binder) resolveTypeName(name string) (types.OID, error) {
	var written *pg.TypeName
	if statements, err := parse.Parse("SELECT CAST(NULL AS " + name + "\n)"); err == nil && len(statements) == 1 {
		if targets := statements[0].GetSelectStmt().GetTargetList(); len(targets) == 1 {
			if cast := targets[0].GetResTarget().GetVal().GetTypeCast(); cast.GetArg().GetAConst() != nil {
				written = cast.GetTypeName()
			}
		}
	}
	if written == nil {
		return 0, sqlstate.Errorf(sqlstate.SyntaxError, "invalid type name %q", name)
	}
	t, _, err := b.namedType(written)
	if err != nil {
		return 0, err
	}
	return t.OID, nil
}

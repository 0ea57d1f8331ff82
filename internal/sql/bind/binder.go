// Package bind gives a syntax tree its meaning: it resolves names, overloads,
// casts and collations by PostgreSQL's rules, from the cluster's own catalogs.
// What it does not know, it refuses by name.
package bind

import (
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/catalog"
	"github.com/pgsift/pgsift/internal/sql/expr"
	"github.com/pgsift/pgsift/internal/sql/logical"
	"github.com/pgsift/pgsift/internal/sql/sysfunc"
	"github.com/pgsift/pgsift/internal/value/collation"
	"github.com/pgsift/pgsift/internal/value/types"
)

// Env is what names in a statement refer to.
type Env struct {
	DB      *catalog.Database
	Path    catalog.Path
	Style   *types.Style
	Session sysfunc.Session
	// Lookup is nil, or where the statement's names are looked for instead of in Path.
	Lookup catalog.Path
	// Literals is nil, or the style in which quoted literals are read instead of Style.
	Literals *types.Style
	// Tables has the table functions of pgsift's own, by name.
	Tables map[string]*logical.TableFunction
	// At returns the database at another moment, ready to be read beside DB, and the search path there. It may be nil.
	At func(moment string) (*catalog.Database, catalog.Path, error)
	// Routines is nil where no user's function can run, and Variables outside the body of one.
	Routines  Routines
	Variables Variables
	// Role is whom tables' policies apply to, or 0 for a superuser.
	Role types.OID
}

// NamePath returns where a statement's names are looked for.
func (e *Env) NamePath() catalog.Path {
	if e.Lookup != nil {
		return e.Lookup
	}
	return e.Path
}

// binder holds the state of binding one statement.
type binder struct {
	Env
	logical.Builder
	// sessionPath is what functions see, even where the statement's names are looked for elsewhere.
	sessionPath catalog.Path
	// The types and the collation that syntax itself refers to.
	boolType, int4Type, int8Type, textType, unknownType *types.Type
	defaultCollation                                    *collation.Collation

	// params has nil for a parameter whose type is not known yet.
	params []*types.Type
	// moment is the time that the statement has taken in, or 0.
	moment  int64
	ordered []*collation.Collation
	zoned   []int

	scope *scope
	size  sizeBudget
	// volatiles counts the calls of volatile functions so far.
	volatiles   int
	storedDepth int
	// reader is Role, or the owner of the view that is being bound. expanding has that view and those around it.
	reader    types.OID
	expanding []*catalog.Relation
	// lets counts the Let nodes that will be around what is being bound.
	lets int
	// declared is the column definition list, or nil, of the call in FROM that is being bound.
	declaredFor *pg.FuncCall
	declared    *types.Type
	// subqueryNames has the name of each scalar subquery's column.
	subqueryNames map[*pg.SubLink]string
	// jsonCalls has the calls of SQL/JSON syntax, by their names and clauses.
	jsonCalls map[string]*expr.Call
}

func newBinder(env Env) (b *binder, err error) {
	b = &binder{Env: env, sessionPath: env.Path, reader: env.Role}
	b.Path = env.NamePath()
	for oid, field := range map[types.OID]**types.Type{
		types.BoolOID: &b.boolType, types.Int4OID: &b.int4Type, types.Int8OID: &b.int8Type,
		types.TextOID: &b.textType, types.UnknownOID: &b.unknownType,
	} {
		if *field, err = env.DB.Type(oid); err != nil {
			return nil, err
		}
	}
	b.defaultCollation, err = env.DB.Collation(catalog.DefaultCollation)
	return b, err
}

// at gives an error a position, unless it has one. Errors of the files have no place in the text.
func at(position int, err error) error {
	if err == nil {
		return nil
	}
	located := *sqlstate.From(err)
	if class := located.Code[:2]; located.Position != 0 || class == "XX" || class == "58" {
		return err
	}
	located.Position = position
	return &located
}

// positionOf turns a node's location, which is -1 if unknown, into a position.
func positionOf(location int32) int { return int(location) + 1 }

func words(nodes []*pg.Node) []string {
	all := make([]string, len(nodes))
	for i, n := range nodes {
		all[i] = n.GetString_().GetSval()
	}
	return all
}

// checkDatabase refuses a name that is qualified with another database's.
func (b *binder) checkDatabase(name string) error {
	if name == "" || name == b.DB.Name {
		return nil
	}
	return sqlstate.Unsupported("a reference to another database").WithHint("Choose database %q with -d or \\c.", name)
}

// qualified returns the last part of a dotted name, and where to look for it.
func (b *binder) qualified(parts []string) (catalog.Path, string, error) {
	const most = 3
	if len(parts) > most {
		return nil, "", sqlstate.Errorf(sqlstate.SyntaxError, "improper qualified name (too many dotted names): %s", strings.Join(parts, "."))
	}
	var padded [most]string
	copy(padded[most-len(parts):], parts)
	if err := b.checkDatabase(padded[0]); err != nil {
		return nil, "", err
	}
	path, err := b.DB.Within(padded[1], b.Path)
	return path, padded[2], err
}

func typeName(t *types.Type) string { return t.String() }

func typeNames(list []*types.Type) string {
	names := make([]string, len(list))
	for i, t := range list {
		names[i] = typeName(t)
	}
	return strings.Join(names, ", ")
}

func checkSupported(t *types.Type) error {
	if t.Kind == types.Unsupported {
		return sqlstate.Unsupported("type %s", typeName(t))
	}
	return nil
}

func (b *binder) arrayOf(element *types.Type) (*types.Type, error) {
	if array := element.RecordArray(); array != nil {
		return array, nil
	}
	if element.ArrayOID == 0 {
		return nil, sqlstate.Errorf(sqlstate.UndefinedObject, "could not find array type for data type %s", typeName(element))
	}
	return b.DB.Type(element.ArrayOID)
}

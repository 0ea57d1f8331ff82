package bind

import (
	"slices"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/catalog"
	"github.com/pgsift/pgsift/internal/sql/parse"
	"github.com/pgsift/pgsift/internal/value/types"
)

// serialTypes are spelled as types in CREATE TABLE alone.
var serialTypes = map[string]string{"smallserial": "int2", "serial2": "int2", "serial": "int4", "serial4": "int4", "bigserial": "int8", "serial8": "int8"}

// ColumnsSpelled returns the columns in a list such as CREATE TABLE has, with or without its parentheses. Constraints and defaults are ignored.
func ColumnsSpelled(env Env, list string) ([]catalog.LoneColumn, error) {
	const hint = `List the columns as CREATE TABLE does, as in "id int, name text".`
	b, err := newBinder(env)
	if err != nil {
		return nil, err
	}
	list = strings.TrimSpace(list)
	if !strings.HasPrefix(list, "(") {
		list = "(" + list + "\n)"
	}
	statements, err := parse.Parse("CREATE TABLE t " + list)
	if err != nil || len(statements) != 1 || len(statements[0].GetCreateStmt().GetTableElts()) == 0 {
		return nil, sqlstate.Errorf(sqlstate.SyntaxError, "%.200q is not a list of columns", list).WithHint(hint)
	}
	var columns []catalog.LoneColumn
	for _, element := range statements[0].GetCreateStmt().GetTableElts() {
		definition := element.GetColumnDef()
		if definition == nil {
			continue
		}
		c, name := catalog.LoneColumn{Name: definition.GetColname()}, definition.GetTypeName()
		if slices.ContainsFunc(columns, func(earlier catalog.LoneColumn) bool { return earlier.Name == c.Name }) {
			return nil, sqlstate.Errorf(sqlstate.DuplicateColumn, "column %q specified more than once", c.Name)
		}
		if plain := serialTypes[strings.Join(words(name.GetNames()), ".")]; plain != "" {
			name = &pg.TypeName{Names: []*pg.Node{pg.MakeStrNode(plain)}, Typemod: types.NoModifier}
		}
		if c.Type, c.Modifier, err = b.namedType(name); err != nil {
			cause := *sqlstate.From(err)
			cause.Position = 0
			return nil, cause.WithHint("Only PostgreSQL's own types are known. Give an enum as oid, a domain as its base type, and any other as bytea.")
		}
		if c.Type.Pseudo {
			return nil, sqlstate.Errorf(sqlstate.DatatypeMismatch, "column %q has pseudo-type %s", c.Name, c.Type.Name).WithHint(hint)
		}
		columns = append(columns, c)
	}
	return columns, nil
}

package bind

import (
	"cmp"
	"slices"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/pgsift/pgsift/internal/base/spelling"
	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/catalog"
	"github.com/pgsift/pgsift/internal/sql/expr"
	"github.com/pgsift/pgsift/internal/value/types"
)

// TableFunction is a table that pgsift computes, such as pgsift_memory_contexts().
type TableFunction struct {
	Name    string
	Columns []FunctionColumn
	// Rows returns the contents at the time of the call.
	Rows func() [][]types.Element
}

// FunctionColumn is a column of a TableFunction.
type FunctionColumn struct {
	Name string
	Type types.OID
}

// From is what a statement reads: a relation or a table function.
type From struct {
	Relation *catalog.Relation
	// Members has the relations that hold the rows: Relation itself, its heirs, or its partitions.
	Members  []*catalog.Relation
	Function *TableFunction
	Alias    string
	// Columns has the columns that the statement uses, by their slots.
	Columns []*catalog.Column
}

// scope resolves names against a From.
type scope struct {
	From
	// name is what qualifies a column.
	name string
	// visible has the columns of *, and names what they are called here.
	visible []*catalog.Column
	names   []string
}

func (b *binder) bindFrom(items []*pg.Node) (*scope, error) {
	s := &scope{}
	var alias *pg.Alias
	var err error
	switch {
	case len(items) == 0:
		return s, nil
	case len(items) > 1 || items[0].GetJoinExpr() != nil:
		return nil, sqlstate.Unsupported("a join")
	case items[0].GetRangeSubselect() != nil:
		return nil, sqlstate.Unsupported("a subquery in FROM")
	case items[0].GetRangeTableSample() != nil:
		return nil, sqlstate.Unsupported("TABLESAMPLE")
	case items[0].GetRangeVar() != nil:
		table := items[0].GetRangeVar()
		alias, err = table.GetAlias(), at(positionOf(table.GetLocation()), b.openRelation(s, table))
	case items[0].GetRangeFunction() != nil:
		alias, err = items[0].GetRangeFunction().GetAlias(), b.openFunction(s, items[0].GetRangeFunction())
	default:
		return nil, sqlstate.Unsupported("%s in FROM", NodeName(items[0]))
	}
	if err != nil {
		return nil, err
	}
	s.Alias = alias.GetAliasname()
	s.name, s.names = cmp.Or(s.Alias, s.name), words(alias.GetColnames())
	if len(s.names) > len(s.visible) {
		return nil, sqlstate.Errorf(sqlstate.InvalidColumnReference,
			"table %q has %d columns available but %d columns specified", s.name, len(s.visible), len(s.names))
	}
	for _, c := range s.visible[len(s.names):] {
		s.names = append(s.names, c.Name)
	}
	return s, nil
}

func (b *binder) openRelation(s *scope, table *pg.RangeVar) (err error) {
	if err := b.checkDatabase(table.GetCatalogname()); err != nil {
		return err
	}
	if s.Relation, err = b.DB.FindRelation(table.GetSchemaname(), table.GetRelname(), b.Path); err != nil {
		return err
	}
	if err := s.Relation.CheckScannable(); err != nil {
		return err
	}
	if table.GetInh() {
		if s.Members, err = s.Relation.Family(); err != nil {
			return err
		}
	} else if s.Relation.HasStorage() {
		s.Members = []*catalog.Relation{s.Relation}
	}
	columns, err := s.Relation.Columns()
	s.name = s.Relation.Name
	s.visible = slices.DeleteFunc(slices.Clone(columns), func(c *catalog.Column) bool { return c.Type == nil })
	return err
}

func (b *binder) openFunction(s *scope, n *pg.RangeFunction) error {
	call := n.GetFunctions()[0].GetList().GetItems()[0].GetFuncCall()
	s.name = strings.Join(words(call.GetFuncname()), ".")
	if s.Function = b.Tables[s.name]; s.Function == nil || len(call.GetArgs()) > 0 || len(n.GetFunctions()) > 1 || n.GetOrdinality() {
		return sqlstate.Unsupported("the function %s in FROM", s.name)
	}
	for i, c := range s.Function.Columns {
		t, err := b.DB.Type(c.Type)
		if err != nil {
			return err
		}
		s.visible = append(s.visible, &catalog.Column{Name: c.Name, Number: i + 1, Type: t, Modifier: types.NoModifier, Collation: t.Collation})
	}
	return nil
}

// checkQualifier makes sure that the parts before a column's name mean this scope.
func (b *binder) checkQualifier(parts []string) error {
	if len(parts) == 0 {
		return nil
	}
	s := b.from
	path, name, err := b.qualified(parts)
	if err != nil || name == s.name && (len(parts) == 1 || s.Alias == "" && s.Relation != nil && path[0] == s.Relation.SchemaOID) {
		return err
	}
	missing := sqlstate.Errorf(sqlstate.UndefinedTable, "missing FROM-clause entry for table %q", name)
	if s.name == "" {
		return missing
	}
	return missing.WithHint("Did you mean %s?", types.QuoteIdentifier(s.name))
}

// find returns the column of a name, or nil.
func (s *scope) find(name string) (*catalog.Column, error) {
	if i := slices.Index(s.names, name); i >= 0 {
		if slices.Contains(s.names[i+1:], name) {
			return nil, sqlstate.Errorf(sqlstate.AmbiguousColumn, "column reference %q is ambiguous", name)
		}
		return s.visible[i], nil
	}
	if s.Relation == nil {
		return nil, nil
	}
	c, err := s.Relation.Column(name)
	if c == nil || c.Number > 0 { // An alias hides a column's own name.
		return nil, err
	}
	return c, err
}

func (b *binder) columnRef(n *pg.ColumnRef) (*expr.Expr, error) {
	parts := words(n.GetFields())
	name := parts[len(parts)-1]
	if err := b.checkQualifier(parts[:len(parts)-1]); err != nil {
		return nil, err
	}
	c, err := b.from.find(name)
	switch {
	case err != nil:
		return nil, err
	case c != nil:
		return b.column(c)
	case name == "" || len(parts) == 1 && name == b.from.name:
		return nil, sqlstate.Unsupported("a whole row as a value").WithHint("Name its columns.")
	}
	unknown := sqlstate.Errorf(sqlstate.UndefinedColumn, "column %q does not exist", name)
	if near := spelling.Nearest(name, slices.Values(b.from.names)); near != "" {
		return nil, unknown.WithHint("Did you mean %s?", types.QuoteIdentifier(near))
	}
	if b.from.Relation != nil {
		return nil, unknown.WithHint("\\d %s lists the columns. Text goes in single quotes.", b.from.Relation.QualifiedName())
	}
	return nil, unknown
}

// column returns a reference to a column, giving it a slot on first use.
func (b *binder) column(c *catalog.Column) (*expr.Expr, error) {
	const leaveOut = "Name the other columns, and leave this one out."
	if c.Type.Kind == types.Unsupported {
		return nil, sqlstate.Unsupported("type %s, of column %q,", typeName(c.Type), c.Name).WithHint(leaveOut)
	}
	if c.Virtual {
		return nil, sqlstate.Unsupported("the virtual generated column %q", c.Name).WithHint(leaveOut)
	}
	s := b.from
	e := expr.New(expr.Column, c.Type)
	e.Name, e.Modifier = c.Name, c.Modifier
	if e.Slot = slices.IndexFunc(s.Columns, func(used *catalog.Column) bool { return used.Number == c.Number }); e.Slot < 0 {
		e.Slot, s.Columns = len(s.Columns), append(s.Columns, c)
	}
	var err error
	if e.Collation, err = b.DB.Collation(c.Collation); e.Collation != nil {
		e.Strength = expr.Implicit
	}
	return e, err
}

// isUniqueKey reports whether some expressions include the whole primary key.
func (s *scope) isUniqueKey(list []*expr.Expr) (bool, error) {
	// A primary key does not cover a table's heirs.
	if s.Relation == nil || s.Relation.Kind != catalog.PartitionedTable && len(s.Members) > 1 {
		return false, nil
	}
	indexes, err := s.Relation.Indexes()
	return slices.ContainsFunc(indexes, func(index *catalog.Index) bool {
		return index.Primary && index.Immediate && !slices.ContainsFunc(index.Keys, func(key catalog.IndexKey) bool {
			return !slices.ContainsFunc(list, func(e *expr.Expr) bool { return e.Op == expr.Column && s.Columns[e.Slot].Number == key.Column })
		})
	}), err
}

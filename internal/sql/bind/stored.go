package bind

import (
	"cmp"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/catalog"
	"github.com/pgsift/pgsift/internal/format/nodetree"
	"github.com/pgsift/pgsift/internal/sql/expr"
	"github.com/pgsift/pgsift/internal/sql/logical"
	"github.com/pgsift/pgsift/internal/value/types"
)

// The catalogs keep views, defaults, constraints, policies, index expressions and SQL-standard function bodies as
// trees that the server has already analysed. Those name everything by OID or by position, so they mean the same
// after any rename and under any setting. The files named stored*.go read them with no look-up by name. They build
// every node with the code that SQL text goes through once its names are resolved, so that an index's expression
// equals the same one in a query, and a view has the plan of its text.
//
// A tree is input like any other: what is missing from it, or out of range, is nodetree.ErrMalformed.

type tree = nodetree.Node

// treeReader holds the state of reading one tree.
type treeReader struct {
	b *binder
	// level is nil in an expression that has no columns.
	level *treeLevel
	// These are what the placeholders stand for: CASETESTEXPR, COERCETODOMAINVALUE, and the columns of a subquery in its test.
	subject, domainValue *expr.Expr
	compared             []*expr.Expr
}

// maxStoredDepth bounds the nesting of trees, through all the views and defaults that they use.
const maxStoredDepth = 4000

// descend counts a step into a tree, which ascend ends.
func (b *binder) descend() error {
	b.storedDepth++
	if b.storedDepth > maxStoredDepth {
		return sqlstate.Errorf(sqlstate.StatementTooComplex, "stored definitions are nested more than %d levels deep", maxStoredDepth)
	}
	return nil
}

func (b *binder) ascend() { b.storedDepth-- }

func intOf(n tree, field string) int { return int(n.Field(field).Int()) }

func oidOf(n tree, field string) types.OID { return types.OID(n.Field(field).Int()) }

func modifierOf(n tree, field string) int32 { return int32(n.Field(field).Int()) }

// enumOf reads one of the server's enums as the parser library has it, which counts from 1.
func enumOf[E ~int32](n tree, field string) E { return E(n.Field(field).Int() + 1) }

func texts(list tree) []string {
	all := make([]string, len(list.Items))
	for i, item := range list.Items {
		all[i] = item.Text()
	}
	return all
}

// itemNumbered returns the item that a tree refers to by its number from 1.
func itemNumbered[T any](list []T, number int) (item T, err error) {
	if number < 1 || number > len(list) {
		return item, nodetree.ErrMalformed
	}
	return list[number-1], nil
}

// mapped returns what bind makes of each of a list.
func mapped[In, Out any](list []In, bind func(In) (Out, error)) (all []Out, err error) {
	all = make([]Out, len(list))
	for i, item := range list {
		all[i], err = bind(item)
		if err != nil {
			return nil, err
		}
	}
	return all, nil
}

// overTable returns a reader of expressions over the columns of one table.
func (b *binder) overTable(columns columnReader) *treeReader {
	return &treeReader{b: b, level: &treeLevel{tables: []columnReader{columns}, scope: b.scope}}
}

// StoredQuery binds a statement of a function's SQL-standard body. Its parameters are env's Variables.
func StoredQuery(env Env, query nodetree.Node) (*Statement, error) {
	return statement(env, nil, func(b *binder) (*logical.Select, error) { return (&treeReader{b: b}).query(query, queryRole{}) })
}

func (e Env) tableExpression(relation *catalog.Relation, n nodetree.Node) (*expr.Expr, error) {
	e.Variables = nil
	b, err := newBinder(e)
	if err != nil {
		return nil, err
	}
	b.enterLevel()
	in, err := b.table(&logical.From{}, relation)
	if err != nil {
		return nil, err
	}
	// The caller tells columns by their names, and a whole row has none.
	return b.overTable(func(number int) (*expr.Expr, error) { return tableAttribute(in, number) }).value(n)
}

// generated binds the expression of a virtual column, which all the tables that hold the rows must agree on.
func (b *binder) generated(in *entry, c *catalog.Column) (*expr.Expr, error) {
	value, err := b.generatedIn(in, in.from.Relation, c.Name)
	if err != nil {
		return nil, err
	}
	for _, member := range in.from.Members {
		own, err := b.generatedIn(in, member, c.Name)
		if err != nil {
			return nil, err
		}
		if !expr.Equal(own, value) {
			return nil, errOwnGeneration(member, c.Name)
		}
	}
	return b.coerce(value, c.Type, c.Modifier, onAssignment)
}

func errOwnGeneration(member *catalog.Relation, column string) error {
	return sqlstate.Unsupported("the virtual column %q, which %q computes in its own way,", column, member.Name).WithHint("Query that table by its own name.")
}

// generatedIn binds a member's expression for a virtual column. A member numbers the columns in its own way.
func (b *binder) generatedIn(in *entry, member *catalog.Relation, name string) (*expr.Expr, error) {
	c, err := member.Column(name)
	if c == nil || !c.Virtual {
		return nil, cmp.Or(err, errOwnGeneration(member, name))
	}
	n, err := member.Default(c)
	if err != nil {
		return nil, err
	}
	return b.overTable(func(number int) (*expr.Expr, error) {
		own, err := member.ColumnNumbered(number)
		if own == nil || own.Virtual {
			return nil, cmp.Or(err, error(nodetree.ErrMalformed))
		}
		shared, err := in.from.Relation.Column(own.Name)
		if shared == nil {
			return nil, cmp.Or(err, errOwnGeneration(member, name))
		}
		return b.tableColumn(in, shared)
	}).expr(n)
}

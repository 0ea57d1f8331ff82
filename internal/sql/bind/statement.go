package bind

import (
	"slices"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/sql/expr"
	"github.com/pgsift/pgsift/internal/sql/logical"
	"github.com/pgsift/pgsift/internal/value/types"
)

// maxSlots bounds the columns of all of a statement's tables and subqueries.
const maxSlots = 1 << 20

// Statement is a bound statement.
type Statement struct {
	logical.Statement
	Params []*types.Type
	// Moment is the value of now() that the statement holds, or 0 if it holds none.
	Moment int64
	// Memory counts the statement and its syntax against the cap.
	Memory expr.Budget

	// zoned has the positions of the constants that the time zone has decided, such as CURRENT_DATE.
	zoned []int
}

// Query binds a SELECT. See query.Prepare for params.
func Query(env Env, n *pg.SelectStmt, params []*types.Type) (*Statement, error) {
	return statement(env, params, func(b *binder) (*logical.Select, error) { return b.query(n, queryRole{}) })
}

func statement(env Env, params []*types.Type, bind func(*binder) (*logical.Select, error)) (*Statement, error) {
	b, err := newBinder(env)
	if err != nil {
		return nil, err
	}
	b.params, b.size.memory.Pool = slices.Clone(params), env.Style.Pool
	q, err := bind(b)
	if err != nil {
		return nil, err
	}
	s := &Statement{Params: b.params, Moment: b.moment, zoned: b.zoned, Memory: b.size.memory}
	s.Statement = logical.Statement{
		Builder: logical.Builder{Slots: slices.Clip(b.Slots), Items: b.Items}, Query: q, Ordered: b.ordered,
		DefaultCollation: b.defaultCollation, Bool: b.boolType, Int8: b.int8Type, TableExpression: env.tableExpression,
	}
	return s, b.checkParameters()
}

// Origin returns which column of a table or a view a result column is, or zeros.
func (s *Statement) Origin(target int) (types.OID, int) {
	for item, slot := range s.Lineage(s.Query.Targets[target]) {
		if item.View != nil && slot < item.End-1 {
			return item.View.OID, slot - item.Outputs + 1
		}
		if column := item.Columns[slot]; column != nil {
			return item.Relation.OID, column.Number
		}
	}
	return 0, 0
}

// item binds one item, and finishes it.
func (b *binder) item(bind func(*logical.From) error) (*logical.From, error) {
	if len(b.Slots) > maxSlots {
		return nil, sqlstate.Errorf(sqlstate.StatementTooComplex, "the statement's tables and subqueries have more than %d columns", maxSlots).
			WithHint("Split it into several.")
	}
	f := &logical.From{}
	if err := bind(f); err != nil {
		return nil, err
	}
	return f.Finish(), b.size.countSlots(len(b.Slots))
}

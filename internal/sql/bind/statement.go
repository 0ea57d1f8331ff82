package bind

import (
	"slices"
	"sort"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/catalog"
	"github.com/pgsift/pgsift/internal/sql/expr"
	"github.com/pgsift/pgsift/internal/value/types"
)

// maxSlots bounds the columns of all of a statement's tables and subqueries.
const maxSlots = 1 << 20

// Query binds a SELECT. See query.Prepare for params.
func Query(env Env, n *pg.SelectStmt, params []*types.Type) (*Statement, error) {
	b, err := newBinder(env)
	if err != nil {
		return nil, err
	}
	b.params, b.size.memory.Pool = slices.Clone(params), env.Style.Pool
	s, err := b.query(n, queryRole{})
	if err != nil {
		return nil, err
	}
	return &Statement{
		Query: s, Params: b.params, Slots: slices.Clip(b.slots), Moment: b.moment, Ordered: b.ordered,
		DefaultCollation: b.defaultCollation, Bool: b.boolType, Int8: b.int8Type, items: b.items, env: env, zoned: b.zoned, Memory: b.size.memory,
	}, b.checkParameters()
}

// itemOf returns the item that has a slot among its own columns, or nil.
func itemOf(items []*From, slot int) *From {
	if i := sort.Search(len(items), func(i int) bool { return items[i].End > slot }); i < len(items) && items[i].Outputs <= slot {
		return items[i]
	}
	return nil
}

// Source returns the table's column that e passes on unchanged, or nils.
func (s *Statement) Source(e *expr.Expr) (*From, *catalog.Column) {
	for e.Op == expr.Column {
		item := itemOf(s.items, e.Slot)
		if item == nil {
			break
		}
		if item.Relation != nil {
			return item, item.Columns[e.Slot]
		}
		query := item.Query
		if item.With != nil {
			query = item.With.Body.Query
		}
		if query == nil || e.Slot-item.Outputs >= len(query.Names) {
			break
		}
		e = query.Targets[e.Slot-item.Outputs]
	}
	return nil, nil
}

// Origin returns which column of a table a result column is, or zeros.
func (s *Statement) Origin(target int) (types.OID, int) {
	if item, column := s.Source(s.Query.Targets[target]); column != nil {
		return item.Relation.OID, column.Number
	}
	return 0, 0
}

// TableExpression binds SQL that was printed from the catalogs, over a relation's columns. Those keep their names.
func (s *Statement) TableExpression(relation *catalog.Relation, sql string) (value *expr.Expr, err error) {
	b, err := newBinder(s.env)
	if err != nil {
		return nil, err
	}
	in, err := b.table(&From{}, relation)
	if err != nil {
		return nil, err
	}
	return b.storedValue(sql, in)
}

// reserve returns the first of n new slots.
func (b *binder) reserve(n int) int {
	b.slots = append(b.slots, make([]*expr.Expr, n)...)
	return len(b.slots) - n
}

// define returns a reference to a slot that holds e's value.
func (b *binder) define(slot int, e *expr.Expr) *expr.Expr {
	b.slots[slot] = e.AsColumn(slot)
	return e.AsColumn(slot)
}

// item binds one item, and notes which slots it defines and which it reads from outside.
func (b *binder) item(bind func(*From) error) (*From, error) {
	f, mark, volatiles := &From{First: len(b.slots)}, len(b.read), b.volatiles
	if f.First > maxSlots {
		return nil, sqlstate.Errorf(sqlstate.StatementTooComplex, "the statement's tables and subqueries have more than %d columns", maxSlots).
			WithHint("Split it into several.")
	}
	if err := bind(f); err != nil {
		return nil, err
	}
	if err := b.size.countSlots(len(b.slots)); err != nil {
		return nil, err
	}
	free := slices.DeleteFunc(b.read[mark:], func(slot int) bool { return slot >= f.First })
	slices.Sort(free)
	free = slices.Compact(free)
	b.read = b.read[:mark+len(free)]
	f.Free, f.End, f.Volatile = slices.Clone(free), len(b.slots), b.volatiles > volatiles
	return f, nil
}

// giveOutputs reserves an item's own columns, and one more for its whole row.
func (b *binder) giveOutputs(f *From, n int) {
	f.Outputs = b.reserve(n + 1)
	f.End, b.items = len(b.slots), append(b.items, f)
}

// noteRead records that e's columns are read at the present depth.
func (b *binder) noteRead(e *expr.Expr) {
	e.Walk(func(n *expr.Expr) {
		if n.Op == expr.Column {
			b.read = append(b.read, n.Slot)
		}
	})
}

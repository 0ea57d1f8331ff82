package plan

import (
	"slices"
	"sync"

	"github.com/pgsift/pgsift/internal/base/slice"
	"github.com/pgsift/pgsift/internal/catalog"
	"github.com/pgsift/pgsift/internal/format/nodetree"
	"github.com/pgsift/pgsift/internal/sql/expr"
)

// storedExprs has the expressions of a scan's indexes and partition keys, as its conditions would spell them.
// One that cannot be bound is nil, and then only the speed suffers.
type storedExprs struct {
	bind func(*catalog.Relation, nodetree.Node) (*expr.Expr, error)

	// Several workers may choose the path of a scan with run-time keys.
	mu      sync.Mutex
	byPlace map[storedPlace]*expr.Expr
}

// storedPlace is one key of an index, or its predicate.
type storedPlace struct {
	index *catalog.Index
	key   int
}

const predicateKey = -1

// position returns which of the scan's columns has a name, or -1.
func (s *Scan) position(name string) int {
	return slices.IndexFunc(s.Columns, func(c *catalog.Column) bool { return c.Name == name })
}

// bound returns an expression that is stored for the scan's relation or one of its members, or nil. The caller holds the lock.
func (t *table) bound(relation *catalog.Relation, tree nodetree.Node) *expr.Expr {
	e, err := t.scan.stored.bind(relation, tree)
	if err != nil {
		return nil
	}
	e, err = t.fold(e.Replace(func(n *expr.Expr) *expr.Expr {
		if n.Op != expr.Column {
			return nil
		}
		// One that the scan does not read matches none that it does.
		placed := *n
		placed.Slot = t.scan.position(n.Name)
		return &placed
	}))
	if err != nil {
		return nil
	}
	return e
}

func (t *table) storedKey(table *catalog.Relation, key catalog.PartitionKey) *expr.Expr {
	t.scan.stored.mu.Lock()
	defer t.scan.stored.mu.Unlock()
	return t.bound(table, key.Expression)
}

// storedInIndex returns the expression of an index's key, or its predicate.
func (t *table) storedInIndex(index *catalog.Index, key int) *expr.Expr {
	stored := &t.scan.stored
	stored.mu.Lock()
	defer stored.mu.Unlock()
	e, known := stored.byPlace[storedPlace{index, key}]
	if known {
		return e
	}
	trees, err := index.Trees()
	switch {
	case err != nil:
	case key == predicateKey:
		e = t.bound(index.Table, trees.Predicate)
	default:
		e = t.bound(index.Table, trees.Expressions[key])
	}
	if stored.byPlace == nil {
		stored.byPlace = map[storedPlace]*expr.Expr{}
	}
	stored.byPlace[storedPlace{index, key}] = e
	return e
}

// subject returns what an index's key is in the conditions' terms: a key that lacks only its type and order. It is nil if they cannot mention it.
func (t *table) subject(index *catalog.Index, key int) *searchKey {
	if number := index.Keys[key].Column; number != 0 {
		if slot := t.slotOfColumn(number); slot >= 0 {
			return &searchKey{slot: slot, typ: t.columns[slot].Type}
		}
	} else if e := t.storedInIndex(index, key); e != nil && !slices.Contains(expr.Slots(e), -1) {
		return &searchKey{slot: -1, value: e, typ: e.Type}
	}
	return nil
}

// covers reports whether a partial index has every row that passes the conditions.
func (t *table) covers(index *catalog.Index) bool {
	predicate := t.storedInIndex(index, predicateKey)
	return predicate != nil && t.implies(predicate)
}

// implies reports whether the conditions can be shown to make a test true.
func (t *table) implies(test *expr.Expr) bool {
	switch {
	case test.IsConst() && test.Value.Word == 1, expr.Index(t.conditions, test) >= 0:
		return true
	case test.Op == expr.And:
		return slice.All(test.Args, t.implies)
	case test.Op == expr.Or && slices.ContainsFunc(test.Args, t.implies):
		return true
	}
	// Otherwise it must be a test of one column's value, which the conditions narrow at least as far.
	columns := collect([]*expr.Expr{test}, func(e *expr.Expr) bool { return e.Op == expr.Column })
	if len(columns) != 1 || columns[0].Slot < 0 {
		return false
	}
	key := t.ownKey(columns[0])
	if key == nil {
		return false
	}
	allowed, wanted := t.restrict(test, key), t.match(t.conditions, key)
	return allowed.exact && allowed.keys.Includes(wanted.keys, key.compare)
}

// covered returns the share of the table's rows that an index has.
func (t *table) covered(index *catalog.Index) float64 {
	if !index.Partial {
		return 1
	}
	if index.EstimatedRows >= 0 {
		return min(max(index.EstimatedRows, 1)/t.rows, 1)
	}
	return defaultSelectivity
}

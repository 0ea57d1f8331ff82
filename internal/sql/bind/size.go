package bind

import (
	"cmp"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/sql/expr"
)

const (
	// maxTerms bounds the nodes of all of a statement's expressions.
	maxTerms = 1 << 20
	// BETWEEN, CASE, NULLIF and the like repeat an operand, so nesting them multiplies a short text's
	// work. A statement may have freeTerms nodes, and termsPerWritten more for each that it spells out.
	freeTerms       = 1 << 16
	termsPerWritten = 16
	// maxAggregates bounds the search for an equal one, which is linear.
	maxAggregates = 4096
	// These bound such searches too, in one query level.
	maxCalls       = 4096
	maxWithQueries = 10_000
	maxEntries     = 1000
)

// What binding keeps for each part of a statement, in bytes, with its syntax. These are measured, and rounded up.
const (
	writtenTerm = 200
	boundTerm   = 300
	boundSlot   = 750
)

// sizeBudget keeps a statement's work in proportion to its text.
type sizeBudget struct {
	// written counts the nodes of the syntax tree so far.
	written int
	// finished is the size of the expressions that no other will contain.
	finished int
	// terms and slots are how many of each memory has counted.
	terms, slots int
	memory       expr.Budget
	// inlinings counts the bodies of functions that have been bound.
	inlinings int
}

// check counts the syntax node that became e. termsBefore is what terms was when binding it began.
func (s *sizeBudget) check(e *expr.Expr, termsBefore int) error {
	s.written++
	if limit := min(freeTerms+termsPerWritten*s.written, maxTerms); s.finished+e.Size > limit {
		return sqlstate.Errorf(sqlstate.StatementTooComplex, "the statement expands to more than %d terms", limit).
			WithHint("Shorten it, or nest BETWEEN, CASE, NULLIF and IS DISTINCT FROM less deeply: each repeats its operand.")
	}
	added := max(termsBefore+e.Size-s.terms, 0)
	s.terms += added
	return s.memory.Add(writtenTerm + added*boundTerm + 2*len(e.Value.Bytes))
}

// countSlots takes how many the statement has by now.
func (s *sizeBudget) countSlots(total int) error {
	added := total - s.slots
	s.slots = total
	return s.memory.Add(added * boundSlot)
}

func checkCount(count, most int, what string) error {
	if count > most {
		return sqlstate.Errorf(sqlstate.StatementTooComplex, "a query can have at most %d %s", most, what).WithHint("Split it into several.")
	}
	return nil
}

// checkLists bounds those lists of a query level in which each item is compared with the others.
func checkLists(n *pg.SelectStmt) error {
	err := cmp.Or(checkCount(len(n.GetWithClause().GetCtes()), maxWithQueries, "WITH queries"),
		checkCount(len(n.GetWindowClause()), maxCalls, "named windows"))
	for _, w := range n.GetWindowClause() {
		err = cmp.Or(err, checkKeys(w.GetWindowDef(), nil))
	}
	return err
}

// checkKeys bounds the keys of a window and of an aggregate's order, which in PostgreSQL join a target list.
func checkKeys(w *pg.WindowDef, order []*pg.Node) error {
	return checkTargets(len(w.GetPartitionClause()) + len(w.GetOrderClause()) + len(order))
}

// checkCalls bounds the calls that the planner takes out of a select list.
func checkCalls(targets []*expr.Expr) error {
	calls := 0
	for _, target := range targets {
		target.Walk(func(e *expr.Expr) {
			if e.Op == expr.Windowed || e.Op == expr.SetCall {
				calls++
			}
		})
	}
	return checkCount(calls, maxCalls, "calls of window and set-returning functions")
}

// whole binds an expression that is not a part of another.
func (b *binder) whole(node *pg.Node) (*expr.Expr, error) {
	e, err := b.expr(node)
	if err == nil {
		b.size.finished += e.Size
	}
	return e, err
}

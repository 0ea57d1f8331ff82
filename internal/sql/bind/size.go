package bind

import (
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
)

// sizeBudget keeps a statement's work in proportion to its text.
type sizeBudget struct {
	// written counts the nodes of the syntax tree so far.
	written int
	// finished is the size of the expressions that no other will contain.
	finished int
}

// check counts the syntax node that became e.
func (s *sizeBudget) check(e *expr.Expr) error {
	s.written++
	if limit := min(freeTerms+termsPerWritten*s.written, maxTerms); s.finished+e.Size > limit {
		return sqlstate.Errorf(sqlstate.StatementTooComplex, "the statement expands to more than %d terms", limit).
			WithHint("Shorten it, or nest BETWEEN, CASE, NULLIF and IS DISTINCT FROM less deeply: each repeats its operand.")
	}
	return nil
}

// whole binds an expression that is not a part of another.
func (b *binder) whole(node *pg.Node) (*expr.Expr, error) {
	e, err := b.expr(node)
	if err == nil {
		b.size.finished += e.Size
	}
	return e, err
}

package plan

import (
	"github.com/pgsift/pgsift/internal/sql/expr"
	"github.com/pgsift/pgsift/internal/sql/logical"
	"github.com/pgsift/pgsift/internal/sql/rewrite"
)

// pushed returns an item that tests inside what it can of some conditions, and the rest of them. By now
// those are the ones that a nested loop brings to its inner side, where an index may serve them.
func (s *statement) pushed(f *logical.From, conditions []*expr.Expr) (*logical.From, []*expr.Expr) {
	if s.RulesOff&rewrite.PushConditions != 0 {
		return f, conditions
	}
	return rewrite.Push(f, conditions)
}

// subquery plans the query of an item, under conditions on its rows.
func (s *statement) subquery(f *logical.From, conditions []*expr.Expr) rows {
	f, above := s.pushed(f, conditions)
	return s.filter(rows{s.query(f.Query), outputSlots(f)}, above)
}

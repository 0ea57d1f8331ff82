package plan

import (
	"context"
	"slices"

	"github.com/pgsift/pgsift/internal/access/heap"
	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/sql/expr"
	"github.com/pgsift/pgsift/internal/sql/logical"
	"github.com/pgsift/pgsift/internal/sql/rewrite"
)

// Rewritten returns the logical plan that New would choose operators for.
func Rewritten(ctx context.Context, env Env, bound *logical.Statement) (*logical.Statement, error) {
	s := newStatement(ctx, env, bound)
	s.rewrite()
	return s.bound, s.err
}

func (s *statement) rewrite() {
	if rewrite.IsFinal(s.bound.Query) {
		return
	}
	config := rewrite.Config{Planner: advisor{s}, Off: s.RulesOff, Constraints: s.constraintsHold(), Style: s.Style}
	rewritten, err := rewrite.Statement(s.ctx, s.bound, config)
	s.bound, s.slots = rewritten, slices.Clip(rewritten.Slots)
	s.fail(err)
}

// advisor implements rewrite.Planner.
type advisor struct{ s *statement }

func (a advisor) Fold(e *expr.Expr) *expr.Expr {
	if folded, err := a.s.fold(e); err == nil {
		return folded
	}
	return e
}

func (a advisor) Estimate(bound *logical.Statement, f *logical.From) (rewrite.Estimate, bool) {
	// Planning a salvage reports what is lost.
	if a.s.Salvage {
		return rewrite.Estimate{}, false
	}
	trial := newStatement(a.s.ctx, a.s.Env, bound)
	trial.generic, trial.params, trial.Warn = a.s.generic, f.Free, func(*sqlstate.Error) {}
	step := trial.query(f.Query).Estimate()
	return rewrite.Estimate{Rows: step.Rows, Cost: step.Cost}, trial.err == nil
}

func (s *statement) constraintsHold() bool { return s.Rows == heap.Live && !s.Salvage }

package plan

import (
	"context"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/sql/expr"
	"github.com/pgsift/pgsift/internal/sql/logical"
)

// AnyCost makes NewRepeated take whatever plan it finds.
const AnyCost = -1

// NewRepeated returns a serial generic plan, which serves as long as env.Mem and the outer statement last. It returns nil
// if the custom plans, of a usual cost, are much better or are worth more than one core.
func NewRepeated(ctx context.Context, env Env, bound *logical.Statement, usualCost float64) *Plan {
	const parallelCost, slack = 10_000, 2
	if usualCost > parallelCost && env.MaxWorkers > 0 {
		return nil
	}
	env.MaxWorkers, env.Warn = 0, func(*sqlstate.Error) {}
	s := newStatement(ctx, env, bound)
	s.generic = true
	p, err := s.plan()
	if err != nil || usualCost != AnyCost && p.Root.Estimate().Cost > slack*usualCost+smallPlanCost {
		return nil
	}
	return p
}

// Fold computes the constant parts of an expression that runs without a plan. The result lasts as long as env.Mem's allocations.
func Fold(ctx context.Context, env Env, e *expr.Expr) (*expr.Expr, error) {
	return (&statement{Env: env, ctx: ctx}).fold(e)
}

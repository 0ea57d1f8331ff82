package plan

import (
	"context"
	"slices"

	"github.com/pgsift/pgsift/internal/base/slice"
	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/sql/expr"
	"github.com/pgsift/pgsift/internal/sql/logical"
	"github.com/pgsift/pgsift/internal/value/types"
)

// A generic plan reads the statement's parameters while it runs, as a subquery reads an outer row. It is kept only if
// knowing them could not give a much better one: they must be the keys of B-tree searches, or matter to few rows.

// smallPlanCost is the cost below which planning again would take about as long as running.
const smallPlanCost = 100

// firstArgumentSlot is the slot of a generic plan's first parameter. The others lie below it.
const firstArgumentSlot = noSlot - 1

// ArgumentOf returns which of the statement's parameters a Param with some slot is, or a negative number.
func ArgumentOf(slot int) int { return firstArgumentSlot - slot }

func argumentParam(argument *expr.Expr) *expr.Expr {
	param := argument.AsColumn(firstArgumentSlot - argument.Slot)
	param.Op = expr.Param
	return param
}

func isArgument(e *expr.Expr) bool { return e.Op == expr.Param && ArgumentOf(e.Slot) >= 0 }

func hasArgument(e *expr.Expr) bool { return isArgument(e) || slices.ContainsFunc(e.Args, hasArgument) }

// outliers are the values of one parameter for which a generic plan is a poor one.
type outliers struct {
	argument int
	values   []types.Element
}

// NewGeneric plans a statement for any values of its parameters, and ignores env.Args. It returns nil if they
// matter too much. Whatever it would warn of or fail with, New does too.
func NewGeneric(ctx context.Context, env Env, bound *logical.Statement) *Plan {
	env.Warn = func(*sqlstate.Error) {}
	s := newStatement(ctx, env, bound)
	s.generic = true
	p, err := s.plan()
	if err != nil || !p.Lasting {
		return nil
	}
	isSmall := p.Root.Estimate().Cost < smallPlanCost
	for _, t := range s.trees(&p.Root) {
		isSmall = isSmall && (*t.root).Estimate().Cost < smallPlanCost
	}
	for _, t := range s.trees(&p.Root) {
		if !everyNode(*t.root, func(node Node) bool { return p.admit(node, isSmall) }) {
			return nil
		}
	}
	return p
}

// admit reports whether a node does as well without knowing the parameters, and notes for which values it does not.
func (p *Plan) admit(node Node, isSmall bool) bool {
	uses, _ := slice.Partition(exprsOf(node), hasArgument)
	if len(uses) == 0 {
		return true
	}
	switch n := node.(type) {
	case *Limit, *Expand:
		return false
	case *Scan:
		if n.Keys == nil || n.Keys.fixed == nil {
			return false
		}
		for _, point := range n.Keys.fixed.points {
			value := n.Keys.Values[point.value]
			if isArgument(value) {
				p.outliers = append(p.outliers, outliers{ArgumentOf(value.Slot), point.outliers})
			} else if hasArgument(value) && len(point.outliers) > 0 {
				return false
			}
		}
		return isSmall || slice.All(uses, isEquality) && len(n.Keys.fixed.points) >= len(uses)
	}
	return isSmall
}

// Serves reports whether a generic plan is a good one for some values of the parameters.
func (p *Plan) Serves(args []types.Element) bool {
	return !slices.ContainsFunc(p.outliers, func(o outliers) bool { return slices.ContainsFunc(o.values, args[o.argument].Identical) })
}

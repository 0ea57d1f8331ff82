package plan

import (
	"slices"

	"github.com/pgsift/pgsift/internal/sql/expr"
	"github.com/pgsift/pgsift/internal/sql/hashjoin"
)

// maxGatheredLeaves is how many relations a Gather can keep in order.
const maxGatheredLeaves = 1<<16 - 1

// isDivisible reports whether each participant can compute some expressions by itself. A subquery
// that is hashed once is not, since each would run it.
func isDivisible(list []*expr.Expr) bool {
	return len(collect(list, func(e *expr.Expr) bool {
		return e.Op == expr.Subquery && e.Nested.Kind == expr.Some && e.Nested.Correlated == 0
	})) == 0
}

// divisibleScan returns the scan at the foot of a chain of steps that participants can each run on their share of it, or nil.
func divisibleScan(node Node) *Scan {
	var input Node
	var exprs []*expr.Expr
	switch n := node.(type) {
	case *Scan:
		isOrdered := slices.ContainsFunc(n.Leaves, func(l *Leaf) bool { return l.Ordered != nil || l.Chosen != nil })
		if isOrdered || n.Late != nil && n.Late.orders != nil || len(n.Members) > maxGatheredLeaves || !isDivisible(n.Conditions) {
			return nil
		}
		return n
	case *Project:
		input, exprs = n.Input, n.Exprs
	case *Filter:
		input, exprs = n.Input, n.Conditions
	case *Expand:
		input = n.Input
	case *Gather:
		input = n.Input
	case *HashJoin:
		if kind := n.Config.Kind; kind == hashjoin.Inner || kind == hashjoin.Left || kind == hashjoin.Semi || kind == hashjoin.Anti {
			input, exprs = n.Probe, n.Residual
		}
	}
	if input == nil || !isDivisible(exprs) {
		return nil
	}
	return divisibleScan(input)
}

// gather puts a Gather over a node, if it is divisible and work of the given cost is worth more than one core.
func (s *statement) gather(input Node, cost float64, inOrder bool) Node {
	participants := int(s.MaxWorkers) + 1
	if s.ParallelSetupCost > 0 {
		participants = int(min(float64(participants), 1+cost/s.ParallelSetupCost))
	}
	// Workers cannot start again with other parameters.
	if participants < 2 || len(s.params) > 0 {
		return input
	}
	scan := divisibleScan(input)
	if scan == nil {
		return input
	}
	s.share(scan.Leaves, participants)
	return &Gather{*input.Estimate(), ungathered(input), participants, inOrder}
}

// ungathered takes out of a divisible chain the Gather that a subquery put there, not knowing its reader.
func ungathered(node Node) Node {
	switch n := node.(type) {
	case *Gather:
		return n.Input
	case *Project:
		n.Input = ungathered(n.Input)
	case *Filter:
		n.Input = ungathered(n.Input)
	case *Expand:
		n.Input = ungathered(n.Input)
	case *HashJoin:
		n.Probe = ungathered(n.Probe)
	}
	return node
}

func (s *statement) share(leaves []*Leaf, participants int) {
	for _, leaf := range leaves {
		// A small partition goes whole to one participant, since working together has a price.
		worthSharing := len(leaves) < participants || leaf.Cost >= s.ParallelSetupCost
		leaf.Shared = worthSharing && len(leaf.Blocks) <= 1 && leaf.Ordered == nil
	}
}

// spread lets several participants feed a sort or an aggregate, whose cost is given.
func (s *statement) spread(input Node, cost float64) Node {
	if gather := s.gather(input, cost, false); gather != input {
		return gather
	}
	return s.unlimited().gathered(input)
}

// gathered is spread for a reader that needs rows in heap order. Those are
// copied between cores, which pays only if the scan rejects most of what it reads.
func (p *planner) gathered(node Node) Node {
	switch n := node.(type) {
	case *Project:
		if _, isScan := n.Input.(*Scan); !isScan {
			n.Input = p.gathered(n.Input)
			return n
		}
	case *Filter:
		n.Input = p.gathered(n.Input)
		return n
	case *HashJoin:
		// A probe is cheap beside the copying of each of its columns.
		if probe := n.Probe.Estimate(); probe.Cost > probe.Rows*gatherRowCost*float64(len(n.Config.Probe)) {
			n.Probe = p.gathered(n.Probe)
		}
		return n
	case *Scan:
	default:
		return node
	}
	below := node.Estimate()
	saved := below.Cost - below.Rows*gatherRowCost
	if p.limit != NoLimit {
		saved *= min(float64(p.enough())/max(below.Rows, 1), 1)
	}
	return p.gather(node, saved, true)
}

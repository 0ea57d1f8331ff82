package plan

import (
	"slices"

	"github.com/pgsift/pgsift/internal/sql/expr"
)

// inputsOf returns where a node keeps the nodes that it reads. Subplans and shared WITH queries are not among them.
func inputsOf(node Node) []*Node {
	switch n := node.(type) {
	case *Scan:
		if len(n.Leaves) == 1 && n.Leaves[0].Chosen != nil {
			return []*Node{&n.Leaves[0].Chosen}
		}
	case *Filter:
		return []*Node{&n.Input}
	case *Project:
		return []*Node{&n.Input}
	case *Gather:
		return []*Node{&n.Input}
	case *Aggregate:
		return []*Node{&n.Input}
	case *Sort:
		return []*Node{&n.Input}
	case *Limit:
		return []*Node{&n.Input}
	case *Expand:
		return []*Node{&n.Input}
	case *SetOp:
		return []*Node{&n.Input}
	case *Unique:
		return []*Node{&n.Input}
	case *Window:
		return []*Node{&n.Input}
	case *HashJoin:
		return []*Node{&n.Probe, &n.Build}
	case *Loop:
		return []*Node{&n.Outer, &n.Inner}
	case *MergeJoin:
		return []*Node{&n.Outer, &n.Inner}
	case *Recursion:
		return []*Node{&n.Seed, &n.Round}
	case *Append:
		inputs := make([]*Node, len(n.Inputs))
		for i := range inputs {
			inputs[i] = &n.Inputs[i]
		}
		return inputs
	}
	return nil
}

// rerunInput returns the input that a node starts again and again in one run of its own, or nil.
func rerunInput(node Node) *Node {
	switch n := node.(type) {
	case *Loop:
		return &n.Inner
	case *Recursion:
		return &n.Round
	}
	return nil
}

// exprsOf returns the expressions that a node itself computes.
func exprsOf(node Node) []*expr.Expr {
	switch n := node.(type) {
	case *Scan:
		return n.Conditions
	case *Filter:
		return n.Conditions
	case *Project:
		return n.Exprs
	case *HashJoin:
		return n.Residual
	case *Expand:
		return n.Calls
	case *Values:
		return slices.Concat(n.Rows...)
	case *Limit:
		return slices.DeleteFunc(slices.Clone(n.Counts[:]), func(e *expr.Expr) bool { return e == nil })
	}
	return nil
}

// everyNode reports whether a node and all beneath it pass a test.
func everyNode(node Node, test func(Node) bool) bool {
	return test(node) && !slices.ContainsFunc(inputsOf(node), func(input *Node) bool { return !everyNode(*input, test) })
}

// tree is a part of a plan that no node has as an input.
type tree struct {
	root *Node
	// reruns is set if it may run many times in one execution.
	reruns bool
}

// trees returns the statement's own tree, and those of its subplans and shared WITH queries.
func (s *statement) trees(root *Node) []tree {
	trees := []tree{{root: root}}
	for _, nested := range s.subplans {
		if sub, isPlanned := nested.Query.(*Subplan); isPlanned {
			trees = append(trees, tree{&sub.Root, nested.Correlated > 0})
		}
	}
	for _, shared := range s.shared {
		trees = append(trees, tree{root: &shared.Root})
	}
	return trees
}

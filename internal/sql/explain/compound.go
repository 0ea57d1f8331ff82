package explain

import (
	"github.com/pgsift/pgsift/internal/sql/exec"
	"github.com/pgsift/pgsift/internal/sql/expr"
	"github.com/pgsift/pgsift/internal/sql/hashjoin"
	"github.com/pgsift/pgsift/internal/sql/logical"
	"github.com/pgsift/pgsift/internal/sql/plan"
	"github.com/pgsift/pgsift/internal/value/types"
)

var joinNames = [...]string{
	hashjoin.Inner: "Inner", hashjoin.Left: "Left", hashjoin.Right: "Right", hashjoin.Full: "Full",
	hashjoin.Semi: "Semi", hashjoin.Anti: "Anti", hashjoin.RightSemi: "Right Semi", hashjoin.RightAnti: "Right Anti",
}

// width estimates the bytes in a row. A value of varying length counts as PostgreSQL's does without statistics.
func width(columns []*types.Type) (bytes int) {
	const varying = 32
	for _, t := range columns {
		bytes += max(t.Length, 0)
		if t.Length < 0 {
			bytes += varying
		}
	}
	return bytes
}

// compound describes the nodes that combine or make rows.
func (d *describer) compound(node plan.Node, parallel bool) *item {
	child := func(input plan.Node) *item { return d.node(input, parallel) }
	switch n := node.(type) {
	case *plan.HashJoin:
		return d.hashJoin(n, child(n.Probe), d.node(n.Build, false))
	case *plan.MergeJoin:
		it := asJoin(newItem("Merge Join", n, child(n.Outer), child(n.Inner)), "Merge", n.Kind)
		d.addConditions(it, "Merge Cond", []*expr.Expr{n.Key})
		return it
	case *plan.Loop:
		return asJoin(newItem("Nested Loop", n, child(n.Outer), d.node(n.Inner, false)), "Nested Loop", n.Kind)
	case *plan.Expand:
		return d.expand(n, child(n.Input))
	case *plan.Append:
		arms := make([]*item, len(n.Inputs))
		for i, input := range n.Inputs {
			arms[i] = d.node(input, parallel && n.Whole != nil && !n.Whole[i])
		}
		it := newItem("Append", n, arms...)
		if n.Whole != nil {
			it.title = "Parallel Append"
		}
		return it
	case *plan.SetOp:
		it, command := newItem("SetOp", n, child(n.Input)), map[logical.SetKind]string{logical.Intersect: "Intersect", logical.Except: "Except"}[n.Kind]
		if n.All {
			command += " All"
		}
		it.title, it.identity = "SetOp "+command, []property{{name: "Command", text: command}}
		return it
	case *plan.Unique:
		return newItem("Unique", n, child(n.Input))
	case *plan.Window:
		return newItem("WindowAgg", n, child(n.Input))
	case *plan.SharedScan:
		it := named(newItem("CTE Scan", n), "CTE Name", n.Query.Name)
		d.addOnce(it, "CTE "+types.QuoteIdentifier(n.Query.Name), n.Query.Root)
		return it
	case *plan.Recursion:
		return newItem("Recursive Union", n, child(n.Seed), child(n.Round))
	case *plan.WorkScan:
		return named(newItem("WorkTable Scan", n), "CTE Name", n.With.Name)
	case *plan.Values:
		if n.Function != nil {
			return named(newItem("Function Scan", n), "Function Name", n.Function.Name)
		} else if len(n.Types) > 0 {
			return newItem("Values Scan", n)
		}
	}
	return newItem("Result", node)
}

func named(it *item, field, name string) *item {
	it.title, it.identity = it.title+" on "+types.QuoteIdentifier(name), []property{{name: field, text: name}}
	return it
}

func asJoin(it *item, method string, kind hashjoin.Kind) *item {
	it.identity = []property{{name: "Join Type", text: joinNames[kind]}}
	if kind != hashjoin.Inner {
		it.title = method + " " + joinNames[kind] + " Join"
	}
	return it
}

func (d *describer) hashJoin(n *plan.HashJoin, probe, build *item) *item {
	it := asJoin(newItem("Hash Join", n, probe, build), "Hash", n.Config.Kind)
	if len(n.Keys) == 0 {
		it = asJoin(newItem("Nested Loop", n, probe, build), "Nested Loop", n.Config.Kind)
	}
	d.addConditions(it, "Hash Cond", n.Keys)
	d.addConditions(it, "Join Filter", n.Residual)
	it.work = func(c *exec.Counters) []property {
		return []property{number("Hash Batches", int64(c.Batches)), kilobytes("Peak Memory Usage", c.MemoryBytes), kilobytes("Disk Usage", c.DiskBytes)}
	}
	return it
}

func (d *describer) expand(n *plan.Expand, input *item) *item {
	switch {
	case !n.InFrom:
		return newItem("ProjectSet", n, input)
	case input.kind == "Result":
		return named(newItem("Function Scan", n, input.children...), "Function Name", n.Calls[0].Call.Function.Name)
	}
	return named(newItem("Function Scan", n, input), "Function Name", n.Calls[0].Call.Function.Name)
}

// addSubplans describes, beneath an item, the subqueries of its expressions.
func (d *describer) addSubplans(it *item, list []*expr.Expr) {
	for _, e := range list {
		e.Walk(func(n *expr.Expr) {
			if n.Op != expr.Subquery {
				return
			}
			if sub, isPlanned := n.Nested.Query.(*plan.Subplan); isPlanned {
				d.addOnce(it, sub.Label(), sub.Root)
			}
		})
	}
}

func (d *describer) addOnce(it *item, label string, root plan.Node) {
	if !d.shown[root] {
		d.shown[root] = true
		child := d.node(root, false)
		child.label, it.children = label, append(it.children, child)
	}
}

package plan

import (
	"slices"

	"github.com/pgsift/pgsift/internal/base/slice"
	"github.com/pgsift/pgsift/internal/sql/expr"
	"github.com/pgsift/pgsift/internal/value/batch"
)

// Parallelism is the last pass over a plan. A pipeline is a scan, or the scans of an Append, with the steps above
// that handle each batch as it comes: filters, projections, the probe sides of hash joins, the outer sides of loops.
// Each participant runs the whole pipeline on the morsels that it takes, and a Gather stands only at its top. There
// the participants feed an aggregate, a sort or a join's table directly, or their rows are put back in serial order.

// maxGatheredLeaves is how many relations a Gather can keep in order.
const maxGatheredLeaves = 1<<20 - 1

// reader is what the steps above a node ask of it.
type reader struct {
	// inOrder is set if the order of its rows can show in the result.
	inOrder bool
	// share is how much of them is likely to be read.
	share float64
}

// pipeline describes the steps that end at a node.
type pipeline struct {
	divisible bool
	// cost leaves out the inputs that are done with before its first row, or that one participant runs alone.
	cost float64
}

type parallelizer struct {
	*statement
	pipelines map[Node]pipeline
}

func (s *statement) parallelize(t tree, isTop bool) {
	root, r, printing := (*t.root).Estimate(), reader{inOrder: true, share: 1}, 0.0
	if isTop {
		printing = root.Rows * printedValueCost * float64(s.PrintedColumns)
	}
	// Workers cannot start again with other parameters.
	if t.reruns || s.participants(root.Cost+printing) < 2 {
		return
	}
	p := &parallelizer{s, map[Node]pipeline{}}
	if printing == 0 || !isSameForAll(*t.root) || !p.gather(t.root, r, printing-root.Rows*gatherRowCost, true) {
		p.read(t.root, r)
	}
}

// participants returns how many cores work of some cost earns.
func (s *statement) participants(cost float64) int {
	most := int(s.MaxWorkers) + 1
	if s.ParallelSetupCost == 0 {
		return most
	}
	return int(min(float64(most), 1+cost/s.ParallelSetupCost))
}

// read plans a node whose rows go to one goroutine. They are copied between cores, which pays only if they took much work.
func (p *parallelizer) read(node *Node, r reader) {
	// Such a value may depend on how many were computed before it.
	if project, isProject := (*node).(*Project); isProject && !slice.All(project.Exprs, isRepeatable) {
		p.read(&project.Input, r)
		return
	}
	if !p.gather(node, r, -(*node).Estimate().Rows*gatherRowCost, true) {
		p.beneath(*node, r)
	}
}

// collect plans the input of a step that all participants can feed at once, at some cost.
func (p *parallelizer) collect(node *Node, cost float64) {
	r := reader{share: 1}
	if !p.gather(node, r, cost, false) {
		p.read(node, r)
	}
}

// gather puts a Gather over a node, if its pipeline and some more work are worth more than one core.
func (p *parallelizer) gather(node *Node, r reader, more float64, inOrder bool) bool {
	line := p.pipeline(*node)
	participants := p.participants((line.cost + more) * r.share)
	if !line.divisible || participants < 2 {
		return false
	}
	p.divide(*node, r, participants)
	*node = &Gather{Step: *(*node).Estimate(), Input: *node, Participants: participants, InOrder: inOrder, Undefined: undefinedColumns(*node)}
	return true
}

// beneath plans the inputs of a node that one goroutine runs.
func (p *parallelizer) beneath(node Node, r reader) {
	switch n := node.(type) {
	case *Aggregate:
		if n.Strategy == Hashed && n.Divisible {
			p.collect(&n.Input, n.Cost-n.Input.Estimate().Cost)
			return
		}
		r.inOrder = true
		if n.Strategy == Hashed {
			r.share = 1
		}
	case *Sort:
		if n.Presorted == 0 {
			p.collect(&n.Input, n.Cost-n.Input.Estimate().Cost)
			return
		}
		r.inOrder = true
	case *HashJoin:
		p.build(n, r)
		p.read(&n.Probe, r)
		return
	case *Limit:
		r.inOrder = true
		if n.Count != NoLimit {
			r.share *= min(float64(n.Offset+n.Count)/max(n.Input.Estimate().Rows, 1), 1)
		}
	case *Window, *Unique, *MergeJoin:
		r.inOrder = true
	}
	for _, input := range inputsOf(node) {
		if input != rerunInput(node) {
			p.read(input, r)
		}
	}
}

// feed plans the input of an aggregate whose groups several participants read.
func (p *parallelizer) feed(n *Aggregate, r reader) {
	n.Exchanged = n.gainsByExchange
	if n.Divisible || !n.Exchanged {
		p.beneath(n, r)
		return
	}
	all := reader{inOrder: true, share: 1}
	if !isSameForAll(n.Input) || !p.gather(&n.Input, all, n.Cost-n.Input.Estimate().Cost, true) {
		p.read(&n.Input, all)
	}
}

// build plans a join's build side. The order of its rows is that in which a probe row meets them.
func (p *parallelizer) build(join *HashJoin, r reader) {
	if r.inOrder {
		p.read(&join.Build, reader{inOrder: true, share: 1})
	} else {
		p.collect(&join.Build, 0)
	}
}

// streamedInput returns the input whose batches a node handles as they come, or nil.
func streamedInput(node Node) Node {
	switch n := node.(type) {
	case *Project:
		return n.Input
	case *Filter:
		return n.Input
	case *Expand:
		return n.Input
	case *SetOp:
		return n.Input
	case *Window, *Unique:
		if sort, _ := groupedSort(n); sort != nil {
			return sort
		}
	case *HashJoin:
		return n.Probe
	case *Loop:
		if everyNode(n.Inner, isSameForAll) {
			return n.Outer
		}
	}
	return nil
}

// groupedSort returns the sort beneath a step that handles each group of its rows by itself, and how many first keys make a group. It may be nil.
func groupedSort(node Node) (sort *Sort, keys int) {
	switch n := node.(type) {
	case *Window:
		sort, _ = n.Input.(*Sort)
		if n.Divisible {
			return sort, len(n.Config.Partition)
		}
	case *Unique:
		sort, _ = n.Input.(*Sort)
		return sort, len(n.Keys)
	}
	return nil, 0
}

// isSameForAll reports whether each participant's own copy of a node gives what one for all would.
func isSameForAll(node Node) bool { return slice.All(exprsOf(node), isRepeatable) }

func (p *parallelizer) pipeline(node Node) pipeline {
	line, known := p.pipelines[node]
	if !known {
		line = p.pipelineOf(node)
		p.pipelines[node] = line
	}
	return line
}

func (p *parallelizer) pipelineOf(node Node) (line pipeline) {
	if slices.ContainsFunc(exprsOf(node), p.hasDearSet) {
		return line
	}
	switch n := node.(type) {
	case *Scan:
		isOrdered := slices.ContainsFunc(n.Leaves, func(l *Leaf) bool { return l.keepsOrder() || l.Chosen != nil })
		mayBeOrdered := n.Keys != nil && n.Keys.orders != nil
		return pipeline{!isOrdered && !mayBeOrdered && len(n.Members) <= maxGatheredLeaves, n.Cost}
	case *Aggregate:
		if n.Strategy == Hashed && n.gainsByExchange {
			return pipeline{true, n.Input.Estimate().Rows * exchangedRowCost}
		}
		return pipeline{n.Strategy == Hashed && n.Divisible && n.Rows >= p.fewestSharedRows(), n.Rows * groupOutputCost}
	case *Sort:
		isWhole := n.Presorted == 0 && n.Config.Offset == 0 && n.Config.Limit == NoLimit
		return pipeline{isWhole && n.Rows >= p.fewestSharedRows(), n.Rows * sortOutputCost}
	case *SharedScan:
		return pipeline{n.Rows >= p.fewestSharedRows() && mayRunAhead(n), n.Rows * sortOutputCost}
	case *Append:
		for _, input := range n.Inputs {
			if arm := p.pipeline(input); arm.divisible {
				line = pipeline{true, line.cost + arm.cost}
			}
		}
		return line
	}
	input := streamedInput(node)
	if input == nil {
		return line
	}
	line = p.pipeline(input)
	line.cost += node.Estimate().Cost - input.Estimate().Cost
	if join, isJoin := node.(*HashJoin); isJoin {
		line.cost -= join.Build.Estimate().Cost + join.Build.Estimate().Rows*buildRowCost
	}
	return line
}

// mayRunAhead reports whether workers may compute more of a WITH query than is asked for, and at another time.
func mayRunAhead(scan *SharedScan) bool {
	return everyNode(scan.Query.Root, func(node Node) bool {
		_, isShared := node.(*SharedScan)
		return !isShared && isSameForAll(node)
	})
}

// fewestSharedRows returns from how many rows an aggregate or a sort may be the source of a pipeline. Fewer are a morsel or two.
func (p *parallelizer) fewestSharedRows() float64 {
	if p.ParallelSetupCost == 0 {
		return 2
	}
	return 4 * batch.Capacity
}

// hasDearSet reports whether e has a subquery that is hashed once, and that each participant should not run again.
func (p *parallelizer) hasDearSet(e *expr.Expr) bool {
	if e.Op == expr.Subquery && e.Nested.Kind == expr.Some && e.Nested.Correlated == 0 {
		sub, isPlanned := e.Nested.Query.(*Subplan)
		if !isPlanned || e.Nested.Volatile || sub.Root.Estimate().Cost >= p.ParallelSetupCost {
			return true
		}
	}
	return slices.ContainsFunc(e.Args, p.hasDearSet)
}

// divide readies a pipeline for some participants, and plans the inputs that are not part of it.
func (p *parallelizer) divide(node Node, r reader, participants int) {
	switch n := node.(type) {
	case *Scan:
		p.share(n.Leaves, participants)
		if n.Keys != nil {
			p.share(n.Keys.unsearched, participants)
		}
		return
	case *Aggregate:
		p.feed(n, r)
		return
	case *Sort, *SharedScan:
		p.beneath(n, r)
		return
	case *Window, *Unique:
		sort, keys := groupedSort(n)
		sort.Config.Together = keys
	case *Append:
		n.Whole = make([]bool, len(n.Inputs))
		for i, input := range n.Inputs {
			n.Whole[i] = !p.pipeline(input).divisible
			if n.Whole[i] {
				p.beneath(input, r)
			} else {
				p.divide(input, r, participants)
			}
		}
		return
	case *HashJoin:
		p.build(n, r)
	}
	p.divide(streamedInput(node), r, participants)
}

func (s *statement) share(leaves []*Leaf, participants int) {
	for _, leaf := range leaves {
		// A small partition goes whole to one participant, since working together has a price.
		worthSharing := len(leaves) < participants || leaf.Cost >= s.ParallelSetupCost
		leaf.Shared = worthSharing && len(leaf.Blocks) <= 1 && !leaf.keepsOrder()
		leaf.SearchedByAll = leaf.Bitmap != nil && leaf.Bitmap.Cost < s.ParallelSetupCost/8
	}
}

// undefinedColumns returns the columns of a pipeline's last step that hold no values.
func undefinedColumns(node Node) (undefined []int) {
	switch n := node.(type) {
	case *Filter:
		return undefinedColumns(n.Input)
	case *Scan:
		for slot := range n.Columns {
			if !slices.Contains(n.Wanted, slot) {
				undefined = append(undefined, slot)
			}
		}
	case *HashJoin:
		kind, width := n.Config.Kind, len(n.Config.Probe)
		for i, used := range slices.Concat(n.Config.ProbeUsed, n.Config.BuildUsed) {
			if !used || i < width && kind.FiltersBuild() || i >= width && kind.FiltersProbe() {
				undefined = append(undefined, i)
			}
		}
	}
	return undefined
}

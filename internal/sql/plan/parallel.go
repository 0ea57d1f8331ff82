package plan

import "slices"

// maxGatheredLeaves is how many relations a Gather can keep in order.
const maxGatheredLeaves = 1<<16 - 1

// spread puts a Gather over a scan, if work of the given cost is worth more than one core.
func (p *planner) spread(input Node, cost float64, inOrder bool) Node {
	below := input
	if projection, ok := below.(*Project); ok {
		below = projection.Input
	}
	scan, ok := below.(*Scan)
	if !ok || len(scan.Leaves) > maxGatheredLeaves || slices.ContainsFunc(scan.Leaves, func(l *Leaf) bool { return l.Ordered != nil }) {
		return input
	}
	participants := int(p.MaxWorkers) + 1
	if p.ParallelSetupCost > 0 {
		participants = int(min(float64(participants), 1+cost/p.ParallelSetupCost))
	}
	if participants < 2 {
		return input
	}
	for _, leaf := range scan.Leaves {
		// A small partition goes whole to one participant, since working together has a price.
		worthSharing := len(scan.Leaves) < participants || leaf.Cost >= p.ParallelSetupCost
		leaf.Shared = worthSharing && len(leaf.Blocks) <= 1
	}
	return &Gather{*input.Estimate(), input, scan, participants, inOrder}
}

// gathered is spread for a reader that needs rows in heap order. Those are
// copied between cores, which pays only if the scan rejects most of what it reads.
func (p *planner) gathered(input Node, mayStopEarly bool) Node {
	below := input.Estimate()
	saved := below.Cost - below.Rows*gatherRowCost
	if mayStopEarly && p.limit != NoLimit {
		saved *= min(float64(p.enough())/max(below.Rows, 1), 1)
	}
	return p.spread(input, saved, true)
}

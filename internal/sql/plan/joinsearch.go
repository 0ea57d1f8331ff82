package plan

import "slices"

// Every order is tried only for a few parts, and where the greedy one costs far more than trying does.
const (
	maxSearchedParts  = 9
	leastSearchedCost = 5000
)

// cheapestOrder joins all the parts.
func (j *joiner) cheapestOrder() rows {
	count, again := len(j.parts), j.clone()
	greedy := j.joinAll((*joiner).cheapestJoin)
	cost := greedy.Estimate().Cost
	if count < 3 || count > maxSearchedParts || cost < leastSearchedCost || j.stopsEarly || !j.EnableHashJoin || j.trials >= maxTrials ||
		slices.ContainsFunc(j.units, func(u *unit) bool { return len(u.lateral) > 0 }) {
		return greedy
	}
	j.trials++
	if j.err != nil {
		return greedy
	}
	// An estimate is too rough for a small gain to count.
	const margin = 0.9
	best := again.search()
	if best == nil || best.Estimate().Cost > margin*cost {
		return greedy
	}
	steps := best.steps()
	return again.joinAll(func(j *joiner) *candidate {
		var sides [2]*part
		for i, side := range steps[0].sides {
			sides[i] = j.parts[slices.IndexFunc(j.parts, func(p *part) bool { return p.units == side.units })]
		}
		steps = steps[1:]
		return j.consider(sides[0], sides[1])
	})
}

// joinTree is a way to join some parts. Unless it is just one of them, it has sides, and only an estimate for a plan.
type joinTree struct {
	*part
	sides [2]*joinTree
}

// steps returns the tree's joins, each after those that it reads.
func (t *joinTree) steps() []*joinTree {
	if t.sides[0] == nil {
		return nil
	}
	return slices.Concat(t.sides[0].steps(), t.sides[1].steps(), []*joinTree{t})
}

// search returns the cheapest tree of hash joins that has no product, or nil.
func (j *joiner) search() *joinTree {
	// best is by subset, with a bit for each part.
	best := make([]*joinTree, 1<<len(j.parts))
	for i, p := range j.parts {
		best[1<<i] = &joinTree{part: p}
	}
	for set := range best {
		for first := (set - 1) & set; first > 0; first = (first - 1) & set {
			left, right := best[first], best[set&^first]
			if left == nil || right == nil || !mayJoin(left.part, right.part) {
				continue
			}
			c := j.pair(left.part, right.part)
			if len(c.conditions) == 0 {
				continue
			}
			j.estimateHash(c, j.reader(left.part), j.reader(right.part))
			if best[set] == nil || c.Cost < best[set].Estimate().Cost {
				best[set] = &joinTree{&part{rows: rows{Node: &c.Step}, units: left.units | right.units}, [2]*joinTree{left, right}}
			}
		}
	}
	return best[len(best)-1]
}

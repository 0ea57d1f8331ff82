package gin

import (
	"iter"

	"github.com/pgsift/pgsift/internal/format/ginpage"
	"github.com/pgsift/pgsift/internal/format/indextuple"
)

const (
	sampledStretches = 8
	// sampledChildren is how many children stand for a page's others. Below a
	// sample only one does, which keeps the work linear in a tree's depth.
	sampledChildren = 3
	// maxDepth exceeds that of any tree, since an inner page has several children.
	maxDepth = 40
)

// tally is a rough count of entries and of their TIDs.
type tally struct{ entries, tids float64 }

func (t *tally) add(other tally, weight float64) {
	t.entries += other.entries * weight
	t.tids += other.tids * weight
}

// sample yields up to limit evenly spread numbers below count, each with how many it stands for.
func sample(count, limit int) iter.Seq2[int, float64] {
	return func(yield func(int, float64) bool) {
		size := min(count, limit)
		for i := range size {
			if !yield((2*i+1)*count/(2*size), float64(count)/float64(size)) {
				return
			}
		}
	}
}

// Estimate returns about how many TIDs a probe will yield, from a few pages. It
// does not count the pending list's.
func (ix *Index) Estimate(probe *Probe) (tids float64, err error) {
	for i, weight := range sample(len(probe.stretches), sampledStretches) {
		wanted := &probe.stretches[i]
		found, err := probe.estimate(ginpage.RootBlock, &wanted.from, &wanted.to, 0)
		if err != nil {
			return 0, err
		}
		if probe.filter != nil && wanted.from.category == ginpage.Value {
			weight *= min(1, float64(len(probe.filter.Ranges))/max(found.entries, 1))
		}
		tids += found.tids * weight
	}
	return tids, nil
}

// estimate tallies the entries beneath a page that lie between two places, each
// of which may be nil for no bound.
func (p *Probe) estimate(block uint32, from, to *place, depth int) (sum tally, err error) {
	if depth > maxDepth {
		return sum, p.index.damage(block, errLoop)
	}
	n, err := p.index.node(block, ginpage.EntryTree)
	if err != nil {
		return sum, err
	}
	first, end := 1, n.Page.Lines()+1
	if from != nil {
		first, err = p.firstAfter(&n, first, from)
	}
	if to != nil && err == nil {
		end, err = p.firstAfter(&n, first, to)
	}
	switch {
	case err != nil:
	case n.Leaf:
		sum, err = p.index.tallyLeaf(&n, first, end)
	default:
		for _, b := range branches(min(first, n.Page.Lines()), min(end, n.Page.Lines()), from, to) {
			t, err := indextuple.At(n.Page, b.line)
			if err != nil {
				return sum, p.index.damage(block, err)
			}
			child, err := p.estimate(ginpage.Child(t), b.from, b.to, depth+1)
			if err != nil {
				return sum, err
			}
			sum.add(child, b.weight)
		}
	}
	return sum, p.index.damage(block, err)
}

// branch is a child to tally, which stands for weight of its kind.
type branch struct {
	line     int
	from, to *place
	weight   float64
}

// branches picks among the children first to last: those that hold the bounds, and a sample of the rest.
func branches(first, last int, from, to *place) (picked []branch) {
	if first == last {
		return []branch{{first, from, to, 1}}
	}
	limit := 1
	if from != nil {
		picked, first, limit = append(picked, branch{first, from, nil, 1}), first+1, sampledChildren
	}
	if to != nil {
		picked, last, limit = append(picked, branch{last, nil, to, 1}), last-1, sampledChildren
	}
	for i, weight := range sample(last-first+1, limit) {
		picked = append(picked, branch{line: first + i, weight: weight})
	}
	return picked
}

func (ix *Index) tallyLeaf(n *ginpage.Node, first, end int) (tally, error) {
	sum := tally{entries: float64(end - first)}
	var roots []uint32
	for line := first; line < end; line++ {
		t, err := indextuple.At(n.Page, line)
		if err != nil {
			return sum, err
		}
		if root, found := ginpage.TreeRoot(t); found {
			roots = append(roots, root)
		} else {
			sum.tids += float64(ginpage.ListLength(t))
		}
	}
	for i, weight := range sample(len(roots), sampledChildren) {
		tids, err := ix.estimateTree(roots[i], sampledChildren, 0)
		if err != nil {
			return sum, err
		}
		sum.tids += tids * weight
	}
	return sum, nil
}

// estimateTree counts the TIDs beneath a posting tree's page, from a sample of so many children.
func (ix *Index) estimateTree(block uint32, children, depth int) (sum float64, err error) {
	if depth > maxDepth {
		return 0, ix.damage(block, errLoop)
	}
	n, err := ix.node(block, ginpage.PostingTree)
	if err != nil || n.Deleted {
		return 0, err
	}
	if n.Leaf {
		sum, err = n.EstimateTIDs()
		return sum, ix.damage(block, err)
	}
	for i, weight := range sample(n.Children(), children) {
		tids, err := ix.estimateTree(n.ChildAt(i), 1, depth+1)
		if err != nil {
			return 0, err
		}
		sum += tids * weight
	}
	return sum, nil
}

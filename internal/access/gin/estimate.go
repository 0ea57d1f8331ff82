package gin

import (
	"github.com/pgsift/pgsift/internal/format/ginpage"
	"github.com/pgsift/pgsift/internal/format/indextuple"
)

const (
	sampledStretches = 8
	// sampledTrees is how many posting trees are measured for each leaf.
	sampledTrees = 3
	// maxDepth exceeds that of any tree, since an inner page has several children.
	maxDepth = 40
)

// tally is a rough count of entries and of their TIDs.
type tally struct{ entries, tids float64 }

func (t *tally) add(other tally, times float64) {
	t.entries += other.entries * times
	t.tids += other.tids * times
}

// Estimate returns about how many TIDs a probe will yield, from a few pages. It
// does not count the pending list's.
func (ix *Index) Estimate(probe *Probe) (tids float64, err error) {
	var sum tally
	count := len(probe.stretches)
	samples := min(count, sampledStretches)
	for i := range samples {
		wanted := &probe.stretches[i*count/samples]
		found, err := probe.estimate(ginpage.RootBlock, &wanted.from, &wanted.to, 0)
		if err != nil {
			return 0, err
		}
		if probe.filter != nil && wanted.from.category == ginpage.Value {
			found.tids *= min(1, float64(len(probe.filter.Ranges))/max(found.entries, 1))
		}
		sum.add(found, float64(count)/float64(samples))
	}
	return sum.tids, nil
}

// estimate tallies the entries beneath a page that lie between two places, each
// of which may be nil for no bound. It follows the bounds down, and lets one
// child stand for all those between.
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
	if err != nil {
		return sum, p.index.damage(block, err)
	}
	if n.Leaf {
		sum, err = p.index.tallyLeaf(&n, first, end)
		return sum, p.index.damage(block, err)
	}
	addChild := func(line int, from, to *place, times int) {
		if err != nil || times <= 0 {
			return
		}
		var t indextuple.Tuple
		var child tally
		if t, err = indextuple.At(n.Page, line); err == nil {
			child, err = p.estimate(ginpage.Child(t), from, to, depth+1)
			sum.add(child, float64(times))
		}
	}
	first, last := min(first, n.Page.Lines()), min(end, n.Page.Lines())
	if first == last {
		addChild(first, from, to, 1)
		return sum, p.index.damage(block, err)
	}
	if from != nil {
		addChild(first, from, nil, 1)
		first++
	}
	if to != nil {
		addChild(last, nil, to, 1)
		last--
	}
	addChild((first+last)/2, nil, nil, last-first+1)
	return sum, p.index.damage(block, err)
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
	samples := min(len(roots), sampledTrees)
	for i := range samples {
		size, err := ix.estimateTree(roots[(2*i+1)*len(roots)/(2*samples)])
		if err != nil {
			return sum, err
		}
		sum.tids += size * float64(len(roots)) / float64(samples)
	}
	return sum, nil
}

// estimateTree multiplies the fan-outs on one path down a posting tree.
func (ix *Index) estimateTree(block uint32) (float64, error) {
	leaves := 1.0
	for range maxDepth {
		n, err := ix.node(block, ginpage.PostingTree)
		switch {
		case err != nil:
			return 0, err
		case n.Deleted:
			block = n.Right
		case n.Leaf:
			tids, err := n.EstimateTIDs()
			return leaves * tids, ix.damage(block, err)
		default:
			// The last child is half full on average, and is never the one sampled.
			leaves *= max(float64(n.Children())-0.5, 1)
			block = n.ChildAt((n.Children() - 1) / 2)
		}
	}
	return 0, ix.damage(block, errLoop)
}

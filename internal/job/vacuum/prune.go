package vacuum

import (
	"slices"

	"github.com/pgsift/pgsift/internal/access/heap"
	"github.com/pgsift/pgsift/internal/access/xact"
	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/format/heappage"
	"github.com/pgsift/pgsift/internal/format/page"
)

const lineBytes = 4

// footprint is some tuples and the bytes that they take, without their line pointers.
type footprint struct{ tuples, bytes int64 }

func (f *footprint) add(other footprint) {
	f.tuples, f.bytes = f.tuples+other.tuples, f.bytes+other.bytes
}

func footprintOf(t heappage.Tuple) footprint { return footprint{1, int64(len(t)+7) &^ 7} }

// tally is the outcome of pruning some pages.
type tally struct {
	// byFate counts as Dead all that is removed.
	byFate [xact.InDoubt + 1]footprint
	// freedLines became unused in pruning, since no index entry leads to them.
	freedLines  int64
	unfrozenAge int32
}

func (t *tally) add(other *tally) {
	for fate := range t.byFate {
		t.byFate[fate].add(other.byFate[fate])
	}
	t.freedLines += other.freedLines
	t.unfrozenAge = max(t.unfrozenAge, other.unfrozenAge)
}

// kept returns the tuples that remain.
func (t *tally) kept() footprint {
	kept := t.byFate[xact.Live]
	kept.add(t.byFate[xact.RecentlyDead])
	kept.add(t.byFate[xact.InDoubt])
	return kept
}

// version is a tuple that may be in a HOT chain.
type version struct {
	tuple heappage.Tuple
	fate  xact.Fate
	// loose is set for a heap-only tuple that no chain has reached yet.
	loose bool
}

// pruner finds what pruning makes of one page at a time.
type pruner struct {
	judge xact.Judge
	// tally and deadItems are of the last page. The items are in order.
	tally
	deadItems []uint16

	// versions is by line number, and set for the roots that are tuples and for heapOnly.
	versions               [heappage.MaxLines + 1]version
	roots, heapOnly, chain []uint16
}

func (r *pruner) prune(p *page.Page) error {
	for _, n := range r.heapOnly {
		r.versions[n].loose = false
	}
	r.tally, r.deadItems, r.roots, r.heapOnly = tally{}, r.deadItems[:0], r.roots[:0], r.heapOnly[:0]
	if p.Lines() > heappage.MaxLines || !p.IsNew() && len(p.Special()) > 0 {
		return sqlstate.Corrupt("the page is not a table's page")
	}
	if err := r.sortLines(p); err != nil || len(r.roots)+len(r.heapOnly) == 0 {
		return err
	}
	for _, root := range r.roots {
		if err := r.pruneChain(p, root); err != nil {
			return heap.AtLine(int(root), err)
		}
	}
	// What no chain reaches is what a failed update left behind.
	for _, n := range r.heapOnly {
		if v := &r.versions[n]; v.loose {
			r.byFate[v.fate].add(footprintOf(v.tuple))
			if v.fate == xact.Dead {
				r.freedLines++
			}
		}
	}
	slices.Sort(r.deadItems)
	return nil
}

// sortLines settles each line that stands alone, and notes those that may be in chains.
func (r *pruner) sortLines(p *page.Page) error {
	var live footprint
	var age int32
	for n, last := 1, p.Lines(); n <= last; n++ {
		line := p.Line(n)
		if state := line.State(); state != page.Normal {
			switch state {
			case page.Dead:
				r.deadItems = append(r.deadItems, uint16(n))
			case page.Redirect:
				r.roots = append(r.roots, uint16(n))
			default:
			}
			continue
		}
		tuple := heappage.Tuple(p.Item(line, heappage.MinTupleSize))
		if tuple == nil {
			return sqlstate.Corrupt("line pointer %d points outside the page", n)
		}
		age = max(age, r.judge.UnfrozenAge(tuple))
		if r.judge.SurelyLive(tuple) && !tuple.IsHeapOnly() {
			live.add(footprintOf(tuple))
		} else if err := r.sortTuple(uint16(n), tuple); err != nil {
			return heap.AtLine(n, err)
		}
	}
	r.byFate[xact.Live].add(live)
	r.unfrozenAge = age
	return nil
}

func (r *pruner) sortTuple(n uint16, tuple heappage.Tuple) error {
	fate, err := r.judge.Fate(tuple)
	switch {
	case err != nil:
		return err
	case tuple.IsHeapOnly():
		r.versions[n], r.heapOnly = version{tuple, fate, true}, append(r.heapOnly, n)
	case tuple.IsHotUpdated():
		r.versions[n], r.roots = version{tuple, fate, false}, append(r.roots, n)
	default:
		r.byFate[fate].add(footprintOf(tuple))
		if fate == xact.Dead {
			r.deadItems = append(r.deadItems, n)
		}
	}
	return nil
}

// pruneChain removes a chain's versions up to the last dead one: whoever cannot
// see that one cannot see the older ones. The root's line stays, for the index
// entries, as a redirect or as a dead item.
func (r *pruner) pruneChain(p *page.Page, root uint16) error {
	if err := r.followChain(p, root); err != nil {
		return err
	}
	removed := len(r.chain)
	for removed > 0 && r.versions[r.chain[removed-1]].fate != xact.Dead {
		removed--
	}
	for i, n := range r.chain {
		fate := r.versions[n].fate
		if i < removed {
			fate = xact.Dead
			if n != root {
				r.freedLines++
			}
		}
		r.byFate[fate].add(footprintOf(r.versions[n].tuple))
	}
	if removed == len(r.chain) {
		r.deadItems = append(r.deadItems, root)
	}
	return nil
}

// followChain lists a root's versions, oldest first, as far as the first that is
// not deleted. Each is claimed once, so a damaged page cannot make it loop.
func (r *pruner) followChain(p *page.Page, root uint16) error {
	r.chain = r.chain[:0]
	n := int(root)
	if line := p.Line(n); line.State() == page.Redirect {
		n = line.Offset()
		if !r.isLoose(n) {
			return nil
		}
	}
	for {
		v := &r.versions[n]
		v.loose, r.chain = false, append(r.chain, uint16(n))
		if v.fate == xact.Live || v.fate == xact.InDoubt || !v.tuple.IsHotUpdated() {
			return nil
		}
		n = int(v.tuple.Next().Offset())
		if !r.isLoose(n) {
			return nil
		}
		// The line may have been reused since, by an unrelated row.
		if updater, err := r.judge.Updater(v.tuple); err != nil || r.versions[n].tuple.Xmin() != updater {
			return err
		}
	}
}

func (r *pruner) isLoose(n int) bool { return n < len(r.versions) && r.versions[n].loose }

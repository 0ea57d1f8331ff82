package exec

import (
	"cmp"
	"slices"

	"github.com/pgsift/pgsift/internal/access/btree"
	"github.com/pgsift/pgsift/internal/access/heap"
	"github.com/pgsift/pgsift/internal/sql/plan"
	"github.com/pgsift/pgsift/internal/value/batch"
	"github.com/pgsift/pgsift/tid"
)

// orderedSource gives rows in the order of a B-tree: from the table, or from the index alone if that has all their columns.
type orderedSource struct {
	scan    *scan
	ordered *plan.OrderedScan
	shared  *sharedLeaf
	pending []tid.TID
	// stride starts at the rows that are expected to be wanted and doubles, so that few rows are fetched in vain.
	stride int
	// skip is how many live rows are still to be passed over.
	skip    int64
	targets []btree.Target
}

func (s *scan) newOrderedSource(shared *sharedLeaf) (*orderedSource, error) {
	o, ordered := &s.fromIndex, s.leaf.Ordered
	*o = orderedSource{scan: s, ordered: ordered, shared: shared, skip: ordered.Offset, targets: o.targets[:0]}
	o.stride = int(min(max(s.leaf.Rows-float64(ordered.Offset), 1), batch.Capacity))
	for slot, column := range ordered.Covering {
		if column >= 0 {
			o.targets = append(o.targets, btree.Target{Column: column, Type: s.node.Columns[slot].Type, Vector: s.output[slot]})
		}
	}
	slices.SortFunc(o.targets, func(a, b btree.Target) int { return cmp.Compare(a.Column, b.Column) })
	if blocks := s.leaf.Table.Pages.Blocks(); ordered.IsDense && !ordered.IsIndexOnly() && ordered.Offset == 0 && blocks > 0 {
		s.reader.Approach(0, blocks)
	}
	search := ordered.Search
	search.Targets = o.targets
	if shared != nil {
		search.Claims = &shared.nextLeaf
	}
	return o, plan.InIndex(ordered.Index, s.btree.Start(ordered.Tree, search))
}

func (o *orderedSource) fill(out *heap.Tuples) (found, error) {
	var rows batch.Rows
	var err error
	switch {
	case o.skip > 0:
		err = o.passOver(out)
	case o.ordered.IsIndexOnly():
		rows, err = o.readIndex(out)
	default:
		rows, err = o.readTable(out)
	}
	return found{rows: rows, more: len(o.pending) > 0 || !o.scan.btree.Done()}, err
}

// refill reads on in the index if no TID is pending. There may still be none.
func (o *orderedSource) refill() (err error) {
	if s := o.scan; len(o.pending) == 0 {
		o.pending, err = s.btree.Next()
		// Every participant walks the same path, so one count stands for all.
		if work := s.btree.Work(); o.shared == nil || s.who.number == 0 {
			s.counters.Searches, s.counters.IndexPages = work.Searches, work.Pages
		}
	}
	return plan.InIndex(o.ordered.Index, err)
}

func (o *orderedSource) readTable(out *heap.Tuples) (batch.Rows, error) {
	err := o.refill()
	roots := o.pending[:min(len(o.pending), o.stride)]
	o.pending, o.stride = o.pending[len(roots):], min(2*o.stride, batch.Capacity)
	if err == nil {
		err = o.scan.reader.FetchRows(out, roots)
	}
	return batch.First(out.Count), err
}

func (o *orderedSource) passOver(out *heap.Tuples) error {
	live, err := o.liveEntries(out, int(min(o.skip, batch.Capacity)))
	o.skip -= int64(len(live))
	o.scan.counters.Skipped += int64(len(live))
	return err
}

func (o *orderedSource) readIndex(out *heap.Tuples) (batch.Rows, error) {
	most := o.stride
	o.stride = min(2*most, batch.Capacity)
	if o.shared != nil {
		o.scan.who.progress.read(o.shared.nextMorsel.Add(1) - 1)
	}
	return o.liveEntries(out, most)
}

// liveEntries takes up to most of the index's TIDs with their keys, and returns the rows of those that are live.
func (o *orderedSource) liveEntries(out *heap.Tuples, most int) (batch.Rows, error) {
	s, count := o.scan, 0
	for _, t := range o.targets {
		t.Vector.Reset()
	}
	// A search that finds little must still let the query be cancelled.
	const mostLeaves = 64
	for range mostLeaves {
		if err := o.refill(); err != nil {
			return nil, err
		}
		end, err := s.btree.ReadKeys(count, min(count+len(o.pending), most))
		if err != nil {
			return nil, plan.InIndex(o.ordered.Index, err)
		}
		o.pending, count = o.pending[copy(out.TIDs[count:end], o.pending):], end
		if count == most || len(o.pending) > 0 || s.btree.Done() {
			break
		}
	}
	live, fetched, err := s.reader.LiveRoots(out.TIDs[:count], o.ordered.IsDense)
	s.counters.HeapFetches += int64(fetched)
	return live, err
}

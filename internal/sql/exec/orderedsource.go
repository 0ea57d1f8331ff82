package exec

import (
	"github.com/pgsift/pgsift/internal/access/heap"
	"github.com/pgsift/pgsift/internal/sql/plan"
	"github.com/pgsift/pgsift/internal/value/batch"
	"github.com/pgsift/pgsift/tid"
)

// orderedSource fetches rows in the order of a B-tree.
type orderedSource struct {
	scan    *scan
	pending []tid.TID
	// stride starts at the rows that are expected to be wanted and doubles, so that few rows are fetched in vain.
	stride int
}

func (s *scan) newOrderedSource() (*orderedSource, error) {
	ordered := s.leaf.Ordered
	o := &orderedSource{scan: s, stride: int(min(max(s.leaf.Rows, 1), batch.Capacity))}
	return o, plan.InIndex(ordered.Index, s.btree.Start(ordered.Tree, ordered.Search))
}

func (o *orderedSource) fill(out *heap.Tuples) (recheck, more bool, err error) {
	s := o.scan
	if len(o.pending) == 0 {
		if o.pending, err = s.btree.Next(); err != nil {
			return false, false, plan.InIndex(s.leaf.Ordered.Index, err)
		}
		work := s.btree.Work()
		s.counters.Searches, s.counters.IndexPages = work.Searches, work.Pages
	}
	count := min(len(o.pending), o.stride)
	for _, root := range o.pending[:count] {
		if err := s.reader.FetchRow(out, root); err != nil {
			return false, false, err
		}
	}
	o.pending, o.stride = o.pending[count:], min(2*o.stride, batch.Capacity)
	return false, len(o.pending) > 0 || !s.btree.Done(), nil
}

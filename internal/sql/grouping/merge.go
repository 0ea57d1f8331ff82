package grouping

import (
	"cmp"
	"context"

	"github.com/pgsift/pgsift/internal/sql/rowstore"
	"github.com/pgsift/pgsift/internal/value/batch"
	"github.com/pgsift/pgsift/memctx"
)

// mergeSealed merges a set with those that were sealed before, and leaves the result
// in t.merged. Pairs are merged outside the lock, so several can be at once.
func (t *Table) mergeSealed(ctx context.Context, s *groupSet) error {
	for {
		other := t.pairUp(s)
		if other == nil {
			return nil
		}
		if other.mem.Bytes() > s.mem.Bytes() {
			s, other = other, s
		}
		if err := s.merge(ctx, other); err != nil {
			return err
		}
		other.close()
	}
}

// pairUp takes the set that is waiting. If there is none, it leaves s to wait.
func (t *Table) pairUp(s *groupSet) *groupSet {
	t.mu.Lock()
	defer t.mu.Unlock()
	other := t.merged
	if other == nil {
		t.merged = s
	} else {
		t.merged = nil
	}
	return other
}

// merge takes in all of other's groups, even past WorkMem: other's memory is about to be freed.
func (s *groupSet) merge(ctx context.Context, other *groupSet) (err error) {
	groups := []int32{0}
	if s.index != nil {
		if groups, err = s.mergeKeys(ctx, other); err != nil {
			return err
		}
	}
	for i := range s.aggregators {
		if err := s.aggregators[i].merge(ctx, &other.aggregators[i], groups); err != nil {
			return err
		}
	}
	return nil
}

// mergeKeys returns the number in s of each of other's groups, in other's memory.
func (s *groupSet) mergeKeys(ctx context.Context, other *groupSet) ([]int32, error) {
	groups, err := memctx.Make[int32](other.mem, other.count())
	if err != nil {
		return nil, err
	}
	return groups, other.eachKeyBatch(ctx, func(first int, keys []*batch.Vector, rows batch.Rows) error {
		err := s.admit(keys, rows)
		copy(groups[first:], s.index.groups[:len(rows)])
		return err
	})
}

// eachKeyBatch visits the keys of all groups, a batch at a time. first is the number of the first in the batch.
func (s *groupSet) eachKeyBatch(ctx context.Context, visit func(first int, keys []*batch.Vector, rows batch.Rows) error) error {
	keys, err := rowstore.NewVectors(s.mem, s.table.config.Columns[:len(s.table.keys)])
	for first := 0; first < s.count() && err == nil; first += batch.Capacity {
		n := min(batch.Capacity, s.count()-first)
		for _, v := range keys {
			v.Reset()
		}
		s.index.keys.read(first, n, keys)
		err = cmp.Or(ctx.Err(), visit(first, keys, batch.First(n)))
	}
	return err
}

// admit sets the index's groups for some rows of keys, and makes those that are missing, even past WorkMem.
func (s *groupSet) admit(keys []*batch.Vector, rows batch.Rows) error {
	s.index.limit = s.index.capacity
	for len(rows) > 0 {
		prepared, err := s.index.prepare(keys, rows)
		if err != nil {
			return err
		}
		if _, err := s.findGroups(prepared, func() bool { return true }); err != nil {
			return err
		}
		rows = rows[len(prepared):]
	}
	return nil
}

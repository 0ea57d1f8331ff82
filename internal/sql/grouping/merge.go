package grouping

import (
	"cmp"
	"context"
	"slices"

	"github.com/pgsift/pgsift/internal/sql/rowstore"
	"github.com/pgsift/pgsift/internal/value/batch"
	"github.com/pgsift/pgsift/internal/value/spill"
	"github.com/pgsift/pgsift/memctx"
)

// dividedGroups is how many hashed groups are sooner merged a partition at a time, on all cores and in their caches.
const dividedGroups = 1 << 17

// mergeSealed merges a set with those that were sealed before, and leaves the result
// in t.whole. Pairs are merged outside the lock, so several can be at once.
func (t *Table) mergeSealed(ctx context.Context, s *groupSet) error {
	for {
		isLarge := len(t.sets) > 1 && s.count() >= dividedGroups && !s.keys.IsArray()
		if t.config.merges() && (isLarge || s.outgrewCache) {
			return t.divide(ctx, s)
		}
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
	other := t.whole
	if other == nil {
		t.whole = s
	} else {
		t.whole = nil
	}
	return other
}

func (t *Table) divide(ctx context.Context, s *groupSet) error {
	if err := s.listMembers(ctx); err != nil {
		return err
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	t.divided = append(t.divided, s)
	return nil
}

// arrangeOutput settles, once, how the whole set meets the partitions. The lock is held.
func (t *Table) arrangeOutput(ctx context.Context) error {
	if t.arranged {
		return nil
	}
	t.arranged = true
	if t.config.Place != nil {
		t.dropEmptyPartitions()
	}
	if len(t.divided) > 0 && t.runs == nil {
		t.runs = make([][]spill.Run, t.config.partitions())
	}
	// One participant may have turned away rows of a group that another kept. So may a rollup's detail.
	if t.whole == nil || t.runs == nil || len(t.sets) == 1 && !t.config.rollsUp() {
		return nil
	}
	t.wholeGoesLast = !t.config.merges()
	if t.wholeGoesLast {
		return nil
	}
	s := t.whole
	t.whole, t.divided = nil, append(t.divided, s)
	return s.listMembers(ctx)
}

// listMembers sorts the numbers of the groups by the partition in which their rows would be.
func (s *groupSet) listMembers(ctx context.Context) error {
	count := s.table.config.partitions()
	partitions, err := memctx.Make[uint8](s.mem, s.count())
	if err != nil {
		return err
	}
	next := make([]int, count+1)
	err = s.eachKeyBatch(ctx, func(numbers []int32, keys []*batch.Vector) error {
		return s.keys.EachLoaded(keys, batch.First(len(numbers)), func(rows batch.Rows) error {
			hashes := s.hash(rows)
			for _, row := range rows {
				partition := spill.PartitionOf(hashes[row], count)
				partitions[numbers[row]] = uint8(partition)
				next[partition+1]++
			}
			return nil
		})
	})
	if err != nil {
		return err
	}
	for partition := range count {
		next[partition+1] += next[partition]
	}
	s.memberBounds = slices.Clone(next)
	if s.members, err = memctx.Make[int32](s.mem, s.count()); err != nil {
		return err
	}
	for number, partition := range partitions {
		s.members[next[partition]] = int32(number)
		next[partition]++
	}
	return nil
}

// merge takes in all of other's groups, even past WorkMem: other's memory is about to be freed.
func (s *groupSet) merge(ctx context.Context, other *groupSet) (err error) {
	// renumbered has the number in s of each of other's groups.
	renumbered, err := memctx.Extend[int32](other.mem, nil, other.count())
	if err != nil {
		return err
	}
	if s.keys == nil {
		err = s.mergeStates(other, renumbered, renumbered)
	} else {
		err = other.eachKeyBatch(ctx, func(numbers []int32, keys []*batch.Vector) error {
			err := s.mergeBatch(other, numbers, keys)
			copy(renumbered[numbers[0]:], s.keys.Numbers()[:len(numbers)])
			return err
		})
	}
	for i := 0; i < len(s.aggregators) && err == nil; i++ {
		if held := s.aggregators[i].held; held != nil {
			err = held.merge(ctx, other.aggregators[i].held, renumbered)
		}
	}
	return err
}

// mergeGroups takes in some of other's groups, by way of some vectors. It only reads other.
func (s *groupSet) mergeGroups(ctx context.Context, other *groupSet, numbers []int32, keys []*batch.Vector) error {
	for some := range slices.Chunk(numbers, batch.Capacity) {
		other.keys.Read(some, keys)
		if err := cmp.Or(ctx.Err(), s.mergeBatch(other, some, keys)); err != nil {
			return err
		}
	}
	return nil
}

// mergeBatch takes in some of other's groups, under the keys that are in the first rows of some vectors.
func (s *groupSet) mergeBatch(other *groupSet, numbers []int32, keys []*batch.Vector) error {
	if err := s.admit(keys, batch.First(len(numbers))); err != nil {
		return err
	}
	return s.mergeStates(other, numbers, s.keys.Numbers()[:len(numbers)])
}

func (s *groupSet) mergeStates(other *groupSet, from, into []int32) error {
	for i := range s.aggregators {
		if a := &s.aggregators[i]; a.held == nil {
			if err := a.accumulator.Merge(other.aggregators[i].accumulator, from, into); err != nil {
				return err
			}
		}
	}
	return nil
}

// eachKeyBatch visits the numbers and the keys of all groups, a batch at a time.
func (s *groupSet) eachKeyBatch(ctx context.Context, visit func(numbers []int32, keys []*batch.Vector) error) error {
	scratch := s.mem.NewChild("group keys", memctx.Bump)
	defer scratch.Delete()
	keys, err := rowstore.NewVectors(scratch, s.table.config.Columns[:len(s.table.keys)])
	for first := 0; first < s.count() && err == nil; first += batch.Capacity {
		numbers := rowstore.Sequence(s.numbers, first, min(batch.Capacity, s.count()-first))
		s.keys.Read(numbers, keys)
		err = cmp.Or(ctx.Err(), visit(numbers, keys))
	}
	return err
}

// admit finds the groups of some rows of keys, and makes those that are missing, even past WorkMem.
func (s *groupSet) admit(keys []*batch.Vector, rows batch.Rows) error {
	return s.keys.EachLoaded(keys, rows, func(loaded batch.Rows) error {
		if _, err := s.keys.Add(loaded); err != nil {
			return err
		}
		return s.growAccumulators(s.keys.Capacity())
	})
}

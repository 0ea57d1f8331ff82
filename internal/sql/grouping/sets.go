package grouping

import (
	"cmp"
	"context"
	"slices"

	"github.com/pgsift/pgsift/internal/sql/rowstore"
	"github.com/pgsift/pgsift/internal/value/batch"
)

// All grouping sets share one table, and one reading of the input. A row goes in once for each set, with NULL for the
// keys that the set leaves out, and with labels that keep the sets apart. If the aggregates can be merged, rows are
// first grouped by all keys, and each of those far fewer groups is merged into every set instead.

// Set is one grouping set.
type Set struct {
	// Kept says of each of the first keys whether the set groups by it.
	Kept []bool
	// Labels has the values of the remaining keys, which are integers. No two sets have the same. The input's own are not read.
	Labels []int64
}

// rollup is one participant's state for grouping sets.
type rollup struct {
	// blanks has a vector for each key: all NULL for one that a set may leave out, or room for a label.
	blanks, shown []*batch.Vector
	// detail is nil if the aggregates cannot be merged. It groups by all keys, and takes only so
	// many groups that they would still fit in WorkMem if no two came together in any set.
	detail *groupSet
}

func (c *Config) rollsUp() bool { return len(c.Sets) > 1 && c.merges() }

func (t *Table) newRollup(into *groupSet) (r *rollup, err error) {
	r = &rollup{}
	if r.blanks, err = rowstore.NewVectors(into.mem, t.config.Columns[:len(t.keys)]); err != nil {
		return nil, err
	}
	for _, v := range r.blanks[:len(t.config.Sets[0].Kept)] {
		for _, row := range batch.First(batch.Capacity) {
			v.SetNull(row)
		}
	}
	if !t.config.rollsUp() {
		return r, nil
	}
	if r.detail, err = t.newSet(0); err != nil {
		return nil, err
	}
	r.detail.workMem /= int64(len(t.config.Sets))
	r.detail.successor = func(ctx context.Context, columns []*batch.Vector, rows batch.Rows) error {
		return r.addToEach(ctx, into, columns, rows)
	}
	return r, nil
}

// show returns some rows' columns as a set sees them.
func (r *rollup) show(set Set, columns []*batch.Vector, rows batch.Rows) []*batch.Vector {
	r.shown = append(r.shown[:0], columns...)
	for key, isKept := range set.Kept {
		if !isKept {
			r.shown[key] = r.blanks[key]
		}
	}
	for i, label := range set.Labels {
		v := r.blanks[len(set.Kept)+i]
		for _, row := range rows {
			v.Words[row] = label
		}
		r.shown[len(set.Kept)+i] = v
	}
	return r.shown
}

func (r *rollup) add(ctx context.Context, into *groupSet, columns []*batch.Vector, rows batch.Rows) error {
	if r.detail != nil {
		return r.detail.add(ctx, columns, rows)
	}
	return r.addToEach(ctx, into, columns, rows)
}

func (r *rollup) addToEach(ctx context.Context, into *groupSet, columns []*batch.Vector, rows batch.Rows) error {
	for _, set := range into.table.config.Sets {
		if err := cmp.Or(ctx.Err(), into.add(ctx, r.show(set, columns, rows), rows)); err != nil {
			return err
		}
	}
	return nil
}

// summary is the groups by some keys. Any set within those can be made from it.
type summary struct {
	*groupSet
	kept []bool
}

func isWithin(inner, outer []bool) bool {
	for key, isKept := range inner {
		if isKept && !outer[key] {
			return false
		}
	}
	return true
}

// spread merges the detail into each set, by way of a set with more keys if one has far fewer groups.
func (r *rollup) spread(ctx context.Context, into *groupSet) error {
	const fewestGroups, mostSummaries = 4 * batch.Capacity, 32
	keyCount := func(set Set) (n int) {
		for _, isKept := range set.Kept {
			n += batch.Bit(isKept)
		}
		return n
	}
	sets := slices.SortedStableFunc(slices.Values(into.table.config.Sets), func(a, b Set) int { return keyCount(b) - keyCount(a) })
	var summaries []summary
	defer func() {
		for _, s := range summaries {
			s.close()
		}
	}()
	room := into.workMem
	for i, set := range sets {
		source := r.detail
		for _, s := range summaries {
			if s.count() < source.count() && isWithin(set.Kept, s.kept) {
				source = s.groupSet
			}
		}
		isWorthKeeping := source.count() >= fewestGroups && len(summaries) < mostSummaries && source.state.Bytes() <= room && keyCount(set) < len(set.Kept)
		if isWorthKeeping && slices.ContainsFunc(sets[i+1:], func(later Set) bool { return isWithin(later.Kept, set.Kept) }) {
			made, err := into.table.newSet(0)
			if err != nil {
				return err
			}
			summaries = append(summaries, summary{made, set.Kept})
			if err := r.mergeAs(ctx, set, made, source); err != nil {
				return err
			}
			source, room = made, room-made.state.Bytes()
		}
		if err := r.mergeAs(ctx, set, into, source); err != nil {
			return err
		}
	}
	return nil
}

// mergeAs merges some groups as a set sees them.
func (r *rollup) mergeAs(ctx context.Context, set Set, into, source *groupSet) error {
	return source.eachKeyBatch(ctx, func(numbers []int32, keys []*batch.Vector) error {
		return into.mergeBatch(source, numbers, r.show(set, keys, batch.First(len(numbers))))
	})
}

// finish merges the detail into each set. A set with no keys gets its one group even if there was no row.
func (r *rollup) finish(ctx context.Context, into *groupSet) error {
	sets := into.table.config.Sets
	if r.detail != nil {
		err := r.spread(ctx, into)
		r.detail.close()
		if err != nil {
			return err
		}
	}
	if into.count() > 0 {
		return nil
	}
	for _, set := range sets {
		if slices.Contains(set.Kept, true) {
			continue
		}
		if err := into.admit(r.show(set, r.blanks, batch.First(1)), batch.First(1)); err != nil {
			return err
		}
	}
	return nil
}

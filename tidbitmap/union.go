package tidbitmap

import "fmt"

// Union adds everything in other, which it only reads. A page is lossy, or
// marked for recheck, if it is so in either bitmap.
func (b *Bitmap) Union(other *Bitmap) error { return b.UnionPartition(other, 0, 1) }

// UnionPartition is Union with only one of parts disjoint shares of other.
// Shares are made of 256-block runs, spread by a hash that is the same for
// every bitmap, so equal shares of two bitmaps cover the same blocks.
//
// Several goroutines may each take their share of the same other at once.
func (b *Bitmap) UnionPartition(other *Bitmap, part, parts int) error {
	if part < 0 || part >= parts {
		return fmt.Errorf("a TID bitmap has no partition %d of %d", part, parts)
	}
	if other == b {
		return nil
	}
	for source := range other.runs {
		if partitionOf(source[number], parts) != part || source[data]|source[lossy] == 0 {
			continue
		}
		if err := b.unionRun(other, source); err != nil {
			return err
		}
		if err := b.keepBudget(); err != nil {
			return err
		}
	}
	return nil
}

// partitionOf steps round a circle by the golden ratio, which spreads any
// stretch of consecutive runs almost perfectly, and cuts the circle in equal parts.
func partitionOf(runNumber uint32, parts int) int {
	const golden = 0x9E3779B9
	return int(uint64(runNumber*golden) * uint64(parts) >> 32)
}

func (b *Bitmap) unionRun(other *Bitmap, source *run) error {
	r, err := b.ensureRun(source[number])
	if err != nil {
		return err
	}
	// Marks go first, so that a failure cannot leave offsets without theirs.
	if source[rechecks] != 0 {
		if err := b.addToPageSet(&r[rechecks], other.pageSet(source[rechecks])); err != nil {
			return err
		}
	}
	if source[lossy] != 0 {
		if err := b.addToPageSet(&r[lossy], other.pageSet(source[lossy])); err != nil {
			return err
		}
		b.populated = true
	}
	switch {
	case source.isGrid():
		err = b.unionGrid(r, other.grid(source))
	case source[length] > 0:
		err = b.addEntries(r, other.list(source))
	}
	b.populated = b.populated || err == nil
	return err
}

func (b *Bitmap) unionGrid(r *run, source grid) error {
	if r[data] == 0 {
		size := uint32(len(source.words))
		at, err := b.alloc(size)
		if err != nil {
			return err
		}
		copy(b.words(at, size), source.words)
		r[data], r[width] = at, source.width
		return nil
	}
	if r[width] < source.width {
		if err := b.widen(r, max(source.width, widthOfEntries(b.list(r)))); err != nil {
			return err
		}
	}
	b.grid(r).union(source)
	return nil
}

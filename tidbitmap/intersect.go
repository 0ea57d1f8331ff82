package tidbitmap

// Intersect keeps only what other, which it only reads, may also hold.
//
// A page that is exact in both keeps the offsets they share, and is marked for
// recheck if it is so in either. An exact page that is lossy in other keeps its
// offsets and is marked for recheck. A lossy page stays lossy if other has it at all.
func (b *Bitmap) Intersect(other *Bitmap) error {
	switch {
	case other == b || b.IsEmpty():
		return nil
	case other.IsEmpty():
		b.Reset()
		return nil
	}
	var scratch matcher
	var f finger
	populated := false
	for r := range b.runs {
		if err := b.intersectRun(r, other, other.findRun(&f, r[number]), &scratch); err != nil {
			return err
		}
		populated = populated || r[data]|r[lossy] != 0
	}
	if !populated {
		b.Reset()
	}
	return b.keepBudget()
}

// intersectRun is given other's run of the same number, or nil.
func (b *Bitmap) intersectRun(r *run, other *Bitmap, source *run, scratch *matcher) error {
	if source == nil {
		source = &run{}
	}
	otherLossy := other.loadPageSet(source[lossy])
	if r[data] != 0 && source[lossy]|source[rechecks] != 0 {
		doubtful := other.loadPageSet(source[rechecks])
		doubtful.union(&otherLossy)
		if err := b.addToPageSet(&r[rechecks], &doubtful); err != nil {
			return err
		}
	}
	switch list := other.list(source); {
	case source.isGrid():
		b.intersectOffsets(r, other.grid(source), &otherLossy)
	case r.isGrid() || source[lossy] != 0:
		scratch.blank.add(list)
		b.intersectOffsets(r, grid{scratch.blank[:], scratchWidth}, &otherLossy)
		scratch.blank.erase(list)
	default:
		r[length] = scratch.keepShared(b.list(r), list)
	}
	if r[lossy] != 0 {
		// Offsets that survive on a lossy page are on one that other has, so it stays lossy.
		present := other.pagesWithOffsets(source)
		present.union(&otherLossy)
		b.narrowPageSet(&r[lossy], &present)
	}
	b.dropIdleRechecks(r)
	return b.fit(r)
}

func (b *Bitmap) intersectOffsets(r *run, other grid, spared *pageSet) {
	if r.isGrid() {
		b.grid(r).intersect(other, spared)
		return
	}
	entries := b.list(r)
	var kept uint32
	for _, e := range entries {
		entries[kept] = e
		kept += other.bit(e) | spared.bit(pageOf(e))
	}
	r[length] = kept
}

// dropIdleRechecks unmarks the pages that have no offsets.
func (b *Bitmap) dropIdleRechecks(r *run) {
	if r[rechecks] != 0 {
		present := b.pagesWithOffsets(r)
		b.narrowPageSet(&r[rechecks], &present)
	}
}

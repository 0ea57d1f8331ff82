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
	// Spreading other's lists over a grid means that neither side needs sorting.
	var blank scratchGrid
	populated := false
	for r := range b.runs {
		if err := b.intersectRun(r, other, &blank); err != nil {
			return err
		}
		populated = populated || r[data]|r[lossy] != 0
	}
	if !populated {
		b.Reset()
	}
	return b.keepBudget()
}

// intersectRun leaves blank as empty as it found it.
func (b *Bitmap) intersectRun(r *run, other *Bitmap, blank *scratchGrid) error {
	source := other.findRun(r[number])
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
	if source.isGrid() {
		b.intersectOffsets(r, other.grid(source), &otherLossy)
	} else {
		list := other.list(source)
		blank.add(list)
		if r.isGrid() || source[lossy] != 0 {
			b.intersectOffsets(r, grid{blank[:], scratchWidth}, &otherLossy)
		} else {
			r[length] = blank.keep(b.list(r))
		}
		blank.erase(list)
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

// scratchWidth is maxWidth rounded up to a power of two.
const scratchWidth = 16

// scratchGrid is the words of a grid of a fixed size, whose loops need no checks.
type scratchGrid [runPages * scratchWidth]uint32

func (g *scratchGrid) word(e entry) *uint32 {
	return &g[uint(pageOf(e))*scratchWidth+uint(e/32%scratchWidth)]
}

func (g *scratchGrid) add(entries []entry) {
	for _, e := range entries {
		*g.word(e) |= 1 << (e % 32)
	}
}

func (g *scratchGrid) erase(entries []entry) {
	for _, e := range entries {
		*g.word(e) = 0
	}
}

// keep moves those of entries that the grid has to the front, and returns how many they are.
func (g *scratchGrid) keep(entries []entry) (kept uint32) {
	for _, e := range entries {
		entries[kept] = e
		kept += *g.word(e) >> (e % 32) & 1
	}
	return kept
}

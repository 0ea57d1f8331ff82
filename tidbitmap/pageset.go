package tidbitmap

import "math/bits"

const pageSetWords = runPages / 32

// A pageSet has a bit for each page of a run.
type pageSet [pageSetWords]uint32

func (b *Bitmap) pageSet(at ref) *pageSet { return (*pageSet)(b.words(at, pageSetWords)) }

// loadPageSet returns a copy of a stored set, or an empty set for the ref 0.
func (b *Bitmap) loadPageSet(at ref) pageSet {
	if at == 0 {
		return pageSet{}
	}
	return *b.pageSet(at)
}

// ensurePageSet returns the set that a run's field refers to, adding an empty one if need be.
func (b *Bitmap) ensurePageSet(field *ref) (*pageSet, error) {
	if *field == 0 {
		at, err := b.allocZeroed(pageSetWords)
		if err != nil {
			return nil, err
		}
		*field = at
	}
	return b.pageSet(*field), nil
}

// addToPageSet adds pages to the set that a run's field refers to.
func (b *Bitmap) addToPageSet(field *ref, pages *pageSet) error {
	if *pages == (pageSet{}) {
		return nil
	}
	set, err := b.ensurePageSet(field)
	if err == nil {
		set.union(pages)
	}
	return err
}

// narrowPageSet keeps only the given pages in a run's set, and frees it if none remain.
func (b *Bitmap) narrowPageSet(field *ref, pages *pageSet) {
	if *field == 0 {
		return
	}
	set := b.pageSet(*field)
	for i := range set {
		set[i] &= pages[i]
	}
	if *set == (pageSet{}) {
		b.free(*field, pageSetWords)
		*field = 0
	}
}

func (s *pageSet) add(page uint8)        { s[page/32] |= 1 << (page % 32) }
func (s *pageSet) bit(page uint8) uint32 { return s[page/32] >> (page % 32) & 1 }
func (s *pageSet) union(other *pageSet)  { unionWords(s[:], other[:]) }

// next returns the first page in the set that is at least from, or runPages.
func (s *pageSet) next(from uint32) uint32 {
	for ; from < runPages; from = from/32*32 + 32 {
		if rest := s[from/32] >> (from % 32); rest != 0 {
			return from + uint32(bits.TrailingZeros32(rest))
		}
	}
	return runPages
}

// dropEntries removes, in place, the entries that lie on the set's pages.
func (s *pageSet) dropEntries(entries []entry) []entry {
	var kept uint32
	for _, e := range entries {
		entries[kept] = e
		kept += 1 - s.bit(pageOf(e))
	}
	return entries[:kept]
}

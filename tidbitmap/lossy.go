package tidbitmap

import "math/bits"

// A page's weight is the bit length of its number of offsets.
const maxWeight = 9

// A sacrifice is a way to shrink a run: turning lossy its pages of at least some weight.
type sacrifice struct {
	weight uint32
	// worth is the bit length of the bytes saved for each page lost, or 0 if nothing is saved.
	worth uint32
}

func (s sacrifice) pack() uint32              { return s.worth<<8 | s.weight }
func unpackSacrifice(packed uint32) sacrifice { return sacrifice{packed & 0xFF, packed >> 8} }

func (b *Bitmap) keepBudget() error {
	if b.Bytes() <= b.ceiling {
		return nil
	}
	return b.shrink()
}

// shrink aims for three quarters of the budget. Whether or not it gets there,
// the bitmap may grow by a third before the next call, which keeps the total
// work linear.
func (b *Bitmap) shrink() error {
	target := b.budget / 4 * 3
	for b.Bytes() > target {
		// savings has the bytes to be had at each worth.
		var savings [32]int64
		proposed := false
		for r := range b.runs {
			if err := b.compact(r); err != nil {
				return err
			}
			best, saved := b.bestSacrifice(r)
			r[proposal] = best.pack()
			savings[best.worth] += int64(saved)
			proposed = proposed || saved > 0
		}
		if !proposed {
			break
		}
		if err := b.takeProposals(&savings, target); err != nil {
			return err
		}
	}
	b.ceiling = max(b.budget, b.Bytes()+b.Bytes()/3)
	return nil
}

// compact frees what a run can spare without losing anything.
func (b *Bitmap) compact(r *run) error {
	if r[data] == 0 || r[capacity] == minChunkWords && r[lossy] == 0 {
		return nil
	}
	b.tidy(r)
	b.dropIdleRechecks(r)
	return b.fit(r)
}

// takeProposals makes the worthiest of the proposed sacrifices, until they meet the target.
func (b *Bitmap) takeProposals(savings *[32]int64, target int64) error {
	// All above the cutoff are taken, and of those at it, enough to save the shortfall.
	cutoff, shortfall := uint32(len(savings)-1), b.Bytes()-target
	for ; cutoff > 1 && savings[cutoff] < shortfall; cutoff-- {
		shortfall -= savings[cutoff]
	}
	for r := range b.runs {
		s := unpackSacrifice(r[proposal])
		if s.worth < cutoff || s.worth == cutoff && shortfall <= 0 {
			continue
		}
		before := b.Bytes()
		if err := b.makeSacrifice(r, s); err != nil {
			return err
		}
		if s.worth == cutoff {
			shortfall -= before - b.Bytes()
		}
	}
	return nil
}

// offsetsPerPage counts the offsets on each page of a tidy run.
func (b *Bitmap) offsetsPerPage(r *run) (counts [runPages]uint16) {
	for _, e := range b.list(r) {
		counts[pageOf(e)]++
	}
	if r.isGrid() {
		g := b.grid(r)
		for page := range counts {
			counts[page] = uint16(countBits(g.row(uint32(page))))
		}
	}
	return counts
}

// bestSacrifice returns the one that saves most for each page lost, and the bytes that it saves.
func (b *Bitmap) bestSacrifice(r *run) (best sacrifice, saved uint32) {
	var overhead uint32
	if r[lossy] == 0 {
		overhead = pageSetWords
	}
	if r.dataWords() <= overhead {
		return best, 0
	}
	var pages, offsets [maxWeight + 1]uint32
	var remaining, lost uint32
	for _, n := range b.offsetsPerPage(r) {
		if n > 0 {
			pages[bits.Len16(n)]++
			offsets[bits.Len16(n)] += uint32(n)
			remaining += uint32(n)
		}
	}
	for weight := uint32(maxWeight); weight > 0; weight-- {
		lost += pages[weight]
		remaining -= offsets[weight]
		if lost == 0 || remaining > maxListEntries || chunkWords(remaining)+overhead >= r.dataWords() {
			continue
		}
		bytes := (r.dataWords() - chunkWords(remaining) - overhead) * wordBytes
		// Of two that are worth the same, the one that saves more spares a later round.
		if worth := uint32(bits.Len32(max(bytes/lost, 1))); worth >= best.worth {
			best, saved = sacrifice{weight, worth}, bytes
		}
	}
	return best, saved
}

func (b *Bitmap) makeSacrifice(r *run, s sacrifice) error {
	pages, err := b.ensurePageSet(&r[lossy])
	if err != nil {
		return err
	}
	for page, n := range b.offsetsPerPage(r) {
		if uint32(bits.Len16(n)) >= s.weight {
			pages.add(uint8(page))
		}
	}
	return b.compact(r)
}

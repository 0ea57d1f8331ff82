package tidbitmap

import "math/bits"

// Page is one block of a bitmap.
type Page struct {
	Block uint32
	// Count is the page's number of offsets, or 0 if it is lossy.
	Count uint16
	// Lossy means that any row of the page may match.
	Lossy bool
	// Recheck means that the rows must be tested again. It is always set on a lossy page.
	Recheck bool
}

// Iterator reads a bitmap in block order. It is valid until the bitmap changes.
type Iterator struct {
	bitmap *Bitmap
	// run is nil at the end.
	run    *run
	finger finger
	// page is the first page of the run that is not yet read, and unread the rest of its list.
	page   uint32
	unread []entry
}

// output is the caller's buffers, and how much of each is filled.
type output struct {
	pages                  []Page
	offsets                []uint16
	pageCount, offsetCount int
}

// Iterate returns an iterator at the first page. Iterating sorts the bitmap's
// memory in place, so no other goroutine may be reading the bitmap meanwhile.
func (b *Bitmap) Iterate() Iterator {
	it := Iterator{bitmap: b}
	it.seek(0)
	return it
}

func (it *Iterator) seek(runNumber uint32) {
	b := it.bitmap
	// An intersection leaves runs that hold nothing.
	for it.run = b.seekRun(&it.finger, runNumber); it.run != nil && it.run[data]|it.run[lossy] == 0; {
		it.run = b.seekRun(&it.finger, it.run[number]+1)
	}
	if it.run != nil {
		b.tidy(it.run)
		it.page, it.unread = 0, b.list(it.run)
	}
}

// Next fills pages[:n] with the next pages, and offsets with each one's
// ascending offsets, one page after another. It stops when pages is full or the
// next page's offsets do not fit, and returns 0 only at the end. The rest of
// both buffers may be overwritten.
//
// It panics unless there is room for one page and MaxOffset offsets.
func (it *Iterator) Next(pages []Page, offsets []uint16) (n int) {
	if len(pages) == 0 || len(offsets) < MaxOffset {
		panic("tidbitmap: Next needs room for one page and MaxOffset offsets")
	}
	out := output{pages: pages, offsets: offsets}
	for it.run != nil {
		first := out.pageCount
		finished := it.readRun(&out)
		if it.run[rechecks] != 0 {
			markRechecks(pages[first:out.pageCount], it.bitmap.pageSet(it.run[rechecks]))
		}
		if !finished {
			break
		}
		it.seek(it.run[number] + 1)
	}
	return out.pageCount
}

func markRechecks(pages []Page, marked *pageSet) {
	for i := range pages {
		pages[i].Recheck = pages[i].Lossy || marked.bit(uint8(pages[i].Block)) != 0
	}
}

// readRun reports whether the rest of the run fitted.
func (it *Iterator) readRun(out *output) bool {
	if it.run[lossy] == 0 {
		return it.readExact(out, runPages)
	}
	lossyPages := it.bitmap.pageSet(it.run[lossy])
	for {
		end := lossyPages.next(it.page)
		if end > it.page && !it.readExact(out, end) {
			return false
		}
		if end == runPages {
			return true
		}
		if out.pageCount == len(out.pages) {
			return false
		}
		out.pages[out.pageCount] = Page{Block: it.run[number]<<runShift + end, Lossy: true, Recheck: true}
		out.pageCount++
		it.page = end + 1
	}
}

// readExact reads the pages before end, none of them lossy, and reports whether all fitted.
func (it *Iterator) readExact(out *output, end uint32) bool {
	if it.run.isGrid() {
		return it.readGrid(out, end)
	}
	for len(it.unread) > 0 && it.unread[0]>>16 < end {
		n := out.fitting(it.unread, end)
		if n == 0 {
			return false
		}
		out.pageCount += writeEntries(out.pages[out.pageCount:], out.offsets[out.offsetCount:],
			it.run[number]<<runShift, it.unread[:n])
		out.offsetCount += n
		it.unread = it.unread[n:]
	}
	return true
}

// fitting returns a number of leading entries that make whole pages before end
// and are sure to fit. It is 0 only if the first page does not fit.
func (out *output) fitting(entries []entry, end uint32) int {
	pageRoom, offsetRoom := len(out.pages)-out.pageCount, len(out.offsets)-out.offsetCount
	n := min(len(entries), pageRoom, offsetRoom)
	if n == 0 {
		return 0
	}
	if entries[n-1]>>16 >= end {
		for n = 0; entries[n]>>16 < end; {
			n++
		}
		return n
	}
	last := pageOf(entries[n-1])
	for n < len(entries) && pageOf(entries[n]) == last {
		n++
	}
	if n > offsetRoom {
		for n > 0 && pageOf(entries[n-1]) == last {
			n--
		}
	}
	return n
}

// writeEntries returns the number of pages. It rewrites a page for each of its
// entries, because a branch on where pages end could not be predicted.
func writeEntries(pages []Page, offsets []uint16, firstBlock uint32, entries []entry) int {
	offsets = offsets[:len(entries)]
	// Clearing the flags all at once is cheaper than two more stores for each entry.
	clear(pages[:min(len(pages), len(entries))])
	last, previous, count := -1, ^firstBlock, uint16(0)
	for i, e := range entries {
		offsets[i] = uint16(e)
		block := firstBlock + e>>16
		if block != previous {
			count = 0
		}
		if block != previous {
			last++
		}
		count++
		page := &pages[last]
		page.Block, page.Count, previous = block, count, block
	}
	return last + 1
}

func (it *Iterator) readGrid(out *output, end uint32) bool {
	g := it.bitmap.grid(it.run)
	for ; it.page < end; it.page++ {
		row := g.row(it.page)
		n := int(countBits(row))
		if n == 0 {
			continue
		}
		if out.pageCount == len(out.pages) || n > len(out.offsets)-out.offsetCount {
			return false
		}
		writeRow(out.offsets[out.offsetCount:], row)
		out.pages[out.pageCount] = Page{Block: it.run[number]<<runShift + it.page, Count: uint16(n)}
		out.pageCount++
		out.offsetCount += n
	}
	return true
}

func writeRow(offsets []uint16, row []uint32) {
	n := 0
	for column, word := range row {
		for ; word != 0; word &= word - 1 {
			offsets[n] = uint16(column*32 + bits.TrailingZeros32(word))
			n++
		}
	}
}

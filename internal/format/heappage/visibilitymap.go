package heappage

import "github.com/pgsift/pgsift/internal/format/page"

// Layout: access/visibilitymapdefs.h.

// BlocksPerMapPage is the number of heap blocks that one page of the visibility map covers.
const BlocksPerMapPage = (page.Size - page.HeaderSize) * 4

// LastMarked returns the last block, counted from the map page's first, that
// has one of its two bits set, or -1.
func LastMarked(mapPage *page.Page) int {
	bits := mapPage[page.HeaderSize:]
	for i := len(bits) - 1; i >= 0; i-- {
		for pair := 3; bits[i] != 0; pair-- {
			if bits[i]>>(2*pair) != 0 {
				return 4*i + pair
			}
		}
	}
	return -1
}

// The bits that the map has for each block.
const (
	AllVisible = 0x01 // VISIBILITYMAP_ALL_VISIBLE
	AllFrozen  = 0x02 // VISIBILITYMAP_ALL_FROZEN
)

// Marks returns those that a page of the map has for the nth of its blocks.
func Marks(p *page.Page, n int) byte { return p[page.HeaderSize+n/4] >> (n % 4 * 2) & 3 }

package indextuple

import "github.com/pgsift/pgsift/internal/format/attr"

// Layout: access/itup.h.

// Plain is the one form of an index's tuples that have no NULL, if all its values have fixed lengths.
type Plain struct {
	// size is 0 if some value has no fixed length.
	size   int
	spans  [][2]int
	padded []int
}

// NewPlain returns that of an index with some columns.
func NewPlain(layouts []attr.Layout) *Plain {
	p := new(Plain)
	end := HeaderSize
	padTo := func(start int) {
		for ; end < start; end++ {
			p.padded = append(p.padded, end)
		}
	}
	for _, layout := range layouts {
		if layout.Length < 0 {
			return new(Plain)
		}
		padTo(layout.Aligned(end))
		p.spans = append(p.spans, [2]int{end, end + layout.Length})
		end += layout.Length
	}
	padTo((end + 7) &^ 7)
	p.size = end
	return p
}

// Fits reports whether a tuple whose values end at size has the form, and IsCanonical.
func (p *Plain) Fits(t Tuple, size int) bool {
	if size != p.size || size > len(t) || t.info()&(hasNulls|hasVarWidths) != 0 {
		return false
	}
	var stray byte
	for _, at := range p.padded {
		stray |= t[at]
	}
	return stray == 0
}

// Value returns the bytes of a column, in a tuple that Fits.
func (p *Plain) Value(t Tuple, i int) []byte { return t[p.spans[i][0]:p.spans[i][1]] }

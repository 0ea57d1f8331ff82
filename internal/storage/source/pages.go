package source

import "github.com/pgsift/pgsift/internal/format/page"

// Pages is one mapped file of a relation. Touch it only under Guard.
type Pages struct {
	Bytes []byte
	// Check, unless it is nil, must pass before a page is used. Blocks count from the file's start. It may put right the page's bytes.
	Check func(block uint32) error
	// ReadAhead is set if Check fetches the pages. It starts to fetch those from first up to end.
	ReadAhead func(first, end uint32)
}

// CheckPage calls Check, if there is one.
func (p Pages) CheckPage(block uint32) error {
	if p.Check == nil {
		return nil
	}
	return p.Check(block)
}

// CheckAll is CheckPage for each page, and for any part of one at the end.
func (p Pages) CheckAll() error {
	if p.ReadAhead != nil {
		p.ReadAhead(0, uint32((len(p.Bytes)+page.Size-1)/page.Size))
	}
	for start := 0; start < len(p.Bytes) && p.Check != nil; start += page.Size {
		if err := p.Check(uint32(start / page.Size)); err != nil {
			return err
		}
	}
	return nil
}

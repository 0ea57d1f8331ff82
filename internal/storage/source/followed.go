package source

import "github.com/pgsift/pgsift/internal/format/page"

// Followed returns the fork with more pages after its last, which no file has.
func (r *Relation) Followed(files Files, extra []*page.Page) (*Relation, error) {
	var segments Segments
	for left := int64(r.blocks) + int64(len(extra)); left > 0; left -= page.SegmentBlocks {
		name := r.names[min(len(segments), len(r.names)-1)]
		segments = append(segments, Segment{Name: name, Blocks: uint32(min(left, page.SegmentBlocks))})
	}
	longer, err := segments.Open(files, Rules{Replay: followed{r, extra}})
	if err == nil {
		longer.SetOwner(r.Owner)
	}
	return longer, err
}

type followed struct {
	first *Relation
	extra []*page.Page
}

func (f followed) Rebuilt(block uint32, _ func(uint32) (*page.Page, error)) (*page.Page, error) {
	if block < f.first.blocks {
		return f.first.Page(block)
	}
	return f.extra[block-f.first.blocks], nil
}

func (f followed) Truncates() bool { return f.first.WasTruncated() }

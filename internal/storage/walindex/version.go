package walindex

import (
	"iter"
	"math"
	"slices"
	"sort"

	"github.com/pgsift/pgsift/internal/format/page"
	"github.com/pgsift/pgsift/internal/format/walrecord"
)

// Version is what the records in a range make of a fork: of the file that has its name at the end, under
// whatever names it had before its database was copied. It never changes.
type Version struct {
	// Origin is the file that it was at the range's start, if IsOld. Otherwise that one has been dropped, or its database has.
	Origin walrecord.File
	IsOld  bool
	// Kept is how many blocks of that file still count. It is Uncut unless the fork has been truncated or dropped.
	Kept uint32
	// Dropped says that a file of its name was, and Created that the WAL has made the fork since.
	Dropped, Created bool

	spans []span
	// cuts has the truncations that no later one outdoes, so their sizes rise. firstCut is the position of the first of all.
	cuts     []FileEvent
	firstCut walrecord.LSN
}

// Uncut is the Kept of a fork that has all its blocks.
const Uncut = math.MaxUint32

// span is the time that a file has one name.
type span struct {
	fork     *Fork
	from, to walrecord.LSN
}

// At returns the fork as all the records before a position leave it.
func (f *Fork) At(before walrecord.LSN) *Version { return f.Between(0, before) }

// Between returns what a range makes of the fork.
func (f *Fork) Between(from, to walrecord.LSN) *Version {
	v := &Version{Origin: f.id.file, IsOld: true, Kept: Uncut, firstCut: Forever}
	for _, e := range slices.Backward(f.index.folderEvents()[f.id.file.Folder()]) {
		if e.at < from || e.at >= to {
			continue
		}
		v.IsOld = false
		if e.isCopy {
			template := walrecord.File{Tablespace: e.template.Tablespace, Database: e.template.Database, Number: f.id.file.Number}
			v = f.index.Fork(template, f.id.fork).Between(from, e.at)
		}
		from = e.at
		break
	}
	for _, e := range f.Life(from, to) {
		switch e.Kind {
		case Created:
			v.Created = true
		case Truncated:
			v.cut(e)
		case Dropped:
			*v, from = Version{Dropped: true, firstCut: Forever}, e.At
		}
	}
	v.spans = append(v.spans, span{f, from, to})
	return v
}

// cut hides the blocks from one on. The old ones stay hidden even if the fork grows again.
func (v *Version) cut(e FileEvent) {
	v.Kept, v.firstCut = min(v.Kept, e.Blocks), min(v.firstCut, e.At)
	lower := sort.Search(len(v.cuts), func(i int) bool { return v.cuts[i].Blocks >= e.Blocks })
	v.cuts = append(v.cuts[:lower], e)
}

// since returns where a block was last cut off, or 0.
func (v *Version) since(block uint32) walrecord.LSN {
	above := sort.Search(len(v.cuts), func(i int) bool { return v.cuts[i].Blocks > block })
	if above == 0 {
		return 0
	}
	return v.cuts[above-1].At
}

// Blocks returns how far the WAL extends the fork.
func (v *Version) Blocks() (blocks uint32) {
	from := walrecord.LSN(0)
	for _, e := range v.cuts {
		blocks, from = max(blocks, min(v.reach(from, e.At), e.Blocks)), e.At
	}
	return max(blocks, v.reach(from, Forever))
}

func (v *Version) reach(from, to walrecord.LSN) (blocks uint32) {
	for _, s := range v.spans {
		blocks = max(blocks, s.fork.Reach(max(s.from, from), min(s.to, to)))
	}
	return blocks
}

func (v *Version) anyHolding(test func(h *holding, s span) bool) bool {
	return slices.ContainsFunc(v.spans, func(s span) bool {
		return slices.ContainsFunc(s.fork.holdingsIn(s.from, s.to), func(h holding) bool { return test(&h, s) })
	})
}

// IsStale reports whether the fork has changes that cannot be replayed.
func (v *Version) IsStale() bool {
	return v.anyHolding(func(h *holding, s span) bool { return h.has(1<<spoils, s.from, s.to) })
}

// MayAddRows is false unless the fork is a heap that gains some.
func (v *Version) MayAddRows() bool {
	return v.anyHolding(func(h *holding, _ span) bool { return h.addsRows })
}

// Touches reports whether a page has any change that still counts.
func (v *Version) Touches(block uint32) bool {
	since := v.since(block)
	for _, s := range v.spans {
		if s.fork.Touches(block, max(s.from, since), s.to) {
			return true
		}
	}
	return false
}

// changes yields a page's from a position on, whether or not it is cut off later, each with the fork that it names.
func (v *Version) changes(block uint32, from walrecord.LSN) iter.Seq2[*Fork, Change] {
	return func(yield func(*Fork, Change) bool) {
		for _, s := range v.spans {
			for c := range s.fork.Changes(block, max(s.from, from), s.to) {
				if !yield(s.fork, c) {
					return
				}
			}
		}
	}
}

// Existed reports whether the WAL shows that the Origin had a block, by an image of that or a higher page which was not new.
func (v *Version) Existed(block uint32) bool {
	if block >= v.Kept {
		return false
	}
	for _, s := range v.spans {
		for higher := range s.fork.Blocks(s.from, s.to) {
			if higher >= block && v.startsOld(higher) {
				return true
			}
		}
	}
	return false
}

func (v *Version) startsOld(block uint32) bool {
	for _, first := range v.changes(block, 0) {
		return first.kind == replacesOld && (block < v.Kept || first.At < v.firstCut)
	}
	return false
}

// LastImage returns where the last record that replaces a page starts, or 0 if it builds on the Origin's or on nothing.
func (v *Version) LastImage(block uint32) walrecord.LSN {
	since := v.since(block)
	for _, s := range slices.Backward(v.spans) {
		if at := s.fork.lastImage(block, max(s.from, since), s.to); at != 0 {
			return at
		}
	}
	return 0
}

// Replay makes a page's changes from a position on. That is its LastImage, or else p is the page as it was there or later. visit may be nil.
func (v *Version) Replay(p *page.Page, block uint32, from walrecord.LSN, visit Visitor) error {
	finder := v.spans[0].fork.index.Finder()
	defer finder.Close()
	for f, c := range v.changes(block, max(from, v.since(block))) {
		if err := f.apply(p, block, c, finder, visit); err != nil {
			return err
		}
	}
	return p.Verify(block, false)
}

// StartsAfresh reports whether a page's first change replaces it.
func (v *Version) StartsAfresh(block uint32) bool {
	for _, first := range v.changes(block, v.since(block)) {
		return first.Replaces()
	}
	return false
}

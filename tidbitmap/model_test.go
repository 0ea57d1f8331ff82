package tidbitmap_test

import (
	"maps"
	"slices"
	"testing"

	"github.com/pgsift/pgsift/memctx"
	"github.com/pgsift/pgsift/tid"
	"github.com/pgsift/pgsift/tidbitmap"
)

// roomy is a budget that no test reaches.
const roomy = 1 << 30

func must(tb testing.TB, err error) {
	if err != nil {
		tb.Helper()
		tb.Fatal(err)
	}
}

func newContext(tb testing.TB) *memctx.Context {
	mem := memctx.NewPool().NewContext("test", memctx.General)
	tb.Cleanup(mem.Delete)
	return mem
}

type modelPage struct {
	offsets        [tidbitmap.MaxOffset/64 + 1]uint64
	lossy, recheck bool
}

var lossyPage = modelPage{lossy: true, recheck: true}

// model is a bitmap with no budget, written the plain way.
type model map[uint32]modelPage

func (m model) add(t tid.TID, recheck bool) {
	if page := m[t.Block()]; !page.lossy {
		page.offsets[t.Offset()/64] |= 1 << (t.Offset() % 64)
		page.recheck = page.recheck || recheck
		m[t.Block()] = page
	}
}

func (m model) union(other model) {
	for block, theirs := range other {
		page := m[block]
		for i := range page.offsets {
			page.offsets[i] |= theirs.offsets[i]
		}
		page.recheck = page.recheck || theirs.recheck
		if page.lossy || theirs.lossy {
			page = lossyPage
		}
		m[block] = page
	}
}

func (m model) intersect(other model) {
	for block, page := range m {
		theirs, shared := other[block]
		if !page.lossy && !theirs.lossy {
			for i := range page.offsets {
				page.offsets[i] &= theirs.offsets[i]
			}
			shared = page.offsets != modelPage{}.offsets
		}
		page.recheck = page.recheck || theirs.recheck
		m[block] = page
		if !shared {
			delete(m, block)
		}
	}
}

func (m model) lossyPages() (n int) {
	for _, page := range m {
		if page.lossy {
			n++
		}
	}
	return n
}

func read(t *testing.T, bitmap *tidbitmap.Bitmap) model {
	t.Helper()
	return readWith(t, bitmap, 100, 1000)
}

// readWith iterates with buffers of the given sizes, and checks all that Next promises.
func readWith(t *testing.T, bitmap *tidbitmap.Bitmap, pageRoom, offsetRoom int) model {
	t.Helper()
	m, previous := model{}, int64(-1)
	pages, offsets := make([]tidbitmap.Page, pageRoom), make([]uint16, offsetRoom)
	it, spare := bitmap.Iterate(), -1
	for n := it.Next(pages, offsets); n > 0; n = it.Next(pages, offsets) {
		if int(pages[0].Count) <= spare {
			t.Fatalf("Next stopped before %+v with room for %d offsets", pages[0], spare)
		}
		rest := offsets
		for _, page := range pages[:n] {
			if int64(page.Block) <= previous || page.Lossy != (page.Count == 0) || page.Lossy && !page.Recheck {
				t.Fatalf("got %+v after block %d", page, previous)
			}
			got, last := modelPage{lossy: page.Lossy, recheck: page.Recheck}, uint16(0)
			for _, offset := range rest[:page.Count] {
				if offset <= last || offset > tidbitmap.MaxOffset {
					t.Fatalf("block %d has offsets %v", page.Block, rest[:page.Count])
				}
				got.offsets[offset/64] |= 1 << (offset % 64)
				last = offset
			}
			m[page.Block], previous, rest = got, int64(page.Block), rest[page.Count:]
		}
		spare = len(rest)
		if n == pageRoom {
			spare = -1
		}
	}
	if bitmap.IsEmpty() != (len(m) == 0) {
		t.Fatalf("IsEmpty is %t with %d pages", bitmap.IsEmpty(), len(m))
	}
	return m
}

// checkMatch demands the same pages. If mayLose is set, any of them may have turned lossy.
func checkMatch(t *testing.T, got, want model, mayLose bool) {
	t.Helper()
	for block, page := range want {
		if got[block] != page && (!mayLose || got[block] != lossyPage) {
			t.Fatalf("block %d is %+v, want %+v", block, got[block], page)
		}
	}
	if len(got) != len(want) {
		extra := maps.Clone(got)
		maps.DeleteFunc(extra, func(block uint32, _ modelPage) bool { return want[block] != modelPage{} })
		t.Fatalf("blocks %v should be absent", slices.Sorted(maps.Keys(extra)))
	}
}

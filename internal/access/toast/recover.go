package toast

import (
	"cmp"
	"slices"
	"sync"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/format/attr"
	"github.com/pgsift/pgsift/internal/format/heappage"
	"github.com/pgsift/pgsift/internal/format/page"
	"github.com/pgsift/pgsift/memctx"
)

// Recover is Fetch from those chunks that owned accepts, whether or not the index
// leads to them: it may be damaged, and it drops a dead chunk's entry before the chunk
// goes. Recover returns nil if some are gone and nothing is damaged. It returns
// both a value and an error if a damaged page gave some of the value.
func (t *Table) Recover(pointer attr.Pointer, owned func(heappage.Tuple) bool, mem *memctx.Context) ([]byte, error) {
	if pointer.Table != uint32(t.OID) || !t.couldHold(pointer) {
		return nil, nil
	}
	whole, err := mem.Alloc(pointer.StoredSize)
	if err != nil {
		return nil, err
	}
	count := (len(whole) + attr.ChunkSize - 1) / attr.ChunkSize
	a := assembly{value: pointer.Value, owned: owned, whole: whole, have: make([]bool, count), missing: count}
	// Whatever is wrong with the index, the directory does without it.
	_ = t.eachIndexed(pointer.Value, func(p *page.Page, n int) error {
		if n >= 1 && n <= p.Lines() {
			a.offer(p, n)
		}
		return nil
	})
	var doubt error
	if a.missing > 0 {
		for _, run := range t.directory.find(t, pointer.Value) {
			for block := run.first; block <= run.last; block++ {
				p, lines, damage := t.pageOrRemains(block)
				missing := a.missing
				for n := 1; n <= lines; n++ {
					a.offer(p, n)
				}
				if a.missing < missing {
					doubt = cmp.Or(doubt, damage)
				}
			}
		}
	}
	switch {
	case a.mixed:
		return nil, nil
	case a.missing > 0:
		return nil, t.directory.damage
	}
	return whole, doubt
}

// pageOrRemains returns a page and its number of lines, with the damage that puts them in doubt.
func (t *Table) pageOrRemains(block uint32) (p *page.Page, lines int, damage error) {
	p, damage = t.Pages.Page(block)
	switch {
	case damage == nil:
		lines = p.Lines()
	case sqlstate.Is(damage, sqlstate.DataCorrupted):
		p, lines = t.Pages.PageInDoubt(block)
	}
	return p, lines, damage
}

// assembly joins a value's chunks, which may come in any order, and more than once.
type assembly struct {
	value   uint32
	owned   func(heappage.Tuple) bool
	whole   []byte
	have    []bool
	missing int
	// writer is the transaction that wrote the chunks. mixed is set if there are two, so two values.
	writer uint32
	mixed  bool
}

func (a *assembly) offer(p *page.Page, n int) {
	c, _ := chunkAt(p, n) // One that is damaged stays missing.
	if c.tuple == nil || c.value != a.value || !c.fits(a.whole) || !a.owned(c.tuple) {
		return
	}
	a.writer = cmp.Or(a.writer, c.tuple.Xmin())
	a.mixed = a.mixed || a.writer != c.tuple.Xmin()
	if !a.have[c.number] {
		copy(a.whole[c.number*attr.ChunkSize:], c.data)
		a.have[c.number] = true
		a.missing--
	}
}

// directory says where each value's chunks are. It is made by one scan, when
// first needed, and takes 12 bytes for a value of 2 kB or more.
type directory struct {
	mu    sync.Mutex
	built bool
	// runs is sorted by value.
	runs []run
	// damage is the first that the scan met.
	damage error
}

// run is consecutive blocks that each have a chunk of one value.
type run struct{ value, first, last uint32 }

func (d *directory) find(t *Table, value uint32) []run {
	d.mu.Lock()
	defer d.mu.Unlock()
	if !d.built {
		d.build(t)
	}
	start, _ := slices.BinarySearchFunc(d.runs, value, func(r run, value uint32) int { return cmp.Compare(r.value, value) })
	end := start
	for end < len(d.runs) && d.runs[end].value == value {
		end++
	}
	return d.runs[start:end]
}

func (d *directory) build(t *Table) {
	d.runs = nil
	for block := range t.Pages.Blocks() {
		p, lines, damage := t.pageOrRemains(block)
		d.damage = cmp.Or(d.damage, damage)
		for n := 1; n <= lines; n++ {
			c, err := chunkAt(p, n)
			switch last := len(d.runs) - 1; {
			case err != nil:
				d.damage = cmp.Or(d.damage, t.Pages.Damage(block, err))
			case c.tuple == nil:
			case last >= 0 && d.runs[last].value == c.value && block-d.runs[last].last <= 1:
				d.runs[last].last = block
			default:
				d.runs = append(d.runs, run{c.value, block, block})
			}
		}
	}
	slices.SortFunc(d.runs, func(a, b run) int { return cmp.Compare(a.value, b.value) })
	d.built = true
}

package overlay

import (
	"encoding/binary"
	"math"
	"sync"
	"sync/atomic"

	"github.com/pgsift/pgsift/internal/format/heappage"
	"github.com/pgsift/pgsift/internal/format/page"
	"github.com/pgsift/pgsift/internal/format/walrecord"
	"github.com/pgsift/pgsift/internal/storage/redo"
	"github.com/pgsift/pgsift/internal/value/spill"
)

const (
	runBlocks      = 256
	headBytes      = 8
	changeBytes    = 16
	changesInChunk = 1 << 16
	recentForks    = 64
)

// changeKind says what a change does to its page.
type changeKind uint8

const (
	// A record modifies or replaces the page. The value is where it starts.
	modifies changeKind = iota
	replaces
	// clearsBits and trimsMap are for the visibility map. The value is a heap block.
	clearsBits
	trimsMap
)

// change is one step in a page's life. Each leads to the one before, so noting one
// touches no old memory but its page's head, and a copied database shares them.
type change struct {
	kind changeKind
	// detail is which of the record's blocks is the page, or the bits to clear.
	detail uint8
	value  uint64
	// earlier is the number of the page's previous change, or 0.
	earlier uint64
}

// run is runBlocks pages of a fork.
type run struct {
	number uint32
	// heads has the number of each page's last change, or 0.
	heads []byte

	mu      sync.Mutex
	spare   *page.Page
	rebuilt atomic.Pointer[[runBlocks]atomic.Pointer[page.Page]]
}

func (r *run) head(block uint32) uint64 {
	return binary.LittleEndian.Uint64(r.heads[block%runBlocks*headBytes:])
}

type forkID struct {
	walrecord.File
	fork walrecord.Fork
}

// fork is what the WAL does to one fork.
type fork struct {
	id forkID
	// kept is how many blocks of the stored files still count, and blocks how far the WAL extends them.
	kept, blocks uint32
	// existed is how many blocks the stored files must have, for the WAL shows those to be older than it.
	existed uint32
	// dropped says that the stored files are gone, and created that the WAL made the fork since.
	dropped, created bool
	// stale says that it has changes which cannot be replayed.
	stale bool
	// addsRows says that it is a heap which gains some.
	addsRows bool
	// lost is set if the WAL shows that the stored files lack a page.
	lost error
	runs map[uint32]*run
	// latest is the run that the pass changed last, or nil.
	latest *run
}

// index is what the WAL does to all relations. Once the pass is over, only rebuilt pages are added.
type index struct {
	arena   *spill.Arena
	forks   map[forkID]*fork
	recent  [recentForks]*fork
	chunks  [][]byte
	changes uint64

	folders        map[walrecord.Folder]folder
	newTablespaces map[uint32]bool
}

func newIndex(arena *spill.Arena) index {
	return index{arena: arena, forks: map[forkID]*fork{}, folders: map[walrecord.Folder]folder{}, newTablespaces: map[uint32]bool{}}
}

func (x *index) fork(id forkID) *fork {
	slot := &x.recent[(id.Number+uint32(id.fork)*recentForks/4)%recentForks]
	if *slot == nil || (*slot).id != id {
		if *slot = x.forks[id]; *slot == nil {
			*slot = &fork{id: id, kept: math.MaxUint32}
			x.forks[id] = *slot
		}
	}
	return *slot
}

// extend makes room for a block. No relation has one with the highest number.
func (f *fork) extend(block uint32) { f.blocks = max(f.blocks, block+1) }

// add notes a record's changes to pages.
func (x *index) add(r *walrecord.Record) (err error) {
	redo.ClearedMapBits(r, func(file walrecord.File, heapBlock uint32, bits byte) {
		if f, block := x.fork(forkID{file, walrecord.VisibilityFork}), heapBlock/heappage.BlocksPerMapPage; err == nil {
			f.extend(block)
			err = x.note(f, block, change{kind: clearsBits, detail: bits, value: uint64(heapBlock)})
		}
	})
	x.noteFreeSpace(r)
	for i := 0; i < len(r.Blocks) && err == nil; i++ {
		b := &r.Blocks[i]
		c := change{kind: modifies, detail: uint8(i), value: uint64(r.Start)}
		if b.Replaces() {
			c.kind = replaces
		}
		f := x.fork(forkID{b.File, b.Fork})
		if b.ApplyImage && !b.WillInit && b.Fork == walrecord.MainFork && b.Number >= f.existed && b.Number < f.kept && marksNewPages(r) {
			if _, last := f.lastChange(b.Number); last == 0 {
				f.existed = b.Number + 1
			}
		}
		f.extend(b.Number)
		f.addsRows = f.addsRows || redo.AddsRows(r)
		err = x.note(f, b.Number, c)
	}
	return err
}

// marksNewPages reports whether a record says so if it is the first to write a page.
func marksNewPages(r *walrecord.Record) bool {
	return r.Manager == walrecord.HeapManager || r.Manager == walrecord.Heap2Manager || r.Kind == walrecord.HintImage
}

// spoil notes a record whose changes cannot be replayed.
func (x *index) spoil(r *walrecord.Record) {
	for i := range r.Blocks {
		f := x.fork(forkID{r.Blocks[i].File, r.Blocks[i].Fork})
		f.extend(r.Blocks[i].Number)
		f.stale = true
	}
}

func (x *index) addRun(f *fork, number uint32) (*run, error) {
	heads, err := x.arena.Alloc(runBlocks * headBytes)
	if err != nil {
		return nil, err
	}
	if f.runs == nil {
		f.runs = map[uint32]*run{}
	}
	r := &run{number: number, heads: heads}
	f.runs[number] = r
	return r, nil
}

func (x *index) note(f *fork, block uint32, c change) (err error) {
	r := f.latest
	if number := block / runBlocks; r == nil || r.number != number {
		if r = f.runs[number]; r == nil {
			if r, err = x.addRun(f, number); err != nil {
				return err
			}
		}
		f.latest = r
	}
	if x.changes%changesInChunk == 0 {
		chunk, err := x.arena.Alloc(changesInChunk * changeBytes)
		if err != nil {
			return err
		}
		x.chunks = append(x.chunks, chunk)
	}
	c.earlier = r.head(block)
	x.changes++
	stored := x.place(x.changes)
	binary.LittleEndian.PutUint64(stored, c.value)
	binary.LittleEndian.PutUint64(stored[8:], c.earlier<<16|uint64(c.kind)<<8|uint64(c.detail))
	binary.LittleEndian.PutUint64(r.heads[block%runBlocks*headBytes:], x.changes)
	return nil
}

// place returns the bytes of a change. They are numbered from 1.
func (x *index) place(number uint64) []byte {
	return x.chunks[(number-1)/changesInChunk][(number-1)%changesInChunk*changeBytes:][:changeBytes]
}

func (x *index) change(number uint64) change {
	stored := x.place(number)
	packed := binary.LittleEndian.Uint64(stored[8:])
	return change{kind: changeKind(packed >> 8), detail: uint8(packed), value: binary.LittleEndian.Uint64(stored), earlier: packed >> 16}
}

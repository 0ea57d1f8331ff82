package verify

import (
	"sync"
	"sync/atomic"

	"github.com/pgsift/pgsift/internal/access/heap"
	"github.com/pgsift/pgsift/internal/access/sweep"
	"github.com/pgsift/pgsift/internal/catalog"
	"github.com/pgsift/pgsift/internal/storage/source"
	"github.com/pgsift/pgsift/memctx"
	"github.com/pgsift/pgsift/tidstore"
)

// table is the check of one heap and its indexes.
type table struct {
	*database
	*relation
	subject   Subject
	heap      *heap.Table
	indexes   []*index
	hasDamage atomic.Bool
	mem       *memctx.Context
	// memMu guards the making of mem's children.
	memMu sync.Mutex
}

// round is the blocks of a table whose rows are in memory at once.
type round struct {
	first, end uint32
	// live has the TIDs that indexes must have. others has those that they may: dead rows', and any that damage hides.
	live, others *tidstore.Store
	// firstLive counts, for each block, its first lines that are all in live. Most pages have no other, which spares their rows a search.
	firstLive []uint16
}

func (r *round) covers(block uint32) bool { return r.first <= block && block < r.end }

// bytesPerBlock bounds what a round keeps of each block: two stores' bitmaps, and those of the indexes that have no known keys.
const bytesPerBlock = 256

// roundBlocks lets each of the tables that are checked at once have half of its part of memory.
func (t *table) roundBlocks() uint32 {
	blocks := t.engine.Pool().Stats().Limit() / int64(2*t.Workers) / bytesPerBlock
	return uint32(min(max(blocks/sweep.ChunkBlocks, 1)*sweep.ChunkBlocks, 1<<31))
}

func (t *table) newContext(name string, kind memctx.Kind) *memctx.Context {
	t.memMu.Lock()
	defer t.memMu.Unlock()
	return t.mem.NewChild(name, kind)
}

// account says that a fork needs no sweep of its own.
func (t *table) account(r *catalog.Relation, fork source.Fork) (source.Locator, error) {
	at, err := r.Locator()
	at.Fork = fork
	t.swept.Store(at, true)
	return at, err
}

func (t *table) check() (err error) {
	t.subject = t.subjectOf(t.Relation)
	if isOurs, err := t.open(); !isOurs || err != nil {
		return err
	}
	t.count(func(c *Counts) { c.Tables++ })
	if err := t.openIndexes(); err != nil || t.Quick && !catalog.IsBuiltin(t.OID) {
		return err
	}
	if err := t.checkMapPages(); err != nil {
		return err
	}
	blocks := t.heap.Pages.Blocks()
	for first := uint32(0); first == 0 || first < blocks; first += t.roundBlocks() {
		if err := t.checkRound(&round{first: first, end: first + min(blocks-first, t.roundBlocks())}); err != nil {
			return err
		}
	}
	return nil
}

// open reports whether the relation's files are a heap that pgsift reads.
func (t *table) open() (isOurs bool, err error) {
	absence, err := t.Absence()
	if err != nil {
		return false, err
	}
	if absence != nil && !absence.Partial {
		t.omit(t.subject, "its rows", absence.Reason)
		return false, nil
	}
	// A materialized view that was never filled has an empty heap.
	if t.CheckScannable() != nil {
		return false, nil
	}
	if _, err := t.account(t.Relation, source.MainFork); err != nil {
		return false, err
	}
	t.heap, err = t.Heap()
	return true, err
}

// checkMapPages reads the visibility map, whose bits are checked with the pages that they are about.
func (t *table) checkMapPages() error {
	at, err := t.account(t.Relation, source.VisibilityFork)
	if err != nil {
		return err
	}
	pages, err := t.src.Relation(at)
	if source.IsMissing(err) || t.note(t.subject, readableNoMap, err) {
		return nil
	}
	for block := range pages.Blocks() {
		// A server zeroes a torn page of the map, and goes on.
		if _, err := pages.Page(block); err != nil && !t.src.Replayed() {
			t.noteAt(t.database.subject("the visibility map of "+t.QualifiedName()), block, readableNoMap, err)
		}
	}
	return nil
}

func (t *table) checkRound(r *round) (err error) {
	t.mem = t.engine.Pool().NewContext("verify", memctx.Bump)
	defer t.mem.Delete()
	for _, x := range t.indexes {
		if err := x.startRound(r); err != nil {
			return err
		}
	}
	if r.firstLive, err = memctx.Extend(t.mem, []uint16(nil), int(r.end-r.first)); err != nil {
		return err
	}
	live, others := tidstore.NewBuilder(t.mem), tidstore.NewBuilder(t.mem)
	err = t.eachChunk(t.heap.Pages, r.first, r.end, func() (func(first, end uint32) error, error) {
		s, err := t.newScanner()
		if err != nil {
			return nil, err
		}
		t.memMu.Lock()
		defer t.memMu.Unlock()
		s.round, s.live, s.others = r, live.Fork(), others.Fork()
		return s.checkChunk, nil
	})
	if err != nil {
		return err
	}
	if r.live, err = live.Finish(); err != nil {
		return err
	}
	if r.others, err = others.Finish(); err != nil {
		return err
	}
	for _, x := range t.indexes {
		if err := source.Guard(x.checkRound); t.ctx.Err() != nil {
			return t.ctx.Err()
		} else if t.note(x.subject, readableAllRows, err) {
			x.isBroken.Store(true)
		}
	}
	return nil
}

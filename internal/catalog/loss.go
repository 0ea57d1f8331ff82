package catalog

import (
	"cmp"
	"math"
	"slices"

	"github.com/pgsift/pgsift/internal/access/btree"
	"github.com/pgsift/pgsift/internal/access/heap"
	"github.com/pgsift/pgsift/internal/base/lasting"
	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/format/page"
	"github.com/pgsift/pgsift/internal/storage/source"
	"github.com/pgsift/pgsift/internal/value/types"
	"github.com/pgsift/pgsift/tid"
)

// A heap that lost whole pages looks like a smaller one. Only other files can
// prove the loss, and one of those that cannot be read proves nothing.

// openHeap returns the pages of a table, unless it has provably lost some.
func (r *Relation) openHeap() (*source.Relation, error) {
	if err := r.checkStrays(); err != nil {
		return nil, err
	}
	pages, err := r.openWithinMap()
	if err != nil {
		return nil, err
	}
	if r.Kind == Sequence {
		return pages, checkSequence(pages)
	}
	return pages, r.checkTableEnd(pages)
}

// checkSequence fails unless the one page that a sequence is made with has been written.
func checkSequence(pages *source.Relation) error {
	p, err := pages.Page(0)
	if err == nil && p.IsNew() {
		return pages.Damage(0, sqlstate.Corrupt("the page is all zeros, but a sequence always has a row"))
	}
	return err
}

// openWithinMap returns the pages of a heap, unless its visibility map marks a block past their end.
func (r *Relation) openWithinMap() (*source.Relation, error) {
	pages, err := r.open()
	if err != nil {
		return nil, err
	}
	if visibility, err := r.fork(source.VisibilityFork); err == nil {
		return pages, heap.CheckLength(pages, visibility)
	}
	return pages, nil
}

// checkReferences applies check to the heap block of each entry that can be read in
// the last leaves of a B-tree. It reports whether those were all of its entries.
func checkReferences(index *source.Relation, leaves int, check func(block uint32) error) (complete bool, _ error) {
	var scan btree.Scan
	damage := scan.Start(&btree.Index{Pages: index}, btree.Search{Backward: true})
	for ; damage == nil && !scan.Done() && leaves > 0; leaves-- {
		var tids []tid.TID
		tids, damage = scan.Next()
		for _, at := range tids {
			if err := check(at.Block()); err != nil {
				return false, err
			}
		}
	}
	return damage == nil && scan.Done(), nil
}

// witness is a B-tree that can speak for its table's pages.
type witness struct {
	pages *source.Relation
	// total says that it has every row, and is not partial.
	total bool
}

// witnesses returns those that can be opened: the total ones first, and then the cheapest.
func (r *Relation) witnesses() (found []witness) {
	indexes, _ := r.Indexes() // Without them there is no proof.
	for _, index := range indexes {
		if !index.Valid || index.Method != BTreeMethod {
			continue
		}
		if pages, err := index.open(); err == nil {
			found = append(found, witness{pages, !index.Partial})
		}
	}
	cost := func(w witness) int64 {
		if w.total {
			return int64(w.pages.Blocks())
		}
		return math.MaxInt64
	}
	slices.SortStableFunc(found, func(a, b witness) int { return cmp.Compare(cost(a), cost(b)) })
	return found
}

// checkAllReferences is checkReferences over whole witnesses, until one has spoken for every row. It reports whether one has.
func (r *Relation) checkAllReferences(check func(block uint32) error) (complete bool, _ error) {
	for _, w := range r.witnesses() {
		complete, err := checkReferences(w.pages, everyLeaf, check)
		if err != nil || complete && w.total {
			return complete, err
		}
	}
	return false, nil
}

// indexedEnd returns the block after the highest that the table's B-trees have a row in.
func (r *Relation) indexedEnd() (end uint32, _ error) {
	for _, w := range r.witnesses() {
		found, complete := btree.HeapEnd(r.db.cluster.Source, w.pages)
		end = max(end, found)
		if complete && w.total {
			break
		}
	}
	return end, nil
}

// indexedBlocks returns a table's IsIndexed, which reads a whole index when it is first called.
func (r *Relation) indexedBlocks(pages *source.Relation) func(block uint32) bool {
	var highest lasting.Value[uint32]
	var marks lasting.Value[[]uint64]
	mark := func() ([]uint64, error) {
		bits := make([]uint64, pages.Blocks()/64+1)
		_, err := r.checkAllReferences(func(block uint32) error {
			if block < pages.Blocks() {
				bits[block/64] |= 1 << (block % 64)
			}
			return nil
		})
		return bits, err
	}
	return func(block uint32) bool {
		// A bulk load leaves unused pages at the end, and to pass those takes much less than to mark every block.
		end, _ := highest.Get(r.indexedEnd) // Neither load fails.
		if block >= end || block == pages.Blocks() {
			return block < end
		}
		bits, _ := marks.Get(mark)
		return bits[block/64]>>(block%64)&1 != 0
	}
}

const (
	everyLeaf = math.MaxInt
	// sampledLeaves lead to a table's end if keys rise with time, and all over it if they are random.
	sampledLeaves = 2
)

// checkTableEnd fails if a table's B-trees have an entry past the table's end. A whole one is read for
// a table that has shrunk, is empty, or ends just where a lost segment would have started. A sample
// serves for one that has grown since it was last measured.
func (r *Relation) checkTableEnd(pages *source.Relation) error {
	end := pages.Blocks()
	withinEnd := func(block uint32) error {
		if block >= end {
			return pages.CutShort(block)
		}
		return nil
	}
	if end >= r.EstimatedPages && end%page.SegmentBlocks != 0 {
		if end == r.EstimatedPages {
			return nil
		}
		witnesses := r.witnesses()
		if len(witnesses) == 0 {
			return nil
		}
		_, err := checkReferences(witnesses[0].pages, sampledLeaves, withinEnd)
		return err
	}
	if end == 0 && r.hasEmptiedIndex() {
		return pages.CutShort(0)
	}
	complete, err := r.checkAllReferences(withinEnd)
	if complete || err != nil || end >= r.EstimatedPages || r.mayHaveShrunk(pages) {
		return err
	}
	return pages.Shrunk(r.EstimatedPages)
}

// mayHaveShrunk reports whether a table is smaller than pg_class says for a reason other than damage.
func (r *Relation) mayHaveShrunk(pages *source.Relation) bool {
	// Any recovery empties an unlogged table, and VACUUM truncates before it records the new size.
	if r.IsUnlogged || pages.WasTruncated() {
		return true
	}
	// So one that was cancelled in between has marked the pages up to the new end, and none beyond.
	if visibility, err := r.fork(source.VisibilityFork); err == nil {
		if pages.Blocks() == 0 || (&heap.Table{VisibilityMap: visibility}).IsMarked(pages.Blocks()-1) {
			return true
		}
	}
	// TRUNCATE leaves the count alone in the transaction that made the file.
	if pages.Blocks() == 0 && r.wasAnalyzedWhenMade() || endsUnfilled(pages) {
		return true
	}
	// Statistics that were restored with a dump are those of the original, which may have been more bloated.
	reader, tuples, rows := new(heap.Reader), new(heap.Tuples), 0
	reader.Open(r.db.cluster.Log)
	reader.Use(pages)
	for block := uint32(0); block < pages.Blocks(); tuples.Count = 0 {
		var err error
		if block, err = reader.ReadBlocks(tuples, block, pages.Blocks()); err != nil {
			return false
		}
		rows += tuples.Count
	}
	return float64(rows) >= r.EstimatedRows
}

// wasAnalyzedWhenMade reports whether one transaction wrote both the relation's statistics and its row in pg_class.
func (r *Relation) wasAnalyzedWhenMade() (same bool) {
	_ = r.db.eachWith(pgStatistic, "starelid", r.OID, func(statistics *row) error { // Without them there is no excuse.
		same = statistics.tuple.Xmin() == r.entry.tuple.Xmin()
		return nil
	})
	return same
}

// endsUnfilled reports whether the last page is the one that was being filled, so that none came after it: nothing
// has been pruned from it, and it has room for its longest row beyond what the fill factor kept free in the page before.
// A page that was added ahead of need passes too.
func endsUnfilled(pages *source.Relation) bool {
	last, err := pages.Page(pages.Blocks() - 1)
	if err != nil {
		return false
	}
	room := last.Room()
	if before, err := pages.Page(pages.Blocks() - 2); err == nil {
		room -= before.Room()
	}
	for n := 1; n <= last.Lines(); n++ {
		// A row needs a line pointer and padding too.
		const overhead = 4 + 7
		if last.Line(n).State() != page.Normal || len(last.Item(last.Line(n), 0))+overhead > room {
			return false
		}
	}
	return true
}

// hasEmptiedIndex also looks at the TOAST table's.
func (r *Relation) hasEmptiedIndex() bool {
	indexes, _ := r.Indexes() // Without them there is no proof.
	toast, _ := r.Toast()
	return slices.ContainsFunc(indexes, (*Index).wasEmptied) || toast != nil && toast.Kind == ToastTable && r.Kind != ToastTable && toast.hasEmptiedIndex()
}

// wasEmptied reports whether an index's file has no page. Only DROP and TRUNCATE leave such a
// file, so it is from a later moment than the catalogs are, and so is its table's.
func (i *Index) wasEmptied() bool {
	size, err := i.Size()
	return i.Valid && i.HasStorage() && err == nil && size == 0
}

// Salvage makes the cluster skip what is unreadable in its databases' catalogs, and tell losses,
// also of what its Source and Open went on past. Call it before any database is used.
func (c *Cluster) Salvage(losses *heap.Losses) {
	if c.reading.Salvage {
		for _, loss := range c.reading.Losses.List() {
			losses.Add(loss)
		}
	}
	c.reading = heap.Options{Salvage: true, Losses: losses}
}

// Salvages reports whether Salvage was called, or the Source salvages.
func (c *Cluster) Salvages() bool { return c.reading.Salvage }

// salvage records why a heap is not whole, and returns what is left of it.
func (r *Relation) salvage(losses *heap.Losses, damage error) (*source.Relation, error) {
	losses.Skip("what is lost of "+r.describe(), damage)
	return r.remains()
}

// remains returns the pages that a heap's files still have, with empty ones for those between them.
func (r *Relation) remains() (*source.Relation, error) {
	at, err := r.locator()
	if err != nil {
		return nil, err
	}
	src := r.db.cluster.Source
	pages, err := src.Remains(at)
	if source.IsMissing(err) {
		pages, err = source.Segments{{Name: at.SegmentName(src.Control().Release, 0)}}.Open(src, source.Rules{})
	}
	if err != nil {
		return nil, r.named(err)
	}
	pages.SetOwner(r.describe)
	return pages, nil
}

// openCatalogPages is openHeap for a catalog. Its primary key may be nil. damage is what salvage went on past.
func (r *Relation) openCatalogPages(primaryKey *Relation) (pages *source.Relation, damage, err error) {
	reading := r.db.reading()
	pages, err = r.openWithinMap()
	if err == nil {
		r.db.cluster.Log.Consult(pages)
		err = checkCatalog(pages, primaryKey)
	}
	if reading.Salvage && source.IsDamage(err) {
		damage = err
		pages, err = r.salvage(reading.Losses, damage)
	}
	return pages, damage, err
}

// checkCatalog fails if a catalog's index leads to a page that is absent or
// wiped. Lost rows would otherwise read as objects that were never made, such
// as the partitions of a table. The index may be nil.
func checkCatalog(pages *source.Relation, index *Relation) error {
	if index == nil {
		return nil
	}
	tree, err := index.open()
	if err != nil {
		return nil
	}
	_, err = checkReferences(tree, everyLeaf, func(block uint32) error {
		p, err := pages.Page(block)
		if err != nil && block < pages.Blocks() {
			return nil // The scan meets this damage.
		}
		if err == nil && p.IsNew() {
			return pages.Damage(block, heap.ErrWiped)
		}
		return err
	})
	return err
}

// primaryKeys has the index that checkCatalog goes by, for each catalog whose rows decide answers.
var primaryKeys = map[types.OID]types.OID{
	pgType: 2703, pgAttribute: 2659, pgProc: 2690, pgClass: 2662, pgAuthID: 2677, pgDatabase: 2672, pgCast: 2660,
	pgConstraint: 2667, pgIndex: 2679, pgInherits: 2680, pgNamespace: 2685, pgOperator: 2688, pgDBRoleSetting: 2965,
	pgPartitionedTable: 3351, pgCollation: 3085, pgEnum: 3502, pgPolicy: 3257,
}

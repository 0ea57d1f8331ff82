package catalog

import (
	"math"
	"slices"

	"github.com/pgsift/pgsift/internal/access/btree"
	"github.com/pgsift/pgsift/internal/access/heap"
	"github.com/pgsift/pgsift/internal/format/page"
	"github.com/pgsift/pgsift/internal/storage/source"
	"github.com/pgsift/pgsift/internal/value/types"
)

// A heap that lost whole pages looks like a smaller one. Only other files can
// prove the loss, and one of those that cannot be read proves nothing.

// openHeap returns the pages of a table, unless it has provably lost some.
func (r *Relation) openHeap() (*source.Relation, error) {
	pages, err := r.openWithinMap()
	if err != nil {
		return nil, err
	}
	return pages, r.checkTableEnd(pages)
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

// checkReferences applies check to the heap block of each entry that can be read
// in the last leaves of a B-tree.
func checkReferences(index *source.Relation, leaves int, check func(block uint32) error) error {
	var scan btree.Scan
	for err := scan.Start(&btree.Index{Pages: index}, btree.Search{Backward: true}); err == nil && !scan.Done() && leaves > 0; leaves-- {
		tids, _ := scan.Next() // A failure ends the scan.
		for _, at := range tids {
			if err := check(at.Block()); err != nil {
				return err
			}
		}
	}
	return nil
}

const (
	everyLeaf = math.MaxInt
	// sampledLeaves lead to a table's end if keys rise with time, and all over it if they are random.
	sampledLeaves = 2
)

// checkTableEnd fails if a table's first B-tree has an entry past the table's
// end. The whole index is read for a table that has shrunk, is empty, or ends
// just where a lost segment would have started. A sample serves for one that has
// grown since it was last measured.
func (r *Relation) checkTableEnd(pages *source.Relation) error {
	end, leaves := pages.Blocks(), sampledLeaves
	if end < r.EstimatedPages || end%page.SegmentBlocks == 0 {
		leaves = everyLeaf
	} else if end == r.EstimatedPages {
		return nil
	}
	indexes, _ := r.Indexes() // Without them there is no proof.
	if end == 0 && slices.ContainsFunc(indexes, (*Index).wasEmptied) {
		return pages.CutShort(0)
	}
	for _, index := range indexes {
		if !index.Valid || index.Method != BTreeMethod || index.Partial {
			continue
		}
		if tree, err := index.open(); err == nil {
			return checkReferences(tree, leaves, func(block uint32) error {
				if block >= end {
					return pages.CutShort(block)
				}
				return nil
			})
		}
	}
	return nil
}

// wasEmptied reports whether an index's file has no page. Only DROP and TRUNCATE leave such a
// file, so it is from a later moment than the catalogs are, and so is its table's.
func (i *Index) wasEmptied() bool {
	size, err := i.Size()
	return i.Valid && i.HasStorage() && err == nil && size == 0
}

// Salvage makes the cluster skip what is unreadable in its databases' catalogs,
// and tell losses. Call it before any database is used.
func (c *Cluster) Salvage(losses *heap.Losses) {
	c.reading = heap.Options{Salvage: true, Losses: losses}
}

// Salvages reports whether Salvage was called.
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

// openCatalogPages is openHeap for a catalog. Its primary key may be nil.
func (r *Relation) openCatalogPages(primaryKey *Relation) (*source.Relation, error) {
	reading := r.db.cluster.reading
	pages, err := r.openWithinMap()
	if err == nil {
		err = checkCatalog(pages, primaryKey)
	}
	if reading.Salvage && heap.IsDamage(err) {
		return r.salvage(reading.Losses, err)
	}
	return pages, err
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
	return checkReferences(tree, everyLeaf, func(block uint32) error {
		p, err := pages.Page(block)
		if err != nil && block < pages.Blocks() {
			return nil // The scan meets this damage.
		}
		if err == nil && p.IsNew() {
			return pages.Damage(block, heap.ErrWiped)
		}
		return err
	})
}

// primaryKeys has the index that checkCatalog goes by, for each catalog whose rows decide answers.
var primaryKeys = map[types.OID]types.OID{
	pgType: 2703, pgAttribute: 2659, pgProc: 2690, pgClass: 2662, pgAuthID: 2677, pgDatabase: 2672, pgCast: 2660,
	pgConstraint: 2667, pgIndex: 2679, pgInherits: 2680, pgNamespace: 2685, pgOperator: 2688, pgDBRoleSetting: 2965,
	pgPartitionedTable: 3351, pgCollation: 3085, pgEnum: 3502,
}

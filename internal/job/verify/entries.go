package verify

import (
	"context"
	"slices"
	"sync/atomic"

	"github.com/pgsift/pgsift/internal/access/btree"
	"github.com/pgsift/pgsift/internal/access/gin"
	"github.com/pgsift/pgsift/internal/access/heap"
	"github.com/pgsift/pgsift/internal/access/sweep"
	"github.com/pgsift/pgsift/internal/catalog"
	"github.com/pgsift/pgsift/internal/format/btreepage"
	"github.com/pgsift/pgsift/tid"
)

// newBTreeChecker returns one that visits nothing yet.
func (x *index) newBTreeChecker() (*btree.Checker, error) {
	c := &btree.Checker{Index: x.btree}
	meta, err := x.pages.Page(btreepage.MetaBlock)
	if err != nil {
		return nil, err
	}
	if c.Meta, err = btreepage.DecodeMeta(meta); err != nil {
		return nil, x.pages.Damage(btreepage.MetaBlock, err)
	}
	for _, column := range x.columns {
		c.Layouts = append(c.Layouts, column.layout)
	}
	if !x.Unique {
		return c, nil
	}
	catalogs := catalog.Reader{DB: x.table.db}
	if row := catalogs.FindIndexForm(x.OID); row != nil {
		c.NullsEqual = row.Indnullsnotdistinct
	}
	return c, catalogs.Err()
}

// newIsLive returns a test for one goroutine. A row that cannot be read is the table's own finding.
func (x *index) newIsLive() func(tid.TID) (bool, error) {
	var reader *heap.Reader
	var found *heap.Tuples
	return func(row tid.TID) (bool, error) {
		if x.round.covers(row.Block()) {
			return x.round.live.Contains(row), nil
		}
		if reader == nil {
			reader, found = new(heap.Reader), new(heap.Tuples)
			reader.Open(x.table.engine.Cluster().Log)
			reader.UseTable(x.table.heap)
		}
		found.Count = 0
		return reader.FetchRow(found, row) == nil && found.Count > 0, nil
	}
}

func (x *index) eachBTreeEntry(isFirst bool, newVisitor func() (entryVisitor, error)) error {
	model, err := x.newBTreeChecker()
	if err != nil {
		return err
	}
	var livePages atomic.Int64
	err = x.table.eachChunk(x.pages, 0, x.pages.Blocks(), func() (func(first, end uint32) error, error) {
		visit, err := newVisitor()
		c, hasher := *model, keyHasher{index: x}
		var block uint32
		c.Visit = func(values [][]byte, rows []tid.TID) { visit(block, hasher.ofEntry(values), rows) }
		if x.Unique && isFirst {
			c.IsLive = x.newIsLive()
		}
		return func(first, end uint32) error {
			for block = max(first, btreepage.MetaBlock+1); block < end; block++ {
				if isLive, err := c.Page(block); err != nil {
					x.fault(block, err)
				} else if isLive {
					livePages.Add(1)
				}
			}
			if isFirst {
				x.table.advance(end - first)
			}
			return nil
		}, err
	})
	if err != nil || !isFirst || x.isBroken.Load() {
		return err
	}
	return model.CheckLinks(livePages.Load())
}

func (x *index) eachGINEntry(isFirst bool, newVisitor func() (entryVisitor, error)) error {
	t := x.table
	if isFirst {
		if err := t.sweepPages(x.pages, x.fault); err != nil || x.isBroken.Load() {
			return err
		}
	}
	leaves, pending, err := (&gin.Checker{Index: x.gin}).Leaves()
	if err != nil {
		return err
	}
	blocks := slices.Concat(leaves, pending)
	var next atomic.Int64
	return sweep.Together(t.ctx, sweep.Workers(t.Workers, x.pages.Blocks()), func(ctx context.Context, _ int) error {
		visit, err := newVisitor()
		if err != nil {
			return err
		}
		hasher := keyHasher{index: x}
		var block uint32
		c := gin.Checker{Index: x.gin, Visit: func(key *gin.Key, rows []tid.TID) { visit(block, hasher.ofGINKey(key), rows) }}
		for i := int(next.Add(1)) - 1; i < len(blocks) && ctx.Err() == nil; i = int(next.Add(1)) - 1 {
			check := c.Leaf
			block = blocks[i]
			if i >= len(leaves) {
				check = c.Pending
			}
			if err := check(block); err != nil {
				x.fault(block, err)
			}
		}
		return nil
	})
}

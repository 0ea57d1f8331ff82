package vacuum

import (
	"context"
	"slices"
	"sync/atomic"

	"github.com/pgsift/pgsift/internal/access/keyset"
	"github.com/pgsift/pgsift/internal/access/sweep"
	"github.com/pgsift/pgsift/internal/format/btreepage"
	"github.com/pgsift/pgsift/internal/format/page"
	"github.com/pgsift/pgsift/internal/storage/source"
	"github.com/pgsift/pgsift/tid"
	"github.com/pgsift/pgsift/tidstore"
)

// prober counts one worker's share of an index's entries.
type prober struct {
	*worker
	pages         *source.Relation
	store         *tidstore.Store
	entries, dead int64
}

func (p *prober) probe(tids []tid.TID) error {
	p.entries += int64(len(tids))
	if p.store.Bytes() > 0 {
		p.found = slices.Grow(p.found[:0], len(tids))[:len(tids)]
		p.dead += int64(p.store.ContainsEach(tids, p.found))
	}
	return nil
}

// probeBTreePage takes pages in the file's order, which needs no links and suits a cold disk.
func (p *prober) probeBTreePage(block uint32, contents *page.Page) error {
	if block == btreepage.MetaBlock || contents.IsNew() {
		return nil
	}
	var node btreepage.Node
	err := node.Decode(contents)
	switch {
	case err != nil || node.Gone:
		return err
	case node.Right >= p.pages.Blocks():
		return p.pages.CutShort(node.Right)
	case node.Level > 0:
		return nil
	}
	if p.tids, err = node.AppendTIDs(p.tids[:0], node.First, node.Last); err != nil {
		return err
	}
	return p.probe(p.tids)
}

// probeIndex is the second phase, for one index.
func (r *run) probeIndex(ctx context.Context, index *indexTarget, store *tidstore.Store, first bool) error {
	if index.pages == nil {
		return nil
	}
	if index.gin == nil && first {
		if err := checkBTree(index); err != nil {
			return err
		}
	}
	var entries, dead atomic.Int64
	workers, pass := r.workersFor(index.pages), r.newPass(index.pages)
	err := sweep.Together(ctx, len(workers), func(ctx context.Context, number int) (err error) {
		p := prober{worker: &workers[number], pages: index.pages, store: store}
		if index.gin != nil {
			err = r.probeGIN(ctx, index, keyset.Share{Part: number, Parts: len(workers)}, &p)
		}
		for index.gin == nil && err == nil && !pass.Done() {
			err = pass.visitChunk(ctx, p.probeBTreePage)
		}
		entries.Add(p.entries)
		dead.Add(p.dead)
		return err
	})
	*index.report.Entries = entries.Load()
	*index.report.DeadEntries += dead.Load()
	return err
}

// probeGIN follows the index's links. For progress, the first share stands for
// all, and each of its visits for a page.
func (r *run) probeGIN(ctx context.Context, index *indexTarget, share keyset.Share, p *prober) error {
	var uncounted int64
	if share.Part == 0 {
		uncounted = int64(index.pages.Blocks())
	}
	defer func() { r.Progress.done.Add(uncounted) }()
	return index.gin.EachTID(ctx, share, func(tids []tid.TID) error {
		if uncounted > 0 {
			uncounted--
			r.Progress.done.Add(1)
		}
		return p.probe(tids)
	})
}

// checkBTree refuses an index that has lost its metapage, or the part of its file with the root.
func checkBTree(index *indexTarget) error {
	meta, err := index.pages.Page(btreepage.MetaBlock)
	if err != nil {
		return err
	}
	root, err := btreepage.Root(meta)
	if err != nil {
		return index.pages.Damage(btreepage.MetaBlock, err)
	}
	_, err = index.pages.Page(root)
	return err
}

package vacuum

import (
	"context"
	"math"
	"sync"

	"github.com/pgsift/pgsift/internal/access/sweep"
	"github.com/pgsift/pgsift/internal/access/xact"
	"github.com/pgsift/pgsift/internal/format/page"
	"github.com/pgsift/pgsift/memctx"
	"github.com/pgsift/pgsift/tidstore"
)

const (
	// maxParts is how finely the place of the dead space is reported.
	maxParts = 48

	// VACUUM truncates only this many pages, or this fraction of the table.
	truncateMinimum  = 1000
	truncateFraction = 16
)

// findings is what the first phase learns of some of a heap's pages.
type findings struct {
	tally
	deadItems, deadItemPages int64
	// usedBlocks ends at the last block that keeps a tuple.
	usedBlocks uint32
	deadBytes  [maxParts]int64
}

func (f *findings) add(other *findings) {
	f.tally.add(&other.tally)
	f.deadItems += other.deadItems
	f.deadItemPages += other.deadItemPages
	f.usedBlocks = max(f.usedBlocks, other.usedBlocks)
	for part, bytes := range other.deadBytes {
		f.deadBytes[part] += bytes
	}
}

// heapVacuum is the vacuum of one heap.
type heapVacuum struct {
	*run
	*target
	pass   *pass
	report Heap

	mu    sync.Mutex
	found findings
}

func (r *run) vacuumHeap(ctx context.Context, t *target) (Heap, error) {
	horizon := r.horizon(t.Scope)
	v := &heapVacuum{run: r, target: t, pass: r.newPass(t.Pages)}
	v.report = Heap{Name: r.codec.Display(t.relation.Name), OldestXmin: horizon.XID, HeldBy: append([]string{}, horizon.HeldBy...), Indexes: []Index{}}
	for first := true; first || !v.pass.Done(); first = false {
		if err := v.round(ctx, first); err != nil {
			return Heap{}, err
		}
	}
	v.summarise()
	return v.report, nil
}

// round runs the three phases on as much of the heap as the memory allows.
func (v *heapVacuum) round(ctx context.Context, first bool) error {
	mem := v.mem.NewChild("dead item ids", memctx.Bump)
	defer mem.Delete()
	before := v.found.deadItems
	dead, err := v.collect(ctx, mem)
	if err != nil {
		return err
	}
	isEmpty := v.found.deadItems == before
	if !isEmpty && len(v.indexes) > 0 {
		v.report.IndexPasses++
	}
	// The first round counts the entries, so it reads the indexes even if VACUUM would not.
	if isEmpty && !first {
		return nil
	}
	if !first {
		v.Progress.total.Add(v.indexPages())
	}
	for i := range v.indexes {
		if err := v.probeIndex(ctx, &v.indexes[i], dead, first); err != nil {
			return err
		}
	}
	v.release(dead)
	return nil
}

// collect is the first phase.
func (v *heapVacuum) collect(ctx context.Context, mem *memctx.Context) (*tidstore.Store, error) {
	workers := v.workersFor(v.Pages)
	builders := []*tidstore.Builder{tidstore.NewBuilder(mem)}
	for range workers[1:] {
		builders = append(builders, builders[0].Fork())
	}
	err := sweep.Together(ctx, len(workers), func(ctx context.Context, number int) error {
		return v.prunePages(ctx, &workers[number].pruner, builders[number])
	})
	if err != nil {
		return nil, err
	}
	return builders[0].Finish()
}

func (v *heapVacuum) prunePages(ctx context.Context, pruner *pruner, builder *tidstore.Builder) error {
	pruner.judge = v.holds.NewJudge(v.report.OldestXmin)
	pruner.judge.Use(v.Pages)
	var found findings
	visit := func(block uint32, p *page.Page) error {
		if p.IsNew() {
			return v.CheckZeros(block)
		}
		if err := pruner.prune(p); err != nil {
			return err
		}
		if pruner.kept().tuples > 0 {
			found.usedBlocks = block + 1
		}
		items := int64(len(pruner.deadItems))
		found.tally.add(&pruner.tally)
		found.deadItems += items
		found.deadBytes[v.partOf(block)] += pruner.byFate[xact.Dead].bytes + pruner.byFate[xact.RecentlyDead].bytes +
			lineBytes*(items+pruner.freedLines+pruner.byFate[xact.RecentlyDead].tuples)
		if items == 0 {
			return nil
		}
		found.deadItemPages++
		if len(v.indexes) == 0 {
			return nil
		}
		return builder.Set(block, pruner.deadItems)
	}
	for more := true; more; more = !v.pass.Done() && builder.Bytes() < v.WorkMem {
		if err := v.pass.visitChunk(ctx, visit); err != nil {
			return err
		}
	}
	v.mu.Lock()
	defer v.mu.Unlock()
	v.found.add(&found)
	return nil
}

// release is the third phase: with their index entries gone, the dead items are free.
func (v *heapVacuum) release(dead *tidstore.Store) {
	for batch := range dead.Batches() {
		v.report.FreedBytes += lineBytes * int64(len(batch))
	}
}

func (v *heapVacuum) parts() int64 { return min(maxParts, int64(v.Pages.Blocks())) }

func (v *heapVacuum) partOf(block uint32) int64 {
	return int64(block) * v.parts() / int64(v.Pages.Blocks())
}

func (v *heapVacuum) summarise() {
	h, f := &v.report, &v.found
	h.Pages = int64(v.Pages.Blocks())
	h.Bytes = h.Pages * page.Size
	removed, waiting := f.byFate[xact.Dead], f.byFate[xact.RecentlyDead]
	h.Live, h.Removable, h.NotRemovable, h.InDoubt = f.byFate[xact.Live].tuples, removed.tuples, waiting.tuples, f.byFate[xact.InDoubt].tuples
	h.NotRemovableBytes = waiting.bytes + lineBytes*waiting.tuples
	h.FreedBytes += removed.bytes + lineBytes*f.freedLines
	if len(v.indexes) == 0 {
		// With no index to wait for, the items are freed at once.
		h.FreedBytes += lineBytes * f.deadItems
	}
	if len(v.indexes) > 0 || !v.src.Control().Release.PruningFreesItems() {
		h.DeadItems, h.DeadItemPages = f.deadItems, f.deadItemPages
	}
	// Truncation needs an exclusive lock, which VACUUM gives up waiting for.
	if empty := h.Pages - int64(f.usedBlocks); empty >= min(truncateMinimum, h.Pages/truncateFraction) &&
		v.MayTruncate && !v.holds.Locks(v.Scope, uint32(v.relation.OID)) {
		h.TruncatedPages = empty
	}
	h.FullBytes = max(h.Pages-packedPages(f.kept(), v.FillFactor), 0) * page.Size
	if f.unfrozenAge > 0 {
		h.UnfrozenAge = &f.unfrozenAge
	}
	h.DeadShare = make([]float64, v.parts())
	firstBlock := func(part int) int64 { return (int64(part)*h.Pages + v.parts() - 1) / v.parts() }
	for part := range h.DeadShare {
		share := float64(f.deadBytes[part]) / float64((firstBlock(part+1)-firstBlock(part))*page.Size)
		h.DeadShare[part] = math.Ceil(1000*share) / 1000
	}
	for _, index := range v.indexes {
		h.Indexes = append(h.Indexes, index.report)
	}
}

// packedPages estimates the pages that tuples fill if all are of their mean size.
func packedPages(f footprint, fillFactor int) int64 {
	if f.tuples == 0 {
		return 0
	}
	room := page.Size - page.HeaderSize - page.Size*(100-fillFactor)/100
	perPage := max(int64(room)*f.tuples/(f.bytes+lineBytes*f.tuples), 1)
	return (f.tuples + perPage - 1) / perPage
}

package exec

import (
	"context"
	"runtime"
	"sync"
	"sync/atomic"

	"github.com/pgsift/pgsift/internal/sql/builtin"
	"github.com/pgsift/pgsift/internal/sql/expr"
	"github.com/pgsift/pgsift/internal/sql/plan"
	"github.com/pgsift/pgsift/internal/storage/source"
	"github.com/pgsift/pgsift/tidbitmap"
)

// Cores shares the machine among concurrent queries. Its zero value is ready.
type Cores struct {
	// busy counts running queries and their workers.
	busy atomic.Int64
}

// take reserves up to wanted more workers for a query that holds some. A query that has the machine to itself
// gets all that it asks for, even beyond the number of cores.
func (c *Cores) take(wanted, held int) int {
	limit := int64(max(runtime.GOMAXPROCS(0), wanted+held+1))
	for {
		busy := c.busy.Load()
		if granted := max(min(int64(wanted), limit-busy), 0); c.busy.CompareAndSwap(busy, busy+granted) {
			return int(granted)
		}
	}
}

// team is the participants of a pipeline.
type team struct {
	size int
	// partitions is how many parts a bitmap's blocks are divided into.
	partitions int
	scans      map[*plan.Scan]*dividedScan
	tables     map[*plan.HashJoin]*joinTable
	sinks      map[plan.Node]*sharedSink
	stored     map[*plan.SharedScan]*dividedRows
}

// dividedScan is what the participants have in common about one scan. The first to start chooses the leaves for all.
type dividedScan struct {
	choosing once
	chosen   []*plan.Leaf
	leaves   []sharedLeaf
}

func (t *team) scan(n *plan.Scan) *dividedScan {
	if t.scans[n] == nil {
		t.scans[n] = &dividedScan{}
	}
	return t.scans[n]
}

// participant says whose copy of an operator is being built. Its team is nil in a serial plan.
type participant struct {
	team   *team
	number int
	// progress is nil unless a Gather keeps the order of the pipeline.
	progress *progress
	// mayStop is set if whoever reads the operator may not want all of its rows.
	mayStop bool
	// scope has what the plan takes from the steps around it.
	scope *scope
	// subqueries is set within a scan, whose keys and conditions share theirs. Else each level of nesting would double them.
	subqueries map[*expr.Nested]builtin.Kernel
}

func (p participant) teamSize() int {
	if p.team == nil {
		return 1
	}
	return p.team.size
}

// alone returns the participant for a part of the plan that no team divides.
func (p participant) alone() participant { return participant{number: p.number, scope: p.scope} }

// stopping returns the participant for a part of the plan whose reader may stop early, or never does.
func (p participant) stopping(mayStop bool) participant {
	p.mayStop = mayStop
	return p
}

// sharedLeaf is what the participants have in common about one relation.
type sharedLeaf struct {
	// claimed is set by whoever takes a relation that is read by one participant alone.
	claimed atomic.Bool
	// nextMorsel hands out the morsels of a sequential scan.
	nextMorsel atomic.Uint32

	// nextLeaf hands out the leaves of an index-only scan, and claimedBlocks the pages of a bitmap that each has whole.
	nextLeaf      atomic.Int64
	claimedBlocks atomic.Uint64
	// claims hands out the leaves of each B-tree search.
	claims map[*plan.Bitmap]*atomic.Int64
	// nextPartition hands out the partitions that are left once each participant has had its first.
	nextPartition atomic.Int32

	// private has each participant's bitmaps. They are complete once all have
	// passed built, and may be reused once all have passed taken.
	private      [][]*tidbitmap.Bitmap
	built, taken *barrier
}

// barrier opens when a number of participants have arrived.
type barrier struct {
	missing atomic.Int32
	open    chan struct{}
}

func newBarrier(participants int) *barrier {
	b := &barrier{open: make(chan struct{})}
	b.missing.Store(int32(participants))
	return b
}

func (b *barrier) arrive() {
	if b.missing.Add(-1) == 0 {
		close(b.open)
	}
}

func (b *barrier) wait(ctx context.Context) error {
	select {
	case <-b.open:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

// partitionsEach lets a participant on a faster core take more of a bitmap. Each
// partition spans the whole table, so rows that must stay in order allow only one.
const partitionsEach = 6

func (l *sharedLeaf) addClaims(node *plan.Bitmap) {
	if node.BTree != nil {
		l.claims[node] = new(atomic.Int64)
	}
	for _, child := range node.Children {
		l.addClaims(child)
	}
}

// divide readies a team of some size to read some leaves.
func (t *dividedScan) divide(leaves []*plan.Leaf, size int) {
	t.chosen, t.leaves = leaves, make([]sharedLeaf, len(leaves))
	for i, leaf := range leaves {
		if shared := &t.leaves[i]; leaf.Shared && leaf.Bitmap != nil {
			shared.private, shared.built, shared.taken = make([][]*tidbitmap.Bitmap, size), newBarrier(size), newBarrier(size)
			shared.claims = map[*plan.Bitmap]*atomic.Int64{}
			shared.addClaims(leaf.Bitmap)
			shared.nextPartition.Store(int32(size))
		}
	}
}

// assemble builds a Gather's input once for each participant that it can have.
func (c *Cursor) assemble(n *plan.Gather, who participant) ([]operator, []*progress, error) {
	c.helpers += c.Cores.take(max(n.Participants-1-c.helpers, 0), c.helpers)
	workers := min(c.helpers, n.Participants-1)
	c.Profile.countersOr(&Counters{}, &n.Step, 0).Launched = workers
	t := &team{size: workers + 1, partitions: workers + 1, scans: map[*plan.Scan]*dividedScan{}}
	t.tables, t.sinks = map[*plan.HashJoin]*joinTable{}, map[plan.Node]*sharedSink{}
	t.stored = map[*plan.SharedScan]*dividedRows{}
	inputs, progresses := make([]operator, t.size), make([]*progress, t.size)
	if !n.InOrder {
		t.partitions *= partitionsEach
	}
	for i := range inputs {
		if n.InOrder && t.size > 1 {
			progresses[i] = &progress{}
		}
		var err error
		if inputs[i], err = c.build(n.Input, participant{team: t, number: i, progress: progresses[i], mayStop: who.mayStop, scope: who.scope}); err != nil {
			return nil, nil, err
		}
	}
	return inputs, progresses, nil
}

// once is work that the first of several goroutines does for all of them.
type once struct {
	mu   sync.Mutex
	done bool
	err  error
}

func (o *once) do(work func() error) error {
	o.mu.Lock()
	defer o.mu.Unlock()
	if !o.done {
		// A fault must reach the others as an error too.
		o.err, o.done = source.Guard(work), true
	}
	return o.err
}

// launch runs work on a goroutine of its own. A failure stops the whole query.
func (c *Cursor) launch(work func() error) {
	c.workers.Go(func() {
		if err := source.Guard(work); err != nil {
			c.cancel(err)
		}
	})
}

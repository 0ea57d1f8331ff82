package changes

import (
	"cmp"
	"context"
	"errors"
	"runtime"

	"github.com/pgsift/pgsift/internal/access/heap"
	"github.com/pgsift/pgsift/internal/access/xact"
	"github.com/pgsift/pgsift/internal/catalog"
	"github.com/pgsift/pgsift/internal/format/attr"
	"github.com/pgsift/pgsift/internal/format/heappage"
	"github.com/pgsift/pgsift/internal/format/page"
	"github.com/pgsift/pgsift/internal/format/walrecord"
	"github.com/pgsift/pgsift/internal/storage/image"
	"github.com/pgsift/pgsift/internal/storage/moment"
	"github.com/pgsift/pgsift/internal/storage/redo"
	"github.com/pgsift/pgsift/internal/value/spill"
	"github.com/pgsift/pgsift/internal/value/types"
	"github.com/pgsift/pgsift/memctx"
)

// reclaimedBytes is as much of one table's rebuilt rows as stays out of the temporary file.
const reclaimedBytes = 4 << 20

// WithReclaimed returns a table that has, after its own pages, the dead rows which only the WAL still holds.
// If the WAL cannot be read, that is the table as it is, whose scan then reports what pruning took.
func WithReclaimed(relation *catalog.Relation, table *heap.Table, versions heap.Versions, options Options) (*heap.Table, error) {
	src := relation.Database().Cluster().Source
	at, isImage := image.Of(src)
	if !isImage || relation.Kind != catalog.OrdinaryTable || relation.IsUnlogged {
		return table, nil
	}
	return table.WithReclaimed(versions, src, func() (heap.Reclaimed, error) {
		r := &revival{relation: relation, table: table, versions: versions, judge: relation.Database().Cluster().Log.NewJudge()}
		found, err := r.search(at, options)
		if errors.Is(err, memctx.ErrLimit) || errors.Is(err, context.Canceled) || errors.Is(err, context.DeadlineExceeded) || r.failure != nil {
			return nil, err
		}
		if found == nil {
			return nil, nil
		}
		return found, nil
	})
}

// reclaimed implements heap.Reclaimed. Its bytes are freed when nothing leads to it any more.
type reclaimed struct {
	arena  *spill.Arena
	pages  []*page.Page
	values outOfLine
	// ended has a bit for each line whose row the WAL has seen end, and which no longer holds that.
	ended     map[uint32]*lineSet
	blocks    uint32
	unreached int
	// isWhole says that the WAL has the whole life of the table's file.
	isWhole bool
}

type lineSet [heappage.MaxLines/64 + 1]uint64

func (r *reclaimed) Pages() []*page.Page { return r.pages }
func (r *reclaimed) Unreached() int      { return r.unreached }

func (r *reclaimed) Value(pointer attr.Pointer) []byte {
	if stored := r.values[valueID{pointer.Table, pointer.Value}]; len(stored) == pointer.StoredSize {
		return stored
	}
	return nil
}

func (r *reclaimed) Explains(block uint32, line int) bool {
	lines := r.ended[block]
	return r.isWhole || lines != nil && (line == 0 || lines[line/64]>>(line%64)&1 != 0)
}

func (r *reclaimed) ExplainsCut() bool { return r.Explains(r.blocks, 0) }

// revival is the search for one table's reclaimed rows. It takes each row as the pass meets it, since their order does not matter.
type revival struct {
	*reclaimed
	relation *catalog.Relation
	table    *heap.Table
	versions heap.Versions
	judge    xact.Judge
	file     walrecord.File
	// fits says whether the rows of latest read under the table's present definition.
	latest *Table
	fits   bool
	// failure is set if there is no room for the rows, which must not pass for a lack of WAL.
	failure error
}

// search returns nil if the WAL has nothing on the table.
func (r *revival) search(at *image.Image, options Options) (*reclaimed, error) {
	stored, err := r.relation.Locator()
	if err != nil {
		return nil, err
	}
	r.file = stored.WALFile()
	wal, err := at.Place.WAL(moment.Moment{LSN: at.Reached})
	if err != nil {
		return nil, err
	}
	index := wal.Index
	life := index.Fork(r.file, walrecord.MainFork)
	if life.Reach(0, at.Reached) == 0 && len(life.Life(0, at.Reached)) == 0 {
		return nil, nil
	}
	log, err := newLog(wal, options).With(Filter{Database: r.relation.Database().DisplayName(), Relations: []types.OID{r.relation.OID}})
	if err != nil {
		return nil, err
	}
	log.StopAt(at.Reached)
	r.reclaimed = &reclaimed{arena: options.Temp.NewArena(reclaimedBytes), values: outOfLine{}, ended: map[uint32]*lineSet{}, blocks: r.table.Pages.Blocks()}
	runtime.AddCleanup(r.reclaimed, func(arena *spill.Arena) { _ = arena.Close() }, r.arena)
	report, err := log.read(&outlet{}, r)
	if err = cmp.Or(err, log.Close()); err != nil {
		return nil, err
	}
	r.isWhole = life.At(at.Reached).Created && len(report.Losses) == 0
	return r.reclaimed, nil
}

func (r *revival) take(p *pass, t *transaction, o *owner, one row) error {
	if !one.hasOld {
		return nil
	}
	wasUpdated := one.hasNew || one.moved
	isOwnFile := o.file == r.file
	isThere := isOwnFile && r.isStillThere(one, t.end.XID)
	if isOwnFile && !isThere {
		r.noteEnded(one)
	}
	if wasUpdated && r.versions == heap.Deleted {
		return nil
	}
	if one.old == nil || !r.readsAlike(o.table) {
		if !isThere {
			r.unreached++
		}
		return nil
	}
	// A value that is gone reads as NULL, and the scan reports that.
	one.table, one.new = o.table, nil
	if err := p.values.fetch(one.draft, one.at); err != nil && !isLoss(err) {
		return err
	}
	r.failure = r.keepValues(one.values)
	if r.failure == nil && !isThere {
		r.failure = r.keepRow(one.old, t.end.XID, wasUpdated)
	}
	return r.failure
}

// isStillThere goes by the remover, for no line is freed and filled again while a transaction that ended its row is open.
func (r *revival) isStillThere(one row, remover uint32) bool {
	if one.oldAt.Block() >= r.blocks {
		return false
	}
	p, err := r.table.Pages.Page(one.oldAt.Block())
	if err != nil {
		return false
	}
	tuple := heappage.TupleAt(p, int(one.oldAt.Offset()))
	if tuple == nil {
		return false
	}
	found, err := r.judge.RemovedBy(tuple)
	return err == nil && found == remover
}

func (r *revival) noteEnded(one row) {
	block, line := min(one.oldAt.Block(), r.blocks), min(int(one.oldAt.Offset()), heappage.MaxLines)
	if r.ended[block] == nil {
		r.ended[block] = new(lineSet)
	}
	r.ended[block][line/64] |= 1 << (line % 64)
}

// readsAlike is false once a column's type has changed.
func (r *revival) readsAlike(then *Table) bool {
	if then == r.latest {
		return r.fits
	}
	r.latest, r.fits = then, len(then.Columns) <= len(r.table.Columns)
	for i := 0; r.fits && i < len(then.Columns); i++ {
		was, is := then.Columns[i], &r.table.Columns[i]
		r.fits = was.Layout == is.Layout && (is.Type == nil || was.Type != nil && was.Type.Base().Kind == is.Type.Base().Kind && isSameType(was.Type, is.Type))
	}
	return r.fits
}

// isSameType also takes text for varchar, whose values are the same.
func isSameType(was, is *types.Type) bool {
	return is.Kind == types.Text || was.Base().OID == is.Base().OID
}

func (r *revival) keepValues(values []fetchedValue) (err error) {
	for _, v := range values {
		if r.values[v.id] != nil {
			continue
		}
		if r.values[v.id], err = r.arena.Copy(v.stored); err != nil {
			return err
		}
	}
	return nil
}

func (r *revival) keepRow(tuple heappage.Tuple, remover uint32, wasUpdated bool) error {
	count := len(r.pages)
	if count > 0 && redo.AddEnded(r.pages[count-1], r.blocks+uint32(count-1), tuple, remover, wasUpdated) {
		return nil
	}
	space, err := r.arena.Alloc(page.Size)
	if err != nil {
		return err
	}
	fresh := (*page.Page)(space)
	redo.EmptyHeapPage(fresh)
	r.pages = append(r.pages, fresh)
	if !redo.AddEnded(fresh, r.blocks+uint32(count), tuple, remover, wasUpdated) {
		r.unreached++
	}
	return nil
}

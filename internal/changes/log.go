package changes

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/pgsift/pgsift/internal/base/optionname"
	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/format/transam"
	"github.com/pgsift/pgsift/internal/format/walrecord"
	"github.com/pgsift/pgsift/internal/storage/image"
	"github.com/pgsift/pgsift/internal/storage/moment"
	"github.com/pgsift/pgsift/internal/storage/source"
	"github.com/pgsift/pgsift/internal/storage/walindex"
	"github.com/pgsift/pgsift/internal/value/spill"
	"github.com/pgsift/pgsift/memctx"
)

// Options say where a Log keeps what it holds. Only Context may be left out.
type Options struct {
	// Context stops a reading when it ends.
	Context context.Context
	Pool    *memctx.Pool
	Temp    *spill.Folder
}

// Log is the changes that pass a Filter. It may be read any number of times.
type Log struct {
	wal     *image.WAL
	filter  Filter
	options Options
	views   *views
	// The commits that count start in [from, to).
	from, to walrecord.LSN
	// named has those of Filter.XIDs, in their order.
	named []walindex.End
}

// Open finds the stretch of a place's WAL that a filter asks for. Close the Log before the Place.
func Open(place *image.Place, filter Filter, options Options) (*Log, error) {
	earliest := filter.Since
	if len(filter.XIDs) > 0 {
		earliest = moment.Moment{BeforeXID: slices.MinFunc(filter.XIDs, transam.Compare)}
	}
	wal, err := place.WAL(earliest)
	if err != nil {
		return nil, err
	}
	return newLog(wal, options).With(filter)
}

func newLog(wal *image.WAL, options Options) *Log {
	options.Context = cmp.Or(options.Context, context.Background())
	return &Log{wal: wal, options: options, views: newViews(wal, options.Pool)}
}

// With returns the changes in the same WAL that pass another filter. The two Logs share their moments, and are closed as one.
func (l *Log) With(filter Filter) (*Log, error) {
	l = &Log{wal: l.wal, filter: filter, options: l.options, views: l.views}
	if err := source.Guard(l.findCommits); err != nil {
		return nil, err
	}
	return l, nil
}

// Close frees every moment that was opened for the Log. Its Tables are of no more use.
func (l *Log) Close() error { return l.views.close() }

// WAL returns what the Log reads.
func (l *Log) WAL() *image.WAL { return l.wal }

// StopAt leaves out the commits that start at a position or later.
func (l *Log) StopAt(at walrecord.LSN) { l.to = min(l.to, at) }

func (l *Log) findCommits() (err error) {
	if l.from, err = l.start(l.filter.Since); err != nil {
		return err
	}
	if l.to, err = l.wal.Position(l.filter.Until); err != nil {
		return err
	}
	if l.from > l.to && l.filter.Until.IsSet() {
		return sqlstate.Errorf(sqlstate.InvalidParameterValue, "--since is later than "+optionname.Until).WithHint("Swap them.")
	}
	for _, xid := range l.filter.XIDs {
		end, err := l.commitOf(xid)
		if err != nil {
			return err
		}
		if end.Start >= l.from && end.Start < l.to {
			l.named = append(l.named, end)
		}
	}
	slices.SortFunc(l.named, func(a, b walindex.End) int { return cmp.Compare(a.Start, b.Start) })
	l.named = slices.CompactFunc(l.named, func(a, b walindex.End) bool { return a.XID == b.XID })
	return nil
}

// start is Position for the start of a range, which a commit at that very time or LSN is part of.
func (l *Log) start(since moment.Moment) (walrecord.LSN, error) {
	switch {
	case !since.IsSet():
		return l.wal.Index.From, nil
	case since.LSN != 0:
		return since.LSN, nil
	case since.Time != "":
		at, err := image.ParseTime(since.Time, &l.wal.Style)
		if err != nil {
			return 0, err
		}
		since.Time = at.Add(-time.Microsecond).Format(time.RFC3339Nano)
	}
	return l.wal.Position(since)
}

func (l *Log) commitOf(xid uint32) (walindex.End, error) {
	index := l.wal.Index
	end, found := index.EndOf(xid)
	switch {
	case found && end.Committed:
		return end, nil
	case found:
		return end, sqlstate.Errorf(sqlstate.InvalidParameterValue, "transaction %d was rolled back, so it changed nothing", xid).
			WithHint(`"pgsift history" lists those that committed.`)
	}
	return end, sqlstate.Errorf(sqlstate.InvalidParameterValue, "the WAL at hand has no commit of transaction %d", xid).
		WithDetail("It reaches from %s to %s.", index.From, index.To).
		WithHint(`"pgsift history" lists the transactions that it has. Give ` + optionname.WALArchive + ` the folders that hold more.`)
}

// Commits returns the transactions that Filter.XIDs stand for, in the order of their commits.
func (l *Log) Commits() []Commit {
	commits := make([]Commit, len(l.named))
	for i := range l.named {
		commits[i] = commitFrom(&l.named[i])
	}
	return commits
}

func commitFrom(end *walindex.End) Commit {
	return Commit{XID: end.XID, LSN: end.Start, Time: end.Time}
}

// chooses reports whether a transaction's changes count.
func (l *Log) chooses(end *walindex.End) bool {
	if !end.Committed || end.Start < l.from || end.Start >= l.to {
		return false
	}
	if len(l.filter.XIDs) == 0 {
		return true
	}
	_, found := slices.BinarySearchFunc(l.named, end.Start, func(e walindex.End, at walrecord.LSN) int { return cmp.Compare(e.Start, at) })
	return found
}

// stretch is the records that start in [from, to).
type stretch struct{ from, to walrecord.LSN }

// stretches returns, in order, the parts of the WAL that have all the records of the transactions that count.
func (l *Log) stretches() (all []stretch) {
	index := l.wal.Index
	if len(l.filter.XIDs) == 0 {
		return []stretch{{l.firstRecord(), l.to}}
	}
	for i := range l.named {
		next := stretch{l.firstRecordOf(&l.named[i]), l.named[i].End}
		for len(all) > 0 && all[len(all)-1].to >= next.from {
			next.from, all = min(next.from, all[len(all)-1].from), all[:len(all)-1]
		}
		all = append(all, stretch{max(next.from, index.From), next.to})
	}
	return all
}

func (l *Log) firstRecord() walrecord.LSN {
	index, first := l.wal.Index, l.from
	if first <= index.From {
		return index.From
	}
	var xids []uint32
	for end := range index.Ends(l.from, l.to) {
		if end.Committed {
			xids = append(append(xids, end.XID), end.Subtransactions...)
		}
		if len(xids) >= xidsAtOnce {
			first, xids = earlier(index, first, xids), xids[:0]
		}
	}
	return earlier(index, first, xids)
}

// xidsAtOnce bounds the memory of a search for the first record of many transactions.
const xidsAtOnce = 1 << 16

func earlier(index *walindex.Index, at walrecord.LSN, xids []uint32) walrecord.LSN {
	if from, to := index.Extent(xids...); to != 0 {
		return min(at, from)
	}
	return at
}

func (l *Log) firstRecordOf(end *walindex.End) walrecord.LSN {
	return earlier(l.wal.Index, end.Start, append([]uint32{end.XID}, end.Subtransactions...))
}

// Runs reads the changes into Runs, starting with an empty one. exchange takes each that is full, and the
// last, and returns one to fill next, which may be the same.
func (l *Log) Runs(first *Run, exchange func(*Run) (*Run, error)) (*Report, error) {
	first.reset()
	return l.read(&outlet{run: first, exchange: exchange}, nil)
}

// read gives the rows to a revival if there is one, and else to the outlet.
func (l *Log) read(out *outlet, r *revival) (*Report, error) {
	mem := l.options.Pool.NewContext("changes", memctx.Bump)
	defer mem.Delete()
	p := newPass(l, mem, out)
	p.revival = r
	defer p.close()
	if err := source.Guard(p.run); err != nil {
		return nil, err
	}
	return p.report.finish(), nil
}

// Each reads and decodes the changes on the caller's goroutine, under source.Guard.
func (l *Log) Each(visit func(*Batch) error) (*Report, error) {
	mem := l.options.Pool.NewContext("batches of changes", memctx.Bump)
	defer mem.Delete()
	decoder := NewDecoder(mem)
	return l.Runs(NewRun(mem), func(run *Run) (*Run, error) { return run, decoder.Each(run, visit) })
}

// Before returns the cluster just before a commit. Like After and End, it lives as long as the Log.
func (l *Log) Before(c Commit) (source.Source, error) { return l.views.lasting(c.LSN) }

// After returns the cluster just after a commit.
func (l *Log) After(c Commit) (source.Source, error) { return l.views.lasting(c.LSN + 1) }

// End returns the cluster at the end of the WAL.
func (l *Log) End() (source.Source, error) { return l.views.lasting(l.wal.Index.To) }

package history

import (
	"cmp"
	"slices"
	"strconv"

	"github.com/pgsift/pgsift/internal/format/walrecord"
	"github.com/pgsift/pgsift/internal/storage/wal"
)

// subject is a table, or a file whose table is not known, or with neither a database.
type subject struct {
	table
	file walrecord.File
}

// work is what an open transaction or subtransaction has done so far.
type work struct {
	changes map[subject]*Change
	// moving says that a row has left a partition, and has yet to arrive in another.
	moving bool
	// quiet is a position from before its first record, at which replay may be stopped.
	quiet walrecord.LSN
}

func (w *work) change(s subject) *Change {
	c := w.changes[s]
	if c == nil {
		if w.changes == nil {
			w.changes = map[subject]*Change{}
		}
		c = new(Change)
		w.changes[s] = c
	}
	return c
}

// tally is the second reading of the log.
type tally struct {
	*History
	filter *selection
	visit  func(*Transaction) error

	open map[uint32]*work
	// lastEnd is where the latest commit, abort or checkpoint starts.
	lastEnd walrecord.LSN
	// firstWhole is the first xid that is taken to have begun in the WAL at hand, or 0 until that is known.
	firstWhole uint32
}

// Each reads the log again, and visits the committed transactions that pass a
// filter, in the order that they committed.
func (h *History) Each(filter Filter, visit func(*Transaction) error) error {
	t := &tally{History: h, filter: &selection{filter, map[subject]bool{}}, visit: visit, open: map[uint32]*work{}}
	return h.log.Walk(t.count, func(wal.Gap) { t.firstWhole = 0 })
}

func (t *tally) count(r *walrecord.Record) (err error) {
	if r.XID != 0 && t.firstWhole == 0 {
		t.firstWhole = r.XID + 1
	}
	switch r.Kind {
	case walrecord.HeapInsert, walrecord.HeapMultiInsert, walrecord.HeapUpdate, walrecord.HeapHotUpdate, walrecord.HeapDelete:
		err = t.countRows(r)
	case walrecord.ShutdownCheckpoint, walrecord.OnlineCheckpoint:
		var checkpoint walrecord.Checkpoint
		checkpoint, err = r.Checkpoint()
		t.firstWhole, t.lastEnd = cmp.Or(t.firstWhole, uint32(checkpoint.NextXID)), r.Start
	case walrecord.RunningTransactions:
		var next uint32
		next, err = r.NextXID()
		t.firstWhole = cmp.Or(t.firstWhole, next)
	case walrecord.Commit, walrecord.CommitPrepared, walrecord.Abort, walrecord.AbortPrepared:
		var end walrecord.TransactionEnd
		if end, err = r.TransactionEnd(); err == nil {
			return t.finish(&end, r.Start)
		}
	}
	if err != nil {
		return t.log.Damage(r.Start, err)
	}
	return nil
}

// subjectOf returns whose a file is, unless that is of no interest.
func (t *tally) subjectOf(file walrecord.File) (s subject, counts bool) {
	s.database = t.catalogs.database(file.Database)
	if s.relation = s.ownerOf(file.Number); s.relation == unknown {
		s.file = file
		return s, file.Database != 0
	}
	return s, s.relation >= firstUserOID
}

func (t *tally) countRows(r *walrecord.Record) error {
	rows, err := r.RowChange()
	if err != nil {
		return err
	}
	w := t.open[r.XID]
	if w == nil {
		w = &work{quiet: t.lastEnd}
		t.open[r.XID] = w
	}
	file := r.Blocks[0].File
	s, counts := t.subjectOf(file)
	if !counts || r.Start < s.filledAt[file.Number] {
		return nil
	}
	switch {
	case rows.Retracted:
		w.change(s).Inserted--
	case rows.Moved:
		w.change(s).Updated++
		w.moving = true
	case rows.New == nil:
		w.change(s).Deleted++
	case rows.Old != nil:
		w.change(s).Updated++
	case w.moving && len(s.parents[s.relation]) > 0:
		w.moving = false
	default:
		w.change(s).Inserted += int64(rows.Added)
	}
	return nil
}

func (t *tally) finish(end *walrecord.TransactionEnd, commit walrecord.LSN) error {
	whole := work{quiet: t.lastEnd}
	t.lastEnd = commit
	for _, xid := range append(end.Subtransactions, end.XID) {
		if part := t.open[xid]; part != nil {
			delete(t.open, xid)
			whole.quiet = min(whole.quiet, part.quiet)
			for s, c := range part.changes {
				sum := whole.change(s)
				sum.Inserted, sum.Updated, sum.Deleted = sum.Inserted+c.Inserted, sum.Updated+c.Updated, sum.Deleted+c.Deleted
			}
		}
	}
	if !end.Committed || !t.filter.passesTime(end.Time) {
		return nil
	}
	t.addEvents(&whole, end.Dropped, commit)
	report := &Transaction{XID: end.XID, Time: end.Time, LSN: commit, Partial: t.firstWhole == 0 || int32(end.XID-t.firstWhole) < 0}
	if report.Changes = t.describe(&whole, commit); !t.filter.passesSize(report.Changes) {
		return nil
	}
	stop := commit
	report.Before = "--before-xid " + strconv.FormatUint(uint64(end.XID), 10)
	if slices.ContainsFunc(report.Changes, func(c Change) bool { return c.Table == "" && c.File == "" }) {
		// A database's files go before the transaction that drops it commits.
		stop, report.Before = whole.quiet, "--until-lsn "+whole.quiet.String()
	}
	report.Reachable = t.Range.ReachableTo != 0 && t.Range.ReachableFrom <= stop && stop < t.Range.ReachableTo
	return t.visit(report)
}

// addEvents adds what the catalogs show. Where their rows could not be had, the files that go still tell.
func (t *tally) addEvents(w *work, dropped []walrecord.File, commit walrecord.LSN) {
	for table, event := range t.catalogs.events[commit] {
		w.change(subject{table: table}).Event = event
	}
	for _, file := range dropped {
		s, counts := t.subjectOf(file)
		if !counts {
			continue
		}
		switch c := w.change(s); {
		case c.Event != noEvent:
		case s.relation == unknown:
			c.Event = Removed
		case s.timelineOf(s.relation).outlives(file.Number, commit):
			c.Event = Truncated
		default:
			c.Event = Dropped
		}
	}
}

// describe names the changes that pass the filter, and sorts them.
func (t *tally) describe(w *work, commit walrecord.LSN) (changes []Change) {
	for s, c := range w.changes {
		// Only a transaction that began in lost WAL can retract more than it is seen to insert.
		c.Inserted = max(c.Inserted, 0)
		names := t.catalogs.namer(s.database, commit)
		if c.Rows() == 0 && c.Event == noEvent || !t.filter.passes(t.catalogs, names, s) {
			continue
		}
		if c.Database = names.name; s.relation != unknown {
			entry := s.timelineOf(s.relation).at(commit)
			c.Schema, c.Table = names.schemaOf(entry), names.spell(entry.name, s.relation)
		} else if s.file != (walrecord.File{}) {
			c.File = s.file.String()
		}
		changes = append(changes, *c)
	}
	slices.SortFunc(changes, func(a, b Change) int {
		return cmp.Or(cmp.Compare(a.Database, b.Database), cmp.Compare(a.Schema, b.Schema), cmp.Compare(a.Table, b.Table),
			cmp.Compare(a.File, b.File), cmp.Compare(b.Event, a.Event))
	})
	return changes
}

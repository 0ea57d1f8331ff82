package history

import (
	"cmp"
	"slices"
	"strconv"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/format/transam"
	"github.com/pgsift/pgsift/internal/format/walrecord"
	"github.com/pgsift/pgsift/internal/storage/source"
)

// subject is a table, or a file whose table is not known, or with neither a database.
type subject struct {
	table
	file walrecord.File
}

// tally counts the rows that transactions change.
type tally struct {
	*History
	filter *selection
	visit  func(*Transaction) error

	open *openWork
	// lastEnd is where the latest commit, abort or checkpoint starts.
	lastEnd walrecord.LSN
	// minimal says that wal_level is minimal by now, as far as is known.
	minimal bool

	// anyUnlogged says that a listed transaction may have written rows that wal_level=minimal left out.
	anyUnlogged bool
}

// Each visits the committed transactions that pass a filter, in the order that they committed, and reads
// no more of the WAL than they span. It returns a warning for each reason why those are not all that the filter asks for.
func (h *History) Each(filter Filter, visit func(*Transaction) error) (warnings []*sqlstate.Error, err error) {
	t := &tally{History: h, visit: visit, open: newOpenWork(h.budget), minimal: h.Range.Minimal}
	err = source.Guard(func() (err error) {
		if t.filter, err = h.selection(filter); err != nil {
			return err
		}
		from, to := t.filter.extent(h.index)
		if err := t.skipTo(from); err != nil {
			return err
		}
		err = h.index.Walk(from, to, func(r *walrecord.Record) error {
			// A commit's list of subtransactions is there as it was read, and again decoded.
			return h.budget.during(2*len(r.Main), func() error { return t.count(r) })
		})
		warnings = t.shortfalls()
		return err
	})
	return warnings, err
}

func (t *tally) skipTo(at walrecord.LSN) error {
	err := t.index.Events(0, at, t.count)
	for end := range t.index.EndsBackward(t.lastEnd, at) {
		t.lastEnd = end.Start
		break
	}
	return err
}

func (t *tally) count(r *walrecord.Record) (err error) {
	switch r.Kind {
	case walrecord.HeapInsert, walrecord.HeapMultiInsert, walrecord.HeapUpdate, walrecord.HeapHotUpdate, walrecord.HeapDelete:
		err = t.countRows(r)
	case walrecord.ShutdownCheckpoint, walrecord.OnlineCheckpoint:
		t.lastEnd = r.Start
	case walrecord.RunningTransactions:
		t.minimal = false // Only the higher levels have this record.
	case walrecord.ParameterChange:
		t.minimal, err = r.MinimalLevel()
	case walrecord.Commit, walrecord.CommitPrepared, walrecord.Abort, walrecord.AbortPrepared:
		var end walrecord.TransactionEnd
		if end, err = r.TransactionEnd(); err == nil {
			return t.finish(&end, r.Start)
		}
	}
	if err != nil {
		return t.index.Log().Damage(r.Start, err)
	}
	return nil
}

// subjectOf returns whose a file is, unless that is of no interest.
func (t *tally) subjectOf(file walrecord.File) (s subject, counts bool) {
	s.database = t.catalogs.database(file.Database)
	s.relation = s.ownerOf(file.Number)
	if s.relation == unknown {
		s.file = file
		return s, file.Database != 0
	}
	return s, s.relation >= transam.FirstNormalObjectID
}

func (t *tally) countRows(r *walrecord.Record) error {
	rows, err := r.RowChange()
	if err != nil {
		return err
	}
	w := t.open.of(r.XID, t.lastEnd)
	file := r.Blocks[0].File
	s, counts := t.subjectOf(file)
	if !counts || r.Start < s.filledAt[file.Number] {
		return nil
	}
	c := t.open.change(w, s)
	switch {
	case rows.Retracted:
		c.Inserted--
	case rows.Moved:
		c.Updated++
		w.moving = true
	case rows.New == nil:
		c.Deleted++
	case rows.Old != nil:
		c.Updated++
	case w.moving && len(s.parents[s.relation]) > 0:
		w.moving = false
	default:
		c.Inserted += int64(rows.Added)
	}
	return nil
}

func (t *tally) finish(end *walrecord.TransactionEnd, commit walrecord.LSN) error {
	whole := work{quiet: t.lastEnd}
	t.lastEnd = commit
	t.open.take(end.Subtransactions, &whole)
	t.open.take([]uint32{end.XID}, &whole)
	if !end.Committed || !t.filter.passesCommit(commit, end.Time) {
		return nil
	}
	events := committedAt(t.catalogs.events, commit, func(h happening) walrecord.LSN { return h.commit })
	return t.budget.during((len(whole.changes)+len(events))*changeBytes, func() error {
		t.addEvents(&whole, events, end.Dropped, commit)
		return t.report(&Transaction{XID: end.XID, Time: end.Time, LSN: commit, Partial: t.isPartial(end.XID, commit)}, &whole)
	})
}

// report visits a transaction, if it passes the filter.
func (t *tally) report(report *Transaction, whole *work) error {
	report.Changes, report.SchemaChanges = t.describe(whole, report.LSN), t.describeSchema(report.LSN)
	if t.minimal && slices.ContainsFunc(report.Changes, startsFile) {
		report.Partial, t.anyUnlogged = true, true
	}
	if !t.filter.passesSize(report) {
		return nil
	}
	if report.Changes == nil {
		report.Changes = []Change{}
	}
	stop := report.LSN
	report.Before = "--before-xid " + strconv.FormatUint(uint64(report.XID), 10)
	if slices.ContainsFunc(report.Changes, func(c Change) bool { return c.Table == "" && c.File == "" }) {
		// A database's files go before the transaction that drops it commits.
		stop, report.Before = whole.quiet, "--until-lsn "+whole.quiet.String()
	}
	report.Reachable = t.Range.ReachableTo != 0 && t.Range.ReachableFrom <= stop && stop < t.Range.ReachableTo
	return t.visit(report)
}

// startsFile reports whether a change gave its table a new file, whose rows wal_level=minimal does not log.
func startsFile(c Change) bool {
	return c.Event == Created || c.Event == Truncated || c.Event == Rewritten
}

// addEvents adds what the catalogs show. Where their rows could not be had, the files that go still tell.
func (t *tally) addEvents(w *work, events []happening, dropped []walrecord.File, commit walrecord.LSN) {
	for _, e := range events {
		w.change(subject{table: e.table}).Event = e.event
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
		c.Database = names.name
		if s.relation != unknown {
			entry := s.timelineOf(s.relation).at(commit)
			c.Schema, c.Table = names.schemaName(entry.Schema), names.spell(entry.Name, s.relation)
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

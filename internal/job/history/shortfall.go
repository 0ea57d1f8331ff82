package history

import (
	"cmp"
	"errors"
	"math"
	"slices"
	"sort"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/format/transam"
	"github.com/pgsift/pgsift/internal/format/walrecord"
	"github.com/pgsift/pgsift/internal/storage/wal"
	"github.com/pgsift/pgsift/internal/storage/walindex"
)

// stretch is WAL with no gap, and the first xid that is taken to have begun in it, or 0 if it has none.
type stretch struct {
	from       walrecord.LSN
	firstWhole uint32
}

func (h *History) findStretches() error {
	from := h.index.From
	for _, gap := range append(slices.Clip(h.index.Gaps), wal.Gap{From: h.index.To}) {
		s := stretch{from: from}
		err := h.index.Walk(from, gap.From, func(r *walrecord.Record) (err error) {
			s.firstWhole, err = firstWholeAt(r)
			if s.firstWhole != 0 {
				return walindex.ErrStop
			}
			return h.index.Log().Damage(r.Start, err)
		})
		if err != nil && !errors.Is(err, walindex.ErrStop) {
			return err
		}
		h.stretches, from = append(h.stretches, s), gap.To
	}
	return nil
}

// firstWholeAt returns an xid that had not begun before a record, if that says.
func firstWholeAt(r *walrecord.Record) (uint32, error) {
	switch {
	case r.XID != 0:
		return r.XID + 1, nil
	case r.Kind.IsCheckpoint():
		checkpoint, err := r.Checkpoint()
		return checkpoint.NextXID, err
	case r.Kind == walrecord.RunningTransactions:
		return r.NextXID()
	}
	return 0, nil
}

// isPartial reports whether a transaction may have begun in WAL that is not at hand.
func (h *History) isPartial(xid uint32, commit walrecord.LSN) bool {
	s := h.stretches[sort.Search(len(h.stretches), func(i int) bool { return h.stretches[i].from > commit })-1]
	return s.firstWhole == 0 || transam.Precedes(xid, s.firstWhole)
}

func (h *History) lastCommitBefore(at walrecord.LSN) (last walindex.End) {
	for end := range h.index.EndsBackward(0, at) {
		if end.Committed {
			return end
		}
	}
	return last
}

// lastDoubted returns the first commit after a gap or, if the gap may have cut into later ones, the last of those. It is zero if there is none.
func (h *History) lastDoubted(i int) (last walindex.End) {
	next := walindex.Forever
	if i+1 < len(h.index.Gaps) {
		next = h.index.Gaps[i+1].From
	}
	for end := range h.index.Ends(h.index.Gaps[i].To, walindex.Forever) {
		if end.Start >= next && last.Start != 0 {
			break
		}
		if end.Committed && (last.Start == 0 || h.isPartial(end.XID, end.Start)) {
			last = end
		}
	}
	return last
}

// looksBeyond reports whether the filter may want a commit that comes after all those before a position.
func (t *tally) looksBeyond(at walrecord.LSN) bool {
	f := t.filter
	return (f.To == 0 || f.To >= at) && (f.Until.IsZero() || !t.lastCommitBefore(at).Time.After(f.Until))
}

// shortfalls returns a warning for each reason why the list is not all that the filter asks for.
func (t *tally) shortfalls() (warnings []*sqlstate.Error) {
	x := t.index
	for i, gap := range x.Gaps {
		last := t.lastDoubted(i)
		isEarlier := last.Start != 0 && (last.Time.Before(t.filter.Since) || last.Start < t.filter.From)
		if !isEarlier && t.looksBeyond(gap.From) {
			warnings = append(warnings, sqlstate.Errorf(sqlstate.Warning, "the WAL has a gap from %s to %s: %s", gap.From, gap.To, gap.Reason).
				WithHint("What was done there is not listed. Give --wal-archive a folder that has it, or keep clear of it with --since or --until."))
		}
	}
	// What could not be read at the end came after the last commit.
	if t.looksBeyond(x.To) {
		if x.End.IsLoss() {
			warnings = append(warnings, x.End.Refusal())
		}
		if unread := x.Log().Unread(0); unread != nil {
			warnings = append(warnings, unread)
		}
	}
	if t.catalogs.undecoded != nil {
		warnings = append(warnings, sqlstate.Errorf(sqlstate.Warning, "most schema changes, and the names of schemas, are left out: %v", t.catalogs.undecoded).
			WithHint("Give -D another copy of the cluster, and this one's pg_wal to --wal-archive."))
	}
	if t.anyUnlogged {
		warnings = append(warnings, sqlstate.Errorf(sqlstate.Warning, "some transactions were logged under wal_level=minimal, and are marked as partial").
			WithDetail("That leaves out the rows that a transaction writes to a table which it created, truncated or rewrote."))
	}
	return append(warnings, t.unloggedTables()...)
}

// unloggedTables warns of the tables that were asked for by name, and whose rows never reach the WAL.
func (t *tally) unloggedTables() (warnings []*sqlstate.Error) {
	if len(t.filter.Tables) == 0 {
		return nil
	}
	for _, d := range t.catalogs.databases {
		names := t.catalogs.namer(d, math.MaxUint64-1)
		for o, line := range d.objects {
			if !slices.ContainsFunc(line.rows(), func(r row) bool { return r.IsUnlogged }) ||
				!t.filter.passes(t.catalogs, names, subject{table: table{d, o.oid}}) {
				continue
			}
			last := line.at(names.commit)
			warnings = append(warnings, sqlstate.Errorf(sqlstate.Warning, "the WAL lacks what was done to the rows of %s.%s.%s while it was unlogged",
				names.name, names.schemaName(last.Schema), names.spell(last.Name, o.oid)))
		}
	}
	slices.SortFunc(warnings, func(a, b *sqlstate.Error) int { return cmp.Compare(a.Message, b.Message) })
	return warnings
}

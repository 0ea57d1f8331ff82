package history

import (
	"cmp"
	"math"
	"slices"
	"time"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/storage/wal"
)

// doubt is a gap, with the times between which a commit may be missing from the list, or short, because of it.
type doubt struct {
	Gap
	// after is the last commit before the gap, and until the last that it may have cut into. Either is zero if there is none.
	after, until time.Time
}

// noteCommit narrows the doubts about the gaps that a commit follows.
func (t *tally) noteCommit(at time.Time, isPartial bool) {
	t.lastCommit = at
	for i := len(t.doubts) - 1; i >= 0 && (t.doubts[i].until.IsZero() || isPartial && i == len(t.doubts)-1); i-- {
		t.doubts[i].until = at
	}
}

// shortfalls returns a warning for each reason why the list is not all that the filter asks for.
func (t *tally) shortfalls(end wal.End) (warnings []*sqlstate.Error) {
	for _, d := range t.doubts {
		isEarlier := !d.until.IsZero() && d.until.Before(t.filter.Since)
		isLater := !t.filter.Until.IsZero() && d.after.After(t.filter.Until)
		if !isEarlier && !isLater {
			warnings = append(warnings, sqlstate.Errorf(sqlstate.Warning, "the WAL has a gap from %s to %s: %s", d.From, d.To, d.Reason).
				WithHint("What was done there is not listed. Give --wal-archive a folder that has it, or keep clear of it with --since or --until."))
		}
	}
	// What could not be read at the end came after the last commit.
	if t.filter.Until.IsZero() || !t.lastCommit.After(t.filter.Until) {
		if end.IsLoss() {
			warnings = append(warnings, end.Refusal())
		}
		if unread := t.log.Unread(0); unread != nil {
			warnings = append(warnings, unread)
		}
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
			if !slices.ContainsFunc(line.rows(), func(r row) bool { return r.isUnlogged }) ||
				!t.filter.passes(t.catalogs, names, subject{table: table{d, o.oid}}) {
				continue
			}
			last := line.at(names.commit)
			warnings = append(warnings, sqlstate.Errorf(sqlstate.Warning, "the WAL lacks what was done to the rows of %s.%s.%s while it was unlogged",
				names.name, names.schemaOf(last), names.spell(last.name, o.oid)))
		}
	}
	slices.SortFunc(warnings, func(a, b *sqlstate.Error) int { return cmp.Compare(a.Message, b.Message) })
	return warnings
}

package changes

import (
	"errors"

	"github.com/pgsift/pgsift/internal/base/optionname"
	"github.com/pgsift/pgsift/internal/format/transam"
	"github.com/pgsift/pgsift/internal/format/walrecord"
	"github.com/pgsift/pgsift/internal/storage/walindex"
)

const moreWALHint = "Give " + optionname.WALArchive + " a folder that has it, or keep clear of it with --since or " + optionname.Until + "."

// noteShortfalls reports what a stretch that has been read may lack.
func (p *pass) noteShortfalls(s stretch) error {
	// A transaction that was named answers for itself.
	if len(p.filter.XIDs) == 0 {
		for _, gap := range p.index.Gaps {
			if gap.To > p.from && gap.From < p.to {
				p.report.add(warningf("the WAL has a gap from %s to %s: %s", gap.From, gap.To, gap.Reason).WithHint(moreWALHint))
			}
		}
		if p.to >= p.index.To && p.index.End.IsLoss() {
			p.report.add(p.index.End.Refusal())
		}
		if unread := p.index.Log().Unread(0); unread != nil && p.to >= p.index.To {
			p.report.add(unread)
		}
	}
	isMinimal, err := p.hasMinimalLevel(s)
	if isMinimal {
		p.report.add(warningf("some of the WAL was written under wal_level=minimal").
			WithDetail("That leaves out the rows that a transaction writes to a table which it created, truncated or rewrote."))
	}
	return err
}

// hasMinimalLevel reports whether wal_level may have been minimal in some of a stretch.
func (p *pass) hasMinimalLevel(s stretch) (found bool, _ error) {
	isMinimal := p.wal.Control().MinimalWAL
	err := p.index.Events(p.index.From, s.to, func(r *walrecord.Record) (err error) {
		found = found || isMinimal && r.Start >= s.from
		switch r.Kind {
		case walrecord.RunningTransactions:
			isMinimal = false // Only the higher levels have this record.
		case walrecord.ParameterChange:
			isMinimal, err = r.MinimalLevel()
		}
		return p.damage(r, err)
	})
	return found || isMinimal, err
}

// noteIfPartial reports a transaction that may have written in WAL that is not at hand.
func (p *pass) noteIfPartial(t *transaction) error {
	if !t.hasRows && len(p.filter.XIDs) == 0 {
		return nil
	}
	start := p.index.From
	for _, gap := range p.index.Gaps {
		if gap.To <= t.end.Start {
			start = gap.To
		}
	}
	first, err := p.firstXIDAfter(start)
	if err == nil && transam.Precedes(t.end.XID, first) {
		p.report.add(warningf("transaction %d may have changed more: it began before %s, in WAL that is not at hand", t.end.XID, start).
			WithHint(moreWALHint))
	}
	return err
}

// firstXIDAfter returns the first xid that is taken to have been handed out after a position.
func (p *pass) firstXIDAfter(start walrecord.LSN) (first uint32, _ error) {
	if known, found := p.firstWhole[start]; found {
		return known, nil
	}
	err := p.index.Walk(start, p.index.To, func(r *walrecord.Record) (err error) {
		switch {
		case r.XID != 0:
			first = r.XID + 1
		case r.Kind == walrecord.RunningTransactions:
			first, err = r.NextXID()
		case r.Kind.IsCheckpoint():
			var checkpoint walrecord.Checkpoint
			checkpoint, err = r.Checkpoint()
			first = checkpoint.NextXID
		default:
			return nil
		}
		if err != nil {
			return p.damage(r, err)
		}
		return walindex.ErrStop
	})
	if err != nil && !errors.Is(err, walindex.ErrStop) {
		return 0, err
	}
	p.firstWhole[start] = first
	return first, nil
}

package overlay

import (
	"cmp"
	"time"

	"github.com/pgsift/pgsift/internal/format/control"
	"github.com/pgsift/pgsift/internal/format/walrecord"
	"github.com/pgsift/pgsift/internal/storage/wal"
	"github.com/pgsift/pgsift/internal/storage/walindex"
)

// Standby is what a cluster's settings say of how it follows WAL. A standby that is told to
// stay behind has WAL that it has not applied, and what it showed is the very reason to read it.
type Standby struct {
	// Delay is recovery_min_apply_delay.
	Delay time.Duration
	// Target is nil unless it was to stop at one.
	Target *RecoveryTarget
	// Unknown says that the settings are not at hand.
	Unknown bool
}

// hold says where a replay stops in order to show what a standby had applied. Its zero value never does.
type hold struct {
	// exact stops as soon as the files are consistent.
	exact bool
	// after, unless it is zero, stops at the first commit that is later.
	after  time.Time
	target *RecoveryTarget
}

// findHold leaves the moment to a target or an archive, if there is one.
func (p *pass) findHold() (hold, error) {
	standby, stored := p.options.Standby, p.start.control
	// A standby that stops cleanly records how far it had got. So does a backup of one.
	isRecorded := stored.State == control.ShutDownInRecovery || p.start.isBackup
	switch {
	case p.options.Earliest && !p.start.crashed:
		return hold{exact: true}, nil
	case !stored.State.FollowsWAL() || p.start.crashed || p.options.Target.isSet() || p.log.HasArchives():
		return hold{}, nil
	case isRecorded && (standby.Target != nil || standby.Delay > 0 || standby.Unknown):
		return hold{exact: true}, nil
	case standby.Target != nil && standby.Target.Doubt != nil:
		return hold{}, standby.Target.Doubt
	case standby.Delay == 0:
		return hold{target: standby.Target}, nil
	}
	// It ran at least until it received its last commit.
	alive := stored.Time
	_, err := p.log.WalkFrom(p.start.redo, func(r *walrecord.Record) error {
		if !r.Kind.EndsTransaction() {
			return nil
		}
		end, err := r.TransactionEnd()
		if end.Time.After(alive) {
			alive = end.Time
		}
		return p.log.Damage(r.Start, err)
	}, func(wal.Gap) {})
	return hold{after: alive.Add(-standby.Delay), target: standby.Target}, err
}

// find returns the end of the last record that the standby had applied, or 0 if it had applied all from a position on.
func (h hold) find(x *walindex.Index, from, consistent walrecord.LSN) (stop walrecord.LSN, err error) {
	if h.exact {
		return consistent, nil
	}
	if h.target != nil {
		stop, err = h.target.find(x, from)
		if stop != 0 {
			stop = max(stop, consistent)
		}
	}
	if h.after.IsZero() || err != nil {
		return stop, err
	}
	for end := range x.EndsAfter(max(from, consistent), h.after) {
		if end.Committed {
			return min(x.Log().EndBefore(end.Start), cmp.Or(stop, walindex.Forever)), nil
		}
	}
	return stop, nil
}

// concludeAtHold notes whether any commit was held back.
func (p *pass) concludeAtHold() error {
	commit, _ := p.search(p.reached, func(x *walindex.Index, from walrecord.LSN) (walrecord.LSN, error) { // What cannot be read was not applied either.
		for end := range x.Ends(from, walindex.Forever) {
			if end.Committed {
				return end.Start, nil
			}
		}
		return 0, nil
	})
	p.heldBack = commit != 0
	return p.accept()
}

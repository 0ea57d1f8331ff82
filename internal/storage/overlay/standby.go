package overlay

import (
	"time"

	"github.com/pgsift/pgsift/internal/format/control"
	"github.com/pgsift/pgsift/internal/format/walrecord"
	"github.com/pgsift/pgsift/internal/storage/wal"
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
	// exact stops as soon as the files are consistent. It is set from the start, or once the target has been met.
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

// holdsBefore reports whether the standby had not applied a record.
func (p *pass) holdsBefore(r *walrecord.Record) bool {
	holds := p.hold.exact
	if p.hold.target != nil && !holds {
		before, after := p.hold.target.stopsAt(r)
		holds, p.hold.exact = before, before || after
	}
	if p.consistent.at == 0 {
		return false
	}
	if holds || p.hold.after.IsZero() || !r.Kind.EndsTransaction() {
		return holds
	}
	end, err := r.TransactionEnd()
	return err == nil && end.Committed && end.Time.After(p.hold.after)
}

// concludeAtHold notes whether any commit was held back.
func (p *pass) concludeAtHold() error {
	_, ranOut, _ := readUntil(p.log, p.reached, func(r *walrecord.Record) bool { // What cannot be read was not applied either.
		return r.Kind == walrecord.Commit || r.Kind == walrecord.CommitPrepared
	})
	p.heldBack = ranOut == nil
	return p.accept()
}

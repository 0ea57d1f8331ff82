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
	// HasTarget says that it was to stop at a recovery target, and Unknown that the settings are not at hand.
	HasTarget, Unknown bool
}

// hold says where a replay stops in order to show what a standby had applied. Its zero value never does.
type hold struct {
	// exact stops as soon as the files are consistent. Otherwise the replay stops at the first commit after a time.
	exact bool
	after time.Time
}

func (h hold) isSet() bool { return h.exact || !h.after.IsZero() }

// findHold leaves the moment to a target or an archive, if there is one.
func (p *pass) findHold() (hold, error) {
	standby, stored := p.options.Standby, p.start.control
	// A standby that stops cleanly records how far it had got. So does a backup of one.
	isRecorded := stored.State == control.ShutDownInRecovery || p.start.isBackup
	switch {
	case !stored.State.FollowsWAL() || p.start.crashed || p.options.Target.isSet() || p.log.HasArchives():
		return hold{}, nil
	case standby.HasTarget || isRecorded && (standby.Delay > 0 || standby.Unknown):
		return hold{exact: true}, nil
	case standby.Delay == 0:
		return hold{}, nil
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
	return hold{after: alive.Add(-standby.Delay)}, err
}

// holdsBefore reports whether the standby had not applied a record.
func (p *pass) holdsBefore(r *walrecord.Record) bool {
	if !p.hold.isSet() || p.consistent.at == 0 {
		return false
	}
	if p.hold.exact || !r.Kind.EndsTransaction() {
		return p.hold.exact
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

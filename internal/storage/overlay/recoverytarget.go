package overlay

import "github.com/pgsift/pgsift/internal/format/walrecord"

// RecoveryTarget is where a server's settings tell its recovery to stop. If no field
// says where, it is recovery_target = immediate: as soon as the files are consistent.
type RecoveryTarget struct {
	Target
	// Name is a restore point's.
	Name string
	// Inclusive is recovery_target_inclusive. It decides on which side of BeforeXID's end the stop is, too.
	Inclusive bool
	// Doubt is set if the target cannot be read.
	Doubt error
}

// stopsAt reports whether a recovery stops before a record, or just after it. Damage is left to the replay.
func (t *RecoveryTarget) stopsAt(r *walrecord.Record) (before, after bool) {
	var met bool
	switch {
	case t.Name != "":
		if r.Kind != walrecord.RestorePoint {
			return false, false
		}
		name, err := r.RestorePointName()
		return false, err == nil && name == t.Name
	case t.LSN != 0:
		met = r.Start >= t.LSN
	case !t.isSet():
		return true, false
	case r.Kind.EndsTransaction():
		end, err := r.TransactionEnd()
		if err == nil && !t.Time.IsZero() {
			return end.Time.After(t.Time) || !t.Inclusive && end.Time.Equal(t.Time), false
		}
		met = err == nil && end.XID == t.BeforeXID
	}
	return met && !t.Inclusive, met && t.Inclusive
}

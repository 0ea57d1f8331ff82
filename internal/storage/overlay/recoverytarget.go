package overlay

import (
	"time"

	"github.com/pgsift/pgsift/internal/format/walrecord"
	"github.com/pgsift/pgsift/internal/storage/walindex"
)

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

// find returns where a recovery stops, or 0 if no record from a position on makes it.
func (t *RecoveryTarget) find(x *walindex.Index, from walrecord.LSN) (walrecord.LSN, error) {
	switch {
	case t.Name != "":
		return findPoint(x, from, t.Name)
	case t.LSN != 0:
		start, end, err := x.FirstFrom(max(t.LSN, from))
		return side(x, start, end, t.Inclusive), err
	case !t.isSet():
		return from, nil
	case t.BeforeXID != 0:
		if end, found := x.EndFrom(from, t.BeforeXID); found && end.XID == t.BeforeXID {
			return side(x, end.Start, end.End, t.Inclusive), nil
		}
		return 0, nil
	case t.Inclusive:
		return t.Find(x, from)
	}
	return Target{Time: t.Time.Add(-time.Microsecond)}.Find(x, from)
}

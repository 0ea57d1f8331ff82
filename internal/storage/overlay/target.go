package overlay

import (
	"errors"
	"time"

	"github.com/pgsift/pgsift/internal/format/walrecord"
	"github.com/pgsift/pgsift/internal/storage/walindex"
)

// Target is where to stop, by PostgreSQL's rules. At most one field is set.
type Target struct {
	// Time stops before the first transaction that ends after it.
	Time time.Time
	// LSN stops after the first record that starts at or after it.
	LSN walrecord.LSN
	// BeforeXID stops before that transaction or subtransaction ends.
	BeforeXID uint32
	// AfterXID stops after it.
	AfterXID uint32
	// Point stops after the first restore point of that name.
	Point string
}

func (t Target) isSet() bool { return t != Target{} }

func (t Target) xid() uint32 { return t.BeforeXID | t.AfterXID }

// Find returns the end of the last record that counts, or 0 if no record from a position on meets the target.
func (t Target) Find(x *walindex.Index, from walrecord.LSN) (walrecord.LSN, error) {
	switch {
	case t.LSN != 0:
		_, end, err := x.FirstFrom(max(t.LSN, from))
		return end, err
	case t.Point != "":
		return findPoint(x, from, t.Point)
	case t.xid() != 0:
		if end, found := x.EndFrom(from, t.xid()); found {
			return side(x, end.Start, end.End, t.AfterXID != 0), nil
		}
	case !t.Time.IsZero():
		for end := range x.EndsAfter(from, t.Time) {
			return x.Log().EndBefore(end.Start), nil
		}
	}
	return 0, nil
}

// side returns the position just before or after a record, or 0 if there is none.
func side(x *walindex.Index, start, end walrecord.LSN, after bool) walrecord.LSN {
	if after {
		return end
	}
	return x.Log().EndBefore(start)
}

func findPoint(x *walindex.Index, from walrecord.LSN, wanted string) (walrecord.LSN, error) {
	return findEvent(x, from, func(r *walrecord.Record) (bool, error) {
		if r.Kind != walrecord.RestorePoint {
			return false, nil
		}
		name, _, err := r.RestorePoint()
		return err == nil && name == wanted, nil
	})
}

// findEvent returns the end of the first from a position on that passes a test, or 0.
func findEvent(x *walindex.Index, from walrecord.LSN, test func(*walrecord.Record) (bool, error)) (end walrecord.LSN, err error) {
	err = x.Events(from, walindex.Forever, func(r *walrecord.Record) error {
		passes, err := test(r)
		if passes {
			end = r.End
			return walindex.ErrStop
		}
		return x.Log().Damage(r.Start, err)
	})
	if errors.Is(err, walindex.ErrStop) {
		return end, nil
	}
	return 0, err
}

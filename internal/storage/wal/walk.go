package wal

import (
	"errors"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/format/walrecord"
	"github.com/pgsift/pgsift/internal/storage/source"
)

// Gap is a stretch of WAL that is missing or damaged, with sound records after it.
type Gap struct {
	From, To walrecord.LSN
	// Reason names the file, and what is wrong there.
	Reason string
}

// Walk visits every record that is at hand, oldest first, and every gap between them.
// A record is valid until its visit returns. It fails if the WAL ends in a loss.
func (l *Log) Walk(visit func(*walrecord.Record) error, gap func(Gap)) error {
	end, err := l.WalkFrom(0, visit, gap)
	if err != nil || !end.IsLoss() {
		return err
	}
	return end.Refusal()
}

// Refusal returns the error for an End that IsLoss.
func (e End) Refusal() *sqlstate.Error {
	return sqlstate.Errorf(sqlstate.ObjectNotInPrerequisiteState, "the WAL cannot be read beyond %s: %s", e.At, e.Reason).WithHint("%s", e.Remedy)
}

// WalkFrom visits the records and gaps from the start of the segment that holds a position.
func (l *Log) WalkFrom(at walrecord.LSN, visit func(*walrecord.Record) error, gap func(Gap)) (End, error) {
	r := l.NewReader(0)
	defer r.Close()
	err := source.Guard(func() error {
		first, err := r.SeekFirst(at, gap)
		if first == 0 {
			return err
		}
		return r.Walk(visit, gap)
	})
	return r.end, err
}

// SeekFirst moves a new Reader to the first record from the segment that holds a position on, and returns
// where that starts, or 0. Files before it that cannot be read count as a gap.
func (r *Reader) SeekFirst(at walrecord.LSN, gap func(Gap)) (walrecord.LSN, error) {
	first, err := r.seek(r.log.segmentOf(at), 0)
	if first != 0 && r.end.IsLoss() {
		gap(Gap{From: r.end.At, To: first, Reason: r.end.Reason})
	}
	return first, err
}

var errPassed = errors.New("the position has been passed")

// WalkBetween is WalkFrom for the records that start before a position. It reports whether there is one from there on.
func (l *Log) WalkBetween(from, to walrecord.LSN, visit func(*walrecord.Record) error, gap func(Gap)) (arrived bool, err error) {
	_, err = l.WalkFrom(from, func(r *walrecord.Record) error {
		if r.Start >= to {
			return errPassed
		}
		return visit(r)
	}, gap)
	if errors.Is(err, errPassed) {
		return true, nil
	}
	return false, err
}

// Walk visits the rest of the records, and the gaps between them. End then says how they ended.
func (r *Reader) Walk(visit func(*walrecord.Record) error, gap func(Gap)) error {
	for {
		record, err := r.Next()
		if record != nil {
			err = visit(record)
		} else if err == nil {
			var resumed walrecord.LSN
			resumed, err = r.Resume()
			if resumed == 0 {
				return err
			}
			gap(Gap{From: r.end.At, To: resumed, Reason: r.end.Reason})
		}
		if err != nil {
			return err
		}
	}
}

package overlay

import (
	"errors"

	"github.com/pgsift/pgsift/internal/format/walrecord"
	"github.com/pgsift/pgsift/internal/storage/wal"
)

// earlyError is a report for the user that IsTooEarly recognises.
type earlyError struct{ error }

func (e earlyError) Unwrap() error { return e.error }

// IsTooEarly reports whether err says that the target lies before the files are consistent, so that an earlier backup may reach it.
func IsTooEarly(err error) bool {
	_, early := errors.AsType[earlyError](err)
	return early
}

// Checkpoint returns where the record lies that a server must find to start.
func (s *Start) Checkpoint() walrecord.LSN { return s.checkpoint }

// FirstSegment returns the name of the one in which the replay starts.
func (s *Start) FirstSegment() string {
	return wal.SegmentName(s.timeline, s.redo, s.control.WALSegmentSize)
}

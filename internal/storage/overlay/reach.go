package overlay

import (
	"math"

	"github.com/pgsift/pgsift/internal/format/walrecord"
	"github.com/pgsift/pgsift/internal/storage/source"
	"github.com/pgsift/pgsift/internal/storage/wal"
)

// Reach returns where replay starts, and the first position at which it may stop.
// If the WAL does not make the files consistent, that is past every position.
func (s *Start) Reach(log *wal.Log) (redo, first walrecord.LSN, err error) {
	first = max(s.checkpoint, s.minimum)
	if s.crashed {
		own, err := log.Own(log.Timeline())
		if err != nil {
			return 0, 0, err
		}
		end, err := endOf(own, s.redo)
		return s.redo, max(first, end), err
	}
	if s.backup == 0 {
		return s.redo, first, nil
	}
	reader := log.NewReader(s.redo)
	defer reader.Close()
	err = source.Guard(log.Files(), func() error {
		for {
			r, err := reader.Next()
			if r == nil {
				first = math.MaxUint64
				return err
			}
			if r.Kind != walrecord.BackupEnd {
				continue
			}
			if began, err := r.Position(); err != nil || began == s.backup {
				first = max(first, r.End)
				return err
			}
		}
	})
	return s.redo, first, err
}

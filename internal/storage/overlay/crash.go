package overlay

import (
	"github.com/pgsift/pgsift/internal/format/walrecord"
	"github.com/pgsift/pgsift/internal/storage/source"
	"github.com/pgsift/pgsift/internal/storage/wal"
)

// crashEnd is how far in the WAL the files of a crashed cluster or a snapshot may have got.
type crashEnd struct {
	at walrecord.LSN
	// lostWAL says that their own pg_wal lacks their checkpoint, and so cannot tell.
	lostWAL bool
	// assumed says that the archives cannot either, so that at is merely where those end.
	assumed bool
}

// findCrashEnd looks at the cluster's own WAL from a position on, which the result is never before.
func (s *Start) findCrashEnd(log *wal.Log, from walrecord.LSN) (end crashEnd, err error) {
	own, err := log.Own(log.Timeline())
	if err != nil {
		return end, err
	}
	if end.at, err = endOf(own, from); err != nil || !log.HasArchives() {
		return end, err
	}
	if _, end.lostWAL, err = readUntil(own, s.checkpoint, func(*walrecord.Record) bool { return true }); err != nil || !end.lostWAL {
		return end, err
	}
	// The server rewrote pg_control after the next checkpoint's record, and before it began another.
	checkpoints := 0
	passed, assumed, err := readUntil(log, s.checkpoint, func(r *walrecord.Record) bool {
		if r.Start > s.checkpoint && r.Kind.IsCheckpoint() {
			checkpoints++
		}
		return checkpoints == 2
	})
	end.at, end.assumed = max(end.at, passed), assumed
	return end, err
}

// readUntil returns the end of the first record from a position on that passes a test or, if the WAL runs out, of the last.
func readUntil(log *wal.Log, from walrecord.LSN, test func(*walrecord.Record) bool) (end walrecord.LSN, ranOut bool, err error) {
	reader := log.NewReader(from)
	defer reader.Close()
	err = source.Guard(log.Files(), func() error {
		for {
			r, err := reader.Next()
			if ranOut = r == nil; ranOut {
				return err
			}
			if end = r.End; test(r) {
				return nil
			}
		}
	})
	return end, ranOut, err
}

// endOf returns the end of the last sound record from a position on, past any gap, or else that position.
func endOf(log *wal.Log, from walrecord.LSN) (end walrecord.LSN, err error) {
	reader := log.NewReader(from)
	defer reader.Close()
	end = from
	err = source.Guard(log.Files(), func() error {
		return reader.Walk(func(r *walrecord.Record) error {
			end = r.End
			return nil
		}, func(wal.Gap) {})
	})
	return end, err
}

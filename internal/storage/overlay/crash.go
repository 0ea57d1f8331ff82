package overlay

import (
	"github.com/pgsift/pgsift/internal/format/walrecord"
	"github.com/pgsift/pgsift/internal/storage/source"
	"github.com/pgsift/pgsift/internal/storage/wal"
)

// crashEnd is how far in the WAL the files of a crashed cluster or a snapshot may have got.
type crashEnd struct {
	at walrecord.LSN
	// own is how their own pg_wal ends.
	own wal.End
	// lostWAL says that their own pg_wal lacks their checkpoint or its end, and so cannot tell.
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
	if end.own, err = endOf(own, from); err != nil {
		return end, err
	}
	end.at, end.own = end.own.At, own.WithTraces(end.own)
	if !log.HasArchives() {
		return end, nil
	}
	_, noCheckpoint, err := readUntil(own, s.checkpoint, func(*walrecord.Record) bool { return true })
	end.lostWAL = noCheckpoint != nil || end.own.IsLoss()
	if err != nil || !end.lostWAL {
		return end, err
	}
	// The server rewrote pg_control after the next checkpoint's record, and before it began another.
	checkpoints := 0
	passed, ranOut, err := readUntil(log, s.checkpoint, func(r *walrecord.Record) bool {
		if r.Start > s.checkpoint && r.Kind.IsCheckpoint() {
			checkpoints++
		}
		return checkpoints == 2
	})
	end.at = max(end.at, passed)
	// WAL that ends inside a segment is a pg_wal's, as when that has a volume of its own. An archive always lacks the newest.
	end.assumed = ranOut != nil && (ranOut.Absent || log.WithTraces(*ranOut).IsLoss())
	return end, err
}

// readUntil returns the end of the first record from a position on that passes a test.
// If the WAL runs out, it returns the end of the last, and says how.
func readUntil(log *wal.Log, from walrecord.LSN, test func(*walrecord.Record) bool) (end walrecord.LSN, ranOut *wal.End, err error) {
	reader := log.NewReader(from)
	defer reader.Close()
	err = source.Guard(func() error {
		for {
			r, err := reader.Next()
			if r == nil {
				ranOut = new(reader.End())
				return err
			}
			end = r.End
			if test(r) {
				return nil
			}
		}
	})
	return end, ranOut, err
}

// endOf returns the end of the last sound record from a position on, past any gap, or else that position.
func endOf(log *wal.Log, from walrecord.LSN) (wal.End, error) {
	reader := log.NewReader(from)
	defer reader.Close()
	err := source.Guard(func() error {
		return reader.Walk(func(*walrecord.Record) error { return nil }, func(wal.Gap) {})
	})
	return reader.End(), err
}

package overlay

import (
	"math"

	"github.com/pgsift/pgsift/internal/base/optionname"
	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/format/backup"
	"github.com/pgsift/pgsift/internal/format/control"
	"github.com/pgsift/pgsift/internal/format/walrecord"
	"github.com/pgsift/pgsift/internal/storage/source"
	"github.com/pgsift/pgsift/internal/storage/wal"
)

// Start says where the replay of some files begins, and how far it must go
// before they are consistent, which is once it has passed all that they hold.
type Start struct {
	control          *control.File
	redo, checkpoint walrecord.LSN
	timeline         uint32

	// minimum is a position that the replay must reach, or 0.
	minimum walrecord.LSN
	// backup is the start of a backup whose BackupEnd record the replay must pass, or 0.
	backup walrecord.LSN
	// crashed files may hold anything up to the end of their own pg_wal.
	crashed bool
	// isBackup says that they have a backup_label, and exclusive that it is of the kind that a server keeps in its own directory.
	isBackup, exclusive bool
}

// ReadStart finds out what kind of copy some files are.
func ReadStart(files source.Files, cluster *control.File) (*Start, error) {
	s := &Start{
		control:    cluster,
		redo:       walrecord.LSN(cluster.Redo),
		checkpoint: walrecord.LSN(cluster.Checkpoint),
		timeline:   cluster.Timeline,
		minimum:    walrecord.LSN(max(cluster.MinRecovery, cluster.BackupEnd)),
	}
	switch text, err := files.ReadFile(backup.LabelFile); {
	case err == nil:
		return s, s.followLabel(files, string(text))
	case !source.IsMissing(err):
		return nil, err
	case cluster.State == control.ShutDown:
		return s, nil
	case exists(files, backup.ManifestFile) && !exists(files, backup.LabelFile+".old") && !exists(files, "postmaster.opts"):
		return nil, sqlstate.Errorf(sqlstate.ObjectNotInPrerequisiteState, "the backup in %q has lost its backup_label", files.Path("")).
			WithDetail("It has a backup_manifest, and no server has run on it. Only the label says where its replay must start.").
			WithHint("Copy backup_label again from the original backup.")
	}
	if cluster.BackupEnd == 0 {
		s.backup = walrecord.LSN(cluster.BackupStart)
	}
	s.crashed = !cluster.State.FollowsWAL() || s.minimum == 0
	return s, nil
}

func exists(files source.Files, name string) bool {
	_, err := files.Size(name)
	return err == nil
}

// followLabel prefers the label to pg_control, which was copied later and may name a later checkpoint.
func (s *Start) followLabel(files source.Files, text string) error {
	label, err := backup.DecodeLabel(text)
	switch {
	case err != nil:
		return source.InFile(files, backup.LabelFile, err)
	case label.Incremental:
		return sqlstate.Unsupported("reading the incremental backup %q", files.Path("")).
			WithDetail("It has only the pages that changed since an earlier backup.").
			WithHint("Run \"pg_combinebackup -o COMBINED FULL_BACKUP [EARLIER_INCREMENTALS...] %s\", "+
				"unpacking any tar files first, and give pgsift COMBINED.", files.Path(""))
	case s.control.Reset:
		return refuse("pg_resetwal has been run on the backup in %q", files.Path("")).
			WithDetail("It removed the WAL that makes the files consistent, and rewrote pg_control.").
			WithHint("Use a copy of the backup that it was not run on. If some WAL is missing from that, give the archive to " + optionname.WALArchive + ".")
	case label.FromStandby && !s.control.State.FollowsWAL():
		return source.InFile(files, backup.LabelFile, sqlstate.Corrupt("it is a standby's, but pg_control says %q", s.control.State))
	}
	s.redo, s.checkpoint, s.timeline = walrecord.LSN(label.Start), walrecord.LSN(label.Checkpoint), label.Timeline
	s.isBackup, s.exclusive = true, label.Exclusive
	if !label.FromStandby {
		s.backup, s.minimum = s.redo, 0
	}
	return nil
}

// Follow chooses the newest timeline that descends from the files.
func (s *Start) Follow(log *wal.Log, warn func(*sqlstate.Error)) (*wal.Log, error) {
	chosen, err := s.choose(log)
	if err != nil {
		return nil, err
	}
	if err := s.checkMinimumIsOn(chosen); err != nil {
		return nil, err
	}
	chosen.WarnOfOtherLines(max(s.checkpoint, s.minimum), warn)
	return chosen, nil
}

// checkMinimumIsOn fails if the files hold changes from a timeline that the log does not follow.
func (s *Start) checkMinimumIsOn(log *wal.Log) error {
	position, timeline := walrecord.LSN(s.control.MinRecovery), s.control.MinRecoveryTimeline
	if s.minimum == 0 || position <= s.checkpoint || log.TimelineAt(position) == timeline {
		return nil
	}
	return refuse("the files in %q had been recovered to %s on timeline %d, but the WAL at hand leads there on timeline %d",
		log.Files().Path(""), position, timeline, log.TimelineAt(position)).
		WithHint("Give "+optionname.WALArchive+" the WAL of the server that they followed, with %08X.history.", timeline)
}

func (s *Start) choose(log *wal.Log) (*wal.Log, error) {
	newest, err := log.Newest(s.timeline, s.checkpoint+1)
	if err != nil || newest.Timeline() == s.timeline {
		return newest, err
	}
	timeline, held := s.timeline, max(s.checkpoint+1, s.minimum)
	if s.minimum > s.checkpoint {
		timeline = max(timeline, s.control.MinRecoveryTimeline)
	}
	if s.crashed {
		// A primary may have written on after its standby was promoted.
		own, err := log.Own(timeline)
		if err != nil {
			return nil, err
		}
		end, err := endOf(own, s.redo)
		if err != nil {
			return nil, err
		}
		held = max(held, end.At)
	}
	return log.Newest(timeline, held)
}

// Reach returns where replay starts, and the first position at which it may stop.
// If the WAL does not make the files consistent, that is past every position.
func (s *Start) Reach(log *wal.Log) (redo, first walrecord.LSN, err error) {
	first = max(s.checkpoint, s.minimum)
	if s.crashed {
		end, err := s.findCrashEnd(log, s.redo)
		return s.redo, max(first, end.at), err
	}
	if s.backup == 0 {
		return s.redo, first, nil
	}
	end, ranOut, err := readUntil(log, s.redo, s.isEndedBy)
	if ranOut != nil {
		end = math.MaxUint64
	}
	return s.redo, max(first, end), err
}

// isEndedBy reports whether a record marks the end of the backup.
func (s *Start) isEndedBy(r *walrecord.Record) bool {
	if r.Kind != walrecord.BackupEnd {
		return false
	}
	began, err := r.Position()
	return err == nil && began == s.backup
}

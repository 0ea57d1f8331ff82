package infer

import (
	"cmp"
	"slices"

	"github.com/pgsift/pgsift/internal/format/backup"
	"github.com/pgsift/pgsift/internal/format/control"
	"github.com/pgsift/pgsift/internal/format/page"
	"github.com/pgsift/pgsift/internal/format/version"
	"github.com/pgsift/pgsift/internal/format/walrecord"
	"github.com/pgsift/pgsift/internal/storage/source"
	"github.com/pgsift/pgsift/internal/storage/wal"
)

// Control returns what pg_control says or would have said, with what had to be assumed.
func Control(files source.Files) (*control.File, *source.Salvage, error) {
	salvage := new(source.Salvage)
	release, err := trueRelease(files, salvage)
	if err != nil {
		return nil, nil, err
	}
	file, damage := source.ReadControlOf(files, release)
	if !source.IsDamage(damage) {
		return file, salvage, damage
	}
	file = &control.File{Release: release, Checksums: hasChecksums(files, release)}
	checksums := "data checksums are off"
	if file.Checksums {
		checksums = "data checksums are on"
	}
	if Checkpoint(files, file, isCopy(files)) {
		assumed := source.Assuming(damage, "assumed the checkpoint at %s in the WAL, and that %s", walrecord.LSN(file.Checkpoint), checksums)
		salvage.Losses = append(salvage.Losses, assumed)
		return file, salvage, nil
	}
	file.State, salvage.LostWAL = control.ShutDown, true
	assumed := source.Assuming(damage, "with no checkpoint in the WAL either, assumed that the files are whole as they lie, and that %s", checksums)
	salvage.Losses = append(salvage.Losses, assumed)
	return file, salvage, nil
}

// isCopy recognises a backup or a standby, whose files may be older than the last checkpoint in their WAL.
func isCopy(files source.Files) bool {
	return slices.ContainsFunc([]string{backup.LabelFile, "standby.signal", source.RecoveryConfig}, func(name string) bool {
		_, err := files.Size(name)
		return err == nil
	})
}

// Checkpoint fills in a pg_control from the first or the last checkpoint in the cluster's own WAL, and reports whether there is one.
func Checkpoint(files source.Files, file *control.File, first bool) bool {
	header, _ := wal.NewestHeader(files)
	if header.Release != file.Release {
		return false
	}
	file.SystemID, file.WALSegmentSize = header.SystemID, header.SegmentSize
	// The Log is not closed, since that would close the files.
	log, err := wal.Open(files, file, nil)
	if err == nil {
		log, err = log.Own(header.Timeline)
	}
	if err != nil {
		return false
	}
	var unbroken walrecord.LSN
	found := false
	_, _ = log.WalkFrom(0, func(r *walrecord.Record) error { // What cannot be read has no checkpoint.
		unbroken = cmp.Or(unbroken, r.Start)
		file.State = control.InProduction
		if !r.Kind.IsCheckpoint() || first && found {
			return nil
		}
		point, err := r.Checkpoint()
		if err != nil || point.Redo < unbroken {
			return err
		}
		found = true
		file.Checkpoint, file.Redo, file.Timeline, file.Time = uint64(r.Start), uint64(point.Redo), log.TimelineAt(r.End), point.Time
		file.NextXID, file.OldestActiveXID = point.NextXID, point.OldestActiveXID
		file.NextMulti, file.NextMultiOffset = point.NextMulti, point.NextMultiOffset
		if r.Kind == walrecord.ShutdownCheckpoint && !first {
			file.State = control.ShutDown
		}
		return nil
	}, func(wal.Gap) { unbroken, found = 0, false })
	return found
}

// hasChecksums goes by the first page of a few catalogs.
func hasChecksums(files source.Files, release *version.Release) bool {
	const mostFiles = 8
	for _, folder := range source.DatabaseFolders(files, release) {
		numbers := source.Numbered(files, folder.Folder(release))
		votes := 0
		for _, folder.File = range numbers[:min(len(numbers), mostFiles)] {
			votes += voteOnChecksums(files, folder.SegmentName(release, 0))
		}
		if votes != 0 {
			return votes > 0
		}
	}
	return false
}

// HasChecksums reports whether the first page of a relation's file has a checksum that is right.
func HasChecksums(files source.Files, name string) bool { return voteOnChecksums(files, name) > 0 }

func voteOnChecksums(files source.Files, name string) (vote int) {
	_ = source.Guard(func() error { // A file that cannot be read abstains.
		file, err := files.Open(name)
		if err != nil || len(file.Bytes) < page.Size {
			return err
		}
		if err := file.CheckPage(0); err != nil {
			return err
		}
		switch first := (*page.Page)(file.Bytes); {
		case first.IsNew():
		case first.Verify(0, true) == nil:
			vote = 1
		default:
			vote = -1
		}
		return nil
	})
	return vote
}

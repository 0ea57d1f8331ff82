package wal

import (
	"fmt"
	"path"
	"regexp"
	"slices"
	"strconv"
	"sync"

	"github.com/pgsift/pgsift/internal/base/optionname"
	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/format/walrecord"
	"github.com/pgsift/pgsift/internal/storage/compressed"
	"github.com/pgsift/pgsift/internal/storage/source"
)

const (
	// ownFolder is where a cluster keeps its WAL, and statusFolder its notes to the archiver.
	ownFolder    = "pg_wal"
	statusFolder = ownFolder + "/archive_status"
	// timelineDigits start the name of each file.
	timelineDigits = 8
)

// fileName matches a segment or a history file. Some archivers add a digest to the name.
// Its groups are the timeline, the two halves of a segment's number, and any suffix that is not known.
var fileName = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^(?is)([0-9a-f]{8})(?:([0-9a-f]{8})([0-9a-f]{8})|\.history)` +
		`(?:\.partial|-[0-9a-f]{40}|` + compressed.Suffixes + `)*([^0-9a-z].*)?$`)
})

// backupHistory matches the suffix of the note that a backup leaves in the archive, which is not WAL.
var backupHistory = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^(?i)\.[0-9a-f]{8}\.backup`) })

// groupName matches a folder in which an archiver keeps the segments whose names start alike.
var groupName = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^[0-9A-F]{16}$`) })

func hexadecimal(text string) uint64 {
	n, _ := strconv.ParseUint(text, 16, 32) // The pattern has checked it, and an empty one gives 0.
	return n
}

// segmentName returns the name that PostgreSQL gives the segment which holds a position.
func (l *Log) segmentName(at walrecord.LSN) string {
	return SegmentName(l.TimelineAt(at+1), at, uint32(l.segmentSize))
}

// SegmentName returns the name of the segment of a timeline that holds a position.
func SegmentName(timeline uint32, at walrecord.LSN, segmentSize uint32) string {
	return fmt.Sprintf("%08X%08X%08X", timeline, uint32(at>>32), uint32(at)/segmentSize)
}

// list returns the WAL files of a folder, in order.
func (s *stock) list(files source.Files, folder string) (found []*file, err error) {
	names, err := files.ReadDir(folder)
	if err != nil {
		return nil, err
	}
	slices.Sort(names)
	for _, name := range names {
		if fields := fileName().FindStringSubmatch(path.Base(name)); fields != nil && !backupHistory().MatchString(fields[4]) {
			f := s.newFile(files, path.Join(folder, name), uint32(hexadecimal(fields[1])))
			f.own, f.isHistory, f.unknownSuffix = files == s.files.Files, fields[2] == "", fields[4] != ""
			f.start = walrecord.LSN(hexadecimal(fields[2])<<32) + walrecord.LSN(hexadecimal(fields[3]))*s.segmentSize
			found = append(found, f)
		} else if folder == "." && (name == ownFolder || groupName().MatchString(name)) {
			inner, err := s.list(files, name)
			if err != nil {
				return nil, err
			}
			found = append(found, inner...)
		}
	}
	return found, nil
}

// add takes in the files of one folder. One with an unknown suffix is left out if it
// lies beside the file that it is named after, as a checksum or a spare copy does.
func (s *stock) add(files []*file) {
	type identity struct {
		timeline uint32
		start    walrecord.LSN
	}
	known := map[identity]bool{}
	for _, f := range files {
		if !f.unknownSuffix && !f.isPartial() {
			known[identity{f.timeline, f.start}] = true
		}
	}
	for _, f := range files {
		switch {
		case f.unknownSuffix && known[identity{f.timeline, f.start}]:
		case f.isHistory:
			s.histories[f.timeline] = append(s.histories[f.timeline], f)
		default:
			s.segments[f.start] = append(s.segments[f.start], f)
		}
	}
}

// addArchive lists an archive. It sets aside one that is plainly another
// cluster's, even if its segments have names that would never be asked for.
func (s *stock) addArchive(archive source.Files) error {
	found, err := s.list(archive, ".")
	switch {
	case source.IsMissing(err):
		return sqlstate.Errorf(sqlstate.UndefinedFile, "the WAL archive %q does not exist", archive.Path("")).WithHint(archiveHint)
	case sqlstate.Is(err, sqlstate.IOError):
		return sqlstate.From(err).WithHint(archiveHint)
	case err != nil:
		return err
	}
	segments := slices.DeleteFunc(slices.Clone(found), func(f *file) bool { return f.isHistory })
	if len(segments) == 0 {
		s.empty = sqlstate.Errorf(sqlstate.UndefinedFile, "there is no WAL segment in %q", archive.Path("")).
			WithHint("%s If it is meant to be empty, leave it out.", archiveHint)
	} else if foreign := s.checkEnds(segments[0], segments[len(segments)-1]); foreign != nil {
		s.foreign = foreign
		return nil
	}
	s.add(found)
	return nil
}

// checkEnds lets one end that is ours suffice, since a folder may have outlived an upgrade.
func (s *stock) checkEnds(ends ...*file) (foreign error) {
	for _, f := range ends {
		if head, err := f.head(); err == nil && isFirstPage(head) {
			foreign = s.checkOwner(f, head)
			if foreign == nil {
				break
			}
		}
	}
	return foreign
}

const archiveHint = "Give " + optionname.WALArchive + " a folder of files with names such as 000000010000000000000042: an archive, or a copy of pg_wal. Unpack a pg_wal.tar first."

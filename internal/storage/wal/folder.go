package wal

import (
	"cmp"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strconv"
	"sync"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/format/walrecord"
	"github.com/pgsift/pgsift/internal/storage/source"
)

// ownFolder is where a cluster keeps its WAL.
const ownFolder = "pg_wal"

// fileName matches a segment or a history file. Some archivers add a digest to the name.
var fileName = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^(?i)([0-9a-f]{8})(?:([0-9a-f]{8})([0-9a-f]{8})|\.history)` +
		`(?:\.partial|-[0-9a-f]{40}|\.gz|\.gzip|\.lz4|\.zst|\.zstd)*$`)
})

// groupName matches a folder in which an archiver keeps the segments whose names start alike.
var groupName = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^[0-9A-F]{16}$`) })

func hexadecimal(text string) uint64 {
	n, _ := strconv.ParseUint(text, 16, 32) // The pattern has checked it.
	return n
}

// segmentName returns the name that PostgreSQL gives the segment which holds a position.
func (l *Log) segmentName(at walrecord.LSN) string {
	return fmt.Sprintf("%08X%08X%08X", l.TimelineAt(at+1), uint32(at>>32), uint32(at)/uint32(l.segmentSize))
}

// list adds the WAL files of a folder to the stock, and returns the segments among them.
func (s *stock) list(files source.Files, folder string) (found []*file, err error) {
	names, err := files.ReadDir(folder)
	if err != nil {
		return nil, err
	}
	slices.Sort(names)
	for _, name := range names {
		fields := fileName().FindStringSubmatch(name)
		if fields == nil {
			if folder == "." && (name == ownFolder || groupName().MatchString(name)) {
				inner, err := s.list(files, name)
				if err != nil {
					return nil, err
				}
				found = append(found, inner...)
			}
			continue
		}
		f := newFile(files, path.Join(folder, name), uint32(hexadecimal(fields[1])))
		f.own = files == s.files.Files
		if fields[2] == "" {
			s.histories[f.timeline] = cmp.Or(s.histories[f.timeline], f)
			continue
		}
		f.start = walrecord.LSN(hexadecimal(fields[2])<<32) + walrecord.LSN(hexadecimal(fields[3]))*s.segmentSize
		s.segments[f.start] = append(s.segments[f.start], f)
		found = append(found, f)
	}
	return found, nil
}

// addArchive lists an archive, and refuses it if it is plainly another cluster's,
// even if its segments have names that would never be asked for.
func (s *stock) addArchive(archive source.Files, warn func(*sqlstate.Error)) error {
	found, err := s.list(archive, ".")
	if source.IsMissing(err) {
		return sqlstate.Errorf(sqlstate.UndefinedFile, "the WAL archive %q does not exist", archive.Path("")).WithHint(archiveHint)
	} else if err != nil {
		return err
	}
	if len(found) == 0 {
		warn(sqlstate.Errorf(sqlstate.Warning, "there is no WAL segment in %q", archive.Path("")).WithHint(archiveHint))
		return nil
	}
	// A folder may have outlived an upgrade, so one end that is ours will do.
	var foreign error
	for _, f := range []*file{found[0], found[len(found)-1]} {
		head, err := f.head()
		if err != nil || !isFirstPage(head) {
			continue
		}
		if foreign = s.checkOwner(f, head); foreign == nil {
			break
		}
	}
	return foreign
}

const archiveHint = "Give --wal-archive a folder of files with names such as 000000010000000000000042: an archive, or a copy of pg_wal."

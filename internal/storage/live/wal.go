package live

import (
	"os"
	"path"
	"slices"
	"sort"
	"strings"

	"github.com/pgsift/pgsift/internal/format/control"
	"github.com/pgsift/pgsift/internal/format/walrecord"
	"github.com/pgsift/pgsift/internal/storage/source"
	"github.com/pgsift/pgsift/internal/storage/wal"
)

const walFolder = "pg_wal"

// segment is a file of pg_wal, and how much of it the server has written.
type segment struct {
	name    string
	start   walrecord.LSN
	written int64
}

// copyWAL copies the WAL up to the page that the server is at now. The server writes in order, so all before
// that page is final. What it writes meanwhile is left out, or the copy would seem to have lost its middle.
func (s *snapshot) copyWAL(cluster *control.File, progress func(task string, done, total int64)) error {
	const task = "copying the WAL"
	names, err := s.Files.ReadDir(walFolder)
	if err != nil {
		return err
	}
	segments, err := s.findWritten(names, cluster)
	if err != nil {
		return err
	}
	kept := slices.DeleteFunc(names, func(name string) bool { return !strings.HasSuffix(name, ".history") })
	total := int64(len(segments)) * int64(cluster.WALSegmentSize)
	defer progress(task, total, total)
	// The oldest go first, before a checkpoint recycles them.
	for i, next := range segments {
		progress(task, int64(i)*int64(cluster.WALSegmentSize), total)
		f := s.file(path.Join(walFolder, next.name))
		err := f.reserve()
		if err == nil {
			err = f.with(func(opened *os.File) error { return f.copyUpTo(opened, min(next.written, f.size)) })
		}
		if err == nil {
			kept = append(kept, next.name)
		} else if !source.IsMissing(err) {
			return err
		}
	}
	// The archiver's notes are of later segments too.
	s.folders[walFolder], s.folders[walFolder+"/archive_status"] = kept, nil
	return nil
}

// findWritten returns the segments that are in use, oldest first. It looks at the newest first, so that none has more than those before it.
func (s *snapshot) findWritten(names []string, cluster *control.File) (segments []segment, _ error) {
	slices.Sort(names)
	for _, name := range slices.Backward(names) {
		start, isSegment := wal.SegmentStart(name, cluster)
		if !isSegment {
			continue
		}
		next := segment{name, start, int64(cluster.WALSegmentSize)}
		f := &file{path: s.Path(path.Join(walFolder, name))}
		err := f.with(func(opened *os.File) error { return next.measure(f, opened, len(segments) == 0) })
		if err != nil && !source.IsMissing(err) {
			return nil, err
		}
		if err == nil && next.written > 0 {
			segments = append(segments, next)
		}
	}
	slices.Reverse(segments)
	return segments, nil
}

// measure finds whether a segment has been begun and, for the newest such, where it ends.
func (g *segment) measure(f *file, opened *os.File, isNewest bool) (err error) {
	isUnwritten := func(number int) bool {
		var header [wal.PageHeaderSize]byte
		offset := int64(number) * control.WALPageSize
		if err == nil {
			err = f.read(opened, header[:], offset)
		}
		return !wal.IsWritten(&header, g.start+walrecord.LSN(offset))
	}
	switch {
	case isUnwritten(0):
		g.written = 0
	case isNewest:
		g.written = int64(sort.Search(int(g.written/control.WALPageSize), isUnwritten)) * control.WALPageSize
	}
	return err
}

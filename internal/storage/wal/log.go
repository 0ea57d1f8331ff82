// Package wal reads a cluster's write-ahead log from its pg_wal and from archives.
//
// A segment may be there several times: finished in an archive, half written in
// a backup, or as a recycled file that only has its name. No copy is trusted for
// where it lies. Each record must prove itself by its pages' addresses, its link
// to the record before, and its CRC, and where one copy fails the others are tried.
// Copies that both prove themselves must agree.
//
// A place with no next record is the end of the WAL only if nothing shows that more
// was written. Otherwise it is a gap or a loss, which End tells apart.
package wal

import (
	"bytes"
	"errors"
	"slices"
	"sync/atomic"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/format/backup"
	"github.com/pgsift/pgsift/internal/format/control"
	"github.com/pgsift/pgsift/internal/format/version"
	"github.com/pgsift/pgsift/internal/format/walrecord"
	"github.com/pgsift/pgsift/internal/storage/source"
)

// Log is the WAL that is at hand, along one line of timelines. It never changes.
type Log struct {
	*stock
	// line is the timeline that is followed and its ancestors, oldest first.
	line []backup.Ancestor
	// ownOnly leaves out the archives.
	ownOnly bool
}

// stock is all the files that were found.
type stock struct {
	files       *allFiles
	control     *control.File
	segmentSize walrecord.LSN
	// segments has the copies of each segment, on any timeline, by where it starts.
	segments  map[walrecord.LSN][]*file
	histories map[uint32][]*file
	// wanted is the timeline that the user chose, or 0.
	wanted uint32
	// foreign is about an archive that was left out for being another cluster's.
	foreign error
	// empty is about an archive that has no segment, such as a disk that is not mounted.
	empty *sqlstate.Error
	// mappings counts the files that are mapped.
	mappings *atomic.Int32
}

// Open lists the WAL in a cluster's pg_wal and in archives, which must have
// absolute paths. It reads no record. The Log owns all those files if Open
// succeeds, and has no timeline until one is chosen.
func Open(base source.Files, cluster *control.File, archives []source.Files) (*Log, error) {
	s := &stock{
		files:       &allFiles{base, archives},
		control:     cluster,
		segmentSize: walrecord.LSN(cluster.WALSegmentSize),
		segments:    map[walrecord.LSN][]*file{},
		histories:   map[uint32][]*file{},
		mappings:    new(atomic.Int32),
	}
	own, err := s.list(base, ownFolder)
	if err != nil && !source.IsMissing(err) {
		return nil, err
	}
	s.add(own)
	for _, archive := range archives {
		if err := s.addArchive(archive); err != nil {
			return nil, err
		}
	}
	return &Log{stock: s}, nil
}

// Files returns the cluster's files. They also know the archives' mappings, for source.Guard.
func (l *Log) Files() source.Files { return l.files }

// Release returns the cluster's version.
func (l *Log) Release() *version.Release { return l.control.Release }

// SystemID returns the cluster's identifier.
func (l *Log) SystemID() uint64 { return l.control.SystemID }

// Timeline returns the newest timeline that is followed.
func (l *Log) Timeline() uint32 { return l.line[len(l.line)-1].Timeline }

// TimelineAt returns the timeline that the byte before a position is on.
func (l *Log) TimelineAt(end walrecord.LSN) uint32 {
	return l.line[slices.IndexFunc(l.line, func(a backup.Ancestor) bool { return uint64(end) <= a.End })].Timeline
}

// HasArchives reports whether there is more than the cluster's own pg_wal.
func (l *Log) HasArchives() bool { return len(l.files.archives) > 0 }

// CheckArchives fails if one is another cluster's. The Log reads as if that had not been given.
func (l *Log) CheckArchives() error { return l.foreign }

// Close closes the cluster's files and the archives, for every Log that came from the same Open.
func (l *Log) Close() error { return l.files.Close() }

// part is a copy of a segment, and how many of its bytes are on the line.
type part struct {
	*file
	limit int
}

func (p part) within(data []byte) []byte { return data[:min(len(data), p.limit)] }

// of returns what a cursor loads.
func (p part) of(c contents) (data []byte, size int) {
	return p.within(c.data), min(len(c.data)+c.blank, p.limit)
}

// copies returns the files that may hold a segment, in the order to try them.
// A timeline's first segment repeats what its parent wrote there.
func (l *Log) copies(start walrecord.LSN) (parts []part) {
	for i, timeline := range slices.Backward(l.line) {
		if timeline.End <= uint64(start) || i > 0 && l.line[i-1].End >= uint64(start+l.segmentSize) {
			continue
		}
		for _, f := range l.segments[start] {
			if f.timeline == timeline.Timeline && (f.own || !l.ownOnly) {
				parts = append(parts, part{f, int(min(timeline.End-uint64(start), uint64(l.segmentSize)))})
			}
		}
	}
	return parts
}

// watchedBytes cover a page's header and a record's.
const watchedBytes = longHeaderSize + walrecord.HeaderSize

// Watch returns a function that reports whether anything has been written at a
// position since. Call both under source.Guard.
func (l *Log) Watch(at walrecord.LSN) (changed func() bool) {
	var watched []byte
	if copies := l.copies(l.segmentOf(at)); len(copies) > 0 {
		stored, _ := copies[0].open() // What cannot be read is not watched.
		watched = stored.Bytes[min(int(at-copies[0].start), len(stored.Bytes)):]
		watched = watched[:min(watchedBytes, len(watched))]
	}
	before := bytes.Clone(watched)
	return func() bool { return !bytes.Equal(watched, before) }
}

func (s *stock) segmentOf(at walrecord.LSN) walrecord.LSN { return at &^ (s.segmentSize - 1) }

// allFiles is a cluster's files, with the archives that live as long.
type allFiles struct {
	source.Files
	archives []source.Files
}

func (a *allFiles) Close() error {
	err := a.Files.Close()
	for _, archive := range a.archives {
		err = errors.Join(err, archive.Close())
	}
	return err
}

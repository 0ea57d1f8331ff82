// Package control decodes global/pg_control, the cluster's summary of itself.
package control

import (
	"encoding/binary"
	"hash/crc32"
	"math"
	"time"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/format/attr"
	"github.com/pgsift/pgsift/internal/format/page"
	"github.com/pgsift/pgsift/internal/format/version"
)

// Path is the file's name within a data directory.
const Path = "global/pg_control"

// State is what the server was doing when it last wrote the file.
type State uint32

const (
	// ShutDown is the only state in which the files are whole without their WAL.
	ShutDown State = 1
	// ShutDownInRecovery is a stopped standby, which may not have written its pages.
	ShutDownInRecovery State = 2
	inArchiveRecovery  State = 5
)

// FollowsWAL reports whether the server was replaying another's WAL, as a standby does.
func (s State) FollowsWAL() bool { return s == ShutDownInRecovery || s == inArchiveRecovery }

// WALPageSize is the size of a page of WAL in the standard build.
const WALPageSize = 8192

const (
	minWALSegment = 1 << 20
	maxWALSegment = 1 << 30
)

var stateNames = [...]string{
	"starting up", "shut down", "shut down in recovery", "shutting down",
	"in crash recovery", "in archive recovery", "in production",
}

// String returns the state as pg_controldata prints it.
func (s State) String() string {
	if int(s) < len(stateNames) {
		return stateNames[s]
	}
	return "unknown"
}

// File is the part of pg_control that pgsift uses.
type File struct {
	Release *version.Release
	State   State
	// Time is when the server last wrote the file, in whole seconds.
	Time time.Time
	// NextXID, NextMulti and NextMultiOffset are the first values not yet handed out.
	NextXID         uint32
	NextMulti       uint32
	NextMultiOffset uint32
	Checksums       bool
	// Wrapped says that transaction ids have been round once, so that a frozen row's may be in use again.
	Wrapped bool
	// OldestActiveXID is the oldest transaction that was running at the last checkpoint, or 0.
	OldestActiveXID uint32

	// SystemID tells this cluster's WAL from any other's.
	SystemID       uint64
	WALSegmentSize uint32
	// MinimalWAL is set by wal_level=minimal, under which some changes are not logged.
	MinimalWAL bool
	// Reset says that pg_resetwal wrote the file. It sets wal_level=minimal together with WAL senders, which no server accepts.
	Reset bool
	// Checkpoint is the last checkpoint's record, and Redo is where its replay starts, on Timeline.
	Checkpoint, Redo uint64
	Timeline         uint32
	// MinRecovery, unless 0, is how far a recovery had got in changing the files.
	MinRecovery         uint64
	MinRecoveryTimeline uint32
	// BackupStart, unless 0, says that the recovery of a backup was interrupted.
	// BackupEnd is set as well if that was taken from a standby.
	BackupStart, BackupEnd uint64
}

// Decode checks and decodes the file of a cluster of the given release.
func Decode(data []byte, release *version.Release) (*File, error) {
	end := release.ControlCRCOffset
	if len(data) < end+4 {
		return nil, sqlstate.Corrupt("the file is too short: it has %d bytes", len(data))
	}
	word := func(offset int) uint32 { return binary.LittleEndian.Uint32(data[offset:]) }
	long := func(offset int) uint64 { return binary.LittleEndian.Uint64(data[offset:]) }
	if crc32.Checksum(data[:end], crc32.MakeTable(crc32.Castagnoli)) != word(end) {
		return nil, sqlstate.Corrupt("its checksum is wrong, so it is damaged, or not from a 64-bit little-endian PostgreSQL %d", release.Major)
	}
	if word(12) != release.Catalog {
		return nil, sqlstate.Unsupported("catalog version %d", word(12)).
			WithHint("Released PostgreSQL %d has %d. Start the server that wrote this cluster on a copy.", release.Major, release.Catalog)
	}
	for _, setting := range []struct {
		name      string
		got, want uint32
	}{
		{"alignment", word(204), 8},
		{"block size", word(216), page.Size},
		{"segment size in blocks", word(220), page.SegmentBlocks},
		{"WAL block size", word(224), WALPageSize},
		{"name length", word(232), 64},
		{"index key limit", word(236), 32},
		{"TOAST chunk size", word(240), attr.ChunkSize},
	} {
		if setting.got != setting.want {
			return nil, sqlstate.Unsupported("a cluster whose %s is %d, not %d,", setting.name, setting.got, setting.want).
				WithHint("Start the specially built server that wrote this cluster on a copy.")
		}
	}
	if math.Float64frombits(long(208)) != 1234567 {
		return nil, sqlstate.Unsupported("the floating-point format of this cluster")
	}
	if size := word(228); size < minWALSegment || size > maxWALSegment || size&(size-1) != 0 {
		return nil, sqlstate.Corrupt("its WAL segment size, %d, is impossible", size)
	}
	return &File{
		Release:             release,
		State:               State(word(16)),
		Time:                time.Unix(int64(long(24)), 0),
		NextXID:             word(64),
		Wrapped:             word(68) != 0,
		OldestActiveXID:     word(120),
		NextMulti:           word(76),
		NextMultiOffset:     word(80),
		Checksums:           word(252) != 0,
		SystemID:            long(0),
		WALSegmentSize:      word(228),
		MinimalWAL:          word(172) == 0,
		Reset:               word(172) == 0 && word(188) != 0,
		Checkpoint:          long(32),
		Redo:                long(40),
		Timeline:            word(48),
		MinRecovery:         long(136),
		MinRecoveryTimeline: word(144),
		BackupStart:         long(152),
		BackupEnd:           long(160),
	}, nil
}

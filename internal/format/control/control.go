// Package control decodes global/pg_control, the cluster's summary of itself.
package control

import (
	"bytes"
	"encoding/binary"
	"hash/crc32"
	"math"
	"math/bits"
	"strings"
	"time"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/format/attr"
	"github.com/pgsift/pgsift/internal/format/page"
	"github.com/pgsift/pgsift/internal/format/slru"
	"github.com/pgsift/pgsift/internal/format/version"
)

// Layout: catalog/pg_control.h.

// Path is the file's name within a data directory.
const Path = "global/pg_control" // XLOG_CONTROL_FILE

// State is what the server was doing when it last wrote the file.
type State uint32

const (
	// ShutDown is the only state in which the files are whole without their WAL.
	ShutDown State = 1 // DB_SHUTDOWNED
	// ShutDownInRecovery is a stopped standby, which may not have written its pages.
	ShutDownInRecovery State = 2 // DB_SHUTDOWNED_IN_RECOVERY
	inArchiveRecovery  State = 5 // DB_IN_ARCHIVE_RECOVERY
	// InProduction is a primary that is running, or has crashed.
	InProduction State = 6 // DB_IN_PRODUCTION
)

// FollowsWAL reports whether the server was replaying another's WAL, as a standby does.
func (s State) FollowsWAL() bool { return s == ShutDownInRecovery || s == inArchiveRecovery }

// WALPageSize is the size of a page of WAL in the standard build.
const WALPageSize = 8192 // XLOG_BLCKSZ

const (
	minWALSegment = 1 << 20 // WalSegMinSize
	maxWALSegment = 1 << 30 // WalSegMaxSize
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
	NextMultiOffset uint64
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

// The offsets of the fields that every release has in one place.
const (
	systemIdentifierAt = 0  // system_identifier
	catalogVersionAt   = 12 // catalog_version_no
	stateAt            = 16
	timeAt             = 24
	checkpointAt       = 32 // checkPoint
)

// The offsets of the fields that follow checkPointCopy, from its end.
const (
	minRecoveryPointAt    = 8 // minRecoveryPoint
	minRecoveryPointTLIAt = 16
	backupStartPointAt    = 24
	backupEndPointAt      = 32
	walLevelAt            = 44 // wal_level
)

type fields []byte

func (f fields) word(offset int) uint32 { return binary.LittleEndian.Uint32(f[offset:]) }
func (f fields) long(offset int) uint64 { return binary.LittleEndian.Uint64(f[offset:]) }

// ReleaseOf returns the release that the file names, or nil if it names none that pgsift reads.
func ReleaseOf(data []byte) *version.Release {
	for _, release := range version.Supported() {
		if len(data) >= catalogVersionAt+4 && fields(data).word(catalogVersionAt) == release.Catalog {
			return release
		}
	}
	return nil
}

// NamedRelease returns the release that the contents of PG_VERSION name. An unknown one is damage
// if the control file is whole and of a known release. Only then is that file read.
func NamedRelease(versionFile []byte, readControl func() []byte) (*version.Release, error) {
	major := strings.TrimSpace(string(versionFile))
	release, err := version.ByMajor(major)
	if !sqlstate.Is(err, sqlstate.FeatureNotSupported) {
		return release, err
	}
	data := readControl()
	if known := ReleaseOf(data); known != nil && check(data, known) == nil {
		return nil, sqlstate.Corrupt("it names version %.20q, but %s is of PostgreSQL %d", major, Path, known.Major)
	}
	return nil, err
}

// Decode checks and decodes the file of a cluster of the given release.
func Decode(data []byte, release *version.Release) (*File, error) {
	if err := check(data, release); err != nil {
		return nil, err
	}
	all, layout, point := fields(data), release.Control, release.WAL().Checkpoint
	checkpoint := all[layout.CheckpointCopy:]
	after := checkpoint[point.Size:]
	file := &File{
		Release:             release,
		SystemID:            all.long(systemIdentifierAt),
		State:               State(all.word(stateAt)),
		Time:                time.Unix(int64(all.long(timeAt)), 0),
		Checkpoint:          all.long(checkpointAt),
		Redo:                checkpoint.long(0),
		Timeline:            checkpoint.word(8),
		NextXID:             checkpoint.word(point.NextXID),
		Wrapped:             checkpoint.word(point.NextXIDEpoch) != 0,
		OldestActiveXID:     checkpoint.word(point.OldestActiveXID),
		NextMulti:           checkpoint.word(point.NextMulti),
		NextMultiOffset:     slru.MultiLayoutOf(release).LoadOffset(checkpoint[point.NextMultiOffset:]),
		MinRecovery:         after.long(minRecoveryPointAt),
		MinRecoveryTimeline: after.word(minRecoveryPointTLIAt),
		BackupStart:         after.long(backupStartPointAt),
		BackupEnd:           after.long(backupEndPointAt),
		MinimalWAL:          after.word(walLevelAt) == 0,
		WALSegmentSize:      all.word(layout.WALBlockSize + 4),
		Checksums:           all.word(layout.DataChecksumVersion) == dataChecksumsOn,
	}
	// A release that does not record its WAL senders leaves no telling the two apart.
	file.Reset = file.MinimalWAL && (layout.MaxWALSenders == 0 && file.State == ShutDown || layout.MaxWALSenders != 0 && all.word(layout.MaxWALSenders) != 0)
	if size := file.WALSegmentSize; !IsWALSegmentSize(int64(size)) {
		return nil, sqlstate.Corrupt("its WAL segment size, %d, is impossible", size)
	}
	return file, nil
}

// IsWALSegmentSize reports whether a cluster's segments can have a size.
func IsWALSegmentSize(size int64) bool {
	return size >= minWALSegment && size <= maxWALSegment && size&(size-1) == 0
}

// check fails unless the file is whole, and of a standard build of the release.
func check(data fields, release *version.Release) error {
	if named := ReleaseOf(data); named != nil && named != release {
		return sqlstate.Corrupt("it is of PostgreSQL %d, but PG_VERSION names version %d", named.Major, release.Major)
	}
	layout := release.Control
	if len(data) < layout.CRC+4 {
		return sqlstate.Corrupt("the file is too short: it has %d bytes", len(data))
	}
	if crc32.Checksum(data[:layout.CRC], crc32.MakeTable(crc32.Castagnoli)) != data.word(layout.CRC) {
		return whyNoChecksum(data, release)
	}
	if catalog := data.word(catalogVersionAt); catalog != release.Catalog {
		return sqlstate.Unsupported("catalog version %d", catalog).
			WithHint("Released PostgreSQL %d has %d. Start the server that wrote this cluster on a copy.", release.Major, release.Catalog)
	}
	for _, setting := range []struct {
		name      string
		got, want uint32
	}{
		{"alignment", data.word(layout.MaxAlign), 8},
		{"block size", data.word(layout.FloatFormat + 8), page.Size},
		{"segment size in blocks", data.word(layout.FloatFormat + 12), page.SegmentBlocks},
		{"WAL block size", data.word(layout.WALBlockSize), WALPageSize},
		{"name length", data.word(layout.WALBlockSize + 8), 64},
		{"index key limit", data.word(layout.WALBlockSize + 12), 32},
		{"TOAST chunk size", data.word(layout.WALBlockSize + 16), attr.ChunkSize},
	} {
		if setting.got != setting.want {
			return sqlstate.Unsupported("a cluster whose %s is %d, not %d,", setting.name, setting.got, setting.want).WithHint(otherBuildHint)
		}
	}
	if math.Float64frombits(data.long(layout.FloatFormat)) != floatFormat {
		return sqlstate.Unsupported("the floating-point format of this cluster")
	}
	return nil
}

const (
	// dataChecksumsOn is PG_DATA_CHECKSUM_VERSION. While they are being turned on or off, not every page has one.
	dataChecksumsOn = 1       // PG_DATA_CHECKSUM_VERSION
	floatFormat     = 1234567 // FLOATFORMAT_VALUE
	otherBuildHint  = "Start the specially built server that wrote this cluster on a copy."
)

// whyNoChecksum tells damage from a machine that lays the file out otherwise, whose tables salvage would misread too.
func whyNoChecksum(data fields, release *version.Release) error {
	if bits.ReverseBytes32(data.word(catalogVersionAt)) == release.Catalog {
		return sqlstate.Unsupported("a cluster from a big-endian machine").WithHint("Start a server on a copy, on such a machine.")
	}
	const narrowAlignment = 4
	narrow := binary.LittleEndian.AppendUint32(nil, narrowAlignment)
	if bytes.Contains(data, binary.LittleEndian.AppendUint64(narrow, math.Float64bits(floatFormat))) {
		return sqlstate.Unsupported("a cluster that aligns its values to 4 bytes, as on 32-bit x86 Linux,").WithHint("Start a 32-bit server on a copy.")
	}
	return sqlstate.Corrupt("its checksum is wrong")
}

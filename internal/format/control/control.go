// Package control decodes global/pg_control, the cluster's summary of itself.
package control

import (
	"encoding/binary"
	"hash/crc32"
	"math"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/format/attr"
	"github.com/pgsift/pgsift/internal/format/page"
	"github.com/pgsift/pgsift/internal/format/version"
)

// Path is the file's name within a data directory.
const Path = "global/pg_control"

// State is what the server was doing when it last wrote the file.
type State uint32

// ShutDown is the only state in which the files are whole without their WAL.
// A standby that is "shut down in recovery" may not have written its pages.
const ShutDown State = 1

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
	// NextXID, NextMulti and NextMultiOffset are the first values not yet handed out.
	NextXID         uint32
	NextMulti       uint32
	NextMultiOffset uint32
	Checksums       bool
}

// Decode checks and decodes the file of a cluster of the given release.
func Decode(data []byte, release *version.Release) (*File, error) {
	end := release.ControlCRCOffset
	if len(data) < end+4 {
		return nil, sqlstate.Corrupt("the file is too short: it has %d bytes", len(data))
	}
	word := func(offset int) uint32 { return binary.LittleEndian.Uint32(data[offset:]) }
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
		{"name length", word(232), 64},
		{"index key limit", word(236), 32},
		{"TOAST chunk size", word(240), attr.ChunkSize},
	} {
		if setting.got != setting.want {
			return nil, sqlstate.Unsupported("a cluster whose %s is %d, not %d,", setting.name, setting.got, setting.want).
				WithHint("Start the specially built server that wrote this cluster on a copy.")
		}
	}
	if math.Float64frombits(binary.LittleEndian.Uint64(data[208:])) != 1234567 {
		return nil, sqlstate.Unsupported("the floating-point format of this cluster")
	}
	return &File{
		Release:         release,
		State:           State(word(16)),
		NextXID:         word(64),
		NextMulti:       word(76),
		NextMultiOffset: word(80),
		Checksums:       word(252) != 0,
	}, nil
}

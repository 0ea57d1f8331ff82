// Package slot decodes the state file of a replication slot.
package slot

import (
	"bytes"
	"encoding/binary"
	"hash/crc32"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
)

// Layout: ReplicationSlotPersistentData in replication/slot.h.

const (
	// Folder has a folder for each slot.
	Folder = "pg_replslot" // PG_REPLSLOT_DIR
	// FileName is the state file's name in a slot's folder.
	FileName = "state"
)

const (
	magic = 0x1051CA1 // SLOT_MAGIC
	// The oldest format says where a slot was invalidated, and the later ones say why.
	oldestFormat, newestFormat = 2, 5

	checksumAt    = 4
	versionAt     = 8
	lengthAt      = 12
	nameAt        = 16
	databaseAt    = 80
	persistencyAt = 84
	xminAt        = 88
	catalogXminAt = 92 // catalog_xmin
	restartAt     = 96 // restart_lsn
	invalidatedAt = 104
	minBytes      = 112
)

// State is what a slot asks VACUUM to keep.
type State struct {
	Name string
	// Xmin holds back every table, and CatalogXmin the catalogs. Either may be 0.
	Xmin, CatalogXmin uint32
	// Holds is false for a slot that is invalidated, or that a server drops as it starts.
	Holds bool
}

// Decode checks and decodes a state file.
func Decode(data []byte) (State, error) {
	word := func(offset int) uint32 { return binary.LittleEndian.Uint32(data[offset:]) }
	if len(data) < minBytes || word(0) != magic || int64(word(lengthAt)) != int64(len(data)-nameAt) ||
		word(checksumAt) != crc32.Checksum(data[versionAt:], crc32.MakeTable(crc32.Castagnoli)) {
		return State{}, sqlstate.Corrupt("the replication slot's checksum or header is wrong")
	}
	if word(versionAt) < oldestFormat || word(versionAt) > newestFormat {
		return State{}, sqlstate.Unsupported("version %d of a replication slot's file", word(versionAt))
	}
	invalidated := word(invalidatedAt) != 0
	if word(versionAt) == oldestFormat {
		invalidated = binary.LittleEndian.Uint64(data[invalidatedAt:]) != 0 && binary.LittleEndian.Uint64(data[restartAt:]) == 0
	}
	name, _, _ := bytes.Cut(data[nameAt:databaseAt], []byte{0})
	return State{
		Name:        string(name),
		Xmin:        word(xminAt),
		CatalogXmin: word(catalogXminAt),
		Holds:       word(persistencyAt) == 0 && !invalidated,
	}, nil
}

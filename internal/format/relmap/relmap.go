// Package relmap decodes pg_filenode.map, which names the files of the catalogs
// that cannot be found through pg_class.
package relmap

import (
	"encoding/binary"
	"hash/crc32"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/format/version"
)

// Layout: RelMapFile in utils/cache/relmapper.c.

// FileName is the map's name in global and in each database's folder.
const FileName = "pg_filenode.map" // RELMAPPER_FILENAME

const magic = 0x592717 // RELMAPPER_FILEMAGIC

// Decode returns the file number of each mapped relation, by its OID.
func Decode(data []byte, release *version.Release) (map[uint32]uint32, error) {
	end := 8 + 8*release.RelationMapSlots
	if len(data) < end+4 {
		return nil, sqlstate.Corrupt("the file is too short: it has %d bytes", len(data))
	}
	word := func(offset int) uint32 { return binary.LittleEndian.Uint32(data[offset:]) }
	count := int(word(4))
	if word(0) != magic || count > release.RelationMapSlots ||
		crc32.Checksum(data[:end], crc32.MakeTable(crc32.Castagnoli)) != word(end) {
		return nil, sqlstate.Corrupt("the relation map's checksum or header is wrong")
	}
	files := make(map[uint32]uint32, count)
	for i := range count {
		files[word(8+8*i)] = word(12 + 8*i)
	}
	return files, nil
}

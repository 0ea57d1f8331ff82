// Package twophase decodes the state file of a prepared transaction.
package twophase

import (
	"bytes"
	"encoding/binary"
	"hash/crc32"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/format/version"
)

// Layout: xl_xact_prepare in access/xact.h.

// Folder has a file for each prepared transaction, named by its xid in hexadecimal.
const Folder = "pg_twophase" // TWOPHASE_DIR

const (
	magicWithoutOrigin = 0x57F94533
	magicWithOrigin    = 0x57F94534 // TWOPHASE_MAGIC

	lengthAt          = 4 // total_len
	xidAt             = 8
	databaseAt        = 12
	subtransactionsAt = 28 // nsubxacts
	checksumBytes     = 4

	recordHeaderBytes = 8
	endRecord         = 0  // TWOPHASE_RM_END_ID
	lockRecord        = 1  // TWOPHASE_RM_LOCK_ID
	lockTagBytes      = 16 // LOCKTAG
	relationLock      = 0  // LOCKTAG_RELATION
)

// skippedLists returns the size of an element of each list that follows the
// subtransactions: files and statistics to drop at commit and at abort, and cache
// invalidations. Their counts follow that of the subtransactions.
func skippedLists(release *version.Release) []int64 {
	const file, invalidation = 12, 16
	if statistic := int64(release.WAL().DroppedStatisticsBytes); statistic > 0 {
		return []int64{file, file, statistic, statistic, invalidation}
	}
	return []int64{file, file, invalidation}
}

// Transaction is a prepared transaction.
type Transaction struct {
	XID, Database uint32
	// Name is the identifier that PREPARE TRANSACTION was given.
	Name string
	// Subtransactions has those that were not rolled back.
	Subtransactions []uint32
	// Locked has the OIDs of the relations on which it holds a lock of any mode.
	Locked []uint32
}

// cursor reads parts that are each padded to 8 bytes.
type cursor struct {
	rest    []byte
	overran bool
}

func (c *cursor) take(n int64) []byte {
	padded := (n + 7) &^ 7
	c.overran = c.overran || padded > int64(len(c.rest))
	if c.overran {
		return nil
	}
	part := c.rest[:n]
	c.rest = c.rest[padded:]
	return part
}

func word(data []byte, offset int) uint32 { return binary.LittleEndian.Uint32(data[offset:]) }

// Decode checks and decodes a state file.
func Decode(data []byte, release *version.Release) (Transaction, error) {
	// After the counts come a flag, the name's length, and the origin's position and time.
	lists := skippedLists(release)
	nameLengthAt := subtransactionsAt + 4*(len(lists)+1) + 2
	headerBytes, magic := nameLengthAt+2, uint32(magicWithoutOrigin)
	if release.WAL().PreparedOrigins {
		headerBytes, magic = headerBytes+16, magicWithOrigin
	}
	end := len(data) - checksumBytes
	if end < headerBytes || word(data, 0) != magic || int64(word(data, lengthAt)) != int64(len(data)) ||
		word(data, end) != crc32.Checksum(data[:end], crc32.MakeTable(crc32.Castagnoli)) {
		return Transaction{}, sqlstate.Corrupt("the prepared transaction's checksum or header is wrong")
	}
	c := cursor{rest: data[headerBytes:end]}
	name, _, _ := bytes.Cut(c.take(int64(binary.LittleEndian.Uint16(data[nameLengthAt:]))), []byte{0})
	t := Transaction{XID: word(data, xidAt), Database: word(data, databaseAt), Name: string(name)}
	for list := c.take(4 * int64(word(data, subtransactionsAt))); len(list) > 0; list = list[4:] {
		t.Subtransactions = append(t.Subtransactions, word(list, 0))
	}
	for i, size := range lists {
		c.take(size * int64(word(data, subtransactionsAt+4*(i+1))))
	}
	for header := c.take(recordHeaderBytes); header != nil; header = c.take(recordHeaderBytes) {
		switch owner, body := header[4], c.take(int64(word(header, 0))); {
		case owner == endRecord:
			return t, nil
		case owner == lockRecord && len(body) >= lockTagBytes && body[14] == relationLock:
			t.Locked = append(t.Locked, word(body, 4))
		}
	}
	return Transaction{}, sqlstate.Corrupt("the prepared transaction's records run past its end")
}

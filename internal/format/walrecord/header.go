// Package walrecord decodes the records of the write-ahead log: their headers,
// the pages that they name, the images of those pages, and their bodies. Finding
// a record's bytes among pages and segments is the caller's job.
package walrecord

import (
	"encoding/binary"
	"fmt"
	"strconv"
	"strings"

	"github.com/pgsift/pgsift/internal/base/simd"
	"github.com/pgsift/pgsift/internal/base/sqlstate"
)

// Layout: XLogRecord in access/xlogrecord.h.

// LSN is a position in the write-ahead log.
type LSN uint64

// String spells the position as PostgreSQL does.
func (l LSN) String() string { return fmt.Sprintf("%X/%X", uint32(l>>32), uint32(l)) }

// MarshalText spells the position as String does.
func (l LSN) MarshalText() ([]byte, error) { return []byte(l.String()), nil }

// ParseLSN reads a position such as 0/3000A28.
func ParseLSN(text string) (LSN, error) {
	first, second, _ := strings.Cut(strings.TrimSpace(text), "/")
	high, highErr := strconv.ParseUint(first, 16, 32)
	low, lowErr := strconv.ParseUint(second, 16, 32)
	if highErr != nil || lowErr != nil {
		return 0, sqlstate.Errorf(sqlstate.InvalidTextRepresentation, "%.40q is not a WAL position", text).
			WithHint("Give two hexadecimal numbers, such as 0/3000A28.")
	}
	return LSN(high<<32 | low), nil
}

const (
	// HeaderSize is the size of the header that starts each record.
	HeaderSize = 24 // SizeOfXLogRecord
	// MaxLength is the size of the longest record that PostgreSQL can read back.
	MaxLength = 1 << 30

	crcOffset = 20 // xl_crc
)

// Header is what starts each record, less the link and the checksum that only prove it sound.
type Header struct {
	// Length counts the whole record, with this header.
	Length uint32
	// XID is the transaction or subtransaction that wrote the record, or 0.
	XID     uint32
	Info    byte
	Manager Manager
}

// decode fills in the fields one by one, since copying a struct that was just built stalls the processor.
func (h *Header) decode(data *[HeaderSize]byte) {
	h.Length, h.XID = binary.LittleEndian.Uint32(data[:]), binary.LittleEndian.Uint32(data[4:])
	h.Info, h.Manager = data[16], Manager(data[17])
}

// CheckCRC reports whether a whole record matches the checksum in its header.
func CheckCRC(record []byte) bool {
	if len(record) < HeaderSize {
		return false
	}
	return simd.CRC32C(record[HeaderSize:], record[:crcOffset]) == binary.LittleEndian.Uint32(record[crcOffset:])
}

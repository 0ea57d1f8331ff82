package types

import (
	"encoding/binary"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/pgsift/pgsift/internal/format/version"
)

// systemForms has the types that describe PostgreSQL's own workings.
func systemForms() map[Kind]form {
	return map[Kind]form{
		LSN:      {printer: lsnPrinter, parse: parsesBy((*Type).parseLSN), wire: bigEndian},
		FullXID:  {printer: printsBy(printFullXID), parse: parsesBy((*Type).parseFullXID), wire: bigEndian},
		Void:     {printer: verbatimPrinter, parse: parsesBy(func(*Type, string) (Datum, error) { return Datum{}, nil }), wire: asText},
		Verbatim: {printer: verbatimPrinter, parse: (*Type).parseCharacters, wire: asText},
		Snapshot: {
			sound: soundBy(soundSnapshot), printer: printsBytes(appendSnapshot), parse: parsesBy((*Type).parseSnapshot),
			wire: listOf(snapshotHeader, 8),
		},
		Statistics: {printer: (*Type).statisticsPrinter, wire: wireForm{sender: asStored.sender}},
		ACLItem: {
			sound:   func(_ *Type, stored []byte) bool { return len(stored) == 12 || len(stored) == 16 },
			printer: (*Type).grantPrinter, parse: (*Type).parseGrant, keyer: keysBy(appendBytes),
		},
	}
}

func lsnPrinter(_ *Type, s *Style) (Printer, error) {
	format := "%X/%X"
	if s.Release != nil && s.Release.Has(version.PaddedLSNs) {
		format = "%X/%08X"
	}
	return func(dst []byte, d Datum) ([]byte, error) {
		return fmt.Appendf(dst, format, d.unsigned()>>32, uint32(d.unsigned())), nil
	}, nil
}

func (t *Type) parseLSN(text string) (Datum, error) {
	var position uint64
	high, low, _ := strings.Cut(text, "/")
	for _, half := range []string{high, low} {
		n, err := strconv.ParseUint(half, 16, 32)
		position = position<<32 | n
		if err != nil || len(half) > 8 {
			return Datum{}, t.invalidInput(text)
		}
	}
	return unsignedDatum(position), nil
}

func printFullXID(dst []byte, d Datum) ([]byte, error) {
	return strconv.AppendUint(dst, d.unsigned(), 10), nil
}

func (t *Type) parseFullXID(text string) (Datum, error) {
	switch n := scanCInteger(text, true); {
	case n.overflow:
		return Datum{}, t.outOfRange(text)
	case n.found && isBlank(n.rest):
		return unsignedDatum(n.value), nil
	}
	return Datum{}, t.invalidInput(text)
}

// A stored snapshot is the number of running transactions, and then as xid8s its xmin, its xmax and each of those.
const snapshotHeader = 4

func soundSnapshot(stored []byte) bool {
	return len(stored) >= snapshotHeader && len(stored) == snapshotHeader+8*(2+int(binary.LittleEndian.Uint32(stored)))
}

func appendSnapshot(dst, stored []byte) []byte {
	for i, rest := 0, stored[snapshotHeader:]; len(rest) > 0; i, rest = i+1, rest[8:] {
		if i > 2 {
			dst = append(dst, ',')
		}
		dst = strconv.AppendUint(dst, binary.LittleEndian.Uint64(rest), 10)
		if i < 2 {
			dst = append(dst, ':')
		}
	}
	return dst
}

func (t *Type) parseSnapshot(text string) (Datum, error) {
	parts := strings.Split(text, ":")
	if len(parts) != 3 {
		return Datum{}, t.invalidInput(text)
	}
	if running := strings.TrimSuffix(parts[2], ","); running == "" {
		parts = parts[:2]
	} else {
		parts = append(parts[:2], strings.Split(running, ",")...)
	}
	ids := make([]uint64, len(parts))
	for i, part := range parts {
		var err error
		if ids[i], err = strconv.ParseUint(part, 10, 64); err != nil || i < 2 && uint32(ids[i]) == 0 {
			return Datum{}, t.invalidInput(text)
		}
	}
	running := slices.Compact(ids[2:])
	if !slices.IsSorted(slices.Concat(ids[:1], running, ids[1:2])) || slices.Contains(running, ids[1]) {
		return Datum{}, t.invalidInput(text)
	}
	stored := binary.LittleEndian.AppendUint32(nil, uint32(len(running)))
	for _, id := range ids[:2+len(running)] {
		stored = binary.LittleEndian.AppendUint64(stored, id)
	}
	return Datum{Bytes: stored}, nil
}

package types

import (
	"encoding/binary"
	"math"
	"strconv"

	"github.com/pgsift/pgsift/internal/format/version"
)

// The types in which CREATE STATISTICS keeps its findings.
const (
	distinctCountsOID OID = 3361
	dependenciesOID   OID = 3402
	commonValuesOID   OID = 5017
)

// statisticsPrinter prints pg_ndistinct and pg_dependencies. Each is two words of identification, the number of its
// items, and those: a float8, the number of columns, and their numbers. pg_mcv_list is printed as a bytea.
func (t *Type) statisticsPrinter(s *Style) (Printer, error) {
	if t.OID == commonValuesOID {
		return t.byteaPrinter(s)
	}
	if s.Release != nil && s.Release.Has(version.JSONStatistics) {
		return nil, t.unsupported()
	}
	le, countSize := binary.LittleEndian, 4
	if t.OID == dependenciesOID {
		countSize = 2
	}
	return func(dst []byte, d Datum) ([]byte, error) {
		m := message{rest: d.Bytes}
		m.take(12)
		dst = append(dst, '{')
		for separator := `"`; len(m.rest) > 0; separator = `, "` {
			head := m.take(8 + countSize)
			if m.short {
				break
			}
			figure, columns := math.Float64frombits(le.Uint64(head)), m.take(2*int(le.Uint16(head[8:])))
			for at := 0; at < len(columns); at, separator = at+2, ", " {
				if t.OID == dependenciesOID && at == len(columns)-2 {
					separator = " => "
				}
				dst = strconv.AppendInt(append(dst, separator...), int64(int16(le.Uint16(columns[at:]))), 10)
			}
			dst = append(dst, `": `...)
			if t.OID == dependenciesOID {
				dst = strconv.AppendFloat(dst, figure, 'f', 6, 64)
			} else {
				dst = strconv.AppendInt(dst, int64(int32(figure)), 10)
			}
		}
		if m.short {
			return dst, t.damaged()
		}
		return append(dst, '}'), nil
	}, nil
}

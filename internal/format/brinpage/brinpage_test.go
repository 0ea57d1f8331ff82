package brinpage

import (
	"encoding/binary"
	"testing"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/format/attr"
	"github.com/pgsift/pgsift/internal/format/page"
)

// pageWith returns a regular page whose only line is a tuple.
func pageWith(tuple []byte) *page.Page {
	const start, special = 32, page.Size - SpecialSize
	le, p := binary.LittleEndian, new(page.Page)
	size := copy(p[start:special], tuple)
	le.PutUint16(p[12:], page.HeaderSize+4)
	le.PutUint16(p[16:], special)
	le.PutUint32(p[page.HeaderSize:], uint32(start|int(page.Normal)<<15|size<<17))
	le.PutUint16(p[page.Size-2:], TypeRegular)
	return p
}

// A server leaves a placeholder only if it is interrupted while summarising.
func TestPlaceholder(t *testing.T) {
	p := pageWith([]byte{7, 0, 0, 0, flagPlaceholder | flagEmptyRange | flagNulls | 8, 1, 0, 0})
	if s, err := SummaryAt(p, 1, 7, 1); err != nil || !s.Placeholder {
		t.Errorf("got %+v, %v", s, err)
	}
	if _, err := SummaryAt(p, 1, 8, 1); !sqlstate.Is(err, sqlstate.DataCorrupted) {
		t.Errorf("another range's summary gave %v", err)
	}
}

func FuzzSummary(f *testing.F) {
	f.Add([]byte{0, 0, 0, 0, 8, 0, 0, 0, 5, 'a', 5, 'b'}, uint8(0))
	f.Add([]byte{0, 0, 0, 0, flagNulls | 8, 0x09, 0, 0, 0x32, 0, 0, 0, 3, 0, 0, 0, 0, 'a', 'b', 'c'}, uint8(1))
	f.Add([]byte{0, 0, 0, 0, flagNulls | 8, 0, 0, 0}, uint8(31))
	f.Fuzz(func(t *testing.T, tuple []byte, last uint8) {
		columns := int(last%32) + 1
		s, err := SummaryAt(pageWith(tuple), 1, 0, columns)
		for column := 0; column < columns && err == nil; column++ {
			if all, _ := s.Nulls(column); !all {
				_, err = s.Next(attr.Layout{Length: attr.Varlena, Align: 4})
			}
		}
		if err != nil && !sqlstate.Is(err, sqlstate.DataCorrupted) {
			t.Fatal(err)
		}
	})
}

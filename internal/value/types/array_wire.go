package types

import (
	"encoding/binary"
	"slices"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/format/transam"
	"github.com/pgsift/pgsift/memctx"
)

func (t *Type) arraySender(s *Style) (Printer, error) {
	send, err := t.Element.Sender(s)
	if err != nil {
		return nil, err
	}
	be := binary.BigEndian
	return func(dst []byte, d Datum) ([]byte, error) {
		var r ArrayReader
		if err := r.Open(t, d.Bytes); err != nil {
			return dst, err
		}
		dst = be.AppendUint32(dst, uint32(r.rank))
		dst = be.AppendUint32(dst, uint32(BoolDatum(r.present != nil).Word))
		dst = be.AppendUint32(dst, uint32(t.Element.OID))
		for _, dim := range r.Dimensions() {
			dst = be.AppendUint32(be.AppendUint32(dst, uint32(dim.Length)), uint32(dim.Lower))
		}
		for r.Next() {
			var err error
			if dst, err = appendSized(dst, send, r.Element, s); err != nil {
				return dst, err
			}
		}
		return dst, r.err
	}, nil
}

// checkSentType compares the type that a client gave a nested value. Only built-in OIDs mean the same everywhere.
func (t *Type) checkSentType(sent uint32) error {
	if OID(sent) != t.OID && sent < transam.FirstGenbkiObjectID && t.OID < transam.FirstGenbkiObjectID {
		return sqlstate.Errorf(sqlstate.DatatypeMismatch, "binary data has type %d instead of expected %d (%s)", sent, t.OID, t)
	}
	return nil
}

func (t *Type) receiveArray(binary []byte, typmod int32, s *Style) (Datum, error) {
	m := message{rest: binary}
	rank, flags, sentType := m.word(), m.word(), m.word()
	if m.short || rank > MaxDimensions || flags > 1 {
		return Datum{}, t.invalidBinary()
	}
	if err := t.Element.checkSentType(sentType); err != nil {
		return Datum{}, err
	}
	dims, count := make([]Dimension, rank), min(int(rank), 1)
	for i := range dims {
		dims[i] = Dimension{Length: int32(m.word()), Lower: int32(m.word())}
		count *= int(dims[i].Length)
		if dims[i].Length < 0 || count > len(binary) {
			return Datum{}, t.invalidBinary()
		}
	}
	elements, err := memctx.Grow(s.Pool, []Element(nil), count)
	if err != nil {
		return Datum{}, err
	}
	elements = elements[:count]
	for i := range elements {
		if elements[i], err = m.sized(t.Element, typmod, s); err != nil {
			return Datum{}, err
		}
	}
	switch {
	case !m.whole():
	case !t.isVector():
		return bytesDatum(t.AppendArray(nil, dims, elements, s.Pool))
	case rank == 1 && dims[0].Lower == 0 && !slices.ContainsFunc(elements, func(e Element) bool { return e.Null }):
		return bytesDatum(t.appendShaped(nil, dims, elements, s.Pool))
	}
	return Datum{}, t.invalidBinary()
}

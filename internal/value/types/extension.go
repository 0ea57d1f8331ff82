package types

import (
	"bytes"
	"encoding/binary"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/value/collation"
	"github.com/pgsift/pgsift/internal/value/embedding"
	"github.com/pgsift/pgsift/internal/value/encoding"
	"github.com/pgsift/pgsift/internal/value/hstore"
	"github.com/pgsift/pgsift/internal/value/ltree"
	"github.com/pgsift/pgsift/internal/value/postgis"
)

// extensionForms has the types of the common extensions.
func extensionForms() map[Kind]form {
	return map[Kind]form{
		CIText: {
			printer: verbatimPrinter, parse: (*Type).parseCharacters, wire: asText,
			comparer: (*Type).foldedComparer, keyer: (*Type).foldedKeyer,
		},
		HStore: {
			sound: soundBy(hstore.Sound), printer: printsBytes(hstore.AppendText), parse: parsesBytes(hstore.Parse),
			wire:     wireForm{sendsText(appendHStoreBinary), (*Type).receiveHStore},
			comparer: ordersBytes(hstore.Compare), keyer: keysBytes(hstore.AppendKey),
		},
		LTree: {
			sound: soundBy(ltree.Sound), printer: printsBytes(ltree.AppendText), parse: parsesBytes(ltree.Parse), wire: asVersionedText,
			comparer: ordersBytes(ltree.Compare), keyer: keysBytes(ltree.AppendText),
		},
		LQuery: {
			sound:   soundBy(func(stored []byte) bool { return ltree.LoadQuery(stored) != nil }),
			printer: printsBytes(ltree.AppendQueryText), parse: parsesBytes(ltree.ParseQuery), wire: asVersionedText,
		},
		Vector:       denseForm(denseVector{embedding.Full}),
		HalfVector:   denseForm(denseVector{embedding.Half}),
		SparseVector: {sound: soundBy(soundSparse), printer: printsBytes(appendSparse), wire: wireForm{sender: listOf(0, 4).sender}},
		Spatial: {
			printer: printsBy(func(dst []byte, d Datum) ([]byte, error) { return postgis.AppendText(dst, d.Bytes) }),
			wire:    wireForm{sender: printsBy(func(dst []byte, d Datum) ([]byte, error) { return postgis.AppendEWKB(dst, d.Bytes) })},
		},
	}
}

// foldedComparer lowers both sides under the database's collation, and compares them under the given one.
func (t *Type) foldedComparer(c *collation.Collation) (Comparer, error) {
	compare, err := t.collatedComparer(c)
	if err != nil {
		return nil, err
	}
	fold, err := t.foldedKeyer(c)
	if err != nil {
		return nil, err
	}
	return func(a, b Datum) int {
		if bytes.Equal(a.Bytes, b.Bytes) {
			return 0
		}
		both := fold(make([]byte, 0, len(a.Bytes)+len(b.Bytes)), a)
		middle := len(both)
		both = fold(both, b)
		return compare(Datum{Bytes: both[:middle]}, Datum{Bytes: both[middle:]})
	}, nil
}

func (t *Type) foldedKeyer(c *collation.Collation) (Keyer, error) {
	// Under such a collation, citext's order and its equality disagree.
	if c != nil && !c.Deterministic() {
		return nil, sqlstate.Unsupported(`citext under nondeterministic collation "%s"`, c.Name())
	}
	lower, err := t.Folding.Lowerer()
	return func(dst []byte, d Datum) []byte { return lower(dst, d.Bytes) }, err
}

func appendHStoreBinary(dst, stored []byte, from *encoding.Encoding) (_ []byte, err error) {
	convert := func(dst []byte, d Datum) ([]byte, error) { return from.ToUTF8(dst, d.Bytes) }
	dst = binary.BigEndian.AppendUint32(dst, uint32(hstore.Len(stored)))
	for i := range hstore.Len(stored) {
		pair := hstore.At(stored, i)
		for _, text := range [...][]byte{pair.Key, pair.Value} {
			if dst, err = appendSized(dst, convert, Element{Datum{Bytes: text}, text == nil}, &Style{}); err != nil {
				return dst, err
			}
		}
	}
	return dst, nil
}

func (t *Type) receiveHStore(sent []byte, _ int32, s *Style) (Datum, error) {
	m, text := message{rest: sent}, &Type{OID: TextOID, Name: "text", Kind: Text}
	var pairs []hstore.Pair
	for left := m.word(); left > 0; left-- {
		key, err := m.sized(text, NoModifier, s)
		if err != nil || key.Null {
			return Datum{}, t.invalidBinary()
		}
		value, err := m.sized(text, NoModifier, s)
		if err != nil {
			return Datum{}, err
		}
		pairs = append(pairs, hstore.Pair{Key: key.Bytes, Value: value.Bytes})
	}
	if !m.whole() {
		return Datum{}, t.invalidBinary()
	}
	return Datum{Bytes: hstore.Append(nil, pairs)}, nil
}

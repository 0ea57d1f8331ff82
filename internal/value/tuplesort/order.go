package tuplesort

import (
	"errors"
	"math"

	"github.com/pgsift/pgsift/internal/value/batch"
	"github.com/pgsift/pgsift/internal/value/collation"
	"github.com/pgsift/pgsift/internal/value/spill"
	"github.com/pgsift/pgsift/internal/value/types"
)

// order compares encoded rows. It is immutable.
type order struct {
	codec *spill.Codec
	keys  []sortKey
	// usesLocale is set if any key has a locale.
	usesLocale bool
	// byPrefixAlone is set if rows count as equal whenever their first prefixes are.
	byPrefixAlone bool
}

// sortKey is a Key made ready for use. Its prefixes allow for the direction.
type sortKey struct {
	column   int
	field    spill.Field
	comparer types.Comparer
	scheme   scheme
	// locale is set if the key is text that a library of the host orders.
	locale *collation.Collation
	padded bool
	// flip has every bit set in a descending key.
	flip uint64
	// nullPrefix is the lowest or the highest prefix. A value may have it too.
	nullPrefix uint64
}

func newOrder(columns []*types.Type, keys []Key) (*order, error) {
	if len(keys) == 0 {
		return nil, errors.New("a sort has no keys")
	}
	o := &order{codec: spill.NewCodec(columns), keys: make([]sortKey, len(keys))}
	for i, key := range keys {
		t := columns[key.Column]
		comparer, err := t.Comparer(key.Collation)
		if err != nil {
			return nil, err
		}
		o.keys[i] = sortKey{column: key.Column, field: o.codec.Field(key.Column), comparer: comparer, scheme: schemeOf(t.Kind, key)}
		if kind := t.Kind; o.keys[i].scheme == opaqueScheme && (kind == types.Text || kind == types.Name || kind == types.Bpchar) {
			o.keys[i].locale, o.keys[i].padded, o.usesLocale = key.Collation, kind == types.Bpchar, true
		}
		if key.Descending {
			o.keys[i].flip = math.MaxUint64
		}
		if !key.NullsFirst {
			o.keys[i].nullPrefix = math.MaxUint64
		}
	}
	return o, nil
}

func (o *order) row(at address) []byte {
	return at.bytes(o.codec.Size(at.bytes(o.codec.HeadBytes())))
}

// compare orders two entries that hold prefixes of the first key.
func (o *order) compare(a, b entry) int {
	switch {
	case a.prefix < b.prefix:
		return -1
	case a.prefix > b.prefix:
		return 1
	}
	return o.compareRows(o.undecided(a.prefix), a.row, b.row)
}

// undecided returns the keys on which rows with the same first prefix may differ.
func (o *order) undecided(prefix uint64) []sortKey {
	if o.byPrefixAlone {
		return nil
	}
	if first := &o.keys[0]; prefix != first.nullPrefix && first.exact(prefix) {
		return o.keys[1:]
	}
	return o.keys
}

func (o *order) compareRows(keys []sortKey, a, b address) int {
	if len(keys) == 0 {
		return 0
	}
	x, y := o.row(a), o.row(b)
	for i := range keys {
		key := &keys[i]
		if result := key.compareWith(key.field.Datum(x), key.field.IsNull(x), y); result != 0 {
			return result
		}
	}
	return 0
}

// compareWith orders a value against this key of a row.
func (k *sortKey) compareWith(value types.Datum, null bool, row []byte) int {
	switch otherNull := k.field.IsNull(row); {
	case null && otherNull:
		return 0
	case null || otherNull:
		if null == (k.nullPrefix == 0) {
			return -1
		}
		return 1
	case k.flip != 0:
		return k.comparer(k.field.Datum(row), value)
	}
	return k.comparer(value, k.field.Datum(row))
}

// exact reports whether values that share a prefix are equal.
func (k *sortKey) exact(prefix uint64) bool { return k.scheme.exact(prefix ^ k.flip) }

func (k *sortKey) prefixOf(row []byte) uint64 {
	if k.field.IsNull(row) {
		return k.nullPrefix
	}
	return k.scheme.prefix(k.field.Datum(row)) ^ k.flip
}

// fillPrefixes sets one prefix for each of rows.
func (k *sortKey) fillPrefixes(prefixes []uint64, v *batch.Vector, rows batch.Rows) {
	prefixes = prefixes[:len(rows)]
	if k.scheme == wordScheme && !v.HasNulls() {
		words, flip := v.Words, k.flip^midpoint
		for i, row := range rows {
			prefixes[i] = uint64(words[row]) ^ flip
		}
		return
	}
	for i, row := range rows {
		if v.IsNull(row) {
			prefixes[i] = k.nullPrefix
		} else {
			prefixes[i] = k.scheme.prefix(v.Datum(row)) ^ k.flip
		}
	}
}

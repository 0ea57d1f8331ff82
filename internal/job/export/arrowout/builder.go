package arrowout

import (
	"encoding/binary"
	"math"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/job/export/tabular"
	"github.com/pgsift/pgsift/internal/value/batch"
	"github.com/pgsift/pgsift/internal/value/types"
)

// bitmap is Arrow's, with the lowest bit first.
type bitmap struct {
	bits         []byte
	count, zeros int
}

func (m *bitmap) add(isSet bool) {
	if m.count%8 == 0 {
		m.bits = append(m.bits, 0)
	}
	bit := batch.Bit(isSet)
	m.bits[m.count/8] |= byte(bit) << (m.count % 8)
	m.count, m.zeros = m.count+1, m.zeros+1-bit
}

func (m *bitmap) addOnes(n int) {
	for ; n > 0 && m.count%8 != 0; n-- {
		m.add(true)
	}
	for ; n >= 8; n -= 8 {
		m.bits, m.count = append(m.bits, 0xFF), m.count+8
	}
	for ; n > 0; n-- {
		m.add(true)
	}
}

func (m *bitmap) reset() { *m = bitmap{bits: m.bits[:0]} }

// builder fills one column's buffers, which the stream's writer then takes as they are.
type builder struct {
	*tabular.Column
	style *types.Style
	// valid, values and ends are the scalars': a list's elements, or else the column's own values. flags has a Bool's values.
	valid, flags bitmap
	values, ends []byte
	// width is 0 for the kinds that have ends.
	width     int
	listValid bitmap
	listEnds  []byte
}

var widths = map[tabular.Kind]int{
	tabular.Int16: 2, tabular.Int32: 4, tabular.UInt32: 4, tabular.Float32: 4, tabular.Date: 4, tabular.Int64: 8, tabular.Float64: 8,
	tabular.Time: 8, tabular.Timestamp: 8, tabular.TimestampTZ: 8, tabular.Decimal: 16, tabular.UUID: 16,
}

func newBuilder(c *tabular.Column, style *types.Style) *builder {
	b := &builder{Column: c, style: style, width: widths[c.Kind]}
	b.reset()
	return b
}

var le = binary.LittleEndian

func (b *builder) reset() {
	// One large value must not keep its room.
	if cap(b.values) > 4*BatchBytes {
		b.values = nil
	}
	b.valid.reset()
	b.flags.reset()
	b.listValid.reset()
	b.values, b.ends, b.listEnds = b.values[:0], le.AppendUint32(b.ends[:0], 0), le.AppendUint32(b.listEnds[:0], 0)
}

func (b *builder) size() int { return len(b.values) + len(b.ends) + len(b.listEnds) + b.valid.count/4 }

func (b *builder) add(vector *batch.Vector, rows batch.Rows) error {
	isPlain := b.Kind == tabular.Int64 || b.Kind == tabular.Float64 || b.Kind == tabular.Int32 || b.Kind == tabular.UInt32
	if isPlain && !b.IsList() && !vector.HasNulls() {
		b.addWords(vector.Words, rows)
		return nil
	}
	var value types.Element
	for _, row := range rows {
		add := b.addScalar
		vector.Load(row, &value)
		if b.IsList() {
			add = b.addList
		}
		if err := add(&value); err != nil {
			return err
		}
	}
	if len(b.values) > math.MaxInt32 {
		return sqlstate.Errorf(sqlstate.ProgramLimitExceeded, "a few values of column %q have more than the 2 GB that an Arrow batch holds", b.Name).
			WithHint("Use --format parquet or csv.")
	}
	return nil
}

func (b *builder) addWords(words []int64, rows batch.Rows) {
	b.valid.addOnes(len(rows))
	start := len(b.values)
	// Each word is stored whole, and the next covers what is beyond its width.
	b.values = slices.Grow(b.values, b.width*len(rows)+8)
	room := b.values[start:cap(b.values)]
	for i, row := range rows {
		le.PutUint64(room[i*b.width:], uint64(words[row]))
	}
	b.values = b.values[:start+b.width*len(rows)]
}

func (b *builder) addList(value *types.Element) (err error) {
	b.listValid.add(!value.Null)
	if !value.Null {
		var elements *types.ArrayReader
		if elements, err = b.OpenList(value.Bytes); err != nil {
			return err
		}
		if err = b.reserve(elements.Len()); err != nil {
			return err
		}
		for err == nil && elements.Next() {
			err = b.addScalar(&elements.Element)
		}
		if err == nil {
			err = elements.Err()
		}
	}
	b.listEnds = le.AppendUint32(b.listEnds, uint32(b.valid.count))
	return err
}

// reserve charges for the room that a list's elements take, but for their text.
func (b *builder) reserve(elements int) (err error) {
	const endBytes = 4
	if b.valid.bits, err = b.style.Reserve(b.valid.bits, elements/8); err != nil {
		return err
	}
	switch {
	case b.Kind == tabular.Bool:
		b.flags.bits, err = b.style.Reserve(b.flags.bits, elements/8)
	case b.width == 0:
		b.ends, err = b.style.Reserve(b.ends, endBytes*elements)
	default:
		b.values, err = b.style.Reserve(b.values, b.width*elements)
	}
	return err
}

func (b *builder) addScalar(value *types.Element) (err error) {
	b.valid.add(!value.Null)
	word := value.Word
	switch {
	case b.Kind == tabular.Bool:
		b.flags.add(word != 0 && !value.Null)
		return nil
	case b.width == 0:
		return b.addBytes(value)
	case value.Null:
		b.values = append(b.values, make([]byte, b.width)...)
		return nil
	case b.Kind == tabular.UUID:
		b.values = append(b.values, value.Bytes...)
		return nil
	case b.Kind == tabular.Decimal:
		high, low, err := b.Unscaled(value.Bytes)
		b.values = le.AppendUint64(le.AppendUint64(b.values, low), high)
		return err
	case b.Kind == tabular.Float32:
		word = int64(math.Float32bits(float32(value.Float())))
	case b.Kind >= tabular.Date:
		word, err = b.Moment(word)
	}
	b.values = le.AppendUint64(b.values, uint64(word))[:len(b.values)+b.width]
	return err
}

func (b *builder) addBytes(value *types.Element) (err error) {
	switch {
	case value.Null:
	case b.Kind == tabular.Binary:
		b.values, err = b.style.Append(b.values, value.Bytes)
	default:
		// The printers of bounded types count on spare room.
		if b.values, err = b.style.Reserve(b.values, 0); err == nil {
			b.values, err = b.AppendText(b.values, value.Datum)
		}
	}
	b.ends = le.AppendUint32(b.ends, uint32(len(b.values)))
	return err
}

func newData(t arrow.DataType, valid *bitmap, children []arrow.ArrayData, contents ...[]byte) arrow.ArrayData {
	buffers := []*memory.Buffer{memory.NewBufferBytes(valid.bits)}
	for _, content := range contents {
		buffers = append(buffers, memory.NewBufferBytes(content))
	}
	return array.NewData(t, valid.count, buffers, children, valid.zeros, 0)
}

// data lives until the builder is next used.
func (b *builder) data(t arrow.DataType) arrow.ArrayData {
	switch list, isList := t.(*arrow.ListType); {
	case isList:
		return newData(t, &b.listValid, []arrow.ArrayData{b.data(list.Elem())}, b.listEnds)
	case b.Kind == tabular.Bool:
		return newData(t, &b.valid, nil, b.flags.bits)
	case b.width == 0:
		return newData(t, &b.valid, nil, b.ends, b.values)
	}
	return newData(t, &b.valid, nil, b.values)
}

package spill

import (
	"encoding/binary"
	"math/bits"

	"github.com/pgsift/pgsift/internal/value/batch"
	"github.com/pgsift/pgsift/internal/value/types"
)

const (
	wordBytes = 8
	endBytes  = 4
)

// Codec converts between vectors and rows of bytes. It is immutable.
//
// A row is its words, then the offset at which each variable-length value ends,
// then a bit for each column that is NULL, then the variable-length values.
// So any field can be found at once, and a row gives its own size.
type Codec struct {
	fields []Field
	// words and varying list the columns of each representation.
	words, varying []int
	// Offsets in a row.
	nullsAt, valuesAt int
}

// Field reads one column of an encoded row.
type Field struct {
	// at is the offset of the word, or of the value's end offset.
	at int
	// start is the offset of the first variable-length value, and 0 for the others.
	start   int
	nullAt  int
	nullBit byte
	inWord  bool
}

// NewCodec returns the codec of rows with the given columns.
func NewCodec(columns []*types.Type) *Codec {
	c := &Codec{fields: make([]Field, len(columns))}
	for i, t := range columns {
		if t.Kind.InWord() {
			c.words = append(c.words, i)
		} else {
			c.varying = append(c.varying, i)
		}
	}
	endsAt := len(c.words) * wordBytes
	c.nullsAt = endsAt + len(c.varying)*endBytes
	// A row with no columns still takes a byte, so that it can be counted.
	c.valuesAt = c.nullsAt + max((len(columns)+7)/8, 1)
	for i, column := range c.words {
		c.fields[column] = Field{at: i * wordBytes, inWord: true}
	}
	for i, column := range c.varying {
		c.fields[column].at = endsAt + i*endBytes
	}
	if len(c.varying) > 0 {
		c.fields[c.varying[0]].start = c.valuesAt
	}
	for i := range c.fields {
		c.fields[i].nullAt, c.fields[i].nullBit = c.nullsAt+i/8, 1<<(i%8)
	}
	return c
}

// Field returns the reader of a column.
func (c *Codec) Field(column int) Field { return c.fields[column] }

// HeadBytes returns the length of the part that every row has.
func (c *Codec) HeadBytes() int { return c.valuesAt }

// Size returns the length of the row with which b starts. It reads only the head.
func (c *Codec) Size(b []byte) int {
	if len(c.varying) == 0 {
		return c.valuesAt
	}
	return int(binary.LittleEndian.Uint32(b[c.nullsAt-endBytes:]))
}

// IsNull reports whether the field is NULL.
func (f *Field) IsNull(row []byte) bool { return row[f.nullAt]&f.nullBit != 0 }

// Word returns the value of a field whose Kind lives in a word.
func (f *Field) Word(row []byte) int64 { return int64(binary.LittleEndian.Uint64(row[f.at:])) }

// Bytes returns the value of a field whose Kind does not. It points into row.
func (f *Field) Bytes(row []byte) []byte {
	start, end := f.start, binary.LittleEndian.Uint32(row[f.at:])
	if start == 0 {
		start = int(binary.LittleEndian.Uint32(row[f.at-endBytes:]))
	}
	return row[start:end:end]
}

// Datum returns the value of a field that is not NULL.
func (f *Field) Datum(row []byte) types.Datum {
	if f.inWord {
		return types.Datum{Word: f.Word(row)}
	}
	return types.Datum{Bytes: f.Bytes(row)}
}

// Decode puts rows in the columns' first positions. Bytes point into the rows.
func (c *Codec) Decode(columns []*batch.Vector, rows [][]byte) {
	for _, v := range columns {
		v.Reset()
	}
	for first := 0; first < len(rows); first += tileRows {
		tile := rows[first:min(first+tileRows, len(rows))]
		c.decodeWords(columns, first, tile)
		for _, column := range c.varying {
			field, values := c.fields[column], columns[column].Bytes[first:][:len(tile)]
			for i, row := range tile {
				values[i] = field.Bytes(row)
			}
		}
		for i, row := range tile {
			c.decodeNulls(columns, uint16(first+i), row)
		}
	}
}

func (c *Codec) decodeWords(columns []*batch.Vector, first int, rows [][]byte) {
	words, at := c.words, 0
	into := func(i int) []int64 { return columns[words[i]].Words[first:] }
	for ; len(words) >= 4; words, at = words[4:], at+4*wordBytes {
		decodeFour(rows, at, into(0), into(1), into(2), into(3))
	}
	for i := range words {
		decodeOne(rows, at+i*wordBytes, into(i))
	}
}

func decodeFour(rows [][]byte, at int, a, b, c, d []int64) {
	a, b, c, d = a[:len(rows)], b[:len(rows)], c[:len(rows)], d[:len(rows)]
	for i, row := range rows {
		fields := (*[4 * wordBytes]byte)(row[at : at+4*wordBytes])
		a[i] = int64(binary.LittleEndian.Uint64(fields[:]))
		b[i] = int64(binary.LittleEndian.Uint64(fields[wordBytes:]))
		c[i] = int64(binary.LittleEndian.Uint64(fields[2*wordBytes:]))
		d[i] = int64(binary.LittleEndian.Uint64(fields[3*wordBytes:]))
	}
}

//go:noinline
func decodeOne(rows [][]byte, at int, words []int64) {
	words = words[:len(rows)]
	for i, row := range rows {
		words[i] = int64(binary.LittleEndian.Uint64(row[at : at+wordBytes]))
	}
}

func (c *Codec) decodeNulls(columns []*batch.Vector, position uint16, row []byte) {
	for i, nulls := range row[c.nullsAt:c.valuesAt] {
		for ; nulls != 0; nulls &= nulls - 1 {
			columns[i*8+bits.TrailingZeros8(nulls)].SetNull(position)
		}
	}
}

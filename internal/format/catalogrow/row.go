// Package catalogrow reads the columns of a catalog's tuples by name. The names are
// those of the newest release, whichever release wrote the catalog.
package catalogrow

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"math"
	"math/bits"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/format/attr"
	"github.com/pgsift/pgsift/internal/format/heappage"
	"github.com/pgsift/pgsift/internal/format/version"
)

// Layout: the CATALOG definitions of catalog/pg_*.h.

// Layout is a catalog's columns.
type Layout struct {
	columns []version.Column
	indexes map[string]int
	// starts has the offset of each leading column of fixed length, if none before it is NULL.
	starts []int
}

// NewLayout indexes a catalog's columns, which are in order.
func NewLayout(columns []version.Column) *Layout {
	l := &Layout{columns: columns, indexes: make(map[string]int, len(columns))}
	offset := 0
	for i, c := range columns {
		if c.Length > 0 && len(l.starts) == i {
			l.starts = append(l.starts, c.Aligned(offset))
			offset = l.starts[i] + c.Length
		}
		l.indexes[cmp.Or(version.RenamedColumns[c.Name], c.Name)] = i
	}
	return l
}

// Row is one tuple. It keeps its first error, and gives zero values from then on.
type Row struct {
	layout *Layout
	tuple  heappage.Tuple
	bitmap []byte
	// direct counts the leading columns that lie at the layout's starts.
	direct int
	// values has the columns stepped over so far, with nil for NULL; the next follows offset.
	values [][]byte
	offset int
	err    error
}

// Open points the Row at a tuple, reusing its memory.
func (r *Row) Open(layout *Layout, tuple heappage.Tuple) {
	bitmap, ok := tuple.NullBitmap()
	*r = Row{layout: layout, tuple: tuple, bitmap: bitmap, values: r.values[:0], offset: tuple.DataOffset()}
	if !ok {
		r.err = sqlstate.Corrupt("its header is invalid")
		return
	}
	r.direct = min(len(layout.starts), tuple.Attributes())
	for i, present := range bitmap {
		if present != 0xFF {
			r.direct = min(r.direct, 8*i+bits.TrailingZeros8(^present))
			break
		}
	}
}

// Err returns the first failure since Open.
func (r *Row) Err() error { return r.err }

// Xmin returns the transaction that wrote the row, or 0 if the row is frozen.
func (r *Row) Xmin() uint32 {
	if r.tuple.Infomask()&heappage.XminFrozen == heappage.XminFrozen {
		return 0
	}
	return r.tuple.Xmin()
}

func (r *Row) fail(name, problem string) {
	if r.err == nil {
		r.err = sqlstate.Corrupt("catalog column %s %s", name, problem)
	}
}

// stored returns a column's bytes, or nil for NULL, and its declared length.
func (r *Row) stored(name string) ([]byte, int) {
	index, found := r.layout.indexes[name]
	if !found {
		if value, added := version.AddedColumns[name]; added {
			return value, len(value)
		}
		if derive := version.DerivedColumns[name]; derive != nil {
			value := derive(r.storedBytes)
			return value, len(value)
		}
		// Before PostgreSQL 12, a catalog's OID is in each tuple's header.
		if oid := r.tuple.OID(); name == "oid" && oid != nil {
			return oid, len(oid)
		}
		r.fail(name, "does not exist")
	}
	if index < r.direct && r.err == nil {
		start, length := r.tuple.DataOffset()+r.layout.starts[index], r.layout.columns[index].Length
		if start+length <= len(r.tuple) {
			return r.tuple[start : start+length], length
		}
	}
	for i := len(r.values); i <= index && r.err == nil; i++ {
		if i >= r.tuple.Attributes() || r.bitmap != nil && !attr.Present(r.bitmap, i) {
			r.values = append(r.values, nil)
			continue
		}
		start, end := r.layout.columns[i].Span(r.tuple, r.offset)
		if end > len(r.tuple) {
			r.fail(name, "runs past the end of its tuple")
			break
		}
		r.values, r.offset = append(r.values, r.tuple[start:end]), end
	}
	if r.err != nil {
		return nil, 0
	}
	return r.values[index], r.layout.columns[index].Length
}

func (r *Row) storedBytes(name string) []byte {
	value, _ := r.stored(name)
	return value
}

var zeros [64]byte

func (r *Row) fixed(name string, size int) []byte {
	value, _ := r.stored(name)
	if len(value) != size {
		r.fail(name, "is NULL, or of the wrong size")
		return zeros[:size]
	}
	return value
}

// IsNull reports whether a column is NULL.
func (r *Row) IsNull(name string) bool {
	value, _ := r.stored(name)
	return value == nil
}

// Char returns a "char" column.
func (r *Row) Char(name string) byte { return r.fixed(name, 1)[0] }

// Bool returns a bool column.
func (r *Row) Bool(name string) bool { return r.Char(name) != 0 }

// Int2 returns an int2 column.
func (r *Row) Int2(name string) int { return int(int16(binary.LittleEndian.Uint16(r.fixed(name, 2)))) }

// Count returns a column that is an int2 in some releases and an int4 in others.
func (r *Row) Count(name string) int {
	if value, _ := r.stored(name); len(value) == 2 {
		return r.Int2(name)
	}
	return int(r.Int4(name))
}

// Uint32 returns an oid, regproc or xid column.
func (r *Row) Uint32(name string) uint32 { return binary.LittleEndian.Uint32(r.fixed(name, 4)) }

// Int4 returns an int4 column.
func (r *Row) Int4(name string) int32 { return int32(r.Uint32(name)) }

// Float4 returns a float4 column.
func (r *Row) Float4(name string) float64 { return float64(math.Float32frombits(r.Uint32(name))) }

// Name returns a name column.
func (r *Row) Name(name string) string {
	text, _, _ := bytes.Cut(r.fixed(name, len(zeros)), zeros[:1])
	return string(text)
}

// Varlena returns a variable-length column, opened. Its body is nil for NULL.
// A name reads as text, which some later became.
func (r *Row) Varlena(name string) (attr.Form, []byte) {
	value, length := r.stored(name)
	if value != nil && length == len(zeros) {
		text, _, _ := bytes.Cut(value, zeros[:1])
		return attr.Plain, text
	}
	if value != nil && length != attr.Varlena {
		r.fail(name, "is not of variable length")
	}
	if value == nil || r.err != nil {
		return attr.Plain, nil
	}
	return attr.Open(value)
}

// Inline returns the value of a variable-length column that is never out of line, or nil for NULL.
func (r *Row) Inline(name string) []byte {
	form, body := r.Varlena(name)
	switch form {
	case attr.Compressed:
		body, r.err = attr.DecompressOnHeap(body)
	case attr.External:
		r.fail(name, "is out of line")
		return nil
	default:
	}
	return body
}

// Vector returns an int2vector (size 2) or oidvector (size 4) column.
func (r *Row) Vector(name string, size int) []uint32 {
	const headerSize = 20 // dimensions, data offset, element type, length and lower bound
	body := r.Inline(name)
	if len(body) < headerSize || len(body) != headerSize+size*int(binary.LittleEndian.Uint32(body[12:])) {
		r.fail(name, "is not a vector")
		return nil
	}
	var values []uint32
	for body = body[headerSize:]; len(body) > 0; body = body[size:] {
		var word [4]byte
		copy(word[:size], body)
		values = append(values, binary.LittleEndian.Uint32(word[:]))
	}
	return values
}

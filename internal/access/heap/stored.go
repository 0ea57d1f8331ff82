package heap

import (
	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/format/attr"
	"github.com/pgsift/pgsift/internal/format/heappage"
)

// Stored is the way in which a tuple holds one value.
type Stored struct {
	// Size is 0 for NULL. For a value out of line, it is that of the joined chunks.
	Size int
	// Compression is the method's name, or "".
	Compression          string
	isExternal, isPacked bool
}

// AppendStored describes each of a tuple's values, by its column's number less one.
func (t *Table) AppendStored(dst []Stored, tuple heappage.Tuple) ([]Stored, error) {
	bitmap, ok := tuple.NullBitmap()
	if !ok {
		return nil, errBadHeader
	}
	offset := tuple.DataOffset()
	for i := range t.Columns {
		var s Stored
		var err error
		switch c := &t.Columns[i]; {
		case i >= tuple.Attributes() && c.Missing != nil && c.Length == attr.Varlena:
			return nil, sqlstate.Unsupported("the stored size of a row that is older than its column %q", c.Name)
		case i >= tuple.Attributes() && c.Missing != nil:
			s.Size = c.Length
		case i < tuple.Attributes() && (bitmap == nil || attr.Present(bitmap, i)):
			var start int
			start, offset = c.Span(tuple, offset)
			if offset > len(tuple) {
				return nil, errOverrun
			}
			s.Size = offset - start
			if c.Length == attr.Varlena {
				s, err = storedVarlena(tuple[start:offset])
			}
		}
		if err != nil {
			return nil, err
		}
		dst = append(dst, s)
	}
	return dst, nil
}

func storedVarlena(varlena []byte) (Stored, error) {
	switch form, body := attr.Open(varlena); form {
	case attr.External:
		pointer, err := attr.DecodePointer(body)
		return Stored{Size: pointer.StoredSize, Compression: pointer.Compression(), isExternal: true}, err
	case attr.Compressed:
		return Stored{Size: len(varlena), Compression: attr.CompressionOf(body)}, nil
	default:
		return Stored{Size: len(varlena), isPacked: len(varlena) == len(body)+1}, nil
	}
}

// RowSize returns the size of a row of such values as one datum, in which those out of line are inline.
func (t *Table) RowSize(values []Stored) int {
	const headerSize, varlenaHeaderSize = 23, 4
	header, data := headerSize, 0
	for i, s := range values {
		switch {
		case s.Size == 0:
			header = headerSize + (len(values)+7)/8
		case s.isPacked:
			data += s.Size
		case s.isExternal:
			data = t.Columns[i].Aligned(data) + varlenaHeaderSize + s.Size
		default:
			data = t.Columns[i].Aligned(data) + s.Size
		}
	}
	return (header+7)&^7 + data
}

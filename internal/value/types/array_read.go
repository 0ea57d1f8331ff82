package types

import (
	"bytes"
	"encoding/binary"
	"math"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/memctx"
)

// MaxDimensions is the most dimensions that an array can have.
const MaxDimensions = 6

// After its varlena header an array has three words (the number of dimensions,
// where the elements start if there is a null bitmap, and the element type), then
// the lengths, the lower bounds, the bitmap and the elements. Offsets and
// alignment count the varlena header, even where it was stored as one byte.
const (
	varlenaHeader  = 4
	arrayHeader    = 12
	dimensionSize  = 8
	maxAlign       = 8
	maxArrayLength = 1<<27 - 1
	maxArrayBytes  = 1<<30 - 1
)

var (
	errArrayHeader  = sqlstate.Corrupt("array has an invalid header")
	errArrayElement = sqlstate.Corrupt("array element does not fit in its array")
)

// Element is one element of an array.
type Element struct {
	Datum
	Null bool
}

// Identical reports whether two values of one type are stored alike. Equal ones may not be.
func (e Element) Identical(other Element) bool {
	return e.Null == other.Null && e.Word == other.Word && bytes.Equal(e.Bytes, other.Bytes)
}

// Dimension is the extent of an array along one subscript.
type Dimension struct{ Length, Lower int32 }

// Upper returns the last subscript.
func (d Dimension) Upper() int64 { return int64(d.Lower) + int64(d.Length) - 1 }

// ArrayReader walks an array's elements in stored order, without allocating.
type ArrayReader struct {
	// Element is the current element. It points into the array.
	Element Element

	elementType *Type
	dims        [MaxDimensions]Dimension
	rank, count int
	present     []byte
	data        []byte
	index, at   int
	err         error
}

func alignUp(n, alignment int) int { return (n + alignment - 1) &^ (alignment - 1) }

// Open checks the header of an array of type t, and moves before its first element.
func (r *ArrayReader) Open(t *Type, array []byte) error {
	r.rank, r.count, r.index, r.at, r.present, r.err = 0, 0, 0, 0, nil, nil
	if t.Kind != Array || t.Element == nil {
		return t.unsupported()
	}
	if len(array) < arrayHeader {
		return errArrayHeader
	}
	le := binary.LittleEndian
	rank, dataOffset := int(le.Uint32(array)), int(le.Uint32(array[4:]))
	end := arrayHeader + rank*dimensionSize
	if rank > MaxDimensions || end > len(array) {
		return errArrayHeader
	}
	count := min(rank, 1)
	for i := range rank {
		d := Dimension{
			Length: int32(le.Uint32(array[arrayHeader+4*i:])),
			Lower:  int32(le.Uint32(array[arrayHeader+4*(rank+i):])),
		}
		count *= int(d.Length)
		if d.Length < 0 || count > maxArrayLength || d.Upper() > math.MaxInt32 {
			return errArrayHeader
		}
		r.dims[i] = d
	}
	if dataOffset != 0 {
		start, bitmapEnd := dataOffset-varlenaHeader, end+(count+7)/8
		if start < bitmapEnd || start > len(array) {
			return errArrayHeader
		}
		r.present, end = array[end:bitmapEnd], start
	} else if count > len(array)-end {
		return errArrayHeader
	}
	r.elementType, r.rank, r.count, r.data = t.Element, rank, count, array[end:]
	return nil
}

// CheckRest reads the elements that are left.
func (r *ArrayReader) CheckRest() error {
	// Any bits make an integer, so only the length can be wrong.
	if t := r.elementType; r.present == nil && t.Kind.OrderedByWord() && t.Kind != Enum && t.Length == t.Align && r.count*t.Length <= len(r.data) {
		return nil
	}
	for r.Next() {
	}
	return r.err
}

// AppendWords appends all the elements if they are int4 or int8, there are some, and none is NULL. It reports whether they are.
func (r *ArrayReader) AppendWords(words []int64) ([]int64, bool) {
	t := r.elementType
	if r.present != nil || r.count == 0 || t.Kind != Int4 && t.Kind != Int8 || t.Length != t.Align || r.count*t.Length > len(r.data) {
		return words, false
	}
	for data := r.data[:r.count*t.Length]; len(data) > 0; data = data[t.Length:] {
		if t.Kind == Int4 {
			words = append(words, int64(int32(binary.LittleEndian.Uint32(data))))
		} else {
			words = append(words, int64(binary.LittleEndian.Uint64(data)))
		}
	}
	return words, true
}

// Dimensions returns the array's dimensions, which last until the next Open. An empty array normally has none.
func (r *ArrayReader) Dimensions() []Dimension { return r.dims[:r.rank] }

// Len returns the number of elements, NULLs included.
func (r *ArrayReader) Len() int { return r.count }

// Err returns the damage that ended the walk, if any.
func (r *ArrayReader) Err() error { return r.err }

// Next moves to the next element. When it returns false, check Err.
func (r *ArrayReader) Next() bool {
	if r.index >= r.count || r.err != nil {
		return false
	}
	index := r.index
	r.index++
	r.Element.Null = r.present != nil && r.present[index/8]&(1<<(index%8)) == 0
	if r.Element.Null {
		r.Element.Datum = Datum{}
		return true
	}
	t, rest := r.elementType, r.data[min(r.at, len(r.data)):]
	header, size := 0, t.storedSize()
	if size == 0 {
		header, size = inlineVarlena(rest)
	}
	if size < header || size > len(rest) {
		r.err = errArrayElement
		return false
	}
	r.at = alignUp(r.at+size, t.Align)
	if t.Kind == Text {
		r.Element.Datum = Datum{Bytes: rest[header:size:size]}
		return true
	}
	r.Element.Datum, r.err = t.Load(rest[header:size:size])
	return r.err == nil
}

// inlineVarlena returns the sizes of the header and of the whole varlena that b starts with.
// The whole is smaller than the header if it is compressed, external or cut short.
func inlineVarlena(b []byte) (header, size int) {
	switch {
	case len(b) > 0 && b[0]&1 == 1:
		return 1, int(b[0] >> 1)
	case len(b) >= varlenaHeader && b[0]&3 == 0:
		return varlenaHeader, int(binary.LittleEndian.Uint32(b) >> 2)
	}
	return varlenaHeader, 0
}

// appendTo goes field by field, since to copy a value whole that was just written in parts stalls the processor.
func (e *Element) appendTo(list []Element) []Element {
	list = append(list, Element{})
	last := &list[len(list)-1]
	last.Word, last.Bytes, last.Null = e.Word, e.Bytes, e.Null
	return list
}

// Unpack appends the dimensions and elements of an array of type t. The elements point into it.
func (t *Type) Unpack(array []byte, dims []Dimension, elements []Element) ([]Dimension, []Element, error) {
	return t.ChargedUnpack(array, dims, elements, nil)
}

// ChargedUnpack is Unpack with a charge for a long list.
func (t *Type) ChargedUnpack(array []byte, dims []Dimension, elements []Element, pool *memctx.Pool) ([]Dimension, []Element, error) {
	var r ArrayReader
	if err := r.Open(t, array); err != nil {
		return dims, elements, err
	}
	elements, err := memctx.Grow(pool, elements, r.count)
	if err != nil {
		return dims, elements, err
	}
	for r.Next() {
		elements = r.Element.appendTo(elements)
	}
	return append(dims, r.Dimensions()...), elements, r.err
}

// Subscript returns one element of an array of type t. It is NULL if the
// indexes are out of bounds, or are not as many as the dimensions.
func (t *Type) Subscript(array []byte, indexes []int64) (Element, error) {
	var r ArrayReader
	if err := r.Open(t, array); err != nil || r.rank == 0 || len(indexes) != r.rank {
		return Element{Null: true}, err
	}
	position := int64(0)
	for i, d := range r.Dimensions() {
		if indexes[i] < int64(d.Lower) || indexes[i] > d.Upper() {
			return Element{Null: true}, nil
		}
		position = position*int64(d.Length) + indexes[i] - int64(d.Lower)
	}
	if size := t.Element.storedSize(); size > 0 && r.present == nil {
		r.at, position = int(position)*alignUp(size, t.Element.Align), 0
	}
	for position >= 0 && r.Next() {
		position--
	}
	return r.Element, r.err
}

// ElementsOf decodes an array of t, which need not have an array type of its own.
func (t *Type) ElementsOf(array []byte) ([]Element, error) {
	_, elements, err := t.UnnamedArray().Unpack(array, nil, nil)
	return elements, err
}

// UnnamedArray returns a type by which to read arrays of t.
func (t *Type) UnnamedArray() *Type {
	return &Type{Kind: Array, Length: VarlenaLength, Align: max(t.Align, 4), Element: t}
}

package types

import (
	"encoding/binary"
	"math"
	"slices"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/memctx"
)

var (
	errArrayTooLong      = sqlstate.Errorf(sqlstate.ProgramLimitExceeded, "array size exceeds the maximum allowed (%d)", maxArrayLength)
	errArrayTooLarge     = sqlstate.Errorf(sqlstate.ProgramLimitExceeded, "array size exceeds the maximum allowed (%d)", maxArrayBytes)
	errTooManyDimensions = sqlstate.Errorf(sqlstate.ProgramLimitExceeded, "number of array dimensions exceeds the maximum allowed (%d)", MaxDimensions)
	errUnevenArrays      = sqlstate.Errorf(sqlstate.ArraySubscriptError, "multidimensional arrays must have array expressions with matching dimensions")
)

// ArrayBuilder writes an array as its elements come, so that they are never held in a list.
// Its header is known last, and the elements move up if that is longer than a plain list's.
type ArrayBuilder struct {
	t    *Type
	pool *memctx.Pool
	// The array begins at out[start].
	out          []byte
	start, count int
	// present is the null bitmap. It is empty until there is a NULL.
	present []byte

	// stacked counts the calls of Stack. inner has the dimensions of their arrays, unless those are empty.
	stacked int
	inner   []Dimension
}

// listHeader is the size of the header of an array with one dimension and no NULL.
const listHeader = arrayHeader + dimensionSize

// Start begins an array of type t, which must be an array type, at the end of dst.
func (b *ArrayBuilder) Start(t *Type, dst []byte, pool *memctx.Pool) {
	var header [listHeader]byte
	b.t, b.pool, b.start, b.count, b.stacked = t, pool, len(dst), 0, 0
	dst = append(dst, header[:]...)
	b.out, b.present, b.inner = dst, b.present[:0], b.inner[:0]
}

// Len returns the number of elements so far.
func (b *ArrayBuilder) Len() int { return b.count }

// Add appends a copy of an element.
func (b *ArrayBuilder) Add(e Element) (err error) {
	if b.count == maxArrayLength {
		return errArrayTooLong
	}
	if e.Null || len(b.present) > 0 {
		err = b.mark(!e.Null)
	}
	b.count++
	if e.Null || err != nil {
		return err
	}
	data := b.start + listHeader
	if end := len(b.out) + len(e.Bytes); end-data > maxArrayBytes {
		return errArrayTooLarge
	} else if end > ShortBuffer {
		if b.out, err = memctx.Grow(b.pool, b.out, len(e.Bytes)); err != nil {
			return err
		}
	}
	out := b.t.Element.appendStored(b.out, e.Datum)
	for (len(out)-data)&(b.t.Element.Align-1) != 0 {
		out = append(out, 0)
	}
	b.out = out
	return nil
}

// mark sets the next element's bit. The first time, it sets those of all the earlier ones.
func (b *ArrayBuilder) mark(present bool) (err error) {
	whole, bit := b.count/8, byte(1)<<(b.count%8)
	if b.present, err = memctx.Grow(b.pool, b.present, whole+1-len(b.present)); err != nil {
		return err
	}
	for len(b.present) < whole {
		b.present = append(b.present, math.MaxUint8)
	}
	if len(b.present) == whole {
		b.present = append(b.present, bit-1)
	}
	if present {
		b.present[whole] |= bit
	}
	return nil
}

// AddAll appends copies of elements.
func (b *ArrayBuilder) AddAll(elements []Element) error {
	for _, e := range elements {
		if err := b.Add(e); err != nil {
			return err
		}
	}
	return nil
}

// AddRest appends the elements that a reader has left.
func (b *ArrayBuilder) AddRest(r *ArrayReader) (err error) {
	if b.out, err = memctx.Grow(b.pool, b.out, max(len(r.data)-r.at, 0)); err != nil {
		return err
	}
	// Elements of one size, with no NULL among them, are stored alike in any array.
	left, stride := r.count-r.index, alignUp(b.t.Element.storedSize(), b.t.Element.Align)
	if size := left * stride; size > 0 && r.present == nil && len(b.present) == 0 && r.at+size <= len(r.data) &&
		b.count+left <= maxArrayLength && len(b.out)+size <= maxArrayBytes {
		b.out, b.count, r.index = append(b.out, r.data[r.at:r.at+size]...), b.count+left, r.count
	}
	for r.Next() {
		if err := b.Add(r.Element); err != nil {
			return err
		}
	}
	return r.err
}

// Finish returns dst with the array. The elements must fill the dimensions;
// if there are none, the result is the empty array whatever the dimensions.
func (b *ArrayBuilder) Finish(dims []Dimension) ([]byte, error) {
	if b.count == 0 {
		dims = nil
	}
	return b.finishShaped(dims)
}

// FinishList is Finish for one dimension that counts from 1.
func (b *ArrayBuilder) FinishList() ([]byte, error) {
	return b.Finish([]Dimension{{Length: int32(b.count), Lower: 1}})
}

func (b *ArrayBuilder) finishShaped(dims []Dimension) (_ []byte, err error) {
	out := b.out
	b.out = nil
	if err := checkShape(dims, b.count); err != nil {
		return nil, err
	}
	header, dataOffset := arrayHeader+len(dims)*dimensionSize, 0
	if len(b.present) > 0 {
		dataOffset = alignUp(varlenaHeader+header+len(b.present), maxAlign)
		header = dataOffset - varlenaHeader
	}
	if header != listHeader {
		if out, err = memctx.Grow(b.pool, out, header); err != nil {
			return nil, err
		}
		data := out[b.start+listHeader:]
		out = out[:b.start+header+len(data)]
		copy(out[b.start+header:], data)
		clear(out[b.start:][:header])
	}
	le := binary.LittleEndian
	head := le.AppendUint32(out[:b.start], uint32(len(dims)))
	head = le.AppendUint32(head, uint32(dataOffset))
	head = le.AppendUint32(head, uint32(b.t.Element.OID))
	for _, d := range dims {
		head = le.AppendUint32(head, uint32(d.Length))
	}
	for _, d := range dims {
		head = le.AppendUint32(head, uint32(d.Lower))
	}
	copy(out[len(head):], b.present)
	return out, nil
}

// Stack appends the elements of an array of the same type, as one item of a new first dimension. A NULL counts as empty.
func (b *ArrayBuilder) Stack(array Element) error {
	var r ArrayReader
	if !array.Null {
		if err := r.Open(b.t, array.Bytes); err != nil {
			return err
		}
	}
	if b.stacked == 0 {
		b.inner = append(b.inner, r.Dimensions()...)
	}
	b.stacked++
	switch {
	case r.rank == MaxDimensions && (b.stacked == 1 || len(b.inner) == 0):
		return errTooManyDimensions
	case !slices.Equal(b.inner, r.Dimensions()):
		return errUnevenArrays
	}
	return b.AddRest(&r)
}

// FinishStack is Finish after Stack.
func (b *ArrayBuilder) FinishStack() ([]byte, error) {
	dims := append(make([]Dimension, 0, MaxDimensions), Dimension{Length: int32(b.stacked), Lower: 1})
	return b.Finish(append(dims, b.inner...))
}

// AppendArray appends an array of type t, as an ArrayBuilder would.
func (t *Type) AppendArray(dst []byte, dims []Dimension, elements []Element, pool *memctx.Pool) ([]byte, error) {
	if len(elements) == 0 {
		dims = nil
	}
	return t.appendShaped(dst, dims, elements, pool)
}

func (t *Type) appendShaped(dst []byte, dims []Dimension, elements []Element, pool *memctx.Pool) ([]byte, error) {
	if t.Kind != Array || t.Element == nil {
		return dst, t.unsupported()
	}
	var b ArrayBuilder
	b.Start(t, dst, pool)
	if err := b.AddAll(elements); err != nil {
		return dst, err
	}
	return b.finishShaped(dims)
}

func checkShape(dims []Dimension, elements int) error {
	if len(dims) > MaxDimensions {
		return errTooManyDimensions
	}
	count := min(len(dims), 1)
	for _, d := range dims {
		if d.Upper() >= math.MaxInt32 {
			return sqlstate.Errorf(sqlstate.ProgramLimitExceeded, "array lower bound is too large: %d", d.Lower)
		}
		count = min(count*int(d.Length), maxArrayLength+1)
	}
	if count != elements {
		return sqlstate.Errorf(sqlstate.InternalError, "%d elements do not fill an array of %d", elements, count)
	}
	return nil
}

// AppendSlice appends array[lower:upper]..., whose lower bounds are all 1. An
// omitted bound is math.MinInt64 or math.MaxInt64, and omitted dimensions are taken whole.
func (t *Type) AppendSlice(dst, array []byte, lower, upper []int64, pool *memctx.Pool) ([]byte, error) {
	var r ArrayReader
	if err := r.Open(t, array); err != nil {
		return dst, err
	}
	if len(lower) > r.rank {
		return t.AppendArray(dst, nil, nil, pool)
	}
	var skipped [MaxDimensions]int
	var dims [MaxDimensions]Dimension
	for i, d := range r.Dimensions() {
		first, last := int64(d.Lower), d.Upper()
		if i < len(lower) {
			first, last = max(first, lower[i]), min(last, upper[i])
		}
		if first > last {
			return t.AppendArray(dst, nil, nil, pool)
		}
		skipped[i], dims[i] = int(first-int64(d.Lower)), Dimension{Length: int32(last - first + 1), Lower: 1}
	}
	var kept ArrayBuilder
	kept.Start(t, dst, pool)
	for position := 0; r.Next(); position++ {
		inside := true
		for i, rest := r.rank-1, position; i >= 0 && inside; i-- {
			length := int(r.dims[i].Length)
			offset := rest%length - skipped[i]
			inside, rest = 0 <= offset && offset < int(dims[i].Length), rest/length
		}
		if !inside {
			continue
		}
		if err := kept.Add(r.Element); err != nil {
			return dst, err
		}
	}
	if r.err != nil {
		return dst, r.err
	}
	return kept.Finish(dims[:r.rank])
}

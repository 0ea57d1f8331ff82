package types

import (
	"encoding/binary"
	"math"
	"slices"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
)

var (
	errArrayTooLong      = sqlstate.Errorf(sqlstate.ProgramLimitExceeded, "array size exceeds the maximum allowed (%d)", maxArrayLength)
	errArrayTooLarge     = sqlstate.Errorf(sqlstate.ProgramLimitExceeded, "array size exceeds the maximum allowed (%d)", maxArrayBytes)
	errTooManyDimensions = sqlstate.Errorf(sqlstate.ProgramLimitExceeded, "number of array dimensions exceeds the maximum allowed (%d)", MaxDimensions)
	errUnevenArrays      = sqlstate.Errorf(sqlstate.ArraySubscriptError, "multidimensional arrays must have array expressions with matching dimensions")
)

// AppendArray appends an array of type t. The elements must fill the dimensions;
// if there are none, the result is the empty array whatever the dimensions.
func (t *Type) AppendArray(dst []byte, dims []Dimension, elements []Element) ([]byte, error) {
	if len(elements) == 0 {
		dims = nil
	}
	return t.appendShaped(dst, dims, elements)
}

func (t *Type) appendShaped(dst []byte, dims []Dimension, elements []Element) ([]byte, error) {
	if t.Kind != Array || t.Element == nil {
		return dst, t.unsupported()
	}
	if err := checkShape(dims, len(elements)); err != nil {
		return dst, err
	}
	le := binary.LittleEndian
	start, dataOffset := len(dst), 0
	if slices.ContainsFunc(elements, func(e Element) bool { return e.Null }) {
		dataOffset = alignUp(varlenaHeader+arrayHeader+len(dims)*dimensionSize+(len(elements)+7)/8, maxAlign)
	}
	dst = le.AppendUint32(dst, uint32(len(dims)))
	dst = le.AppendUint32(dst, uint32(dataOffset))
	dst = le.AppendUint32(dst, uint32(t.Element.OID))
	for _, d := range dims {
		dst = le.AppendUint32(dst, uint32(d.Length))
	}
	for _, d := range dims {
		dst = le.AppendUint32(dst, uint32(d.Lower))
	}
	bitmap := len(dst)
	if dataOffset != 0 {
		dst = append(dst, make([]byte, start+dataOffset-varlenaHeader-bitmap)...)
	}
	data := len(dst)
	for i, element := range elements {
		if element.Null {
			continue
		}
		if dataOffset != 0 {
			dst[bitmap+i/8] |= 1 << (i % 8)
		}
		dst = t.Element.appendStored(dst, element.Datum)
		used := len(dst) - data
		if used > maxArrayBytes {
			return dst[:start], errArrayTooLarge
		}
		dst = append(dst, make([]byte, alignUp(used, t.Element.Align)-used)...)
	}
	return dst, nil
}

func checkShape(dims []Dimension, elements int) error {
	switch {
	case len(dims) > MaxDimensions:
		return errTooManyDimensions
	case elements > maxArrayLength:
		return errArrayTooLong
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

// smallArray is the number of elements that temporary lists hold without allocating.
const smallArray = 16

// AppendSlice appends array[lower:upper]..., whose lower bounds are all 1. An
// omitted bound is math.MinInt64 or math.MaxInt64, and omitted dimensions are taken whole.
func (t *Type) AppendSlice(dst, array []byte, lower, upper []int64) ([]byte, error) {
	var r ArrayReader
	if err := r.Open(t, array); err != nil {
		return dst, err
	}
	if len(lower) > r.rank {
		return t.AppendArray(dst, nil, nil)
	}
	var skipped [MaxDimensions]int
	var dims [MaxDimensions]Dimension
	for i, d := range r.Dimensions() {
		first, last := int64(d.Lower), d.Upper()
		if i < len(lower) {
			first, last = max(first, lower[i]), min(last, upper[i])
		}
		if first > last {
			return t.AppendArray(dst, nil, nil)
		}
		skipped[i], dims[i] = int(first-int64(d.Lower)), Dimension{Length: int32(last - first + 1), Lower: 1}
	}
	kept := make([]Element, 0, smallArray)
	for position := 0; r.Next(); position++ {
		inside := true
		for i, rest := r.rank-1, position; i >= 0 && inside; i-- {
			length := int(r.dims[i].Length)
			offset := rest%length - skipped[i]
			inside, rest = 0 <= offset && offset < int(dims[i].Length), rest/length
		}
		if inside {
			kept = append(kept, r.Element)
		}
	}
	if r.err != nil {
		return dst, r.err
	}
	return t.AppendArray(dst, dims[:r.rank], kept)
}

// AppendStacked appends ARRAY[arrays...], which has one dimension more than they do. A NULL counts as empty.
func (t *Type) AppendStacked(dst []byte, arrays []Element) ([]byte, error) {
	dims := append(make([]Dimension, 0, MaxDimensions+1), Dimension{Length: int32(len(arrays)), Lower: 1})
	elements := make([]Element, 0, smallArray)
	anyEmpty := false
	for _, array := range arrays {
		var inner []Dimension
		if !array.Null {
			var err error
			if inner, elements, err = t.Unpack(array.Bytes, make([]Dimension, 0, MaxDimensions), elements); err != nil {
				return dst, err
			}
		}
		switch {
		case len(inner) == 0:
			anyEmpty = true
		case len(dims) == 1:
			if dims = append(dims, inner...); len(dims) > MaxDimensions {
				return dst, errTooManyDimensions
			}
		case !slices.Equal(inner, dims[1:]):
			return dst, errUnevenArrays
		}
	}
	if anyEmpty && len(dims) > 1 {
		return dst, errUnevenArrays
	}
	return t.AppendArray(dst, dims, elements)
}

package types

import (
	"encoding/binary"
	"math"
	"slices"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/memctx"
)

// WithElement returns a new array of type t with one element replaced, as array[indexes] := e does.
// An array of one dimension grows to reach the index, with NULLs between. A NULL array counts as empty.
func (t *Type) WithElement(array Element, indexes []int64, e Element, pool *memctx.Pool) ([]byte, error) {
	var r ArrayReader
	if !array.Null {
		if err := r.Open(t, array.Bytes); err != nil {
			return nil, err
		}
	}
	dims, added, err := reach(r.Dimensions(), indexes)
	if err != nil {
		return nil, err
	}
	position, count := 0, 1
	for i, d := range dims {
		position = position*int(d.Length) + int(indexes[i]-int64(d.Lower))
		count *= int(d.Length)
	}
	var b ArrayBuilder
	b.Start(t, nil, pool)
	for i := range count {
		next := Element{Null: true}
		if i >= added && r.Next() {
			next = r.Element
		}
		if i == position {
			next = e
		}
		if err := b.Add(next); err != nil {
			return nil, err
		}
	}
	if r.err != nil {
		return nil, r.err
	}
	return b.Finish(dims)
}

// reach returns an array's dimensions once they hold some indexes, and how many elements that adds before the first.
func reach(dims []Dimension, indexes []int64) (_ []Dimension, added int, _ error) {
	if len(dims) == 0 {
		var single []Dimension
		for _, index := range indexes {
			single = append(single, Dimension{Length: 1, Lower: int32(index)})
		}
		return single, 0, nil
	}
	if len(dims) != len(indexes) {
		return nil, 0, sqlstate.Errorf(sqlstate.ArraySubscriptError, "wrong number of array subscripts")
	}
	if len(dims) == 1 {
		lower, upper := min(int64(dims[0].Lower), indexes[0]), max(dims[0].Upper(), indexes[0])
		if upper-lower >= maxArrayLength {
			return nil, 0, errArrayTooLong
		}
		return []Dimension{{Length: int32(upper - lower + 1), Lower: int32(lower)}}, int(int64(dims[0].Lower) - lower), nil
	}
	for i, d := range dims {
		if indexes[i] < int64(d.Lower) || indexes[i] > d.Upper() {
			return nil, 0, sqlstate.Errorf(sqlstate.ArraySubscriptError, "array subscript out of range")
		}
	}
	return slices.Clone(dims), 0, nil
}

// SetInPlace is WithElement within the array's own bytes and their capacity, which the caller must own. It changes nothing, and
// reports false, unless the array is a list without NULLs and e either follows its end or replaces an element of a fixed size.
func (t *Type) SetInPlace(array []byte, index int64, e Element) (changed []byte, done bool) {
	var r ArrayReader
	if e.Null || r.Open(t, array) != nil || r.rank != 1 || r.present != nil {
		return nil, false
	}
	d, element := r.dims[0], t.Element
	size := element.storedSize()
	// appendStored writes a word's eight bytes, whatever its size.
	room := max(size, len(e.Bytes)) + 2*maxAlign
	if index == d.Upper()+1 {
		end := len(array) + room
		if end > cap(array) || end > maxArrayBytes || index >= math.MaxInt32 || r.count == maxArrayLength || len(r.data)%element.Align != 0 {
			return nil, false
		}
		array = element.appendStored(array, e.Datum)
		for (len(array)-listHeader)%element.Align != 0 {
			array = append(array, 0)
		}
		binary.LittleEndian.PutUint32(array[arrayHeader:], uint32(d.Length+1))
		return array, true
	}
	at := int(index-int64(d.Lower)) * alignUp(size, element.Align)
	if size == 0 || index < int64(d.Lower) || index > d.Upper() || at+size > len(r.data) {
		return nil, false
	}
	var stored [2 * maxAlign]byte
	copy(r.data[at:at+size], element.appendStored(stored[:0], e.Datum))
	return array, true
}

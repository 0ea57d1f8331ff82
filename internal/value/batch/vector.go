package batch

import (
	"slices"

	"github.com/pgsift/pgsift/internal/value/numeric"
	"github.com/pgsift/pgsift/internal/value/types"
	"github.com/pgsift/pgsift/memctx"
)

// Vector is one column of a batch. It has Words or Bytes, as its Kind requires,
// with Capacity entries. The entry of a NULL is undefined.
type Vector struct {
	Words []int64
	Bytes [][]byte

	// nulls is meaningful only while hasNulls is set, so that Reset is free.
	nulls    []bool
	hasNulls bool
	form     form
	decimals *numeric.Decimals
	numbers  *[]numeric.Number
}

// NewVector returns a vector that lives as long as mem's allocations do.
func NewVector(mem *memctx.Context, kind types.Kind) (*Vector, error) {
	return NewShortVector(mem, kind, Capacity)
}

// NewShortVector is NewVector for batches that use only their first few positions.
func NewShortVector(mem *memctx.Context, kind types.Kind, rows int) (*Vector, error) {
	nulls, err := memctx.Make[bool](mem, rows)
	if err != nil {
		return nil, err
	}
	v := &Vector{nulls: nulls}
	// Slice headers may point into the Go heap, which pool memory must not.
	switch {
	case kind.InWord():
		v.Words, err = memctx.Make[int64](mem, rows)
	case rows == Capacity:
		v.Bytes, err = takeHeaders(mem)
	default:
		v.Bytes = make([][]byte, rows)
	}
	return v, err
}

// Show makes v give what another vector holds now, in that one's memory. To copy it whole would stall on the flags that were just written.
func (v *Vector) Show(other *Vector) {
	v.hasNulls, v.form = other.hasNulls, other.form
	v.Words, v.Bytes, v.nulls = other.Words, other.Bytes, other.nulls
	v.decimals, v.numbers = other.decimals, other.numbers
}

// Reset marks every row as not NULL.
func (v *Vector) Reset() { v.hasNulls, v.form = false, storedOnly }

// HasNulls is false only if no row is NULL.
func (v *Vector) HasNulls() bool { return v.hasNulls }

// IsNull reports whether a row is NULL.
func (v *Vector) IsNull(row uint16) bool { return v.hasNulls && v.nulls[row] }

// SetNull makes a row NULL until the next Reset.
func (v *Vector) SetNull(row uint16) { v.NullFlags()[row] = true }

var noNulls [Capacity]bool

// Nulls returns which rows are NULL, for a loop that must not branch on them. It is not to be written to.
func (v *Vector) Nulls() []bool {
	if v.hasNulls {
		return v.nulls
	}
	return noNulls[:]
}

// NullFlags returns which rows are NULL, for a loop to set them. HasNulls is then true.
func (v *Vector) NullFlags() []bool {
	if !v.hasNulls {
		clear(v.nulls)
		v.hasNulls = true
	}
	return v.nulls
}

// Datum returns the value of a row that is not NULL.
func (v *Vector) Datum(row uint16) types.Datum {
	if v.Words != nil {
		return types.Datum{Word: v.Words[row]}
	}
	return types.Datum{Bytes: v.Bytes[row]}
}

// Set stores a value without copying its bytes.
func (v *Vector) Set(row uint16, d types.Datum) {
	if v.Words != nil {
		v.Words[row] = d.Word
	} else {
		v.Bytes[row] = d.Bytes
	}
}

// Element returns the value of a row, which may be NULL.
func (v *Vector) Element(row uint16) types.Element {
	if v.IsNull(row) {
		return types.Element{Null: true}
	}
	return types.Element{Datum: v.Datum(row)}
}

// Load is Element for a loop that fills a list, where a copy of the result would stall the processor.
func (v *Vector) Load(row uint16, into *types.Element) {
	into.Null = v.IsNull(row)
	switch {
	case into.Null:
		into.Word, into.Bytes = 0, nil
	case v.Words != nil:
		into.Word, into.Bytes = v.Words[row], nil
	default:
		into.Word, into.Bytes = 0, v.Bytes[row]
	}
}

// Store is Set for a value that may be NULL.
func (v *Vector) Store(row uint16, value types.Element) {
	if value.Null {
		v.SetNull(row)
	} else {
		v.Set(row, value.Datum)
	}
}

// Fill stores one value in some rows.
func (v *Vector) Fill(value types.Element, rows Rows) {
	switch {
	case len(rows) == 0:
	case value.Null:
		fillRows(v.NullFlags(), true, rows)
	case v.Words != nil:
		fillRows(v.Words, value.Word, rows)
	default:
		fillRows(v.Bytes, value.Bytes, rows)
	}
}

func fillRows[T bool | int64 | []byte](to []T, value T, rows Rows) {
	for _, row := range rows {
		to[row] = value
	}
}

// CopyRows takes the given rows from another vector of the same Kind, without copying their bytes.
func (v *Vector) CopyRows(from *Vector, rows Rows) {
	if v.Words != nil {
		copyRows(v.Words, from.Words, rows)
	} else {
		copyRows(v.Bytes, from.Bytes, rows)
	}
	v.AddNulls(from, rows)
}

func copyRows[T int64 | []byte](to, from []T, rows Rows) {
	for _, row := range rows {
		to[row] = from[row]
	}
}

// AddNulls makes those of rows NULL that are so in another vector.
func (v *Vector) AddNulls(from *Vector, rows Rows) {
	if !from.hasNulls {
		return
	}
	nulls, theirs := v.NullFlags(), from.nulls
	for _, row := range rows {
		nulls[row] = Bit(nulls[row])|Bit(theirs[row]) != 0
	}
}

// NotNull returns those of rows that are not NULL: rows itself if the vector has
// no NULLs, else a list built in scratch, which may be rows' own memory.
func (v *Vector) NotNull(rows, scratch Rows) Rows {
	if !v.hasNulls {
		return rows
	}
	kept, nulls, n := slices.Grow(scratch[:0], len(rows))[:len(rows)], v.nulls, 0
	for _, row := range rows {
		kept[n] = row
		n += 1 - Bit(nulls[row])
	}
	return kept[:n]
}

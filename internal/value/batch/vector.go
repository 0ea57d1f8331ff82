package batch

import (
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

// Reset marks every row as not NULL.
func (v *Vector) Reset() { v.hasNulls = false }

// HasNulls reports whether SetNull was called since the last Reset.
func (v *Vector) HasNulls() bool { return v.hasNulls }

// IsNull reports whether a row is NULL.
func (v *Vector) IsNull(row uint16) bool { return v.hasNulls && v.nulls[row] }

// SetNull makes a row NULL until the next Reset.
func (v *Vector) SetNull(row uint16) {
	if !v.hasNulls {
		clear(v.nulls)
		v.hasNulls = true
	}
	v.nulls[row] = true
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

// Store is Set for a value that may be NULL.
func (v *Vector) Store(row uint16, value types.Element) {
	if value.Null {
		v.SetNull(row)
	} else {
		v.Set(row, value.Datum)
	}
}

// CopyRows takes the given rows from another vector of the same Kind, without copying their bytes.
func (v *Vector) CopyRows(from *Vector, rows Rows) {
	for _, row := range rows {
		v.Store(row, from.Element(row))
	}
}

// NotNull returns those of rows that are not NULL: rows itself if the vector has
// no NULLs, else a list built in scratch, which may be rows' own memory.
func (v *Vector) NotNull(rows, scratch Rows) Rows {
	if !v.hasNulls {
		return rows
	}
	kept := scratch[:0]
	for _, row := range rows {
		if !v.nulls[row] {
			kept = append(kept, row)
		}
	}
	return kept
}

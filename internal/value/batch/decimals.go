package batch

import (
	"github.com/pgsift/pgsift/internal/value/numeric"
	"github.com/pgsift/pgsift/memctx"
)

// form says how a vector of numerics holds its values.
type form uint8

const (
	storedOnly form = iota
	storedAndDecimals
	decimalsOnly
	// numbersOnly has 128-bit coefficients, each with a scale of its own, as quotients do.
	numbersOnly
)

// NewDecimals returns room for so many rows, which lives as long as mem's allocations do.
func NewDecimals(mem *memctx.Context, rows int) (*numeric.Decimals, error) {
	coefficients, err := memctx.Make[int64](mem, rows)
	return &numeric.Decimals{Coefficients: coefficients}, err
}

// SetDecimals says that all of the batch's rows, but for NULLs, are also in d. That holds until Reset.
func (v *Vector) SetDecimals(d *numeric.Decimals) { v.decimals, v.form = d, storedAndDecimals }

// SetOnlyDecimals is SetDecimals for a vector whose Bytes are left unset. Its readers must know of that.
func (v *Vector) SetOnlyDecimals(d *numeric.Decimals) { v.decimals, v.form = d, decimalsOnly }

// SetOnlyNumbers is SetOnlyDecimals for values that do not fit that form. Each must be Number.IsSmall.
func (v *Vector) SetOnlyNumbers(numbers *[]numeric.Number) { v.numbers, v.form = numbers, numbersOnly }

// Number returns the numeric or the integer of a row that is not NULL, whatever form it is held in.
func (v *Vector) Number(row uint16) numeric.Number {
	switch {
	case v.form == numbersOnly:
		return (*v.numbers)[row]
	case v.form != storedOnly:
		return v.decimals.At(row)
	case v.Words != nil:
		return numeric.Int(v.Words[row])
	}
	return numeric.Load(v.Bytes[row])
}

// HeldDecimals returns nil unless the vector has that form already.
func (v *Vector) HeldDecimals() *numeric.Decimals {
	if v.form == storedOnly || v.form == numbersOnly {
		return nil
	}
	return v.decimals
}

// Decimals returns the numerics or integers of some rows as integers, or nil if they do not fit that form. Unless the
// vector has them so already, they are read into scratch. The rows must not be NULL.
func (v *Vector) Decimals(rows Rows, scratch *numeric.Decimals) *numeric.Decimals {
	if v.form != storedOnly {
		return v.HeldDecimals()
	}
	if v.Words != nil {
		copyRows(scratch.Coefficients, v.Words, rows)
		scratch.Scale = 0
		if !scratch.Measure(rows) {
			return nil
		}
		return scratch
	}
	if len(rows) > 0 {
		scratch.Begin(v.Bytes[rows[0]])
	}
	if !scratch.Read(v.Bytes, rows) {
		return nil
	}
	return scratch
}

// SetBytes fills in some rows' Bytes, in mem, if they were left unset.
func (v *Vector) SetBytes(rows Rows, mem *memctx.Context) error {
	if v.form == numbersOnly {
		return v.storeNumbers(rows, mem)
	}
	if v.form != decimalsOnly {
		return nil
	}
	room, err := mem.Alloc(numeric.MaxDecimalBytes * len(rows))
	if err == nil {
		v.decimals.Store(v.Bytes, rows, room)
	}
	return err
}

// Restore is SetBytes, after which the vector has no other form.
func (v *Vector) Restore(rows Rows, mem *memctx.Context) error {
	err := v.SetBytes(rows, mem)
	v.form = storedOnly
	return err
}

func (v *Vector) storeNumbers(rows Rows, mem *memctx.Context) error {
	room, err := mem.Alloc(numeric.MaxSmallBytes * len(rows))
	for i := 0; i < len(rows) && err == nil; i++ {
		if row := rows[i]; !v.IsNull(row) {
			v.Bytes[row], err = (*v.numbers)[row].AppendStored(room[:0])
			room = room[len(v.Bytes[row]):]
		}
	}
	return err
}

// StoreDecimals is SetDecimals for a vector whose Bytes are made from d, in mem.
func (v *Vector) StoreDecimals(d *numeric.Decimals, rows Rows, mem *memctx.Context) error {
	v.SetOnlyDecimals(d)
	err := v.SetBytes(rows, mem)
	v.form = storedAndDecimals
	return err
}

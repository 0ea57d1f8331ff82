// Package embedding implements the arithmetic of pgvector's dense vectors.
//
// pgvector lets its compiler choose the order in which floats are added, so the last digit of a distance
// depends on the server's build. The order here is that of GCC's code for x86-64 with AVX and FMA.
package embedding

import (
	"encoding/binary"
	"math"
	"slices"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
)

// Width is the size of a vector's floats.
type Width int

// The widths of vector and halfvec.
const (
	Full Width = 4
	Half Width = 2
)

// A stored vector is two bytes of length, two unused ones, and the floats.
const (
	HeaderSize = 4
	MaxLength  = 16000
)

// Len returns the number of a stored vector's dimensions.
func Len(stored []byte) int { return int(binary.LittleEndian.Uint16(stored)) }

// At returns one of a stored vector's floats.
func (w Width) At(stored []byte, i int) float32 {
	if w == Full {
		return math.Float32frombits(binary.LittleEndian.Uint32(stored[HeaderSize+4*i:]))
	}
	// A half has a sign, five bits of exponent and ten of mantissa. pgvector stores no infinity and no NaN.
	half := uint32(binary.LittleEndian.Uint16(stored[HeaderSize+2*i:]))
	return math.Float32frombits(half>>15<<31|half&0x7FFF<<13) * 0x1p112
}

// Load replaces a list's floats by a stored vector's.
func (w Width) Load(list []float32, stored []byte) []float32 {
	list = slices.Grow(list[:0], Len(stored))[:Len(stored)]
	if w == Half {
		for i := range list {
			list[i] = Half.At(stored, i)
		}
		return list
	}
	floats := stored[HeaderSize:]
	for i := range list {
		list[i], floats = math.Float32frombits(binary.LittleEndian.Uint32(floats)), floats[4:]
	}
	return list
}

// Round returns the nearest float of the width, which may be infinite.
func (w Width) Round(f float32) float32 {
	const mantissaBits, leastExponent, greatest = 11, -13, 65504
	if w == Full {
		return f
	}
	_, exponent := math.Frexp(float64(f))
	step := math.Ldexp(1, max(exponent, leastExponent)-mantissaBits)
	rounded := math.RoundToEven(float64(f)/step) * step
	if math.Abs(rounded) > greatest {
		return float32(math.Copysign(math.Inf(1), rounded))
	}
	return float32(rounded)
}

// Name returns the type's name.
func (w Width) Name() string {
	if w == Half {
		return "halfvec"
	}
	return "vector"
}

// AppendStored checks and rounds some floats.
func (w Width) AppendStored(dst []byte, list []float32) ([]byte, error) {
	switch {
	case len(list) == 0:
		return dst, sqlstate.Errorf(sqlstate.DataException, "%s must have at least 1 dimension", w.Name())
	case len(list) > MaxLength:
		return dst, sqlstate.Errorf(sqlstate.ProgramLimitExceeded, "%s cannot have more than %d dimensions", w.Name(), MaxLength)
	}
	le := binary.LittleEndian
	dst = le.AppendUint32(dst, uint32(len(list)))
	for _, f := range list {
		rounded := w.Round(f)
		switch {
		case f != f || isInf(f):
			return dst, sqlstate.Errorf(sqlstate.DataException, "NaN and infinite values are not allowed in %s", w.Name())
		case isInf(rounded):
			return dst, sqlstate.Errorf(sqlstate.NumericValueOutOfRange, `"%g" is out of range for type %s`, f, w.Name())
		case w == Full:
			dst = le.AppendUint32(dst, math.Float32bits(f))
		default:
			bits := math.Float32bits(rounded * 0x1p-112)
			dst = le.AppendUint16(dst, uint16(bits>>31<<15|bits>>13&0x7FFF))
		}
	}
	return dst, nil
}

func isInf(f float32) bool { return f > math.MaxFloat32 || f < -math.MaxFloat32 }

package builtin

import (
	"math"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/value/numeric"
)

func (r *registry) addNumberCasts() {
	for _, w := range integerWidths {
		for _, from := range integerWidths {
			switch {
			case from.bits < w.bits:
				r.add(w.name+"("+from.name+")", copyWords)
			case from.bits > w.bits:
				r.add(w.name+"("+from.name+")", fn1(w.narrow))
			}
		}
		r.add(w.name+"(float4)", fn1(w.fromFloat))
		r.add(w.name+"(float8)", fn1(w.fromFloat))
		r.add(w.name+"(numeric)", fn1(w.fromNumeric))
		r.add(w.name+"(bytea)", fn1(w.fromBigEndian))
		one := "(" + w.name + ")"
		r.add("bytea"+one, build1(w.appendBigEndian))
		r.add("float4"+one, total1(func(v int64) int64 { return floatWord(float64(float32(v))) }))
		r.add("float8"+one, total1(func(v int64) int64 { return floatWord(float64(v)) }))
		r.add("numeric"+one, withArithmetic(
			build1(func(dst []byte, v int64) ([]byte, error) { return numeric.AppendInt(dst, v), nil }),
			func(v, _ numeric.Number) (numeric.Number, error) { return v, nil }).exactly(ExactSame))
	}
	r.add("float8(float4)", copyWords)
	r.add("float4(float8)", fn1(narrowFloat))
	r.add("float4(numeric)", fn1(func(stored []byte) (float64, error) { return numeric.Float(stored, 32) }))
	r.add("float8(numeric)", fn1(func(stored []byte) (float64, error) { return numeric.Float(stored, 64) }))
	r.add("numeric(float4)", floatToNumeric(32))
	r.add("numeric(float8)", floatToNumeric(64))
	r.add("numeric(numeric,int4)", build2(func(dst, stored []byte, typmod int64) ([]byte, error) {
		n, err := numeric.Load(stored).Fit(int32(typmod))
		return appendNumber(dst, n, err)
	}))

	r.add("bool(int4)", total1(func(v int64) bool { return v != 0 }))
	r.add("int4(bool)", copyWords)
	r.add("int8(oid)", copyWords)
	r.add("oid(int8)", fn1(func(v int64) (int64, error) {
		if v < 0 || v > math.MaxUint32 {
			return 0, sqlstate.Errorf(sqlstate.NumericValueOutOfRange, "OID out of range")
		}
		return v, nil
	}))
	// "char" is unsigned everywhere but in these two casts.
	r.add("int4(char)", total1(func(v int64) int64 { return int64(int8(v)) }))
	r.add("char(int4)", fn1(func(v int64) (int64, error) {
		if v < math.MinInt8 || v > math.MaxInt8 {
			return 0, sqlstate.Errorf(sqlstate.NumericValueOutOfRange, `"char" out of range`)
		}
		return int64(uint8(v)), nil
	}))
}

func (w *integerWidth) fromFloat(x float64) (int64, error) {
	x = math.RoundToEven(x)
	if lowest := float64(w.lowest()); x >= lowest && x < -lowest {
		return int64(x), nil
	}
	return 0, w.outOfRange
}

func (w *integerWidth) fromNumeric(stored []byte) (int64, error) {
	n := numeric.Load(stored)
	switch v, ok := n.Int64(); {
	case ok:
		return w.narrow(v)
	case n.IsNaN():
		return 0, sqlstate.Errorf(sqlstate.FeatureNotSupported, "cannot convert NaN to %s", w.sqlName)
	case !n.IsFinite():
		return 0, sqlstate.Errorf(sqlstate.FeatureNotSupported, "cannot convert infinity to %s", w.sqlName)
	}
	return 0, w.outOfRange
}

func (w *integerWidth) fromBigEndian(data []byte) (int64, error) {
	if 8*len(data) > int(w.bits) {
		return 0, w.outOfRange
	}
	var v int64
	for _, b := range data {
		v = v<<8 | int64(b)
	}
	return w.wrap(v), nil
}

func (w *integerWidth) appendBigEndian(dst []byte, v int64) ([]byte, error) {
	for shift := int(w.bits) - 8; shift >= 0; shift -= 8 {
		dst = append(dst, byte(v>>shift))
	}
	return dst, nil
}

func narrowFloat(x float64) (float64, error) {
	narrowed := float64(float32(x))
	switch {
	case infinite(narrowed) && !infinite(x):
		return 0, errFloatOverflow
	case narrowed == 0 && x != 0:
		return 0, errFloatUnderflow
	}
	return narrowed, nil
}

func floatToNumeric(bitSize int) Function {
	return build1(func(dst []byte, x float64) ([]byte, error) {
		n, err := numeric.FromFloat(x, bitSize)
		return appendNumber(dst, n, err)
	})
}

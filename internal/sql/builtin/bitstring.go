package builtin

import (
	"bytes"
	"math"
	"math/bits"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/value/batch"
	"github.com/pgsift/pgsift/internal/value/bitstring"
)

func (r *registry) addBitStrings() {
	for name, fold := range map[string]wordFold{"and": foldAnd, "or": foldOr, "xor": foldXor} {
		r.add("bit"+name+"(bit,bit)", build2(func(dst, a, b []byte) ([]byte, error) {
			if bitstring.Len(a) != bitstring.Len(b) {
				return nil, sqlstate.Errorf(sqlstate.StringDataLengthMismatch, "cannot %s bit strings of different sizes", name)
			}
			return bitstring.Append(dst, bitstring.Len(a), func(i int) byte {
				return byte(fold.combine(int64(bitstring.At(a, i)), int64(bitstring.At(b, i))))
			}), nil
		}))
	}
	r.add("bitnot(bit)", build1(func(dst, a []byte) ([]byte, error) {
		return bitstring.Append(dst, bitstring.Len(a), func(i int) byte { return bitstring.At(a, i) ^ 1 }), nil
	}))
	r.add("bitshiftleft(bit,int4)", build2(func(dst, a []byte, n int64) ([]byte, error) { return appendBits(dst, a, int(n), bitstring.Len(a)) }))
	r.add("bitshiftright(bit,int4)", build2(func(dst, a []byte, n int64) ([]byte, error) { return appendBits(dst, a, -int(n), bitstring.Len(a)) }))
	r.add("bitcat(varbit,varbit)", build2(func(dst, a, b []byte) ([]byte, error) {
		if bitstring.Len(a)+bitstring.Len(b) > math.MaxInt32-7 {
			return nil, errValueTooLarge
		}
		return bitstring.Append(dst, bitstring.Len(a)+bitstring.Len(b), func(i int) byte {
			return bitstring.At(a, i) | bitstring.At(b, i-bitstring.Len(a))
		}), nil
	}))
	r.add("substring(bit,int4,int4)", build3(appendBitSubstring))
	r.add("substring(bit,int4)", build2(func(dst, a []byte, from int64) ([]byte, error) {
		return appendBitSubstring(dst, a, from, math.MaxUint32)
	}))

	r.add("length(bit)", counted(bitstring.Len))
	r.add("bit_length(bit)", counted(bitstring.Len))
	r.add("octet_length(bit)", counted(func(a []byte) int { return len(bitstring.Bytes(a)) }))
	r.add("bit_count(bit)", counted(func(a []byte) (n int) {
		for _, b := range bitstring.Bytes(a) {
			n += bits.OnesCount8(b)
		}
		return n
	}))
	r.add("get_bit(bit,int4)", fn2(func(a []byte, i int64) (int64, error) { return int64(bitstring.At(a, int(i))), checkBitIndex(a, i) }))
	r.add("set_bit(bit,int4,int4)", build3(appendWithBit))
	r.add("position(bit,bit)", ReadsNames(total2(bitPosition)))
	overlay := Function{Prepare: func(*Site) (Kernel, error) { return BuildRows(appendBitOverlay), nil }}
	r.add("overlay(bit,bit,int4)", overlay)
	r.add("overlay(bit,bit,int4,int4)", overlay)
	r.add("bit(bit,int4,bool)", fittedBits(false))
	r.add("varbit(varbit,int4,bool)", fittedBits(true))
	r.addBitCasts("int4", "integer", 32)
	r.addBitCasts("int8", "bigint", 64)
}

func checkBitIndex(stored []byte, i int64) error {
	if i < 0 || int(i) >= bitstring.Len(stored) {
		return sqlstate.Errorf(sqlstate.ArraySubscriptError, "bit index %d out of valid range (0..%d)", i, bitstring.Len(stored)-1)
	}
	return nil
}

func appendWithBit(dst, stored []byte, at, bit int64) ([]byte, error) {
	if err := checkBitIndex(stored, at); err != nil {
		return nil, err
	}
	if bit != 0 && bit != 1 {
		return nil, sqlstate.Errorf(sqlstate.InvalidParameterValue, "new bit must be 0 or 1")
	}
	return bitstring.Append(dst, bitstring.Len(stored), func(i int) byte {
		if i == int(at) {
			return byte(bit)
		}
		return bitstring.At(stored, i)
	}), nil
}

// bitPosition finds nothing in an empty string, not even another.
func bitPosition(whole, part []byte) int64 {
	if bitstring.Len(whole) == 0 {
		return 0
	}
	return int64(bytes.Index(bitstring.AppendText(nil, whole), bitstring.AppendText(nil, part)) + 1)
}

func appendBitOverlay(dst []byte, args []*batch.Vector, row uint16) ([]byte, error) {
	whole, part, from := args[0].Bytes[row], args[1].Bytes[row], int(args[2].Words[row])
	replaced := bitstring.Len(part)
	if len(args) > 3 {
		replaced = int(args[3].Words[row])
	}
	switch {
	case from < 1:
		return nil, sqlstate.Errorf(sqlstate.SubstringError, "negative substring length not allowed")
	case from+replaced > math.MaxInt32:
		return nil, sqlstate.Errorf(sqlstate.NumericValueOutOfRange, "integer out of range")
	}
	head, resumed := min(from-1, bitstring.Len(whole)), max(from+replaced-1, 0)
	tailAt := head + bitstring.Len(part)
	return bitstring.Append(dst, tailAt+max(bitstring.Len(whole)-resumed, 0), func(i int) byte {
		switch {
		case i < head:
			return bitstring.At(whole, i)
		case i < tailAt:
			return bitstring.At(part, i-head)
		}
		return bitstring.At(whole, resumed+i-tailAt)
	}), nil
}

// appendBits appends n bits from a position on, with zeros for those beyond either end.
func appendBits(dst, stored []byte, from, n int) ([]byte, error) {
	return bitstring.Append(dst, n, func(i int) byte { return bitstring.At(stored, from+i) }), nil
}

func appendBitSubstring(dst, stored []byte, from, count int64) ([]byte, error) {
	if count < 0 {
		return nil, sqlstate.Errorf(sqlstate.SubstringError, "negative substring length not allowed")
	}
	start := max(int(from)-1, 0)
	return appendBits(dst, stored, start, max(min(int(from+count)-1, bitstring.Len(stored))-start, 0))
}

// fittedBits applies a declared length. Only an explicit cast may cut or pad.
func fittedBits(varying bool) Function {
	return withCharset(func(cs charset) Function {
		return build3(func(dst, stored []byte, declared int64, explicit bool) ([]byte, error) {
			err := bitstring.CheckLength(stored, int32(declared), varying)
			switch {
			case err == nil:
				return append(dst, stored...), nil
			case !explicit:
				return nil, err
			}
			if dst, err = reserve(dst, declared/8, cs.style); err != nil {
				return nil, err
			}
			return appendBits(dst, stored, 0, int(declared))
		})
	})
}

func (r *registry) addBitCasts(integer, sqlName string, width int) {
	r.add("bit("+integer+",int4)", withCharset(func(cs charset) Function {
		return build2(func(dst []byte, v, declared int64) ([]byte, error) {
			n := max(int(declared), 1)
			dst, err := reserve(dst, declared/8, cs.style)
			if err != nil {
				return nil, err
			}
			return bitstring.Append(dst, n, func(i int) byte { return byte(v >> (n - 1 - i) & 1) }), nil
		})
	}))
	r.add(integer+"(bit)", fn1(func(stored []byte) (v int64, err error) {
		if bitstring.Len(stored) > width {
			return 0, sqlstate.Errorf(sqlstate.NumericValueOutOfRange, "%s out of range", sqlName)
		}
		for i := range bitstring.Len(stored) {
			v = v<<1 | int64(bitstring.At(stored, i))
		}
		return v << (64 - width) >> (64 - width), nil
	}))
}

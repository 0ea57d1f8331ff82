package builtin

import (
	"math/bits"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/format/hashany"
)

func (r *registry) addByteAccess() {
	r.add("get_byte(bytea,int4)", fn2(func(data []byte, at int64) (int64, error) {
		if err := checkByteaIndex(at, len(data)); err != nil {
			return 0, err
		}
		return int64(data[at]), nil
	}))
	r.add("get_bit(bytea,int8)", fn2(func(data []byte, at int64) (int64, error) {
		if err := checkByteaIndex(at, 8*len(data)); err != nil {
			return 0, err
		}
		return int64(data[at/8] >> (at % 8) & 1), nil
	}))
	r.add("set_byte(bytea,int4,int4)", build3(func(dst, data []byte, at, value int64) ([]byte, error) {
		if err := checkByteaIndex(at, len(data)); err != nil {
			return nil, err
		}
		return appendWithByte(dst, data, at, byte(value)), nil
	}))
	r.add("set_bit(bytea,int8,int4)", build3(func(dst, data []byte, at, value int64) ([]byte, error) {
		if err := checkByteaIndex(at, 8*len(data)); err != nil {
			return nil, err
		}
		if value != 0 && value != 1 {
			return nil, sqlstate.Errorf(sqlstate.InvalidParameterValue, "new bit must be 0 or 1")
		}
		return appendWithByte(dst, data, at/8, data[at/8]&^(1<<(at%8))|byte(value)<<(at%8)), nil
	}))
	r.add("bit_count(bytea)", total1(func(data []byte) (count int64) {
		for _, b := range data {
			count += int64(bits.OnesCount8(b))
		}
		return count
	}))
	r.add("hashtext(text)", byBytes(total1(func(text []byte) int64 { return int64(int32(hashany.Sum(text))) })))
	r.add("hashtextextended(text,int8)", byBytes(total2(func(text []byte, seed int64) int64 { return int64(hashany.SeededSum(text, uint64(seed))) })))
}

// byBytes refuses a collation under which different bytes may be equal.
func byBytes(f Function) Function {
	return withSite(func(site *Site) (Function, error) {
		if site.Collation == nil || !site.Collation.Deterministic() {
			return f, sqlstate.Unsupported("hashing text under a nondeterministic or ambiguous collation")
		}
		return f, nil
	})
}

func checkByteaIndex(at int64, length int) error {
	if at < 0 || at >= int64(length) {
		return sqlstate.Errorf(sqlstate.ArraySubscriptError, "index %d out of valid range, 0..%d", at, length-1)
	}
	return nil
}

func appendWithByte(dst, data []byte, at int64, b byte) []byte {
	return append(append(append(dst, data[:at]...), b), data[at+1:]...)
}

package numeric

import (
	"bytes"
	"encoding/binary"
	"math/rand/v2"
	"testing"
)

// storedAt returns a stored value of some scale, which is damaged one time in so many.
func storedAt(random *rand.Rand, scale, damageEvery int) []byte {
	coefficient := random.Int64() >> random.IntN(64) / int64(powersOfTen[random.IntN(9)].low) * int64(powersOfTen[random.IntN(2)*random.IntN(5)].low) >> 2
	stored, _ := Decimal(coefficient*int64(1-2*random.IntN(2)), int32(scale)).AppendStored(nil)
	if random.IntN(damageEvery) > 0 {
		return stored
	}
	at := random.IntN(len(stored)/2) * 2
	switch random.IntN(4) {
	case 0:
		return stored[:random.IntN(len(stored))]
	case 1:
		binary.LittleEndian.PutUint16(stored[at:], uint16(random.IntN(3)*base/2))
	default:
		stored[at+random.IntN(2)] ^= 1 << random.IntN(8)
	}
	return stored
}

func TestShortBlocksAgreeWithCheckAndLoad(t *testing.T) {
	random, decoded := rand.New(rand.NewPCG(1, 2)), 0
	for range 20000 {
		var words [ShortBlock]int64
		var sizes [ShortBlock]uint64
		scale, values := random.IntN(14), make([][]byte, random.IntN(ShortBlock+1))
		for i := range values {
			values[i] = storedAt(random, scale, 3)
			stored := append(binary.LittleEndian.AppendUint64(nil, random.Uint64()), values[i]...)
			words[i], sizes[i] = int64(binary.LittleEndian.Uint64(stored[len(stored)-8:])), uint64(len(values[i]))
		}
		twin, wanted := words, (1<<len(values)-1)&(random.Uint64()|random.Uint64())
		left, magnitudes := shortScales[scale].decode(&words, &sizes, wanted)
		if twinLeft, twinMagnitudes := decodePortable(&shortScales[scale], &twin, &sizes, wanted); left != twinLeft || magnitudes != twinMagnitudes {
			t.Fatalf("%x at scale %d leave %x with magnitudes %x, but in Go %x with %x", values, scale, left, magnitudes, twinLeft, twinMagnitudes)
		}
		for i, value := range values {
			if (wanted&^left)>>i&1 == 0 {
				continue
			}
			decoded++
			coefficient, ownScale, _ := Load(value).Parts()
			if err := Check(value); err != nil || int(ownScale) != scale || words[i] != coefficient || twin[i] != words[i] {
				t.Fatalf("%x at scale %d gives %d and %d, want %d (%v)", value, scale, words[i], twin[i], coefficient, err)
			}
		}
	}
	if decoded < 100_000 {
		t.Errorf("only %d values were decoded", decoded)
	}
}

func TestDecimalsAgreeWithNumbers(t *testing.T) {
	random, rows, computed := rand.New(rand.NewPCG(3, 4)), []uint16{0, 2, 3}, 0
	column := func() (*Decimals, [][]byte) {
		d, stored := &Decimals{Coefficients: make([]int64, 4), Scale: random.IntN(20)}, make([][]byte, 4)
		for _, row := range rows {
			stored[row] = storedAt(random, d.Scale, 1<<30)
		}
		if !d.Read(stored, rows) {
			return nil, nil
		}
		return d, stored
	}
	for range 20000 {
		a, first := column()
		b, second := column()
		if a == nil || b == nil {
			continue
		}
		result, got := &Decimals{Coefficients: make([]int64, 4)}, make([][]byte, 4)
		for _, c := range []struct {
			whole func() bool
			each  func(a, b Number) Number
		}{
			{func() bool { return result.Sum(a, b, 1, rows) }, Number.Add},
			{func() bool { return result.Sum(a, b, -1, rows) }, Number.Sub},
			{func() bool { return result.Product(a, b, rows) }, Number.Mul},
		} {
			if !c.whole() {
				continue
			}
			computed++
			result.Store(got, rows, make([]byte, MaxDecimalBytes*len(rows)))
			for _, row := range rows {
				if want, _ := c.each(Load(first[row]), Load(second[row])).AppendStored(nil); !bytes.Equal(got[row], want) || Check(want) != nil {
					t.Fatalf("%x and %x give %x, want %x", first[row], second[row], got[row], want)
				}
			}
		}
	}
	if computed < 10_000 {
		t.Errorf("only %d columns were computed", computed)
	}
}

func TestDoublesAgreeWithLongFloats(t *testing.T) {
	const bits, scale = 256, 28
	random := rand.New(rand.NewPCG(5, 6))
	for range 3000 {
		n := Decimal(1+random.Int64N(int64(powersOfTen[1+random.IntN(14)].low)), random.Int32N(16))
		exponent := Decimal(random.Int64N(2*maxDoubleExponent*1e9)-maxDoubleExponent*1e9, 9+random.Int32N(6))
		x, _ := n.double()
		y, _ := exponent.double()
		ln, exp := lnReal(n.real(bits)), expReal(exponent.real(bits))
		for name, got := range map[string]double{"ln": x.ln(), "exp": y.exp()} {
			want := ln
			if name == "exp" {
				want = exp
			}
			difference := newReal(bits).Sub(want, newReal(bits).SetFloat64(got.high))
			miss, _ := difference.Sub(difference, newReal(bits).SetFloat64(got.low)).Abs(difference).Float64()
			if miss > 1e-29*max(got.high, -got.high, 1) {
				t.Fatalf("%s of %v or %v is out by %g", name, x, y, miss)
			}
			if rounded, certain := got.round(random.IntN(scale)); certain && rounded.Sub(nearReal(want, rounded.Scale())).Sign() != 0 {
				t.Fatalf("%s of %v or %v rounds wrongly at scale %d", name, x, y, rounded.Scale())
			}
		}
	}
}

package numeric

import (
	"bytes"
	"encoding/binary"
	"encoding/hex"
	"fmt"
	"math/big"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/pgtest"
)

var literals = strings.Split(`0|-0|-0.00|0e10|0e-3|1|+1| 1 |	1.50|.5|5.|-.5e1|1.e2|1E+2|1e-2|00012.3400|9999|10000|0.0001|0.00001|99.995|-99.994|`+
	`9223372036854775807|-9223372036854775808|9223372036854775808|0.9223372036854775807|123456789012345678901234567890.0123456789|`+
	`1e255|1e256|1e-63|1e-64|1e131071|1e131072|1e-16383|1e-16384|0e-16384|5e-20000|0e1073741823|0e1073741824|1e99999999999999999999|1e9999999999x|`+
	`NaN|nan |-NaN|+nan|inf|-Inf|+INFINITY|infin|infinityx|1_000|1_0.0_1e1_0|_1|1_|1__0|1_.0|1._0|1e_1|`+
	`0x1F|-0XfF|0x_1|0x1_|0x__1|0x|0o17|0o8|0b101|0b2|0x1.5|0xFFFFFFFFFFFFFFFFFF|0x1e5||.|-|e5|.e5|1e|1e+|1e 5|1 2|1.2.3|--1|- 1|１`, "|")

// TestParseAgainstServer compares the text, and the very bytes that a table holds.
func TestParseAgainstServer(t *testing.T) {
	conn := pgtest.Start(t).Connect(t, "postgres")
	if _, err := conn.Query(`create extension pageinspect; create table t (n numeric)`); err != nil {
		t.Fatal(err)
	}
	for _, args := range [][]int32{nil, {4, 2}, {1}, {3, 5}, {2, -3}, {1000, 1000}} {
		typmod := int32(-1)
		if args != nil {
			typmod, _ = Modifier(args)
		}
		for _, text := range literals {
			result, err := conn.Query(fmt.Sprintf(`begin; truncate t; insert into t select numeric_in('%s', 0, %d);
				select n, t_data from t, heap_page_items(get_raw_page('t', 0))`, text, typmod))
			want := pgtest.SQLState(err)
			if err == nil {
				// These values all have a one-byte varlena header.
				want = *result.Rows[0][0] + " " + (*result.Rows[0][1])[len(`\x00`):]
			}
			if _, err := conn.Query("rollback"); err != nil {
				t.Fatal(err)
			}
			stored, err := Parse(text, typmod)
			got := string(AppendText(nil, stored)) + " " + hex.EncodeToString(stored)
			if err != nil {
				got = string(sqlstate.From(err).Code)
			}
			if got != want {
				t.Errorf("%q as numeric%s: got %.80s, want %.80s", text, ModifierText(typmod), got, want)
			}
		}
	}
}

func TestModifier(t *testing.T) {
	for want, args := range map[string][]int32{"(7,0)": {7}, "(1000,-1000)": {1000, -1000}, "(1,1000)": {1, 1000}} {
		if typmod, err := Modifier(args); err != nil || ModifierText(typmod) != want {
			t.Errorf("%v: got %q, %v; want %q", args, ModifierText(typmod), err, want)
		}
	}
	for _, args := range [][]int32{{}, {0}, {1001}, {5, 1001}, {5, -1001}, {1, 2, 3}} {
		if _, err := Modifier(args); !sqlstate.Is(err, sqlstate.InvalidParameterValue) {
			t.Errorf("%v: got %v", args, err)
		}
	}
}

func TestCheckRejectsDamage(t *testing.T) {
	for name, stored := range map[string]string{
		"empty": "", "odd": "008001", "long header cut": "0000", "unknown special": "00e0",
		"digit too large": "00801027", "leading zero": "018000000100", "trailing zero": "018001000000", "beyond the scale": "ff80d204",
	} {
		raw, _ := hex.DecodeString(stored)
		if err := Check(raw); !sqlstate.Is(err, sqlstate.DataCorrupted) {
			t.Errorf("%s: got %v", name, err)
		}
	}
}

func rational(t *testing.T, n Number) *big.Rat {
	t.Helper()
	stored, err := n.AppendStored(nil)
	if err != nil || Check(stored) != nil {
		t.Fatalf("stored as %x: %v, %v", stored, err, Check(stored))
	}
	r, _ := new(big.Rat).SetString(string(AppendText(nil, stored)))
	return r
}

// FuzzStored decodes two byte strings, and checks those that are valid against big.Rat.
func FuzzStored(f *testing.F) {
	previous := []byte{0xff}
	for _, text := range literals {
		if stored, err := Parse(text, -1); err == nil {
			f.Add(stored, previous)
			previous = stored
		}
	}
	f.Fuzz(func(t *testing.T, a, b []byte) {
		order := Compare(a, b)
		if Check(a) != nil || Check(b) != nil {
			return
		}
		if equalKeys := bytes.Equal(AppendKey(nil, a), AppendKey(nil, b)); equalKeys != (order == 0) {
			t.Errorf("order is %d, but equal keys is %v", order, equalKeys)
		}
		const longestChecked = 500
		x, y := Load(a), Load(b)
		if !x.IsFinite() || !y.IsFinite() || len(AppendText(AppendText(nil, a), b)) > longestChecked {
			return
		}
		p, q := rational(t, x), rational(t, y)
		if order != p.Cmp(q) || rational(t, x.Sub(y)).Cmp(new(big.Rat).Sub(p, q)) != 0 || rational(t, x.Mul(y)).Cmp(new(big.Rat).Mul(p, q)) != 0 {
			t.Errorf("wrong order, difference or product of %v and %v", p, q)
		}
		if quotient, err := x.Div(y); err == nil {
			if want := new(big.Rat).Quo(p, q).FloatString(quotient.Scale()); rational(t, quotient).FloatString(quotient.Scale()) != want {
				t.Errorf("%v / %v is not %s", p, q, want)
			}
		}
	})
}

func FuzzParse(f *testing.F) {
	for _, text := range literals {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		stored, err := Parse(text, -1)
		if err != nil {
			return
		}
		again, err := Parse(string(AppendText(nil, stored)), -1)
		if err != nil || Check(stored) != nil || !bytes.Equal(again, stored) {
			t.Errorf("%q is stored as %x, and its text as %x: %v", text, stored, again, err)
		}
	})
}

// The operands lie around the limits of 64 and 128 bits, where the representation changes.
func TestArithmeticAgainstRationals(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	draw := func() Number {
		coefficient := new(big.Int).Lsh(big.NewInt(1), []uint{0, 10, 32, 63, 64, 100, 127, 128, 129}[random.IntN(9)])
		if random.IntN(3) == 0 {
			coefficient = bigPowerOfTen(random.IntN(42))
		}
		coefficient.Add(coefficient, big.NewInt(random.Int64N(5)-2))
		if random.IntN(2) == 0 {
			coefficient.Neg(coefficient)
		}
		return fromBig(coefficient, []int{0, 0, 1, 2, 3, 4, 17, 19, 20, 38, 39}[random.IntN(11)])
	}
	stored := func(n Number) []byte {
		b, _ := n.AppendStored(nil)
		return b
	}
	for range 20000 {
		x, y := draw(), draw()
		p, q := new(big.Rat).SetFrac(x.shifted(0), bigPowerOfTen(x.Scale())), rational(t, y)
		check := func(name string, got Number, want *big.Rat) {
			if rounded, _ := new(big.Rat).SetString(want.FloatString(got.Scale())); rational(t, got).Cmp(rounded) != 0 {
				t.Fatalf("%s of %v and %v is %v", name, p, q, rational(t, got))
			}
		}
		check("the stored form", Load(stored(x)), p)
		check("the packed form", Unpack(x.AppendPacked(nil)), p)
		check("the sum", x.Add(y), new(big.Rat).Add(p, q))
		check("the difference", x.Sub(y), new(big.Rat).Sub(p, q))
		check("the product", x.Mul(y), new(big.Rat).Mul(p, q))
		check("rounding", x.Round(y.Scale()), p)
		if quotient, err := x.Div(y); err == nil {
			check("the quotient", quotient, new(big.Rat).Quo(p, q))
		}
		var v view
		v.decode(stored(x))
		if weight, digit := x.leadingDigit(); weight != v.weight || digit != v.digit(0) {
			t.Fatalf("%v starts with %d at weight %d", p, digit, weight)
		}
		if coefficient, _, ok := x.Parts(); ok != x.shifted(0).IsInt64() || ok && coefficient != x.shifted(0).Int64() {
			t.Fatalf("the parts of %v are %d, %v", p, coefficient, ok)
		}
		if Compare(stored(x), stored(y)) != p.Cmp(q) {
			t.Fatalf("%v and %v are in the wrong order", p, q)
		}
	}
}

func TestCheckKnowsEveryHiddenDigit(t *testing.T) {
	for scale := range 5 {
		for digit := range base + 2 {
			stored := binary.LittleEndian.AppendUint16([]byte{byte(scale&1<<7 | shortWeightMask), byte(formShort>>8 | scale>>1)}, uint16(digit))
			valid := digit > 0 && digit < base && digit%int(powersOfTen[baseDigits-scale].low) == 0
			if (Check(stored) == nil) != valid {
				t.Fatalf("that 0.%04d has a scale of %d should be %v", digit, scale, valid)
			}
		}
	}
}

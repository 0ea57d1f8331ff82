package numeric

import (
	"bytes"
	"encoding/hex"
	"fmt"
	"math/big"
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

package types

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/pgtest"
)

func (o *oracle) claimInput(c *claims, t *Type, text string) {
	d, err := t.Parse(text, NoModifier, &o.style)
	expression := fmt.Sprintf("%s::%q", literal(text), t.Name)
	if t.Underlying != nil {
		// A cast would cut text to the domain's length, where input refuses it.
		expression = fmt.Sprintf("case when pg_input_is_valid(%[1]s, '%[2]q') then concat('=', %[1]s::text::%[2]q) "+
			"else '!' || (pg_input_error_info(%[1]s, '%[2]q')).sql_error_code end", literal(text), t.Name)
		c.add(expression, "="+o.outcome(t, Element{Datum: d}, err))
		return
	}
	c.add(expression, o.outcome(t, Element{Datum: d}, err))
}

func TestInputAndOutput(t *testing.T) {
	for _, encoding := range []string{"UTF8", "SQL_ASCII"} {
		t.Run(encoding, func(t *testing.T) {
			o := newOracle(t, pgtest.InitDB("--encoding="+encoding))
			o.style.ByteaEscape = !o.style.Encoding.IsUTF8()
			if o.style.ByteaEscape {
				o.query("set bytea_output = escape; set client_encoding = SQL_ASCII")
			}
			random := rand.New(rand.NewPCG(1, uint64(len(encoding))))
			var c claims
			for _, name := range sampleTypes() {
				typ, texts := o.types[name], samples[name]
				for _, text := range texts {
					o.claimInput(&c, typ, text)
				}
				// The syntax of these is tested in their own packages.
				if slices.Contains([]Kind{Date, Time, Timestamp, TimestampTZ, Interval, Numeric}, typ.Kind) {
					continue
				}
				for range 200 + 20*len(texts) {
					o.claimInput(&c, typ, mutate(random, texts[random.IntN(len(texts))]))
				}
			}
			for typ, texts := range o.validSamples() {
				for _, text := range texts {
					o.claimInput(&c, typ, text)
				}
			}
			o.verify(&c)
		})
	}
}

// floatTexts has every power of two, whose neighbours are unevenly far, and many short numbers, which may lie halfway.
func floatTexts(random *rand.Rand, bits, maxExponent, maxDecimal int) (texts []string) {
	add := func(f float64) {
		if bits == 32 {
			f = float64(float32(f))
		}
		texts = append(texts, strconv.FormatFloat(f, 'e', 17, 64))
	}
	for exponent := -maxExponent - 60; exponent < maxExponent; exponent++ {
		add(math.Ldexp(1, exponent))
	}
	for range 8000 {
		add(math.Ldexp(random.Float64()-0.5, random.IntN(2*maxExponent)-maxExponent))
		add(math.Ldexp(random.Float64(), bits/2+random.IntN(bits)-10))
		add(float64(random.Int64N(1<<random.IntN(bits-6))) * math.Pow10(random.IntN(maxDecimal)-6))
	}
	return texts
}

func TestFloatDigits(t *testing.T) {
	o := newOracle(t)
	random := rand.New(rand.NewPCG(2, 2))
	for name, texts := range map[string][]string{"float4": floatTexts(random, 32, 128, 20), "float8": floatTexts(random, 64, 1024, 32)} {
		for _, digits := range []int{1, 0, -3, -15} {
			o.style.ExtraFloatDigits = digits
			sql := fmt.Sprintf("set extra_float_digits = %d; select unnest(%s)::%s", digits, textArray(texts), name)
			for i, row := range o.query(sql) {
				if got := o.outcome(o.types[name], Element{Datum: o.parse(o.types[name], texts[i])}, nil); got != "="+row[0] {
					t.Errorf("%s %s with %d extra digits: got %s, want %s", name, texts[i], digits, got, row[0])
				}
			}
			texts = texts[len(texts)-3000:]
		}
	}
}

func TestModifiersAndNames(t *testing.T) {
	o := newOracle(t)
	var c claims
	for _, typ := range o.types {
		c.add(fmt.Sprintf("format_type(%d, -1)", typ.OID), "="+typ.SQLName(NoModifier))
	}
	for _, name := range strings.Fields("bpchar varchar _varchar numeric _numeric time timestamp timestamptz int4 text Short ints") {
		typ := o.types[name]
		for _, args := range [][]int32{{0}, {1}, {3}, {7}, {8, 2}, {-1}, {maxDeclaredLength + 1}} {
			spelled := fmt.Sprintf("%q(%s)", name, strings.ReplaceAll(strings.Trim(fmt.Sprint(args), "[]"), " ", ","))
			typmod, err := typ.Modifier(args)
			outcome := "=" + typ.SQLName(typmod)
			if err != nil {
				outcome = o.outcome(typ, Element{}, err)
			}
			c.add(fmt.Sprintf("format_type('%[1]s'::regtype, to_regtypemod('%[1]s'))", spelled), outcome)
			for i := 0; err == nil && (typ.Kind == Text || typ.Kind == Bpchar) && i < len(textSamples); i++ {
				d, err := typ.Parse(textSamples[i], typmod, &o.style)
				c.add(fmt.Sprintf("%sin(%s, 0, %d)", name, literal(textSamples[i]), typmod), o.outcome(typ, Element{Datum: d}, err))
			}
		}
	}
	names := append(split(`|a|A|_1|1a|a$|a"b|é|a b`), strings.Fields(o.query("select string_agg(word, ' ') from pg_get_keywords()")[0][0])...)
	for _, name := range names {
		c.add("quote_ident("+literal(name)+")", "="+QuoteIdentifier(name))
	}
	o.verify(&c)
}

type oneTable struct{}

func (oneTable) NameOf(_, object OID) (string, error) { return fmt.Sprint("t", object), nil }

func (oneTable) Resolve(OID, string) (OID, error) { return 7, nil }

func TestRegNames(t *testing.T) {
	regclass, style := &Type{OID: RegClassOID, Kind: RegName}, &Style{Names: oneTable{}}
	printer, err := regclass.Printer(style)
	if err != nil {
		t.Fatal(err)
	}
	for text, want := range map[string]string{"-": "-", "0": "-", "12": "t12", "010": "t8", "orders": "t7", "-1": "t7"} {
		d, parseErr := regclass.Parse(text, NoModifier, style)
		if got, err := printer(nil, d); string(got) != want || parseErr != nil || err != nil {
			t.Errorf("%q: got %q (%v, %v), want %q", text, got, parseErr, err, want)
		}
	}
}

func TestUnsupportedTypeIsNamed(t *testing.T) {
	typ := &Type{OID: 3614, Name: "tsvector", Length: VarlenaLength}
	_, load := typ.Load(nil)
	_, parse := typ.Parse("", NoModifier, &Style{})
	_, printer := typ.Printer(&Style{})
	_, comparer := typ.Comparer(nil)
	_, keyer := typ.Keyer(nil)
	for _, err := range []error{load, parse, printer, comparer, keyer} {
		if !sqlstate.Is(err, sqlstate.FeatureNotSupported) || !strings.Contains(err.Error(), typ.Name) {
			t.Errorf("got %v", err)
		}
	}
}

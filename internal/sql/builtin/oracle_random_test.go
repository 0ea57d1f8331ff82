package builtin

import (
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"

	"github.com/pgsift/pgsift/internal/pgtest"
	"github.com/pgsift/pgsift/internal/value/batch"
)

type sampler func(*rand.Rand) string

// spelled joins up to limit random words.
func spelled(limit int, words ...string) sampler {
	return func(random *rand.Rand) string {
		var text strings.Builder
		for range random.IntN(limit + 1) {
			text.WriteString(words[random.IntN(len(words))])
		}
		return text.String()
	}
}

// decimals favours 0 and 9, where carries and roundings go wrong.
func decimals(wholeDigits, fractionDigits int) sampler {
	digits := strings.Split("0001234567899999", "")
	return func(random *rand.Rand) string {
		return spelled(1, "-")(random) + "0" + spelled(wholeDigits, digits...)(random) + "." + spelled(fractionDigits, digits...)(random)
	}
}

func integersWithin(limit int) sampler {
	return func(random *rand.Rand) string { return strconv.Itoa(random.IntN(2*limit+1) - limit) }
}

// TestRandomArguments covers the functions whose edge cases are too many to list.
func TestRandomArguments(t *testing.T) {
	o := newOracle(t, pgtest.Start(t).Connect(t, "postgres"))
	random := rand.New(rand.NewPCG(3, 3))
	short, long := decimals(4, 4), decimals(22, 22)
	text := spelled(6, "a", "a", "b", "é", "A", "%", `\`, " ", "1", "\n", "-")
	regexps := spelled(6, strings.Fields(`a a b é A . * + ? | ( ) (a|b) (?:a*) ^ $ {2} {0,1} {0} [ [^ ] - [ab] [^a] [a-z] \d \w \W \s \\ \- [[:lower:]] [:digit:]`)...)
	for _, c := range []struct {
		signatures string
		args       []sampler
	}{
		{"numeric_add numeric_sub numeric_mul numeric_div numeric_mod div numeric_lt numeric_eq (numeric,numeric)", []sampler{long, long}},
		{"numeric_add numeric_mul numeric_div numeric_mod (numeric,numeric)", []sampler{decimals(10, 10), short}},
		{"round trunc (numeric,int4)", []sampler{long, integersWithin(24)}},
		{"sqrt ceil floor trim_scale float4 float8 int8 (numeric)", []sampler{long}},
		{"sqrt float8 (numeric)", []sampler{decimals(1, 16)}},
		{"numeric (float8)", []sampler{long}},
		{"numeric (float4)", []sampler{long}},
		{"power (numeric,numeric)", []sampler{short, integersWithin(5)}},
		{"power (numeric,numeric)", []sampler{decimals(2, 1), integersWithin(30)}},
		{"power log gcd lcm (numeric,numeric)", []sampler{short, decimals(1, 3)}},
		{"ln log (numeric)", []sampler{long}},
		{"ln exp (numeric)", []sampler{decimals(2, 8)}},
		{"power atan2 (float8,float8)", []sampler{short, decimals(1, 1)}},
		{"exp ln log cbrt sin tan asinh erfc degrees radians (float8)", []sampler{decimals(2, 8)}},
		{"sind cosd tand cotd atand (float8)", []sampler{decimals(3, 2)}},
		{"asind acosd (float8)", []sampler{decimals(0, 6)}},
		{"width_bucket (float8,float8,float8,int4)", []sampler{decimals(1, 1), decimals(1, 1), decimals(1, 1), integersWithin(30)}},
		{"width_bucket (numeric,numeric,numeric,int4)", []sampler{decimals(1, 1), decimals(1, 1), decimals(1, 1), integersWithin(30)}},
		{"textlike texticlike (text,text)", []sampler{text, spelled(6, "%", "%", "_", "_", "a", "b", "é", `\`)}},
		{"textregexeq texticregexeq (text,text)", []sampler{text, regexps}},
		{"substring (text,text)", []sampler{text, regexps}},
		{"regexp_replace (text,text,text,text)", []sampler{text, regexps, spelled(3, "x", `\`, "&"), spelled(2, "g", "i")}},
		{"similar_to_escape (text,text)", []sampler{spelled(7, strings.Split(`a é % _ . ^ $ ( ) [ ] [ab] [:digit:] \ # "`, " ")...), spelled(1, "#", `\`, "é", "%", "[")}},
		{"overlay (text,text,int4,int4)", []sampler{text, text, integersWithin(7), integersWithin(7)}},
		{"split_part (text,text,int4)", []sampler{spelled(9, "a", "a", "é"), spelled(2, "a", "é"), integersWithin(4)}},
	} {
		words := strings.Fields(c.signatures)
		for _, name := range words[:len(words)-1] {
			signature := name + words[len(words)-1]
			f, _ := LookupFunction(signature)
			for range 2 {
				rows := make([][]*string, batch.Capacity)
				for i := range rows {
					for _, sample := range c.args {
						rows[i] = append(rows[i], new(sample(random)))
					}
				}
				o.checkFunction(o.calls(o.procs[signature])[0], f, rows, oracleRefusals.MatchString(signature))
				o.mem.Reset()
			}
		}
	}
}

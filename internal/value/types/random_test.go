package types_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
)

// source makes random literals from small alphabets, so that values are often equal, nested or adjacent.
type source struct{ *rand.Rand }

func (s source) pick(choices ...string) string { return choices[s.IntN(len(choices))] }

// join makes up to most parts, and at least least.
func (s source) join(least, most int, separator string, part func() string) string {
	parts := make([]string, least+s.IntN(most-least+1))
	for i := range parts {
		parts[i] = part()
	}
	return strings.Join(parts, separator)
}

func (s source) among(choices ...string) func() string {
	return func() string { return s.pick(choices...) }
}

func (s source) float() string {
	return fmt.Sprint([]float64{float64(s.IntN(9)), s.NormFloat64(), math.Ldexp(s.Float64(), s.IntN(200)-100)}[s.IntN(3)])
}

func (s source) point() string { return "(" + s.float() + "," + s.float() + ")" }

func (s source) span() string {
	low := s.IntN(12)
	high := fmt.Sprint(low + s.IntN(4))
	return s.pick("[", "(") + s.pick(fmt.Sprint(low), fmt.Sprint(low), fmt.Sprint(low), "") + "," + s.pick(high, high, high, high, "") + s.pick("]", ")")
}

func (s source) spans() string { return "{" + s.join(0, 6, ",", s.span) + "}" }

func (s source) quoted() string {
	return `"` + s.join(0, 3, "", s.among("a", "B", " ", `\"`, `\\`, ",", "(", "]", "{", "é", "\n")) + `"`
}

func (s source) word() string { return s.join(1, 2, "", s.among("a", "b", "A", "a_b")) }

func (s source) query(depth int) string {
	switch {
	case depth == 0 || s.IntN(4) == 0:
		return s.word() + s.pick("", "", ":*", ":AC", ":*D")
	case s.IntN(4) == 0:
		return "!" + s.query(depth-1)
	}
	return fmt.Sprintf(s.pick("%s %s %s", "(%s%s%s)"), s.query(depth-1), s.pick("&", "|", "&", "|", "&", "|", "<->", "<3>"), s.query(depth-1))
}

func (s source) path(depth int) string {
	if depth == 0 {
		return s.pick("$", "1", "$v", `"s"`, "null", "2.50")
	}
	inner := s.path(depth - 1)
	return s.pick(
		"("+inner+s.pick(" + ", " - ", " * ", " / ")+s.path(depth-1)+")", "(-"+inner+")", "("+inner+")"+s.pick(".a", "[*]", ".size()", ".**{1}"),
		"$["+inner+" to last]", "$ ? (@ "+s.pick("<", "==")+" "+inner+s.pick("", " || @ > 1 && @ < 2", " && (@ > 1 || @ < 2)")+")",
	)
}

// generators makes literals of a type.
func (s source) generators() map[string]func() string {
	octet, group := s.among("0", "0", "1", "128", "255"), s.among("0", "0", "0", "1", "ffff", "a0b")
	return map[string]func() string{
		"timetz": func() string {
			return fmt.Sprintf("%d:%s%s%d%s", s.IntN(24), s.pick("00", "30", "59:59.25"), s.pick("+", "-"), s.IntN(15), s.pick("", ":30"))
		},
		"money":  func() string { return fmt.Sprintf("%s%d.%d", s.pick("", "-"), s.Int64()>>(7+s.IntN(57)), s.IntN(1000)) },
		"varbit": func() string { return s.join(0, 20, "", s.among("0", "0", "1")) },
		"inet": func() string {
			return s.pick(s.join(4, 4, ".", octet)+s.pick("", "/1", "/8", "/17", "/31"), s.join(8, 8, ":", group)+s.pick("", "/0", "/15", "/100"))
		},
		"macaddr": func() string { return fmt.Sprintf("%012x", s.Uint64()>>16) },
		"pg_lsn":  func() string { return fmt.Sprintf("%x/%x", s.Uint32(), s.Uint32()>>s.IntN(32)) },
		"point":   s.point,
		"box":     func() string { return s.join(2, 2, ",", s.point) },
		"polygon": func() string { return "(" + s.join(1, 5, ",", s.point) + ")" },
		"tsvector": func() string {
			return s.join(0, 3, " ", func() string { return s.word() + s.pick("", ":"+s.join(1, 3, ",", s.among("1", "2A", "2", "3C"))) })
		},
		"tsquery":   func() string { return s.query(3) },
		"jsonpath":  func() string { return s.path(3) },
		"int4range": s.span, "numrange": s.span, "smallrange": s.span,
		"int4multirange": s.spans, "nummultirange": s.spans, "smallmultirange": s.spans, "floatmultirange": s.spans,
		"textrange": func() string { return s.pick("[", "(") + s.quoted() + ",)" },
		"pair":      func() string { return "(" + s.pick("", "1", "-2") + "," + s.pick("", s.quoted(), s.quoted()) + ")" },
		"citext":    func() string { return s.join(0, 3, "", s.among("a", "A", "b", "Z", "_", "É", "é")) },
		"hstore": func() string {
			return s.join(0, 3, ",", func() string {
				return s.pick("a", "b", "ab", s.quoted()) + "=>" + s.pick("NULL", "a", `""`, s.quoted())
			})
		},
		"ltree": func() string { return s.join(0, 4, ".", s.word) },
		"lquery": func() string {
			variant := func() string { return s.word() + s.pick("", "", "*", "@", "%", "%*@") }
			return s.join(1, 3, ".", func() string {
				return s.pick("*", s.pick("", "!")+s.join(1, 2, "|", variant)) + s.pick("", "", "{,}", "{2}", "{1,2}", "{,1}")
			})
		},
		"vector": func() string { return "[" + s.join(1, 4, ",", s.float) + "]" },
		"halfvec": func() string {
			return "[" + s.join(1, 9, ",", func() string { return fmt.Sprint(s.NormFloat64()) }) + "]"
		},
	}
}

package builtin

import (
	"math"
	"slices"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/value/batch"
	"github.com/pgsift/pgsift/internal/value/collation"
	"github.com/pgsift/pgsift/internal/value/types"
)

var oneSpace = []byte(" ")

func (r *registry) addTextFunctions() {
	r.addTextLengths()
	r.addTextSlices()
	r.addFormatting()
	r.addEscapeReaders()
	r.addNumberTemplates()
	r.addSizes()
	r.add("lower(text)", caseFunction((*collation.Collation).AppendLower))
	r.add("upper(text)", caseFunction((*collation.Collation).AppendUpper))
	r.add("initcap(text)", caseFunction((*collation.Collation).AppendCapitalized))
	r.add("repeat(text,int4)", withCharset(func(cs charset) Function { return build2(cs.appendRepeated) }))
	r.addForTextAndBytea("reverse", "", func(cs charset) Function { return build1(cs.appendReversed) })
	r.add("translate(text,text,text)", withCharset(func(cs charset) Function { return build3(cs.appendTranslated) }))
	r.addPadding("lpad", leftSide)
	r.addPadding("rpad", rightSide)
	r.addTrimming("ltrim", leftSide)
	r.addTrimming("rtrim", rightSide)
	r.addTrimming("btrim", leftSide|rightSide)
}

// addForTextAndBytea adds name(text moreArgs) and name(bytea moreArgs).
func (r *registry) addForTextAndBytea(name, moreArgs string, choose func(charset) Function) {
	r.add(name+"(text"+moreArgs+")", withCharset(choose))
	r.add(name+"(bytea"+moreArgs+")", choose(octets))
}

func (r *registry) addTextLengths() {
	for _, name := range [...]string{"length", "char_length", "character_length"} {
		r.add(name+"(text)", withCharset(func(cs charset) Function { return total1(cs.length) }))
		r.add(name+"(bpchar)", withCharset(func(cs charset) Function {
			return total1(func(text []byte) int64 { return cs.length(types.TrimPadding(text)) })
		}))
	}
	for _, signature := range [...]string{"length(bytea)", "octet_length(bytea)", "octet_length(text)", "octet_length(bpchar)"} {
		r.add(signature, total1(octets.length))
	}
	bitLength := fn1(func(value []byte) (int64, error) { return int4Width.narrow(8 * int64(len(value))) })
	r.add("bit_length(text)", bitLength)
	r.add("bit_length(bytea)", bitLength)
}

func (r *registry) addTextSlices() {
	for _, name := range [...]string{"substr", "substring"} {
		r.addForTextAndBytea(name, ",int4,int4", func(cs charset) Function { return fn3(cs.substring) })
		r.addForTextAndBytea(name, ",int4", func(cs charset) Function { return total2(cs.suffixFrom) })
	}
	for typeName, choose := range map[string]func(*Site) charset{"text": charsetOf, "bytea": func(*Site) charset { return octets }} {
		overlay := Function{Prepare: func(site *Site) (Kernel, error) { return BuildRows(choose(site).appendOverlaid), nil }}
		r.add("overlay("+typeName+","+typeName+",int4)", overlay)
		r.add("overlay("+typeName+","+typeName+",int4,int4)", overlay)
	}
	r.add("left(text,int4)", withCharset(func(cs charset) Function { return total2(cs.left) }))
	r.add("right(text,int4)", withCharset(func(cs charset) Function { return total2(cs.right) }))
}

func caseFunction(appendCase func(c *collation.Collation, dst, text []byte) ([]byte, error)) Function {
	return withSite(func(site *Site) (Function, error) {
		c, err := siteCollation(site)
		return build1(func(dst, text []byte) ([]byte, error) { return appendCase(c, dst, text) }), err
	})
}

func (cs charset) suffixFrom(text []byte, start int64) []byte {
	_, tail := cs.split(text, start-1)
	return tail
}

func (cs charset) substring(text []byte, start, count int64) ([]byte, error) {
	if count < 0 {
		return nil, sqlstate.Errorf(sqlstate.SubstringError, "negative substring length not allowed")
	}
	// Positions before the first character use up the count too.
	head, _ := cs.split(cs.suffixFrom(text, start), count+min(start-1, 0))
	return head, nil
}

func (cs charset) appendOverlaid(dst []byte, args []*batch.Vector, row uint16) ([]byte, error) {
	text, inserted, start := args[0].Bytes[row], args[1].Bytes[row], args[2].Words[row]
	count := cs.length(inserted)
	if len(args) > 3 {
		count = args[3].Words[row]
	}
	head, err := cs.substring(text, 1, start-1)
	if err != nil {
		return nil, err
	}
	end, err := int4Width.narrow(start + count)
	return append(append(append(dst, head...), inserted...), cs.suffixFrom(text, end)...), err
}

func (cs charset) left(text []byte, n int64) []byte {
	if n < 0 {
		n += cs.length(text)
	}
	head, _ := cs.split(text, n)
	return head
}

func (cs charset) right(text []byte, n int64) []byte {
	skipped := -n
	switch {
	case n == math.MinInt32:
		// PostgreSQL negates in 32 bits, which leaves this count negative.
		skipped = 0
	case n >= 0:
		skipped += cs.length(text)
	}
	_, tail := cs.split(text, skipped)
	return tail
}

func (cs charset) appendRepeated(dst, text []byte, count int64) ([]byte, error) {
	size := max(count, 0) * int64(len(text))
	dst, err := reserve(dst, size, cs.style)
	if err != nil || size == 0 {
		return dst, err
	}
	start, end := len(dst), len(dst)+int(size)
	dst = append(dst, text...)
	for len(dst) < end {
		dst = append(dst, dst[start:start+min(len(dst)-start, end-len(dst))]...)
	}
	return dst, nil
}

func (cs charset) appendReversed(dst, text []byte) ([]byte, error) {
	end := len(dst) + len(text)
	dst = slices.Grow(dst, len(text))[:end]
	for len(text) > 0 {
		size := cs.next(text, 0)
		end -= copy(dst[end-size:], text[:size])
		text = text[size:]
	}
	return dst, nil
}

func (cs charset) appendTranslated(dst, text, from, to []byte) ([]byte, error) {
	for len(text) > 0 {
		var char []byte
		char, text = cs.split(text, 1)
		if position := cs.position(from, char); position > 0 {
			char, _ = cs.split(cs.suffixFrom(to, position), 1)
		}
		dst = append(dst, char...)
	}
	return dst, nil
}

// textSides is a set of the two ends of a string.
type textSides uint8

const (
	leftSide textSides = 1 << iota
	rightSide
)

func (r *registry) addPadding(name string, side textSides) {
	r.add(name+"(text,int4,text)", withCharset(func(cs charset) Function {
		return build3(func(dst, text []byte, width int64, fill []byte) ([]byte, error) {
			return cs.appendPadded(dst, text, width, fill, side)
		})
	}))
	r.add(name+"(text,int4)", withCharset(func(cs charset) Function {
		return build2(func(dst, text []byte, width int64) ([]byte, error) {
			return cs.appendPadded(dst, text, width, oneSpace, side)
		})
	}))
}

func (cs charset) appendPadded(dst, text []byte, width int64, fill []byte, side textSides) ([]byte, error) {
	text, _ = cs.split(text, width)
	missing, fillLength := width-cs.length(text), cs.length(fill)
	if missing <= 0 || fillLength == 0 {
		return cs.style.Append(dst, text)
	}
	if width*int64(cs.encoding.MaxLength()) > maxValueSize {
		return nil, errValueTooLarge
	}
	whole, part := missing/fillLength, cs.left(fill, missing%fillLength)
	dst, err := reserve(dst, int64(len(text)+len(part))+whole*int64(len(fill)), cs.style)
	if err != nil {
		return nil, err
	}
	if side == rightSide {
		dst = append(dst, text...)
	}
	dst, err = cs.appendRepeated(dst, fill, whole)
	dst = append(dst, part...)
	if side == leftSide {
		dst = append(dst, text...)
	}
	return dst, err
}

func (r *registry) addTrimming(name string, sides textSides) {
	trimSet := func(cs charset) Function {
		return total2(func(text, set []byte) []byte { return cs.trim(text, set, sides) })
	}
	r.add(name+"(text,text)", withCharset(trimSet))
	r.add(name+"(bytea,bytea)", trimSet(octets))
	r.add(name+"(text)", total1(func(text []byte) []byte { return octets.trim(text, oneSpace, sides) }))
}

func (cs charset) trim(text, set []byte, sides textSides) []byte {
	for sides&leftSide != 0 && len(text) > 0 {
		end := cs.next(text, 0)
		if cs.encoding.Index(set, text[:end]) < 0 {
			break
		}
		text = text[end:]
	}
	for sides&rightSide != 0 && len(text) > 0 {
		start := cs.previous(text, len(text))
		if cs.encoding.Index(set, text[start:]) < 0 {
			break
		}
		text = text[:start]
	}
	return text
}

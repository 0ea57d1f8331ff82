package collation

import (
	"bytes"
	"regexp"
	"sync"
	"sync/atomic"
	"unicode"
	"unicode/utf8"
)

// plainLocale matches the locales in which, in both libraries, ASCII digits and letters sort first by
// their place in the alphabet and never in pairs, as Czech "ch" and Danish "aa" do. No attribute may change that.
var plainLocale = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^(und|en|de|es|fr|it|nl|pt|ru)([-_][A-Z]{2})?(\.[-\w]+)?$`)
})

func (c *Collation) isPlain() bool {
	name := c.spec.Locale
	if c.spec.Provider == Libc {
		name = c.spec.Collate
	}
	return c.spec.Rules == "" && !c.spec.Encoding.IsEUC() && plainLocale().MatchString(name)
}

// alphabetRank numbers the ASCII digits and then the letters, in either case, from 1.
var alphabetRank = func() (ranks [256]int8) {
	for i, b := range "0123456789abcdefghijklmnopqrstuvwxyz" {
		ranks[b], ranks[unicode.ToUpper(b)] = int8(i+1), int8(i+1)
	}
	return ranks
}()

// compareAlphabetically orders two texts of a plain locale if they first differ, but for
// the case of ASCII letters, in an ASCII letter or digit. Otherwise it returns 0.
func compareAlphabetically(a, b []byte) int {
	for i := range min(len(a), len(b)) {
		if a[i] == b[i] {
			continue
		}
		x, y := alphabetRank[a[i]], alphabetRank[b[i]]
		if x == 0 || y == 0 {
			return 0
		}
		if x != y {
			return int(x - y)
		}
	}
	return 0
}

// weights remembers the rough keys of single characters, up to the end of Cyrillic.
type weights [0x500]atomic.Pointer[string]

// AppendRoughKey appends bytes that nearly always order as the first characters of text do,
// but for accents and case. It is only a guess, to be checked with Order, which must have
// succeeded: glibc's keys are known to contradict its comparisons. whole says that text had no more.
func (c *Collation) AppendRoughKey(dst, text []byte, characters int) (_ []byte, whole bool) {
	known := c.weights()
	if known == nil {
		head := c.spec.Encoding.Prefix(text, characters)
		return c.appendFirstLevel(dst, head), len(head) == len(text)
	}
	for ; characters > 0 && len(text) > 0; characters-- {
		r, size := rune(text[0]), 1
		if r >= utf8.RuneSelf && c.spec.Encoding.IsUTF8() {
			r, size = utf8.DecodeRune(text)
		}
		if int(r) >= len(known) {
			dst = c.appendFirstLevel(dst, text[:size])
		} else if weight := known[r].Load(); weight != nil {
			dst = append(dst, *weight...)
		} else {
			start := len(dst)
			dst = c.appendFirstLevel(dst, text[:size])
			known[r].Store(new(string(dst[start:])))
		}
		text = text[size:]
	}
	return dst, len(text) == 0
}

// appendFirstLevel appends the part of the library's key that has the letters' own weights.
func (c *Collation) appendFirstLevel(dst, text []byte) []byte {
	const levelEnd = 1
	locale, _ := c.collate()
	key := locale.appendKey(dst, text)
	if end := bytes.IndexByte(key[len(dst):], levelEnd); end >= 0 {
		return key[:len(dst)+end]
	}
	return key
}

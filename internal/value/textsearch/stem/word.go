package stem

import (
	"strings"
	"unicode/utf8"
)

// word is being stemmed. R1 is its region after the first vowel that a non-vowel follows, and R2 is the same within R1.
// A region is the offset at which it starts, and stays as it is while suffixes go.
type word struct {
	text   string
	vowels string
	r1, r2 int
}

// anywhere is the region of the whole word.
const anywhere = 0

func newWord(text, vowels string) word {
	w := word{text: text, vowels: vowels}
	w.r1 = w.regionAfter(0)
	w.r2 = w.regionAfter(w.r1)
	return w
}

func (w *word) isVowel(r rune) bool { return strings.ContainsRune(w.vowels, r) }

func (w *word) regionAfter(start int) int {
	sawVowel := false
	for at, r := range w.text[start:] {
		if sawVowel && !w.isVowel(r) {
			return start + at + utf8.RuneLen(r)
		}
		sawVowel = w.isVowel(r)
	}
	return len(w.text)
}

// afterLetters returns the offset after the first n letters of a text, or its end.
func afterLetters(text string, n int) int {
	for at := range text {
		if n == 0 {
			return at
		}
		n--
	}
	return len(text)
}

// has reports whether the word has a suffix that lies in a region.
func (w *word) has(suffix string, region int) bool {
	return strings.HasSuffix(w.text, suffix) && len(w.text)-len(suffix) >= region
}

// longest returns the longest of a list of suffixes, separated by spaces, that the word has in a region, or "".
func (w *word) longest(list string, region int) (found string) {
	for suffix := range strings.FieldsSeq(list) {
		if len(suffix) > len(found) && w.has(suffix, region) {
			found = suffix
		}
	}
	return found
}

// longestOf is longest for several lists. It also says which has the suffix, or -1.
func (w *word) longestOf(lists []string, region int) (which int, found string) {
	which = -1
	for i, list := range lists {
		if suffix := w.longest(list, region); len(suffix) > len(found) {
			which, found = i, suffix
		}
	}
	return which, found
}

// replace changes a suffix if the word has it in a region, and reports whether it did.
func (w *word) replace(suffix string, region int, by string) bool {
	if suffix == "" || !w.has(suffix, region) {
		return false
	}
	w.text = w.text[:len(w.text)-len(suffix)] + by
	return true
}

func (w *word) remove(suffix string, region int) bool { return w.replace(suffix, region, "") }

// before returns the word without a suffix that it has.
func (w *word) before(suffix string) *word {
	shorter := *w
	shorter.text = w.text[:len(w.text)-len(suffix)]
	return &shorter
}

// last returns the last letter, or "".
func (w *word) last() string {
	_, size := utf8.DecodeLastRuneInString(w.text)
	return w.text[len(w.text)-size:]
}

// endsIn reports whether the last letter is one of some, and lies in a region.
func (w *word) endsIn(letters string, region int) bool {
	last := w.last()
	return last != "" && strings.Contains(letters, last) && w.has(last, region)
}

// endsOutside reports whether there is a last letter in a region, which is none of some.
func (w *word) endsOutside(letters string, region int) bool {
	last := w.last()
	return last != "" && !strings.Contains(letters, last) && w.has(last, region)
}

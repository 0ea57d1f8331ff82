package builtin

import (
	"fmt"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/pgsift/pgsift/internal/value/collation"
)

const (
	// maxRegexpBytes stays well below what PostgreSQL finds too complex.
	maxRegexpBytes = 2000
	// maxRegexpBound is PostgreSQL's limit on the numbers in {m,n}.
	maxRegexpBound = 255
)

// regexpTranslator rewrites a PostgreSQL regular expression in Go's syntax. It accepts
// only what denotes a plain regular language: the engines then differ in which
// match they prefer, never in whether there is one. Its methods return false to refuse.
type regexpTranslator struct {
	rest       string
	collation  *collation.Collation
	ignoreCase bool

	out strings.Builder
	// usesClasses is set if the translation holds only for ASCII text, or in the C locale.
	usesClasses    bool
	captures, lazy bool
}

func (t *regexpTranslator) take(prefix string) (found bool) {
	t.rest, found = strings.CutPrefix(t.rest, prefix)
	return found
}

func (t *regexpTranslator) translate() bool {
	if len(t.rest) > maxRegexpBytes || !utf8.ValidString(t.rest) {
		return false
	}
	t.ignoreCase = t.take("(?i)") || t.ignoreCase
	t.out.WriteString("(?s)")
	for repeatable := false; t.rest != ""; {
		switch next := t.rest[:1]; next {
		case "*", "+", "?", "{":
			if !repeatable || !t.quantifier() {
				return false
			}
			repeatable = false
		case "(":
			t.captures = !t.take("(?:") && t.take("(") || t.captures
			t.out.WriteString("(?:")
			repeatable = false
		case ")", ".", "|", "^", "$":
			t.take(next)
			t.out.WriteString(next)
			repeatable = next == ")" || next == "."
		default:
			if !t.characterSet() {
				return false
			}
			repeatable = true
		}
	}
	return true
}

func (t *regexpTranslator) quantifier() bool {
	if t.take("{") {
		bounds, rest, closed := strings.Cut(t.rest, "}")
		least, most, _ := strings.Cut(bounds, ",")
		if !closed || !isRegexpBound(least) || most != "" && !isRegexpBound(most) {
			return false
		}
		t.out.WriteString("{" + bounds + "}")
		t.rest = rest
	} else {
		t.out.WriteString(t.rest[:1])
		t.rest = t.rest[1:]
	}
	t.lazy = t.take("?") || t.lazy
	return true
}

func isRegexpBound(text string) bool {
	n, err := strconv.Atoi(text)
	return err == nil && n >= 0 && n <= maxRegexpBound && strconv.Itoa(n) == text
}

// characterSet translates whatever matches one character, always to a bracket expression.
func (t *regexpTranslator) characterSet() bool {
	t.out.WriteByte('[')
	defer t.out.WriteByte(']')
	if !t.take("[") {
		if t.escapedClass() {
			return true
		}
		char, ok := t.character()
		return ok && t.writeRange(char, char)
	}
	if t.take("^") {
		t.out.WriteByte('^')
	}
	for first := true; first || !t.take("]"); first = false {
		if !t.bracketItem(first) {
			return false
		}
	}
	return true
}

func (t *regexpTranslator) bracketItem(first bool) bool {
	startsRange := func() bool { return strings.HasPrefix(t.rest, "-") && !strings.HasPrefix(t.rest, "-]") }
	if t.escapedClass() || t.namedClass() {
		return !startsRange()
	}
	if !first && startsRange() {
		return false
	}
	low, ok := t.bracketCharacter()
	high := low
	if ok && startsRange() {
		t.take("-")
		high, ok = t.bracketCharacter()
		ok = ok && low != '-' && high != '-' && low < high
	}
	return ok && t.writeRange(low, high)
}

func (t *regexpTranslator) bracketCharacter() (rune, bool) {
	if t.take("[:") || t.take("[.") || t.take("[=") {
		return 0, false
	}
	return t.character()
}

func (t *regexpTranslator) escapedClass() bool {
	for _, class := range [...]struct{ escape, name string }{
		{`\d`, "digit"}, {`\s`, "space"}, {`\w`, "word"}, {`\D`, "^digit"}, {`\S`, "^space"}, {`\W`, "^word"},
	} {
		if t.take(class.escape) {
			return t.writeClass(class.name)
		}
	}
	return false
}

func (t *regexpTranslator) namedClass() bool {
	for _, name := range [...]string{"alnum", "alpha", "digit", "space", "lower", "upper"} {
		if t.take("[:" + name + ":]") {
			if t.ignoreCase && (name == "lower" || name == "upper") {
				name = "alpha"
			}
			return t.writeClass(name)
		}
	}
	return false
}

func (t *regexpTranslator) writeClass(name string) bool {
	t.usesClasses = true
	t.out.WriteString("[:" + name + ":]")
	return true
}

// character reads a plain or escaped character. Most escaped letters and digits mean something else.
func (t *regexpTranslator) character() (rune, bool) {
	escaped := t.take(`\`)
	char, size := utf8.DecodeRuneInString(t.rest)
	t.rest = t.rest[size:]
	if !escaped || size == 0 {
		return char, size > 0
	}
	if i := strings.IndexRune("nrt", char); i >= 0 {
		return rune("\n\r\t"[i]), true
	}
	return char, char < utf8.RuneSelf && !unicode.IsLetter(char) && !unicode.IsDigit(char)
}

// writeRange spells out other cases by the collation: Go's own folding pairs k with the Kelvin sign.
func (t *regexpTranslator) writeRange(low, high rune) bool {
	fmt.Fprintf(&t.out, `\x{%x}-\x{%x}`, low, high)
	if !t.ignoreCase {
		return true
	}
	if low != high && high >= utf8.RuneSelf {
		return false
	}
	for char := low; char <= high; char++ {
		text := utf8.AppendRune(nil, char)
		lower, lowerErr := t.collation.AppendLower(nil, text)
		upper, upperErr := t.collation.AppendUpper(nil, text)
		// A title-case letter does not match itself, and Turkish I depends on more than the locale.
		if lowerErr != nil || upperErr != nil || len(lower) != len(upper) ||
			string(lower) != string(text) && string(upper) != string(text) {
			return false
		}
		for _, variant := range string(lower) + string(upper) {
			fmt.Fprintf(&t.out, `\x{%x}`, variant)
		}
	}
	return true
}

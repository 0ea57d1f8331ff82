package encoding

import (
	"embed"
	"encoding/hex"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/encoding/charmap"
)

// tableFiles has the EUC encodings' characters, and those on which a server and
// charmap disagree. A line is a verb, a character's bytes in hex, and a quoted text:
//
//	run     each rune of the text belongs to the next code; U+FFFD is no character
//	pair    the code stands for the whole text, a letter and its accent
//	encode  the text converts to this code, and not to the first of the shortest that decode to it; "-" is none
//
//go:embed tables
var tableFiles embed.FS

// table converts the characters beyond ASCII. An empty string is no character.
type table struct {
	// fromByte serves the single-byte encodings, and fromCode the others.
	fromByte [256]string
	fromCode map[string]string
	toCode   map[string]string
	hasPairs bool
}

func loadTable(name string, base *charmap.Charmap) *table {
	lines, _ := tableFiles.ReadFile("tables/" + name + ".txt") // Most single-byte encodings have no file.
	return newTable(base, string(lines))
}

func newTable(base *charmap.Charmap, lines string) *table {
	t := &table{fromCode: map[string]string{}, toCode: map[string]string{}}
	for b := utf8.RuneSelf; base != nil && b < len(t.fromByte); b++ {
		r := base.DecodeByte(byte(b))
		if unicode.IsControl(rune(b)) && strings.HasPrefix(base.String(), "ISO") {
			r = rune(b) // charmap leaves out ISO 8859's second set of control characters.
		}
		t.define([]byte{byte(b)}, string(r))
	}
	for line := range strings.Lines(lines) {
		// The tests compare every line with a server, so none is malformed.
		fields := strings.SplitN(strings.TrimSpace(line), " ", 3)
		code, _ := hex.DecodeString(fields[1])
		text, _ := strconv.Unquote(fields[2])
		switch fields[0] {
		case "run":
			for _, r := range text {
				t.define(code, string(r))
				code[len(code)-1]++
			}
		case "pair":
			t.define(code, text)
			t.hasPairs = true
		default:
			t.toCode[text] = string(code)
		}
	}
	return t
}

func (t *table) define(code []byte, text string) {
	delete(t.toCode, t.decode(code))
	if text == string(utf8.RuneError) {
		text = ""
	} else if known := t.toCode[text]; known == "" || len(code) < len(known) {
		t.toCode[text] = string(code)
	}
	if len(code) == 1 {
		t.fromByte[code[0]] = text
	} else {
		t.fromCode[string(code)] = text
	}
}

func (t *table) decode(char []byte) string {
	if len(char) == 1 {
		return t.fromByte[char[0]]
	}
	return t.fromCode[string(char)]
}

// encode converts the character at the start of UTF-8 text, and returns how many bytes that was.
func (t *table) encode(text []byte) (code string, size int) {
	_, size = utf8.DecodeRune(text)
	if t.hasPairs {
		_, accent := utf8.DecodeRune(text[size:])
		code = t.toCode[string(text[:size+accent])]
		if code != "" {
			return code, size + accent
		}
	}
	return t.toCode[string(text[:size])], size
}

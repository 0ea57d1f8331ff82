// Package encoding knows PostgreSQL's server encodings: where their characters
// end, and how they convert to UTF-8 and back.
//
// Values and catalog names stay in the server's encoding inside the engine, as
// they do in PostgreSQL, so byte lengths, hashes and byte order are the server's.
// In every server encoding a byte below 128 is always its ASCII character.
package encoding

import (
	"bytes"
	"strings"
	"sync"
	"unicode/utf8"

	"golang.org/x/text/encoding/charmap"
)

// shape is how an encoding divides bytes into characters.
type shape uint8

const (
	unicodeShape shape = iota
	// rawShape has a byte for each character, and gives no meaning to those beyond ASCII.
	rawShape
	byteShape
	// pairShape is EUC: two bytes for a character beyond ASCII, or three after singleShift3.
	pairShape
	// planeShape is EUC with four bytes after singleShift2.
	planeShape
)

// The bytes by which EUC selects another character set.
const (
	singleShift2 = 0x8E
	singleShift3 = 0x8F
)

// Encoding is a server encoding. A nil *Encoding is UTF-8. It is safe for many goroutines.
type Encoding struct {
	name  string
	shape shape
	// maxLength is the most bytes that PostgreSQL allows for a character.
	maxLength int
	// table is nil if nothing needs converting.
	table        func() *table
	foldsLetters bool
}

// The encodings that need no conversion.
var (
	UTF8     = &Encoding{name: "UTF8", maxLength: utf8.UTFMax}
	SQLASCII = &Encoding{name: "SQL_ASCII", shape: rawShape, maxLength: 1}
)

// servers is in the order of PostgreSQL's numbers. MULE_INTERNAL has no conversion to UTF-8.
var servers = [...]*Encoding{
	SQLASCII, euc("EUC_JP", pairShape, 3), euc("EUC_CN", pairShape, 3), euc("EUC_KR", pairShape, 3),
	euc("EUC_TW", planeShape, 4), euc("EUC_JIS_2004", pairShape, 3), UTF8, nil,
	single("LATIN1", charmap.ISO8859_1), single("LATIN2", charmap.ISO8859_2), single("LATIN3", charmap.ISO8859_3),
	single("LATIN4", charmap.ISO8859_4), single("LATIN5", charmap.ISO8859_9), single("LATIN6", charmap.ISO8859_10),
	single("LATIN7", charmap.ISO8859_13), single("LATIN8", charmap.ISO8859_14), single("LATIN9", charmap.ISO8859_15),
	single("LATIN10", charmap.ISO8859_16), single("WIN1256", charmap.Windows1256), single("WIN1258", charmap.Windows1258),
	single("WIN866", charmap.CodePage866), single("WIN874", charmap.Windows874), single("KOI8R", charmap.KOI8R),
	single("WIN1251", charmap.Windows1251), single("WIN1252", charmap.Windows1252), single("ISO_8859_5", charmap.ISO8859_5),
	single("ISO_8859_6", charmap.ISO8859_6), single("ISO_8859_7", charmap.ISO8859_7), single("ISO_8859_8", charmap.ISO8859_8),
	single("WIN1250", charmap.Windows1250), single("WIN1253", charmap.Windows1253), single("WIN1254", charmap.Windows1254),
	single("WIN1255", charmap.Windows1255), single("WIN1257", charmap.Windows1257), single("KOI8U", charmap.KOI8U),
}

// others names the numbers that no Encoding stands for.
var others = map[int]string{
	7: "MULE_INTERNAL", 35: "SJIS", 36: "BIG5", 37: "GBK", 38: "UHC", 39: "GB18030", 40: "JOHAB", 41: "SHIFT_JIS_2004",
}

// aliases has the other spellings that PostgreSQL takes, as spelling gives them.
var aliases = map[string]string{
	"unicode": "utf8", "iso88591": "latin1", "iso88592": "latin2", "iso88593": "latin3", "iso88594": "latin4",
	"iso88599": "latin5", "iso885910": "latin6", "iso885913": "latin7", "iso885914": "latin8", "iso885915": "latin9",
	"iso885916": "latin10", "koi8": "koi8r", "alt": "win866", "win": "win1251", "abc": "win1258", "tcvn": "win1258",
	"tcvn5712": "win1258", "vscii": "win1258", "mskanji": "sjis", "shiftjis": "sjis", "win932": "sjis",
	"win936": "gbk", "win949": "uhc", "win950": "big5",
}

func single(name string, base *charmap.Charmap) *Encoding {
	return &Encoding{name: name, shape: byteShape, maxLength: 1, table: sync.OnceValue(func() *table { return loadTable(name, base) })}
}

func euc(name string, s shape, maxLength int) *Encoding {
	return &Encoding{name: name, shape: s, maxLength: maxLength, table: sync.OnceValue(func() *table { return loadTable(name, nil) })}
}

// ByNumber returns the encoding that pg_database.encoding stands for, if it can be converted.
func ByNumber(number int) (e *Encoding, found bool) {
	if uint(number) < uint(len(servers)) {
		e = servers[number]
	}
	return e, e != nil
}

// NameOf returns the name of any of PostgreSQL's encodings, the clients' too, or "".
func NameOf(number int) string {
	if e, found := ByNumber(number); found {
		return e.name
	}
	return others[number]
}

// NumberOf returns the number of an encoding in any spelling that PostgreSQL takes, or -1.
func NumberOf(name string) int {
	wanted := spelling(name)
	if page, isWindows := strings.CutPrefix(wanted, "windows"); isWindows && page != "" {
		wanted = "win" + page
	}
	if usual, isAlias := aliases[wanted]; isAlias {
		wanted = usual
	}
	for number := 0; NameOf(number) != ""; number++ {
		if spelling(NameOf(number)) == wanted {
			return number
		}
	}
	return -1
}

// spelling keeps a name's letters, in lower case, and digits.
func spelling(name string) string {
	return strings.Map(func(r rune) rune {
		switch {
		case 'A' <= r && r <= 'Z':
			return r + 'a' - 'A'
		case 'a' <= r && r <= 'z', '0' <= r && r <= '9':
			return r
		}
		return -1
	}, name)
}

func (e *Encoding) orUTF8() *Encoding {
	if e == nil {
		return UTF8
	}
	return e
}

// Name returns PostgreSQL's name for the encoding.
func (e *Encoding) Name() string { return e.orUTF8().name }

// IsUTF8 reports whether the encoding is UTF8.
func (e *Encoding) IsUTF8() bool { return e.orUTF8().shape == unicodeShape }

// IsIdentity reports whether conversion leaves bytes as they are: in UTF8 and SQL_ASCII.
func (e *Encoding) IsIdentity() bool { return e.orUTF8().table == nil }

// MaxLength returns the most bytes that a character can have.
func (e *Encoding) MaxLength() int { return e.orUTF8().maxLength }

// WithFoldedLetters returns the encoding as a database has it whose LC_CTYPE is not C.
func (e *Encoding) WithFoldedLetters() *Encoding {
	if e.orUTF8().shape != byteShape {
		return e
	}
	folding := *e
	folding.foldsLetters = true
	return &folding
}

// FoldsLetters reports whether unquoted identifiers lose their capitals beyond ASCII too.
func (e *Encoding) FoldsLetters() bool { return e.orUTF8().foldsLetters }

// Next returns the end of the character that starts at an offset within text.
// Damaged text cannot derail it: the end is after the offset, and within the text.
func (e *Encoding) Next(text []byte, offset int) int {
	lead, length := text[offset], 2
	switch s := e.orUTF8().shape; {
	case lead < utf8.RuneSelf || s == rawShape || s == byteShape:
		return offset + 1
	case s == unicodeShape:
		for offset++; offset < len(text) && !utf8.RuneStart(text[offset]); {
			offset++
		}
		return offset
	case lead == singleShift3:
		length = 3
	case lead == singleShift2 && s == planeShape:
		length = 4
	}
	return min(offset+length, len(text))
}

// Previous returns the start of the character that ends at an offset above 0.
func (e *Encoding) Previous(text []byte, offset int) int {
	start := offset - 1
	switch {
	case text[start] < utf8.RuneSelf || e.MaxLength() == 1:
	case e.IsUTF8():
		for start > 0 && !utf8.RuneStart(text[start]) {
			start--
		}
	default:
		// EUC can only be read forwards, from a byte that is known to start a character.
		for start > 0 && text[start-1] >= utf8.RuneSelf {
			start--
		}
		for next := e.Next(text, start); next < offset; next = e.Next(text, start) {
			start = next
		}
	}
	return start
}

// Index returns the offset of the first occurrence of wanted that starts a character of text, or -1.
func (e *Encoding) Index(text, wanted []byte) int {
	found := bytes.Index(text, wanted)
	if !e.IsEUC() {
		return found
	}
	for start := 0; found > start; {
		start = e.Next(text, start)
		if start > found {
			found = bytes.Index(text[start:], wanted)
			if found >= 0 {
				found += start
			}
		}
	}
	return found
}

// IsEUC reports whether one character's bytes may also be found astride two others.
func (e *Encoding) IsEUC() bool { return e.orUTF8().shape >= pairShape }

// Prefix returns the first n characters of text, or all of it.
func (e *Encoding) Prefix(text []byte, n int) []byte {
	end := 0
	for ; n > 0 && end < len(text); n-- {
		end = e.Next(text, end)
	}
	return text[:end]
}

// Length returns the number of characters in text.
func (e *Encoding) Length(text []byte) (n int) {
	for offset := 0; offset < len(text); offset = e.Next(text, offset) {
		n++
	}
	return n
}

// Clip returns the most whole characters from the start of text that fit in limit bytes.
func (e *Encoding) Clip(text []byte, limit int) []byte {
	if len(text) <= limit {
		return text
	}
	end := 0
	for next := e.Next(text, 0); next <= limit; next = e.Next(text, end) {
		end = next
	}
	return text[:end]
}

// Package textsearch implements PostgreSQL's tsvector and tsquery: their text, order,
// editing, matching and ranking. Package prose makes them from documents.
package textsearch

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"strconv"
	"strings"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/value/encoding"
)

// A stored vector is the number of lexemes, a word for each, and then their data.
// The word has a bit that says whether there are positions, 11 bits of length and
// 20 of offset. The data is the text and then, at an even offset, the number of
// positions and each of them: two bits of weight over 14 of place.
const (
	wordSize     = 4
	lengthBits   = 11
	maxLexeme    = 1<<lengthBits - 1
	maxOffset    = 1<<20 - 1
	placeBits    = 14
	maxPlace     = 1<<placeBits - 1
	maxPositions = 256
	// weightLetters is indexed by weight.
	weightLetters = "DCBA"
)

// Len returns the number of a vector's lexemes, or of a query's items.
func Len(stored []byte) int { return int(binary.LittleEndian.Uint32(stored)) }

// lexeme points into a stored vector.
type lexeme struct {
	text, positions []byte
}

func (l lexeme) count() int { return len(l.positions) / 2 }

func (l lexeme) position(i int) (place, weight int) {
	word := int(binary.LittleEndian.Uint16(l.positions[2*i:]))
	return word & maxPlace, word >> placeBits
}

// lexemeAt gives a nil text if the lexeme does not fit.
func lexemeAt(stored []byte, i int) lexeme {
	data, word := stored[wordSize*(1+Len(stored)):], int(binary.LittleEndian.Uint32(stored[wordSize*(1+i):]))
	start := word >> (1 + lengthBits)
	end := start + word>>1&maxLexeme
	if end > len(data) {
		return lexeme{}
	}
	l := lexeme{text: data[start:end]}
	if word&1 == 0 {
		return l
	}
	start = end + end%2 + 2
	if start > len(data) {
		return lexeme{}
	}
	end = start + 2*int(binary.LittleEndian.Uint16(data[start-2:]))
	if end > len(data) {
		return lexeme{}
	}
	l.positions = data[start:end]
	return l
}

// SoundVector reports whether stored is a tsvector. The other functions on vectors assume that.
func SoundVector(stored []byte) bool {
	if len(stored) < wordSize || wordSize*(1+Len(stored)) > len(stored) {
		return false
	}
	// Lexemes that overlapped could print as far more than they hold.
	room := len(stored)
	for i := range Len(stored) {
		l := lexemeAt(stored, i)
		room -= len(l.text) + len(l.positions)
		if l.text == nil || room < 0 {
			return false
		}
	}
	return true
}

// Lexeme returns the text of a vector's lexeme i.
func Lexeme(stored []byte, i int) []byte { return lexemeAt(stored, i).text }

func appendQuoted(dst, text []byte) []byte {
	dst = append(dst, '\'')
	for _, c := range text {
		if c == '\'' || c == '\\' {
			dst = append(dst, c)
		}
		dst = append(dst, c)
	}
	return append(dst, '\'')
}

// AppendVectorText appends a vector's text.
func AppendVectorText(dst, stored []byte) []byte {
	for i := range Len(stored) {
		if i > 0 {
			dst = append(dst, ' ')
		}
		l, separator := lexemeAt(stored, i), byte(':')
		dst = appendQuoted(dst, l.text)
		for j := range l.count() {
			place, weight := l.position(j)
			dst, separator = strconv.AppendInt(append(dst, separator), int64(place), 10), ','
			if weight > 0 {
				dst = append(dst, weightLetters[weight])
			}
		}
	}
	return dst
}

// AppendVectorBinary appends a vector in the protocol's form, with its text in UTF-8.
func AppendVectorBinary(dst, stored []byte, from *encoding.Encoding) (_ []byte, err error) {
	be := binary.BigEndian
	dst = be.AppendUint32(dst, uint32(Len(stored)))
	for i := range Len(stored) {
		l := lexemeAt(stored, i)
		if dst, err = from.ToUTF8(dst, l.text); err != nil {
			return dst, err
		}
		dst = be.AppendUint16(append(dst, 0), uint16(l.count()))
		for j := range l.count() {
			dst = append(dst, l.positions[2*j+1], l.positions[2*j])
		}
	}
	return dst, nil
}

// CompareVectors gives PostgreSQL's order, which starts with the stored size and means little.
func CompareVectors(a, b []byte) int {
	order := cmp.Or(cmp.Compare(len(a), len(b)), cmp.Compare(Len(a), Len(b)))
	for i := 0; order == 0 && i < Len(a); i++ {
		x, y := lexemeAt(a, i), lexemeAt(b, i)
		order = cmp.Or(cmp.Compare(min(y.count(), 1), min(x.count(), 1)), bytes.Compare(x.text, y.text), cmp.Compare(y.count(), x.count()))
		for j := 0; order == 0 && j < x.count(); j++ {
			xPlace, xWeight := x.position(j)
			yPlace, yWeight := y.position(j)
			order = cmp.Or(cmp.Compare(yPlace, xPlace), cmp.Compare(yWeight, xWeight))
		}
	}
	return order
}

// AppendVectorKey appends bytes that are equal exactly when the vectors are.
func AppendVectorKey(dst, stored []byte) []byte {
	return AppendVectorText(binary.LittleEndian.AppendUint32(dst, uint32(len(stored))), stored)
}

const spaces = " \t\n\v\f\r"

// cutLexeme splits off a quoted lexeme, or a bare one that ends at a space or at one of stops. It is empty if there is none.
func cutLexeme(text, stops string) (word []byte, rest string) {
	rest, quoted := strings.CutPrefix(text, "'")
	for ; rest != ""; rest = rest[1:] {
		switch c := rest[0]; {
		case c == '\\', quoted && strings.HasPrefix(rest, "''"):
			rest = rest[1:]
			if rest == "" {
				return nil, ""
			}
		case quoted && c == '\'':
			return word, rest[1:]
		case !quoted && (strings.IndexByte(spaces+stops, c) >= 0 || c == ':' && word != nil):
			return word, rest
		}
		word = append(word, rest[0])
	}
	if quoted {
		return nil, ""
	}
	return word, ""
}

// wideSpaces are those beyond ASCII, which end a bare lexeme under some locales and releases only.
const wideSpaces = "\u0085\u1680\u2000\u2001\u2002\u2003\u2004\u2005\u2006\u2008\u2009\u200a\u2028\u2029\u205f\u3000"

func checkSpaces(text, typeName string) error {
	if strings.ContainsAny(text, wideSpaces) {
		return sqlstate.Unsupported("a space beyond ASCII in a %s", typeName)
	}
	return nil
}

func syntaxError(typeName, text string) error {
	return sqlstate.Errorf(sqlstate.SyntaxError, `syntax error in %s: "%s"`, typeName, text)
}

var errTooLong = sqlstate.Errorf(sqlstate.ProgramLimitExceeded, "a word or the whole string is too long for text search")

// ParseVector returns the stored form of a text such as 'a':1A,2 b.
func ParseVector(text string) ([]byte, error) {
	if err := checkSpaces(text, "tsvector"); err != nil {
		return nil, err
	}
	var builder VectorBuilder
	for rest := strings.TrimLeft(text, spaces); rest != ""; rest = strings.TrimLeft(rest, spaces) {
		var word []byte
		word, rest = cutLexeme(rest, "")
		if len(word) == 0 {
			return nil, syntaxError("tsvector", text)
		}
		if len(word) >= maxLexeme {
			return nil, errTooLong
		}
		if !strings.HasPrefix(rest, ":") {
			builder.add(word, noPosition, 0)
			continue
		}
		list := rest[1:]
		if end := strings.IndexAny(list, spaces); end >= 0 {
			list = list[:end]
		}
		rest = rest[1+len(list):]
		for written := range strings.SplitSeq(list, ",") {
			position := parsePosition(written)
			if position == 0 {
				return nil, syntaxError("tsvector", text)
			}
			// Of one place, the greatest weight counts.
			builder.add(word, position, -int32(position))
		}
	}
	return builder.appendStored(nil, maxPositions)
}

// parsePosition returns 0 for what is no position.
func parsePosition(written string) uint16 {
	letter := strings.TrimLeft(written, "0123456789")
	place, err := strconv.ParseUint(written[:len(written)-len(letter)], 10, 31)
	weight := strings.Index(weightLetters, strings.ReplaceAll(strings.ToUpper(letter), "*", "A"))
	if err != nil || place == 0 || weight < 0 || len(letter) > 1 {
		return 0
	}
	return uint16(weight<<placeBits) | uint16(min(place, maxPlace))
}

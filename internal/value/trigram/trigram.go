// Package trigram implements the similarity of texts as the extension pg_trgm has it.
package trigram

import (
	"slices"
	"unicode/utf8"

	"github.com/pgsift/pgsift/internal/value/textsearch"
	"github.com/pgsift/pgsift/internal/value/textsearch/letters"
)

// Trigram is three bytes, the first highest.
type Trigram uint32

// Of returns the trigram of three characters. Those of more than three bytes are hashed.
func Of(characters []byte) Trigram {
	if len(characters) == 3 {
		return Trigram(characters[0])<<16 | Trigram(characters[1])<<8 | Trigram(characters[2])
	}
	sum := Trigram(textsearch.LegacyCRC(characters))
	return sum&0xFF<<16 | sum&0xFF00 | sum>>16&0xFF
}

// Splitter finds a text's trigrams. It keeps its memory between calls, and belongs to one goroutine.
type Splitter struct {
	Locale *letters.Locale

	// Sequence has the last text's trigrams in the order in which they occur, and WordEnds says which end a word.
	Sequence []Trigram
	WordEnds []bool

	padded  []byte
	letters map[rune]bool
}

// Split takes each run of letters and digits in lower case, with two spaces before it and one after.
func (s *Splitter) Split(text []byte) error {
	s.Sequence, s.WordEnds = s.Sequence[:0], s.WordEnds[:0]
	start := 0
	for at := 0; at < len(text); {
		size, inWord, err := s.character(text[at:])
		if err == nil && !inWord {
			err = s.addWord(text[start:at])
			start = at + size
		}
		if err != nil {
			return err
		}
		at += size
	}
	return s.addWord(text[start:])
}

func (s *Splitter) character(text []byte) (size int, inWord bool, err error) {
	const mostRemembered = 1 << 13
	if b := text[0]; b < utf8.RuneSelf {
		return 1, b-'0' <= 9 || b|0x20-'a' < 26, nil
	}
	char, size := s.Locale.Char(text)
	inWord, known := s.letters[char]
	if known {
		return size, inWord, nil
	}
	if inWord, err = s.Locale.IsAlphanumeric(char); err != nil {
		return 0, false, err
	}
	if s.letters == nil || len(s.letters) >= mostRemembered {
		s.letters = map[rune]bool{}
	}
	s.letters[char] = inWord
	return size, inWord, nil
}

func (s *Splitter) addWord(word []byte) (err error) {
	if len(word) == 0 {
		return nil
	}
	if s.padded, err = s.Locale.AppendLower(append(s.padded[:0], "  "...), word); err != nil {
		return err
	}
	s.padded = append(s.padded, ' ')
	for first, second, third := 0, 1, 2; third < len(s.padded); {
		end := third + 1
		if s.padded[third] >= utf8.RuneSelf {
			end = s.Locale.Encoding.Next(s.padded, third)
		}
		s.Sequence = append(s.Sequence, Of(s.padded[first:end]))
		s.WordEnds = append(s.WordEnds, end == len(s.padded))
		first, second, third = second, third, end
	}
	return nil
}

// AppendSet appends the last text's different trigrams, in ascending order.
func (s *Splitter) AppendSet(dst []Trigram) []Trigram {
	start := len(dst)
	dst = append(dst, s.Sequence...)
	slices.Sort(dst[start:])
	return dst[:start+len(slices.Compact(dst[start:]))]
}

package textsearch

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"slices"
)

// MaxWord is the length of the longest word that text search looks at, and MaxPlace is the last place in a document.
const (
	MaxWord  = maxLexeme - 1
	MaxPlace = maxPlace
)

// noPosition is given with a lexeme that has none. Places count from 1.
const noPosition = 0

// VectorBuilder collects lexemes in any order. It keeps its memory from one vector to the next.
type VectorBuilder struct {
	entries []vectorEntry
}

type vectorEntry struct {
	text []byte
	// head is the text's first bytes as a number, which decides most comparisons.
	head uint64
	// Of the entries for one lexeme and place, that with the least rank counts.
	rank     int32
	position uint16
}

// Add takes a lexeme at a place. The text must last until the vector is made.
func (b *VectorBuilder) Add(text []byte, place int) {
	b.add(text, uint16(min(place, maxPlace)), 0)
}

// AddBare takes a lexeme without a place.
func (b *VectorBuilder) AddBare(text []byte) { b.add(text, noPosition, 0) }

func (b *VectorBuilder) add(text []byte, position uint16, rank int32) {
	var head [8]byte
	copy(head[:], text)
	b.entries = append(b.entries, vectorEntry{text, binary.BigEndian.Uint64(head[:]), rank, position})
}

// AppendStored appends the vector of a document, which keeps one position fewer for a lexeme than a literal does. It empties the builder.
func (b *VectorBuilder) AppendStored(dst []byte) ([]byte, error) {
	return b.appendStored(dst, maxPositions-1)
}

// Reset empties the builder.
func (b *VectorBuilder) Reset() { b.entries = b.entries[:0] }

func compareEntries(x, y vectorEntry) int {
	if x.head != y.head {
		return cmp.Compare(x.head, y.head)
	}
	return cmp.Or(bytes.Compare(x.text, y.text), cmp.Compare(x.position&maxPlace, y.position&maxPlace), cmp.Compare(x.rank, y.rank))
}

func (b *VectorBuilder) appendStored(dst []byte, mostPositions int) ([]byte, error) {
	defer b.Reset()
	slices.SortFunc(b.entries, compareEntries)
	count := 0
	for rest := b.entries; len(rest) > 0; rest = rest[sameText(rest):] {
		count++
	}
	le := binary.LittleEndian
	dst = le.AppendUint32(dst, uint32(count))
	word := len(dst)
	dst = append(dst, make([]byte, wordSize*count)...)
	data := len(dst)
	for rest := b.entries; len(rest) > 0; word += wordSize {
		same := rest[:sameText(rest)]
		rest = rest[len(same):]
		text := same[0].text
		header := (len(dst)-data)<<(1+lengthBits) | len(text)<<1
		dst = append(dst, text...)
		if same[len(same)-1].position != noPosition {
			header |= 1
			dst = append(dst, make([]byte, (len(dst)-data)%2)...)
			dst = appendPositions(dst, same, mostPositions)
		}
		if len(text) > maxLexeme || len(dst)-data > maxOffset {
			return nil, errTooLong
		}
		le.PutUint32(dst[word:], uint32(header))
	}
	return dst, nil
}

// sameText returns how many of some sorted entries have the text of the first.
func sameText(entries []vectorEntry) int {
	n := 1
	for n < len(entries) && entries[n].head == entries[0].head && bytes.Equal(entries[n].text, entries[0].text) {
		n++
	}
	return n
}

func appendPositions(dst []byte, entries []vectorEntry, most int) []byte {
	le := binary.LittleEndian
	at, count, last := len(dst), 0, uint16(noPosition)
	dst = le.AppendUint16(dst, 0)
	for _, e := range entries {
		if place := e.position & maxPlace; place != last && count < most {
			dst = le.AppendUint16(dst, e.position)
			count, last = count+1, place
		}
	}
	le.PutUint16(dst[at:], uint16(count))
	return dst
}

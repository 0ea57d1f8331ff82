// Package hstore implements the extension type hstore, a map of text to text or NULL.
//
// The stored form is a word with the number of pairs, a word for each key and
// each value that says where it ends, and then the strings. Keys are sorted by
// length, and then by their bytes.
package hstore

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"slices"
	"sort"
)

const (
	wordSize = 4
	// currentFormat marks the layout that every release since 9.0 writes.
	currentFormat = 1 << 31
	countMask     = 1<<28 - 1
	firstEntry    = 1 << 31
	nullEntry     = 1 << 30
	endMask       = 1<<30 - 1
)

// Pair is a key and its value, which is nil for NULL.
type Pair struct{ Key, Value []byte }

// Len returns the number of pairs.
func Len(stored []byte) int { return int(binary.LittleEndian.Uint32(stored) & countMask) }

func entry(stored []byte, i int) (end int, null bool) {
	if i < 0 {
		return 0, false
	}
	word := binary.LittleEndian.Uint32(stored[wordSize*(1+i):])
	return int(word & endMask), word&nullEntry != 0
}

// allStrings returns the keys and values, joined.
func allStrings(stored []byte) []byte {
	entries := 2 * Len(stored)
	end, _ := entry(stored, entries-1)
	return stored[wordSize*(1+entries):][:end]
}

// Sound reports whether stored is an hstore. All other functions assume that.
func Sound(stored []byte) bool {
	if len(stored) < wordSize {
		return false
	}
	entries := 2 * Len(stored)
	room := len(stored) - wordSize*(1+entries)
	if room < 0 || entries > 0 && binary.LittleEndian.Uint32(stored)&currentFormat == 0 {
		return false
	}
	for i := range entries {
		start, _ := entry(stored, i-1)
		if end, null := entry(stored, i); end < start || end > room || null && i%2 == 0 {
			return false
		}
	}
	return true
}

// At returns pair i, which points into stored.
func At(stored []byte, i int) Pair {
	text := allStrings(stored)
	start, _ := entry(stored, 2*i-1)
	middle, _ := entry(stored, 2*i)
	end, null := entry(stored, 2*i+1)
	if null {
		return Pair{Key: text[start:middle]}
	}
	return Pair{text[start:middle], text[middle:end]}
}

// Pairs appends all pairs.
func Pairs(dst []Pair, stored []byte) []Pair {
	for i := range Len(stored) {
		dst = append(dst, At(stored, i))
	}
	return dst
}

func compareKeys(a, b []byte) int { return cmp.Or(cmp.Compare(len(a), len(b)), bytes.Compare(a, b)) }

// Find returns a key's value, which is nil for NULL.
func Find(stored, key []byte) (value []byte, found bool) {
	i, found := sort.Find(Len(stored), func(i int) int { return compareKeys(key, At(stored, i).Key) })
	if !found {
		return nil, false
	}
	return At(stored, i).Value, true
}

// Contains reports whether whole has every pair of part.
func Contains(whole, part []byte) bool {
	for i := range Len(part) {
		wanted := At(part, i)
		value, found := Find(whole, wanted.Key)
		if !found || (value == nil) != (wanted.Value == nil) || !bytes.Equal(value, wanted.Value) {
			return false
		}
	}
	return true
}

// Append appends the stored form of some pairs, which it reorders. Of those with one key, the first counts.
func Append(dst []byte, pairs []Pair) []byte {
	slices.SortStableFunc(pairs, func(a, b Pair) int { return compareKeys(a.Key, b.Key) })
	pairs = slices.CompactFunc(pairs, func(a, b Pair) bool { return bytes.Equal(a.Key, b.Key) })
	le := binary.LittleEndian
	dst = le.AppendUint32(dst, currentFormat|uint32(len(pairs)))
	end, first := uint32(0), uint32(firstEntry)
	for _, p := range pairs {
		end += uint32(len(p.Key))
		dst, first = le.AppendUint32(dst, end|first), 0
		end += uint32(len(p.Value))
		if p.Value == nil {
			dst = le.AppendUint32(dst, end|nullEntry)
		} else {
			dst = le.AppendUint32(dst, end)
		}
	}
	for _, p := range pairs {
		dst = append(append(dst, p.Key...), p.Value...)
	}
	return dst
}

// Compare orders by the joined strings, by the number of pairs, and then by where the strings end.
func Compare(a, b []byte) int {
	if Len(a) == 0 || Len(b) == 0 {
		return cmp.Compare(Len(a), Len(b))
	}
	if order := cmp.Or(bytes.Compare(allStrings(a), allStrings(b)), cmp.Compare(Len(a), Len(b))); order != 0 {
		return order
	}
	for i := range 2 * Len(a) {
		x, xNull := entry(a, i)
		switch y, yNull := entry(b, i); {
		case x != y:
			return cmp.Compare(x, y)
		case xNull && !yNull:
			return 1
		case yNull && !xNull:
			return -1
		}
	}
	return 0
}

// AppendKey appends bytes that are equal exactly when the values are.
func AppendKey(dst, stored []byte) []byte {
	dst = binary.LittleEndian.AppendUint32(dst, uint32(Len(stored)))
	return append(append(dst, stored[wordSize:wordSize*(1+2*Len(stored))]...), allStrings(stored)...)
}

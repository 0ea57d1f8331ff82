// Package ltree implements the extension types ltree, a path of labels, and lquery, a pattern for those.
//
// A stored path is the number of labels, and then each label after its length,
// padded to eight bytes. Lengths and counts take two bytes.
package ltree

import (
	"bytes"
	"encoding/binary"
	"iter"
	"math"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
)

const (
	pathHeader  = 4
	labelHeader = 2
	maxLabels   = math.MaxUint16
	maxLabel    = 1000
	// smallPath is the number of labels that temporary lists hold without allocating.
	smallPath = 16
)

func padded(n int) int { return (n + 7) &^ 7 }

func pad(dst []byte, start int) []byte {
	return append(dst, make([]byte, padded(len(dst)-start)-(len(dst)-start))...)
}

func short(b []byte, at int) int { return int(binary.LittleEndian.Uint16(b[at:])) }

// Len returns the number of labels.
func Len(stored []byte) int { return short(stored, 0) }

// Sound reports whether stored is a path. All other functions assume that.
func Sound(stored []byte) bool {
	if len(stored) < pathHeader {
		return false
	}
	count := 0
	for range eachLabel(stored) {
		count++
	}
	return count == Len(stored)
}

// Labels appends a path's labels, which point into it.
func Labels(dst [][]byte, stored []byte) [][]byte {
	dst = slices.Grow(dst, min(Len(stored), len(stored)/labelHeader))
	for label := range eachLabel(stored) {
		dst = append(dst, label)
	}
	return dst
}

func eachLabel(stored []byte) iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		for left, at := Len(stored), pathHeader; left > 0 && at+labelHeader <= len(stored); left-- {
			size := labelHeader + short(stored, at)
			if at+size > len(stored) || !yield(stored[at+labelHeader:at+size]) {
				return
			}
			at += padded(size)
		}
	}
}

// Append appends the stored form of a path.
func Append(dst []byte, labels [][]byte) ([]byte, error) {
	if len(labels) > maxLabels {
		return dst, sqlstate.Errorf(sqlstate.ProgramLimitExceeded, "number of ltree labels (%d) exceeds the maximum allowed (%d)", len(labels), maxLabels)
	}
	dst = binary.LittleEndian.AppendUint32(dst, uint32(len(labels)))
	for _, label := range labels {
		dst = pad(append(binary.LittleEndian.AppendUint16(dst, uint16(len(label))), label...), len(dst))
	}
	return dst, nil
}

// AppendText appends a path's text, which also serves as its key.
func AppendText(dst, stored []byte) []byte {
	separator := ""
	for label := range eachLabel(stored) {
		dst, separator = append(append(dst, separator...), label...), "."
	}
	return dst
}

// Compare orders label by label, so that a path comes just before its descendants.
func Compare(a, b []byte) int {
	return slices.CompareFunc(Labels(make([][]byte, 0, smallPath), a), Labels(make([][]byte, 0, smallPath), b), bytes.Compare)
}

// IsAncestor reports whether path starts with, or is, ancestor.
func IsAncestor(ancestor, path []byte) bool {
	return Len(ancestor) <= Len(path) && slices.EqualFunc(
		Labels(make([][]byte, 0, smallPath), ancestor), Labels(make([][]byte, 0, smallPath), path)[:Len(ancestor)], bytes.Equal)
}

// Parse returns the stored form of a path.
func Parse(text string) ([]byte, error) {
	var labels [][]byte
	for label := range strings.SplitSeq(text, ".") {
		if text == "" {
			break
		}
		if err := checkLabel(label, "ltree"); err != nil {
			return nil, err
		}
		labels = append(labels, []byte(label))
	}
	return Append(nil, labels)
}

// checkLabel lets all characters beyond ASCII pass, of which the locale allows only its letters.
func checkLabel(label, typeName string) error {
	isPunctuation := func(c rune) bool {
		return c < utf8.RuneSelf && c != '_' && c != '-' && (c < '0' || c > '9') && (c|0x20 < 'a' || c|0x20 > 'z')
	}
	switch {
	case label == "" || strings.ContainsFunc(label, isPunctuation):
		return sqlstate.Errorf(sqlstate.SyntaxError, `%s syntax error at "%s"`, typeName, label)
	case utf8.RuneCountInString(label) > maxLabel:
		return sqlstate.Errorf(sqlstate.NameTooLong, "label string is too long")
	}
	return nil
}

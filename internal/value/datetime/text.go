package datetime

import (
	"math"
	"strings"
)

const (
	digits  = "0123456789"
	letters = "abcdefghijklmnopqrstuvwxyz"
	spaces  = " \t\n\r\v\f"
)

func isDigit(c byte) bool  { return c >= '0' && c <= '9' }
func isLetter(c byte) bool { return c >= 'a' && c <= 'z' }

func trimSpace(text string) string { return strings.Trim(text, spaces) }

// run returns the length of the prefix of text that is made of the set's characters.
func run(text, set string) int { return len(text) - len(strings.TrimLeft(text, set)) }

func onlyOf(text, set string) bool { return run(text, set) == len(text) }

func isNumber(text string) bool { return text != "" && onlyOf(text, digits) }

// wholeNumber reads digits. It stops at math.MaxInt64, and gives 0 for none.
func wholeNumber(text string) int64 {
	var c checked
	var n int64
	for i := range len(text) {
		n = c.add(c.scale(n, 10), int64(text[i]-'0'))
	}
	if c.failed {
		return math.MaxInt64
	}
	return n
}

// lowerASCII and upperASCII leave other scripts alone, which would otherwise fold into keywords.
func lowerASCII(text string) string { return shiftLetters(text, 'A', 'a') }
func upperASCII(text string) string { return shiftLetters(text, 'a', 'A') }

func shiftLetters(text string, from, to byte) string {
	shifted := []byte(text)
	for i, c := range shifted {
		if c-from < 26 {
			shifted[i] = c - from + to
		}
	}
	if string(shifted) == text {
		return text
	}
	return string(shifted)
}

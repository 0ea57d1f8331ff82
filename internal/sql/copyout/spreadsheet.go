package copyout

import (
	"bytes"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// formulaStarts has the signs that begin a formula, and their wide forms, which some locales accept.
const formulaStarts = "=+-@＝＋－＠"

// mayRunAsFormula looks past what a spreadsheet may trim from a cell.
func mayRunAsFormula(text []byte) bool {
	first, _ := utf8.DecodeRune(bytes.TrimLeftFunc(text, func(r rune) bool { return unicode.IsSpace(r) || unicode.IsControl(r) || r == '\uFEFF' }))
	return strings.ContainsRune(formulaStarts, first) || len(text) > 0 && (text[0] == '\t' || text[0] == '\r')
}

// appendDefused appends a CSV cell that a spreadsheet shows as text. Quotes keep
// it whole in one that also ends cells at semicolons or tabs.
func (e *Encoder) appendDefused(dst, text []byte) []byte {
	start, isFormula := len(dst), mayRunAsFormula(text)
	dst = e.appendCSV(dst, text, bytes.ContainsAny(text, ";\t"))
	if !isFormula {
		return dst
	}
	if len(dst)-start > len(text) {
		start++ // It is in quotes.
	}
	return slices.Insert(dst, start, '\'')
}

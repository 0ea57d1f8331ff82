package collation

import "unicode"

// settled holds the characters beyond ASCII that every provider and Unicode
// version maps alike, one to one and regardless of context. Most have no case.
var settled = &unicode.RangeTable{
	R16: []unicode.Range16{
		{Lo: 0x0080, Hi: 0x00B4, Stride: 1}, // Latin-1, without µ and ß
		{Lo: 0x00B6, Hi: 0x00DE, Stride: 1},
		{Lo: 0x00E0, Hi: 0x012F, Stride: 1}, // Latin Extended-A, without İ, ı, ŉ and ſ
		{Lo: 0x0132, Hi: 0x0148, Stride: 1},
		{Lo: 0x014A, Hi: 0x017E, Stride: 1},
		{Lo: 0x0391, Hi: 0x03A1, Stride: 1}, // Greek, without Σ, ΰ and ς
		{Lo: 0x03A4, Hi: 0x03AF, Stride: 1},
		{Lo: 0x03B1, Hi: 0x03C1, Stride: 1},
		{Lo: 0x03C3, Hi: 0x03CE, Stride: 1},
		{Lo: 0x0400, Hi: 0x045F, Stride: 1}, // Cyrillic
		{Lo: 0x0590, Hi: 0x0FFF, Stride: 1}, // Hebrew to Tibetan
		{Lo: 0x2000, Hi: 0x20CF, Stride: 1}, // punctuation and currencies
		{Lo: 0x2500, Hi: 0x27BF, Stride: 1}, // symbols
		{Lo: 0x3000, Hi: 0x9FFF, Stride: 1}, // kana and ideographs
		{Lo: 0xAC00, Hi: 0xD7A3, Stride: 1}, // Hangul
	},
	R32: []unicode.Range32{{Lo: 0x1F300, Hi: 0x1FAFF, Stride: 1}}, // emoji
}

// newest holds the characters whose case or class has changed since Unicode 15, on which Go's tables rest.
var newest = spans(
	0x019B, 0x019B, 0x0264, 0x0264, 0x0295, 0x0295, 0x0363, 0x036F, 0x1C89, 0x1C8A, 0x1DD3, 0x1DE6,
	0xA7CB, 0xA7DC, 0x10D40, 0x10D8F, 0x16EA0, 0x16EDF,
)

// recent holds the others whose case has changed within the life of systems that are still in use.
var recent = spans(
	0x025C, 0x025C, 0x0261, 0x0261, 0x026A, 0x026C, 0x0282, 0x0282, 0x0287, 0x0287, 0x029D, 0x029E,
	0x037F, 0x037F, 0x03F3, 0x03F3, 0x0528, 0x052F, 0x10D0, 0x10FF, 0x13A0, 0x13FD, 0x1C80, 0x1CBF,
	0x1D8E, 0x1D8E, 0x2C2F, 0x2C2F, 0x2C5F, 0x2C5F, 0xA698, 0xA69B, 0xA794, 0xA7FF, 0xAB53, 0xABBF,
	0x104B0, 0x105BF, 0x10C80, 0x10CFF, 0x118A0, 0x118DF, 0x16E40, 0x16E7F, 0x1E900, 0x1E943,
)

// spans makes a table of pairs of first and last characters, in order.
func spans(bounds ...uint32) *unicode.RangeTable {
	table := &unicode.RangeTable{}
	for ; len(bounds) > 0; bounds = bounds[2:] {
		table.R32 = append(table.R32, unicode.Range32{Lo: bounds[0], Hi: bounds[1], Stride: 1})
	}
	return table
}

// IsAssigned reports whether Go's tables know a character.
func IsAssigned(r rune) bool {
	return unicode.IsGraphic(r) || unicode.In(r, unicode.Cc, unicode.Cf, unicode.Co, unicode.Z)
}

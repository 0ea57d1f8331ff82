package screen

import (
	"bytes"
	"unicode"
	"unicode/utf8"
)

const (
	zeroWidthNonJoiner = '\u200C'
	zeroWidthJoiner    = '\u200D'
	combiningKeycap    = '\u20E3'
	blackFlag          = "\U0001F3F4"
	firstTag           = '\U000E0020'
	cancelTag          = '\U000E007F'
	// maxFlagTags is the longest name of a region that tags can make a flag of.
	maxFlagTags = 7
)

// isHidden reports whether a character beyond ASCII could reorder a line, or make two texts look alike while
// showing nothing itself. before is what has been shown of the line. Where spelling or an emoji needs one, it is not.
func isHidden(r rune, before, after []byte) bool {
	if !isInvisible(r) {
		return false
	}
	previous, _ := utf8.DecodeLastRune(before)
	next, _ := utf8.DecodeRune(after)
	switch {
	case r == zeroWidthJoiner || r == zeroWidthNonJoiner:
		return !isShaped(previous) || previous == zeroWidthJoiner || previous == zeroWidthNonJoiner
	case unicode.Is(unicode.Variation_Selector, r):
		return isInvisible(previous) || !isShaped(previous) && next != combiningKeycap
	case firstTag <= r && r <= cancelTag:
		stem := bytes.TrimRightFunc(before, func(r rune) bool { return firstTag <= r && r < cancelTag })
		return !bytes.HasSuffix(stem, []byte(blackFlag)) || utf8.RuneCount(before[len(stem):]) > maxFlagTags
	}
	return true
}

func isInvisible(r rune) bool {
	// Accented letters and ideographs are spared the tables.
	if '\u00AE' <= r && r < '\u034F' || '\u3165' <= r && r < '\uFE00' {
		return false
	}
	return unicode.In(r, unicode.Cc, unicode.Cf, unicode.Zl, unicode.Zp, unicode.Other_Default_Ignorable_Code_Point, unicode.Variation_Selector) &&
		!unicode.Is(unicode.Prepended_Concatenation_Mark, r)
}

// isShaped reports whether a joiner or a variation selector can change how a character is drawn.
func isShaped(r rune) bool {
	return r >= utf8.RuneSelf && r != utf8.RuneError && !unicode.In(r, unicode.Latin, unicode.Greek, unicode.Cyrillic, unicode.Z)
}

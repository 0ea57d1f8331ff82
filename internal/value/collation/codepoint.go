package collation

import (
	"strconv"
	"strings"
)

// firstCodePointGlibc is the minor version of the first glibc to have its own C.UTF-8. Until then,
// distributions patched one in, which put the characters that it did not know out of order.
const firstCodePointGlibc = 35

// IsCodePointLocale reports whether the collation is libc's C.UTF-8, for which PostgreSQL records no version.
func (s Spec) IsCodePointLocale() bool {
	return s.Provider == Libc && strings.HasPrefix(strings.ToUpper(s.Collate), "C.")
}

// SortsCodePoints reports whether a system's C.UTF-8 is known to sort as bytes do. imported has the
// version of each libc locale that initdb found there, by name.
func SortsCodePoints(imported map[string]string) bool {
	// Debian and Ubuntu, which may have no other locale to tell by, called their patch C.UTF-8.
	if _, isGlibcName := imported["C.utf8"]; !isGlibcName {
		return false
	}
	for _, version := range imported {
		minor, err := strconv.Atoi(strings.TrimPrefix(version, "2."))
		if version != "" && (err != nil || minor < firstCodePointGlibc) {
			return false
		}
	}
	return true
}

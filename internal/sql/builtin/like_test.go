package builtin

import (
	"regexp"
	"strings"
	"testing"
	"unicode/utf8"
)

// likeModel returns a pattern's regular expression, or nil if it ends in its escape.
func likeModel(pattern string) *regexp.Regexp {
	var expression strings.Builder
	escaped := false
	for _, char := range pattern {
		switch {
		case !escaped && char == '%':
			expression.WriteString(".*")
		case !escaped && char == '_':
			expression.WriteString(".")
		case !escaped && char == '\\':
			escaped = true
		default:
			expression.WriteString(regexp.QuoteMeta(string(char)))
			escaped = false
		}
	}
	if escaped {
		return nil
	}
	return regexp.MustCompile("(?s)^" + expression.String() + "$")
}

func FuzzLike(f *testing.F) {
	for _, pattern := range likePatternSamples {
		f.Add("a,é_\\ba", pattern)
	}
	// A backtracking matcher would never finish this one.
	f.Add(strings.Repeat("a", 200), strings.Repeat("%a", 60)+"%b%")
	f.Add("\x80a\xc3", "_%_\xa9%")
	f.Fuzz(func(t *testing.T, text, pattern string) {
		match, err := charset{}.compileLike([]byte(pattern))
		if err != nil {
			t.Fatal(err)
		}
		got, err := match([]byte(text))
		if !utf8.ValidString(text) || !utf8.ValidString(pattern) {
			return
		}
		model := likeModel(pattern)
		if want := model != nil && model.MatchString(text); got != want || err != nil && model != nil {
			t.Errorf("%q LIKE %q: got %v, %v; want %v", text, pattern, got, err, want)
		}
	})
}

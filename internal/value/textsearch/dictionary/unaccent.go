package dictionary

import (
	"bytes"
	"strings"

	"github.com/pgsift/pgsift/internal/format/version"
)

// rules maps sequences of characters to what replaces them.
type rules struct {
	replacements map[string]string
	// longest has the length of the longest sequence that starts with each byte.
	longest [256]int
}

func (d *Definition) unaccent(file string) (*Dictionary, error) {
	text, err := d.read(file, "rules")
	if err != nil {
		return nil, err
	}
	r, codec := &rules{replacements: map[string]string{}}, d.Locale.Encoding
	for line := range bytes.Lines(text) {
		// A rule that the encoding cannot express is left out.
		if converted, err := codec.FromUTF8(nil, line); err == nil {
			r.add(strings.Trim(string(converted), spaces), d.Locale.Release.Has(version.QuotedUnaccentRules))
		}
	}
	return &Dictionary{func(dst, word []byte) ([]byte, Outcome, error) {
		copied := 0
		for at := 0; at < len(word); {
			length, replacement := r.match(word[at:])
			if length == 0 {
				at = codec.Next(word, at)
				continue
			}
			dst = append(append(dst, word[copied:at]...), replacement...)
			at += length
			copied = at
		}
		if copied == 0 {
			return dst, Unknown, nil
		}
		return append(dst, word[copied:]...), Filtered, nil
	}}, nil
}

// add passes over a line that is no rule, and a second rule for one sequence.
func (r *rules) add(line string, quoting bool) {
	if line == "" {
		return
	}
	from, to := cutBare(line, "")
	to = strings.TrimLeft(to, spaces)
	valid := !strings.ContainsAny(to, spaces)
	if quoting && strings.HasPrefix(to, `"`) {
		var rest string
		to, rest, valid = cutQuoted(to, `"`)
		valid = valid && rest == ""
	}
	if _, repeated := r.replacements[from]; valid && !repeated {
		r.replacements[from] = to
		r.longest[from[0]] = max(r.longest[from[0]], len(from))
	}
}

func (r *rules) match(text []byte) (length int, replacement string) {
	for length = min(r.longest[text[0]], len(text)); length > 0; length-- {
		if replacement, found := r.replacements[string(text[:length])]; found {
			return length, replacement
		}
	}
	return 0, ""
}

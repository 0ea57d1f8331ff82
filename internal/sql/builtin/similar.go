package builtin

import (
	"bytes"
	"regexp"
	"sync"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
)

// addSimilar adds the functions by which the grammar turns SIMILAR TO into a regular expression match.
func (r *registry) addSimilar() {
	r.add("similar_to_escape(text,text)", withCharset(func(cs charset) Function { return build2(cs.appendSimilar) }))
	r.add("similar_to_escape(text)", withCharset(func(cs charset) Function {
		return build1(func(dst, pattern []byte) ([]byte, error) { return cs.appendSimilar(dst, pattern, []byte(`\`)) })
	}))
}

// plainBracket matches the bracket expressions whose end every PostgreSQL release finds alike.
var plainBracket = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^\[\^?(?:\[:[a-z]+:\]|[^\[\]\\^])(?:\[:[a-z]+:\]|[^\[\]\\])*\]`)
})

var similarSpellings = [256]string{'%': ".*", '_': ".", '(': "(?:", '\\': `\\`, '.': `\.`, '^': `\^`, '$': `\$`}

func (cs charset) appendSimilar(dst, pattern, escape []byte) ([]byte, error) {
	if err := cs.checkEscape(escape); err != nil {
		return nil, err
	}
	dst = append(dst, "^(?:"...)
	for rest := pattern; len(rest) > 0; {
		char, after := cs.split(rest, 1)
		supported := true
		switch {
		case bytes.Equal(char, escape):
			if char, after = cs.split(after, 1); len(char) > 0 {
				dst = append(dst, '\\')
			}
			// An escaped quote marks the part that SUBSTRING returns.
			supported = string(char) != `"`
		case char[0] == '[':
			char = plainBracket().Find(rest)
			after, supported = rest[len(char):], char != nil && (len(escape) == 0 || !bytes.Contains(char, escape))
		case similarSpellings[char[0]] != "":
			dst, char = append(dst, similarSpellings[char[0]]...), nil
		}
		if !supported {
			return nil, sqlstate.Unsupported(`the SIMILAR TO pattern "%s"`, pattern).WithHint("Use a regular expression, with ~.")
		}
		dst, rest = append(dst, char...), after
	}
	return append(dst, ")$"...), nil
}

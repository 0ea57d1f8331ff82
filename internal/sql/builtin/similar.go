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
	// This is what the grammar called before PostgreSQL 13.
	r.add("similar_escape(text,text)", withCharset(similarEscape))
	r.add("substring(text,text,text)", withRegexp(func(s *regexpSite) Function {
		var translated []byte
		return fn3(func(text, pattern, escape []byte) (_ []byte, err error) {
			if translated, err = s.appendSimilar(translated[:0], pattern, escape); err != nil {
				return nil, err
			}
			return s.substring(text, translated)
		})
	}))
}

// similarSeparators are what the two escaped quotes become. The part before them takes as little as it can.
var similarSeparators = [...]string{"){1,1}?(", "){1,1}(?:"}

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
	for rest, separators := pattern, similarSeparators[:]; len(rest) > 0; {
		char, after := cs.split(rest, 1)
		switch {
		case bytes.Equal(char, escape) && bytes.HasPrefix(after, []byte(`"`)):
			if len(separators) == 0 {
				return nil, sqlstate.Errorf(sqlstate.InvalidUseOfEscapeCharacter,
					"SQL regular expression may not contain more than two escape-double-quote separators")
			}
			dst, char, after, separators = append(dst, separators[0]...), nil, after[1:], separators[1:]
		case bytes.Equal(char, escape):
			char, after = cs.split(after, 1)
			if len(char) > 0 {
				dst = append(dst, '\\')
			}
		case char[0] == '[':
			char = plainBracket().Find(rest)
			after = rest[len(char):]
			if char == nil || len(escape) > 0 && bytes.Contains(char, escape) {
				return nil, sqlstate.Unsupported(`the SIMILAR TO pattern "%s"`, pattern).WithHint("Use a regular expression, with ~.")
			}
		case similarSpellings[char[0]] != "":
			dst, char = append(dst, similarSpellings[char[0]]...), nil
		}
		dst, rest = append(dst, char...), after
	}
	return append(dst, ")$"...), nil
}

// similarEscape is not strict: a NULL escape means a backslash.
func similarEscape(cs charset) Function {
	return Function{Prepare: func(*Site) (Kernel, error) {
		return func(c *Call) (err error) {
			for _, row := range c.Rows {
				if c.Args[0].IsNull(row) {
					c.Out.SetNull(row)
					continue
				}
				escape := []byte(`\`)
				if !c.Args[1].IsNull(row) {
					escape = c.Args[1].Bytes[row]
				}
				if c.Out.Bytes[row], err = cs.appendSimilar([]byte{}, c.Args[0].Bytes[row], escape); err != nil {
					return err
				}
			}
			return nil
		}, nil
	}}
}

package builtin

import (
	"bytes"

	"github.com/pgsift/pgsift/internal/base/simd"
	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/value/collation"
	"github.com/pgsift/pgsift/internal/value/regex"
)

// maxCachedRegexps is how many patterns one site keeps compiled, for a pattern that comes from a column.
const maxCachedRegexps = 8

func (r *registry) addRegexps() {
	for _, subject := range patternSubjects {
		args := "(" + subject + ",text)"
		r.add(subject+"regexeq"+args, regexpMatch("", true))
		r.add(subject+"regexne"+args, regexpMatch("", false))
		r.add(subject+"icregexeq"+args, regexpMatch("i", true))
		r.add(subject+"icregexne"+args, regexpMatch("i", false))
	}
	r.add("substring(text,text)", withRegexp(func(s *regexpSite) Function { return fn2(s.substring) }))
	r.addSimilar()
	r.addRegexpFunctions()
}

func regexpMatch(flags string, want bool) Function {
	return withRegexp(func(s *regexpSite) Function {
		flags := []byte(flags)
		sieveOf := func(_ *Site, pattern []byte) *simd.Sieve {
			// An invalid pattern's error is left for the first row.
			if re, err := s.compiled(pattern, flags); err == nil && len(re.Literal()) > 0 {
				return simd.NewSieve(re.Literal(), false)
			}
			return nil
		}
		return sifted(fn2(func(text, pattern []byte) (bool, error) {
			if err := s.load(text, pattern, flags); err != nil {
				return false, err
			}
			matched, err := s.Matches()
			return matched == want, err
		}), sieveOf, want)
	})
}

// regexpSite has the pattern of the latest row, set to search that row's text.
type regexpSite struct {
	charset
	*compiledRegexp
	collation *collation.Collation
	text      []byte
	cache     []*compiledRegexp
}

type compiledRegexp struct {
	*regex.Regexp
	pattern, flags []byte
	global         bool
}

func newRegexpSite(site *Site) (*regexpSite, error) {
	return &regexpSite{charset: charsetOf(site), collation: site.Collation}, checkSearchable(site)
}

func withRegexp(choose func(*regexpSite) Function) Function {
	return withSite(func(site *Site) (Function, error) {
		s, err := newRegexpSite(site)
		return choose(s), err
	})
}

func (s *regexpSite) load(text, pattern, flags []byte) (err error) {
	if s.compiledRegexp, err = s.compiled(pattern, flags); err == nil {
		s.text = text
		s.Use(text)
	}
	return err
}

func (s *regexpSite) compiled(pattern, flags []byte) (_ *compiledRegexp, err error) {
	for _, c := range s.cache {
		if bytes.Equal(c.pattern, pattern) && bytes.Equal(c.flags, flags) {
			return c, nil
		}
	}
	c := &compiledRegexp{pattern: bytes.Clone(pattern), flags: bytes.Clone(flags), global: bytes.ContainsRune(flags, 'g')}
	var options regex.Options
	for at, letter := range flags {
		switch known, err := options.Set(rune(letter)); {
		case err != nil:
			return nil, err
		case !known && letter != 'g':
			return nil, sqlstate.Errorf(sqlstate.InvalidParameterValue, `invalid regular expression option: "%s"`, s.left(flags[at:], 1))
		}
	}
	if c.Regexp, err = regex.Compile(pattern, options, s.collation, s.encoding); err != nil {
		return nil, err
	}
	if err := c.ChargeTo(s.style.Pool); err != nil {
		return nil, err
	}
	s.cache = append([]*compiledRegexp{c}, s.cache[:min(len(s.cache), maxCachedRegexps-1)]...)
	return c, nil
}

// find returns the first match at or after an offset, or nil, and the offset from which to seek the next.
func (s *regexpSite) find(from int, groups bool) (spans []regex.Span, next int, err error) {
	if from > len(s.text) {
		return nil, from, nil
	}
	spans, err = s.Find(from, groups)
	if spans == nil || err != nil {
		return nil, from, err
	}
	switch match := spans[0]; {
	case match.Start < match.End:
		return spans, match.End, nil
	case match.End == len(s.text):
		return spans, match.End + 1, nil
	default:
		return spans, s.next(s.text, match.End), nil
	}
}

// part returns the text of a span, or errNull for a group that matched nothing.
func (s *regexpSite) part(span regex.Span) ([]byte, error) {
	if span.Start < 0 {
		return nil, errNull
	}
	return s.text[span.Start:span.End], nil
}

// groupsOf returns a match's groups, or the whole of it if the pattern has none.
func groupsOf(spans []regex.Span) []regex.Span { return spans[min(1, len(spans)-1):] }

func (s *regexpSite) substring(text, pattern []byte) ([]byte, error) {
	if err := s.load(text, pattern, nil); err != nil {
		return nil, err
	}
	spans, _, err := s.find(0, true)
	if spans == nil {
		return nil, orNull(err)
	}
	return s.part(groupsOf(spans)[0])
}

func orNull(err error) error {
	if err == nil {
		return errNull
	}
	return err
}

package builtin

import (
	"bytes"
	"slices"
	"unicode/utf8"

	"github.com/pgsift/pgsift/internal/base/simd"
	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/value/batch"
	"github.com/pgsift/pgsift/internal/value/collation"
	"github.com/pgsift/pgsift/internal/value/types"
)

// patternSubjects are the types that patterns are matched against. A bpchar keeps its padding.
var patternSubjects = [...]string{"text", "bpchar", "name"}

func (r *registry) addLike() {
	for _, subject := range patternSubjects {
		args := "(" + subject + ",text)"
		r.add(subject+"like"+args, sifted(patternMatch(likeCompiler, true), likeSieve, true))
		r.add(subject+"nlike"+args, sifted(patternMatch(likeCompiler, false), likeSieve, false))
		r.add(subject+"iclike"+args, sifted(patternMatch(ilikeCompiler, true), ilikeSieve, true))
		r.add(subject+"icnlike"+args, sifted(patternMatch(ilikeCompiler, false), ilikeSieve, false))
	}
	for _, args := range [...]string{"(text,text)", "(name,text)"} {
		r.add("like"+args, sifted(patternMatch(likeCompiler, true), likeSieve, true))
		r.add("notlike"+args, sifted(patternMatch(likeCompiler, false), likeSieve, false))
	}
	byteaCompiler := func(*Site) (patternCompiler, error) { return octets.compileLike, nil }
	r.add("bytealike(bytea,bytea)", patternMatch(byteaCompiler, true))
	r.add("byteanlike(bytea,bytea)", patternMatch(byteaCompiler, false))
	r.add("like_escape(text,text)", withCharset(func(cs charset) Function { return build2(cs.appendBackslashed) }))
	r.add("like_escape(bytea,bytea)", build2(octets.appendBackslashed))
}

type (
	textMatcher     func(text []byte) (bool, error)
	patternCompiler func(pattern []byte) (textMatcher, error)
)

// patternMatch compiles a pattern only when it differs from the row before's.
func patternMatch(compilerFor func(*Site) (patternCompiler, error), want bool) Function {
	return Function{Prepare: func(site *Site) (Kernel, error) {
		compile, err := compilerFor(site)
		if err != nil {
			return nil, err
		}
		var compiled []byte
		var match textMatcher
		return func(c *Call) (err error) {
			texts, patterns, out := c.Args[0].Bytes, c.Args[1].Bytes, c.Out.Words
			for _, row := range c.Rows {
				if match == nil || !bytes.Equal(patterns[row], compiled) {
					if match, err = compile(patterns[row]); err != nil {
						return err
					}
					compiled = append(compiled[:0], patterns[row]...)
				}
				matched, err := match(texts[row])
				if err != nil {
					return err
				}
				out[row] = boolWord(matched == want)
			}
			return nil
		}, nil
	}}
}

func likeSieve(_ *Site, pattern []byte) *simd.Sieve {
	if literal := longestLiteral(pattern, false); len(literal) > 0 {
		return simd.NewSieve(literal, false)
	}
	return nil
}

func ilikeSieve(site *Site, pattern []byte) *simd.Sieve {
	if literal := longestLiteral(pattern, true); len(literal) > 0 && lowersPlainly(site, literal) {
		return simd.NewSieve(literal, true)
	}
	return nil
}

// sifted spares a match with a constant pattern the texts that evidently lack its longest literal. sieveOf returns nil if it has none.
func sifted(match Function, sieveOf func(site *Site, pattern []byte) *simd.Sieve, want bool) Function {
	return Function{Prepare: func(site *Site) (Kernel, error) {
		kernel, err := match.Prepare(site)
		if err != nil || !simd.HasAVX512 || site.Constants == nil || site.Constants[1] == nil {
			return kernel, err
		}
		var sieve *simd.Sieve
		var kept batch.Rows
		isMade := false
		return func(c *Call) error {
			if !isMade {
				sieve, isMade = sieveOf(site, site.Constants[1].Bytes), true
			}
			if sieve == nil {
				return kernel(c)
			}
			all := c.Rows
			c.Out.Fill(types.Element{Datum: types.BoolDatum(!want)}, all)
			kept = sieve.Keep(c.Args[0].Bytes, all, slices.Grow(kept[:0], len(all)))
			c.Rows = kept
			err := kernel(c)
			c.Rows = all
			return err
		}, nil
	}}
}

// longestLiteral returns nil for a pattern with an escape, which may make it fail.
func longestLiteral(pattern []byte, onlyASCII bool) (longest []byte) {
	if bytes.IndexByte(pattern, '\\') >= 0 {
		return nil
	}
	for len(pattern) > 0 {
		end := slices.IndexFunc(pattern, func(b byte) bool { return b == '%' || b == '_' || onlyASCII && b >= utf8.RuneSelf })
		if end < 0 {
			end = len(pattern)
		}
		if end > len(longest) {
			longest = pattern[:end]
		}
		pattern = pattern[min(end+1, len(pattern)):]
	}
	return longest
}

// lowersPlainly reports whether a literal is ASCII, and stays so in lower case.
func lowersPlainly(site *Site, literal []byte) bool {
	lowered, err := site.Collation.AppendLower(nil, literal)
	return err == nil && !slices.ContainsFunc(slices.Concat(literal, lowered), func(b byte) bool { return b >= utf8.RuneSelf })
}

func likeCompiler(site *Site) (patternCompiler, error) {
	return charsetOf(site).compileLike, checkSearchable(site)
}

func ilikeCompiler(site *Site) (patternCompiler, error) {
	return func(pattern []byte) (textMatcher, error) {
		return charsetOf(site).compileILike(pattern, site.Collation)
	}, checkSearchable(site)
}

// compileLike gives the commonest shapes, 'x%', '%x' and '%x%', a single library call.
func (cs charset) compileLike(pattern []byte) (textMatcher, error) {
	p := newLikePattern(pattern, cs)
	literal := bytes.Trim(pattern, "%")
	if len(literal) == len(pattern) || cs.encoding.IsEUC() || bytes.ContainsAny(literal, `%_\`) {
		return p.match, nil
	}
	literal = bytes.Clone(literal)
	switch {
	case pattern[0] != '%':
		return func(text []byte) (bool, error) { return bytes.HasPrefix(text, literal), nil }, nil
	case pattern[len(pattern)-1] != '%':
		return func(text []byte) (bool, error) { return bytes.HasSuffix(text, literal), nil }, nil
	}
	return func(text []byte) (bool, error) { return bytes.Contains(text, literal), nil }, nil
}

func (cs charset) compileILike(pattern []byte, c *collation.Collation) (textMatcher, error) {
	lowered, err := c.AppendLower(nil, pattern)
	if err != nil {
		return nil, err
	}
	match, err := cs.compileLike(lowered)
	return func(text []byte) (_ bool, err error) {
		if lowered, err = c.AppendLower(lowered[:0], text); err != nil {
			return false, err
		}
		return match(lowered)
	}, err
}

func (cs charset) checkEscape(escape []byte) error {
	if cs.length(escape) > 1 {
		return sqlstate.Errorf(sqlstate.InvalidEscapeSequence, "invalid escape string").
			WithHint("Escape string must be empty or one character.")
	}
	return nil
}

// appendBackslashed rewrites a pattern so that its escape character is the backslash.
func (cs charset) appendBackslashed(dst, pattern, escape []byte) ([]byte, error) {
	if err := cs.checkEscape(escape); err != nil {
		return nil, err
	}
	for escaped := false; len(pattern) > 0; {
		var char []byte
		char, pattern = cs.split(pattern, 1)
		switch {
		case escaped:
			dst, escaped = append(dst, char...), false
		case bytes.Equal(char, escape):
			dst, escaped = append(dst, '\\'), true
		case char[0] == '\\':
			dst = append(dst, `\\`...)
		default:
			dst = append(dst, char...)
		}
	}
	return dst, nil
}

package builtin

import (
	"bytes"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
)

var errDanglingEscape = sqlstate.Errorf(sqlstate.InvalidEscapeSequence, "LIKE pattern must not end with escape character")

// likePattern is a LIKE pattern cut at each %. The first segment must start the
// text and the last must end it. Those between are taken at their leftmost match,
// which leaves the most room for the rest, so nothing is ever tried again.
type likePattern struct {
	charset  charset
	segments []likeSegment
	// dangling is set if the pattern ends in its escape. It then matches nothing,
	// and the segments match the texts for which PostgreSQL notices and fails.
	dangling bool
}

// likeSegment is literal text with single-character wildcards between: one before each of rest.
type likeSegment struct {
	first []byte
	rest  [][]byte
}

func (s *likeSegment) appendLiteral(b byte) {
	last := &s.first
	if len(s.rest) > 0 {
		last = &s.rest[len(s.rest)-1]
	}
	*last = append(*last, b)
}

// newLikePattern keeps no pointer into pattern.
func newLikePattern(pattern []byte, cs charset) likePattern {
	p := likePattern{charset: cs}
	var current likeSegment
	// These say whether a %, and then a _, have come since the last literal.
	var afterPercent, skipsAfterPercent bool
	for i := 0; i < len(pattern); i++ {
		switch b := pattern[i]; {
		case b == '%':
			p.segments, current = append(p.segments, current), likeSegment{}
			afterPercent = true
		case b == '_':
			current.rest = append(current.rest, nil)
			skipsAfterPercent = afterPercent
		case b == '\\' && i+1 == len(pattern):
			// PostgreSQL reaches the escape if text is left over, or straight from "%_".
			if !skipsAfterPercent {
				current.rest = append(current.rest, nil)
			}
			p.segments, current = append(p.segments, current), likeSegment{}
			p.dangling = true
		default:
			if b == '\\' {
				i++
			}
			current.appendLiteral(pattern[i])
			afterPercent, skipsAfterPercent = false, false
		}
	}
	p.segments = append(p.segments, current)
	return p
}

func (p *likePattern) match(text []byte) (bool, error) {
	matched := p.matchSegments(text)
	if matched && p.dangling {
		return false, errDanglingEscape
	}
	return matched, nil
}

func (p *likePattern) matchSegments(text []byte) bool {
	last := len(p.segments) - 1
	text, ok := p.cutPrefix(text, &p.segments[0])
	if !ok || last == 0 {
		return ok && len(text) == 0
	}
	text, ok = p.cutSuffix(text, &p.segments[last])
	for i := 1; ok && i < last; i++ {
		text, ok = p.cutLeftmost(text, &p.segments[i])
	}
	return ok
}

func (p *likePattern) cutPrefix(text []byte, s *likeSegment) (after []byte, ok bool) {
	text, ok = bytes.CutPrefix(text, s.first)
	for _, literal := range s.rest {
		if !ok || len(text) == 0 {
			return nil, false
		}
		text, ok = bytes.CutPrefix(text[p.charset.next(text, 0):], literal)
	}
	return text, ok
}

func (p *likePattern) cutSuffix(text []byte, s *likeSegment) (before []byte, ok bool) {
	for i := len(s.rest) - 1; i >= 0; i-- {
		text, ok = p.charset.cutSuffix(text, s.rest[i])
		if !ok || len(text) == 0 {
			return nil, false
		}
		text = text[:p.charset.previous(text, len(text))]
	}
	return p.charset.cutSuffix(text, s.first)
}

func (p *likePattern) cutLeftmost(text []byte, s *likeSegment) (after []byte, ok bool) {
	for {
		start := p.charset.encoding.Index(text, s.first)
		if start < 0 {
			return nil, false
		}
		after, ok = p.cutPrefix(text[start:], s)
		if ok || start == len(text) {
			return after, ok
		}
		text = text[p.charset.next(text, start):]
	}
}

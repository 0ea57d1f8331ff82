package regex

import "github.com/pgsift/pgsift/memctx"

// edge is a constraint on the characters to either side of a position.
type edge uint8

const (
	textStart edge = iota
	textEnd
	lineStart
	lineEnd
	// Those from here on need to know the characters of words.
	wordStart
	wordEnd
	wordEdge
	notWordEdge
)

// side is as much as an edge needs to know of a character.
type side uint8

const (
	outside side = iota
	newline
	inWord
	elsewhere
)

func (e edge) holds(before, after side) bool {
	switch e {
	case textStart:
		return before == outside
	case textEnd:
		return after == outside
	case lineStart:
		return before <= newline
	case lineEnd:
		return after <= newline
	case wordStart:
		return before != inWord && after == inWord
	case wordEnd:
		return before == inWord && after != inWord
	default:
		return (before == inWord) != (after == inWord) == (e == wordEdge)
	}
}

func (re *Regexp) sideOf(char rune) side {
	switch {
	case char == endOfText:
		return outside
	case char == '\n':
		return newline
	case re.usesWords && re.contains(&wordCharacters, char):
		return inWord
	}
	return elsewhere
}

func (re *Regexp) sideBefore(at int) side {
	switch {
	case at == 0:
		return outside
	case !re.usesWords:
		return re.sideOf(rune(re.text[at-1]))
	}
	char, _ := re.charAt(re.encoding.Previous(re.text, at))
	return re.sideOf(char)
}

// looksRight reports whether a lookahead or a lookbehind holds at an offset.
func (re *Regexp) looksRight(n *node, at int) bool {
	if n.kind == aheadNode {
		return re.end(n.children[0], at, Span{at, len(re.text)}, true) >= 0 != n.negated
	}
	if re.behind[n] == nil {
		ends, err := memctx.Grow(re.pool, []bool(nil), len(re.text)+1)
		if err != nil {
			re.fail(err)
			return false
		}
		ends = ends[:len(re.text)+1]
		re.run(n.children[0], 0, len(re.text), func(end int) bool {
			ends[end] = true
			return true
		})
		re.behind[n] = ends
	}
	return re.behind[n][at] != n.negated
}

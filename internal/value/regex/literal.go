package regex

import "unicode/utf8"

// literals finds the longest ASCII text that every match has in it. Most texts lack it, which is far quicker to learn than by an automaton.
type literals struct{ longest, current []byte }

// Literal returns some text that is in every match. It may be empty.
func (re *Regexp) Literal() []byte { return re.literal }

func requiredLiteral(root *node) []byte {
	var l literals
	l.walk(root)
	l.end()
	return l.longest
}

func (l *literals) end() {
	if len(l.current) > len(l.longest) {
		l.longest = l.current
	}
	l.current = nil
}

func (l *literals) walk(n *node) {
	switch {
	case n.kind == sequenceNode || n.kind == groupNode:
		for _, child := range n.children {
			l.walk(child)
		}
	case n.kind == setNode && n.set.isOneASCII():
		l.current = append(l.current, byte(n.set.ranges[0].low))
	case n.kind == repeatNode && n.least > 0:
		l.end()
		l.walk(n.children[0])
		l.end()
	default:
		l.end()
	}
}

func (s *charSet) isOneASCII() bool {
	return !s.negated && len(s.classes)+len(s.parts) == 0 && len(s.ranges) == 1 && s.ranges[0].low == s.ranges[0].high && s.ranges[0].low < utf8.RuneSelf
}

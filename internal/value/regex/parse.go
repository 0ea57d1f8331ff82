package regex

import (
	"slices"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/value/collation"
)

// maxBound is PostgreSQL's limit on the numbers in {m,n}.
const maxBound = 255

// endOfText stands for the character after the last, of a pattern or a text.
const endOfText rune = -1

// The faults that a pattern can have, in PostgreSQL's words.
const (
	badParentheses = "parentheses () not balanced"
	badBrackets    = "brackets [] not balanced"
	badBraces      = "braces {} not balanced"
	badCount       = "invalid repetition count(s)"
	badOperand     = "quantifier operand invalid"
	badEscape      = `invalid escape \ sequence`
	badReference   = "invalid backreference number"
	badRange       = "invalid character range"
	badClass       = "invalid character class"
	badElement     = "invalid collating element"
	badOption      = "invalid embedded option"
)

// parser keeps its first error, and from then on sees the end of the pattern.
type parser struct {
	Options
	collation *collation.Collation
	rest      []rune
	err       error

	// closed has an entry for each group so far, which is set once a reference may name it.
	closed           []bool
	depth, lookDepth int
	usesWords        bool
}

func (p *parser) fail(err error) {
	if p.err == nil && err != nil {
		p.err, p.rest = err, nil
	}
}

func (p *parser) invalid(fault string) {
	p.fail(sqlstate.Errorf(sqlstate.InvalidRegularExpression, "invalid regular expression: %s", fault))
}

func (p *parser) peek() rune {
	if len(p.rest) == 0 {
		return endOfText
	}
	return p.rest[0]
}

func (p *parser) next() rune {
	char := p.peek()
	p.rest = p.rest[min(1, len(p.rest)):]
	return char
}

// sees reports whether some ASCII text comes next.
func (p *parser) sees(text string) bool {
	return len(p.rest) >= len(text) && slices.EqualFunc(p.rest[:len(text)], []byte(text), func(r rune, b byte) bool { return r == rune(b) })
}

func (p *parser) take(text string) bool {
	found := p.sees(text)
	if found {
		p.rest = p.rest[len(text):]
	}
	return found
}

func (p *parser) nextIs(class collation.Class) bool {
	if len(p.rest) == 0 {
		return false
	}
	in, err := p.collation.Has(class, p.rest[0])
	p.fail(err)
	return in
}

func (p *parser) skipPast(end rune) {
	for len(p.rest) > 0 && p.next() != end {
		continue
	}
}

// skipSpace passes over what the expanded syntax ignores.
func (p *parser) skipSpace() {
	for p.expanded && (p.sees("#") || p.nextIs(collation.Space)) {
		if p.next() == '#' {
			p.skipPast('\n')
		}
	}
}

func (p *parser) skipComments() {
	for p.skipSpace(); p.take("(?#"); p.skipSpace() {
		p.skipPast(')')
	}
}

func (p *parser) pattern() *node {
	if p.literal && (p.expanded || p.newlineStops || p.newlineAnchors) {
		p.invalid("invalid argument to regex function")
	}
	if !p.literal {
		p.leadingOptions()
	}
	if p.literal {
		var items []*node
		for len(p.rest) > 0 {
			items = append(items, p.character(p.next()))
		}
		return sequence(items)
	}
	root := p.choice()
	if len(p.rest) > 0 {
		p.invalid(badParentheses)
	}
	return root
}

func (p *parser) leadingOptions() {
	p.literal = p.take("***=")
	if p.literal {
		return
	}
	p.take("***:")
	whole := p.rest
	if !p.take("(?") || !p.nextIs(collation.Alpha) {
		if p.err == nil {
			p.rest = whole
		}
		return
	}
	for !p.take(")") && p.err == nil {
		known, err := p.Set(p.next())
		p.fail(err)
		if !known {
			p.invalid(badOption)
		}
	}
}

func (p *parser) choice() *node {
	branches := []*node{p.branch()}
	for p.take("|") {
		branches = append(branches, p.branch())
	}
	if len(branches) == 1 {
		return branches[0]
	}
	return join(choiceNode, traits{prefers: longer}, branches...)
}

func (p *parser) branch() *node {
	var items []*node
	for p.skipComments(); len(p.rest) > 0 && !p.sees("|") && !p.sees(")"); p.skipComments() {
		item := p.constraint()
		if item == nil {
			item = p.quantifiedAtom()
		}
		items = append(items, item)
	}
	return sequence(items)
}

var edgeSpellings = [...]struct {
	text string
	edge edge
}{
	{"^", lineStart}, {"$", lineEnd}, {`\A`, textStart}, {`\Z`, textEnd}, {`\m`, wordStart}, {`\M`, wordEnd},
	{"[[:<:]]", wordStart}, {"[[:>:]]", wordEnd}, {`\y`, wordEdge}, {`\Y`, notWordEdge},
}

// constraint returns nil unless what comes next matches no characters.
func (p *parser) constraint() *node {
	for _, spelling := range edgeSpellings {
		if !p.take(spelling.text) {
			continue
		}
		n := &node{kind: edgeNode, edge: spelling.edge}
		switch {
		case n.edge == lineStart && !p.newlineAnchors:
			n.edge = textStart
		case n.edge == lineEnd && !p.newlineAnchors:
			n.edge = textEnd
		}
		p.usesWords = p.usesWords || n.edge >= wordStart
		return n
	}
	n := &node{kind: aheadNode, negated: p.sees("(?!") || p.sees("(?<!")}
	if p.take("(?<=") || p.take("(?<!") {
		n.kind = behindNode
	} else if !p.take("(?=") && !p.take("(?!") {
		return nil
	}
	p.lookDepth++
	n.children = []*node{p.parenthesized()}
	if n.kind == behindNode {
		n.children[0] = afterAnything(n.children[0])
	}
	p.lookDepth--
	return n
}

func (p *parser) parenthesized() *node {
	p.depth++
	if p.depth > maxNesting {
		p.fail(errTooComplex)
	}
	inner := p.choice()
	p.depth--
	if !p.take(")") {
		p.invalid(badParentheses)
	}
	return inner
}

func (p *parser) quantifiedAtom() *node {
	if _, _, _, found := p.quantifier(); found {
		p.invalid(badOperand)
	}
	isEscape, atom := p.sees(`\`), p.atom()
	p.skipComments()
	least, most, prefers, found := p.quantifier()
	if !found {
		return atom
	}
	if isEscape && atom.kind == referenceNode && most > 0 {
		atom.least, atom.most, atom.prefers = least, most, prefers
		return atom
	}
	return repeat(atom, least, most, prefers)
}

func (p *parser) atom() *node {
	switch {
	case p.take("(?:"):
		return p.parenthesized()
	case p.sees("(?"):
		p.invalid(badOperand)
	case p.take("("):
		return p.group()
	case p.take("["):
		return p.bracket()
	case p.take("."):
		return p.setNode(&charSet{negated: true})
	case p.take(`\`):
		return p.escapedAtom()
	}
	return p.character(p.next())
}

func (p *parser) group() *node {
	if p.lookDepth > 0 {
		return p.parenthesized()
	}
	p.closed = append(p.closed, false)
	number := len(p.closed)
	n := join(groupNode, traits{captures: true}, p.parenthesized())
	n.group, p.closed[number-1] = number, true
	return n
}

func (p *parser) quantifier() (least, most int, prefers preference, found bool) {
	least, most, prefers = 0, unbounded, longer
	switch {
	case p.take("*"):
	case p.take("+"):
		least = 1
	case p.take("?"):
		most = 1
	case p.opensBound():
		least = p.bound()
		if !p.take(",") {
			most, prefers = least, indifferent
		} else if p.skipSpace(); isDigit(p.peek()) {
			most = p.bound()
		}
		if len(p.rest) == 0 {
			p.invalid(badBraces)
		} else if !p.take("}") || least > most {
			p.invalid(badCount)
		}
	default:
		return 0, 0, indifferent, false
	}
	if p.take("?") && prefers == longer {
		prefers = shorter
	}
	return least, most, prefers, true
}

// opensBound takes a "{" that a digit follows. Any other is an ordinary character.
func (p *parser) opensBound() bool {
	whole := p.rest
	if !p.take("{") {
		return false
	}
	p.skipSpace()
	if isDigit(p.peek()) || p.err != nil {
		return true
	}
	p.rest = whole
	return false
}

func (p *parser) bound() (n int) {
	for ; isDigit(p.peek()); p.skipSpace() {
		n = 10*n + int(p.next()-'0')
		if n > maxBound {
			p.invalid(badCount)
		}
	}
	return n
}

func isDigit(char rune) bool { return '0' <= char && char <= '9' }

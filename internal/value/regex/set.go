package regex

import (
	"slices"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/value/collation"
)

// maxFoldedRange is the widest range of which PostgreSQL will find the other cases.
const maxFoldedRange = 100_000

// charSet is a set of characters: those of its ranges, classes and parts, or all the others.
type charSet struct {
	ranges  []charRange
	classes []collation.Class
	parts   []*charSet
	negated bool
}

type charRange struct{ low, high rune }

var localeClasses = map[string]collation.Class{
	"alpha": collation.Alpha, "digit": collation.Digit, "alnum": collation.Alnum, "upper": collation.Upper, "lower": collation.Lower,
	"space": collation.Space, "punct": collation.Punct, "graph": collation.Graph, "print": collation.Print,
}

// fixedClasses are the same in every locale.
var fixedClasses = map[string][]charRange{
	"ascii": {{0, 0x7F}}, "blank": {{'\t', '\t'}, {' ', ' '}}, "cntrl": {{0, 0x1F}, {0x7F, 0x9F}},
	"xdigit": {{'0', '9'}, {'A', 'F'}, {'a', 'f'}},
}

var wordCharacters = charSet{ranges: []charRange{{'_', '_'}}, classes: []collation.Class{collation.Alnum}}

func (re *Regexp) contains(set *charSet, char rune) bool {
	found := slices.ContainsFunc(set.ranges, func(r charRange) bool { return r.low <= char && char <= r.high }) ||
		slices.ContainsFunc(set.parts, func(part *charSet) bool { return re.contains(part, char) }) ||
		slices.ContainsFunc(set.classes, func(class collation.Class) bool {
			in, err := re.collation.Has(class, char)
			re.fail(err)
			return in
		})
	return found != set.negated
}

func (p *parser) namedClass(name string) *charSet {
	if p.ignoreCase && (name == "upper" || name == "lower") {
		name = "alpha"
	}
	if class, found := localeClasses[name]; found {
		return &charSet{classes: []collation.Class{class}}
	}
	if name == "word" {
		return new(wordCharacters)
	}
	if fixedClasses[name] == nil {
		p.invalid(badClass)
	}
	return &charSet{ranges: fixedClasses[name]}
}

func (p *parser) setNode(set *charSet) *node {
	if set.negated && p.newlineStops {
		set.ranges = append(set.ranges, charRange{'\n', '\n'})
	}
	return &node{kind: setNode, set: set}
}

func (p *parser) character(char rune) *node {
	set := new(charSet)
	p.addCharacter(set, char)
	return p.setNode(set)
}

// addCharacter adds only a letter's two cases if case is ignored: a title-case letter then misses itself.
func (p *parser) addCharacter(set *charSet, char rune) {
	if p.ignoreCase {
		p.addCases(set, char, charRange{1, 0})
	} else {
		set.ranges = append(set.ranges, charRange{char, char})
	}
}

func (p *parser) addCases(set *charSet, char rune, except charRange) {
	lower, upper, err := p.collation.Cases(char)
	p.fail(err)
	for _, variant := range [...]rune{lower, upper} {
		if variant < except.low || variant > except.high {
			set.ranges = append(set.ranges, charRange{variant, variant})
		}
	}
}

func (p *parser) addRange(set *charSet, r charRange) {
	switch {
	case r.low > r.high:
		p.invalid(badRange)
	case p.ignoreCase && r.high-r.low >= maxFoldedRange:
		p.fail(errTooComplex)
	}
	set.ranges = append(set.ranges, r)
	for char := r.low; p.ignoreCase && char <= r.high && p.err == nil; char++ {
		p.addCases(set, char, r)
	}
}

// bracket reads what follows a "[".
func (p *parser) bracket() *node {
	set := &charSet{negated: p.take("^")}
	for first := true; p.err == nil && (first || !p.take("]")); first = false {
		switch {
		case !first && p.seesRangeDash():
			p.invalid(badRange)
		case p.take("[:"):
			set.parts = append(set.parts, p.namedClass(string(p.enclosed(":]"))))
		case p.take("[="):
			p.addCharacter(set, p.element("=]"))
		case p.takesClassEscape(set):
		default:
			if low := p.bracketCharacter(); p.seesRangeDash() {
				p.next()
				p.addRange(set, charRange{low, p.bracketCharacter()})
			} else {
				p.addCharacter(set, low)
			}
		}
	}
	return p.setNode(set)
}

func (p *parser) seesRangeDash() bool { return p.sees("-") && !p.sees("-]") }

func (p *parser) takesClassEscape(set *charSet) bool {
	whole := p.rest
	if p.take(`\`) && p.classEscape(set) {
		return true
	}
	p.rest = whole
	return false
}

func (p *parser) bracketCharacter() rune {
	switch {
	case len(p.rest) == 0:
		p.invalid(badBrackets)
	case p.take("[."):
		return p.element(".]")
	case p.sees("[:") || p.sees("[=") || p.takesClassEscape(new(charSet)):
		p.invalid(badRange)
	case p.take(`\`):
		if p.reference() != 0 {
			p.invalid(badEscape)
		}
		return p.escapedCharacter()
	}
	return p.next()
}

func (p *parser) enclosed(end string) (inner []rune) {
	for !p.take(end) && p.err == nil {
		if len(p.rest) == 0 {
			p.invalid(badBrackets)
		}
		inner = append(inner, p.next())
	}
	return inner
}

func (p *parser) element(end string) rune {
	switch name := p.enclosed(end); len(name) {
	case 0:
		p.invalid(badElement)
	case 1:
		return name[0]
	default:
		p.fail(sqlstate.Unsupported("naming a character in a regular expression").WithHint("Write the character itself."))
	}
	return 0
}

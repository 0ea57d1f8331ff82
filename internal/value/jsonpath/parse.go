package jsonpath

import (
	"encoding/binary"
	"math"
	"strconv"
	"strings"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/format/version"
	"github.com/pgsift/pgsift/internal/value/encoding"
	"github.com/pgsift/pgsift/internal/value/numeric"
)

// The flags of like_regex.
const (
	ignoreCase = 1 << iota
	dotAll
	multiline
	expanded
	literal
)

// parser goes on to the end after an error, with nodes that mean nothing.
type parser struct {
	lexer
	nodes int
	// filters and subscripts count those that enclose the current token.
	filters, subscripts int
}

// Parse returns the stored form of a path, which is in a database's encoding.
func Parse(text string, release *version.Release, e *encoding.Encoding) ([]byte, error) {
	p := parser{lexer: lexer{rest: text, release: release, encoding: e}}
	p.advance()
	if p.kind == endToken && p.err == nil {
		return nil, sqlstate.Errorf(sqlstate.InvalidTextRepresentation, `invalid input syntax for type jsonpath: "%s"`, text)
	}
	header := uint32(formatVersion)
	if !p.take("strict") {
		p.take("lax")
		header |= laxMode
	}
	root := p.disjunction()
	if p.kind != endToken {
		p.syntaxError()
	}
	if p.err != nil {
		return nil, p.err
	}
	return root.appendStored(binary.LittleEndian.AppendUint32(nil, header), release), nil
}

func (p *parser) count() {
	p.nodes++
	if p.nodes > maxNodes {
		p.fail(errTooLong)
	}
}

func (p *parser) node(o op, args ...*node) *node {
	p.count()
	return &node{op: o, args: args}
}

func (p *parser) holding(o op, data []byte) *node {
	n := p.node(o)
	n.data = data
	return n
}

// as checks that a node is a predicate, or that it is not.
func (p *parser) as(predicate bool, n *node) *node {
	if (n.op.isPredicate() && n.next == nil) != predicate {
		p.syntaxError()
	}
	return n
}

// takeOperator takes the symbol of one of the operators from first to last.
func (p *parser) takeOperator(first, last op) (o op, found bool) {
	for o = first; o <= last; o++ {
		if p.take(itemTypes[o].text) || o == opNotEqual && p.take("<>") {
			return o, true
		}
	}
	return 0, false
}

// chain reads operands with some operators between them, which associate to the left.
func (p *parser) chain(first, last op, operand func() *node) *node {
	for left := operand(); ; {
		o, found := p.takeOperator(first, last)
		if !found {
			return left
		}
		left = p.node(o, p.as(o <= opOr, left), p.as(o <= opOr, operand()))
	}
}

func (p *parser) disjunction() *node {
	return p.chain(opOr, opOr, func() *node { return p.chain(opAnd, opAnd, p.test) })
}

func (p *parser) sum() *node {
	return p.chain(opAdd, opSubtract, func() *node { return p.chain(opMultiply, opModulo, p.signed) })
}

func (p *parser) enclosed(predicate bool) *node {
	p.expect("(")
	p.count()
	if p.err != nil {
		return p.node(opNull)
	}
	n := p.as(predicate, p.disjunction())
	p.expect(")")
	return n
}

func (p *parser) test() *node {
	switch {
	case p.take("exists"):
		return p.node(opExists, p.enclosed(false))
	case p.take("!"):
		if p.take("exists") {
			return p.node(opNot, p.node(opExists, p.enclosed(false)))
		}
		return p.node(opNot, p.enclosed(true))
	}
	left := p.sum()
	if o, found := p.takeOperator(opEqual, opGreaterOrEqual); found {
		return p.node(o, p.as(false, left), p.as(false, p.sum()))
	}
	switch {
	case p.take("starts"):
		p.expect("with")
		if p.kind == variableToken {
			return p.node(opStartsWith, p.as(false, left), p.holding(opVariable, p.takeText(variableToken)))
		}
		return p.node(opStartsWith, p.as(false, left), p.holding(opString, p.takeText(stringToken)))
	case p.take("like_regex"):
		n := p.node(opLikeRegex, p.as(false, left))
		n.data = p.takeText(stringToken)
		n.words = []int{p.regexFlags()}
		return n
	}
	return left
}

func (p *parser) regexFlags() (flags int) {
	if !p.take("flag") {
		return 0
	}
	for _, letter := range p.takeText(stringToken) {
		bit := strings.IndexByte("ismxq", letter)
		if bit < 0 {
			p.fail(sqlstate.Errorf(sqlstate.SyntaxError, "invalid input syntax for type jsonpath").WithDetail("Unrecognized flag character in LIKE_REGEX predicate."))
			return 0
		}
		flags |= 1 << bit
	}
	if flags&(expanded|literal) == expanded {
		p.fail(sqlstate.Unsupported(`the flag "x" of like_regex`))
	}
	return flags
}

func (p *parser) signed() *node {
	sign, found := p.takeOperator(opPlus, opMinus)
	if !found {
		return p.steps(p.primary())
	}
	p.count()
	n := p.as(false, p.signed())
	if n.op != opNumber || n.next != nil || p.err != nil {
		return p.node(sign, n)
	}
	if sign == opMinus {
		n.data, p.err = numeric.Load(n.data).Neg().AppendStored(nil)
	}
	return n
}

func (p *parser) primary() *node {
	switch {
	case p.kind == stringToken:
		return p.holding(opString, p.takeText(stringToken))
	case p.kind == variableToken:
		return p.holding(opVariable, p.takeText(variableToken))
	case p.kind == numberToken:
		return p.number("")
	case p.take("$"):
		return p.node(opRoot)
	case p.filters > 0 && p.take("@"):
		return p.node(opCurrent)
	case p.subscripts > 0 && p.take("last"):
		return p.node(opLast)
	case p.text == "true" && p.take("true"):
		return p.holding(opBool, []byte{1})
	case p.text == "false" && p.take("false"):
		return p.holding(opBool, []byte{0})
	case p.text == "null" && p.take("null"):
		return p.node(opNull)
	case p.take("("):
		p.count()
		n := p.disjunction()
		p.expect(")")
		return p.unknownTest(n)
	}
	p.syntaxError()
	return p.node(opNull)
}

func (p *parser) unknownTest(n *node) *node {
	if !p.take("is") {
		return n
	}
	p.expect("unknown")
	if p.is(".") || p.is("[") || p.is("?") {
		p.syntaxError()
	}
	return p.node(opIsUnknown, p.as(true, n))
}

func (p *parser) steps(first *node) *node {
	for last := first; ; last = last.next {
		switch {
		case last.next != nil:
		case p.take("."):
			last.next = p.member()
		case p.take("["):
			last.next = p.elements()
		case p.take("?"):
			p.filters++
			last.next = p.node(opFilter, p.enclosed(true))
			p.filters--
		default:
			return first
		}
	}
}

func (p *parser) member() *node {
	switch {
	case p.take("*"):
		return p.node(opEveryMember)
	case p.take("**"):
		n := p.node(opDescent)
		n.words = []int{0, math.MaxUint32}
		if p.take("{") {
			n.words[0] = p.level()
			n.words[1] = n.words[0]
			if p.take("to") {
				n.words[1] = p.level()
			}
			p.expect("}")
		}
		return n
	case p.kind == stringToken:
		return p.holding(opKey, p.takeText(stringToken))
	}
	name := p.takeText(wordToken)
	if !p.take("(") {
		return p.holding(opKey, name)
	}
	for o := opType; o <= opTimestampTZ; o++ {
		isKnown := o.isMethod() && (o < opBigint || p.release.Has(version.PathConversions))
		isKnown = isKnown && (o != opDatetime || p.release.Has(version.PathDatetime))
		if isKnown && strings.EqualFold(strings.Trim(itemTypes[o].text, ".()"), string(name)) {
			n := p.node(o, p.methodArguments(o)...)
			p.expect(")")
			return n
		}
	}
	p.syntaxError()
	return p.node(opNull)
}

// methodArguments has nil for each that is left out.
func (p *parser) methodArguments(o op) []*node {
	args := make([]*node, map[shape]int{enclosing: 1, pair: 2}[itemTypes[o].shape])
	switch {
	case len(args) == 0 || p.is(")"):
	case o == opDatetime:
		args[0] = p.holding(opString, p.takeText(stringToken))
	case o != opDecimal:
		args[0] = p.integer(false)
	default:
		args[0] = p.integer(true)
		if p.take(",") {
			args[1] = p.integer(true)
		}
	}
	return args
}

func (p *parser) integer(isSigned bool) *node {
	sign := ""
	if isSigned && !p.take("+") && p.take("-") {
		sign = "-"
	}
	if !p.isInteger() {
		p.syntaxError()
	}
	return p.number(sign)
}

func (p *parser) number(sign string) *node {
	stored, err := numeric.Parse(sign+string(p.takeText(numberToken)), -1)
	if err != nil {
		p.fail(err)
	}
	return p.holding(opNumber, stored)
}

func (p *parser) level() int {
	if p.take("last") {
		return math.MaxUint32
	}
	level, err := strconv.ParseInt(string(p.takeText(numberToken)), 0, 32)
	if err != nil {
		p.syntaxError()
	}
	return int(level)
}

func (p *parser) elements() *node {
	n := p.node(opEveryElement)
	if !p.take("*") {
		p.subscripts++
		for n.op = opSubscripts; len(n.args) == 0 || p.take(","); {
			n.args = append(n.args, p.as(false, p.sum()), nil)
			if p.take("to") {
				n.args[len(n.args)-1] = p.as(false, p.sum())
			}
		}
		p.subscripts--
	}
	p.expect("]")
	return n
}

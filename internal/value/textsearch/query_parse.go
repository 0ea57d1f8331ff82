package textsearch

import (
	"errors"
	"strconv"
	"strings"
)

// Normalizer turns the text of one operand into a query, which is not nil.
type Normalizer func(text []byte, marks Marks) (*Tree, error)

var errSyntax = errors.New("the query does not follow its grammar")

type queryParser struct {
	rest      string
	normalize Normalizer
}

// ParseQuery returns the stored form of a text such as a & !(b:* | c).
func ParseQuery(text string) ([]byte, error) {
	tree, err := ParseTree(text, func(word []byte, marks Marks) (*Tree, error) { return Operand(word, marks), nil })
	if err != nil {
		return nil, err
	}
	return tree.AppendStored(nil)
}

// ParseTree reads the syntax of tsquery and to_tsquery.
func ParseTree(text string, normalize Normalizer) (*Tree, error) {
	if err := checkSpaces(text, "tsquery"); err != nil {
		return nil, err
	}
	p := queryParser{strings.TrimLeft(text, spaces), normalize}
	if p.rest == "" {
		return nil, nil
	}
	tree, err := p.expression(0, 0)
	if errors.Is(err, errSyntax) || err == nil && strings.TrimLeft(p.rest, spaces) != "" {
		return nil, syntaxError("tsquery", text)
	}
	return tree, err
}

func (p *queryParser) take(token string) (found bool) {
	p.rest, found = strings.CutPrefix(strings.TrimLeft(p.rest, spaces), token)
	return found
}

// expression reads operands joined by operators that bind more tightly than above.
func (p *queryParser) expression(above, depth int) (*Tree, error) {
	left, err := p.term(depth)
	if err != nil {
		return nil, err
	}
	for {
		before := p.rest
		op, distance, err := p.operator()
		if err != nil {
			return nil, err
		}
		if op == operand || precedence[op] <= above {
			p.rest = before
			return left, nil
		}
		right, err := p.expression(precedence[op], depth+1)
		if err != nil {
			return nil, err
		}
		left = join(op, distance, left, right)
		if left.height > maxDepth {
			return nil, errTooDeep
		}
	}
}

func (p *queryParser) term(depth int) (*Tree, error) {
	switch {
	case depth > maxDepth:
		return nil, errTooDeep
	case p.take("!"):
		inner, err := p.term(depth + 1)
		return Not(inner), err
	case p.take("("):
		inner, err := p.expression(0, depth+1)
		if err == nil && !p.take(")") {
			return nil, errSyntax
		}
		return inner, err
	}
	return p.operand()
}

// operator gives operand if there is none.
func (p *queryParser) operator() (op operator, distance int16, _ error) {
	switch {
	case p.take("&"):
		return and, 0, nil
	case p.take("|"):
		return or, 0, nil
	case p.take("<->"):
		return phrase, 1, nil
	case !p.take("<"):
		return operand, 0, nil
	}
	rest := strings.TrimLeft(p.rest, "0123456789")
	digits := p.rest[:len(p.rest)-len(rest)]
	n, err := strconv.Atoi(digits)
	if digits != "" && (err != nil || n > maxDistance) {
		return operand, 0, errBadDistance
	}
	rest, closed := strings.CutPrefix(rest, ">")
	if digits == "" || !closed {
		return operand, 0, errSyntax
	}
	p.rest = rest
	return phrase, int16(n), nil
}

// operatorCharacters end a word that is not in quotes.
const operatorCharacters = "!&|()<"

func (p *queryParser) operand() (*Tree, error) {
	word, rest := cutLexeme(p.rest, operatorCharacters)
	if len(word) == 0 || p.rest[0] == ':' {
		return nil, errSyntax
	}
	var marks Marks
	if written, marked := strings.CutPrefix(rest, ":"); marked {
		rest = strings.TrimLeft(written, "*abcdABCD")
		for _, mark := range []byte(written[:len(written)-len(rest)]) {
			if weight, valid := WeightOf(mark); valid {
				marks.weights |= 1 << weight
			} else {
				marks.prefix = true
			}
		}
	}
	p.rest = rest
	return p.normalize(word, marks)
}

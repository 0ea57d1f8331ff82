package jsonpath

import (
	"bytes"
	"cmp"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/value/jsonb"
	"github.com/pgsift/pgsift/internal/value/numeric"
	"github.com/pgsift/pgsift/internal/value/regex"
)

// truth is ordered so that AND is the least of two, OR the greatest, and NOT the opposite.
type truth int8

const (
	isFalse truth = iota - 1
	isUnknown
	isTrue
)

func truthOf(b bool) truth {
	if b {
		return isTrue
	}
	return isFalse
}

// absorb makes a mismatch unknown.
func (p *Path) absorb(t truth, err error) (truth, error) {
	if p.absorbs(err) {
		return isUnknown, nil
	}
	return t, err
}

func (p *Path) test(n *node, v jsonb.Value) (truth, error) {
	defer func(outside bool) { p.silent = outside }(p.silent)
	p.silent = true
	switch {
	case !n.op.isPredicate():
		return isUnknown, sqlstate.Corrupt("value of type jsonpath is damaged")
	case n.op == opExists:
		found, err := p.exists(n.args[0], v)
		return p.absorb(truthOf(found), err)
	case n.op > opIsUnknown:
		return p.absorb(p.testPairs(n, v))
	}
	first, err := p.test(n.args[0], v)
	switch {
	case n.op == opNot:
		return -first, err
	case n.op == opIsUnknown:
		return truthOf(first == isUnknown), err
	case err != nil || first == truthOf(n.op == opOr):
		return first, err
	}
	second, err := p.test(n.args[1], v)
	if n.op == opOr {
		return max(first, second), err
	}
	return min(first, second), err
}

// testPairs is true if some pair of items passes. In strict mode, a pair that is unknown outweighs that.
func (p *Path) testPairs(n *node, v jsonb.Value) (truth, error) {
	defer p.truncate(len(p.items))
	left, right, err := p.operands(n, v)
	if err != nil {
		return isUnknown, err
	}
	if n.op == opLikeRegex {
		right = make([]jsonb.Value, 1)
	}
	best, decisive := isFalse, isUnknown
	if p.lax {
		decisive = isTrue
	}
	for _, a := range left {
		p.steps += len(right)
		if p.steps > maxSteps {
			return isUnknown, errTooMuch
		}
		for _, b := range right {
			outcome, err := p.testPair(n, a, b)
			if err != nil || outcome == decisive {
				return outcome, err
			}
			best = max(best, outcome)
		}
	}
	return best, nil
}

func (p *Path) testPair(n *node, a, b jsonb.Value) (truth, error) {
	switch {
	case n.op == opLikeRegex && isString(a):
		return p.matches(n, a.Bytes())
	case n.op == opStartsWith && isString(a) && isString(b):
		return truthOf(bytes.HasPrefix(a.Bytes(), b.Bytes())), nil
	case n.op >= opStartsWith:
		return isUnknown, nil
	case (a.Kind() == jsonb.Null) != (b.Kind() == jsonb.Null):
		return truthOf(n.op == opNotEqual), nil
	case a.Kind().String() != b.Kind().String() || a.Kind().IsContainer() || p.MomentOf(a).family() != p.MomentOf(b).family():
		return isUnknown, nil
	}
	order, err := p.order(a, b)
	return truthOf([...]bool{order == 0, order != 0, order < 0, order > 0, order <= 0, order >= 0}[n.op-opEqual]), err
}

// order compares scalars of one type. Strings go by Unicode's code points.
func (p *Path) order(a, b jsonb.Value) (int, error) {
	switch {
	case a.Mark != 0:
		return p.orderMoments(p.MomentOf(a), p.MomentOf(b))
	case a.Kind() == jsonb.Number:
		return numeric.Compare(a.Bytes(), b.Bytes()), nil
	case a.Kind() != jsonb.String:
		return cmp.Compare(a.Kind(), b.Kind()), nil
	case p.Encoding.IsIdentity():
		return bytes.Compare(a.Bytes(), b.Bytes()), nil
	}
	x, firstErr := p.Encoding.ToUTF8(nil, a.Bytes())
	y, secondErr := p.Encoding.ToUTF8(nil, b.Bytes())
	return cmp.Or(bytes.Compare(x, y), bytes.Compare(a.Bytes(), b.Bytes())), cmp.Or(firstErr, secondErr)
}

func (p *Path) matches(n *node, text []byte) (truth, error) {
	if n.pattern == nil {
		if err := p.compilePattern(n); err != nil {
			return isUnknown, err
		}
	}
	if err := n.pattern.ChargeTo(p.Pool); err != nil {
		return isUnknown, err
	}
	n.pattern.Use(text)
	matched, err := n.pattern.Matches()
	return truthOf(matched), err
}

func (p *Path) compilePattern(n *node) (err error) {
	if p.Collation == nil {
		return sqlstate.Unsupported("like_regex without a collation")
	}
	flags := n.words[0]
	// These are the regular expression's own letters for the four ways to treat a newline.
	letters := map[int]string{0: "p", dotAll: "s", multiline: "n", dotAll | multiline: "w"}[flags&(dotAll|multiline)]
	if flags&literal != 0 {
		letters = "q"
	}
	if flags&ignoreCase != 0 {
		letters += "i"
	}
	var options regex.Options
	for _, letter := range letters {
		if _, err := options.Set(letter); err != nil {
			return err
		}
	}
	n.pattern, err = regex.Compile(n.data, options, p.Collation, p.Encoding)
	return err
}

package textsearch

import (
	"bytes"
	"slices"
	"sort"
)

// document says where the operands of one query occur. They are known by their numbers among its items.
type document interface {
	has(i int, it item) bool
	// appendPlaces appends them in order. known is false if the operand occurs somewhere without a place.
	appendPlaces(dst []uint16, i int, it item) (_ []uint16, known bool)
}

// matcher runs a query on a document.
type matcher struct {
	query []byte
	in    document
	// arena holds the sets of places of one phrase.
	arena []uint16
}

// ends is where the matches of a part of a phrase end: at some places, or at all but those.
type ends struct {
	places     []uint16
	complement bool
	// width is how far before its end each match starts.
	width int
	// unknown is set if a lexeme has no places. The whole phrase then fails, unless another part decides.
	unknown bool
}

func (e ends) isEmpty() bool { return len(e.places) == 0 && !e.complement && !e.unknown }

func (m *matcher) matches() bool { return Len(m.query) > 0 && m.holds(0) }

func (m *matcher) holds(i int) bool {
	it := itemAt(m.query, i)
	switch it.operator {
	case operand:
		return m.in.has(i, it)
	case not:
		return !m.holds(i + 1)
	case and:
		return m.holds(it.left) && m.holds(i+1)
	case or:
		return m.holds(it.left) || m.holds(i+1)
	}
	m.arena = m.arena[:0]
	found := m.endsOf(i)
	return !found.isEmpty() && !found.unknown
}

func (m *matcher) endsOf(i int) ends {
	it := itemAt(m.query, i)
	switch it.operator {
	case operand:
		start := len(m.arena)
		var known bool
		m.arena, known = m.in.appendPlaces(m.arena, i, it)
		return ends{places: m.arena[start:], unknown: !known}
	case not:
		inner := m.endsOf(i + 1)
		inner.complement = !inner.complement
		return inner
	case or:
		return m.either(m.endsOf(it.left), m.endsOf(i+1))
	}
	left := m.endsOf(it.left)
	if left.isEmpty() {
		return ends{}
	}
	right := m.endsOf(i + 1)
	switch {
	case right.isEmpty():
		return ends{}
	case left.unknown || right.unknown:
		return ends{unknown: true}
	case it.operator == and:
		return m.aligned(left, right, func(l, r bool) bool { return l && r })
	}
	gap := int(it.distance) + right.width
	found := m.combine(left, right, gap, 0, func(l, r bool) bool { return l && r })
	found.width = left.width + gap
	return found
}

func (m *matcher) either(left, right ends) ends {
	switch {
	case left.unknown || right.unknown:
		return ends{unknown: true}
	case left.isEmpty() && right.isEmpty():
		return ends{}
	case left.isEmpty():
		return right
	case right.isEmpty():
		return left
	}
	return m.aligned(left, right, func(l, r bool) bool { return l || r })
}

// aligned combines matches that start at the same place. The narrower counts as wide as the other.
func (m *matcher) aligned(left, right ends, rule func(inLeft, inRight bool) bool) ends {
	width := max(left.width, right.width)
	found := m.combine(left, right, width-left.width, width-right.width, rule)
	found.width = width
	return found
}

// combine applies a rule to two sets, each moved on by its shift. A place that is in neither list shows whether the result is a complement.
func (m *matcher) combine(left, right ends, leftShift, rightShift int, rule func(inLeft, inRight bool) bool) ends {
	const beyond = 1 << 30
	head := func(places []uint16, shift int) int {
		if len(places) == 0 {
			return beyond
		}
		return int(places[0]&maxPlace) + shift
	}
	start, elsewhere := len(m.arena), rule(left.complement, right.complement)
	for a, b := left.places, right.places; len(a)+len(b) > 0; {
		x, y := head(a, leftShift), head(b, rightShift)
		if x <= y {
			a = a[1:]
		}
		if y <= x {
			b = b[1:]
		}
		if rule(x <= y != left.complement, y <= x != right.complement) != elsewhere && min(x, y) > 0 {
			m.arena = append(m.arena, uint16(min(x, y)))
		}
	}
	return ends{places: m.arena[start:], complement: elsewhere}
}

// Matcher runs queries on vectors. It keeps its memory between calls, and belongs to one goroutine.
type Matcher struct {
	matcher
	vector storedVector
}

// Matches is vector @@ query.
func (m *Matcher) Matches(vector, query []byte) bool {
	m.vector, m.query, m.in = vector, query, &m.vector
	return m.matches()
}

type storedVector []byte

func (it item) accepts(text []byte) bool {
	return bytes.HasPrefix(text, it.text) && (it.prefix || len(text) == len(it.text))
}

func (it item) wants(weight int) bool { return it.weights == 0 || it.weights>>weight&1 != 0 }

// lexemesIn returns the run of a vector's lexemes whose text an operand accepts.
func (it item) lexemesIn(vector []byte) (first, end int) {
	first = sort.Search(Len(vector), func(i int) bool { return bytes.Compare(Lexeme(vector, i), it.text) >= 0 })
	for end = first; end < Len(vector) && it.accepts(Lexeme(vector, end)); {
		end++
	}
	return first, end
}

func (v *storedVector) has(_ int, it item) bool {
	first, end := it.lexemesIn(*v)
	for i := first; i < end; i++ {
		// A lexeme without positions has every weight.
		l := lexemeAt(*v, i)
		if it.weights == 0 || l.count() == 0 {
			return true
		}
		for j := range l.count() {
			if _, weight := l.position(j); it.wants(weight) {
				return true
			}
		}
	}
	return false
}

func (v *storedVector) appendPlaces(dst []uint16, _ int, it item) (_ []uint16, known bool) {
	start := len(dst)
	first, end := it.lexemesIn(*v)
	for i := first; i < end; i++ {
		l := lexemeAt(*v, i)
		if l.count() == 0 {
			return dst[:start], false
		}
		for j := range l.count() {
			if place, weight := l.position(j); it.wants(weight) {
				dst = append(dst, uint16(place))
			}
		}
	}
	if end-first > 1 {
		slices.Sort(dst[start:])
		dst = dst[:start+len(slices.Compact(dst[start:]))]
	}
	return dst, true
}

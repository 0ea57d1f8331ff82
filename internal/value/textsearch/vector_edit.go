package textsearch

import (
	"bytes"
	"slices"
	"strings"
)

// Weight is one of the letters D, C, B and A, as a number from 0.
type Weight uint8

// WeightOf reads a letter of either case.
func WeightOf(letter byte) (w Weight, valid bool) {
	i := strings.IndexByte(weightLetters+"dcba", letter)
	return Weight(i % len(weightLetters)), i >= 0
}

// Letter returns the weight's name.
func (w Weight) Letter() string { return weightLetters[w : w+1] }

// Positions calls visit for each position of a vector's lexeme i.
func Positions(stored []byte, i int, visit func(place int, weight Weight)) {
	l := lexemeAt(stored, i)
	for j := range l.count() {
		place, weight := l.position(j)
		visit(place, Weight(weight))
	}
}

func positionOf(place, weight int) uint16 { return uint16(weight<<placeBits | min(place, maxPlace)) }

// addLexeme takes a lexeme with its places moved on by shift. Of those that then meet at the last place, the first counts.
func (b *VectorBuilder) addLexeme(l lexeme, shift int) {
	b.AddBare(l.text)
	for j := range l.count() {
		place, weight := l.position(j)
		b.add(l.text, positionOf(place+shift, weight), int32(len(b.entries)))
	}
}

// AppendConcat appends first || second.
func (b *VectorBuilder) AppendConcat(dst, first, second []byte) ([]byte, error) {
	last := 0
	for i := range Len(first) {
		b.addLexeme(lexemeAt(first, i), 0)
		Positions(first, i, func(place int, _ Weight) { last = max(last, place) })
	}
	for i := range Len(second) {
		b.addLexeme(lexemeAt(second, i), last)
	}
	return b.appendStored(dst, maxPositions)
}

// AppendStripped appends a vector without its positions.
func (b *VectorBuilder) AppendStripped(dst, stored []byte) ([]byte, error) {
	for i := range Len(stored) {
		b.AddBare(Lexeme(stored, i))
	}
	return b.appendStored(dst, maxPositions)
}

// AppendWithout appends a vector without some lexemes, which it sorts.
func (b *VectorBuilder) AppendWithout(dst, stored []byte, unwanted [][]byte) ([]byte, error) {
	slices.SortFunc(unwanted, bytes.Compare)
	for i := range Len(stored) {
		l := lexemeAt(stored, i)
		if _, found := slices.BinarySearchFunc(unwanted, l.text, bytes.Compare); !found {
			b.addLexeme(l, 0)
		}
	}
	return b.appendStored(dst, maxPositions)
}

// AppendFiltered appends the positions of a vector that have one of some weights.
func (b *VectorBuilder) AppendFiltered(dst, stored []byte, weights []Weight) ([]byte, error) {
	var wanted [len(weightLetters)]bool
	for _, weight := range weights {
		wanted[weight] = true
	}
	for i := range Len(stored) {
		text := Lexeme(stored, i)
		Positions(stored, i, func(place int, weight Weight) {
			if wanted[weight] {
				b.add(text, positionOf(place, int(weight)), 0)
			}
		})
	}
	return b.appendStored(dst, maxPositions)
}

// SetWeight gives a weight to all the positions of a vector's lexeme i, in place.
func SetWeight(stored []byte, i int, weight Weight) {
	const highBits = placeBits - 8
	positions := lexemeAt(stored, i).positions
	for at := 1; at < len(positions); at += 2 {
		positions[at] = positions[at]&(1<<highBits-1) | byte(weight)<<highBits
	}
}

// Find returns the number of a vector's lexeme.
func Find(stored, text []byte) (i int, found bool) {
	first, end := item{text: text}.lexemesIn(stored)
	return first, first < end
}

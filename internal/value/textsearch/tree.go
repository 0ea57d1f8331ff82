package textsearch

import (
	"encoding/binary"
	"hash/crc32"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
)

// maxDistance is the largest N of <N>.
const maxDistance = 1 << placeBits

var (
	errTooDeep     = sqlstate.Errorf(sqlstate.StatementTooComplex, "a tsquery may be nested at most %d levels deep", maxDepth)
	errBadDistance = sqlstate.Errorf(sqlstate.InvalidParameterValue, "distance in phrase operator must be an integer value between zero and %d inclusive", maxDistance)
)

// Tree is a query taken apart. A nil *Tree is the empty query.
type Tree struct {
	item
	// operands are in the stored order, so the right one is first.
	operands []*Tree
	height   int
}

// Marks are what follows the colon of a query's operand.
type Marks struct {
	weights byte
	prefix  bool
}

// AsPrefix returns the marks with a * among them.
func (m Marks) AsPrefix() Marks { return Marks{m.weights, true} }

// Operand returns the query for a lexeme, which it keeps.
func Operand(text []byte, marks Marks) *Tree {
	return &Tree{item: item{text: text, weights: marks.weights, prefix: marks.prefix, checksum: int32(LegacyCRC(text))}}
}

// LegacyCRC is PostgreSQL's old checksum, which uses the reflected table but shifts the other way.
func LegacyCRC(text []byte) uint32 {
	sum := ^uint32(0)
	for _, c := range text {
		sum = crc32.IEEETable[byte(sum>>24)^c] ^ sum<<8
	}
	return ^sum
}

// StopWord returns what stands for a word that a dictionary leaves out. It only counts in a phrase's distances.
func StopWord() *Tree { return &Tree{item: item{operator: stopWord}} }

// And returns left & right.
func And(left, right *Tree) *Tree { return join(and, 0, left, right) }

// Or returns left | right.
func Or(left, right *Tree) *Tree { return join(or, 0, left, right) }

// Next returns left <-> right.
func Next(left, right *Tree) *Tree { return join(phrase, 1, left, right) }

// Phrase returns left <distance> right.
func Phrase(left, right *Tree, distance int64) (*Tree, error) {
	if distance < 0 || distance > maxDistance {
		return nil, errBadDistance
	}
	return join(phrase, int16(distance), left, right), nil
}

// Not returns !t.
func Not(t *Tree) *Tree {
	if t == nil {
		return nil
	}
	return &Tree{item: item{operator: not}, operands: []*Tree{t}, height: t.height + 1}
}

func join(op operator, distance int16, left, right *Tree) *Tree {
	switch {
	case left == nil:
		return right
	case right == nil:
		return left
	}
	return &Tree{item: item{operator: op, distance: distance}, operands: []*Tree{right, left}, height: max(left.height, right.height) + 1}
}

// LoadTree takes a stored query apart. The tree points into it.
func LoadTree(stored []byte) *Tree {
	if Len(stored) == 0 {
		return nil
	}
	return loadTree(stored, 0)
}

func loadTree(stored []byte, i int) *Tree {
	it := itemAt(stored, i)
	switch it.operator {
	case operand:
		return &Tree{item: it}
	case not:
		return Not(loadTree(stored, i+1))
	}
	return join(it.operator, it.distance, loadTree(stored, it.left), loadTree(stored, i+1))
}

// AppendStored appends the query without its stop words.
func (t *Tree) AppendStored(dst []byte) ([]byte, error) {
	if t != nil && t.height > maxDepth {
		return nil, errTooDeep
	}
	count := len(dst)
	w := treeWriter{items: append(dst, make([]byte, wordSize)...)}
	if kept := t.pruned().tree; kept != nil {
		w.write(kept)
	}
	if w.tooLong {
		return nil, errTooLong
	}
	binary.LittleEndian.PutUint32(w.items[count:], uint32((len(w.items)-count-wordSize)/itemSize))
	return append(w.items, w.texts...), nil
}

type treeWriter struct {
	items, texts []byte
	tooLong      bool
}

func (w *treeWriter) write(t *Tree) {
	le := binary.LittleEndian
	var it [itemSize]byte
	if t.operator == operand {
		it[0], it[1] = operandItem, t.weights
		if t.prefix {
			it[2] = 1
		}
		le.PutUint32(it[4:], uint32(t.checksum))
		le.PutUint32(it[8:], uint32(len(w.texts)<<12|len(t.text)))
		w.tooLong = w.tooLong || len(t.text) >= maxLexeme || len(w.texts) >= maxOffset
		w.items = append(w.items, it[:]...)
		w.texts = append(append(w.texts, t.text...), 0)
		return
	}
	at := len(w.items)
	it[0], it[1] = operatorItem, byte(t.operator)
	le.PutUint16(it[2:], uint16(t.distance))
	w.items = append(w.items, it[:]...)
	for _, operand := range t.operands {
		if w.tooLong {
			return
		}
		le.PutUint32(w.items[at+4:], uint32((len(w.items)-at)/itemSize))
		w.write(operand)
	}
}

// padded is a query, and how many places the stop words that went from its two ends took up.
// If nothing is left of it, both numbers are the one distance from its first word to its last.
type padded struct {
	tree          *Tree
	before, after int16
}

// pruned takes the stop words out, and lengthens the phrases' distances to make up for them.
func (t *Tree) pruned() padded {
	switch {
	case t == nil || t.operator == stopWord:
		return padded{}
	case t.operator == operand:
		return padded{tree: t}
	case t.operator == not:
		inner := t.operands[0].pruned()
		inner.tree = Not(inner.tree)
		return inner
	}
	right, left := t.operands[0].pruned(), t.operands[1].pruned()
	if t.operator == phrase {
		return followedBy(left, right, left.after+t.distance+right.before)
	}
	switch {
	case left.tree != nil && right.tree != nil:
		return padded{tree: join(t.operator, 0, left.tree, right.tree)}
	case left.tree != nil || right.tree == nil && left.before > right.before:
		return left
	}
	return right
}

func followedBy(left, right padded, gap int16) padded {
	whole := padded{join(phrase, gap, left.tree, right.tree), left.before, right.after}
	if left.tree == nil {
		whole.before = gap
	}
	if right.tree == nil {
		whole.after = gap
	}
	return whole
}

// WithoutNegations returns the part of a query that querytree shows, or nil if a match needs no lexeme.
func (t *Tree) WithoutNegations() *Tree {
	switch {
	case t == nil || t.operator == not:
		return nil
	case t.operator == operand:
		return t
	}
	right, left := t.operands[0].WithoutNegations(), t.operands[1].WithoutNegations()
	if t.operator == or && (left == nil || right == nil) {
		return nil
	}
	return join(t.operator, t.distance, left, right)
}

// Need says which lexemes a vector must have: one that is Text or starts with it, or else all or any of Parts.
type Need struct {
	Text   []byte
	Prefix bool
	All    bool
	Parts  []Need
}

// Needs returns what an index of lexemes can tell of a query's matches, and whether that is all that the query asks.
// narrows is false if a match needs no lexeme.
func Needs(query []byte) (need Need, exact, narrows bool) {
	if Len(query) == 0 {
		return Need{}, true, true
	}
	positive := LoadTree(query).WithoutNegations()
	if positive == nil {
		return Need{}, false, false
	}
	exact = true
	for i := range Len(query) {
		it := itemAt(query, i)
		exact = exact && it.operator != not && it.operator != phrase && it.weights == 0
	}
	return positive.need(), exact, true
}

func (t *Tree) need() Need {
	if t.operator == operand {
		return Need{Text: t.text, Prefix: t.prefix}
	}
	whole := Need{All: t.operator != or}
	whole.addParts(t)
	return whole
}

func (n *Need) addParts(t *Tree) {
	if t.operator == operand || n.All != (t.operator != or) {
		n.Parts = append(n.Parts, t.need())
		return
	}
	n.addParts(t.operands[1])
	n.addParts(t.operands[0])
}

// ContainsOperands is whole @> part, which looks at nothing but the lexemes.
func ContainsOperands(whole, part []byte) bool {
	has := map[string]bool{}
	for i := range Len(whole) {
		has[string(itemAt(whole, i).text)] = true
	}
	for i := range Len(part) {
		if it := itemAt(part, i); it.operator == operand && !has[string(it.text)] {
			return false
		}
	}
	return true
}

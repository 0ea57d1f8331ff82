package textsearch

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"strconv"

	"github.com/pgsift/pgsift/internal/value/encoding"
)

// A stored query is the number of items, the items, and then the operands' text.
// An operator comes just before its right operand, and says how far on its left one is.
const (
	itemSize     = 12
	operandItem  = 1
	operatorItem = 2
	// maxDepth bounds recursion.
	maxDepth = 1 << 15
)

type operator byte

const (
	operand operator = iota
	not
	and
	or
	phrase
	// stopWord holds the place of a word that was left out, until the tree is pruned.
	stopWord
)

var precedence = [...]int{or: 1, and: 2, phrase: 3, not: 4, operand: 5}

type item struct {
	operator operator
	// left is the index of a binary operator's left operand.
	left     int
	distance int16

	text []byte
	// weights has a bit for each weight that is asked for.
	weights  byte
	prefix   bool
	checksum int32
}

// itemAt gives an operand with nil text if the item is damaged.
func itemAt(stored []byte, i int) item {
	le := binary.LittleEndian
	b, texts := stored[wordSize+itemSize*i:], stored[wordSize+itemSize*Len(stored):]
	if b[0] == operatorItem && operator(b[1]) <= phrase {
		return item{operator: operator(b[1]), distance: int16(le.Uint16(b[2:])), left: i + int(le.Uint32(b[4:]))}
	}
	where := int(le.Uint32(b[8:]))
	start, length := where>>12, where&(1<<12-1)
	if b[0] != operandItem || start+length > len(texts) {
		return item{}
	}
	return item{text: texts[start : start+length], weights: b[1], prefix: b[2] != 0, checksum: int32(le.Uint32(b[4:]))}
}

// SoundQuery reports whether stored is a tsquery. The other functions on queries assume that.
func SoundQuery(stored []byte) bool {
	return len(stored) >= wordSize && wordSize+itemSize*Len(stored) <= len(stored) &&
		(Len(stored) == 0 || skipTree(stored, 0, 0) == Len(stored))
}

// skipTree returns the index after the tree at i, or -1 if that is damaged.
func skipTree(stored []byte, i, depth int) int {
	if i >= Len(stored) || depth > maxDepth {
		return -1
	}
	switch it := itemAt(stored, i); {
	case it.operator == operand && it.text != nil:
		return i + 1
	case it.operator == not:
		return skipTree(stored, i+1, depth+1)
	case it.operator != operand && skipTree(stored, i+1, depth+1) == it.left:
		return skipTree(stored, it.left, depth+1)
	}
	return -1
}

// AppendQueryText appends a query's text.
func AppendQueryText(dst, stored []byte) []byte {
	if Len(stored) == 0 {
		return dst
	}
	return appendTree(dst, stored, 0, 0)
}

// appendTree puts the tree in parentheses if its operator binds less tightly than least.
func appendTree(dst, stored []byte, i, least int) []byte {
	it := itemAt(stored, i)
	own := precedence[it.operator]
	switch {
	case own < least:
		return append(appendTree(append(dst, "( "...), stored, i, 0), " )"...)
	case it.operator == operand:
		return it.appendOperand(dst)
	case it.operator == not:
		return appendTree(append(dst, '!'), stored, i+1, own)
	}
	dst = appendTree(dst, stored, it.left, own)
	switch {
	case it.operator == and:
		return appendTree(append(dst, " & "...), stored, i+1, own)
	case it.operator == or:
		return appendTree(append(dst, " | "...), stored, i+1, own)
	case it.distance == 1:
		dst = append(dst, " <-> "...)
	default:
		dst = append(strconv.AppendInt(append(dst, " <"...), int64(it.distance), 10), "> "...)
	}
	// Unlike the others, the phrase operator is not associative.
	return appendTree(dst, stored, i+1, own+1)
}

func (it *item) appendOperand(dst []byte) []byte {
	dst = appendQuoted(dst, it.text)
	if it.prefix || it.weights != 0 {
		dst = append(dst, ':')
	}
	if it.prefix {
		dst = append(dst, '*')
	}
	for weight := len(weightLetters) - 1; weight >= 0; weight-- {
		if it.weights>>weight&1 != 0 {
			dst = append(dst, weightLetters[weight])
		}
	}
	return dst
}

// AppendQueryBinary appends a query in the protocol's form, with its text in UTF-8.
func AppendQueryBinary(dst, stored []byte, from *encoding.Encoding) (_ []byte, err error) {
	dst = binary.BigEndian.AppendUint32(dst, uint32(Len(stored)))
	for i := range Len(stored) {
		head := stored[wordSize+itemSize*i:]
		switch it := itemAt(stored, i); it.operator {
		case operand:
			if dst, err = from.ToUTF8(append(dst, head[:3]...), it.text); err != nil {
				return dst, err
			}
			dst = append(dst, 0)
		case phrase:
			dst = binary.BigEndian.AppendUint16(append(dst, head[:2]...), uint16(it.distance))
		default:
			dst = append(dst, head[:2]...)
		}
	}
	return dst, nil
}

// CompareQueries gives PostgreSQL's order, which means little and ignores weights and prefix marks.
func CompareQueries(a, b []byte) int {
	if order := cmp.Or(cmp.Compare(Len(a), Len(b)), cmp.Compare(len(a), len(b))); order != 0 || Len(a) == 0 {
		return order
	}
	return compareTrees(a, b, 0)
}

// compareTrees needs only one index, since trees that are equal so far are equally long.
func compareTrees(a, b []byte, i int) int {
	x, y := itemAt(a, i), itemAt(b, i)
	if x.operator != y.operator || x.operator == operand {
		return cmp.Or(cmp.Compare(y.operator, x.operator), cmp.Compare(y.checksum, x.checksum), bytes.Compare(x.text, y.text))
	}
	order := compareTrees(a, b, i+1)
	if order == 0 && x.operator != not {
		order = compareTrees(a, b, x.left)
	}
	if order == 0 && x.operator == phrase {
		order = cmp.Compare(y.distance, x.distance)
	}
	return order
}

// AppendQueryKey appends bytes that are equal exactly when the queries are.
func AppendQueryKey(dst, stored []byte) []byte {
	dst = binary.LittleEndian.AppendUint32(dst, uint32(len(stored)))
	for i := range Len(stored) {
		it := itemAt(stored, i)
		dst = append(dst, byte(it.operator))
		if it.operator == phrase {
			dst = binary.LittleEndian.AppendUint16(dst, uint16(it.distance))
		}
		dst = append(append(dst, it.text...), 0)
	}
	return dst
}

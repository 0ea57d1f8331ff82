package textsearch

import (
	"encoding/binary"
	"hash/crc32"
	"slices"
	"strconv"
	"strings"
)

// maxDistance is the largest N of <N>.
const maxDistance = 1 << placeBits

// queryParser writes items with each operator after its operands, which is the stored order reversed.
type queryParser struct {
	rest   string
	items  [][itemSize]byte
	texts  []byte
	failed bool
}

// ParseQuery returns the stored form of a text such as a & !(b:* | c).
func ParseQuery(text string) ([]byte, error) {
	if err := checkSpaces(text, "tsquery"); err != nil {
		return nil, err
	}
	p := queryParser{rest: strings.TrimLeft(text, spaces)}
	if p.rest != "" {
		p.expression(0, 0)
	}
	if p.failed || strings.TrimLeft(p.rest, spaces) != "" {
		return nil, syntaxError("tsquery", text)
	}
	stored := binary.LittleEndian.AppendUint32(nil, uint32(len(p.items)))
	for _, it := range slices.Backward(p.items) {
		stored = append(stored, it[:]...)
	}
	if stored = append(stored, p.texts...); len(p.texts) > maxOffset || !SoundQuery(stored) {
		return nil, errTooLong
	}
	return stored, nil
}

func (p *queryParser) take(token string) (found bool) {
	p.rest, found = strings.CutPrefix(strings.TrimLeft(p.rest, spaces), token)
	return found
}

// expression reads operands joined by operators that bind more tightly than above.
func (p *queryParser) expression(above, depth int) {
	switch {
	case depth > maxDepth:
		p.failed = true
	case p.take("!"):
		p.expression(precedence[not], depth+1)
		p.addOperator(not, 0, 1)
	case p.take("("):
		if p.expression(0, depth+1); !p.take(")") {
			p.failed = true
		}
	default:
		p.operand()
	}
	for !p.failed {
		before, leftEnd := p.rest, len(p.items)
		op, distance := p.operator()
		if op == operand || precedence[op] <= above {
			p.rest = before
			return
		}
		p.expression(precedence[op], depth+1)
		p.addOperator(op, distance, len(p.items)-leftEnd+1)
	}
}

// operator gives operand if there is none.
func (p *queryParser) operator() (op operator, distance uint16) {
	switch {
	case p.take("&"):
		return and, 0
	case p.take("|"):
		return or, 0
	case p.take("<->"):
		return phrase, 1
	case p.take("<"):
		digits, rest, closed := strings.Cut(p.rest, ">")
		if n, err := strconv.ParseUint(digits, 10, 16); closed && err == nil && n <= maxDistance {
			p.rest = rest
			return phrase, uint16(n)
		}
	}
	return operand, 0
}

func (p *queryParser) addOperator(op operator, distance uint16, left int) {
	it := [itemSize]byte{operatorItem, byte(op)}
	binary.LittleEndian.PutUint16(it[2:], distance)
	binary.LittleEndian.PutUint32(it[4:], uint32(left))
	p.items = append(p.items, it)
}

func (p *queryParser) operand() {
	word, rest := cutLexeme(p.rest, "!&|()<")
	if len(word) == 0 || len(word) >= maxLexeme || p.rest[0] == ':' {
		p.failed = true
		return
	}
	it := [itemSize]byte{operandItem}
	if marks, marked := strings.CutPrefix(rest, ":"); marked {
		rest = strings.TrimLeft(marks, "*abcdABCD")
		for _, mark := range strings.ToUpper(marks[:len(marks)-len(rest)]) {
			if mark == '*' {
				it[2] = 1
			} else {
				it[1] |= 1 << strings.IndexRune(weightLetters, mark)
			}
		}
	}
	binary.LittleEndian.PutUint32(it[4:], checksum(word))
	binary.LittleEndian.PutUint32(it[8:], uint32(len(p.texts)<<12|len(word)))
	p.rest, p.items, p.texts = rest, append(p.items, it), append(append(p.texts, word...), 0)
}

// checksum is PostgreSQL's legacy CRC, which uses the reflected table but shifts the other way.
func checksum(word []byte) uint32 {
	sum := ^uint32(0)
	for _, c := range word {
		sum = crc32.IEEETable[byte(sum>>24)^c] ^ sum<<8
	}
	return ^sum
}

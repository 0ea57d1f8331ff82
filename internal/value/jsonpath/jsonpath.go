// Package jsonpath reads, prints and runs PostgreSQL's jsonpath values.
//
// The stored form is a word with the version and the mode, and then items. An
// item is a byte for its type and, at the next multiple of four, a word that
// leads to the next step of its path and then its own data. Every link is an
// offset from the start of the item that has it.
package jsonpath

import (
	"encoding/binary"
	"math"
	"strconv"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/format/version"
	"github.com/pgsift/pgsift/internal/value/jsonb"
	"github.com/pgsift/pgsift/internal/value/numeric"
	"github.com/pgsift/pgsift/memctx"
)

const (
	wordSize      = 4
	formatVersion = 1
	laxMode       = 1 << 31
	// maxDepth bounds recursion.
	maxDepth = 1 << 15
)

// shape says what data an item has, and how it is printed.
type shape uint8

const (
	unknown    shape = iota
	word             // nothing: text
	quoted           // a string: text, and then the string in quotes
	number           // a numeric
	boolean          // a byte
	infix            // two links: text between them
	prefix           // a link: text before it
	enclosing        // a link, which may be 0: between text and end
	pair             // two links, which may be 0: between text and end
	subscripts       // a count, and two links for each
	descent          // two levels
	matching         // flags, a link and a string
)

type itemType struct {
	shape     shape
	text, end string
	// slack is how loosely an operator binds. It is 0 for all else.
	slack int
	// member is set if a dot comes first when the item continues a path.
	member bool
}

func comparison(symbol string) itemType { return itemType{shape: infix, text: symbol, slack: 4} }

func method(name string) itemType { return itemType{shape: word, text: "." + name + "()"} }

func methodOfOne(name string) itemType {
	return itemType{shape: enclosing, text: "." + name + "(", end: ")"}
}

// itemTypes is indexed by an item's op.
var itemTypes = [...]itemType{
	{shape: word, text: "null"}, {shape: quoted}, {shape: number}, {shape: boolean},
	{shape: infix, text: "&&", slack: 5}, {shape: infix, text: "||", slack: 6},
	{shape: enclosing, text: "!(", end: ")"}, {shape: enclosing, text: "(", end: ") is unknown"},
	comparison("=="), comparison("!="), comparison("<"), comparison(">"), comparison("<="), comparison(">="),
	{shape: infix, text: "+", slack: 3}, {shape: infix, text: "-", slack: 3},
	{shape: infix, text: "*", slack: 2}, {shape: infix, text: "/", slack: 2}, {shape: infix, text: "%", slack: 2},
	{shape: prefix, text: "+", slack: 1}, {shape: prefix, text: "-", slack: 1},
	{shape: word, text: "[*]"}, {shape: word, text: "*", member: true}, {shape: subscripts}, {shape: descent, member: true},
	{shape: quoted, member: true}, {shape: word, text: "@"}, {shape: word, text: "$"}, {shape: quoted, text: "$"},
	{shape: enclosing, text: "?(", end: ")"}, {shape: enclosing, text: "exists (", end: ")"},
	method("type"), method("size"), method("abs"), method("floor"), method("ceiling"), method("double"),
	methodOfOne("datetime"), method("keyvalue"), {shape: unknown}, {shape: word, text: "last"},
	comparison("starts with"), {shape: matching},
	method("bigint"), method("boolean"), method("date"), {shape: pair, text: ".decimal(", end: ")"},
	method("integer"), method("number"), method("string"),
	methodOfOne("time"), methodOfOne("time_tz"), methodOfOne("timestamp"), methodOfOne("timestamp_tz"),
}

// printer stops at the first damage.
type printer struct {
	text, items []byte
	// budget counts down the bytes that are read, so that shared or circular links cannot multiply them.
	budget  int
	depth   int
	release *version.Release
	damaged bool
	// pool is charged for the text. Its refusal is kept in full, and ends the walk as damage does.
	pool *memctx.Pool
	full error
}

// AppendText appends a value's text.
func AppendText(dst, stored []byte, release *version.Release, pool *memctx.Pool) ([]byte, error) {
	p := printer{text: dst, items: stored, budget: 2 * len(stored), release: release, pool: pool}
	header := p.word(0)
	if header&laxMode == 0 {
		p.write("strict ")
	}
	p.path(wordSize, true)
	if p.full != nil {
		return dst, p.full
	}
	if p.damaged || header&^laxMode != formatVersion {
		return dst, sqlstate.Corrupt("value of type jsonpath is damaged")
	}
	return p.text, nil
}

func (p *printer) write(text string) {
	if p.full == nil {
		p.take(memctx.Append(p.pool, p.text, []byte(text)...))
	}
}

func (p *printer) take(text []byte, full error) {
	p.text = text
	if full != nil {
		p.full, p.damaged = full, true
	}
}

func (p *printer) bytes(at, n int) []byte {
	p.budget -= n
	if p.damaged || p.budget < 0 || at+n > len(p.items) {
		p.damaged = true
		return nil
	}
	return p.items[at : at+n]
}

func (p *printer) word(at int) int {
	if b := p.bytes(at, wordSize); b != nil {
		return int(binary.LittleEndian.Uint32(b))
	}
	return 0
}

func (p *printer) typeAt(at int) itemType {
	if b := p.bytes(at, 1); b != nil && int(opOf(b[0], p.release)) < len(itemTypes) {
		return itemTypes[opOf(b[0], p.release)]
	}
	return itemType{}
}

// opOf reads an item's first byte, and storedOp is its reverse.
func opOf(stored byte, release *version.Release) op {
	if op(stored) >= opDatetime && !release.Has(version.PathDatetime) {
		return op(stored + 1)
	}
	return op(stored)
}

func storedOp(o op, release *version.Release) uint32 {
	if o > opDatetime && !release.Has(version.PathDatetime) {
		return uint32(o - 1)
	}
	return uint32(o)
}

// path prints an item and the steps after it. With enclose, an operator goes in parentheses.
func (p *printer) path(at int, enclose bool) {
	p.depth++
	if p.depth > maxDepth {
		p.damaged = true
	}
	for continued := false; !p.damaged; continued, enclose = true, true {
		t, link := p.typeAt(at), (at+wordSize)&^(wordSize-1)
		next := p.word(link)
		if t.member && continued {
			p.write(".")
		}
		if enclose && (t.slack > 0 || t.shape == matching) || t.shape == number && next != 0 && p.release.Has(version.EnclosedPathNumbers) {
			p.write("(")
			p.item(t, at, link+wordSize)
			p.write(")")
		} else {
			p.item(t, at, link+wordSize)
		}
		at += next
		if next == 0 {
			break
		}
	}
	p.depth--
}

// operand prints the path at a link, in parentheses unless it binds more tightly than its operator.
func (p *printer) operand(of itemType, at, link int) {
	at += p.word(link)
	p.path(at, p.typeAt(at).slack >= of.slack)
}

// optional prints before and then the path at a link, unless that is 0.
func (p *printer) optional(before string, at, link int) {
	if offset := p.word(link); offset != 0 {
		p.write(before)
		p.path(at+offset, false)
	}
}

func (p *printer) quote(at int) {
	p.take(jsonb.AppendString(p.text, p.bytes(at+wordSize, p.word(at)), p.pool))
}

func (p *printer) item(t itemType, at, data int) {
	if t.shape != infix {
		p.write(t.text)
	}
	switch t.shape {
	case unknown:
		p.damaged = true
	case word:
	case quoted:
		p.quote(data)
	case number:
		if stored := p.bytes(data+wordSize, max(p.word(data)>>2-wordSize, 0)); numeric.Check(stored) == nil {
			p.text = numeric.AppendText(p.text, stored)
		} else {
			p.damaged = true
		}
	case boolean:
		b := p.bytes(data, 1)
		p.text = strconv.AppendBool(p.text, b != nil && b[0] != 0)
	case infix:
		p.operand(t, at, data)
		p.write(" " + t.text + " ")
		p.operand(t, at, data+wordSize)
	case prefix:
		p.operand(t, at, data)
	case enclosing:
		p.optional("", at, data)
	case pair:
		p.optional("", at, data)
		p.optional(",", at, data+wordSize)
	case subscripts:
		separator := "["
		for i, n := 0, p.word(data); i < n && !p.damaged; i, separator = i+1, "," {
			p.optional(separator, at, data+wordSize*(1+2*i))
			p.optional(" to ", at, data+wordSize*(2+2*i))
		}
		p.write("]")
	case descent:
		p.levels(p.word(data), p.word(data+wordSize))
	case matching:
		p.operand(t, at, data+wordSize)
		p.write(" like_regex ")
		p.quote(data + 2*wordSize)
		p.flags(p.word(data))
	}
	p.write(t.end)
}

func (p *printer) levels(first, last int) {
	name := func(level int) string {
		if level == math.MaxUint32 {
			return "last"
		}
		return strconv.Itoa(level)
	}
	p.write("**")
	switch {
	case first == last:
		p.write("{" + name(first) + "}")
	case first != 0 || last != math.MaxUint32:
		p.write("{" + name(first) + " to " + name(last) + "}")
	}
}

func (p *printer) flags(bits int) {
	if bits == 0 {
		return
	}
	p.write(` flag "`)
	for i, letter := range []byte("ismxq") {
		if bits>>i&1 != 0 {
			p.text = append(p.text, letter)
		}
	}
	p.write(`"`)
}

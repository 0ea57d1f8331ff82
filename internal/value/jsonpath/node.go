package jsonpath

import (
	"encoding/binary"
	"slices"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/format/version"
	"github.com/pgsift/pgsift/internal/value/datetime"
	"github.com/pgsift/pgsift/internal/value/numeric"
	"github.com/pgsift/pgsift/internal/value/regex"
)

// maxNodes bounds a path that is parsed or run, and with it their recursion.
const maxNodes = 20_000

var errTooLong = sqlstate.Errorf(sqlstate.StatementTooComplex, "a jsonpath may have at most %d parts", maxNodes)

// op is an item's first byte, and its index in itemTypes.
type op uint8

const (
	opNull op = iota
	opString
	opNumber
	opBool
	opAnd
	opOr
	opNot
	opIsUnknown
	opEqual
	opNotEqual
	opLess
	opGreater
	opLessOrEqual
	opGreaterOrEqual
	opAdd
	opSubtract
	opMultiply
	opDivide
	opModulo
	opPlus
	opMinus
	opEveryElement
	opEveryMember
	opSubscripts
	opDescent
	opKey
	opCurrent
	opRoot
	opVariable
	opFilter
	opExists
	opType
	opSize
	opAbs
	opFloor
	opCeiling
	opDouble
	opDatetime
	opKeyValue
	_ // It is never stored.
	opLast
	opStartsWith
	opLikeRegex
	opBigint
	opBoolean
	opDate
	opDecimal
	opInteger
	opToNumber
	opToString
	opTime
	opTimeTZ
	opTimestamp
	opTimestampTZ
)

func (o op) isPredicate() bool {
	return o >= opAnd && o <= opGreaterOrEqual || o == opExists || o == opStartsWith || o == opLikeRegex
}

func (o op) isMethod() bool { return o >= opType && o <= opKeyValue || o >= opBigint }

// node is an item, with its links followed.
type node struct {
	op   op
	next *node
	// args has two for each subscript, the second of which may be nil. So may a method's.
	args []*node
	// data is a string, a stored numeric or a boolean's byte.
	data []byte
	// words has a descent's levels, or a pattern's flags.
	words   []int
	pattern *regex.Regexp
	// templates are those that a method of dates tries, once it has been used.
	templates []datetime.Template
}

// takes reports whether a method can have an argument, which may be nil.
func (n *node) takes(arg *node) bool {
	return arg == nil || n.op == opDatetime && arg.op == opString || n.op != opDatetime && arg.op == opNumber
}

// appendStored appends a path. Every item that it writes starts at a multiple of four.
func (n *node) appendStored(dst []byte, release *version.Release) []byte {
	le := binary.LittleEndian
	for ; n != nil; n = n.next {
		start, shape := len(dst), itemTypes[n.op].shape
		dst = le.AppendUint32(le.AppendUint32(dst, storedOp(n.op, release)), 0)
		if shape == subscripts {
			dst = le.AppendUint32(dst, uint32(len(n.args)/2))
		}
		for _, w := range n.words {
			dst = le.AppendUint32(dst, uint32(w))
		}
		links := len(dst)
		dst = append(dst, make([]byte, wordSize*len(n.args))...)
		switch shape {
		case quoted, matching:
			dst = append(append(le.AppendUint32(dst, uint32(len(n.data))), n.data...), 0)
		case number:
			dst = append(le.AppendUint32(dst, uint32(wordSize+len(n.data))<<2), n.data...)
		default:
			dst = append(dst, n.data...)
		}
		dst = append(dst, make([]byte, -len(dst)&(wordSize-1))...)
		for i, arg := range n.args {
			if arg != nil {
				le.PutUint32(dst[links+i*wordSize:], uint32(len(dst)-start))
				dst = arg.appendStored(dst, release)
			}
		}
		if n.next != nil {
			le.PutUint32(dst[start+wordSize:], uint32(len(dst)-start))
		}
	}
	return dst
}

// decoder reads stored items with the printer's checks.
type decoder struct {
	printer
	nodes int
	err   error
}

func (d *decoder) decode(at int) *node {
	t, link := d.typeAt(at), (at+wordSize)&^(wordSize-1)
	d.nodes++
	if d.nodes > maxNodes {
		d.err = errTooLong
	}
	d.damaged = d.damaged || t.shape == unknown
	if d.damaged || d.err != nil {
		return nil
	}
	n, data, links := &node{op: opOf(d.items[at], d.release)}, link+wordSize, 0
	switch t.shape {
	case quoted:
		n.data = d.bytes(data+wordSize, d.word(data))
	case number:
		n.data = d.bytes(data+wordSize, max(d.word(data)>>2-wordSize, 0))
		d.damaged = numeric.Check(n.data) != nil || !numeric.Load(n.data).IsFinite()
	case boolean:
		n.data = d.bytes(data, 1)
	case infix, pair:
		links = 2
	case prefix, enclosing:
		links = 1
	case subscripts:
		links, data = 2*d.word(data), data+wordSize
	case descent:
		n.words = []int{d.word(data), d.word(data + wordSize)}
	case matching:
		n.words, n.data = []int{d.word(data)}, d.bytes(data+3*wordSize, d.word(data+2*wordSize))
		links, data = 1, data+wordSize
	default:
	}
	n.data = slices.Clone(n.data)
	for i := 0; i < links && !d.damaged && d.err == nil; i++ {
		offset := d.word(data + i*wordSize)
		n.args = append(n.args, d.follow(at, offset))
		isOptional := n.op.isMethod() || t.shape == subscripts && i%2 == 1
		d.damaged = d.damaged || offset == 0 && !isOptional || n.op.isMethod() && !n.takes(n.args[i])
	}
	n.next = d.follow(at, d.word(link))
	return n
}

func (d *decoder) follow(at, offset int) *node {
	if offset == 0 {
		return nil
	}
	return d.decode(at + offset)
}

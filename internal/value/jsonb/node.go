package jsonb

import (
	"encoding/binary"
	"slices"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
)

var errTooLarge = sqlstate.Errorf(sqlstate.ProgramLimitExceeded, "total size of jsonb elements exceeds the maximum of %d bytes", entrySizeMask)

// Node is part of a document that is being built: an existing Value, or a new container of Nodes.
type Node struct {
	// Key is the node's key when its parent is an object.
	Key []byte

	// A new container's value has a kind and no bytes.
	value    Value
	children []Node
}

// NodeOf returns the Node for an existing value.
func NodeOf(v Value) Node { return Node{value: v} }

// NewArray returns an array of elements, and keeps the slice.
func NewArray(elements []Node) Node { return Node{value: Value{kind: Array}, children: elements} }

// newObject returns an object of members, and keeps and reorders the slice. Of equal keys, the last wins.
func newObject(members []Node) Node {
	slices.Reverse(members)
	slices.SortStableFunc(members, func(a, b Node) int { return compareKeys(a.Key, b.Key) })
	members = slices.CompactFunc(members, func(a, b Node) bool { return string(a.Key) == string(b.Key) })
	return Node{value: Value{kind: Object}, children: members}
}

// AppendStored appends the document whose top level is n.
func (n Node) AppendStored(dst []byte) ([]byte, error) {
	if !n.value.kind.IsContainer() {
		return appendChildren(dst, headerArray|headerScalar, []Node{n})
	}
	return n.appendContainer(dst)
}

func (n Node) appendContainer(dst []byte) ([]byte, error) {
	switch {
	case n.value.bytes != nil:
		return append(dst, n.value.bytes...), nil
	case n.value.kind == Object:
		return appendChildren(dst, headerObject, n.children)
	default:
		return appendChildren(dst, headerArray, n.children)
	}
}

func appendChildren(dst []byte, header uint32, children []Node) ([]byte, error) {
	keys := 0
	if header == headerObject {
		keys = len(children)
	}
	dst = binary.LittleEndian.AppendUint32(dst, header|uint32(len(children)))
	entries := len(dst)
	dst = append(dst, make([]byte, (keys+len(children))*wordSize)...)
	data := len(dst)
	for i := range keys + len(children) {
		start := len(dst)
		var entry uint32
		var err error
		if i < keys {
			dst = append(dst, children[i].Key...)
		} else if dst, entry, err = children[i-keys].appendChild(dst, data); err != nil {
			return dst, err
		}
		if len(dst)-entries > entrySizeMask {
			return dst, errTooLarge
		}
		if i%offsetStride == 0 {
			entry |= entryHasOffset
			start = data
		}
		binary.LittleEndian.PutUint32(dst[entries+i*wordSize:], entry|uint32(len(dst)-start))
	}
	return dst, nil
}

// appendChild appends n to a container whose children's bytes begin at dst[data], and returns its entry's type.
func (n Node) appendChild(dst []byte, data int) ([]byte, uint32, error) {
	switch n.value.kind {
	case Null:
		return dst, entryNull, nil
	case False:
		return dst, entryFalse, nil
	case True:
		return dst, entryTrue, nil
	case String:
		return append(dst, n.value.bytes...), entryString, nil
	case Number:
		dst = binary.LittleEndian.AppendUint32(appendPadding(dst, data), uint32(wordSize+len(n.value.bytes))<<2)
		return append(dst, n.value.bytes...), entryNumber, nil
	default:
		dst, err := n.appendContainer(appendPadding(dst, data))
		return dst, entryContainer, err
	}
}

func appendPadding(dst []byte, data int) []byte {
	used := len(dst) - data
	return append(dst, make([]byte, alignWord(used)-used)...)
}

// Package radixtree is an ordered map from 64-bit keys, in a memory context.
//
// Each level takes one byte of the key, and there are only as many levels as the
// largest key needs. Nodes come in four sizes, each from its own slab. A value
// of up to 63 bits lies in its slot. A longer one lies in a bump context, unless
// it replaces another: a key that is set twice may well be set again, so that
// value goes where it can be freed.
package radixtree

import (
	"fmt"
	"iter"
	"math/bits"

	"github.com/pgsift/pgsift/memctx"
)

const digitBits = 8

// Tree is the map. Any number of goroutines may read it while none changes it.
type Tree struct {
	root node
	// shift is the position in a key of the root's digit.
	shift uint

	slabs             [kinds]*memctx.Context
	written, replaced *memctx.Context
}

// New returns an empty tree in children of mem. Once mem is reset or deleted,
// the tree reads as empty and cannot be added to.
func New(mem *memctx.Context) *Tree {
	t := &Tree{
		written:  mem.NewChild("radix tree values", memctx.Bump),
		replaced: mem.NewChild("radix tree replaced values", memctx.General),
	}
	for k := range kinds {
		t.slabs[k] = mem.NewChild([kinds]string{"radix node 4", "radix node 16", "radix node 48", "radix node 256"}[k], memctx.Slab)
	}
	// Nodes hold addresses, so following a stale one could fault.
	mem.OnReset(func() { t.root, t.shift = 0, 0 })
	return t
}

// Get returns a key's value, or 0.
func (t *Tree) Get(key uint64) Value {
	if key>>t.shift>>digitBits != 0 {
		return 0
	}
	slot := uint64(t.root)
	for shift := int(t.shift); shift >= 0 && slot != 0; shift -= digitBits {
		slot = node(slot).child(uint8(key >> (shift & 63)))
	}
	return Value(slot)
}

// GetEach sets values[i] to Get(keys[i]). It takes all the keys down one level
// at a time, so that their cache misses overlap.
func (t *Tree) GetEach(keys []uint64, values []Value) {
	values = values[:len(keys)]
	root, shift := t.root, t.shift&63
	if root == 0 {
		clear(values)
		return
	}
	// Most batches are longer than a small root, so spreading it out costs less than searching it.
	var spread [256]uint64
	top := &spread
	if root.kind() == direct256 {
		top = (*[256]uint64)(root.slots())
	} else {
		for digit, child, cursor := root.next(0); child != 0; digit, child, cursor = root.next(cursor) {
			spread[digit] = child
		}
	}
	for i, key := range keys {
		if values[i] = 0; key>>shift < 256 {
			values[i] = Value(top[key>>shift])
		}
	}
	for shift > 0 {
		shift -= digitBits
		for i, key := range keys {
			if n, digit := node(values[i]), uint8(key>>(shift&63)); n.kind() == direct256 {
				values[i] = Value(*n.directSlot(digit))
			} else if n != 0 {
				values[i] = Value(n.child(digit))
			}
		}
	}
}

// All yields the keys in order, with their values. The tree must not be changed meanwhile.
func (t *Tree) All() iter.Seq2[uint64, Value] {
	return func(yield func(uint64, Value) bool) {
		if t.root != 0 {
			t.walk(t.root, t.shift, 0, yield)
		}
	}
}

func (t *Tree) walk(n node, shift uint, prefix uint64, yield func(uint64, Value) bool) bool {
	for digit, child, cursor := n.next(0); child != 0; digit, child, cursor = n.next(cursor) {
		key := prefix | uint64(digit)<<shift
		if shift > 0 && !t.walk(node(child), shift-digitBits, key, yield) {
			return false
		}
		// The caller may have deleted the tree's memory.
		if shift == 0 && (!yield(key, Value(child)) || t.root == 0) {
			return false
		}
	}
	return true
}

// SetWord gives a key a value of at most MaxWord. An error leaves the tree as it was.
func (t *Tree) SetWord(key, word uint64) error {
	if word > MaxWord {
		return fmt.Errorf("radixtree: %#x does not fit in a slot", word)
	}
	return t.set(key, t.Get(key), Value(word<<1|embeddedFlag))
}

// SetBytes gives a key a copy of 1 to MaxBytes bytes. An error leaves the tree as it was.
func (t *Tree) SetBytes(key uint64, data []byte) error {
	if len(data) == 0 || len(data) > MaxBytes {
		return fmt.Errorf("radixtree: a value cannot have %d bytes", len(data))
	}
	old, mem, flags := t.Get(key), t.written, uint64(0)
	if old != 0 {
		mem, flags = t.replaced, reusableFlag
	}
	chunk, err := mem.Clone(data)
	if err != nil {
		return err
	}
	return t.set(key, old, Value(uint64(len(data))<<addressBits|addressOf(chunk)|flags))
}

func (t *Tree) set(key uint64, old, value Value) error {
	err := t.raiseFor(key)
	if err == nil {
		t.root, err = t.insert(t.root, t.shift, key, value)
	}
	if err != nil {
		t.lower()
		return err
	}
	t.freeValue(old)
	return nil
}

// Delete removes a key, if it is there.
func (t *Tree) Delete(key uint64) {
	if old := t.Get(key); old != 0 {
		t.root = t.remove(t.root, t.shift, key)
		t.freeValue(old)
		t.lower()
	}
}

func (t *Tree) freeValue(v Value) {
	if v&(embeddedFlag|reusableFlag) == reusableFlag {
		memctx.Free(t.replaced, v.Bytes())
	}
}

// raiseFor adds levels until the tree can hold a key.
func (t *Tree) raiseFor(key uint64) error {
	needed := uint(bits.Len64(key|1)-1) &^ (digitBits - 1)
	if t.root == 0 {
		t.shift = needed
	}
	for ; t.shift < needed; t.shift += digitBits {
		above, err := t.newNode(sorted4)
		if err != nil {
			return err
		}
		above.add(0, uint64(t.root))
		t.root = above
	}
	return nil
}

// lower removes the levels that no key needs.
func (t *Tree) lower() {
	for ; t.root != 0 && t.shift > 0 && *t.root.count() == 1 && t.root.child(0) != 0; t.shift -= digitBits {
		below := node(t.root.child(0))
		t.freeNode(t.root)
		t.root = below
	}
}

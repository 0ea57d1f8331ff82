// Package radixtree is an ordered map from 64-bit keys, in a memory context.
//
// Each level takes one byte of the key, and there are only as many levels as the
// largest key needs. Nodes come in four sizes, each from its own slab. A value
// of up to 63 bits lies in its slot. A longer one lies in a bump context, unless
// it replaces another: a key that is set twice may well be set again, so that
// value goes where it can be freed.
//
// Keys come out in ascending order. One goroutine at a time may change a tree, and any number may read one that is not changing.
//
//	tree := radixtree.New(mem)
//	err := tree.SetWord(0x1234, 7) // two levels: 0x12, then 0x34
//	word := tree.Get(0x1234).Word()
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
	// twigs is set by Flatten.
	twigs []node
	// finger is 0, or the direct256 at the lowest level that was last added to.
	// Ascending keys go straight to it. fingerDigits are its keys' common digits.
	finger       node
	fingerDigits uint64

	slabs             [kinds]*memctx.Context
	written, reusable *memctx.Context
}

// New returns an empty tree in children of mem. Once mem is reset or deleted,
// the tree reads as empty and cannot be added to.
func New(mem *memctx.Context) *Tree {
	t := &Tree{
		written:  mem.NewChild("radix tree values", memctx.Bump),
		reusable: mem.NewChild("radix tree reusable", memctx.General),
	}
	for k := range kinds {
		t.slabs[k] = mem.NewChild([kinds]string{"radix node 4", "radix node 16", "radix node 48", "radix node 256"}[k], memctx.Slab)
	}
	// Nodes hold addresses, so following a stale one could fault.
	mem.OnReset(func() { t.root, t.shift, t.twigs, t.finger = 0, 0, nil, 0 })
	return t
}

// Get returns a key's value, or 0.
func (t *Tree) Get(key uint64) Value {
	if t.isAtFinger(key) {
		return Value(*t.finger.directSlot(uint8(key)))
	}
	slot, shift := uint64(t.root), int(t.shift)
	if twig := key >> digitBits; twig < uint64(len(t.twigs)) {
		slot, shift = uint64(t.twigs[twig]), 0
	} else if twig>>t.shift != 0 {
		return 0
	}
	for ; shift >= 0 && slot != 0; shift -= digitBits {
		slot = node(slot).child(uint8(key >> (shift & 63)))
	}
	return Value(slot)
}

func (t *Tree) isAtFinger(key uint64) bool { return key>>digitBits == t.fingerDigits && t.finger != 0 }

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
		mem, flags = t.reusable, reusableFlag
	}
	chunk, err := mem.Clone(data)
	if err != nil {
		return err
	}
	return t.set(key, old, Value(uint64(len(data))<<addressBits|addressOf(chunk)|flags))
}

func (t *Tree) set(key uint64, old, value Value) error {
	t.dropTwigs()
	if old == 0 && t.isAtFinger(key) {
		*t.finger.directSlot(uint8(key)) = uint64(value)
		*t.finger.count()++
		return nil
	}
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
		t.dropTwigs()
		t.root = t.remove(t.root, t.shift, key)
		t.freeValue(old)
		t.lower()
	}
}

func (t *Tree) freeValue(v Value) {
	if v&(embeddedFlag|reusableFlag) == reusableFlag {
		memctx.Free(t.reusable, v.Bytes())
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

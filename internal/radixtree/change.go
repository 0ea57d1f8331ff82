package radixtree

import "github.com/pgsift/pgsift/memctx"

// insert sets a key under n, which may be 0, and returns the node that takes
// n's place. On an error that is n, unchanged.
func (t *Tree) insert(n node, shift uint, key uint64, value Value) (node, error) {
	digit := uint8(key >> shift)
	var slot *uint64
	var old uint64
	if n != 0 {
		slot = n.find(digit)
		if slot != nil {
			old = *slot
		}
	}
	child := uint64(value)
	if shift > 0 {
		below, err := t.insert(node(old), shift-digitBits, key, value)
		if err != nil {
			return n, err
		}
		child = uint64(below)
	}
	if old != 0 {
		*slot = child
		return n, nil
	}
	roomy, err := t.withRoom(n, shift == 0 && t.followsFullNode(key))
	if err != nil {
		if shift > 0 {
			t.remove(node(child), shift-digitBits, key)
		}
		return n, err
	}
	roomy.add(digit, child)
	if shift == 0 && roomy.kind() == direct256 {
		t.finger, t.fingerDigits = roomy, key>>digitBits
	}
	return roomy, nil
}

// remove takes out a key that is under n, and returns the node that takes n's place, or 0.
func (t *Tree) remove(n node, shift uint, key uint64) node {
	digit := uint8(key >> shift)
	if shift > 0 {
		slot := n.find(digit)
		if below := t.remove(node(*slot), shift-digitBits, key); below != 0 {
			*slot = uint64(below)
			return n
		}
	}
	n.remove(digit)
	switch count, k := int(*n.count()), n.kind(); {
	case count == 0:
		t.freeNode(n)
		return 0
	case k > sorted4 && count <= capacity[k-1]/2: // Half, so that a node at a boundary does not flap.
		if smaller, err := t.resize(n, k-1); err == nil {
			return smaller
		}
	}
	return n
}

// followsFullNode reports whether a key goes on from a dense ascending run. Its
// node may as well start at full size: at worst, every second one is wasted.
func (t *Tree) followsFullNode(key uint64) bool {
	return t.isAtFinger(key-1) && int(*t.finger.count()) == capacity[direct256]
}

func (t *Tree) withRoom(n node, willFill bool) (node, error) {
	switch {
	case n == 0 && willFill:
		return t.newNode(direct256)
	case n == 0:
		return t.newNode(sorted4)
	case int(*n.count()) == capacity[n.kind()]:
		return t.resize(n, n.kind()+1)
	}
	return n, nil
}

func (t *Tree) resize(n node, k kind) (node, error) {
	resized, err := t.newNode(k)
	if err != nil {
		return 0, err
	}
	for digit, child, cursor := n.next(0); child != 0; digit, child, cursor = n.next(cursor) {
		resized.add(digit, child)
	}
	t.freeNode(n)
	return resized, nil
}

func (t *Tree) newNode(k kind) (node, error) {
	chunk, err := t.slabs[k].Alloc(k.bytes())
	if err != nil {
		return 0, err
	}
	clear(chunk)
	return node(addressOf(chunk) | uint64(k)), nil
}

func (t *Tree) freeNode(n node) {
	if n == t.finger {
		t.finger = 0
	}
	memctx.Free(t.slabs[n.kind()], n.chunk())
}

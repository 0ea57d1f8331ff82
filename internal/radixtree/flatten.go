package radixtree

import "github.com/pgsift/pgsift/memctx"

// maxGap is how many empty places a flattened tree may have for each node that it lists.
const maxGap = 16

// Flatten speeds up reading until the next change. It lists the lowest level's
// nodes in one array, which takes the place of all the levels above. It does
// nothing if the keys are too far apart, or if there is no memory.
func (t *Tree) Flatten() {
	if t.root == 0 || t.twigs != nil {
		return
	}
	var count, last uint64
	eachTwig(t.root, t.shift, 0, func(number uint64, _ node) { count, last = count+1, number })
	if last/maxGap > count {
		return
	}
	twigs, err := memctx.Extend[node](t.reusable, nil, int(last+1))
	if err == nil {
		eachTwig(t.root, t.shift, 0, func(number uint64, n node) { twigs[number] = n })
		t.twigs = twigs
	}
}

// eachTwig visits the lowest nodes in order, each with its keys' common digits.
func eachTwig(n node, shift uint, number uint64, visit func(uint64, node)) {
	if shift == 0 {
		visit(number, n)
		return
	}
	for digit, child, cursor := n.next(0); child != 0; digit, child, cursor = n.next(cursor) {
		eachTwig(node(child), shift-digitBits, number<<digitBits|uint64(digit), visit)
	}
}

func (t *Tree) dropTwigs() {
	if t.twigs != nil {
		memctx.Free(t.reusable, t.twigs)
		t.twigs = nil
	}
}

// Peek is the inlined shortcut of Get, for the dense parts of a flattened tree.
// Elsewhere it returns 0 and false.
func (t *Tree) Peek(key uint64) (Value, bool) {
	if twig := key >> digitBits; twig < uint64(len(t.twigs)) {
		if n := t.twigs[twig]; n.kind() == direct256 {
			return Value(*n.directSlot(uint8(key))), true
		}
	}
	return 0, false
}

package tidbitmap

// The directory is a radix tree from run numbers to runs. It is only as tall as
// the highest number needs, and a run hangs from the first slot that no other
// run shares, so a far-flung run does not pay for a chain of nodes.
//
// A slot holds 0, a node's ref, or a run's ref plus runTag.
const (
	nodeShift = 5
	nodeSlots = 1 << nodeShift
	runTag    = 1

	// TIDs that come in no order would each pay for a descent. A direct-mapped
	// cache of this many slots spares it, once the bitmap is twice that size.
	shortcutSlots = 1024
)

func (b *Bitmap) runAt(slot uint32) *run { return (*run)(b.words(slot-runTag, runWords)) }

// A finger is the node of the lowest level that a search last passed, which spares the
// search for a nearby run its descent. Nodes never move, so it holds until Reset.
type finger struct {
	node *[nodeSlots]uint32
	// group is what the numbers of the node's runs have in common.
	group uint32
}

func (b *Bitmap) fingerAt(node ref, runNumber uint32) finger {
	return finger{(*[nodeSlots]uint32)(b.words(node, nodeSlots)), runNumber >> nodeShift}
}

func (f *finger) covers(runNumber uint32) bool {
	return f.group == runNumber>>nodeShift && f.node != nil
}

// findRun returns nil if there is no such run.
func (b *Bitmap) findRun(f *finger, runNumber uint32) *run {
	if runNumber>>b.rootShift >= nodeSlots {
		return nil
	}
	slot := b.root
	if f.covers(runNumber) {
		slot = f.node[runNumber%nodeSlots]
	}
	for shift := b.rootShift; slot&runTag == 0; shift -= nodeShift {
		if slot == 0 {
			return nil
		}
		if shift == 0 {
			*f = b.fingerAt(slot, runNumber)
		}
		slot = *b.word(slot + runNumber>>(shift&31)%nodeSlots)
	}
	if r := b.runAt(slot); r[number] == runNumber {
		return r
	}
	return nil
}

// ensureRun returns a run, adding an empty one if need be.
func (b *Bitmap) ensureRun(runNumber uint32) (*run, error) {
	slot, err := b.ensureSlot(runNumber)
	if err != nil {
		return nil, err
	}
	return b.runAt(slot), nil
}

// ensureShortcut is ensureRun by way of the shortcuts, which it keeps up to date.
func (b *Bitmap) ensureShortcut(runNumber uint32) (*run, error) {
	if b.shortcuts != nil {
		if r := b.runAt(b.shortcuts[runNumber%shortcutSlots]); r[number] == runNumber {
			return r, nil
		}
	}
	slot, err := b.ensureSlot(runNumber)
	if err != nil {
		return nil, err
	}
	if b.shortcuts != nil {
		b.shortcuts[runNumber%shortcutSlots] = slot
	} else if b.live > 2*shortcutSlots {
		at, err := b.alloc(shortcutSlots)
		if err != nil {
			return nil, err
		}
		// Every shortcut leads to some run, so that Add need not test for none.
		b.shortcuts = (*[shortcutSlots]uint32)(b.words(at, shortcutSlots))
		for i := range b.shortcuts {
			b.shortcuts[i] = slot
		}
	}
	return b.runAt(slot), nil
}

// ensureSlot is ensureRun, but returns what the run's slot holds.
func (b *Bitmap) ensureSlot(runNumber uint32) (uint32, error) {
	for ; runNumber>>b.rootShift >= nodeSlots; b.rootShift += nodeShift {
		if b.root != 0 && b.root&runTag == 0 {
			if err := b.pushDown(&b.root, 0); err != nil {
				return 0, err
			}
		}
	}
	slot := &b.root
	if b.added.covers(runNumber) {
		slot = &b.added.node[runNumber%nodeSlots]
	}
	for shift := b.rootShift; *slot != 0; shift -= nodeShift {
		if *slot&runTag != 0 {
			r := b.runAt(*slot)
			if r[number] == runNumber {
				return *slot, nil
			}
			if err := b.pushDown(slot, r[number]>>shift%nodeSlots); err != nil {
				return 0, err
			}
		}
		if shift == 0 {
			b.added = b.fingerAt(*slot, runNumber)
		}
		slot = b.word(*slot + runNumber>>shift%nodeSlots)
	}
	at, err := b.alloc(runWords)
	if err != nil {
		return 0, err
	}
	*slot = at + runTag
	r := b.runAt(*slot)
	*r = run{}
	r[number] = runNumber
	return *slot, nil
}

// pushDown puts a new node in a slot, and the slot's old content at an index of the node.
func (b *Bitmap) pushDown(slot *uint32, index uint32) error {
	node, err := b.allocZeroed(nodeSlots)
	if err != nil {
		return err
	}
	*b.word(node + index), *slot = *slot, node
	return nil
}

// seekRun returns the first run whose number is at least from, or nil.
func (b *Bitmap) seekRun(f *finger, from uint32) *run {
	if f.covers(from) {
		for _, slot := range f.node[from%nodeSlots:] {
			if slot != 0 {
				return b.runAt(slot)
			}
		}
		from = (f.group + 1) << nodeShift
	}
	if b.root == 0 || from>>b.rootShift >= nodeSlots {
		return nil
	}
	return b.seekBelow(f, b.root, b.rootShift, from)
}

func (b *Bitmap) seekBelow(f *finger, slot, shift, from uint32) *run {
	if slot&runTag != 0 {
		if r := b.runAt(slot); r[number] >= from {
			return r
		}
		return nil
	}
	for _, child := range b.words(slot, nodeSlots)[from>>shift%nodeSlots:] {
		if child != 0 {
			if r := b.seekBelow(f, child, shift-nodeShift, from); r != nil {
				if shift == 0 {
					*f = b.fingerAt(slot, r[number])
				}
				return r
			}
		}
		from = 0 // all that lies under the later slots qualifies
	}
	return nil
}

// runs yields every run in order.
func (b *Bitmap) runs(yield func(*run) bool) {
	var f finger
	for r := b.seekRun(&f, 0); r != nil && yield(r); {
		r = b.seekRun(&f, r[number]+1)
	}
}

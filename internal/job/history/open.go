package history

import (
	"encoding/binary"

	"github.com/pgsift/pgsift/internal/format/walrecord"
)

// A subtransaction's records do not say whose it is, and its RELEASE is not logged. So each one's
// counts wait for the commit record that lists it, and a loop with an EXCEPTION block makes millions.
// Only the latest are kept as structs. The others are packed, at about seven bytes each.

// maxLoose is how many works and changes, together, are kept as structs.
const maxLoose = 1 << 13

// work is what an open transaction or subtransaction has done so far.
type work struct {
	changes map[subject]*Change
	// moving says that a row has left a partition, and has yet to arrive in another.
	moving bool
	// quiet is a position from before its first record, at which replay may be stopped.
	quiet walrecord.LSN
}

func (w *work) change(s subject) *Change {
	c := w.changes[s]
	if c == nil {
		if w.changes == nil {
			w.changes = map[subject]*Change{}
		}
		c = new(Change)
		w.changes[s] = c
	}
	return c
}

func (w *work) add(s subject, inserted, updated, deleted int64) {
	c := w.change(s)
	c.Inserted += inserted
	c.Updated += updated
	c.Deleted += deleted
}

// xidSet is some of the 256 xids that differ only in their low byte.
type xidSet [4]uint64

func (s *xidSet) add(low byte)      { s[low/64] |= 1 << (low % 64) }
func (s *xidSet) has(low byte) bool { return s[low/64]&(1<<(low%64)) != 0 }

// bundle is the packed works of 256 xids. Each is its xid's low byte and then varints: its quiet less
// the bundle's, its number of changes, and each change's subject and three counts. An xid may have several.
type bundle struct {
	xids   xidSet
	quiet  walrecord.LSN
	packed []byte
}

// openWork is the work of all the open transactions.
type openWork struct {
	budget *budget
	loose  map[uint32]*work
	// looseCount is what maxLoose bounds.
	looseCount int
	// bundles is by the xids' upper bytes.
	bundles map[uint32]*bundle
	// subjects has those that packed changes refer to by position.
	subjects  []subject
	positions map[subject]int64
}

func newOpenWork(b *budget) *openWork {
	return &openWork{budget: b, loose: map[uint32]*work{}, bundles: map[uint32]*bundle{}, positions: map[subject]int64{}}
}

// of returns an xid's work, which lives until the next call.
func (o *openWork) of(xid uint32, quiet walrecord.LSN) *work {
	if o.looseCount > maxLoose {
		o.pack()
	}
	w := o.loose[xid]
	if w == nil {
		w = &work{quiet: quiet}
		o.loose[xid] = w
		o.looseCount++
	}
	return w
}

// change is work.change for a work that of has returned.
func (o *openWork) change(w *work, s subject) *Change {
	before := len(w.changes)
	c := w.change(s)
	o.looseCount += len(w.changes) - before
	return c
}

func (o *openWork) pack() {
	for xid, w := range o.loose {
		o.packOne(xid, w)
		if w.moving {
			w.changes = nil
		} else {
			delete(o.loose, xid)
		}
	}
	// Those that wait for a row no longer count, or they could have every record pack them again.
	o.looseCount = 0
}

func (o *openWork) packOne(xid uint32, w *work) {
	b := o.bundles[xid>>8]
	if b == nil {
		b = &bundle{quiet: w.quiet}
		o.bundles[xid>>8] = b
		o.budget.used += bundleBytes
	}
	o.budget.used -= cap(b.packed)
	b.xids.add(byte(xid))
	b.packed = appendVarints(append(b.packed, byte(xid)), int64(w.quiet-b.quiet), int64(len(w.changes)))
	for s, c := range w.changes {
		b.packed = appendVarints(b.packed, o.position(s), c.Inserted, c.Updated, c.Deleted)
	}
	o.budget.used += cap(b.packed)
}

func appendVarints(packed []byte, values ...int64) []byte {
	for _, value := range values {
		packed = binary.AppendVarint(packed, value)
	}
	return packed
}

func (o *openWork) position(s subject) int64 {
	position, known := o.positions[s]
	if !known {
		position = int64(len(o.subjects))
		o.subjects, o.positions[s] = append(o.subjects, s), position
		o.budget.used += subjectBytes
	}
	return position
}

// take moves the work of some xids into whole. It is fastest if they are in order, as a commit record has them.
func (o *openWork) take(xids []uint32, whole *work) {
	var taken xidSet
	for i, xid := range xids {
		if part := o.loose[xid]; part != nil {
			delete(o.loose, xid)
			o.looseCount = max(o.looseCount-1-len(part.changes), 0)
			whole.quiet = min(whole.quiet, part.quiet)
			for s, c := range part.changes {
				whole.add(s, c.Inserted, c.Updated, c.Deleted)
			}
		}
		if b := o.bundles[xid>>8]; b != nil && b.xids.has(byte(xid)) {
			taken.add(byte(xid))
		}
		if taken != (xidSet{}) && (i+1 == len(xids) || xids[i+1]>>8 != xid>>8) {
			o.unpack(xid>>8, taken, whole)
			taken = xidSet{}
		}
	}
}

// unpack moves some of a bundle's works into whole, and closes up the rest.
func (o *openWork) unpack(upper uint32, taken xidSet, whole *work) {
	b := o.bundles[upper]
	rest, kept := b.packed, b.packed[:0]
	next := func() int64 {
		value, size := binary.Varint(rest)
		rest = rest[size:]
		return value
	}
	for b.xids = (xidSet{}); len(rest) > 0; {
		start, low := rest, rest[0]
		rest = rest[1:]
		quiet := b.quiet + walrecord.LSN(next())
		for range next() {
			s, inserted, updated, deleted := o.subjects[next()], next(), next(), next()
			if taken.has(low) {
				whole.add(s, inserted, updated, deleted)
			}
		}
		if taken.has(low) {
			whole.quiet = min(whole.quiet, quiet)
		} else {
			b.xids.add(low)
			kept = append(kept, start[:len(start)-len(rest)]...)
		}
	}
	b.packed = kept
	if len(kept) == 0 {
		o.budget.used -= bundleBytes + cap(kept)
		delete(o.bundles, upper)
	}
}

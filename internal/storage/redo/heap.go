package redo

import (
	"github.com/pgsift/pgsift/internal/format/heappage"
	"github.com/pgsift/pgsift/internal/format/page"
	"github.com/pgsift/pgsift/internal/format/transam"
	"github.com/pgsift/pgsift/internal/format/walrecord"
	"github.com/pgsift/pgsift/tid"
)

// Layout: access/heapam_xlog.h and access/htup_details.h.

// Where the fields of a heap tuple's header lie.
const (
	xmaxAt      = 4  // t_xmax
	commandAt   = 8  // t_cid
	nextAt      = 12 // t_ctid
	infomask2At = heappage.InfomaskOffset
	infomaskAt  = 20 // t_infomask
	bitmapAt    = infomask2At + walrecord.TailHeaderSize
)

const (
	comboCommand = 0x0020 // HEAP_COMBOCID
	// holderBits describe xmax, and go when it changes.
	holderBits = int(heappage.XmaxCommitted | heappage.XmaxInvalid | heappage.XmaxIsMulti | heappage.XmaxLockOnly |
		heappage.XmaxExclusive | heappage.XmaxKeyShare | heappage.Moved)

	// movedLine, in no block, is the successor of a row that went to another partition.
	movedLine = 0xFFFD // MovedPartitionsOffsetNumber
)

// loggedLockBits has the infomask bit for each of the low bits of a RowChange's LockBits: XLHL_XMAX_IS_MULTI,
// XLHL_XMAX_LOCK_ONLY, XLHL_XMAX_EXCL_LOCK and XLHL_XMAX_KEYSHR_LOCK. The bit after them is XLHL_KEYS_UPDATED.
var loggedLockBits = [...]heappage.Infomask{heappage.XmaxIsMulti, heappage.XmaxLockOnly, heappage.XmaxExclusive, heappage.XmaxKeyShare}

func (c *change) heap() {
	switch kind := c.record.Kind; {
	case c.block.Fork == walrecord.VisibilityFork:
		c.visibilityMap()
	case kind.ChangesRows():
		c.changeRows()
	case kind.CleansUp():
		c.cleanUp()
	case kind == walrecord.HeapVisible:
		c.p[flagsAt] |= page.FlagAllVisible
	case kind == walrecord.HeapConfirm:
		line := c.main.Short()
		page.StoreTID(c.tuple(line)[nextAt:], c.place(line))
	case kind == walrecord.HeapInPlace:
		values := c.valuesOf(c.tuple(c.main.Short()))
		copy(values, c.block.Data)
		if len(values) != len(c.block.Data) {
			c.fail("the row's length differs")
		}
	default:
		c.unexpected()
	}
}

func (c *change) place(line int) tid.TID { return tid.New(c.block.Number, uint16(line)) }

func (c *change) tuple(line int) heappage.Tuple { return c.item(line, bitmapAt) }

func (c *change) valuesOf(t heappage.Tuple) []byte {
	if t.DataOffset() < bitmapAt || t.DataOffset() > len(t) {
		c.fail("a row's header is invalid")
		return nil
	}
	return t[t.DataOffset():]
}

func (c *change) changeRows() {
	rows, err := c.record.RowChange()
	if !c.check(err) {
		return
	}
	var lost byte
	if c.block == rows.Old {
		c.changeOldRow(&rows)
		lost |= rows.OldMapBits
	}
	if c.block == rows.New {
		for i := 0; i < rows.Added && c.err == nil; i++ {
			c.addRow(&rows, rows.NewLine(i))
		}
		lost |= rows.NewMapBits
	}
	switch {
	case c.block != rows.Old && c.block != rows.New:
		c.unexpected()
	case rows.Frozen:
		c.p[flagsAt] |= page.FlagAllVisible
	case lost == walrecord.MapBits:
		c.p[flagsAt] &^= page.FlagAllVisible
	}
}

// changeOldRow gives a row to the transaction that deletes, updates or locks it.
func (c *change) changeOldRow(rows *walrecord.RowChange) {
	t := c.tuple(rows.OldLine)
	held := 0
	for i, bit := range loggedLockBits {
		held |= int(rows.LockBits>>i&1) * int(bit)
	}
	changeBits(t[infomaskAt:], holderBits, held)
	changeBits(t[infomask2At:], heappage.KeysUpdated, int(rows.LockBits>>len(loggedLockBits)&1)*heappage.KeysUpdated)
	if rows.Retracted {
		// With no xmin it is dead to everyone at once.
		put32(t, 0)
	} else {
		put32(t[xmaxAt:], rows.OldXmax)
	}

	kind := c.record.Kind
	if kind == walrecord.HeapLockUpdated {
		return
	}
	forgetCommand(t)
	next, hot := c.place(rows.OldLine), 0
	switch {
	case kind == walrecord.HeapLock && !t.Infomask().LockedOnly():
		// An updater shares the row with the locker, and its link stays.
		return
	case rows.Moved:
		next = tid.New(noBlock, movedLine)
	case rows.New != nil:
		next = tid.New(rows.New.Number, uint16(rows.NewLine(0)))
	}
	if kind == walrecord.HeapHotUpdate {
		hot = heappage.HotUpdated
	}
	changeBits(t[infomask2At:], heappage.HotUpdated, hot)
	page.StoreTID(t[nextAt:], next)
}

// forgetCommand clears the command ID, which is not logged.
func forgetCommand(t heappage.Tuple) {
	put32(t[commandAt:], 0)
	changeBits(t[infomaskAt:], comboCommand, 0)
}

func (c *change) addRow(rows *walrecord.RowChange, line int) {
	row := rows.NextRow(&c.data)
	if !c.check(c.data.Err()) {
		return
	}
	headerLength := int(row.Tail[walrecord.TailHeaderSize-1]) - infomask2At
	var shared []byte
	if row.Prefix+row.Suffix > 0 && rows.Old == rows.New {
		shared = c.valuesOf(c.tuple(rows.OldLine))
	}
	if headerLength < walrecord.TailHeaderSize || headerLength > len(row.Tail) ||
		max(row.Prefix, row.Suffix) > len(shared) || line > heappage.MaxLines {
		c.fail("a new row is invalid")
		return
	}
	t := c.allot(line, infomask2At+len(row.Tail)+row.Prefix+row.Suffix)
	rest := t[infomask2At:]
	for _, part := range [...][]byte{row.Tail[:headerLength], shared[:row.Prefix], row.Tail[headerLength:], shared[len(shared)-row.Suffix:]} {
		rest = rest[copy(rest, part):]
	}
	put32(t, c.record.XID)
	put32(t[xmaxAt:], rows.NewXmax)
	forgetCommand(t)
	page.StoreTID(t[nextAt:], c.place(line))
}

func (c *change) cleanUp() {
	work, err := c.record.Cleanup(c.block.Data)
	if !c.check(err) {
		return
	}
	for i := 0; i < work.Redirected.Len(); i += 2 {
		if target := work.Redirected.At(i + 1); c.has(target) {
			c.setLine(work.Redirected.At(i), page.Redirect, target, 0)
		}
	}
	for i := range work.Dead.Len() {
		c.setLine(work.Dead.At(i), page.Dead, 0, 0)
	}
	for i := range work.Unused.Len() {
		c.setLine(work.Unused.At(i), page.Unused, 0, 0)
	}
	if work.Compacts {
		c.compact(c.facts)
		if c.facts.PruneTrimsLines {
			c.trimLines(0)
		}
	} else if work.Unused.Len() > 0 {
		c.trimLines(1)
	}
	for line, header := range work.Freezes() {
		freeze(c.tuple(line), header)
	}
	if c.record.MapBitsSet() != 0 {
		c.p[flagsAt] |= page.FlagAllVisible
	}
}

func freeze(t heappage.Tuple, header walrecord.Freeze) {
	const moveCommitted, moveAborted = 0x02, 0x04 // XLH_FREEZE_XVAC and XLH_INVALID_XVAC
	put32(t[xmaxAt:], header.Xmax)
	put16(t[infomask2At:], int(header.Infomask2))
	put16(t[infomaskAt:], int(header.Infomask))
	if header.Flags&moveAborted != 0 {
		put32(t[commandAt:], 0)
	} else if header.Flags&moveCommitted != 0 {
		put32(t[commandAt:], transam.FrozenTransactionID)
	}
}

package walrecord

import (
	"cmp"
	"iter"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/format/heappage"
)

// Layout: access/heapam_xlog.h.

// MapBits has both of a heap page's bits in the visibility map.
const MapBits = heappage.AllVisible | heappage.AllFrozen // VISIBILITYMAP_VALID_BITS

// RowChange is what a heap record does to rows: it ends or locks an old one,
// adds new ones, or, as an update, both.
type RowChange struct {
	// Old is the page of the row at OldLine, and New is the page of the added rows.
	// Either may be nil, and they may be the same.
	Old, New *Block
	OldLine  int
	// OldXmax and LockBits say who holds the old row, and how.
	OldXmax  uint32
	LockBits byte
	Added    int
	NewXmax  uint32
	// OldMapBits and NewMapBits are those that the two pages lose in the visibility map.
	OldMapBits, NewMapBits byte
	// Frozen says that COPY FREEZE filled the new page.
	Frozen bool
	// Retracted says that the deleted row was an ON CONFLICT insertion that lost its race.
	Retracted bool
	// Moved says that the deleted row goes to another partition.
	Moved bool

	newLines                   Shorts
	many, hasPrefix, hasSuffix bool
}

// ChangesRows reports whether records of the kind are a RowChange.
func (k Kind) ChangesRows() bool {
	switch k {
	case HeapInsert, HeapMultiInsert, HeapDelete, HeapUpdate, HeapHotUpdate, HeapLock, HeapLockUpdated:
		return true
	}
	return false
}

// MayClearMapBits is a quick test of whether a record is a RowChange with OldMapBits or NewMapBits.
func (r *Record) MayClearMapBits() bool {
	flagsAt := xlHeapOldRowFlagsAt
	switch r.Kind {
	case HeapInsert:
		flagsAt = xlHeapInsertFlagsAt
	case HeapMultiInsert:
		flagsAt = xlHeapMultiInsertFlagsAt
	}
	// The other kinds have their one such flag in the first of these places.
	const cleared = xlhUpdateOldAllVisibleCleared | xlhUpdateNewAllVisibleCleared
	return r.Kind.ChangesRows() && flagsAt < len(r.Main) && r.Main[flagsAt]&cleared != 0
}

// RowChange decodes a record whose kind ChangesRows: an xl_heap_insert, xl_heap_multi_insert,
// xl_heap_delete, xl_heap_update, xl_heap_lock or xl_heap_lock_updated.
func (r *Record) RowChange() (RowChange, error) {
	first := r.Block(0)
	if first == nil {
		return RowChange{}, sqlstate.Corrupt("a WAL record changes rows but names no page")
	}
	var h RowChange
	var flags byte
	c := Read(r.Main)
	bitsIf := func(flag, bits byte) byte { return min(flags&flag, 1) * bits }
	switch r.Kind {
	case HeapInsert:
		h.New, h.Added, h.newLines, flags = first, 1, c.Shorts(1), c.Byte()
		h.NewMapBits = bitsIf(xlhInsertAllVisibleCleared, MapBits)
		return h, c.Err()
	case HeapMultiInsert:
		flags = byte(c.Uint16())
		h.New, h.Added, h.many = first, c.Short(), true
		if r.Info&xlogHeapInitPage == 0 {
			h.newLines = c.Shorts(h.Added)
		}
		h.NewMapBits, h.Frozen = bitsIf(xlhInsertAllVisibleCleared, MapBits), flags&xlhInsertAllFrozenSet != 0
		return h, c.Err()
	}
	h.Old, h.OldXmax, h.OldLine, h.LockBits, flags = first, c.Uint32(), c.Short(), c.Byte(), c.Byte()
	switch r.Kind {
	case HeapDelete:
		h.OldMapBits = bitsIf(xlhDeleteAllVisibleCleared, MapBits)
		h.Retracted, h.Moved = flags&xlhDeleteIsSuper != 0, flags&xlhDeleteIsPartitionMove != 0
	case HeapUpdate, HeapHotUpdate:
		if other := r.Block(1); other != nil {
			h.Old = other
		}
		h.New, h.Added, h.NewXmax, h.newLines = first, 1, c.Uint32(), c.Shorts(1)
		h.OldMapBits, h.NewMapBits = bitsIf(xlhUpdateOldAllVisibleCleared, MapBits), bitsIf(xlhUpdateNewAllVisibleCleared, MapBits)
		h.hasPrefix, h.hasSuffix = flags&xlhUpdatePrefixFromOld != 0, flags&xlhUpdateSuffixFromOld != 0
	default:
		h.OldMapBits = bitsIf(xlhLockAllFrozenCleared, heappage.AllFrozen)
	}
	return h, c.Err()
}

// NewLine returns the line of added row i, counting from 0.
func (h *RowChange) NewLine(i int) int {
	if len(h.newLines) == 0 {
		return i + 1
	}
	return h.newLines.At(i)
}

// NewRow is an added row, as it is logged.
type NewRow struct {
	// Tail is the tuple from t_infomask2 on.
	Tail []byte
	// Prefix and Suffix count the bytes that are left out at the two ends of the
	// row's values, being those of the old row, which is then on the same page.
	Prefix, Suffix int
}

// TailHeaderSize is the size of the fields that start a NewRow's Tail.
const TailHeaderSize = 5

// NextRow reads the next added row from a cursor over New's Data.
func (h *RowChange) NextRow(data *Cursor) NewRow {
	var row NewRow
	if h.many {
		// Each row starts at an even offset.
		data.Skip((len(h.New.Data) - data.Len()) & 1)
		row.Tail = data.Bytes(TailHeaderSize + data.Short())
		return row
	}
	if h.hasPrefix {
		row.Prefix = data.Short()
	}
	if h.hasSuffix {
		row.Suffix = data.Short()
	}
	row.Tail = data.Bytes(max(data.Len(), TailHeaderSize))
	return row
}

// Cleanup is what pruning, vacuuming and freezing do to a heap page.
type Cleanup struct {
	// Redirected has pairs of lines: each first one now leads to the second.
	Redirected, Dead, Unused Shorts
	// Compacts says that the tuples which remain are moved together. Without it,
	// the lines that become unused had no tuples.
	Compacts bool

	// plans describes the freezing. If it is shared, each plan has a count of frozen.
	plans  []byte
	shared bool
	frozen Shorts
}

// Freeze is a frozen tuple's new header.
type Freeze struct {
	Xmax                uint32
	Infomask2, Infomask uint16
	// Flags say what becomes of the field that the VACUUM FULL of before 9.0 used.
	Flags byte
}

const freezePlanBytes = 12

// Cleanup decodes a HeapPrune, HeapVacuum or HeapFreeze record, given its block's Data.
func (r *Record) Cleanup(blockData []byte) (Cleanup, error) {
	main, data := Read(r.Main), Read(blockData)
	u := Cleanup{shared: r.facts.FreezePlans}
	switch {
	case r.facts.CombinedPrune:
		u.decodeCombined(r.pruneFlags(&main), &data)
	case r.Kind == HeapPrune:
		main.Skip(4)
		u.Redirected, u.Dead, u.Unused, u.Compacts = data.Shorts(2*main.Short()), data.Shorts(main.Short()), data.Rest(), true
	case r.Kind == HeapVacuum:
		u.Unused = data.Shorts(main.Short())
	default:
		main.Skip(4)
		u.plans, u.frozen = data.Bytes(freezePlanBytes*main.Short()), data.Rest()
	}
	// Taking as many lines as the plans count shows whether they are all there.
	lines := Read(u.frozen)
	for plans := Shorts(u.plans); u.shared && len(plans) > 0; plans = plans[freezePlanBytes:] {
		lines.Shorts(plans.At(freezePlanBytes/2 - 1))
	}
	return u, cmp.Or(main.Err(), data.Err(), lines.Err())
}

// CleansUp reports whether records of the kind are a Cleanup.
func (k Kind) CleansUp() bool { return k == HeapPrune || k == HeapVacuum || k == HeapFreeze }

// MapBitsSet returns those that the page of a record whose kind CleansUp gains in the visibility map.
func (r *Record) MapBitsSet() byte {
	if !r.facts.PruneSetsMap {
		return 0
	}
	main := Read(r.Main)
	return byte(r.pruneFlags(&main)>>xlhpVMShift) & MapBits
}

// FreesLines reports whether a HeapPrune, HeapVacuum or HeapFreeze record does more than freeze. It needs no block's Data.
func (r *Record) FreesLines() bool {
	if !r.facts.CombinedPrune {
		return r.Kind != HeapFreeze
	}
	main := Read(r.Main)
	return r.pruneFlags(&main)&freesLines != 0
}

// pruneFlags reads those of an xl_heap_prune that also vacuums and freezes. They followed a byte of padding until they needed it.
func (r *Record) pruneFlags(main *Cursor) uint16 {
	if r.facts.PruneSetsMap {
		return main.Uint16()
	}
	return main.Uint16() >> 8
}

func (u *Cleanup) decodeCombined(flags uint16, data *Cursor) {
	if flags&xlhpHasFreezePlans != 0 {
		count := data.Short()
		data.Skip(2)
		u.plans = data.Bytes(freezePlanBytes * count)
	}
	if flags&xlhpHasRedirections != 0 {
		u.Redirected = data.Shorts(2 * data.Short())
	}
	if flags&xlhpHasDeadItems != 0 {
		u.Dead = data.Shorts(data.Short())
	}
	if flags&xlhpHasNowUnusedItems != 0 {
		u.Unused = data.Shorts(data.Short())
	}
	u.frozen = data.Rest()
	u.Compacts = flags&xlhpCleanupLock != 0 && flags&freesLines != 0
}

// Freezes yields each frozen tuple's line and new header.
func (u *Cleanup) Freezes() iter.Seq2[int, Freeze] {
	return func(yield func(int, Freeze) bool) {
		plans, frozen := Read(u.plans), Read(u.frozen)
		for plans.Len() > 0 {
			f := Freeze{Xmax: plans.Uint32()}
			var lines Shorts
			if !u.shared {
				lines = plans.Shorts(1)
			}
			f.Infomask2, f.Infomask, f.Flags = plans.Uint16(), plans.Uint16(), byte(plans.Uint16())
			if u.shared {
				lines = frozen.Shorts(plans.Short())
			}
			for i := range lines.Len() {
				if !yield(lines.At(i), f) {
					return
				}
			}
		}
	}
}

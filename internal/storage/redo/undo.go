package redo

import (
	"github.com/pgsift/pgsift/internal/format/heappage"
	"github.com/pgsift/pgsift/internal/format/page"
	"github.com/pgsift/pgsift/internal/format/walrecord"
)

// Undo takes a heap page back to before some records, as far as a scan can tell: the
// rows that they added go, and those that they ended live again. Its zero value does nothing.
type Undo struct {
	// needed has the lines of earlier rows that must still be there, and ended those of them that the records end.
	added, needed, ended [heappage.MaxLines + 1]bool
	// anyLost says that a needed line was used again.
	anyLost bool
}

// rowsOf returns nil unless a record adds or ends rows.
func rowsOf(r *walrecord.Record) (*walrecord.RowChange, error) {
	if !r.Kind.ChangesRows() || r.Kind == walrecord.HeapLock || r.Kind == walrecord.HeapLockUpdated {
		return nil, nil
	}
	rows, err := r.RowChange()
	return &rows, err
}

// endedLine returns that of the row which a change ends in a block, or 0.
func endedLine(rows *walrecord.RowChange, block uint32) int {
	if rows.Old == nil || rows.Old.Number != block || rows.OldLine > heappage.MaxLines {
		return 0
	}
	return rows.OldLine
}

// Need is for an earlier record, which stays, but whose transaction has not committed. So the row that it ends can still be seen.
func (u *Undo) Need(r *walrecord.Record, block uint32) error {
	rows, err := rowsOf(r)
	if rows != nil && err == nil {
		u.needed[endedLine(rows, block)] = true
	}
	return err
}

// Note takes in the next record that names the page.
func (u *Undo) Note(r *walrecord.Record, block uint32) error {
	rows, err := rowsOf(r)
	if rows == nil || err != nil {
		return err
	}
	if line := endedLine(rows, block); !u.added[line] {
		u.needed[line], u.ended[line] = true, true
	}
	if rows.New == nil || rows.New.Number != block {
		return nil
	}
	for i := range rows.Added {
		if line := rows.NewLine(i); line >= 1 && line <= heappage.MaxLines {
			u.added[line], u.anyLost = true, u.anyLost || u.needed[line]
		}
	}
	return nil
}

// Apply changes the page as the last record left it. It reports whether that still had every row.
func (u *Undo) Apply(p *page.Page) bool {
	e := editor{p: p}
	for line := 1; line <= heappage.MaxLines; line++ {
		t := heapTuple(p, line)
		switch {
		case u.needed[line] && t == nil:
			return false
		case u.added[line] && line <= p.Lines():
			e.setLine(line, page.Dead, 0, 0)
		case u.ended[line]:
			changeBits(t[infomaskAt:], holderBits, int(heappage.XmaxInvalid))
			changeBits(t[infomask2At:], heappage.HotUpdated|heappage.KeysUpdated, 0)
		}
	}
	return !u.anyLost
}

func heapTuple(p *page.Page, line int) heappage.Tuple {
	if line > p.Lines() || p.Line(line).State() != page.Normal {
		return nil
	}
	return p.Item(p.Line(line), heappage.MinTupleSize)
}

// EmptyHeapPage makes one with no rows.
func EmptyHeapPage(p *page.Page) { (&editor{p: p}).reset(0) }

// ForgetOutcomes clears a heap page's hints that some transactions have committed.
func ForgetOutcomes(p *page.Page, isOpen func(xid uint32) bool) {
	for line := 1; line <= p.Lines(); line++ {
		t := heapTuple(p, line)
		if t == nil {
			continue
		}
		if t.Infomask()&heappage.XminCommitted != 0 && isOpen(t.Xmin()) {
			changeBits(t[infomaskAt:], int(heappage.XminFrozen), 0)
			p[flagsAt] &^= page.FlagAllVisible
		}
		if t.Infomask()&(heappage.XmaxCommitted|heappage.XmaxIsMulti) == heappage.XmaxCommitted && isOpen(t.Xmax()) {
			changeBits(t[infomaskAt:], int(heappage.XmaxCommitted), 0)
		}
	}
}

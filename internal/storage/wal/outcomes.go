package wal

import "github.com/pgsift/pgsift/internal/format/walrecord"

// Outcomes visits each transaction that ends in the WAL. One that ends from a position on has not committed by then. If
// isWhole says that nothing is lost from the WAL's end, neither has one that wrote there and never ended.
func (l *Log) Outcomes(before walrecord.LSN, isWhole bool, visit func(xid uint32, committed bool)) error {
	open := map[uint32]struct{}{}
	end, err := l.WalkFrom(0, func(r *walrecord.Record) error {
		if r.XID != 0 {
			open[r.XID] = struct{}{}
		}
		if !r.Kind.EndsTransaction() {
			return nil
		}
		ended, err := r.TransactionEnd()
		for _, xid := range append(ended.Subtransactions, ended.XID) {
			visit(xid, ended.Committed && r.Start < before)
			delete(open, xid)
		}
		return l.Damage(r.Start, err)
	}, func(Gap) { clear(open) })
	if err != nil || !isWhole || end.At < before {
		return err
	}
	for xid := range open {
		visit(xid, false)
	}
	return nil
}

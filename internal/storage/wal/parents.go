package wal

import (
	"cmp"
	"slices"
	"sync"

	"github.com/pgsift/pgsift/internal/format/transam"
	"github.com/pgsift/pgsift/internal/format/walrecord"
)

// Parents finds the transaction that a subtransaction was committed with. It reads the
// WAL backwards, in ever longer stretches, and no further than the question needs.
type Parents struct {
	log *Log

	mu sync.Mutex
	// from is how far back it has read, and step how much it reads next.
	from, step walrecord.LSN
	// oldest, unless it is 0, is a transaction from which on all began after from.
	oldest uint32
	// spans is sorted by first.
	spans []span
}

// span is consecutive subtransactions of one transaction.
type span struct{ first, last, parent uint32 }

// NewParents returns those in the records that start before a position.
func (l *Log) NewParents(before walrecord.LSN) *Parents {
	return &Parents{log: l, from: before, step: l.segmentSize}
}

// Of returns 0 if no commit lists the transaction as a subtransaction. It is safe for many goroutines.
func (p *Parents) Of(xid uint32) (uint32, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for {
		i, found := slices.BinarySearchFunc(p.spans, xid, func(s span, xid uint32) int { return cmp.Compare(s.first, xid) })
		if !found {
			i--
		}
		if i >= 0 && xid <= p.spans[i].last {
			return p.spans[i].parent, nil
		}
		if p.from == 0 || p.oldest != 0 && !transam.Precedes(xid, p.oldest) {
			return 0, nil
		}
		if err := p.readEarlier(); err != nil {
			return 0, err
		}
	}
}

func (p *Parents) readEarlier() error {
	from := p.log.segmentOf(p.from - min(p.from, p.step))
	_, err := p.log.WalkBetween(from, p.from, func(r *walrecord.Record) error {
		if r.Kind.IsCheckpoint() {
			checkpoint, err := r.Checkpoint()
			if next := checkpoint.NextXID; checkpoint.Redo >= from && (p.oldest == 0 || transam.Precedes(next, p.oldest)) {
				p.oldest = next
			}
			return p.log.Damage(r.Start, err)
		}
		if r.Kind != walrecord.Commit && r.Kind != walrecord.CommitPrepared {
			return nil
		}
		end, err := r.TransactionEnd()
		for _, xid := range end.Subtransactions {
			p.add(xid, end.XID)
		}
		return p.log.Damage(r.Start, err)
	}, func(Gap) {})
	slices.SortFunc(p.spans, func(a, b span) int { return cmp.Compare(a.first, b.first) })
	if err == nil {
		p.from, p.step = from, 2*p.step
	}
	return err
}

func (p *Parents) add(xid, parent uint32) {
	if n := len(p.spans) - 1; n >= 0 && p.spans[n].parent == parent && p.spans[n].last+1 == xid {
		p.spans[n].last = xid
		return
	}
	p.spans = append(p.spans, span{xid, xid, parent})
}

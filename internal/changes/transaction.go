package changes

import (
	"github.com/pgsift/pgsift/internal/format/walrecord"
	"github.com/pgsift/pgsift/internal/storage/walindex"
)

// transaction is one that has written rows and has yet to end, with its subtransactions that share its fate.
type transaction struct {
	// end is zero if the WAL has none.
	end      walindex.End
	commit   Commit
	isChosen bool
	// hasRows says that it has changed a table that counts, or may have.
	hasRows bool

	queue queue
	// leads says that its changes need not wait. That cannot be so before blockedUntil.
	leads        bool
	blockedUntil walrecord.LSN

	// ddl is nil until it writes to a catalog.
	ddl *definitions
}

// transactions has the open ones, by each of their xids.
type transactions struct {
	open map[uint32]*transaction
	// latest belongs to latestXID, unless it is nil.
	latestXID uint32
	latest    *transaction
	spare     []*transaction
}

func (p *pass) transactionOf(xid uint32, at walrecord.LSN) *transaction {
	all := &p.transactions
	if all.latest != nil && all.latestXID == xid {
		return all.latest
	}
	t := all.open[xid]
	if t == nil {
		t = p.begin(xid, at)
	}
	all.latestXID, all.latest = xid, t
	return t
}

func (p *pass) begin(xid uint32, at walrecord.LSN) (t *transaction) {
	all := &p.transactions
	if n := len(all.spare); n > 0 {
		t, all.spare = all.spare[n-1], all.spare[:n-1]
		*t = transaction{queue: t.queue}
	} else {
		t = new(transaction)
	}
	all.open[xid] = t
	end := p.upcoming.endOf(xid, at)
	if end == nil {
		return t
	}
	t.end, t.commit, t.isChosen = *end, commitFrom(end), p.chooses(end)
	if end.XID != xid {
		all.open[end.XID] = t
	}
	for _, part := range end.Subtransactions {
		all.open[part] = t
	}
	return t
}

func (p *pass) endTransaction(r *walrecord.Record) error {
	xid, all := r.XID, &p.transactions
	if r.Kind == walrecord.CommitPrepared || r.Kind == walrecord.AbortPrepared {
		end, err := r.TransactionEnd()
		if err != nil {
			return p.damage(r, err)
		}
		xid = end.XID
	}
	if all.open[xid] == nil && !r.HasInvalidations() && len(p.filter.XIDs) == 0 {
		return nil
	}
	t := p.transactionOf(xid, r.Start)
	if t.end.Committed {
		if err := p.commit(t, r); err != nil {
			return err
		}
	}
	delete(all.open, xid)
	for _, part := range t.end.Subtransactions {
		delete(all.open, part)
	}
	all.latest, all.spare = nil, append(all.spare, t)
	return nil
}

func (p *pass) commit(t *transaction, r *walrecord.Record) error {
	if t.isChosen {
		if err := p.waiting.drain(&t.queue, &t.commit, p.out); err != nil {
			return err
		}
		if err := p.noteDefinitions(t); err != nil {
			return err
		}
		if err := p.noteIfPartial(t); err != nil {
			return err
		}
	}
	switch {
	case r.HasInvalidations() && (p.firstRecordOf(&t.end) < p.began || len(p.index.Gaps) > 0):
		// What it did to the catalogs was not all read.
		p.owners.forgetAll()
	case t.ddl != nil:
		p.owners.forget(t.ddl)
	}
	return nil
}

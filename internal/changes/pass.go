package changes

import (
	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/catalog"
	"github.com/pgsift/pgsift/internal/format/heappage"
	"github.com/pgsift/pgsift/internal/format/walrecord"
	"github.com/pgsift/pgsift/internal/storage/wal"
	"github.com/pgsift/pgsift/internal/storage/walindex"
	"github.com/pgsift/pgsift/memctx"
	"github.com/pgsift/pgsift/tid"
)

const (
	// A pass keeps to a part of the pool's limit, and to these, for its waiting changes and TOAST values.
	maxWaitingBytes = 64 << 20
	maxRecentBytes  = 16 << 20
	partsOfLimit    = 16

	// cancelBytes is how much WAL is read between two looks at the context.
	cancelBytes = 1 << 20
)

// pass is one reading of a Log. The index says how each transaction ends before any of its records is
// read, so nothing that was rolled back is ever decoded.
type pass struct {
	*Log
	index   *walindex.Index
	out     *outlet
	revival *revival
	pages   *pages
	owners  *owners
	values  *values
	waiting *waitingRoom
	report  *tally
	classes catalog.ClassDecoder

	transactions transactions
	upcoming     upcoming
	// began is where the present stretch does, and gaps has those that lie ahead.
	began    walrecord.LSN
	gaps     []wal.Gap
	cancelAt walrecord.LSN
	draft    draft
	// firstWhole has the first xid that began after each start of the WAL at hand, once that is needed.
	firstWhole map[walrecord.LSN]uint32
}

func newPass(l *Log, mem *memctx.Context, out *outlet) *pass {
	share := int(l.options.Pool.Stats().Limit() / partsOfLimit)
	return &pass{
		Log: l, index: l.wal.Index, out: out,
		pages:        newPages(l.wal.Past, mem, 4*share),
		owners:       newOwners(l),
		values:       newValues(l.wal.Past, mem, min(share, maxRecentBytes)),
		waiting:      newWaitingRoom(mem, l.options.Temp, min(2*share, maxWaitingBytes)),
		report:       &tally{},
		classes:      catalog.NewClassDecoder(l.wal.Control().Release),
		firstWhole:   map[walrecord.LSN]uint32{},
		upcoming:     upcoming{index: l.wal.Index},
		transactions: transactions{open: map[uint32]*transaction{}},
	}
}

func (p *pass) close() {
	p.waiting.close()
	p.values.close()
	p.pages.close()
}

func (p *pass) run() error {
	for _, s := range p.stretches() {
		p.began, p.gaps = s.from, p.index.Gaps
		p.forget()
		if err := p.index.Walk(s.from, s.to, p.step); err != nil {
			return err
		}
		if err := p.noteShortfalls(s); err != nil {
			return err
		}
	}
	if err := p.out.flush(); err != nil {
		return err
	}
	return p.checkNames()
}

// forget is for a jump in the WAL, over which pages and definitions may have changed.
func (p *pass) forget() {
	p.pages.forget()
	p.owners.forgetAll()
}

func (p *pass) step(r *walrecord.Record) error {
	if r.Start >= p.cancelAt || len(p.gaps) > 0 && r.Start >= p.gaps[0].To {
		if err := p.lookUp(r.Start); err != nil {
			return err
		}
	}
	switch r.Manager {
	case walrecord.HeapManager, walrecord.Heap2Manager:
		return p.heapRecord(r)
	case walrecord.XLogManager:
		return p.pages.follow(r)
	case walrecord.TransactionManager:
		if r.Kind.EndsTransaction() {
			return p.endTransaction(r)
		}
	case walrecord.StorageManager:
		if r.Kind == walrecord.FileCreate {
			file, _, err := r.FileCreation()
			p.owners.forgetFile(file)
			return p.damage(r, err)
		}
	}
	return nil
}

func (p *pass) lookUp(at walrecord.LSN) error {
	for len(p.gaps) > 0 && at >= p.gaps[0].To {
		p.gaps = p.gaps[1:]
		p.forget()
	}
	p.cancelAt = at + cancelBytes
	return p.options.Context.Err()
}

func (p *pass) damage(r *walrecord.Record, err error) error {
	if err == nil {
		return nil
	}
	return p.index.Log().Damage(r.Start, err)
}

func (p *pass) heapRecord(r *walrecord.Record) error {
	switch r.Kind {
	case walrecord.HeapInsert, walrecord.HeapMultiInsert, walrecord.HeapUpdate, walrecord.HeapHotUpdate, walrecord.HeapDelete, walrecord.HeapConfirm:
	default:
		return p.pages.follow(r)
	}
	if len(r.Blocks) == 0 {
		return p.damage(r, sqlstate.Corrupt("a WAL record changes rows but names no page"))
	}
	t := p.transactionOf(r.XID, r.Start)
	if !t.end.Committed {
		return p.pages.follow(r)
	}
	o, err := p.owners.of(r.Blocks[0].File, t, r.Start)
	if err != nil {
		return err
	}
	if o.role == catalogRows && len(p.filter.XIDs) > 0 && t.isChosen {
		t.definitions().files[o.file] = struct{}{}
	}
	switch {
	case o.role == catalogRows && o.catalog != 0:
		return p.eachRow(r, t, o, (*pass).catalogRow)
	case o.role == toastRows:
		return p.eachRow(r, t, o, (*pass).chunk)
	case o.role == tableRows && t.isChosen:
		return p.eachRow(r, t, o, (*pass).tableRow)
	case o.role == unknownRows && t.isChosen:
		return p.eachRow(r, t, o, (*pass).unknownRow)
	}
	return p.pages.follow(r)
}

// row is one row's part in a record. A version that it has, but that is beyond reach, is nil.
type row struct {
	*draft
	at             walrecord.LSN
	hasOld, hasNew bool
}

func (r row) isWhole() bool { return r.hasOld == (r.old != nil) && r.hasNew == (r.new != nil) }

// eachRow visits the rows that a record inserts, updates or deletes for good.
func (p *pass) eachRow(r *walrecord.Record, t *transaction, o *owner, visit func(*pass, *transaction, *owner, row) error) error {
	if r.Kind == walrecord.HeapConfirm {
		return p.confirmedRow(r, t, o, visit)
	}
	change, err := r.RowChange()
	if err != nil {
		return p.damage(r, err)
	}
	// The deletion of a chunk says nothing that its row's does not.
	if change.Retracted || r.IsSpeculative() || change.Old != nil && o.role == toastRows {
		return p.pages.follow(r)
	}
	d := &p.draft
	one := row{draft: d, at: r.Start, hasOld: change.Old != nil, hasNew: change.New != nil}
	d.old, d.new, d.oldAt, d.newAt, d.moved = nil, nil, 0, 0, change.Moved
	if err := p.pages.prepare(r, &change); err != nil {
		return err
	}
	if one.hasOld {
		d.oldAt, d.old = tid.New(change.Old.Number, uint16(change.OldLine)), p.pages.oldTuple(r, &change)
	}
	if !one.hasNew {
		return visit(p, t, o, one)
	}
	data := walrecord.Read(change.New.Data)
	for i := range change.Added {
		d.newAt, d.new = tid.New(change.New.Number, uint16(change.NewLine(i))), p.pages.newTuple(r, &change, i, &data)
		if err := visit(p, t, o, one); err != nil {
			return err
		}
	}
	return nil
}

// confirmedRow visits the insertion of an ON CONFLICT clause that has won its race.
func (p *pass) confirmedRow(r *walrecord.Record, t *transaction, o *owner, visit func(*pass, *transaction, *owner, row) error) error {
	line, err := r.ConfirmedLine()
	if err != nil {
		return p.damage(r, err)
	}
	var tuple heappage.Tuple
	if tuple, err = p.pages.confirmed(r, line); err != nil {
		return err
	}
	d := &p.draft
	d.old, d.oldAt, d.moved = nil, 0, false
	d.new, d.newAt = tuple, tid.New(r.Blocks[0].Number, uint16(line))
	return visit(p, t, o, row{draft: d, at: r.Start, hasNew: true})
}

func (p *pass) chunk(_ *transaction, o *owner, r row) error {
	if r.new == nil {
		return nil
	}
	return p.values.addChunk(o.toastOID, r.new)
}

func (p *pass) unknownRow(t *transaction, o *owner, _ row) error {
	p.report.lose(o, unknownTable, t.end.XID, o.problem)
	t.hasRows = true
	return nil
}

func (p *pass) tableRow(t *transaction, o *owner, r row) error {
	if p.revival != nil {
		return p.revival.take(p, t, o, r)
	}
	t.hasRows = true
	if !r.isWhole() {
		p.report.lose(o, lostPage, t.end.XID, nil)
		return nil
	}
	r.table = o.table
	switch err := p.values.fetch(r.draft, r.at); {
	case isLoss(err):
		p.report.lose(o, lostValue, t.end.XID, err)
		return nil
	case err != nil:
		return err
	}
	if len(t.queue.pieces) > 0 && r.at >= t.blockedUntil {
		if err := p.tryToLead(t, r.at); err != nil {
			return err
		}
	}
	if t.leads {
		return p.out.add(r.draft, &t.commit)
	}
	return p.waiting.add(&t.queue, r.draft)
}

// tryToLead lets the changes of a large transaction go out at once, if no other that counts commits before it.
func (p *pass) tryToLead(t *transaction, at walrecord.LSN) error {
	for end := range p.index.Ends(at, t.end.Start) {
		if p.chooses(&end) {
			t.blockedUntil = end.End
			return nil
		}
	}
	t.leads = true
	return p.waiting.drain(&t.queue, &t.commit, p.out)
}

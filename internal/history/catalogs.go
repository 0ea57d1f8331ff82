package history

import (
	"cmp"
	"slices"

	"github.com/pgsift/pgsift/internal/access/xact"
	"github.com/pgsift/pgsift/internal/format/heappage"
	"github.com/pgsift/pgsift/internal/format/page"
	"github.com/pgsift/pgsift/internal/format/version"
	"github.com/pgsift/pgsift/internal/format/walrecord"
	"github.com/pgsift/pgsift/internal/storage/redo"
	"github.com/pgsift/pgsift/internal/storage/source"
)

// edit is a change to a catalog row. Either row is nil if there is none, or it is not known.
type edit struct {
	*database
	at               walrecord.LSN
	before, after    *row
	inserts, updates bool
}

// table is a table in a database, or with no OID the database itself.
type table struct {
	*database
	// relation is the table's OID.
	relation uint32
}

// happening is an event of a table, at the position of its commit.
type happening struct {
	table
	commit walrecord.LSN
	event  Event
}

// catalogs follows the catalogs through the WAL. A record that deletes a row does
// not hold it, so their pages are replayed too.
type catalogs struct {
	decoder
	base    source.Source
	release *version.Release
	judge   xact.Judge

	databases map[uint32]*database
	shared    *database
	budget    *budget
	// The cluster's files have all that came before redo. A page of theirs can be
	// brought forward only if nothing since has been missed.
	redo            walrecord.LSN
	missedSinceRedo bool
	// pending has the edits of the transactions that are open.
	pending map[uint32][]edit
	// events has what happened to whole tables, in the order of the commits.
	events []happening
}

func newCatalogs(base source.Source, redo walrecord.LSN, b *budget) (*catalogs, error) {
	commits, err := xact.OpenLog(base)
	if err != nil {
		return nil, err
	}
	release := base.Control().Release
	c := &catalogs{
		decoder: newDecoder(release), base: base, release: release, judge: commits.NewJudge(), redo: redo,
		databases: map[uint32]*database{}, pending: map[uint32][]edit{}, budget: b,
	}
	c.database(0)
	return c, nil
}

// learn takes from a row what holds whether or not it commits, and reports whether it has a timeline.
func (c *catalogs) learn(d *database, r *row) bool {
	if r.catalog == pgClass && r.tablespace == source.GlobalTablespace {
		d = c.shared
	}
	switch {
	case r.catalog == pgInherits:
		if !slices.Contains(d.parents[r.oid], r.parent) {
			d.parents[r.oid] = append(d.parents[r.oid], r.parent)
			c.budget.used += 2 * fileBytes
		}
	case r.catalog != pgClass || r.isTemporary:
	case r.rewrites != 0:
		// A stand-in for a mapped catalog has no file number in its row, but starts with its OID.
		d.own(cmp.Or(r.file, r.oid), r.rewrites)
	case r.file != 0 && r.isTable:
		d.own(r.file, r.oid)
	case r.file != 0:
		d.own(r.file, noise)
	}
	return r.hasTimeline()
}

// forgetPages starts afresh at a position, with no knowledge of the records before it.
func (c *catalogs) forgetPages(at walrecord.LSN) {
	for _, d := range c.databases {
		d.forgetPages()
	}
	c.missedSinceRedo = at > c.redo
}

// follow takes in a record that does not end a transaction.
func (c *catalogs) follow(r *walrecord.Record) {
	switch {
	case r.Kind == walrecord.RelationMapUpdate:
		if folder, data, err := r.RelationMap(); err == nil {
			c.readMap(c.database(folder.Database), data)
		}
	case r.Kind == walrecord.DatabaseCopy:
		c.copyDatabase(r)
	case len(r.Blocks) == 0:
	case r.Manager == walrecord.HeapManager || r.Manager == walrecord.Heap2Manager || r.Manager == walrecord.XLogManager:
		// All of a record's pages are of one relation.
		file := r.Blocks[0].File
		d := c.database(file.Database)
		if catalog := d.owners[file.Number]; catalog > noise && catalog < firstUserOID {
			c.followCatalog(d, catalog, r)
		}
	}
}

func (c *catalogs) followCatalog(d *database, catalog uint32, r *walrecord.Record) {
	for i := range r.Blocks {
		if b := &r.Blocks[i]; b.Fork == walrecord.MainFork {
			// Images are how a new database gets its catalogs, and may hold dead rows that are nowhere else.
			if p := c.replay(d, r, i); p != nil && b.ApplyImage {
				c.readPage(d, catalog, p)
			}
		}
	}
	if !r.Kind.ChangesRows() || r.Kind == walrecord.HeapLock || r.Kind == walrecord.HeapLockUpdated {
		return
	}
	rows, err := r.RowChange()
	if err != nil {
		return
	}
	e := edit{database: d, at: r.Start, inserts: rows.Old == nil, updates: rows.Old != nil && rows.New != nil}
	if rows.Old != nil {
		e.before = c.oldRow(d, catalog, &rows)
	}
	if rows.New == nil {
		c.note(r.XID, e)
		return
	}
	data := walrecord.Read(rows.New.Data)
	for i := range rows.Added {
		tuple := tupleAt(d.pages[idOf(rows.New)], rows.NewLine(i))
		if logged := rows.NextRow(&data); logged.Tail != nil && logged.Prefix+logged.Suffix == 0 {
			tuple = append(make([]byte, heappage.InfomaskOffset), logged.Tail...)
		} else if tuple != nil && tuple.Xmin() != r.XID {
			tuple = nil
		}
		e.after = c.decode(catalog, tuple)
		c.note(r.XID, e)
	}
}

func idOf(b *walrecord.Block) pageID { return pageID{b.File.Number, b.Number} }

// replay returns a page as a record leaves it, or later, or nil if it cannot be had.
func (c *catalogs) replay(d *database, r *walrecord.Record, block int) *page.Page {
	id := idOf(&r.Blocks[block])
	p, found := d.pages[id]
	switch {
	case r.Blocks[block].Replaces():
		if p == nil {
			p = new(page.Page)
		}
	case !found:
		if stored := c.storedPage(d, id); stored != nil && (!c.missedSinceRedo || redo.Position(stored) >= r.End) {
			p = new(*stored)
		}
	}
	if p != nil && (redo.Apply(p, r, block, c.release) != nil || p.Verify(id.block, false) != nil) {
		p = nil
	}
	d.keepPage(id, p)
	return p
}

// oldRow returns the row that a record updates or deletes, if the page at hand is shown to have that very row.
func (c *catalogs) oldRow(d *database, catalog uint32, rows *walrecord.RowChange) *row {
	tuple := tupleAt(d.pages[idOf(rows.Old)], rows.OldLine)
	if tuple == nil || tuple.Xmax() != rows.OldXmax {
		return nil
	}
	return c.decode(catalog, tuple)
}

// note keeps an edit until its transaction ends.
func (c *catalogs) note(xid uint32, e edit) {
	if e.before != nil && !c.learn(e.database, e.before) {
		e.before = nil
	} else if e.before != nil {
		if t := e.timeline(e.before.object); len(t.versions) == 0 {
			t.offer(*e.before, replacedRow)
		}
	}
	if e.after != nil && !c.learn(e.database, e.after) && (!e.inserts || e.after.rewrites < firstUserOID) {
		e.after = nil
	}
	if e.before != nil || e.after != nil {
		c.pending[xid] = append(c.pending[xid], e)
		c.budget.used += editBytes
	}
}

// settle adds the edits of a transaction that commits to the timelines.
func (c *catalogs) settle(end *walrecord.TransactionEnd, commit walrecord.LSN) {
	var edits []edit
	for _, xids := range [][]uint32{end.Subtransactions, {end.XID}} {
		for _, xid := range xids {
			edits = append(edits, c.pending[xid]...)
			delete(c.pending, xid)
		}
	}
	c.budget.used -= len(edits) * editBytes
	if !end.Committed || len(edits) == 0 {
		return
	}
	slices.SortStableFunc(edits, func(a, b edit) int { return cmp.Compare(a.at, b.at) })
	events := map[table]Event{}
	for _, e := range edits {
		if subject, event := c.commitEdit(e, commit); event > events[subject] {
			events[subject] = event
		}
	}
	for subject, event := range events {
		c.events = append(c.events, happening{subject, commit, event})
	}
	c.budget.used += len(events) * eventBytes
}

func (c *catalogs) eventsAt(commit walrecord.LSN) []happening {
	from := func(at walrecord.LSN) int {
		i, _ := slices.BinarySearchFunc(c.events, at, func(h happening, at walrecord.LSN) int { return cmp.Compare(h.commit, at) })
		return i
	}
	return c.events[from(commit):from(commit+1)]
}

func (c *catalogs) commitEdit(e edit, commit walrecord.LSN) (table, Event) {
	now := cmp.Or(e.after, e.before)
	if now.rewrites != 0 {
		e.filledAt[now.file] = commit
		return table{e.database, now.rewrites}, Rewritten
	}
	if e.after == nil && e.updates {
		return table{}, noEvent
	}
	t, next := e.timeline(now.object), dated{since: commit, row: *now, gone: e.after == nil}
	if n := len(t.versions); n == 0 || t.versions[n-1].row != next.row || next.gone {
		t.versions = append(t.versions, next)
		c.budget.used += versionBytes
	}
	subject := table{e.database, now.oid}
	switch {
	case now.catalog == pgDatabase && next.gone:
		dropped := c.database(now.oid)
		dropped.forgetPages()
		return table{database: dropped}, Dropped
	case now.catalog != pgClass:
	case e.inserts:
		return subject, Created
	case next.gone:
		return subject, Dropped
	case e.filledAt[now.file] == commit:
		// The table takes over its stand-in's file, and any later rows are news.
		e.filledAt[now.file] = e.at
	case e.before == nil || e.before.file == now.file:
	case e.before.tablespace != now.tablespace:
		return subject, Rewritten
	default:
		return subject, Truncated
	}
	return subject, noEvent
}

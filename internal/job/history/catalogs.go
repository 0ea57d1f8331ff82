package history

import (
	"cmp"
	"slices"

	"github.com/pgsift/pgsift/internal/access/xact"
	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/catalog"
	"github.com/pgsift/pgsift/internal/format/heappage"
	"github.com/pgsift/pgsift/internal/format/page"
	"github.com/pgsift/pgsift/internal/format/transam"
	"github.com/pgsift/pgsift/internal/format/walrecord"
	"github.com/pgsift/pgsift/internal/storage/overlay"
	"github.com/pgsift/pgsift/internal/storage/source"
	"github.com/pgsift/pgsift/internal/storage/walindex"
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

// catalogs is what the catalogs have been, all through the WAL.
type catalogs struct {
	past    *overlay.Past
	base    source.Source
	judge   xact.Judge
	decoder *catalog.Decoder
	// undecoded is why the decoder knows only some of them, or nil.
	undecoded error

	databases map[uint32]*database
	shared    *database
	budget    *budget

	agenda *agenda
	pages  *overlay.Tracker
	// reached is how far the records and the ends of transactions have been taken in.
	reached walrecord.LSN
	// pending has the edits of the transactions that are open.
	pending map[uint32][]edit
	// events has what happened to whole tables, and alterations the other changes to schemas, in the order of the commits.
	events      []happening
	alterations []alteration
}

// follow reads, of all the WAL, only the records of the catalogs.
func (c *catalogs) follow() error {
	x := c.past.Index
	files := x.Files(0, walindex.Forever)
	c.agenda, c.pages = newAgenda(x, files, c.budget), c.past.NewTracker()
	c.database(0)
	for _, file := range files {
		c.database(file.Database)
	}
	err := x.Events(0, walindex.Forever, func(r *walrecord.Record) error {
		if r.Kind != walrecord.RelationMapUpdate && r.Kind != walrecord.DatabaseCopy {
			return nil
		}
		if err := c.catchUp(r.Start); err != nil {
			return err
		}
		if r.Kind == walrecord.DatabaseCopy {
			c.copyDatabase(r)
		} else if folder, data, err := r.RelationMap(); err == nil {
			c.readMap(c.database(folder.Database), data)
		}
		return nil
	})
	if err == nil {
		err = c.catchUp(walindex.Forever)
	}
	c.pages = nil
	return err
}

func (c *catalogs) catchUp(to walrecord.LSN) error {
	finder := c.past.Index.Finder()
	defer finder.Close()
	for at := c.agenda.next(to); at != 0; at = c.agenda.next(to) {
		isLate := at < c.reached
		c.settleUpTo(at)
		r, err := finder.At(at)
		if err != nil {
			return err
		}
		if err := c.take(r, isLate); err != nil {
			return err
		}
		if err := c.budget.settle(); err != nil {
			return err
		}
	}
	c.settleUpTo(to)
	return c.budget.settle()
}

func (c *catalogs) settleUpTo(to walrecord.LSN) {
	for end := range c.past.Index.Ends(c.reached, to) {
		if len(c.pending) == 0 {
			break
		}
		c.settle(&end.TransactionEnd, end.Start)
	}
	c.reached = max(c.reached, to)
}

// own records whose a file is.
func (c *catalogs) own(d *database, file, owner uint32) {
	isCatalog := slices.Contains(catalog.Decoded, owner)
	if owner < transam.FirstNormalObjectID && !isCatalog {
		owner = noise
	}
	known, found := d.owners[file]
	switch {
	case !found:
		c.budget.used += fileBytes
	case known != owner:
		owner = unknown
	}
	d.owners[file] = owner
	if isCatalog {
		c.agenda.add(d.oid, file)
	}
}

// learn takes from a row what holds whether or not it commits.
func (c *catalogs) learn(d *database, r *row) {
	if r.Catalog == catalog.PgClass && r.Tablespace == source.GlobalTablespace {
		d = c.shared
	}
	switch {
	case r.Catalog == catalog.PgInherits:
		if !slices.Contains(d.parents[r.OID], r.Of) {
			d.parents[r.OID] = append(d.parents[r.OID], r.Of)
			c.budget.used += 2 * fileBytes
		}
	case r.Catalog == catalog.PgIndex:
		if r.OID >= transam.FirstNormalObjectID && d.indexed[r.OID] == 0 {
			d.indexed[r.OID] = r.Of
			c.budget.used += fileBytes
		}
	case r.Catalog != catalog.PgClass || r.IsTemporary:
	case standsIn(r) != 0:
		// A stand-in for a mapped catalog has no file number in its row, but starts with its OID.
		c.own(d, cmp.Or(r.File, r.OID), r.Rewrites)
	case r.File != 0 && isTable(r):
		c.own(d, r.File, r.OID)
	case r.File != 0:
		c.own(d, r.File, noise)
	}
}

// pageAfter returns a page as a record leaves it, or later, or nil if it cannot be had.
func (c *catalogs) pageAfter(r *walrecord.Record, b *walrecord.Block) (*page.Page, error) {
	p, err := c.pages.PageFrom(b.File, b.Number, r.End)
	if overlay.IsOutOfReach(err) || sqlstate.Is(err, sqlstate.DataCorrupted) {
		return nil, nil
	}
	return p, err
}

// take reads a catalog's record. One that is late came before its file was known to be a catalog, and only its images count.
func (c *catalogs) take(r *walrecord.Record, isLate bool) error {
	// All of a record's pages are of one relation.
	file := r.Blocks[0].File
	d := c.database(file.Database)
	oid := d.owners[file.Number]
	for i := range r.Blocks {
		// Images are how a new database gets its catalogs, and may hold dead rows that are nowhere else.
		if b := &r.Blocks[i]; b.ApplyImage && b.Fork == walrecord.MainFork && isNaming(oid) {
			p, err := c.pageAfter(r, b)
			if err != nil {
				return err
			} else if p != nil {
				c.readPage(d, oid, p)
			}
		}
	}
	if isLate || !r.Kind.ChangesRows() || r.Kind == walrecord.HeapLock || r.Kind == walrecord.HeapLockUpdated {
		return nil
	}
	rows, err := r.RowChange()
	if err != nil {
		return c.past.Index.Log().Damage(r.Start, err)
	}
	return c.takeRows(d, oid, r, &rows)
}

func (c *catalogs) takeRows(d *database, oid uint32, r *walrecord.Record, rows *walrecord.RowChange) error {
	e := edit{database: d, at: r.Start, inserts: rows.Old == nil, updates: rows.Old != nil && rows.New != nil}
	if rows.Old != nil {
		p, err := c.pageAfter(r, rows.Old)
		if err != nil {
			return err
		}
		// A later version of the page must be shown to have that very row.
		if tuple := heappage.TupleAt(p, rows.OldLine); tuple != nil && tuple.Xmax() == rows.OldXmax {
			e.before = c.decoder.Object(oid, tuple)
		}
	}
	if rows.New == nil {
		c.note(r.XID, e)
		return nil
	}
	data := walrecord.Read(rows.New.Data)
	for i := range rows.Added {
		tuple, err := c.newTuple(r, rows, i, rows.NextRow(&data))
		if err != nil {
			return err
		}
		e.after = c.decoder.Object(oid, tuple)
		c.note(r.XID, e)
	}
	return nil
}

func (c *catalogs) newTuple(r *walrecord.Record, rows *walrecord.RowChange, i int, logged walrecord.NewRow) (heappage.Tuple, error) {
	if logged.Tail != nil && logged.Prefix+logged.Suffix == 0 {
		return append(make([]byte, heappage.InfomaskOffset), logged.Tail...), nil
	}
	p, err := c.pageAfter(r, rows.New)
	if tuple := heappage.TupleAt(p, rows.NewLine(i)); tuple != nil && tuple.Xmin() == r.XID {
		return tuple, nil
	}
	return nil, err
}

// note keeps an edit until its transaction ends, if that may be reported.
func (c *catalogs) note(xid uint32, e edit) {
	if e.before != nil {
		c.learn(e.database, e.before)
	}
	if e.before != nil && hasTimeline(e.before) {
		if t := e.timeline(objectOf(e.before)); len(t.versions) == 0 {
			t.offer(*e.before, replacedRow)
		}
	}
	if e.after != nil {
		c.learn(e.database, e.after)
	}
	now, earlier := cmp.Or(e.after, e.before), c.pending[xid]
	if now == nil || !hasTimeline(now) && kindOf(now) == "" && (!e.inserts || standsIn(now) < transam.FirstNormalObjectID) {
		return
	}
	// A large object has a row for each 2 kB.
	if now.Catalog == catalog.PgLargeObject && len(earlier) > 0 && *earlier[len(earlier)-1].row() == *now {
		return
	}
	c.pending[xid] = append(earlier, e)
	c.budget.used += editBytes
}

// row returns the latest version that is known.
func (e *edit) row() *row { return cmp.Or(e.after, e.before) }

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
	alterations := alterationsOf(edits, commit)
	c.alterations = append(c.alterations, alterations...)
	c.budget.used += len(events)*eventBytes + len(alterations)*alterationBytes
}

// committedAt returns those of some things, which are in the order of their commits, that one commit has.
func committedAt[T any](all []T, commit walrecord.LSN, commitOf func(T) walrecord.LSN) []T {
	from := func(at walrecord.LSN) int {
		i, _ := slices.BinarySearchFunc(all, at, func(one T, at walrecord.LSN) int { return cmp.Compare(commitOf(one), at) })
		return i
	}
	return all[from(commit):from(commit+1)]
}

func (c *catalogs) commitEdit(e edit, commit walrecord.LSN) (table, Event) {
	now := e.row()
	if standsIn(now) != 0 {
		e.filledAt[now.File] = commit
		return table{e.database, now.Rewrites}, Rewritten
	}
	if e.after == nil && e.updates || !hasTimeline(now) {
		return table{}, noEvent
	}
	t, next := e.timeline(objectOf(now)), dated{since: commit, row: *now, gone: e.after == nil}
	if n := len(t.versions); n == 0 || t.versions[n-1].row != next.row || next.gone {
		t.versions = append(t.versions, next)
		c.budget.used += versionBytes
	}
	subject := table{e.database, now.OID}
	switch {
	case now.Catalog == catalog.PgDatabase && next.gone:
		return table{database: c.database(now.OID)}, Dropped
	case !isTable(now):
	case e.inserts:
		return subject, Created
	case next.gone:
		return subject, Dropped
	case e.filledAt[now.File] == commit:
		// The table takes over its stand-in's file, and any later rows are news.
		e.filledAt[now.File] = e.at
	case e.before == nil || e.before.File == now.File:
	case e.before.Tablespace != now.Tablespace:
		return subject, Rewritten
	default:
		return subject, Truncated
	}
	return subject, noEvent
}

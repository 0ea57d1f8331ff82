package history

import (
	"maps"
	"slices"

	"github.com/pgsift/pgsift/internal/access/xact"
	"github.com/pgsift/pgsift/internal/format/heappage"
	"github.com/pgsift/pgsift/internal/format/page"
	"github.com/pgsift/pgsift/internal/format/relmap"
	"github.com/pgsift/pgsift/internal/format/walrecord"
	"github.com/pgsift/pgsift/internal/storage/source"
)

// The cluster's files may be older or newer than any part of the WAL, and torn.
// What cannot be read there is passed over: the WAL may have it, and at worst a
// file goes without a name.

// database returns what is known of a database, which at first is what its files say.
func (c *catalogs) database(oid uint32) *database {
	d := c.databases[oid]
	if d != nil {
		return d
	}
	d = newDatabase(oid, c.budget)
	c.databases[oid] = d
	places := []uint32{source.GlobalTablespace}
	if oid == 0 {
		c.shared = d
	} else {
		places = []uint32{source.DefaultTablespace}
		for _, entry := range c.shared.objects[object{pgDatabase, oid}].rows() {
			places = append(places, entry.tablespace)
		}
	}
	for _, tablespace := range places {
		folder := source.Locator{Tablespace: tablespace, Database: oid}
		if data, err := c.base.ReadFile(folder.Folder(c.release) + "/" + relmap.FileName); err == nil {
			d.folder = folder
			c.readMap(d, data)
			break
		}
	}
	// pg_class comes first, and says where the others are.
	for _, catalog := range followed {
		for _, file := range slices.Sorted(maps.Keys(d.owners)) {
			if d.owners[file] == catalog {
				c.readStored(d, file)
			}
		}
	}
	return d
}

func (c *catalogs) readMap(d *database, data []byte) {
	files, _ := relmap.Decode(data, c.release)
	for oid, file := range files {
		d.own(file, oid)
	}
}

// stored returns one of a database's files, or nil.
func (c *catalogs) stored(d *database, file uint32) *source.Relation {
	locator := d.folder
	locator.File = file
	if relation, err := c.base.Relation(locator); err == nil {
		return relation
	}
	return nil
}

// storedPage returns a page of one of a database's files, or nil.
func (c *catalogs) storedPage(d *database, id pageID) *page.Page {
	if relation := c.stored(d, id.file); relation != nil && id.block < relation.Blocks() {
		if p, err := relation.Page(id.block); err == nil {
			return p
		}
	}
	return nil
}

func (c *catalogs) readStored(d *database, file uint32) {
	relation := c.stored(d, file)
	for block := uint32(0); relation != nil && block < relation.Blocks(); block++ {
		if p, err := relation.Page(block); err == nil {
			c.readPage(d, d.owners[file], p)
		}
	}
}

func tupleAt(p *page.Page, line int) heappage.Tuple {
	if p == nil || line < 1 || line > p.Lines() || p.Line(line).State() != page.Normal {
		return nil
	}
	return p.Item(p.Line(line), heappage.MinTupleSize)
}

// readPage takes in every row on a catalog's page. A dead one may be all that is left of a dropped table.
func (c *catalogs) readPage(d *database, catalog uint32, p *page.Page) {
	for line := 1; line <= p.Lines(); line++ {
		tuple := tupleAt(p, line)
		r := c.decode(catalog, tuple)
		if r == nil || !c.learn(d, r) {
			continue
		}
		t := d.timeline(r.object)
		if fate, err := c.judge.Fate(tuple); err == nil && fate == xact.Live {
			t.offer(*r, liveRow)
			t.liveFile = r.file
		} else {
			t.offer(*r, deadRow)
		}
	}
}

// copyDatabase gives a database that was made by copying files what its template has at that moment.
func (c *catalogs) copyDatabase(r *walrecord.Record) {
	created, from, err := r.DatabaseCreation()
	if err != nil || created.Database == from.Database {
		return
	}
	d, template := c.database(created.Database), c.database(from.Database)
	for file, owner := range template.owners {
		d.own(file, owner)
	}
	for o, t := range template.objects {
		d.timeline(o).offer(t.at(r.Start), liveRow)
	}
	for child, parents := range template.parents {
		d.parents[child] = slices.Concat(d.parents[child], parents)
	}
	if d.folder.Database == 0 {
		d.folder = template.folder
	}
	for id, p := range template.pages {
		if p != nil {
			p = new(*p)
		}
		d.keepPage(id, p)
	}
}

package history

import (
	"cmp"
	"maps"
	"slices"

	"github.com/pgsift/pgsift/internal/access/heap"
	"github.com/pgsift/pgsift/internal/access/xact"
	"github.com/pgsift/pgsift/internal/catalog"
	"github.com/pgsift/pgsift/internal/format/heappage"
	"github.com/pgsift/pgsift/internal/format/page"
	"github.com/pgsift/pgsift/internal/format/relmap"
	"github.com/pgsift/pgsift/internal/format/walrecord"
	"github.com/pgsift/pgsift/internal/storage/source"
)

// The cluster's files may be older or newer than any part of the WAL, and damaged.
// What cannot be read there is passed over: the WAL may have it, and at worst a
// file goes without a name.

// openBase returns the files at their first consistent moment or, if the WAL does not lead there, as they lie.
func (c *catalogs) openBase() (release func() error, err error) {
	c.base, err = c.past.At(c.past.Consistent)
	if err == nil {
		return c.base.Close, nil
	}
	c.base, err = source.Unreplayed(c.past.Index.Log().Files())
	return func() error { return nil }, err
}

// openDecoder leaves in undecoded why some catalogs cannot be read.
func (c *catalogs) openDecoder() error {
	commits, err := xact.OpenLog(c.base)
	if err != nil {
		return err
	}
	c.judge = commits.NewJudge()
	var databases []*catalog.Database
	cluster, unopened := catalog.Open(c.base, c.budget.pool)
	if unopened == nil {
		cluster.Salvage(new(heap.Losses))
		databases = cluster.Databases()
	}
	c.decoder, err = catalog.NewDecoder(c.past.Control().Release, databases)
	c.undecoded = cmp.Or(unopened, err)
	return nil
}

// database returns what is known of a database, which at first is what its files say.
func (c *catalogs) database(oid uint32) *database {
	d := c.databases[oid]
	if d != nil {
		return d
	}
	d = newDatabase(oid, c.budget)
	c.databases[oid] = d
	for _, oid := range catalog.Decoded {
		c.own(d, oid, oid)
	}
	places := []uint32{source.GlobalTablespace}
	if oid == 0 {
		c.shared = d
	} else {
		places = []uint32{source.DefaultTablespace}
		for _, entry := range c.shared.objects[object{catalog.PgDatabase, oid}].rows() {
			places = append(places, entry.Tablespace)
		}
	}
	for _, tablespace := range places {
		folder := source.Locator{Tablespace: tablespace, Database: oid}
		if data, err := c.base.ReadFile(folder.Folder(c.past.Control().Release) + "/" + relmap.FileName); err == nil {
			c.readMap(d, data)
			c.readStored(d, folder)
			break
		}
	}
	return d
}

func (c *catalogs) readMap(d *database, data []byte) {
	files, _ := relmap.Decode(data, c.past.Control().Release)
	for oid, file := range files {
		c.own(d, file, oid)
	}
}

func (c *catalogs) readStored(d *database, at source.Locator) {
	for _, oid := range catalog.Decoded {
		if !isNaming(oid) {
			continue
		}
		for _, at.File = range slices.Sorted(maps.Keys(d.owners)) {
			if d.owners[at.File] == oid {
				c.readFile(d, at)
			}
		}
	}
}

func (c *catalogs) readFile(d *database, at source.Locator) {
	relation, err := c.base.Remains(at)
	for block := uint32(0); err == nil && block < relation.Blocks(); block++ {
		if p, err := relation.Page(block); err == nil {
			c.readPage(d, d.owners[at.File], p)
		}
	}
}

// readPage takes in every row on a catalog's page. A dead one may be all that is left of a dropped table.
func (c *catalogs) readPage(d *database, oid uint32, p *page.Page) {
	for line := 1; line <= p.Lines(); line++ {
		tuple := heappage.TupleAt(p, line)
		r := c.decoder.Object(oid, tuple)
		if r == nil {
			continue
		}
		c.learn(d, r)
		if !hasTimeline(r) {
			continue
		}
		t := d.timeline(objectOf(r))
		if fate, err := c.judge.Fate(tuple); err == nil && fate == xact.Live {
			t.offer(*r, liveRow)
			t.liveFile = r.File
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
		c.own(d, file, owner)
	}
	for o, t := range template.objects {
		d.timeline(o).offer(t.at(r.Start), liveRow)
	}
	for child, parents := range template.parents {
		d.parents[child] = slices.Concat(d.parents[child], parents)
	}
	maps.Copy(d.indexed, template.indexed)
	c.budget.used += (len(template.parents) + len(template.indexed)) * fileBytes
}

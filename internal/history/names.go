package history

import (
	"cmp"
	"slices"
	"strconv"

	"github.com/pgsift/pgsift/internal/format/page"
	"github.com/pgsift/pgsift/internal/format/walrecord"
	"github.com/pgsift/pgsift/internal/storage/source"
	"github.com/pgsift/pgsift/internal/value/encoding"
)

// What may own a file, besides a user's table or a catalog that is followed.
const (
	// unknown is for a file that no catalog row names, or that two tables have had.
	unknown = 0
	// noise is for indexes, sequences, TOAST tables and the other catalogs.
	noise = 1
)

// object is a row of pg_class, pg_namespace or pg_database.
type object struct{ catalog, oid uint32 }

// dated is a row from a commit on. A row that is gone keeps its last contents.
type dated struct {
	since walrecord.LSN
	row
	gone bool
}

// timeline is what an object has been.
type timeline struct {
	// earlier is the object before the WAL first changes it, as well as that is known.
	earlier  row
	evidence evidence
	// liveFile is its file in the cluster's files, if it is live there.
	liveFile uint32
	versions []dated
}

// evidence ranks the sources of a timeline's earlier row.
type evidence uint8

const (
	noEvidence evidence = iota
	deadRow
	liveRow
	// replacedRow was the one that a record in the WAL updated or deleted.
	replacedRow
)

func (t *timeline) offer(r row, e evidence) {
	if e > t.evidence {
		t.earlier, t.evidence = r, e
	}
}

// at returns the object as a commit left it.
func (t *timeline) at(commit walrecord.LSN) row {
	if t == nil {
		return row{}
	}
	after, _ := slices.BinarySearchFunc(t.versions, commit+1, func(v dated, at walrecord.LSN) int { return cmp.Compare(v.since, at) })
	switch {
	case after > 0:
		return t.versions[after-1].row
	case t.evidence == noEvidence && len(t.versions) > 0:
		return t.versions[0].row
	}
	return t.earlier
}

// outlives reports whether a table is known to exist after the commit that removed one of its files.
func (t *timeline) outlives(file uint32, commit walrecord.LSN) bool {
	if t == nil {
		return false
	}
	n := len(t.versions)
	return n > 0 && t.versions[n-1].since >= commit || t.liveFile != 0 && t.liveFile != file
}

// rows returns all that the object has been.
func (t *timeline) rows() []row {
	if t == nil {
		return nil
	}
	all := []row{t.earlier}
	for _, v := range t.versions {
		all = append(all, v.row)
	}
	return all
}

type pageID struct{ file, block uint32 }

// database is what is known of one database's catalogs, or of the shared ones.
type database struct {
	oid    uint32
	budget *budget
	// folder is where the cluster's files have its catalogs, or those of the template that it was copied from.
	folder source.Locator
	// owners has the OID of each file's table, by the file's number, or noise, or unknown.
	owners  map[uint32]uint32
	objects map[object]*timeline
	// parents has the tables that each has ever inherited from or been a partition of.
	parents map[uint32][]uint32
	// filledAt has, for the new file of a table that was rewritten, when the old rows had all been copied.
	filledAt map[uint32]walrecord.LSN
	// pages has the catalogs' pages as of the record being read. One that cannot be had is nil.
	pages map[pageID]*page.Page
}

func newDatabase(oid uint32, b *budget) *database {
	b.used += databaseBytes
	d := &database{
		oid: oid, budget: b, owners: map[uint32]uint32{}, objects: map[object]*timeline{}, parents: map[uint32][]uint32{},
		filledAt: map[uint32]walrecord.LSN{}, pages: map[pageID]*page.Page{},
	}
	for _, catalog := range followed {
		d.owners[catalog] = catalog
	}
	return d
}

func (d *database) timeline(o object) *timeline {
	t := d.objects[o]
	if t == nil {
		t = new(timeline)
		d.objects[o] = t
		d.budget.used += timelineBytes
	}
	return t
}

func (d *database) timelineOf(oid uint32) *timeline { return d.objects[object{pgClass, oid}] }

// own records whose a file is.
func (d *database) own(file, owner uint32) {
	if owner < firstUserOID && !slices.Contains(followed, owner) {
		owner = noise
	}
	known, found := d.owners[file]
	if !found {
		d.budget.used += fileBytes
	} else if known != owner {
		owner = unknown
	}
	d.owners[file] = owner
}

func (d *database) keepPage(id pageID, p *page.Page) {
	if _, found := d.pages[id]; !found {
		d.budget.used += page.Size
	}
	d.pages[id] = p
}

func (d *database) forgetPages() {
	d.budget.used -= len(d.pages) * page.Size
	d.pages = map[pageID]*page.Page{}
}

func (d *database) ownerOf(file uint32) uint32 {
	owner, found := d.owners[file]
	if !found && file < firstUserOID {
		return noise
	}
	return owner
}

// namer spells the names in a database as they were after a commit.
type namer struct {
	*database
	commit walrecord.LSN
	name   string
	codec  *encoding.Encoding
}

func (c *catalogs) namer(d *database, commit walrecord.LSN) namer {
	entry := c.shared.objects[object{pgDatabase, d.oid}].at(commit)
	n := namer{database: d, commit: commit}
	if entry.name != "" {
		n.codec, _ = encoding.ByNumber(int(entry.encoding)) // One that is not known is shown as UTF-8.
	}
	n.name = n.spell(entry.name, d.oid)
	return n
}

// spell falls back on the OID.
func (n namer) spell(name string, oid uint32) string {
	if name == "" {
		return strconv.FormatUint(uint64(oid), 10)
	}
	return n.codec.Display(name)
}

func (n namer) schemaOf(table row) string {
	return n.spell(n.objects[object{pgNamespace, table.schema}].at(n.commit).name, table.schema)
}

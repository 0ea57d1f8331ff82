package history

import (
	"cmp"
	"slices"
	"strconv"

	"github.com/pgsift/pgsift/internal/catalog"
	"github.com/pgsift/pgsift/internal/format/transam"
	"github.com/pgsift/pgsift/internal/format/walrecord"
	"github.com/pgsift/pgsift/internal/value/encoding"
)

// What may own a file, besides a user's table or a catalog that is followed.
const (
	// unknown is for a file that no catalog row names, or that two tables have had.
	unknown = 0
	// noise is for indexes, sequences, TOAST tables and the other catalogs.
	noise = 1
)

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

// database is what is known of one database's catalogs, or of the shared ones.
type database struct {
	oid    uint32
	budget *budget
	// owners has the OID of each file's table, by the file's number, or noise, or unknown.
	owners  map[uint32]uint32
	objects map[object]*timeline
	// parents has the tables that each has ever inherited from or been a partition of.
	parents map[uint32][]uint32
	// filledAt has, for the new file of a table that was rewritten, when the old rows had all been copied.
	filledAt map[uint32]walrecord.LSN
	// indexed has each index's table.
	indexed map[uint32]uint32
}

func newDatabase(oid uint32, b *budget) *database {
	b.used += databaseBytes
	return &database{
		oid: oid, budget: b, owners: map[uint32]uint32{}, objects: map[object]*timeline{}, parents: map[uint32][]uint32{},
		filledAt: map[uint32]walrecord.LSN{}, indexed: map[uint32]uint32{},
	}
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

func (d *database) timelineOf(oid uint32) *timeline { return d.objects[object{catalog.PgClass, oid}] }

func (d *database) ownerOf(file uint32) uint32 {
	owner, found := d.owners[file]
	if !found && file < transam.FirstNormalObjectID {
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
	entry := c.shared.objects[object{catalog.PgDatabase, d.oid}].at(commit)
	n := namer{database: d, commit: commit}
	if entry.Name != "" {
		n.codec, _ = encoding.ByNumber(int(entry.Encoding)) // One that is not known is shown as UTF-8.
	}
	n.name = n.spell(entry.Name, d.oid)
	return n
}

// spell falls back on the OID.
func (n namer) spell(name string, oid uint32) string {
	if name == "" {
		return strconv.FormatUint(uint64(oid), 10)
	}
	return n.codec.Display(name)
}

func (n namer) schemaName(oid uint32) string {
	return n.spell(n.objects[object{catalog.PgNamespace, oid}].at(n.commit).Name, oid)
}

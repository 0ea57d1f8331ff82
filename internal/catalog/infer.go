package catalog

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"maps"
	"slices"
	"strconv"

	"github.com/pgsift/pgsift/internal/format/attr"
	"github.com/pgsift/pgsift/internal/format/btreepage"
	"github.com/pgsift/pgsift/internal/format/heappage"
	"github.com/pgsift/pgsift/internal/format/indextuple"
	"github.com/pgsift/pgsift/internal/storage/source"
	"github.com/pgsift/pgsift/internal/value/collation"
	"github.com/pgsift/pgsift/internal/value/encoding"
	"github.com/pgsift/pgsift/internal/value/types"
	"github.com/pgsift/pgsift/tid"
)

// firstNames has, for each mapped catalog that is read, a name in one of its rows.
var firstNames = map[types.OID]string{
	pgClass: "pg_attribute", pgAttribute: "attrelid", pgType: "int2vector", pgProc: "boolin", pgDatabase: "template1", pgAuthID: "pg_monitor",
}

// inferFile returns the file of a mapped catalog without the map. That is named by the OID unless the catalog has been rewritten.
func (r *Relation) inferFile(folder source.Locator) uint32 {
	file, _ := r.db.inferred.get(r.OID, func() (uint32, error) { // It does not fail.
		src := r.db.cluster.Source
		folder.File = uint32(r.OID)
		if size, _ := src.RelationSize(folder); size > 0 || firstNames[r.OID] == "" {
			return folder.File, nil
		}
		for _, number := range slices.Backward(source.Numbered(src, folder.Folder(src.Control().Release))) {
			candidate := folder
			candidate.File = number
			if pages, err := src.Relation(candidate); err == nil && !IsBuiltin(types.OID(number)) && r.mayLieIn(pages) {
				return number, nil
			}
		}
		return folder.File, nil
	})
	return file
}

// mayLieIn reports whether some pages have rows of the catalog's width, one of which has its first name after the OID.
func (r *Relation) mayLieIn(pages *source.Relation) bool {
	// A release's columns of pg_database leave out the privileges.
	const oidSize, unlisted = 4, 1
	name := []byte(firstNames[r.OID] + "\x00")
	for block := range pages.Blocks() {
		p, err := pages.Page(block)
		if err != nil || len(p.Special()) > 0 && !p.IsNew() {
			return false
		}
		for n := 1; n <= p.Lines(); n++ {
			t := heappage.TupleAt(p, n)
			if t == nil {
				continue
			}
			if t.Attributes() < r.attributeCount || t.Attributes() > r.attributeCount+unlisted || t.DataOffset()+oidSize > len(t) {
				return false
			}
			if values := t[t.DataOffset():]; bytes.HasPrefix(values[oidSize:], name) || t.OID() != nil && bytes.HasPrefix(values, name) {
				return true
			}
		}
	}
	return false
}

// inferDatabases adds one for each folder that a damaged pg_database does not account for.
func (c *Cluster) inferDatabases(damage error) error {
	release, names := c.Source.Control().Release, c.indexedDatabaseNames()
	for _, folder := range source.DatabaseFolders(c.Source, release) {
		oid := types.OID(folder.Database)
		d := &Database{OID: oid, cluster: c, tablespace: folder.Tablespace, encoding: utf8Number}
		isKnown := slices.ContainsFunc(c.databases, func(known *Database) bool { return known.OID == oid })
		// A folder in a further tablespace has no catalogs.
		if isKnown || folder.Tablespace != source.DefaultTablespace && !c.hasCatalogs(folder) {
			continue
		}
		d.Name = cmp.Or(names[oid], fixedDatabaseNames[oid], strconv.FormatUint(uint64(oid), 10))
		d.IsTemplate = d.Name == "template0" || d.Name == "template1"
		d.Locale = collation.Spec{OID: uint32(DefaultCollation), Name: "default", Provider: collation.Libc, Collate: "C", Ctype: "C", Deterministic: true, Encoding: encoding.UTF8}
		c.databases = append(c.databases, d)
		c.reading.Losses.Add(source.Assuming(damage, "assumed that %q is database %q, in UTF8 and the C locale", c.Source.Path(folder.Folder(release)), d.Name))
	}
	if len(c.databases) == 0 {
		return damage
	}
	return nil
}

// utf8Number is PG_UTF8.
const utf8Number = 6

var fixedDatabaseNames = map[types.OID]string{1: "template1", 4: "template0", 5: defaultDatabase}

func (c *Cluster) hasCatalogs(folder source.Locator) bool {
	_, err := c.Source.Size(folder.Folder(c.Source.Control().Release) + "/PG_VERSION")
	return err == nil
}

// indexedDatabaseNames joins pg_database's two indexes, by the rows that they lead to. Of a database that was renamed it takes the last row's name.
func (c *Cluster) indexedDatabaseNames() map[types.OID]string {
	const byName, byOID, oidSize = 2671, 2672, 4
	oids, names := c.keysByRow(byOID, attr.Layout{Length: oidSize, Align: oidSize}), c.keysByRow(byName, attr.Layout{Length: attr.CString, Align: 1})
	found := map[types.OID]string{}
	for _, at := range slices.Sorted(maps.Keys(oids)) {
		if names[at] != nil {
			found[types.OID(binary.LittleEndian.Uint32(oids[at]))] = string(names[at])
		}
	}
	return found
}

// keysByRow returns what can be read of a shared catalog's index on one column.
func (c *Cluster) keysByRow(index types.OID, layout attr.Layout) map[tid.TID][]byte {
	keys := map[tid.TID][]byte{}
	pages, err := (&Relation{OID: index, Kind: OrdinaryIndex, db: &Database{cluster: c}, shared: true}).fork(source.MainFork)
	for block := uint32(1); err == nil && block < pages.Blocks(); block++ {
		var leaf btreepage.Node
		if p, err := pages.Page(block); err != nil || leaf.Decode(p) != nil || leaf.Level != 0 {
			continue
		}
		for line := leaf.First; line <= leaf.Last; line++ {
			t, err := indextuple.At(leaf.Page, line)
			if err != nil {
				continue
			}
			values := t.Values()
			if key, _ := values.Next(layout); key != nil { // A key that is damaged is nil too.
				keys[t.TID()] = key
			}
		}
	}
	return keys
}

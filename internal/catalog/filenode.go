package catalog

import (
	"cmp"
	"encoding/binary"
	"slices"

	"github.com/pgsift/pgsift/internal/access/btree"
	"github.com/pgsift/pgsift/internal/access/heap"
	"github.com/pgsift/pgsift/internal/access/toast"
	"github.com/pgsift/pgsift/internal/base/lasting"
	"github.com/pgsift/pgsift/internal/format/catalogrow"
	"github.com/pgsift/pgsift/internal/format/heappage"
	"github.com/pgsift/pgsift/internal/format/version"
	"github.com/pgsift/pgsift/internal/storage/source"
	"github.com/pgsift/pgsift/internal/value/types"
)

// The WAL names files, not tables. What follows ties the two together, and says which
// writes to the catalogs can change the way that a table's rows read.

// DatabaseNumbered returns the database with an OID, or nil.
func (c *Cluster) DatabaseNumbered(oid types.OID) (*Database, error) {
	i := slices.IndexFunc(c.databases, func(d *Database) bool { return d.OID == oid })
	if i < 0 {
		return nil, nil
	}
	return c.databases[i], c.databases[i].checkReadable()
}

// RelationInFile returns the relation that is stored in one of the database's files, or in a shared one, or nil.
func (d *Database) RelationInFile(tablespace, number uint32) (found *Relation, _ error) {
	consider := func(r *row) error {
		relation, err := d.relationIn(r)
		if err != nil || !relation.HasStorage() {
			return err
		}
		// The stand-in of a mapped catalog is in no map that is ever written. Its file has its OID for a number.
		if relation.file == 0 && !IsBuiltin(relation.OID) {
			if uint32(relation.OID) == number {
				found = relation
			}
			return nil
		}
		at, err := relation.locator()
		if at.Tablespace == tablespace && at.File == number {
			found = relation
		}
		return err
	}
	err := d.eachWith(pgClass, "relfilenode", types.OID(number), consider)
	if found == nil && err == nil {
		// A relation map has the files of the others.
		err = d.eachWith(pgClass, "relfilenode", 0, consider)
	}
	return found, err
}

// Locator returns where the main fork of a relation that has storage is.
func (r *Relation) Locator() (source.Locator, error) { return r.locator() }

// ClassRow is what a version of a row of pg_class says of its relation's storage.
type ClassRow struct {
	OID              types.OID
	File, Tablespace uint32
	// Rewrites is the table for which this one stands in while that is rewritten, or 0.
	Rewrites types.OID
}

// ClassDecoder reads tuples of pg_class that lie in no page.
type ClassDecoder struct{ layout *catalogrow.Layout }

// NewClassDecoder returns the ClassDecoder of a release.
func NewClassDecoder(release *version.Release) ClassDecoder {
	return ClassDecoder{catalogrow.NewLayout(release.Class)}
}

// Decode reads one tuple.
func (d ClassDecoder) Decode(tuple heappage.Tuple) (ClassRow, error) {
	var r row
	r.Open(d.layout, tuple)
	return ClassRow{r.oid("oid"), r.Uint32("relfilenode"), r.Uint32("reltablespace"), r.oid("relrewrite")}, r.Err()
}

// IsStandIn reports whether the relation only takes another's rows while that is rewritten.
func (r *Relation) IsStandIn() (bool, error) {
	class, err := NewClassDecoder(r.db.cluster.Source.Control().Release).Decode(r.entry.tuple)
	return class.Rewrites != 0, err
}

// ToastOwner returns the table whose values a TOAST table holds, or nil.
func (r *Relation) ToastOwner() (owner *Relation, _ error) {
	err := r.db.eachWith(pgClass, "reltoastrelid", r.OID, func(class *row) (err error) {
		owner, err = r.db.relationIn(class)
		return err
	})
	return owner, err
}

// Lineage returns the table, and then all that it inherits from or is a partition of, at any depth.
func (r *Relation) Lineage() ([]*Relation, error) {
	lineage := []*Relation{r}
	for i := 0; i < len(lineage); i++ {
		err := r.db.eachWith(pgInherits, "inhrelid", lineage[i].OID, func(link *row) error {
			parent, err := r.db.existingRelation(link.oid("inhparent"))
			if err == nil && !slices.Contains(lineage, parent) {
				lineage = append(lineage, parent)
			}
			return err
		})
		if err != nil {
			return nil, err
		}
	}
	return lineage, nil
}

// ToastIn returns the table's TOAST table as another moment of the cluster has it, in the same files.
func (r *Relation) ToastIn(src source.Source) (*toast.Table, error) {
	relation, err := r.Toast()
	if relation == nil {
		return nil, cmp.Or(err, r.db.lacks(pgClass, r.toastOID))
	}
	pages, err := relation.pagesIn(src)
	if err != nil {
		return nil, err
	}
	var tree lasting.Value[*btree.Index]
	openIndex := func() (*btree.Index, error) {
		index, err := relation.validChunkIndex()
		if err != nil {
			return nil, err
		}
		own, err := index.BTree()
		if err != nil {
			return nil, err
		}
		indexPages, err := index.pagesIn(src)
		return &btree.Index{Pages: indexPages, Columns: own.Columns, Ordered: own.Ordered}, err
	}
	return &toast.Table{OID: relation.OID, Pages: pages, Index: func() (*btree.Index, error) { return tree.Get(openIndex) }}, nil
}

func (r *Relation) pagesIn(src source.Source) (*source.Relation, error) {
	at, err := r.locator()
	if err != nil {
		return nil, err
	}
	pages, err := src.Relation(at)
	if err == nil {
		return pages, nil
	}
	// Each chunk proves itself, so any part of the files is of use.
	if pages, failure := src.Remains(at); failure == nil {
		return pages, nil
	}
	return nil, r.named(err)
}

// ClassCatalog is pg_class.
const ClassCatalog types.OID = pgClass

// DefinesTables reports whether a catalog has a say in a table's names, files, columns or types.
// Until it is rewritten, such a catalog's file has its OID for a number.
func DefinesTables(catalog types.OID) bool {
	switch catalog {
	case pgClass, pgAttribute, pgType, pgEnum, pgNamespace, pgInherits, pgDatabase:
		return true
	}
	return false
}

// SubjectOf returns the object that a tuple of a catalog which DefinesTables is about, or 0 if it is too short to say.
func SubjectOf(catalog types.OID, tuple heappage.Tuple) types.OID {
	at := tuple.DataOffset()
	if catalog == pgEnum {
		at += 4 // enumtypid follows the label's own OID.
	}
	if at+4 > len(tuple) {
		return 0
	}
	return types.OID(binary.LittleEndian.Uint32(tuple[at:]))
}

// Subjects returns, sorted, each SubjectOf whose rows have a say in how the table's own read.
func (r *Relation) Subjects() ([]types.OID, error) {
	lineage, err := r.Lineage()
	if err != nil {
		return nil, err
	}
	subjects := []types.OID{r.db.OID}
	for _, table := range lineage {
		subjects = append(subjects, table.OID, table.SchemaOID)
	}
	reader := Reader{DB: r.db}
	if r.toastOID != 0 {
		subjects = append(subjects, r.toastOID)
		for _, index := range reader.With("pg_index", "indrelid", r.toastOID) {
			subjects = append(subjects, index.OID("indexrelid"))
		}
	}
	columns, err := r.Columns()
	if err != nil {
		return nil, err
	}
	for _, c := range columns {
		if c.Type == nil {
			continue
		}
		for part := range c.Type.Parts() {
			if base := part.Base(); base.Kind == types.Composite {
				subjects = append(subjects, reader.Get("pg_type", base.OID).OID("typrelid"))
			}
			subjects = append(subjects, part.OID, part.Base().OID)
		}
	}
	slices.Sort(subjects)
	return slices.Compact(subjects), reader.Err()
}

// DetachedHeap is Heap for tuples that come from the WAL. It has no pages, and needs none of the table's files.
func (r *Relation) DetachedHeap() (*heap.Table, error) { return r.heapOn(r.noPages) }

// noPages returns an empty fork that still names the relation's file in messages.
func (r *Relation) noPages() (*source.Relation, error) {
	at, err := r.locator()
	if err != nil {
		return nil, err
	}
	src := r.db.cluster.Source
	pages, err := source.Segments{{Name: at.SegmentName(src.Control().Release, 0)}}.Open(src, source.Rules{})
	if err == nil {
		pages.SetOwner(r.describe)
	}
	return pages, err
}

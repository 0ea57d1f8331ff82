package catalog

import (
	"cmp"

	"github.com/pgsift/pgsift/internal/access/heap"
	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/format/page"
	"github.com/pgsift/pgsift/internal/storage/source"
)

const heapMethod = 2

// locator returns where the relation's files are. A file number of 0 means that a relation map has it.
func (r *Relation) locator() (source.Locator, error) {
	d := r.db
	at := source.Locator{Tablespace: cmp.Or(r.tablespace, d.tablespace), Database: uint32(d.OID), File: r.file}
	files := d.cluster.sharedFiles
	if r.shared {
		at.Tablespace, at.Database = source.GlobalTablespace, 0
	} else if at.File == 0 {
		var err error
		files, err = d.files.Get(func() (map[uint32]uint32, error) {
			return d.cluster.readRelationMap(source.Locator{Tablespace: d.tablespace, Database: uint32(d.OID)})
		})
		if err != nil {
			return at, err
		}
	}
	if at.File == 0 && files == nil {
		at.File = r.inferFile(at)
	}
	at.File = cmp.Or(at.File, files[uint32(r.OID)])
	if at.File == 0 {
		return at, sqlstate.Corrupt("neither pg_class nor a relation map gives the file of relation %d", r.OID).WithHint(source.RestoreHint)
	}
	return at, nil
}

func (r *Relation) fork(fork source.Fork) (*source.Relation, error) {
	at, err := r.locator()
	if err != nil {
		return nil, err
	}
	at.Fork = fork
	return r.db.cluster.Source.Relation(at)
}

// open returns the pages of the main fork, whose errors name the relation.
func (r *Relation) open() (*source.Relation, error) {
	pages, err := r.fork(source.MainFork)
	if err != nil {
		return nil, r.named(err)
	}
	pages.SetOwner(r.describe)
	return pages, nil
}

// describe names the relation in a message. It reads no catalog for one of the
// system's own, since that may be the very catalog that is being read.
func (r *Relation) describe() string {
	if IsBuiltin(r.OID) {
		return "the system catalog " + r.Name
	}
	var owner *Relation
	if r.Kind == ToastTable {
		owner, _ = r.ToastOwner() // Without it the TOAST table goes by its own name.
	}
	if owner != nil {
		return "the TOAST table of " + owner.QualifiedName()
	}
	return r.Kind.String() + " " + r.QualifiedName()
}

// HasStorage reports whether the relation has files that pgsift may read.
func (r *Relation) HasStorage() bool {
	switch r.Kind {
	case OrdinaryTable, MaterializedView, Sequence, ToastTable, OrdinaryIndex:
		return !r.IsTemporary
	default:
		return false
	}
}

// Size returns the bytes in the relation's main fork, without its TOAST table or indexes.
func (r *Relation) Size() (int64, error) {
	if !r.HasStorage() {
		return 0, nil
	}
	if r.lone != nil {
		return int64(r.lone.pages.Blocks()) * page.Size, nil
	}
	at, err := r.locator()
	if err != nil {
		return 0, err
	}
	size, err := r.db.cluster.Source.RelationSize(at)
	return size, r.named(err)
}

// Toast returns the relation's TOAST table, or nil.
func (r *Relation) Toast() (*Relation, error) {
	if r.toastOID == 0 {
		return nil, nil
	}
	return r.db.existingRelation(r.toastOID)
}

// CheckScannable says why a relation cannot be read in FROM, if it cannot.
func (r *Relation) CheckScannable() error {
	switch {
	case r.Kind == View:
		return sqlstate.Unsupported("reading the view %q", r.Name).WithHint("Query the tables that it is made from.")
	case r.Kind == ForeignTable:
		return sqlstate.Unsupported("reading the foreign table %q", r.Name).WithHint("Its rows are not in this cluster.")
	case r.IsTemporary:
		return sqlstate.Unsupported("reading the temporary table %q", r.Name)
	case r.Kind == PartitionedTable:
		return nil
	case !r.HasStorage() || r.Kind == OrdinaryIndex:
		return sqlstate.Errorf(sqlstate.WrongObjectType, "cannot open relation %q", r.Name).WithDetail("Its kind is %s.", r.Kind)
	case !r.populated:
		return sqlstate.Errorf(sqlstate.ObjectNotInPrerequisiteState, "materialized view %q has not been populated", r.Name).
			WithHint("Query the tables that it is made from.")
	}
	return nil
}

// Heap returns the descriptor of a relation that has rows of its own.
func (r *Relation) Heap() (*heap.Table, error) {
	return r.heap.Get(func() (*heap.Table, error) {
		if r.lone != nil {
			return r.heapOn(func() (*source.Relation, error) { return r.lone.pages, nil })
		}
		table, err := r.heapOn(r.openHeap)
		if err == nil {
			r.addWitnesses(table)
		}
		return table, err
	})
}

// addWitnesses gives a table what its CheckZeros goes by.
func (r *Relation) addWitnesses(table *heap.Table) {
	table.VisibilityMap, _ = r.fork(source.VisibilityFork) // Most small tables have none.
	table.IsIndexed = r.indexedBlocks(table.Pages)
}

// SalvagedHeap is Heap for a scan that skips damage. If files are missing or
// cut short, it tells losses so and returns what is left of them.
func (r *Relation) SalvagedHeap(losses *heap.Losses) (*heap.Table, error) {
	table, err := r.Heap()
	if !source.IsDamage(err) {
		return table, err
	}
	return r.heapOn(func() (*source.Relation, error) { return r.salvage(losses, err) })
}

func (r *Relation) heapOn(open func() (*source.Relation, error)) (*heap.Table, error) {
	if err := r.CheckScannable(); err != nil {
		return nil, err
	}
	columns, err := r.Columns()
	if err != nil {
		return nil, err
	}
	table := &heap.Table{OID: r.OID, Toast: r.lazyToast()}
	for _, c := range columns {
		missing, err := c.missingValue()
		if err != nil {
			return nil, r.db.lacks(pgAttribute, r.OID)
		}
		table.Columns = append(table.Columns, heap.Column{Layout: c.Layout, Name: c.Name, Type: c.Type, Missing: missing})
	}
	table.Pages, err = open()
	return table, err
}

// named adds the relation's name to an error about its files.
func (r *Relation) named(err error) error {
	if err == nil {
		return nil
	}
	return source.Owned(err, r.describe())
}

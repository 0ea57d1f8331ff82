package changes

import (
	"maps"
	"slices"

	"github.com/pgsift/pgsift/internal/catalog"
	"github.com/pgsift/pgsift/internal/format/heappage"
	"github.com/pgsift/pgsift/internal/format/walrecord"
	"github.com/pgsift/pgsift/internal/value/types"
)

// anySubject stands for that of a catalog's row which is beyond reach.
const anySubject types.OID = 0

// definitions is what a transaction has done to the catalogs so far.
type definitions struct {
	// subjects has the objects that the rows were about. OIDs are unique enough across catalogs and
	// databases: a clash only costs a second reading.
	subjects map[types.OID]struct{}
	// relations has those of them whose rows in pg_class it wrote, in database.
	relations map[types.OID]*storageChanges
	database  types.OID
	// files has the catalogs' files, but only if the transaction was named.
	files map[walrecord.File]struct{}

	// owners and catalogs, which may be nil, are what the transaction sees.
	owners   map[walrecord.File]*owner
	catalogs *catalog.Cluster
}

// storageChanges counts the times that a relation got a new file, and those of them that kept its rows.
type storageChanges struct{ newFiles, copies int }

func (t *transaction) definitions() *definitions {
	if t.ddl == nil {
		t.ddl = &definitions{
			subjects: map[types.OID]struct{}{}, relations: map[types.OID]*storageChanges{},
			files: map[walrecord.File]struct{}{}, owners: map[walrecord.File]*owner{},
		}
	}
	return t.ddl
}

func (d *definitions) concerns(o *owner) bool {
	if _, isVague := d.subjects[anySubject]; isVague || o.subjects == nil {
		return len(d.subjects) > 0 && o.dependsOn(anySubject)
	}
	return slices.ContainsFunc(o.subjects, func(subject types.OID) bool {
		_, found := d.subjects[subject]
		return found
	})
}

func (d *definitions) storageOf(relation types.OID) *storageChanges {
	if d.relations[relation] == nil {
		d.relations[relation] = new(storageChanges)
	}
	return d.relations[relation]
}

// catalogRow takes in a write to a catalog that defines tables.
func (p *pass) catalogRow(t *transaction, o *owner, r row) error {
	d, subject := t.definitions(), anySubject
	for _, tuple := range [...]heappage.Tuple{r.old, r.new} {
		if tuple != nil {
			subject = catalog.SubjectOf(o.catalog, tuple)
		}
	}
	d.subjects[subject], d.catalogs = struct{}{}, nil
	maps.DeleteFunc(d.owners, func(_ walrecord.File, seen *owner) bool { return seen.dependsOn(subject) })
	if !t.isChosen || o.catalog != catalog.ClassCatalog || catalog.IsBuiltin(subject) {
		return nil
	}
	d.database = types.OID(o.file.Database)
	storage := d.storageOf(subject)
	if r.new == nil {
		return nil
	}
	after, err := p.classes.Decode(r.new)
	if err != nil || !r.hasOld {
		if after.Rewrites != 0 {
			d.storageOf(after.Rewrites).copies++
		}
		return p.index.Log().Damage(r.at, err)
	}
	if r.old == nil {
		return nil
	}
	before, err := p.classes.Decode(r.old)
	if before.File != after.File || before.Tablespace != after.Tablespace {
		storage.newFiles++
	}
	if before.Tablespace != after.Tablespace && storage.newFiles > storage.copies {
		storage.copies++
	}
	return p.index.Log().Damage(r.at, err)
}

// noteDefinitions reports what a transaction that counts did besides changing rows. Unless it was
// named, that is only looked into if it removed a file, and so may have taken rows away.
func (p *pass) noteDefinitions(t *transaction) error {
	if t.ddl == nil || len(p.filter.XIDs) == 0 && len(t.end.Dropped) == 0 {
		return nil
	}
	err := p.compareDefinitions(t)
	if _, lost := t.ddl.subjects[anySubject]; isLoss(err) || err == nil && lost {
		p.report.loseDefinitions(t.end.XID, err)
		return nil
	}
	return err
}

func (p *pass) compareDefinitions(t *transaction) error {
	before, err := p.owners.catalogsOf(nil, t.end.Start)
	if err != nil {
		return err
	}
	after, err := p.views.catalogs(t.end.End, nil)
	if err != nil {
		return err
	}
	for _, oid := range slices.Sorted(maps.Keys(t.ddl.relations)) {
		if err := p.noteIfEmptied(t, oid, before, after); err != nil {
			return err
		}
	}
	for _, file := range slices.SortedFunc(maps.Keys(t.ddl.files), walrecord.File.Compare) {
		if err := p.noteCatalog(t, file, after); err != nil {
			return err
		}
	}
	return nil
}

func (p *pass) noteIfEmptied(t *transaction, oid types.OID, before, after *catalog.Cluster) error {
	was, err := relationIn(before, t.ddl.database, oid)
	if was == nil || was.Kind != catalog.OrdinaryTable || was.IsTemporary || !p.owners.names.hasDatabase(was.Database()) {
		return err
	}
	is, err := relationIn(after, t.ddl.database, oid)
	if storage := t.ddl.relations[oid]; err != nil || is != nil && storage.newFiles <= storage.copies {
		return err
	}
	counts, err := p.owners.names.hasTable(was)
	if counts {
		t.hasRows = true
		p.report.Emptied = append(p.report.Emptied, Emptied{t.commit, was.Database().DisplayName(), nameOf(was), is == nil})
	}
	return err
}

func relationIn(cluster *catalog.Cluster, database, oid types.OID) (*catalog.Relation, error) {
	db, err := cluster.DatabaseNumbered(database)
	if db == nil || err != nil {
		return nil, err
	}
	// A Relation's names need the schemas.
	if _, err := db.SchemaName(catalog.SystemSchema); err != nil {
		return nil, err
	}
	return db.Relation(oid)
}

func (p *pass) noteCatalog(t *transaction, file walrecord.File, cluster *catalog.Cluster) error {
	written := WrittenCatalog{Commit: t.commit, Catalog: file.String()}
	db := cluster.Databases()[0]
	if file.Database != 0 {
		own, err := cluster.DatabaseNumbered(types.OID(file.Database))
		if own == nil || !p.owners.names.hasDatabase(own) {
			return err
		}
		db, written.Database = own, own.DisplayName()
	}
	relation, err := db.RelationInFile(file.Tablespace, file.Number)
	if relation != nil && relation.Kind == catalog.ToastTable {
		return nil
	}
	if relation != nil {
		written.Catalog = relation.Name
	}
	p.report.Catalogs = append(p.report.Catalogs, written)
	return err
}

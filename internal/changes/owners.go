package changes

import (
	"cmp"
	"maps"
	"slices"

	"github.com/pgsift/pgsift/internal/catalog"
	"github.com/pgsift/pgsift/internal/format/walrecord"
	"github.com/pgsift/pgsift/internal/value/types"
)

// role says what the rows in a file are to a pass.
type role uint8

const (
	otherRows role = iota
	// tableRows and toastRows are those of a table that counts, and of its TOAST table.
	tableRows
	toastRows
	catalogRows
	// unknownRows may be any, for the catalogs of that moment are beyond reach.
	unknownRows
)

// owner is what the catalogs say of a file. It holds until a row about one of its subjects is written.
type owner struct {
	file walrecord.File
	role role
	// table is set for tableRows, toastOID for toastRows, and problem, if there is one, for unknownRows.
	table    *Table
	toastOID types.OID
	problem  error
	// catalog is set for the catalogRows of one that defines tables.
	catalog types.OID
	// subjects is sorted. It is nil if any row may matter.
	subjects []types.OID
}

// never is the subjects of an owner that no write can change: a file does not pass from a catalog to a table.
var never = []types.OID{}

// owners ties files to tables. A transaction sees its own DDL and no other does, so it has its own owners for
// the files which that concerns.
type owners struct {
	*Log
	names  *names
	shared map[walrecord.File]*owner
	recent [recentOwners]*owner
	// committed is nil, or the catalogs as they have been since the last commit that wrote to them.
	committed *catalog.Cluster
}

const recentOwners = 16

func newOwners(l *Log) *owners {
	return &owners{Log: l, names: newNames(l), shared: map[walrecord.File]*owner{}}
}

func (s *owners) forgetAll() {
	clear(s.shared)
	s.recent, s.committed = [recentOwners]*owner{}, nil
}

func (s *owners) forgetFile(file walrecord.File) {
	delete(s.shared, file)
	s.recent = [recentOwners]*owner{}
}

// forget is for the commit of some DDL.
func (s *owners) forget(ddl *definitions) {
	if len(ddl.subjects) == 0 {
		return
	}
	maps.DeleteFunc(s.shared, func(_ walrecord.File, o *owner) bool { return ddl.concerns(o) })
	s.recent, s.committed = [recentOwners]*owner{}, nil
}

// of returns a file's owner, as a transaction saw it at a position.
func (s *owners) of(file walrecord.File, t *transaction, at walrecord.LSN) (o *owner, err error) {
	if t.ddl != nil {
		o = t.ddl.owners[file]
		if o != nil {
			return o, nil
		}
	}
	slot := &s.recent[file.Number%recentOwners]
	o = *slot
	if o == nil || o.file != file {
		o = s.shared[file]
		if o == nil {
			if o, err = s.find(file, at, nil); err != nil {
				return nil, err
			}
			s.shared[file] = o
		}
		*slot = o
	}
	if t.ddl == nil {
		return o, nil
	}
	if t.ddl.concerns(o) {
		if o, err = s.find(file, at, t); err != nil {
			return nil, err
		}
	}
	t.ddl.owners[file] = o
	return o, nil
}

// find reads the committed catalogs, or with a transaction those that it sees.
func (s *owners) find(file walrecord.File, at walrecord.LSN, t *transaction) (*owner, error) {
	o := &owner{file: file, role: otherRows}
	if number := types.OID(file.Number); catalog.IsBuiltin(number) {
		o.ownByCatalog(number)
		return o, nil
	}
	err := s.describe(o, at, t)
	if isLoss(err) {
		return &owner{file: file, role: unknownRows, problem: err}, nil
	}
	return o, err
}

func (o *owner) ownByCatalog(oid types.OID) {
	o.role, o.subjects = catalogRows, never
	if catalog.DefinesTables(oid) {
		o.catalog = oid
	}
}

func (s *owners) catalogsOf(t *transaction, at walrecord.LSN) (_ *catalog.Cluster, err error) {
	if t != nil {
		if t.ddl.catalogs == nil {
			t.ddl.catalogs, err = s.views.catalogs(at, &t.end)
		}
		return t.ddl.catalogs, err
	}
	if s.committed == nil {
		s.committed, err = s.views.catalogs(at, nil)
	}
	return s.committed, err
}

func (s *owners) describe(o *owner, at walrecord.LSN, t *transaction) error {
	cluster, err := s.catalogsOf(t, at)
	if err != nil {
		return err
	}
	// Any database's pg_class has the shared catalogs.
	db, err := cluster.DatabaseNumbered(cmp.Or(types.OID(o.file.Database), cluster.Databases()[0].OID))
	if db != nil && o.file.Database != 0 && !s.names.hasDatabase(db) {
		o.subjects = []types.OID{db.OID}
		return nil
	}
	var relation *catalog.Relation
	if db != nil && err == nil {
		relation, err = db.RelationInFile(o.file.Tablespace, o.file.Number)
	}
	switch {
	case err != nil:
		return err
	case relation == nil && o.file.Database != 0:
		o.role = unknownRows
	case relation == nil:
	case catalog.IsBuiltin(relation.OID):
		o.ownByCatalog(relation.OID)
	default:
		return s.describeUsers(o, relation)
	}
	return nil
}

// describeUsers is describe for a relation that is no catalog.
func (s *owners) describeUsers(o *owner, relation *catalog.Relation) (err error) {
	table := relation
	if relation.Kind == catalog.ToastTable {
		table, err = relation.ToastOwner()
		if table == nil {
			return err
		}
	}
	// The rows that a rewrite or a REFRESH copies are no changes.
	isStandIn, err := table.IsStandIn()
	if err != nil || isStandIn {
		o.subjects = []types.OID{min(table.OID, relation.OID), max(table.OID, relation.OID)}
		return err
	}
	if o.subjects, err = table.Subjects(); err != nil || table.Kind != catalog.OrdinaryTable {
		return err
	}
	if counts, err := s.names.hasTable(table); !counts {
		return err
	}
	if table != relation {
		o.role, o.toastOID = toastRows, relation.OID
		return nil
	}
	o.role = tableRows
	o.table, err = newTable(table)
	return err
}

func newTable(relation *catalog.Relation) (*Table, error) {
	db := relation.Database()
	schema, err := db.SchemaName(relation.SchemaOID)
	if err != nil {
		return nil, err
	}
	t := &Table{Relation: relation, Database: db.DisplayName(), Schema: db.Codec().Display(schema), Name: db.Codec().Display(relation.Name)}
	if t.Columns, err = relation.Columns(); err != nil {
		return nil, err
	}
	if t.descriptor, err = relation.DetachedHeap(); err != nil {
		return nil, err
	}
	chunks, err := relation.Toast()
	if chunks != nil {
		t.toastFile, err = chunks.Locator()
	}
	return t, err
}

func (o *owner) dependsOn(subject types.OID) bool {
	if o.subjects == nil || subject == anySubject {
		return o.role != catalogRows
	}
	_, found := slices.BinarySearch(o.subjects, subject)
	return found
}

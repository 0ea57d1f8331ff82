package catalog

import (
	"cmp"
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/pgsift/pgsift/internal/access/heap"
	"github.com/pgsift/pgsift/internal/base/lasting"
	"github.com/pgsift/pgsift/internal/base/spelling"
	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/storage/source"
	"github.com/pgsift/pgsift/internal/value/types"
)

// RelationKind is pg_class.relkind.
type RelationKind byte

// The kinds of relation.
const (
	OrdinaryTable    RelationKind = 'r'
	PartitionedTable RelationKind = 'p'
	MaterializedView RelationKind = 'm'
	Sequence         RelationKind = 'S'
	ToastTable       RelationKind = 't'
	View             RelationKind = 'v'
	ForeignTable     RelationKind = 'f'
	OrdinaryIndex    RelationKind = 'i'
	PartitionedIndex RelationKind = 'I'
	CompositeType    RelationKind = 'c'
)

// String returns the kind as psql names it.
func (k RelationKind) String() string {
	return cmp.Or(map[RelationKind]string{
		OrdinaryTable: "table", PartitionedTable: "partitioned table", MaterializedView: "materialized view",
		Sequence: "sequence", ToastTable: "TOAST table", View: "view", ForeignTable: "foreign table",
		OrdinaryIndex: "index", PartitionedIndex: "partitioned index", CompositeType: "composite type",
	}[k], "relation")
}

// Relation is a row of pg_class.
type Relation struct {
	OID       types.OID
	Name      string
	SchemaOID types.OID
	Kind      RelationKind
	// EstimatedPages and EstimatedRows are as of the last VACUUM or ANALYZE. Rows is negative if there was none.
	EstimatedPages uint32
	EstimatedRows  float64
	IsPartition    bool
	IsTemporary    bool
	IsUnlogged     bool

	db               *Database
	lone             *loneFiles
	entry            entry
	file, tablespace uint32
	method, toastOID types.OID
	attributeCount   int
	shared           bool
	populated        bool
	hasOIDs          bool
	mayHaveChildren  bool
	mayHaveIndexes   bool

	columns    lasting.Value[[]*Column]
	heap       lasting.Value[*heap.Table]
	absence    lasting.Value[*Absence]
	indexes    lasting.Value[[]*Index]
	family     lasting.Value[[]*Relation]
	partitions lasting.Value[*PartitionTree]
	definition lasting.Value[*ViewDefinition]
	statistics memo[int, *Statistics]

	extended    lasting.Value[*ExtendedStatistics]
	foreignKeys lasting.Value[[]ForeignKey]
}

// eachRelation visits every relation. A database may have very many, so queries look theirs up instead.
func (d *Database) eachRelation(visit func(*Relation)) error {
	if d.lone != nil {
		visit(d.lone)
	}
	table, err := d.catalog(pgClass)
	if err != nil {
		return err
	}
	return table.scan(func(r *row) error {
		relation, err := d.relationIn(r)
		if err == nil && (d.lone == nil || IsBuiltin(relation.OID)) {
			visit(relation)
		}
		return err
	})
}

// relationIn returns the one Relation that stands for a row of pg_class.
func (d *Database) relationIn(r *row) (*Relation, error) {
	return d.relations.get(r.oid("oid"), func() (*Relation, error) {
		relation := newRelation(d, r)
		return relation, r.Err()
	})
}

func newRelation(d *Database, r *row) *Relation {
	return &Relation{
		OID:             r.oid("oid"),
		Name:            r.Name("relname"),
		SchemaOID:       r.oid("relnamespace"),
		Kind:            RelationKind(r.Char("relkind")),
		EstimatedPages:  r.Uint32("relpages"),
		EstimatedRows:   r.Float4("reltuples"),
		IsPartition:     r.Bool("relispartition"),
		IsTemporary:     r.Char("relpersistence") == 't',
		IsUnlogged:      r.Char("relpersistence") == 'u',
		db:              d,
		entry:           r.entry,
		file:            r.Uint32("relfilenode"),
		tablespace:      r.Uint32("reltablespace"),
		method:          r.oid("relam"),
		toastOID:        r.oid("reltoastrelid"),
		attributeCount:  r.Int2("relnatts"),
		shared:          r.Bool("relisshared"),
		hasOIDs:         r.Has("relhasoids") && r.Bool("relhasoids"),
		populated:       r.Bool("relispopulated"),
		mayHaveChildren: r.Bool("relhassubclass"),
		mayHaveIndexes:  r.Bool("relhasindex"),
	}
}

// Relation returns the relation with an OID, or nil.
func (d *Database) Relation(oid types.OID) (*Relation, error) {
	if d.lone != nil && oid == d.lone.OID {
		return d.lone, nil
	}
	var found *Relation
	err := d.eachWith(pgClass, "oid", oid, func(r *row) (err error) {
		found, err = d.relationIn(r)
		return err
	})
	if err != nil {
		return nil, err
	}
	return found, nil
}

func (d *Database) existingRelation(oid types.OID) (*Relation, error) {
	r, err := d.Relation(oid)
	if err == nil && r == nil {
		err = d.lacks(pgClass, oid)
	}
	return r, err
}

// Database returns the database that the relation was found in.
func (r *Relation) Database() *Database { return r.db }

// Schema returns the name of the relation's schema.
func (r *Relation) Schema() string {
	name, _ := r.db.SchemaName(r.SchemaOID) // No relation is handed out before the schemas have loaded.
	return name
}

// QualifiedName returns the relation's name as it can be typed in SQL under any search path.
func (r *Relation) QualifiedName() string {
	return types.QuoteIdentifier(r.Schema()) + "." + types.QuoteIdentifier(r.Name)
}

// UserRelations returns the tables, views and sequences outside the system's schemas, by schema and name.
func (d *Database) UserRelations() ([]*Relation, error) {
	if err := d.checkReadable(); err != nil {
		return nil, err
	}
	if _, err := d.schemaSet(); err != nil {
		return nil, err
	}
	var listed []*Relation
	err := d.eachRelation(func(r *Relation) {
		if r.isUsers() {
			listed = append(listed, r)
		}
	})
	if err != nil {
		return nil, err
	}
	slices.SortFunc(listed, func(a, b *Relation) int {
		return cmp.Or(cmp.Compare(a.Schema(), b.Schema()), cmp.Compare(a.Name, b.Name))
	})
	return listed, nil
}

// errFound ends a scan early.
var errFound = errors.New("found")

// MayHaveTables is false if UserRelations has none, or the database's files were left out of the copy.
// Damage proves nothing, and shows when the database is read.
func (d *Database) MayHaveTables() bool {
	err := source.Guard(func() error {
		table, err := d.catalog(pgClass)
		if err != nil {
			return err
		}
		return table.scan(func(r *row) error {
			if !IsBuiltin(r.oid("oid")) && newRelation(d, r).isUsers() {
				return errFound
			}
			return nil
		})
	})
	return err != nil && !source.IsMissing(err)
}

func (r *Relation) isUsers() bool { return !IsBuiltin(r.OID) && !r.IsTemporary && r.isListed() }

func (r *Relation) isListed() bool { return strings.ContainsRune("rpmSvf", rune(r.Kind)) }

// VisibleRelation returns the relation of a name in the first of schemas that has one, or nil.
func (d *Database) VisibleRelation(schemas Path, name string) (*Relation, error) {
	if d.lone != nil && name == d.lone.Name && schemas.Rank(d.lone.SchemaOID) < len(schemas) {
		return d.lone, nil
	}
	var best *Relation
	bestRank := len(schemas)
	err := d.eachNamed(pgClass, "relname", name, func(r *row) (err error) {
		if rank := schemas.Rank(r.oid("relnamespace")); rank < bestRank && (d.lone == nil || IsBuiltin(r.oid("oid"))) {
			bestRank = rank
			best, err = d.relationIn(r)
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	return best, nil
}

// FindRelation returns the relation that a name means, or an error that suggests one. The schema may be "".
func (d *Database) FindRelation(schema, name string, path Path) (*Relation, error) {
	schemas, err := d.Within(schema, path)
	if err == nil {
		if r, err := d.VisibleRelation(schemas, name); r != nil || err != nil {
			return r, err
		}
	} else if !sqlstate.Is(err, sqlstate.InvalidSchemaName) {
		return nil, err
	}
	candidates := map[string]*Relation{}
	err = d.eachRelation(func(r *Relation) {
		system := IsBuiltin(r.OID) && !strings.HasPrefix(name, "pg")
		if other := candidates[r.Name]; r.isListed() && !system && (other == nil || r.OID < other.OID) {
			candidates[r.Name] = r
		}
	})
	if err != nil {
		return nil, err
	}
	unknown := sqlstate.Errorf(sqlstate.UndefinedTable, "relation %q does not exist", strings.TrimPrefix(schema+"."+name, "."))
	if near := candidates[spelling.Nearest(name, maps.Keys(candidates))]; near != nil {
		return nil, unknown.WithHint("Did you mean %s?", near.QualifiedName())
	}
	return nil, unknown.WithHint("This is database %q. \"pgsift ls\" lists the tables of every database.", d.Name)
}

package undo

import (
	"cmp"
	"slices"

	"github.com/pgsift/pgsift/internal/catalog"
	"github.com/pgsift/pgsift/internal/changes"
	"github.com/pgsift/pgsift/internal/sql/bind"
	"github.com/pgsift/pgsift/internal/sql/deparse"
	"github.com/pgsift/pgsift/internal/value/types"
	"github.com/pgsift/pgsift/memctx"
)

// shape is a table as the script finds it when it gets to the stage that is being planned.
type shape struct {
	// relation gives the name, the keys and the parents.
	relation *catalog.Relation
	// columns has the live ones by number. Those that the script has restored or retyped are from older catalogs.
	columns []*catalog.Column
	// isRestored is set for a table that the script has made. It gets its parents only at the end.
	isRestored bool
	// contents has the rows that the table starts the stage with, but for what is undone by key.
	// It is from just before the commit contentsBefore or, if that is nil, from the end of the WAL.
	contents       *catalog.Relation
	contentsBefore *changes.Commit
}

func newShape(relation *catalog.Relation) (*shape, error) {
	columns, err := relation.Columns()
	live := slices.DeleteFunc(slices.Clone(columns), func(c *catalog.Column) bool { return c.Type == nil })
	return &shape{relation: relation, columns: live, contents: relation}, err
}

func (s *shape) named(name string) *catalog.Column {
	if i := slices.IndexFunc(s.columns, func(c *catalog.Column) bool { return c.Name == name }); i >= 0 {
		return s.columns[i]
	}
	return nil
}

func (s *shape) numbered(number int) *catalog.Column {
	if i := slices.IndexFunc(s.columns, func(c *catalog.Column) bool { return c.Number == number }); i >= 0 {
		return s.columns[i]
	}
	return nil
}

// put adds a column, in the place of any with its number.
func (s *shape) put(column *catalog.Column) {
	s.columns = slices.DeleteFunc(s.columns, func(c *catalog.Column) bool { return c.Number == column.Number })
	s.columns = append(s.columns, column)
	slices.SortFunc(s.columns, func(a, b *catalog.Column) int { return cmp.Compare(a.Number, b.Number) })
}

// schema is the shapes of one database's tables.
type schema struct {
	// db is the database at the end of the WAL.
	db     *catalog.Database
	shapes map[types.OID]*shape
	// zone is the time zone in which values are converted between types, here and in the script.
	zone string
	pool *memctx.Pool
}

func newSchema(db *catalog.Database, zone string, pool *memctx.Pool) *schema {
	return &schema{db: db, shapes: map[types.OID]*shape{}, zone: zone, pool: pool}
}

// shapeOf returns nil for a table that is gone.
func (s *schema) shapeOf(table types.OID) (*shape, error) {
	if known, found := s.shapes[table]; found {
		return known, nil
	}
	relation, err := s.db.Relation(table)
	if relation == nil || err != nil {
		return nil, err
	}
	s.shapes[table], err = newShape(relation)
	return s.shapes[table], err
}

// ancestry returns a table and the partitioned tables above it, the topmost first.
func (s *schema) ancestry(leaf *shape) ([]*shape, error) {
	line := []*shape{leaf}
	for !line[0].isRestored {
		parent, err := line[0].relation.Parent()
		if parent == nil || err != nil {
			return line, err
		}
		above, err := s.shapeOf(parent.OID)
		if err != nil {
			return nil, err
		}
		line = slices.Insert(line, 0, above)
	}
	return line, nil
}

// systemPath makes a printer qualify every name that is not built in.
var systemPath = catalog.Path{catalog.SystemSchema}

// styleOf returns the settings under which a value's text reads back as the same value.
func (s *schema) styleOf(db *catalog.Database) *types.Style {
	return &types.Style{
		ExtraFloatDigits: types.ExactFloatDigits, Encoding: db.Codec(), Release: db.Cluster().Source.Control().Release,
		Names: bind.ObjectNames{DB: db, Path: systemPath}, Pool: s.pool,
	}
}

// baseTypeName names a type without its domains and modifier, so that it takes NULL and any old value.
// A type that was dropped with its table is only in that table's catalogs.
func (s *schema) baseTypeName(t *types.Type, others ...*catalog.Database) (string, error) {
	db := s.db
	for _, other := range others {
		if schema, err := db.TypeSchema(t.Base().OID); err != nil || schema != 0 {
			break
		}
		db = other
	}
	modifier := types.NoModifier
	return deparse.Printer{DB: db, Path: systemPath, Style: s.styleOf(db)}.FormatType(t.Base().OID, &modifier)
}

// operatorName spells an operator so that any search path finds it.
func operatorName(db *catalog.Database, oid types.OID) (string, error) {
	operator, err := db.Operator(oid)
	if err != nil {
		return "", err
	}
	if operator.Schema == catalog.SystemSchema {
		return operator.Name, nil
	}
	schema, err := db.SchemaName(operator.Schema)
	return "OPERATOR(" + types.QuoteIdentifier(schema) + "." + operator.Name + ")", err
}

// only names a table in a statement that must not reach the tables that inherit from it.
func only(table *catalog.Relation) string {
	if table.Kind == catalog.PartitionedTable {
		return table.QualifiedName()
	}
	return "ONLY " + table.QualifiedName()
}

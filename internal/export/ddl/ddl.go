// Package ddl writes the statements that make a database's tables anew in one that lacks them,
// and those that take back what one transaction did to its schema.
//
// Each object is asked for by what needs it, and is written once all that it needs has
// been. One that needs something that cannot be written, such as a function, is left out.
// All text is in the server's encoding, and every name is qualified.
package ddl

import (
	"fmt"
	"slices"
	"strings"

	"github.com/pgsift/pgsift/internal/access/heap"
	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/catalog"
	"github.com/pgsift/pgsift/internal/sql/bind"
	"github.com/pgsift/pgsift/internal/sql/deparse"
	"github.com/pgsift/pgsift/internal/value/types"
)

// Options says what to write.
type Options struct {
	// Relations has the chosen tables, sequences and views.
	Relations []*catalog.Relation
	// Chunks has those of each hypertable among them, which is written as a plain table.
	Chunks map[*catalog.Relation][]*catalog.Relation
	// Everything, or Schemas, also chooses the objects that no relation needs.
	Everything bool
	Schemas    []types.OID
	// Lenient puts off NOT NULL until the rows are in, since they may break it.
	Lenient bool
	// Losses, unless it is nil, takes the sequences whose values are damaged.
	Losses *heap.Losses
	Warn   func(*sqlstate.Error)
}

// Script is the statements and psql commands that go around the rows, each with its line ends.
type Script struct {
	Before, After []string
	// Tables has those whose rows belong between them.
	Tables []Table
	// LeftOut describes each object that the script lacks.
	LeftOut []string
}

// Table is a table with the columns that COPY must fill.
type Table struct {
	*catalog.Relation
	Copied []*catalog.Column
	// Into is the qualified name to copy the rows into.
	Into string
	// Where is "", or the WHERE clause that chooses the rows. Then is what must follow them.
	Where, Then string
}

// object is a row of a catalog, or a column if the catalog is pg_class.
type object struct {
	class  string
	oid    types.OID
	column int
}

// builder is the state of one script. Its methods leave their first error in the Reader.
type builder struct {
	catalog.Reader
	Options
	printer deparse.Printer
	chosen  map[types.OID]bool
	// obstacles has, for each object that was asked for, "" or what keeps it out.
	obstacles map[object]string
	tables    map[types.OID]*table
	// made and sequences have the relations in the order in which they were written.
	made       []*table
	sequences  []sequence
	classNames map[types.OID]string
	script     Script
	// guard is "", or the psql variable that must be true for the statements being written to run.
	guard string
	// surviving is nil, or the catalogs of the database that the script is for. What they have is not written.
	surviving *builder
}

func newBuilder(db *catalog.Database, options Options) *builder {
	path := catalog.Path{catalog.SystemSchema}
	b := &builder{
		Reader: catalog.Reader{DB: db}, Options: options, chosen: map[types.OID]bool{},
		obstacles: map[object]string{}, tables: map[types.OID]*table{}, classNames: map[types.OID]string{},
	}
	style := &types.Style{ExtraFloatDigits: types.ExactFloatDigits, Encoding: db.Codec(), Release: b.Release(), Names: bind.ObjectNames{DB: db, Path: path}}
	b.printer = deparse.Printer{DB: db, Path: path, Style: style}
	for _, r := range options.Relations {
		b.chosen[r.OID] = true
	}
	return b
}

// Build returns the script for some of a database. Call it under source.Guard.
func Build(db *catalog.Database, options Options) (*Script, error) {
	b := newBuilder(db, options)
	b.step("the types, schemas and extensions", b.addLooseObjects)
	for _, r := range options.Relations {
		b.step("the definition of "+r.QualifiedName(), func() { b.addChosen(r) })
		if r.Kind == catalog.OrdinaryTable && b.obstacles[object{class: "pg_class", oid: r.OID}] == lostEntry && b.tables[r.OID] == nil {
			b.createBareTable(r)
		}
	}
	b.addAllDefaults()
	b.addToTables(b.addComments, b.addChecks, b.addIndexes, b.addForeignKeys, b.listAttachments)
	b.step("the values of the sequences", b.finishSequences)
	b.step("the large objects", b.addLargeObjects)
	b.step("the list of what depends on the tables", b.listDependents)
	b.step("the list of what is left out", b.listLooseObjects)
	return &b.script, b.Err()
}

func (b *builder) addAllDefaults() {
	// A default may bring a sequence, and that its table.
	for i := 0; i < len(b.made); i++ {
		b.guard = b.made[i].guard
		b.step("the defaults of "+b.made[i].name, func() { b.addDefaults(b.made[i]) })
	}
	b.guard = ""
}

// addToTables takes each step for all the tables that were made, before the next step.
func (b *builder) addToTables(steps ...func(*table)) {
	for _, step := range steps {
		for _, t := range b.made {
			b.guard = t.guard
			b.step("the definition of "+t.name, func() { step(t) })
		}
	}
	b.guard = ""
}

// forgetRows lets go of the catalog rows that the Reader holds, once it has checked them.
func (b *builder) forgetRows() {
	if b.Err() == nil {
		b.Reader = catalog.Reader{DB: b.DB}
	}
}

func (b *builder) addChosen(r *catalog.Relation) {
	o := object{class: "pg_class", oid: r.OID}
	b.needOrList(o)
	if extension := b.owner(o, 'e'); extension != nil {
		b.addMember(r, *extension)
	}
}

func (b *builder) before(format string, texts ...string) {
	b.script.Before = b.appended(b.script.Before, format, texts)
}

func (b *builder) after(format string, texts ...string) {
	b.script.After = b.appended(b.script.After, format, texts)
}

// appended drops a statement that was put together from rows that could not be read.
func (b *builder) appended(statements []string, format string, texts []string) []string {
	if b.Failed() {
		return statements
	}
	return append(statements, b.guarded(sprintf(format, texts)))
}

func sprintf(format string, texts []string) string {
	args := make([]any, len(texts))
	for i, text := range texts {
		args[i] = text
	}
	return fmt.Sprintf(format, args...)
}

// leaveOut lists what the script lacks, with what that needs, if anything.
func (b *builder) leaveOut(what, obstacle string) {
	b.script.LeftOut = append(b.script.LeftOut, what+when(obstacle != "", ", which needs "+obstacle))
}

// printed takes the result of a Printer, whose refusal is an obstacle rather than an error.
func (b *builder) printed(text string, err error) (_, obstacle string) {
	if sqlstate.Is(err, sqlstate.FeatureNotSupported) {
		return "", "what pgsift cannot print (" + sqlstate.From(err).Message + ")"
	}
	b.Fail(err)
	return text, ""
}

func (b *builder) relation(oid types.OID) *catalog.Relation {
	r, err := b.DB.Relation(oid)
	if b.Fail(err); r == nil {
		b.Get("pg_class", oid) // This fails with the right words.
	}
	return r
}

// nameIn returns the qualified name of a row's object.
func (b *builder) nameIn(kind catalog.ObjectKind, row *catalog.Row) string {
	schema, err := b.DB.SchemaName(kind.SchemaOf(row))
	b.Fail(err)
	return quote(schema) + "." + quote(kind.NameOf(row))
}

func (b *builder) nameOf(kind catalog.ObjectKind, oid types.OID) string {
	return b.nameIn(kind, b.Get(kind.Catalog, oid))
}

// declare returns the name of an object that is about to be created, and sees to its schema.
func (b *builder) declare(kind catalog.ObjectKind, row *catalog.Row) string {
	b.need(object{class: "pg_namespace", oid: kind.SchemaOf(row)})
	return b.nameIn(kind, row)
}

// sorted orders rows by a name column, so that a script does not depend on where they lie.
func sorted(rows []*catalog.Row, column string) []*catalog.Row {
	slices.SortStableFunc(rows, func(a, b *catalog.Row) int { return strings.Compare(a.Name(column), b.Name(column)) })
	return rows
}

func quote(name string) string { return types.QuoteIdentifier(name) }

// list puts items in parentheses, one on each line.
func list(items []string) string {
	if len(items) == 0 {
		return "()"
	}
	return "(\n    " + strings.Join(items, ",\n    ") + "\n)"
}

func when(condition bool, text string) string {
	if condition {
		return text
	}
	return ""
}

// Package ddl writes the statements that make a database's objects anew in one that lacks them,
// and those that take back what one transaction did to its schema.
//
// Each object is asked for by what needs it, and is written once all that it needs has
// been. One that needs something that cannot be written, such as an expression that pgsift cannot print, is left out.
// All text is in the server's encoding, and every name is qualified.
package ddl

import (
	"errors"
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
	// NoOwner leaves every object to the user who loads the script.
	NoOwner bool
	// SchemaOnly leaves out the rows, the large objects and the sequences' values, and DataOnly all else.
	SchemaOnly, DataOnly bool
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
	// made, views and sequences have the relations in the order in which they were written, and written has every object.
	made, views []*table
	written     []written
	// late has the statements that wait for the keys.
	late       []string
	isPastKeys bool
	// isAsked has the guards that sharedGuard has set.
	isAsked    map[string]bool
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
		Reader: catalog.Reader{DB: db}, Options: options, chosen: map[types.OID]bool{}, isAsked: map[string]bool{},
		obstacles: map[object]string{}, tables: map[types.OID]*table{}, classNames: map[types.OID]string{},
	}
	style := &types.Style{ExtraFloatDigits: types.ExactFloatDigits, Encoding: db.Codec(), Release: b.Release(), Names: bind.ObjectNames{DB: db, Path: path}}
	b.printer = deparse.Printer{DB: db, Path: path, Style: style, Loadable: true}
	for _, r := range options.Relations {
		b.chosen[r.OID] = true
	}
	return b
}

// Build returns the script for some of a database. Call it under source.Guard.
func Build(db *catalog.Database, options Options) (*Script, error) {
	b := newBuilder(db, options)
	b.step("the types, functions and extensions", func() { b.addLooseObjects(earlyClasses) })
	// A view that no longer loads, as after a change to a type that it uses, must not keep the rows out.
	var views []*catalog.Relation
	for _, r := range options.Relations {
		if options.Everything && (r.Kind == catalog.View || r.Kind == catalog.MaterializedView) {
			views = append(views, r)
		} else {
			b.addChosen(r)
		}
	}
	if options.DataOnly {
		return b.keepOnlyData()
	}
	b.addAllDefaults()
	b.addToTables(b.made, b.addStorage, b.addChecks, b.addIndexes, b.addForeignKeys)
	b.script.After, b.isPastKeys = append(b.script.After, b.late...), true
	for _, r := range views {
		b.addChosen(r)
	}
	b.addToTables(b.views, b.addDefaults, b.addStorage, b.addIndexes)
	b.addToTables(slices.Concat(b.made, b.views), b.addAttachments, b.addTableSettings)
	b.step("the publications", func() { b.addLooseObjects(publicationClasses) })
	if !options.SchemaOnly {
		b.step("the values of the sequences", b.finishSequences)
		b.step("the large objects", b.addLargeObjects)
	}
	b.addFinishing()
	b.step("the list of what depends on the tables", b.listDependents)
	b.step("the list of what is left out", b.listClusterObjects)
	if options.SchemaOnly {
		b.script.Tables = nil
	}
	return &b.script, b.Err()
}

// addFinishing ends with the event triggers, which would fire for any later statement.
func (b *builder) addFinishing() {
	b.eachWritten("the comment", b.addComment)
	b.addAccess()
	if b.Everything || slices.Contains(b.Schemas, publicSchema) {
		b.step("the settings of schema public", b.addPublicSchema)
	}
	if b.Everything {
		b.step("the privileges on built-in objects", b.addChangedAccess)
	}
	b.step("the default privileges", b.addDefaultPrivileges)
	if !b.SchemaOnly {
		b.step("the materialized views' rows", b.refreshViews)
	}
	b.written = nil
	b.step("the event triggers", func() { b.addLooseObjects(eventClasses) })
	b.eachWritten("the comment", b.addComment)
	b.addAccess()
}

// keepOnlyData puts the tables that are referred to first, since the foreign keys are there already.
func (b *builder) keepOnlyData() (*Script, error) {
	b.script.Before, b.script.After, b.script.LeftOut = nil, nil, nil
	clear(b.isAsked)
	b.step("the order of the tables", b.orderByReferences)
	for i := range b.sequences {
		b.sequences[i].guard = ""
	}
	b.step("the values of the sequences", b.finishSequences)
	b.step("the large objects", b.addLargeObjects)
	return &b.script, b.Err()
}

func (b *builder) addAllDefaults() {
	// A default may bring a sequence, and that its table.
	for i := 0; i < len(b.made); i++ {
		b.addToTables(b.made[i:i+1], b.addDefaults)
	}
}

// addToTables takes each step for all of some tables, before the next step.
func (b *builder) addToTables(tables []*table, steps ...func(*table)) {
	for _, step := range steps {
		for _, t := range tables {
			b.guard = t.guard
			b.step("the definition of "+t.name, func() { step(t) })
		}
	}
	b.guard = ""
}

// written is an object that the script makes if its guard, which may be "", is true.
type written struct {
	object
	guard string
}

func (b *builder) record(o object) {
	if !b.Failed() {
		b.written = append(b.written, written{o, b.guard})
	}
}

func (b *builder) isWritten(o object) bool {
	obstacle, asked := b.obstacles[o]
	return asked && obstacle == ""
}

func (b *builder) eachWritten(what string, write func(object)) {
	for _, w := range b.written {
		b.guard = w.guard
		b.step(what+" of an entry of "+w.class, func() { write(w.object) })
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
	b.step("the definition of "+r.QualifiedName(), func() {
		b.needOrList(o)
		if extension := b.owner(o, 'e'); extension != nil {
			b.addMember(r, *extension)
		}
	})
	if r.Kind == catalog.OrdinaryTable && b.obstacles[o] == lostEntry && b.tables[r.OID] == nil {
		b.createBareTable(r)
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

// appendGuarded adds whole lines, unless there are none.
func (b *builder) appendGuarded(statements *[]string, lines string) {
	if lines != "" && !b.Failed() {
		*statements = append(*statements, under(b.guard, lines)+"\n")
	}
}

// afterIf is after for a statement that needs one more guard, unless that is "".
func (b *builder) afterIf(guard, statement string) { b.afterIfAll(statement, guard) }

func (b *builder) afterIfAll(statement string, guards ...string) {
	lines := statement + ";\n"
	for _, guard := range guards {
		lines = under(guard, lines)
	}
	b.appendGuarded(&b.script.After, lines)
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
	// Only what the catalogs refer to is printed.
	if errors.Is(err, deparse.ErrNoObject) {
		err = sqlstate.Errorf(sqlstate.DataCorrupted, "the system catalogs lack the definition of an object that they list")
	}
	b.Fail(err)
	return text, ""
}

func (b *builder) relation(oid types.OID) *catalog.Relation {
	r, err := b.DB.Relation(oid)
	b.Fail(err)
	if r == nil {
		b.ClassForm(oid) // This fails with the right words.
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

// byName orders constraints, so that a script does not depend on where they lie.
func byName(constraints []*catalog.ConstraintForm) []*catalog.ConstraintForm {
	slices.SortStableFunc(constraints, func(a, b *catalog.ConstraintForm) int { return strings.Compare(a.Conname, b.Conname) })
	return constraints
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

package ddl

import (
	"cmp"
	"strings"

	"github.com/pgsift/pgsift/internal/catalog"
	"github.com/pgsift/pgsift/internal/sql/deparse"
	"github.com/pgsift/pgsift/internal/value/types"
)

// need writes an object unless it is there already. It returns "", or a description of what keeps the object out.
func (b *builder) need(o object) (obstacle string) {
	if o.column != 0 {
		return cmp.Or(b.need(object{class: o.class, oid: o.oid}), b.obstacles[o])
	}
	obstacle, asked := b.obstacles[o]
	// Schema public is built in, but may have been renamed.
	if asked || b.Failed() || catalog.IsBuiltin(o.oid) && o.class != "pg_namespace" {
		return obstacle
	}
	b.obstacles[o] = "" // Objects refer to themselves.
	outer := b.guard
	b.guard = ""
	b.obstacles[o] = b.create(o)
	b.guard = outer
	if b.Failed() {
		b.obstacles[o] = lostEntry
	}
	return b.obstacles[o]
}

func (b *builder) create(o object) (obstacle string) {
	if b.survives(o) {
		return ""
	}
	if extension := b.owner(o, 'e'); extension != nil {
		return b.need(*extension)
	}
	switch o.class {
	case "pg_namespace":
		if name := b.NamespaceForm(o.oid).Nspname; !isSystemSchema(name) {
			// IF NOT EXISTS would need the right to create one even where it exists.
			b.unlessExists(o, "to_regnamespace("+deparse.Literal(quote(name))+") IS NOT NULL")
			b.before("CREATE SCHEMA %s", quote(name))
			b.record(o)
		}
		return ""
	case "pg_extension":
		return b.createExtension(o)
	case "pg_collation":
		b.createCollation(o)
		return ""
	case "pg_type":
		return b.createType(o)
	case "pg_class":
		return b.createRelation(o)
	case "pg_constraint":
		// A view may group by a primary key, and then waits for the keys.
		return b.needAll(o)
	}
	define := b.definerOf(o.class)
	if define == nil {
		return b.describe(o)
	}
	// A range's constructors and casts come with it.
	if origin := b.owner(o, 'i'); origin != nil {
		return b.need(*origin)
	}
	obstacle = b.needAll(o)
	if obstacle != "" {
		return obstacle
	}
	statement, obstacle := define(o, b.Get(o.class, o.oid))
	if obstacle == "" && statement != "" {
		b.write(o, b.exists(o), statement)
	}
	if obstacle == "" && o.class == "pg_foreign_server" {
		b.addUserMappings(o.oid)
	}
	return obstacle
}

// definerOf returns what gives the statements of a catalog's objects, without the last semicolon, or nil.
func (b *builder) definerOf(class string) func(object, *catalog.Row) (statement, obstacle string) {
	switch class {
	case "pg_proc":
		return b.defineFunction
	case "pg_operator":
		return b.defineOperator
	case "pg_opfamily":
		return b.defineOperatorFamily
	case "pg_opclass":
		return b.defineOperatorClass
	case "pg_cast":
		return b.defineCast
	case "pg_transform":
		return b.defineTransform
	case "pg_language":
		return b.defineLanguage
	case "pg_am":
		return b.defineAccessMethod
	case "pg_conversion":
		return b.defineConversion
	case "pg_ts_parser":
		return b.defineSearchParser
	case "pg_ts_template":
		return b.defineSearchTemplate
	case "pg_ts_dict":
		return b.defineSearchDictionary
	case "pg_ts_config":
		return b.defineSearchConfig
	case "pg_foreign_data_wrapper":
		return b.defineWrapper
	case "pg_foreign_server":
		return b.defineServer
	case "pg_publication":
		return b.definePublication
	case "pg_event_trigger":
		return b.defineEventTrigger
	}
	return nil
}

// isLate reports whether an object must follow the rows: it needs a key or, in a reversal, a view, which would pin its columns' types.
func (b *builder) isLate(o object) bool {
	return b.leadsTo(o, func(o object) bool {
		if b.surviving != nil {
			return b.isView(o) && !b.survives(o)
		}
		return o.class == "pg_constraint"
	})
}

// scriptOf returns the earliest list of statements that an object can be in.
func (b *builder) scriptOf(o object) *[]string {
	switch isLate := b.isLate(o); {
	case b.isPastKeys && (b.Everything || isLate) || isLate && b.surviving != nil || o.class == "pg_publication" || o.class == "pg_event_trigger":
		return &b.script.After
	case isLate:
		return &b.late
	}
	return &b.script.Before
}

// write adds an object's statement. Unless exists is "", that runs only where the condition is false.
func (b *builder) write(o object, exists, statement string) {
	script := b.scriptOf(o)
	if exists != "" && !b.Failed() {
		b.guard = guardOf(o)
		*script = append(*script, setGuard(b.guard, exists))
	}
	*script = b.appended(*script, "%s", []string{statement})
	b.record(o)
}

func isSystemSchema(name string) bool {
	return name == "information_schema" || strings.HasPrefix(name, "pg_")
}

func (b *builder) createRelation(o object) (obstacle string) {
	r := b.relation(o.oid)
	switch {
	case r == nil:
	case r.Kind == catalog.Sequence:
		return b.createSequence(r)
	case r.Kind == catalog.CompositeType:
		return b.need(object{class: "pg_type", oid: b.ClassForm(r.OID).Reltype})
	case r.Kind == catalog.OrdinaryTable || r.Kind == catalog.PartitionedTable || r.Kind == catalog.ForeignTable:
		return b.createTable(r)
	case r.Kind == catalog.View || r.Kind == catalog.MaterializedView:
		return b.createView(r)
	case r.Kind == catalog.OrdinaryIndex || r.Kind == catalog.PartitionedIndex:
		// It comes with its table.
		return b.needAll(o)
	}
	return b.describe(o)
}

func (b *builder) createExtension(o object) (obstacle string) {
	row := b.Get(o.class, o.oid)
	obstacle = b.needAll(o)
	if obstacle == "" {
		schema := b.NamespaceForm(row.OID("extnamespace")).Nspname
		b.before("CREATE EXTENSION IF NOT EXISTS %s WITH SCHEMA %s", quote(row.Name("extname")), quote(schema))
	}
	return obstacle
}

// dependency is a row of pg_depend.
type dependency struct {
	from, on object
	kind     byte
}

func (b *builder) className(oid types.OID) string {
	if _, known := b.classNames[oid]; !known && oid != 0 {
		b.classNames[oid] = b.ClassForm(oid).Relname
	}
	return b.classNames[oid]
}

// dependencies decodes some rows of pg_depend. OIDs of different catalogs may be equal.
func (b *builder) dependencies(rows []*catalog.Row) (found []dependency) {
	for _, row := range rows {
		found = append(found, dependency{
			from: object{b.className(row.OID("classid")), row.OID("objid"), int(row.Int4("objsubid"))},
			on:   object{b.className(row.OID("refclassid")), row.OID("refobjid"), int(row.Int4("refobjsubid"))},
			kind: row.Char("deptype"),
		})
	}
	return found
}

// owner returns what an object belongs to by a kind of dependency, or nil.
func (b *builder) owner(o object, kind byte) *object {
	for _, d := range b.dependencies(b.DependenciesOf(o.oid)) {
		if d.from == o && d.kind == kind {
			return &d.on
		}
	}
	return nil
}

// needAll asks for everything that an object's definition mentions, and returns the first obstacle.
func (b *builder) needAll(o object) (obstacle string) {
	for _, d := range b.dependencies(b.DependenciesOf(o.oid)) {
		// The other kinds lead to what the object is a part of, such as a partitioned index.
		if d.from == o && (d.kind == 'n' || d.kind == 'a') && obstacle == "" {
			obstacle = b.need(d.on)
		}
	}
	return obstacle
}

// describe names an object for people.
func (b *builder) describe(o object) string {
	class, err := b.DB.VisibleRelation(catalog.Path{catalog.SystemSchema}, o.class)
	b.Fail(err)
	if class != nil {
		if text, err := b.printer.Description(class.OID, o.oid, o.column); err == nil {
			return text
		}
	}
	return "an entry of " + o.class
}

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
		if name := b.Get(o.class, o.oid).Name("nspname"); !isSystemSchema(name) {
			// IF NOT EXISTS would need the right to create one even where it exists.
			b.unlessExists(o, "to_regnamespace("+deparse.Literal(quote(name))+") IS NOT NULL")
			b.before("CREATE SCHEMA %s", quote(name))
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
		// A view may group by a primary key, and those are made first.
		if b.surviving != nil {
			return b.needAll(o)
		}
	case "pg_proc":
		if b.surviving != nil {
			return b.createFunction(o)
		}
	}
	return b.describe(o)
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
		return b.need(object{class: "pg_type", oid: b.Get("pg_class", r.OID).OID("reltype")})
	case r.Kind == catalog.OrdinaryTable || r.Kind == catalog.PartitionedTable:
		return b.createTable(r)
	case (r.Kind == catalog.View || r.Kind == catalog.MaterializedView) && b.surviving != nil:
		return b.createView(r)
	}
	return b.describe(o)
}

func (b *builder) createExtension(o object) (obstacle string) {
	row := b.Get(o.class, o.oid)
	if obstacle = b.needAll(o); obstacle == "" {
		schema := b.Get("pg_namespace", row.OID("extnamespace")).Name("nspname")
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
		b.classNames[oid] = b.Get("pg_class", oid).Name("relname")
	}
	return b.classNames[oid]
}

// dependencies returns the rows of pg_depend that have an OID in objid or refobjid. OIDs of different catalogs may be equal.
func (b *builder) dependencies(column string, oid types.OID) (found []dependency) {
	for _, row := range b.With("pg_depend", column, oid) {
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
	for _, d := range b.dependencies("objid", o.oid) {
		if d.from == o && d.kind == kind {
			return &d.on
		}
	}
	return nil
}

// needAll asks for everything that an object's definition mentions, and returns the first obstacle.
func (b *builder) needAll(o object) (obstacle string) {
	for _, d := range b.dependencies("objid", o.oid) {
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
	if b.Fail(err); class != nil {
		if text, err := b.printer.Description(class.OID, o.oid, o.column); err == nil {
			return text
		}
	}
	return "an entry of " + o.class
}

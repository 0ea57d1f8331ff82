package ddl

import (
	"cmp"
	"slices"

	"github.com/pgsift/pgsift/internal/catalog"
	"github.com/pgsift/pgsift/internal/value/types"
)

// constraint returns the clause that adds a constraint, or lists it as left out.
func (b *builder) constraint(c *catalog.Row, obstacles ...string) (text string, usable bool) {
	o := object{class: "pg_constraint", oid: c.OID("oid")}
	obstacle := cmp.Or(obstacles...)
	if obstacle == "" {
		text, obstacle = b.printed(b.printer.ConstraintDefinition(o.oid))
		obstacle = cmp.Or(obstacle, b.needAll(o))
	}
	if obstacle != "" {
		what := b.describe(o)
		if domain := c.OID("contypid"); domain != 0 {
			what += " on " + b.describe(object{class: "pg_type", oid: domain})
		}
		b.leaveOut(what, obstacle)
	}
	return "CONSTRAINT " + quote(c.Name("conname")) + " " + text, obstacle == ""
}

// inheritsConstraint reports whether a parent's statement gives the table a constraint.
func (t *table) inheritsConstraint(c *catalog.Row) bool {
	return !c.Bool("conislocal") && slices.ContainsFunc(t.parents, func(parent *table) bool {
		return slices.ContainsFunc(parent.constraints, func(p *catalog.Row) bool { return p.Name("conname") == c.Name("conname") })
	})
}

func (b *builder) addChecks(t *table) {
	for _, c := range t.columns {
		if row := t.notNullConstraint(c); row != nil && c.notNull != "" && row.Bool("conislocal") {
			b.record(object{class: "pg_constraint", oid: row.OID("oid")})
		}
		if !c.NotNull || c.notNull != "" {
			continue
		}
		if row := t.notNullConstraint(c); row == nil || row.Bool("convalidated") && !row.Bool("connoinherit") && (!row.Bool("conislocal") || b.hasDefaultName(t, c, row)) {
			b.after("ALTER TABLE %s ALTER COLUMN %s SET NOT NULL", t.name, quote(c.Name))
		} else if !t.inheritsConstraint(row) {
			b.addConstraint(t, row)
		}
	}
	for _, row := range t.constraints {
		if row.Char("contype") == 'c' && !t.inheritsConstraint(row) {
			b.addConstraint(t, row)
		}
	}
}

func (b *builder) addConstraint(t *table, c *catalog.Row, obstacles ...string) {
	if text, usable := b.constraint(c, obstacles...); usable {
		b.after("ALTER TABLE %s ADD %s", t.name, text)
		b.record(object{class: "pg_constraint", oid: c.OID("oid")})
	}
}

// addIndexes makes each partition's index apart, so that it keeps its name, and attaches it to the parent's.
func (b *builder) addIndexes(t *table) {
	rows := b.With("pg_index", "indrelid", t.OID)
	slices.SortFunc(rows, func(a, b *catalog.Row) int { return cmp.Compare(a.OID("indexrelid"), b.OID("indexrelid")) })
	for _, row := range rows {
		o := object{class: "pg_class", oid: row.OID("indexrelid")}
		if b.obstacles[o] = b.describe(o); !b.addIndex(t, o, row) {
			continue
		}
		b.obstacles[o] = ""
		b.record(o)
		b.addIndexSettings(o)
		name := b.nameOf(catalog.Relations, o.oid)
		if row.Bool("indisclustered") {
			b.after("ALTER TABLE %s CLUSTER ON %s", t.name, quote(b.Get(o.class, o.oid).Name("relname")))
		}
		if link := b.Find("pg_inherits", "inhrelid", o.oid); link != nil && len(t.parents) > 0 && b.hasIndex(link.OID("inhparent")) {
			b.after("ALTER INDEX %s ATTACH PARTITION %s", b.nameOf(catalog.Relations, link.OID("inhparent")), name)
		}
	}
}

func (b *builder) hasIndex(oid types.OID) bool {
	return b.isWritten(object{class: "pg_class", oid: oid})
}

func (b *builder) addIndex(t *table, o object, row *catalog.Row) (added bool) {
	if !row.Bool("indisvalid") && t.Kind != catalog.PartitionedTable {
		b.leaveOut(b.describe(o)+", which is invalid", "")
		return false
	}
	obstacle := b.needAll(o)
	if owner := b.owner(o, 'i'); owner != nil && owner.class == "pg_constraint" {
		c := b.Get(owner.class, owner.oid)
		text, usable := b.constraint(c, obstacle)
		if usable {
			b.after("ALTER TABLE ONLY %s ADD %s", t.name, text)
			b.record(*owner)
		}
		// Only an exclusion constraint's text has these.
		if options := b.storageOptions("SET", o.oid); usable && options != "" && c.Char("contype") != 'x' && t.Kind != catalog.PartitionedTable {
			b.after("ALTER INDEX %s %s", b.nameOf(catalog.Relations, o.oid), options)
		}
		return usable
	}
	text, refusal := b.printed(b.printer.IndexDefinition(o.oid, 0))
	if obstacle = cmp.Or(obstacle, refusal); obstacle != "" {
		b.leaveOut(b.describe(o), obstacle)
		return false
	}
	b.after("%s", text)
	return true
}

func (b *builder) addForeignKeys(t *table) {
	for _, c := range t.constraints {
		if c.Char("contype") != 'f' {
			continue
		}
		// A key on or to a partitioned table makes one for each partition.
		if origin := c.OID("conparentid"); origin != 0 && (len(t.parents) > 0 || b.Get("pg_constraint", origin).OID("conrelid") == t.OID) {
			continue
		}
		b.addConstraint(t, c, b.lacksRows(c.OID("confrelid")))
	}
}

// lacksRows describes a table unless the script has it with all of its rows.
func (b *builder) lacksRows(table types.OID) (obstacle string) {
	if b.chosen[table] && b.tables[table] != nil || b.survives(object{class: "pg_class", oid: table}) {
		return ""
	}
	return b.describe(object{class: "pg_class", oid: table})
}

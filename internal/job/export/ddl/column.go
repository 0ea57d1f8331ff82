package ddl

import (
	"cmp"
	"slices"

	"github.com/pgsift/pgsift/internal/catalog"
	"github.com/pgsift/pgsift/internal/value/types"
)

func (b *builder) addColumns(t *table) {
	attributes, identities := map[int]*catalog.AttributeForm{}, map[int]types.OID{}
	for _, row := range b.AttributesOf(t.OID) {
		attributes[row.Attnum] = row
	}
	for _, d := range b.ownedSequences(t.OID, 'i') {
		identities[d.on.column] = d.from.oid
	}
	// Generated columns may mention later ones, so all the types come first.
	for _, stored := range b.liveColumns(t.Relation) {
		if attributes[stored.Number] != nil {
			t.columns = append(t.columns, &column{Column: stored, typeClause: b.columnType(t, stored)})
		}
	}
	for _, c := range t.columns {
		attribute := attributes[c.Number]
		if sequence, found := identities[c.Number]; found {
			c.identity, c.hasIdentity = b.identityClause(sequence, attribute.Attidentity == 'a'), true
		}
		c.generation = b.generation(t, c)
		sameGeneration, inheritsNotNull := false, false
		for _, parent := range t.parents {
			if inherited := parent.column(c.Name); inherited != nil {
				sameGeneration = sameGeneration || inherited.generation == c.generation
				inheritsNotNull = inheritsNotNull || inherited.notNull != ""
				c.hasIdentity = c.hasIdentity || inherited.hasIdentity
			}
		}
		c.notNull = b.notNull(t, c)
		c.isOwn = attribute.Attislocal || c.identity != "" || !sameGeneration
		// To name an inherited column again would make it the table's own.
		if !c.isOwn && !inheritsNotNull && !t.IsPartition {
			c.notNull = ""
		}
	}
}

// columnType falls back on text, which can hold the values of any type.
func (b *builder) columnType(t *table, c *catalog.Column) string {
	text, obstacle := b.typeClause(c.Type.OID, c.Modifier, c.Collation)
	if obstacle == "" {
		return text
	}
	b.obstacles[t.object(c.Number)] = obstacle
	b.leaveOut("the type of "+b.describe(t.object(c.Number))+" (it becomes text)", obstacle)
	return "text"
}

// expression returns a column's default or generation expression, or "" if it has none.
func (b *builder) expression(t *table, c *column) (text, obstacle string) {
	for _, row := range b.DefaultsOf(t.OID) {
		if row.Int2("adnum") == c.Number {
			text, refusal := b.printed(b.printer.Default(t.Relation, c.Column))
			// Some releases record what a generated column mentions under the column itself.
			own := t.object(c.Number)
			return text, cmp.Or(refusal, b.obstacles[own], b.needAll(object{class: "pg_attrdef", oid: row.OID("oid")}), b.needAll(own))
		}
	}
	return "", ""
}

// generation returns "" for a column whose values must be copied.
func (b *builder) generation(t *table, c *column) string {
	if !c.Generated {
		return ""
	}
	text, obstacle := b.expression(t, c)
	if obstacle != "" {
		b.leaveOut("the expression of generated "+b.describe(t.object(c.Number))+" (its values are kept)", obstacle)
		return ""
	}
	return " GENERATED ALWAYS AS (" + text + ")" + when(c.Virtual, " VIRTUAL") + when(!c.Virtual, " STORED")
}

// notNull returns the clause for a column's definition. addChecks has those that must wait for the rows.
func (b *builder) notNull(t *table, c *column) string {
	if !c.NotNull || b.Lenient && !c.hasIdentity {
		return ""
	}
	constraint := t.notNullConstraint(c)
	switch {
	case constraint == nil:
		return " NOT NULL"
	case !constraint.Convalidated:
		return ""
	}
	return when(!b.hasDefaultName(t, c, constraint), " CONSTRAINT "+quote(constraint.Conname)) + " NOT NULL" + when(constraint.Connoinherit, " NO INHERIT")
}

func (b *builder) hasDefaultName(t *table, c *column, notNull *catalog.ConstraintForm) bool {
	name := notNull.Conname
	return name == t.Name+"_"+c.Name+"_not_null" && len(b.ConstraintsNamed(name)) == 1
}

// notNullConstraint returns nil in the releases where NOT NULL is only a flag.
func (t *table) notNullConstraint(c *column) *catalog.ConstraintForm {
	for _, row := range t.constraints {
		if row.Contype == 'n' && slices.Equal(row.Words("conkey", types.Int2OID), []int64{int64(c.Number)}) {
			return row
		}
	}
	return nil
}

// addDefaults comes after all tables, so that none inherits a default that it has dropped.
func (b *builder) addDefaults(t *table) {
	for _, d := range b.ownedSequences(t.OID, 'a') {
		for _, c := range t.columns {
			if c.Number == d.on.column && b.need(d.from) == "" && b.owner(d.from, 'e') == nil {
				// A sequence that exists already may belong to another table by now.
				b.guard = guardOf(d.from)
				b.before("ALTER SEQUENCE %s OWNED BY %s.%s", b.nameOf(catalog.Relations, d.from.oid), t.name, quote(c.Name))
				b.guard = t.guard
			}
		}
	}
	for _, c := range t.columns {
		if c.Generated {
			continue
		}
		if text, obstacle := b.expression(t, c); obstacle != "" {
			b.leaveOut("the default of "+b.describe(t.object(c.Number)), obstacle)
		} else if text != "" {
			add := b.before
			if t.Kind == catalog.View {
				add = b.after
			}
			add("ALTER TABLE ONLY %s ALTER COLUMN %s SET DEFAULT %s", t.name, quote(c.Name), text)
		}
	}
}

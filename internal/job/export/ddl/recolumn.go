package ddl

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/pgsift/pgsift/internal/catalog"
	"github.com/pgsift/pgsift/internal/sql/deparse"
	"github.com/pgsift/pgsift/internal/value/types"
)

// alteration is a column of a table that the transaction did not drop.
type alteration struct {
	ColumnOf
	// table is the name that the table has now.
	table string
	// isInherited is set if a statement on the table's parent reaches it.
	isInherited bool
}

// alterationOf names the change as left out, and returns nil, if its table cannot be altered.
func (r *reverser) alterationOf(o object, change string) *alteration {
	table, current := r.relation(o.oid), r.Current(o.oid)
	if table == nil {
		return nil
	}
	if current == nil || table.Kind != catalog.OrdinaryTable && table.Kind != catalog.PartitionedTable {
		r.leaveOut(change+" of "+r.describe(o)+when(current == nil, ", which is gone now"), "")
		return nil
	}
	c, err := table.ColumnNumbered(o.column)
	r.Fail(err)
	if c == nil {
		return nil
	}
	return &alteration{
		ColumnOf: ColumnOf{Table: table, Column: c, Guard: fmt.Sprintf("%s_%d", guardOf(o), o.column)},
		table:    current.QualifiedName(), isInherited: r.attribute(o).Attinhcount > 0,
	}
}

func columnNamed(table, column string) string {
	return "SELECT FROM pg_attribute WHERE attrelid = " + deparse.Literal(table) + "::regclass AND attname = " + deparse.Literal(column)
}

// retype gives columns their old types. The values go through their text, which is how the changed rows are compared afterwards.
func (r *reverser) retype(columns []object) {
	for _, o := range columns {
		a := r.alterationOf(o, "the new type")
		if a == nil {
			continue
		}
		name := a.Name
		current, err := r.Current(o.oid).ColumnNumbered(o.column)
		r.Fail(err)
		if current != nil && current.Type != nil {
			name = current.Name
		}
		clause, obstacle := r.typeClause(a.Type.OID, a.Modifier, a.Collation)
		if obstacle != "" {
			r.leaveOut("the new type of "+r.describe(o), obstacle)
			continue
		}
		r.result.Retyped = append(r.result.Retyped, a.ColumnOf)
		if a.isInherited {
			continue
		}
		isSame := r.isType("atttypid, atttypmod", a.Type.OID, a.Modifier)
		if a.Collation != 0 {
			isSame += " AND attcollation = " + r.collationOID(a.Collation)
		}
		// Cast without a modifier, a value that is too long is an error rather than cut short.
		using := fmt.Sprintf(" USING CASE num_nonnulls(%[1]s) WHEN 1 THEN concat(%[1]s)::%s END", quote(name), r.typeName(a.Type.Base().OID, types.NoModifier))
		r.guard = a.Guard
		r.script.Before = append(r.script.Before, setGuard(a.Guard, "EXISTS ("+columnNamed(a.table, name)+"\n    AND "+isSame+")"))
		r.before("ALTER TABLE %s ALTER COLUMN %s TYPE %s%s", a.table, quote(name), clause, when(!a.Generated, using))
		r.guard = ""
		r.result.Done = append(r.result.Done, "give "+r.describe(o)+" the type "+clause)
	}
}

// restoreColumns adds dropped columns without NOT NULL, which must wait for their values.
func (r *reverser) restoreColumns(columns []object) {
	var guards, statements []string
	for _, o := range columns {
		a := r.alterationOf(o, "the drop")
		if a == nil {
			continue
		}
		t := &table{Relation: a.Table, name: a.table}
		clause, obstacle := r.typeClause(a.Type.OID, a.Modifier, a.Collation)
		expression, lacking := r.expression(t, &column{Column: a.Column})
		obstacle = cmp.Or(obstacle, lacking)
		if obstacle != "" {
			r.leaveOut("the drop of "+r.describe(o), obstacle)
			continue
		}
		guards = append(guards, setGuard(a.Guard, "EXISTS ("+columnNamed(a.table, a.Name)+")"))
		r.guard, a.Default = a.Guard, expression
		switch {
		case a.isInherited:
		case a.Generated:
			r.after("ALTER TABLE %s ADD COLUMN %s %s%s%s", a.table, quote(a.Name), clause, r.generation(t, &column{Column: a.Column}), when(a.NotNull, " NOT NULL"))
		default:
			statements = append(statements, r.guarded("ALTER TABLE "+a.table+" ADD COLUMN "+quote(a.Name)+" "+clause+r.identityOf(o, a)))
		}
		if expression != "" && !a.Generated {
			statements = append(statements, r.guarded("ALTER TABLE ONLY "+a.table+" ALTER COLUMN "+quote(a.Name)+" SET DEFAULT "+expression))
		}
		r.finishColumn(o, a)
		r.result.Restored = append(r.result.Restored, a.ColumnOf)
		r.guard = ""
	}
	r.result.Columns = slices.Concat(guards, statements)
}

// identityOf returns the clause of an identity column, which takes any value until the rows are in.
func (r *reverser) identityOf(o object, a *alteration) string {
	for _, d := range r.ownedSequences(o.oid, 'i') {
		if d.on != o {
			continue
		}
		if r.attribute(o).Attidentity == 'a' {
			r.after("ALTER TABLE %s ALTER COLUMN %s SET GENERATED ALWAYS", a.table, quote(a.Name))
		}
		s := sequence{Relation: r.relation(d.from.oid)}
		if s.Relation == nil {
			return ""
		}
		a.Default = "nextval(" + deparse.Literal(s.QualifiedName()) + ")"
		last, called, err := r.sequenceValue(s.Relation)
		r.Fail(err)
		return r.identityClause(s.OID, false) + ";\n" + setValue(s, last, called)
	}
	return ""
}

func (r *reverser) finishColumn(o object, a *alteration) {
	for _, d := range r.ownedSequences(o.oid, 'a') {
		if d.on == o && r.need(d.from) == "" {
			name := r.nameOf(catalog.Relations, d.from.oid)
			r.after("ALTER SEQUENCE %s OWNER TO %s", name, r.roleName(r.ClassForm(o.oid).Relowner))
			r.after("ALTER SEQUENCE %s OWNED BY %s.%s", name, a.table, quote(a.Name))
		}
	}
	for _, row := range r.CommentsOn(o.oid) {
		if r.subjectOf("pg_description", row) == o {
			r.after("COMMENT ON COLUMN %s.%s IS %s", a.table, quote(a.Name), deparse.Literal(row.Text("description")))
		}
	}
	r.addColumnGrants(a.table, r.attribute(o))
	if !a.isInherited {
		r.result.Done = append(r.result.Done, "add "+r.describe(o)+", as its last")
	}
}

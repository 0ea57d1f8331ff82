package ddl

import (
	"cmp"
	"slices"
	"strings"

	"github.com/pgsift/pgsift/internal/catalog"
	"github.com/pgsift/pgsift/internal/sql/deparse"
	"github.com/pgsift/pgsift/internal/value/types"
)

// table is one that the script creates.
type table struct {
	*catalog.Relation
	name    string
	columns []*column
	// parents has those that the script creates too.
	parents     []*table
	constraints []*catalog.ConstraintForm
	// guard is that of a table which is only referred to, and so may exist already.
	guard string
}

// column is a column's definition, in parts that can be compared with a parent's.
type column struct {
	*catalog.Column
	typeClause, generation, identity, notNull string
	// isOwn is set if the table says more of the column than it inherits.
	isOwn bool
	// hasIdentity is also set in the partitions of a table whose column has one.
	hasIdentity bool
}

func (t *table) column(name string) *column {
	if i := slices.IndexFunc(t.columns, func(c *column) bool { return c.Name == name }); i >= 0 {
		return t.columns[i]
	}
	return nil
}

func (t *table) object(column int) object { return object{"pg_class", t.OID, column} }

func (b *builder) liveColumns(r *catalog.Relation) []*catalog.Column {
	if r == nil {
		return nil
	}
	columns, err := r.Columns()
	b.Fail(err)
	return slices.DeleteFunc(slices.Clone(columns), func(c *catalog.Column) bool { return c.Type == nil })
}

func (b *builder) createTable(r *catalog.Relation) (obstacle string) {
	row := b.ClassForm(r.OID)
	t := &table{Relation: r, constraints: byName(b.ConstraintsOn(r.OID))}
	key, obstacle := b.partitionKey(t)
	server := ""
	if r.Kind == catalog.ForeignTable {
		server, obstacle = b.serverClause(r.OID)
	}
	if method := row.Relam; method != 0 {
		obstacle = cmp.Or(obstacle, b.need(object{class: "pg_am", oid: method}))
	}
	if obstacle != "" {
		return obstacle
	}
	t.name, t.parents = b.declare(catalog.Relations, row.Row), b.parentsOf(r)
	b.addColumns(t)
	if !b.chosen[r.OID] || b.surviving != nil {
		b.unlessRelationExists(r.OID, t.name)
		t.guard = b.guard
	}
	for _, d := range b.ownedSequences(t.OID, 'i') {
		b.sequences = append(b.sequences, sequence{Relation: b.relation(d.from.oid), guard: t.guard})
	}

	// INHERITS puts the parents' columns first, which is not always where they are.
	inherits := !r.IsPartition && len(t.parents) > 0 && t.hasInheritedOrder()
	var definitions, parents []string
	for _, c := range t.columns {
		if c.isOwn || !inherits {
			definitions = append(definitions, quote(c.Name)+" "+c.typeClause+c.generation+c.identity+c.notNull)
		}
	}
	for _, parent := range t.parents {
		parents = append(parents, parent.name)
	}
	b.before("CREATE %sTABLE %s %s%s%s%s", when(key == "", persistence(row))+when(server != "", "FOREIGN "), t.name, list(definitions),
		when(inherits, " INHERITS ("+strings.Join(parents, ", ")+")"), when(key != "", " PARTITION BY "+key)+server+b.methodClause(row), b.storageOptions(" WITH", r.OID))
	if b.Failed() {
		return lostEntry
	}
	for _, parent := range parents {
		if r.IsPartition {
			b.attach(t, parent)
		} else if !inherits {
			b.before("ALTER TABLE %s INHERIT %s", t.name, parent)
		}
	}
	if !r.IsPartition && !inherits && len(parents) > 0 {
		b.markInherited(t)
	}
	if row.Has("relhasoids") && row.Bool("relhasoids") {
		b.leaveOut("the oid column of table "+t.name, "")
	}
	b.tables[r.OID], b.made = t, append(b.made, t)
	b.record(t.object(0))
	for _, d := range b.ownedSequences(t.OID, 'i') {
		b.record(d.from)
	}
	b.addOfType(t, row.Reloftype)
	b.addRows(t)
	return ""
}

// markInherited takes back what INHERIT leaves as a table's own, as pg_upgrade does. No command can, so it takes a superuser.
func (b *builder) markInherited(t *table) {
	table, lines := deparse.Literal(t.name)+"::regclass", ""
	for _, c := range t.columns {
		if !c.isOwn {
			lines += "UPDATE pg_attribute SET attislocal = false WHERE attrelid = " + table + " AND attname = " + deparse.Literal(c.Name) + ";\n"
		}
		if row := t.notNullConstraint(c); row != nil && c.notNull != "" && t.inheritsConstraint(row) {
			lines += "UPDATE pg_constraint SET conislocal = false WHERE conrelid = " + table + " AND conname = " + deparse.Literal(row.Conname) + ";\n"
		}
	}
	if lines != "" {
		guard := b.sharedGuard("is_superuser", "current_setting('is_superuser')::boolean", "this user is no superuser, so some inherited columns become their tables' own too")
		b.appendGuarded(&b.script.Before, under(guard, lines))
	}
}

// addOfType ties a typed table to its type, unless either has lost a column's type.
func (b *builder) addOfType(t *table, composite types.OID) {
	if composite == 0 {
		return
	}
	if obstacle := b.need(object{class: "pg_type", oid: composite}); obstacle != "" {
		b.leaveOut("the OF clause of table "+t.name, obstacle)
		return
	}
	b.before("ALTER TABLE %s OF %s", t.name, b.nameOf(catalog.Types, composite))
}

func (b *builder) partitionKey(t *table) (key, obstacle string) {
	if t.Kind != catalog.PartitionedTable {
		return "", ""
	}
	columns := b.liveColumns(t.Relation)
	for _, d := range b.dependencies(b.DependenciesOf(t.OID)) {
		if d.from == t.object(0) && d.on.class != "pg_class" && d.on.class != "pg_am" {
			obstacle = cmp.Or(obstacle, b.need(d.on))
		}
		// Each column of the key depends on the table.
		for _, c := range columns {
			if d.kind == 'i' && d.from == t.object(c.Number) {
				obstacle = cmp.Or(obstacle, b.need(object{class: "pg_type", oid: c.Type.OID}))
			}
		}
	}
	key, refusal := b.printed(b.printer.PartitionKeyDefinition(t.OID))
	return key, cmp.Or(obstacle, refusal)
}

// parentsOf creates the chosen parents. A table stands alone without the others.
func (b *builder) parentsOf(r *catalog.Relation) (parents []*table) {
	links := b.ParentLinks(r.OID)
	slices.SortFunc(links, func(a, b *catalog.InheritsForm) int { return cmp.Compare(a.Inhseqno, b.Inhseqno) })
	for _, link := range links {
		parent := object{class: "pg_class", oid: link.Inhparent}
		if b.chosen[parent.oid] && !link.Inhdetachpending && b.need(parent) == "" && b.tables[parent.oid] != nil {
			parents = append(parents, b.tables[parent.oid])
		} else if !b.survives(parent) {
			b.leaveOut("the link from table "+r.QualifiedName()+" to its parent", b.describe(parent))
		}
	}
	return parents
}

func (t *table) hasInheritedOrder() bool {
	var order []string
	for _, source := range append(slices.Clone(t.parents), t) {
		for _, c := range source.columns {
			if (source != t || c.isOwn) && !slices.Contains(order, c.Name) {
				order = append(order, c.Name)
			}
		}
	}
	return slices.EqualFunc(order, t.columns, func(name string, c *column) bool { return name == c.Name })
}

func (b *builder) attach(t *table, parent string) {
	if statement := b.attachment(t, parent); statement != "" {
		b.before("%s", statement)
	} else {
		t.parents = nil
	}
}

// attachment returns the statement that makes a table a partition, or lists the link as left out and returns "".
func (b *builder) attachment(t *table, parent string) string {
	tree, err := t.BoundTree()
	b.Fail(err)
	bound, obstacle := b.printed(b.printer.Expression(tree, t.OID))
	if obstacle != "" {
		b.leaveOut("the link from table "+t.name+" to its parent", obstacle)
		return ""
	}
	return "ALTER TABLE " + parent + " ATTACH PARTITION " + t.name + " " + bound
}

// storageOptions returns a keyword and the storage parameters of a relation and its TOAST table, if they have any.
func (b *builder) storageOptions(keyword string, relation types.OID) string {
	var options []string
	add := func(prefix string, row *catalog.Row) {
		for _, option := range row.Texts("reloptions") {
			name, value, _ := strings.Cut(option, "=")
			options = append(options, prefix+quote(name)+" = "+deparse.Literal(value))
		}
	}
	row := b.ClassForm(relation)
	add("", row.Row)
	if toast := b.FindClassForm(row.Reltoastrelid); toast != nil {
		add("toast.", toast.Row)
	}
	return when(len(options) > 0, keyword+" ("+strings.Join(options, ", ")+")")
}

// addRows notes that a table's rows must be copied, if it was chosen for more than its definition.
func (b *builder) addRows(t *table) {
	if !b.chosen[t.OID] && t.Kind != catalog.ForeignTable {
		b.leaveOut("the rows of table "+t.name+", which is there only because something refers to it", "")
		return
	}
	if len(b.Chunks[t.Relation]) > 0 {
		b.leaveOut("the chunks and policies of hypertable "+t.name+" (it becomes one plain table, with all its rows)", "")
	}
	if t.Kind == catalog.OrdinaryTable {
		rows := Table{Relation: t.Relation, Into: b.entrance(t).name}
		for _, c := range t.columns {
			if c.generation == "" {
				rows.Copied = append(rows.Copied, c.Column)
			}
		}
		b.script.Tables = append(b.script.Tables, rows)
	}
}

// entrance returns the table that a partition's rows must go through. Some hashes, such
// as an enum's, differ in another database, where a row may belong in another partition.
func (b *builder) entrance(t *table) *table {
	entrance := t
	for t.IsPartition && len(t.parents) > 0 {
		t = t.parents[0]
		partitioning, err := t.Partitioning()
		b.Fail(err)
		if partitioning != nil && partitioning.Strategy == catalog.ByHash {
			entrance = t
		}
	}
	return entrance
}

// orderByReferences moves each table's rows behind those of the tables that it refers to, as far as no cycle forbids.
func (b *builder) orderByReferences() {
	waiting := map[types.OID]Table{}
	for _, t := range b.script.Tables {
		waiting[t.OID] = t
	}
	var ordered []Table
	var visit func(table types.OID)
	visit = func(table types.OID) {
		t, isWaiting := waiting[table]
		if !isWaiting {
			return
		}
		delete(waiting, table)
		for _, key := range b.ConstraintsOn(table) {
			if key.Contype != 'f' {
				continue
			}
			family, err := b.relation(key.Confrelid).Family()
			b.Fail(err)
			for _, referred := range family {
				visit(referred.OID)
			}
		}
		ordered = append(ordered, t)
	}
	for _, t := range b.script.Tables {
		visit(t.OID)
	}
	b.script.Tables = ordered
}

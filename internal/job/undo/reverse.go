package undo

import (
	"slices"

	"github.com/pgsift/pgsift/internal/catalog"
	"github.com/pgsift/pgsift/internal/changes"
	"github.com/pgsift/pgsift/internal/job/export/ddl"
	"github.com/pgsift/pgsift/internal/value/batch"
	"github.com/pgsift/pgsift/internal/value/types"
)

// reverse plans the statements that take back the stage's changes to the schema, and reads the rows that those took away.
func (st *stage) reverse(written []changes.WrittenCatalog) error {
	t, err := st.transaction(written)
	if err != nil {
		return err
	}
	if st.reversal, err = ddl.Reverse(t); err != nil {
		return err
	}
	for _, what := range st.reversal.LeftOut {
		st.leaveOut(what)
	}
	for _, what := range st.reversal.Done {
		st.Summary.Schema = st.addLine(st.Summary.Schema, what)
	}
	if err := st.reshape(); err != nil {
		return err
	}
	for _, table := range st.reversal.Dropped {
		if err := st.readReplaced(table, nil); err != nil {
			return err
		}
	}
	for _, table := range st.reversal.Refilled {
		after, err := t.After.Relation(table.OID)
		if err != nil {
			return err
		}
		if err := st.readReplaced(table, after); err != nil {
			return err
		}
	}
	return nil
}

func (st *stage) transaction(written []changes.WrittenCatalog) (t ddl.Transaction, err error) {
	before, err := st.open(st.log.Before(st.commits[0]))
	if err != nil {
		return t, err
	}
	after, err := st.open(st.log.After(st.commits[0]))
	if err != nil {
		return t, err
	}
	name := ""
	for _, w := range written {
		t.Catalogs, name = append(t.Catalogs, w.Catalog), max(name, w.Database)
	}
	slices.Sort(t.Catalogs)
	t.Catalogs = slices.Compact(t.Catalogs)
	if t.After, err = st.databaseIn(after, name); err != nil {
		return t, err
	}
	if err := st.useDatabase(t.After); err != nil {
		return t, err
	}
	if t.Before, err = before.DatabaseNumbered(t.After.OID); err != nil {
		return t, err
	}
	t.End = st.schema.db
	t.Current = func(table types.OID) *catalog.Relation {
		if now, _ := st.schema.shapeOf(table); now != nil { // reshape meets the error.
			return now.relation
		}
		return nil
	}
	if len(st.Filter.Tables) > 0 {
		t.Wants = st.wants
	}
	return t, nil
}

// databaseIn takes "" for a transaction that wrote only the catalogs which all databases share. Any that outlasts it will do then.
func (st *stage) databaseIn(cluster *catalog.Cluster, name string) (*catalog.Database, error) {
	if name != "" {
		return cluster.Database(name)
	}
	if st.schema != nil {
		if db, err := cluster.DatabaseNumbered(st.schema.db.OID); db != nil || err != nil {
			return db, err
		}
	}
	return slices.MinFunc(cluster.Databases(), func(a, b *catalog.Database) int { return int(int64(a.OID) - int64(b.OID)) }), nil
}

// wants reports whether the filter names a table or one above it, as it was called then or is now.
func (st *stage) wants(table *catalog.Relation) bool {
	lineage, _ := table.Lineage() // Reading its rows meets the error.
	return slices.ContainsFunc(lineage, func(member *catalog.Relation) bool {
		now, _ := st.schema.db.Relation(member.OID)
		return st.Filter.Names(member) || now != nil && st.Filter.Names(now)
	})
}

// reshape makes the schema what it is once the reversal's first statements have run.
func (st *stage) reshape() error {
	r := st.reversal
	for _, oid := range r.Created {
		st.replaced[oid] = true
	}
	for _, table := range r.Dropped {
		restored, err := newShape(table)
		if err != nil {
			return err
		}
		restored.isRestored, restored.contentsBefore = true, &st.commits[0]
		st.schema.shapes[table.OID] = restored
	}
	for _, c := range r.Retyped {
		now, err := st.schema.shapeOf(c.Table.OID)
		if err != nil {
			return err
		}
		if current := now.numbered(c.Number); current != nil {
			retyped := *c.Column
			retyped.Name = current.Name
			now.put(&retyped)
		}
		st.retyped[c.Table.OID] = true
	}
	for _, c := range r.Restored {
		now, err := st.schema.shapeOf(c.Table.OID)
		if err != nil {
			return err
		}
		// One of its name may be there again, which the script then fills.
		now.columns = slices.DeleteFunc(now.columns, func(other *catalog.Column) bool { return other.Name == c.Name })
	}
	return nil
}

// readReplaced takes all of a table's rows from before the transaction as deleted, and those after it as inserted.
// Netting leaves the ones that differ. after is nil for a table that was dropped.
func (st *stage) readReplaced(before, after *catalog.Relation) error {
	st.replaced[before.OID] = true
	if before.IsUnlogged {
		st.leaveOut("the rows of " + before.QualifiedName() + ", which is unlogged")
		return nil
	}
	f, err := st.newFeed(before)
	if f == nil || err != nil {
		return err
	}
	b := f.book
	b.isNew, b.mayBeGone = after == nil, st.retyped[before.OID]
	next := b.Len()
	if err := st.scanInto(f, before, func(s step) error { return b.Add(s.Change) }); err != nil || after == nil {
		return err
	}
	o, err := st.originOf(after)
	if err != nil {
		return err
	}
	if f.projection, err = st.project(o, b.layout); err != nil {
		return err
	}
	// ALTER TYPE keeps the rows' order, which is all that pairs them where there is no key.
	end := b.Len()
	return st.scanInto(f, after, func(s step) error {
		s.Old, s.New = 0, s.Old
		if b.keyFields > 0 || !b.mayBeGone || next == end {
			return b.Add(s.Change)
		}
		b.Complete(next, s.Change)
		next++
		return nil
	})
}

// scanInto passes on each of a table's rows as a delete.
func (st *stage) scanInto(f *feed, table *catalog.Relation, take func(step) error) error {
	steps := make([]step, batch.Capacity)
	var rows batch.Rows
	return st.scan(table, func(b *changes.Batch) error {
		rows = append(rows[:0], b.Rows...)
		if err := st.put(f, b, steps, func(uint16) changes.Operation { return changes.Delete }); err != nil {
			return err
		}
		for _, row := range rows {
			if err := take(steps[row]); err != nil {
				return err
			}
		}
		return nil
	})
}

// restoreColumns reads the values of the dropped columns, and leaves the shapes as the whole stage does.
func (st *stage) restoreColumns() error {
	byTable := map[*catalog.Relation][]ddl.ColumnOf{}
	var tables []*catalog.Relation
	for _, c := range st.reversal.Restored {
		if byTable[c.Table] == nil {
			tables = append(tables, c.Table)
		}
		byTable[c.Table] = append(byTable[c.Table], c)
	}
	for _, table := range tables {
		if err := st.fill(table, byTable[table]); err != nil {
			return err
		}
	}
	for _, table := range slices.Concat(tables, st.reversal.Refilled) {
		if now := st.schema.shapes[table.OID]; now != nil {
			now.contents, now.contentsBefore = table, &st.commits[0]
		}
	}
	return nil
}

func (st *stage) fill(table *catalog.Relation, columns []ddl.ColumnOf) error {
	now := st.schema.shapes[table.OID]
	all, err := table.Columns()
	if err != nil {
		return err
	}
	o, b := &origin{then: table, columns: all, now: now}, &book{moved: -1}
	if table.Kind == catalog.OrdinaryTable {
		if b.layout, err = st.schema.layoutOf(o, []*shape{now}, st.olderDatabases(o)); err != nil {
			return err
		}
	}
	for _, c := range columns {
		now.put(c.Column)
	}
	b.restored = slices.DeleteFunc(slices.Clone(columns), func(c ddl.ColumnOf) bool { return c.Generated })
	switch {
	case b.layout == nil || len(b.restored) == 0:
		return nil
	case table.IsUnlogged:
		st.leaveOut("the values of the dropped columns of " + table.QualifiedName() + ", which is unlogged")
		return nil
	case b.keyFields > 0:
		b.fields = b.fields[:b.keyFields]
	}
	for _, c := range b.restored {
		name, err := st.schema.baseTypeName(c.Type, table.Database())
		if err != nil {
			return err
		}
		b.fields = append(b.fields, field{Column: c.Column, typeName: name})
	}
	b.Ledger = st.store.New(b.keyFields)
	p, err := st.project(o, b.layout)
	if err != nil {
		return err
	}
	if err := st.scanInto(&feed{p, b}, table, func(s step) error { return b.Add(s.Change) }); err != nil {
		return err
	}
	st.fills = append(st.fills, st.cut(b)...)
	return nil
}

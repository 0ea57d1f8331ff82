package ddl

import (
	"cmp"
	"slices"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/catalog"
	"github.com/pgsift/pgsift/internal/value/types"
)

// Transaction is one that wrote to a database's catalogs.
type Transaction struct {
	// Before and After are the database on either side of its commit, and End where the script will find it.
	Before, After, End *catalog.Database
	// Catalogs names those that it wrote.
	Catalogs []string
	// Current returns a table as the script will find it, or nil if it is gone.
	Current func(table types.OID) *catalog.Relation
	// Wants is nil, or chooses the tables whose changes, with their dependents', are taken back.
	Wants func(table *catalog.Relation) bool
}

// Reversal takes back a Transaction's changes to the schema. Its statements do nothing where that is done already.
// Its relations and columns are those from before the transaction.
type Reversal struct {
	// Before goes ahead of the rows. Columns follows them, since the dropped columns are filled by the rows' old keys.
	// After adds what must hold for the rows.
	Before, Columns, After []string
	// Dropped has the tables that Before makes anew, and Refilled those that were truncated or rewritten.
	Dropped, Refilled []*catalog.Relation
	// Created has the tables that the transaction made.
	Created []types.OID
	// Retyped gets its old types in Before, and Restored is added by Columns.
	Retyped, Restored []ColumnOf
	// Done describes what the statements do, and LeftOut the changes that they do not take back.
	Done, LeftOut []string
}

// ColumnOf is a column with its table.
type ColumnOf struct {
	Table *catalog.Relation
	*catalog.Column
	// Guard is the psql variable that says whether Columns has added it.
	Guard string
	// Default is "", or the expression for the rows that came after it was dropped.
	Default string
}

// reverser is the state of one Reversal. Its builder reads the catalogs from before the transaction.
type reverser struct {
	*builder
	Transaction
	end    *builder
	result Reversal
	// loose has the dropped indexes, constraints, triggers and so on, other than those that come with a dropped table.
	loose []object
}

// Reverse returns the statements that take back a transaction's changes to the schema. Call it under source.Guard.
func Reverse(t Transaction) (*Reversal, error) {
	options := Options{Warn: func(*sqlstate.Error) {}}
	r := &reverser{builder: newBuilder(t.Before, options), Transaction: t, end: newBuilder(t.End, options)}
	r.surviving = newBuilder(t.After, options)
	d := compare(r.builder, r.surviving, t.Catalogs)
	for _, o := range d.created {
		if o.class == "pg_class" && o.column == 0 {
			r.result.Created = append(r.result.Created, o.oid)
		}
	}
	dropped := r.cancelRebuilt(r.relevant(r.builder, d.dropped), r.relevant(r.surviving, d.created))
	r.retype(r.wanted(r.builder, d.retyped))
	r.restore(dropped)
	r.restoreContents(r.wanted(r.builder, d.refiled))
	for _, o := range r.wanted(r.builder, d.altered) {
		r.leaveOut("a change to "+r.describe(o), "")
	}
	for _, name := range d.unnamed {
		if r.Wants == nil {
			r.leaveOut("a change to "+cmp.Or(when(name == "pg_largeobject", "large objects"), "the catalog "+name), "")
		}
	}
	r.result.Before, r.result.After, r.result.LeftOut = r.script.Before, r.script.After, slices.Compact(r.script.LeftOut)
	return &r.result, cmp.Or(r.Err(), r.surviving.Err(), r.end.Err())
}

// wanted leaves out the objects that are temporary, or that have nothing to do with the chosen tables.
func (r *reverser) wanted(b *builder, objects []object) []object {
	isChosen := func(o object) bool {
		if o.class != "pg_class" {
			return false
		}
		relation := b.relation(o.oid)
		return relation != nil && r.Wants(relation)
	}
	return slices.DeleteFunc(objects, func(o object) bool {
		defer b.forgetRows()
		return b.isTemporary(o) || r.Wants != nil && !b.leadsTo(o, isChosen)
	})
}

// relevant is wanted for objects that come or go. It also leaves out those that do so as a part of another.
func (r *reverser) relevant(b *builder, objects []object) []object {
	return slices.DeleteFunc(r.wanted(b, objects), func(o object) bool {
		defer b.forgetRows()
		return o.column == 0 && (!b.standsAlone(o) || b.isImplied(o))
	})
}

// cancelRebuilt drops what the transaction created, and returns what is to be made anew. ALTER TYPE builds
// a column's indexes and constraints again under new OIDs, and will do so once more: those are left alone.
func (r *reverser) cancelRebuilt(dropped, created []object) []object {
	former := map[string]object{}
	for _, o := range dropped {
		former[r.title(o)] = o
	}
	var rebuilt []object
	for _, o := range slices.Backward(created) {
		title := r.surviving.title(o)
		old, found := former[title]
		if found && r.isRebuilt(old, r.surviving, o) {
			rebuilt = append(rebuilt, old)
		} else {
			r.remove(o, title, found)
		}
	}
	return slices.DeleteFunc(dropped, func(o object) bool { return slices.Contains(rebuilt, o) })
}

// remove drops a created object if that loses no data, and otherwise names it.
func (r *reverser) remove(o object, title string, isReplaced bool) {
	holder, isPart := r.surviving.holderOf(o)
	if isPart && !r.has(holder) && !r.surviving.isView(holder) {
		return // It stays with its new table or column, which is named.
	}
	statement := r.surviving.dropStatement(o)
	switch {
	case statement == "":
		r.leaveOut("the creation of "+title, "")
	case r.end.has(o) && r.end.title(o) != title:
		r.leaveOut("the creation of "+title+", which has another name now", "")
	case isPart && r.surviving.isView(holder) && !r.has(holder): // It goes with its view.
	case r.end.has(o):
		r.before("%s", statement)
		if !isReplaced {
			r.result.Done = append(r.result.Done, "drop "+title)
		}
	}
}

// restore makes the dropped objects anew.
func (r *reverser) restore(dropped []object) {
	var columns, views []object
	for _, o := range dropped {
		if o.class == "pg_class" && o.column == 0 {
			r.chosen[o.oid] = true
		}
	}
	for _, o := range dropped {
		holder, isPart := r.holderOf(o)
		switch {
		case o.column != 0:
			columns = append(columns, o)
		case isPart:
			r.addLoose(o, holder)
		case r.isView(o):
			views = append(views, o)
		default:
			r.restoreWhole(o)
		}
		r.forgetRows()
	}
	r.addAllDefaults()
	r.restoreColumns(columns)
	r.addToTables(r.made, r.addStorage, r.addChecks, r.addIndexes)
	r.restoreLoose(func(o object) bool { return r.isKeyOrCheck(o) })
	r.addToTables(r.made, r.addForeignKeys, r.rejoinParents)
	for _, o := range views {
		r.restoreWhole(o)
	}
	r.restoreLoose(func(object) bool { return true })
	r.addToTables(r.made, r.addTableSettings)
	r.finishSequences()
	r.eachWritten("the comment", r.addComment)
	r.addAccess()
	r.refreshViews()
	for _, t := range r.script.Tables {
		r.result.Dropped = append(r.result.Dropped, t.Relation)
	}
}

func (r *reverser) restoreWhole(o object) {
	if obstacle := r.need(o); obstacle != "" {
		what := r.describe(o)
		r.leaveOut("the drop of "+what, when(obstacle != what, obstacle))
		return
	}
	r.result.Done = append(r.result.Done, "create "+r.describe(o))
}

// rejoinParents links a table to the parents that were not dropped. It has its indexes by now, so they keep their names.
func (r *reverser) rejoinParents(t *table) {
	for _, link := range r.ParentLinks(t.OID) {
		if !r.survives(object{class: "pg_class", oid: link.Inhparent}) {
			continue
		}
		parent := r.Current(link.Inhparent)
		if parent == nil {
			r.leaveOut("the link from table "+t.name+" to its parent, which is gone now", "")
		} else if !t.IsPartition {
			r.after("ALTER TABLE %s INHERIT %s", t.name, parent.QualifiedName())
		} else if statement := r.attachment(t, parent.QualifiedName()); statement != "" {
			r.after("%s", statement)
		}
	}
}

// restoreContents sees to the relations that were truncated, rewritten, refreshed or restarted.
func (r *reverser) restoreContents(refiled []object) {
	for _, o := range refiled {
		relation := r.relation(o.oid)
		switch {
		case relation == nil || catalog.IsBuiltin(o.oid):
		case relation.Kind == catalog.OrdinaryTable:
			r.result.Refilled = append(r.result.Refilled, relation)
		case relation.Kind == catalog.MaterializedView:
			r.leaveOut("the new contents of "+r.describe(o), "")
		case relation.Kind == catalog.Sequence && r.end.has(o):
			last, called, err := r.sequenceValue(relation)
			r.Fail(err)
			current := sequence{Relation: r.end.relation(o.oid)}
			r.after("%s", setValue(current, last, called)+r.unlessAhead(current, last, called))
			r.result.Done = append(r.result.Done, "advance "+r.describe(o)+" to where it was")
		}
	}
}

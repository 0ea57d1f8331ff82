package history

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/pgsift/pgsift/internal/catalog"
	"github.com/pgsift/pgsift/internal/format/transam"
	"github.com/pgsift/pgsift/internal/format/walrecord"
)

// Kind says what a SchemaChange is to.
type Kind string

// The kinds. A table's own Change says if it is made, emptied or dropped.
const (
	Column      Kind = "column"
	Constraint  Kind = "constraint"
	Function    Kind = "function"
	Index       Kind = "index"
	LargeObject Kind = "large object"
	Schema      Kind = "schema"
	Sequence    Kind = "sequence"
	Table       Kind = "table"
	Trigger     Kind = "trigger"
	Type        Kind = "type"
	View        Kind = "view"
)

// SchemaChange is what a transaction did to something other than rows, under the names of that moment.
// The parts of what it made or dropped whole are left out.
type SchemaChange struct {
	Database string `json:"database"`
	Kind     Kind   `json:"kind"`
	Schema   string `json:"schema,omitempty"`
	// Table is what a column, a constraint, a trigger or an index belongs to.
	Table string `json:"table,omitempty"`
	Name  string `json:"name"`
	Event Event  `json:"event"`
	// Was is the name before a renaming, and WasSchema the schema if that changed.
	Was       string `json:"was,omitempty"`
	WasSchema string `json:"was_schema,omitempty"`
}

// alteration is a SchemaChange whose names are still to be spelled.
type alteration struct {
	target
	commit    walrecord.LSN
	event     Event
	was       string
	wasSchema uint32
}

// target is what an alteration is to. It goes by name, so that what is dropped and made again is one thing.
type target struct {
	*database
	kind Kind
	// relation is the one that it is, or is a part of. Only the former has a schema of its own.
	relation, schema uint32
	name             string
	isRenaming       bool
}

// toastSchema is pg_toast.
const toastSchema = 99

// kindOf returns that of what a catalog's row changes, or "" if that is never reported.
func kindOf(r *row) Kind {
	if r.IsInternal || r.IsTemporary || cmp.Or(r.Of, r.OID) < transam.FirstNormalObjectID && r.Catalog != catalog.PgLargeObjectMetadata && r.Catalog != catalog.PgLargeObject {
		return ""
	}
	switch r.Catalog {
	case catalog.PgAttribute:
		return Column
	case catalog.PgConstraint:
		return Constraint
	case catalog.PgEnum, catalog.PgType:
		return Type
	case catalog.PgLargeObjectMetadata, catalog.PgLargeObject:
		return LargeObject
	case catalog.PgNamespace:
		return Schema
	case catalog.PgProc:
		return Function
	case catalog.PgRewrite:
		return View
	case catalog.PgTrigger:
		return Trigger
	case catalog.PgClass:
		return relationKindOf(r)
	}
	return ""
}

func relationKindOf(r *row) Kind {
	switch kind := catalog.RelationKind(r.Kind); {
	case r.Schema == toastSchema || r.Rewrites != 0:
	case kind == catalog.OrdinaryIndex || kind == catalog.PartitionedIndex:
		return Index
	case kind == catalog.Sequence:
		return Sequence
	case kind == catalog.View:
		return View
	case kind == catalog.CompositeType:
		return Type
	case isTable(r) || kind == catalog.ForeignTable:
		return Table
	}
	return ""
}

// alterationsOf returns what a transaction's edits come to. The timelines must have them already.
func alterationsOf(edits []edit, commit walrecord.LSN) (alterations []alteration) {
	type whole struct {
		*database
		object
	}
	comesOrGoes := map[whole]bool{}
	for _, e := range edits {
		if !e.updates {
			comesOrGoes[whole{e.database, objectOf(e.row())}] = true
		}
	}
	places := map[target]int{}
	for _, e := range edits {
		a := e.alteration(commit)
		owner := e.owner()
		if a.event == noEvent || comesOrGoes[whole{e.database, owner}] {
			continue
		}
		if i, found := places[a.target]; found {
			alterations[i].merge(&a)
			continue
		}
		places[a.target] = len(alterations)
		alterations = append(alterations, a)
	}
	return slices.DeleteFunc(alterations, func(a alteration) bool { return a.event == noEvent })
}

// merge takes in a later alteration of the same thing.
func (a *alteration) merge(later *alteration) {
	switch {
	case a.event == Created && later.event == Dropped:
		a.event = noEvent
	case a.event == Dropped && later.event == Created:
		a.event = Replaced
	default:
		a.event = max(a.event, later.event)
	}
}

// owner returns what the edit's row is a part of, or the zero object.
func (e *edit) owner() object {
	now := e.row()
	switch {
	case now.Catalog == catalog.PgLargeObject:
		return object{catalog.PgLargeObjectMetadata, now.OID}
	case kindOf(now) == Index:
		return object{catalog.PgClass, e.indexed[now.OID]}
	case now.Of == 0:
		return object{}
	case e.objects[object{catalog.PgType, now.Of}] != nil && (now.Catalog == catalog.PgEnum || now.Catalog == catalog.PgConstraint):
		return object{catalog.PgType, now.Of}
	}
	return object{catalog.PgClass, now.Of}
}

// alteration returns one with no event if there is nothing to report.
func (e *edit) alteration(commit walrecord.LSN) alteration {
	now, owner := e.row(), e.owner()
	a := alteration{target: target{database: e.database, kind: kindOf(now), schema: now.Schema, name: now.Name}, commit: commit, event: e.event()}
	if a.kind == "" {
		return alteration{}
	}
	switch whole := e.objects[owner].at(commit); {
	case a.kind == LargeObject:
		a.name = strconv.FormatUint(uint64(now.OID), 10)
	case owner == object{} || a.kind == Index && whole.OID == 0:
		if hasTimeline(now) && now.Catalog == catalog.PgClass {
			a.relation = now.OID
		}
	case whole.OID == 0 || now.Catalog == catalog.PgRewrite && kindOf(&whole) != View:
		// It is a part of an index, or of a temporary table or a stand-in.
		return alteration{}
	case kindOf(&whole) == Type || kindOf(&whole) == View && a.kind != Trigger:
		a.kind, a.schema, a.name, a.event = kindOf(&whole), whole.Schema, whole.Name, min(a.event, Altered)
		if a.kind == View {
			a.relation = whole.OID
		}
		return a
	default:
		a.relation, a.schema = whole.OID, 0
	}
	switch {
	case a.event == Renamed:
		a.was, a.wasSchema, a.isRenaming = e.before.Name, e.before.Schema, true
		if e.before.Schema == now.Schema {
			a.wasSchema = 0
		}
	case now.IsDropped && e.before != nil:
		a.name = e.before.Name
	}
	return a
}

func (e *edit) event() Event {
	now, before := e.row(), e.before
	switch {
	case now.Catalog == catalog.PgLargeObject:
		return Altered
	case isTable(now) && !e.updates:
		return noEvent
	case e.inserts:
		return Created
	case !e.updates || now.IsDropped && (before == nil || !before.IsDropped):
		return Dropped
	case before == nil || e.after == nil:
		return noEvent
	case before.Name != now.Name || before.Schema != now.Schema && kindOf(now) != Index:
		return Renamed
	case before.Type != now.Type || before.Modifier != now.Modifier:
		return Retyped
	// A relation's row changes for many reasons that are none of the user's, and so may that of a column or a constraint.
	case now.Catalog == catalog.PgClass || *before == *now && (now.Catalog == catalog.PgAttribute || now.Catalog == catalog.PgConstraint):
		return noEvent
	}
	return Altered
}

// describeSchema names the schema changes of a commit that pass the filter, in the order that they were made.
func (t *tally) describeSchema(commit walrecord.LSN) (changes []SchemaChange) {
	for _, a := range committedAt(t.catalogs.alterations, commit, func(a alteration) walrecord.LSN { return a.commit }) {
		names := t.catalogs.namer(a.database, commit)
		if !t.filter.passesDatabase(t.catalogs, names) {
			continue
		}
		if len(t.filter.Tables) > 0 && (a.relation == 0 || !t.filter.passes(t.catalogs, names, subject{table: table{a.database, a.relation}})) {
			continue
		}
		c := SchemaChange{Database: names.name, Kind: a.kind, Name: names.codec.Display(a.name), Event: a.event, Was: names.codec.Display(a.was)}
		switch {
		case a.schema != 0:
			c.Schema = names.schemaName(a.schema)
		case a.relation != 0:
			whole := names.timelineOf(a.relation).at(commit)
			c.Schema, c.Table = names.schemaName(whole.Schema), names.spell(whole.Name, a.relation)
		}
		if a.wasSchema != 0 {
			c.WasSchema = names.schemaName(a.wasSchema)
		}
		if !isTemporary(c.Schema) && (c.Kind != Schema || !isTemporary(c.Name)) {
			changes = append(changes, c)
		}
	}
	return changes
}

func isTemporary(schema string) bool {
	return strings.HasPrefix(schema, "pg_temp_") || strings.HasPrefix(schema, "pg_toast_temp_")
}

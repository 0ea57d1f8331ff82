package history

import (
	"maps"
	"math"
	"slices"
	"time"

	"github.com/pgsift/pgsift/internal/base/spelling"
	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/format/walrecord"
	"github.com/pgsift/pgsift/internal/storage/source"
)

// Name is a table's name. Without a Schema it stands for that name in every schema.
type Name struct{ Schema, Table string }

// Filter chooses transactions, and their changes. A zero field lets all pass.
type Filter struct {
	Database string
	// Tables match a table by any name that it has had, and with it its partitions and children.
	Tables []Name
	// Since and Until bound the time of the commit, and are both included.
	Since, Until time.Time
	// MinRows is the fewest rows that a transaction must change in the chosen
	// tables, unless it drops, truncates or rewrites one, or is partial.
	MinRows int64
}

// selection is a filter with the answers that it has given.
type selection struct {
	Filter
	answers map[subject]bool
}

func (f *Filter) passesTime(t time.Time) bool {
	return !t.Before(f.Since) && (f.Until.IsZero() || !t.After(f.Until))
}

func (f *Filter) passesSize(t *Transaction) bool {
	var rows int64
	for i := range t.Changes {
		c := &t.Changes[i]
		rows += c.Rows()
		// A rewrite may have changed every row, as ALTER COLUMN ... TYPE does.
		if rows >= f.MinRows || c.Empties() || c.Event == Rewritten || t.Partial {
			return true
		}
	}
	return false
}

func (f *selection) passes(c *catalogs, names namer, s subject) bool {
	if len(f.Tables) == 0 && f.Database == "" {
		return true
	}
	passes, known := f.answers[s]
	if !known {
		passes = f.passesDatabase(c, names) && (len(f.Tables) == 0 || f.passesTable(names, s))
		f.answers[s] = passes
	}
	return passes
}

func (f *Filter) passesDatabase(c *catalogs, names namer) bool {
	return f.Database == "" || slices.Contains(c.databaseNames(names), f.Database)
}

func (c *catalogs) databaseNames(names namer) (all []string) {
	for _, entry := range c.shared.objects[object{pgDatabase, names.oid}].rows() {
		all = append(all, names.spell(entry.name, names.oid))
	}
	return all
}

// passesTable passes a whole database if it has had such a table, and a file
// with no name always, since it may be what is looked for.
func (f *Filter) passesTable(names namer, s subject) bool {
	family := []uint32{s.relation}
	if s.file != (walrecord.File{}) {
		return true
	} else if s.relation == unknown {
		for o := range names.objects {
			family = append(family, o.oid)
		}
	}
	for i := 0; i < len(family); i++ {
		for _, name := range names.allNames(family[i]) {
			if slices.ContainsFunc(f.Tables, name.answersTo) {
				return true
			}
		}
		for _, parent := range names.parents[family[i]] {
			if !slices.Contains(family, parent) {
				family = append(family, parent)
			}
		}
	}
	return false
}

func (n Name) answersTo(asked Name) bool {
	return n.Table == asked.Table && (asked.Schema == "" || asked.Schema == n.Schema)
}

// allNames returns every name that a table has had.
func (n namer) allNames(oid uint32) (all []Name) {
	for _, entry := range n.timelineOf(oid).rows() {
		for _, schema := range n.objects[object{pgNamespace, entry.schema}].rows() {
			all = append(all, Name{n.codec.Display(schema.name), n.codec.Display(entry.name)})
		}
	}
	return all
}

// Check fails if a filter names a database or a table that neither the files nor the WAL have.
func (h *History) Check(f Filter) error {
	if f.Database == "" && len(f.Tables) == 0 {
		return nil
	}
	return source.Guard(h.catalogs.base, func() error { return h.catalogs.check(f) })
}

func (c *catalogs) check(f Filter) error {
	var databases []string
	var tables []Name
	for _, entry := range slices.Collect(maps.Keys(c.shared.objects)) {
		if entry.catalog != pgDatabase {
			continue
		}
		// Naming a database needs none of its own catalogs, which are read only if it is chosen.
		names := c.namer(&database{oid: entry.oid}, math.MaxUint64-1)
		databases = append(databases, c.databaseNames(names)...)
		if len(f.Tables) == 0 || !f.passesDatabase(c, names) {
			continue
		}
		names.database = c.database(entry.oid)
		for o := range names.objects {
			if o.catalog == pgClass {
				tables = append(tables, names.allNames(o.oid)...)
			}
		}
	}
	if f.Database != "" && !slices.Contains(databases, f.Database) {
		return notFound(sqlstate.InvalidCatalogName, "database", f.Database, databases)
	}
	for _, asked := range f.Tables {
		if !slices.ContainsFunc(tables, func(n Name) bool { return n.answersTo(asked) }) {
			spelled := make([]string, len(tables))
			for i, n := range tables {
				spelled[i] = n.spelledLike(asked)
			}
			return notFound(sqlstate.UndefinedTable, "table", asked.spelledLike(asked), spelled)
		}
	}
	return nil
}

func (n Name) spelledLike(asked Name) string {
	if asked.Schema == "" {
		return n.Table
	}
	return n.Schema + "." + n.Table
}

func notFound(code sqlstate.Code, kind, name string, known []string) error {
	err := sqlstate.Errorf(code, "neither the files nor the WAL have a %s named %q", kind, name)
	if near := spelling.Nearest(name, slices.Values(known)); near != "" {
		return err.WithHint("Did you mean %q?", near)
	}
	return err.WithHint("Leave the filter out to see the names of all that changed.")
}

package history

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"time"

	"github.com/pgsift/pgsift/internal/base/spelling"
	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/catalog"
	"github.com/pgsift/pgsift/internal/format/transam"
	"github.com/pgsift/pgsift/internal/format/walrecord"
	"github.com/pgsift/pgsift/internal/storage/source"
	"github.com/pgsift/pgsift/internal/storage/walindex"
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
	// From and To bound where its record starts, and only From is included.
	From, To walrecord.LSN
	// XIDs may be those of subtransactions, which stand for their top level.
	XIDs []uint32
	// MinRows is the fewest rows that a transaction must change in the chosen
	// tables, unless it drops anything, truncates or rewrites a table, or is partial.
	MinRows int64
}

// selection is a filter with the answers that it has given.
type selection struct {
	Filter
	answers map[subject]bool
	// chosen has the commits of the XIDs.
	chosen []walindex.End
}

func (f *Filter) passesMoment(at walrecord.LSN, t time.Time) bool {
	return at >= f.From && (f.To == 0 || at < f.To) && !t.Before(f.Since) && (f.Until.IsZero() || !t.After(f.Until))
}

func (f *selection) passesCommit(at walrecord.LSN, t time.Time) bool {
	return f.passesMoment(at, t) && (len(f.XIDs) == 0 || slices.ContainsFunc(f.chosen, func(end walindex.End) bool { return end.Start == at }))
}

// selection fails unless each of the filter's XIDs commits.
func (h *History) selection(f Filter) (*selection, error) {
	s := &selection{Filter: f, answers: map[subject]bool{}}
	if len(f.XIDs) == 0 {
		return s, nil
	}
	first, last := walindex.Forever, walrecord.LSN(0)
	for _, xid := range f.XIDs {
		end, found := h.index.EndOf(xid)
		if !found {
			return nil, sqlstate.Errorf(sqlstate.UndefinedObject, "transaction %d neither commits nor aborts in the WAL", xid).
				WithDetail("The WAL at hand covers %s to %s.", h.index.From, h.index.To).
				WithHint("Give the folders that hold more of it to --wal-archive.")
		} else if !end.Committed {
			return nil, sqlstate.Errorf(sqlstate.ObjectNotInPrerequisiteState, "transaction %d was rolled back at %s, so it changed nothing", xid, end.Start).
				WithHint("Leave out --xid to list those that committed.")
		}
		s.chosen, first, last = append(s.chosen, end), min(first, end.Start), max(last, end.Start+1)
	}
	s.From, s.To = max(f.From, first), min(cmp.Or(f.To, last), last)
	return s, nil
}

// extent returns a range that has every record of the transactions that pass.
func (f *selection) extent(x *walindex.Index) (from, to walrecord.LSN) {
	if f.From == 0 && f.To == 0 && f.Since.IsZero() && f.Until.IsZero() {
		return 0, walindex.Forever
	}
	var oldest, newest uint32
	for end := range x.Ends(f.From, cmp.Or(f.To, walindex.Forever)) {
		if !end.Committed || !f.passesCommit(end.Start, end.Time) {
			continue
		}
		from, to = cmp.Or(from, end.Start), end.End
		if oldest == 0 || transam.Precedes(end.XID, oldest) {
			oldest = end.XID
		}
		for _, xid := range append(end.Subtransactions, end.XID) {
			if newest == 0 || transam.Compare(xid, newest) > 0 {
				newest = xid
			}
		}
	}
	first, _ := x.Extent(oldest, newest)
	return min(cmp.Or(first, from), from), to
}

func (f *Filter) passesSize(t *Transaction) bool {
	if slices.ContainsFunc(t.SchemaChanges, func(c SchemaChange) bool { return f.MinRows == 0 || c.Event == Dropped }) {
		return true
	}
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
	for _, entry := range c.shared.objects[object{catalog.PgDatabase, names.oid}].rows() {
		all = append(all, names.spell(entry.Name, names.oid))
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
		for _, schema := range n.objects[object{catalog.PgNamespace, entry.Schema}].rows() {
			all = append(all, Name{n.codec.Display(schema.Name), n.codec.Display(entry.Name)})
		}
	}
	return all
}

// Check fails if a filter names a database, a table or a commit that neither the files nor the WAL have.
func (h *History) Check(f Filter) error {
	return source.Guard(func() error {
		if _, err := h.selection(f); err != nil || f.Database == "" && len(f.Tables) == 0 {
			return err
		}
		return h.catalogs.check(f)
	})
}

func (c *catalogs) check(f Filter) error {
	var databases []string
	var tables []Name
	for _, entry := range slices.Collect(maps.Keys(c.shared.objects)) {
		if entry.catalog != catalog.PgDatabase {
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
			if o.catalog == catalog.PgClass {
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

package diff

import (
	"cmp"
	"slices"
	"strings"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/catalog"
	"github.com/pgsift/pgsift/internal/value/types"
)

// The two sides of a comparison.
const before, after, sides = 0, 1, 2

// Table is one at the two moments. One of them is nil if it did not exist.
type Table struct{ From, To *catalog.Relation }

// Named returns the table under its later name.
func (t Table) Named() *catalog.Relation { return cmp.Or(t.To, t.From) }

func (t Table) sides() [sides]*catalog.Relation { return [...]*catalog.Relation{t.From, t.To} }

func hasRows(r *catalog.Relation) bool {
	return r.Kind == catalog.OrdinaryTable || r.Kind == catalog.PartitionedTable || r.Kind == catalog.MaterializedView
}

// Tables returns every table of either moment, by name. A partition counts as part of its table.
func (c *Comparison) Tables() (tables []Table, _ error) {
	var lists [sides][]*catalog.Relation
	for side, db := range [...]*catalog.Database{c.from, c.to} {
		all, err := db.UserRelations()
		if err != nil {
			return nil, err
		}
		lists[side] = slices.DeleteFunc(slices.Clone(all), func(r *catalog.Relation) bool { return !hasRows(r) || r.IsPartition })
	}
	// A name says more than an OID, as when a new table is swapped in.
	tables, rest := pairBy(lists, (*catalog.Relation).QualifiedName)
	renamed, rest := pairBy(rest, func(r *catalog.Relation) types.OID { return r.OID })
	tables = slices.Concat(tables, renamed, unpaired(rest))
	slices.SortFunc(tables, func(a, b Table) int { return strings.Compare(a.Named().QualifiedName(), b.Named().QualifiedName()) })
	return tables, nil
}

func pairBy[K comparable](lists [sides][]*catalog.Relation, key func(*catalog.Relation) K) (pairs []Table, rest [sides][]*catalog.Relation) {
	waiting := map[K]*catalog.Relation{}
	for _, r := range lists[before] {
		waiting[key(r)] = r
	}
	for _, r := range lists[after] {
		if earlier := waiting[key(r)]; earlier != nil {
			pairs = append(pairs, Table{earlier, r})
			delete(waiting, key(r))
		} else {
			rest[after] = append(rest[after], r)
		}
	}
	rest[before] = slices.DeleteFunc(slices.Clone(lists[before]), func(r *catalog.Relation) bool { return waiting[key(r)] == nil })
	return pairs, rest
}

func unpaired(lists [sides][]*catalog.Relation) (tables []Table) {
	for _, r := range lists[before] {
		tables = append(tables, Table{From: r})
	}
	for _, r := range lists[after] {
		tables = append(tables, Table{To: r})
	}
	return tables
}

// Find returns the table that a lookup gives at each moment. One that it finds at only one may have had another name at the other.
func (c *Comparison) Find(lookup func(*catalog.Database) (*catalog.Relation, error)) (Table, error) {
	var found [sides]*catalog.Relation
	var absence error
	dbs := [...]*catalog.Database{c.from, c.to}
	for side, db := range dbs {
		r, err := lookup(db)
		switch {
		case sqlstate.Is(err, sqlstate.UndefinedTable):
			absence = err
		case err != nil:
			return Table{}, err
		case !hasRows(r):
			return Table{}, sqlstate.Errorf(sqlstate.WrongObjectType, "%s is a %s, not a table", r.QualifiedName(), r.Kind).
				WithHint("To compare a view, use EXCEPT between two calls of pgsift_at.")
		default:
			found[side] = r
		}
	}
	if found == [sides]*catalog.Relation{} {
		return Table{}, absence
	}
	for side, db := range dbs {
		if found[side] != nil || c.from.OID != c.to.OID {
			continue
		}
		r, err := db.Relation(found[1-side].OID)
		if err != nil {
			return Table{}, err
		}
		if r != nil && hasRows(r) {
			found[side] = r
		}
	}
	return Table{found[before], found[after]}, nil
}

// members pairs the relations that hold the table's rows. Heirs are tables of their own.
func (t Table) members() (members []member, err error) {
	var lists [sides][]*catalog.Relation
	for side, r := range t.sides() {
		if r != nil && r.Kind == catalog.PartitionedTable {
			lists[side], err = r.Family()
		} else if r != nil {
			lists[side] = []*catalog.Relation{r}
		}
		if err != nil {
			return nil, err
		}
	}
	pairs, rest := pairBy(lists, func(r *catalog.Relation) types.OID { return r.OID })
	for _, pair := range append(pairs, unpaired(rest)...) {
		members = append(members, member{at: pair.sides()})
	}
	return members, nil
}

// Unreadable returns why the table's rows are not all at hand, or "".
func (t Table) Unreadable() (string, error) {
	members, err := t.members()
	for _, m := range members {
		for _, r := range m.at {
			if r == nil {
				continue
			}
			if r.IsReset() {
				return "it is unlogged, so the WAL has none of its rows", nil
			}
			absence, err := r.Absence()
			if absence != nil {
				return absence.Reason, nil
			} else if err != nil {
				return "", err
			}
		}
	}
	return "", err
}

// Notes says what has happened to the table as a whole, in the database's encoding.
func (t Table) Notes() (notes []string, _ error) {
	switch {
	case t.From == nil:
		return []string{"created"}, nil
	case t.To == nil:
		return []string{"dropped"}, nil
	case t.From.OID != t.To.OID:
		notes = append(notes, "replaced")
	case t.From.QualifiedName() != t.To.QualifiedName():
		notes = append(notes, "renamed from "+t.From.QualifiedName())
	}
	s, err := newShape(t)
	if err != nil {
		return nil, err
	}
	for side, verb := range [...]string{"dropped", "added"} {
		for i, c := range s.columns[side] {
			if !slices.Contains(s.shared[side], i) {
				notes = append(notes, "column "+types.QuoteIdentifier(c.Name)+" "+verb)
			}
		}
	}
	for i := range s.shared[before] {
		was, is := s.columns[before][s.shared[before][i]], s.columns[after][s.shared[after][i]]
		if was.Name != is.Name {
			notes = append(notes, "column "+types.QuoteIdentifier(was.Name)+" renamed to "+types.QuoteIdentifier(is.Name))
		}
		if was.Type.OID != is.Type.OID || was.Modifier != is.Modifier {
			notes = append(notes, "column "+types.QuoteIdentifier(is.Name)+" is now "+is.Type.SQLName(is.Modifier))
		}
	}
	return notes, nil
}

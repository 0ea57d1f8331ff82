package undo

import (
	"slices"
	"strings"

	"github.com/pgsift/pgsift/internal/catalog"
	"github.com/pgsift/pgsift/internal/value/types"
)

// field is a column of the rows that the script carries for a table.
type field struct {
	*catalog.Column
	// typeName is the type of its column in a temporary table.
	typeName string
	// equals is the operator of the table's key, or "" if the column is no part of that.
	equals string
}

// layout is the table that some rows' statements address, with the rows' fields. The key's come first.
type layout struct {
	table *catalog.Relation
	// name is the table's qualified one.
	name      string
	fields    []field
	keyFields int
}

// signature is the same for layouts whose rows can share a ledger.
func (l *layout) signature() string {
	parts := []string{l.name}
	for _, f := range l.fields {
		parts = append(parts, f.Name, f.equals)
	}
	return strings.Join(parts, "\x00")
}

// origin is a table as it was when some rows were written, with the shape that it has now.
type origin struct {
	then    *catalog.Relation
	columns []*catalog.Column
	now     *shape
}

// counterpart returns the column of then that has a name now, or nil if it was added since.
func (o *origin) counterpart(name string) *catalog.Column {
	c := o.now.named(name)
	if c == nil || c.Number > len(o.columns) || o.columns[c.Number-1].Type == nil || o.columns[c.Number-1].Virtual {
		return nil
	}
	return o.columns[c.Number-1]
}

// filler returns the value that ADD COLUMN gave the rows of then, unless a rewrite has wiped out all trace of that.
func (o *origin) filler(name string) (value types.Element, isKnown bool, err error) {
	now := o.now.relation
	c, err := now.Column(name)
	if c == nil || c != o.now.named(name) || err != nil {
		return value, false, err
	}
	descriptor, err := now.Heap()
	if err != nil {
		return value, false, err
	}
	if missing := descriptor.Columns[c.Number-1].Missing; missing != nil {
		return types.Element{Datum: *missing}, true, nil
	}
	file, _, err := now.File()
	if err != nil {
		return value, false, err
	}
	oldFile, _, err := o.then.File()
	return types.Element{Null: true}, file == oldFile && !c.NotNull, err
}

// layoutOf addresses the topmost of some tables that has a key, so that a row may move between partitions. The last is o's own.
func (s *schema) layoutOf(o *origin, candidates []*shape, older []*catalog.Database) (*layout, error) {
	target, l := o.now, &layout{}
	for _, candidate := range candidates {
		key, err := keyOf(candidate, o)
		if err != nil {
			return nil, err
		}
		if len(key) > 0 {
			target, l.fields, l.keyFields = candidate, key, len(key)
			break
		}
	}
	l.table, l.name = target.relation, target.relation.QualifiedName()
	for _, c := range target.columns {
		if c.Generated || slices.ContainsFunc(l.fields, func(f field) bool { return f.Column == c }) {
			continue
		}
		if o.counterpart(c.Name) == nil {
			_, isKnown, err := o.filler(c.Name)
			if err != nil {
				return nil, err
			}
			if !isKnown {
				continue
			}
		}
		l.fields = append(l.fields, field{Column: c})
	}
	for i := range l.fields {
		name, err := s.baseTypeName(l.fields[i].Type, older...)
		if err != nil {
			return nil, err
		}
		l.fields[i].typeName = name
	}
	return l, nil
}

// keyOf returns the columns of a table's primary key, or else of another unique index without NULLs.
// They must have been unique then as well.
func keyOf(table *shape, o *origin) ([]field, error) {
	indexes, err := table.relation.Indexes()
	if err != nil {
		return nil, err
	}
	earlier, err := o.then.Indexes()
	if err != nil {
		return nil, err
	}
	var best *catalog.Index
	for _, index := range indexes {
		if !isUnique(index) || best != nil && !index.Primary {
			continue
		}
		var numbers []int
		for _, key := range index.Keys {
			if c := table.numbered(key.Column); c != nil && c.NotNull && o.counterpart(c.Name) != nil {
				numbers = append(numbers, o.counterpart(c.Name).Number)
			}
		}
		wasUnique := func(old *catalog.Index) bool {
			return isUnique(old) && !slices.ContainsFunc(old.Keys, func(k catalog.IndexKey) bool { return !slices.Contains(numbers, k.Column) })
		}
		if len(numbers) == len(index.Keys) && slices.ContainsFunc(earlier, wasUnique) {
			best = index
		}
	}
	if best == nil {
		return nil, nil
	}
	return keyFields(table, best)
}

func isUnique(index *catalog.Index) bool {
	return index.Unique && index.Valid && !index.Partial && index.Method == catalog.BTreeMethod
}

func keyFields(table *shape, index *catalog.Index) (fields []field, err error) {
	reader := catalog.Reader{DB: table.relation.Database()}
	for _, key := range index.Keys {
		f := field{Column: table.numbered(key.Column), equals: "="}
		if slices.ContainsFunc(fields, func(other field) bool { return other.Column == f.Column }) {
			continue
		}
		for _, member := range reader.FamilyOperators(key.Class.Family) {
			isOwn := member.OID("amoplefttype") == key.Class.Input.OID && member.OID("amoprighttype") == key.Class.Input.OID
			if isOwn && catalog.Strategy(member.Int2("amopstrategy")) == catalog.EqualStrategy {
				f.equals, err = operatorName(reader.DB, member.OID("amopopr"))
				reader.Fail(err)
			}
		}
		fields = append(fields, f)
	}
	return fields, reader.Err()
}

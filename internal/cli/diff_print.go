package cli

import (
	"bytes"
	"context"
	"encoding/json"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/catalog"
	"github.com/pgsift/pgsift/internal/cli/output"
	"github.com/pgsift/pgsift/internal/job/diff"
	"github.com/pgsift/pgsift/internal/sql/conn"
	"github.com/pgsift/pgsift/internal/value/batch"
	"github.com/pgsift/pgsift/internal/value/jsonb"
	"github.com/pgsift/pgsift/internal/value/types"
	"github.com/pgsift/pgsift/memctx"
)

// diffReport prints a comparison.
type diffReport struct {
	comparison *diff.Comparison
	db         *catalog.Database
	out        *output.Writer
	// listsEqual says that a table gets its line even if nothing differs.
	listsEqual   bool
	isIncomplete bool
}

// eachReadable warns of a table that is left out. An unlogged one is no loss: no moment but the last has its rows.
func (r *diffReport) eachReadable(tables []diff.Table, visit func(diff.Table) error) error {
	for _, table := range tables {
		reason, err := table.Unreadable()
		if reason != "" {
			warn(sqlstate.Errorf(sqlstate.Warning, "%s is not compared: %s", r.db.Codec().Display(table.Named().QualifiedName()), reason))
			r.isIncomplete = r.isIncomplete || r.listsEqual || !table.Named().IsUnlogged
		} else if err == nil {
			err = visit(table)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (r *diffReport) nameOf(table diff.Table) (schema, name string) {
	return r.db.Codec().Display(table.Named().Schema()), r.db.Codec().Display(table.Named().Name)
}

func (r *diffReport) printCounts(ctx context.Context, tables []diff.Table) error {
	var lines [][]string
	err := r.eachReadable(tables, func(table diff.Table) error {
		counts, err := r.comparison.Compare(ctx, table, nil)
		if err != nil {
			return err
		}
		notes, err := table.Notes()
		if err != nil {
			return err
		}
		if counts == (diff.Counts{}) && len(notes) == 0 && !r.listsEqual {
			return nil
		}
		schema, name := r.nameOf(table)
		count := func(n int64) string { return strconv.FormatInt(n, 10) }
		note := r.db.Codec().Display(strings.Join(notes, "; "))
		lines = append(lines, []string{schema, name, count(counts.Inserted), count(counts.Updated), count(counts.Deleted), note})
		return nil
	})
	if err != nil {
		return err
	}
	return r.out.List([]output.Heading{
		{Name: "schema"}, {Name: "table"},
		{Name: "inserted", IsNumber: true}, {Name: "updated", IsNumber: true}, {Name: "deleted", IsNumber: true}, {Name: "note"},
	}, lines)
}

// beginRows returns the batch of one row that the result's columns fit.
func (r *diffReport) beginRows(mem *memctx.Context) (*batch.Batch, error) {
	one := &batch.Batch{Rows: batch.First(1)}
	var columns []conn.Column
	for i, name := range []string{"schema", "table", "operation", "key", "old", "new"} {
		oid := types.TextOID
		if i > 2 {
			oid = types.JSONOID
		}
		t, err := r.db.Type(oid)
		if err != nil {
			return nil, err
		}
		vector, err := batch.NewShortVector(mem, t.Kind, 1)
		if err != nil {
			return nil, err
		}
		columns, one.Columns = append(columns, conn.Column{Name: name, Type: t, Modifier: types.NoModifier}), append(one.Columns, vector)
	}
	return one, r.out.Begin(columns, &types.Style{})
}

func (r *diffReport) printRows(ctx context.Context, tables []diff.Table, isForPeople bool) error {
	mem := r.comparison.Pool.NewContext("differing rows", memctx.Bump)
	defer mem.Delete()
	one, err := r.beginRows(mem)
	if err != nil {
		return err
	}
	err = r.eachReadable(tables, func(table diff.Table) error {
		schema, name := r.nameOf(table)
		_, err := r.comparison.Compare(ctx, table, func(row diff.Row) error {
			if isForPeople && row.Operation == diff.Update {
				row.Old, row.New = withoutEqualMembers(row.Old, row.New)
			}
			for i, value := range [][]byte{[]byte(schema), []byte(name), []byte(row.Operation), row.Key, row.Old, row.New} {
				one.Columns[i].Reset()
				one.Columns[i].Store(0, types.Element{Datum: types.Datum{Bytes: value}, Null: value == nil})
			}
			return r.out.Rows(one)
		})
		return err
	})
	if err != nil {
		return err
	}
	return r.out.End("")
}

// withoutEqualMembers leaves the columns that changed. It returns the objects whole if they are too deep to read, or print alike.
func withoutEqualMembers(before, after []byte) (_, _ []byte) {
	var was, is map[string]json.RawMessage
	if bytes.Equal(before, after) || json.Unmarshal(before, &was) != nil || json.Unmarshal(after, &is) != nil {
		return before, after
	}
	differing := func(own, other map[string]json.RawMessage) []byte {
		var members [][]byte
		for _, name := range slices.Sorted(maps.Keys(own)) {
			if !bytes.Equal(own[name], other[name]) {
				members = append(members, slices.Concat(jsonb.AppendQuoted(nil, []byte(name)), []byte(":"), own[name]))
			}
		}
		return slices.Concat([]byte("{"), bytes.Join(members, []byte(",")), []byte("}"))
	}
	return differing(was, is), differing(is, was)
}

package split

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/catalog"
	"github.com/pgsift/pgsift/internal/sql/deparse"
	"github.com/pgsift/pgsift/internal/value/types"
)

// Task asks for some columns of one Range.
type Task struct {
	Range
	Columns []string `json:"columns"`
	// AsText is as for the Plan.
	AsText  []string `json:"as_text"`
	Filters []Filter `json:"filters"`
}

// Filter may keep out rows that fail it. The other engine must still apply it.
type Filter struct {
	Column string `json:"column"`
	// Operator is =, <, <=, >, >=, in, null or not null. Values are in ISO form.
	Operator string   `json:"operator"`
	Values   []string `json:"values"`
}

// Settings make every task read its own blocks alone, and print as the others do. One process has one core's share of a machine.
const Settings = `SET enable_indexscan = off; SET enable_bitmapscan = off; SET max_parallel_workers_per_gather = 0; SET statement_timeout = 0;
	SET search_path = pg_catalog; SET DateStyle = ISO; SET extra_float_digits = 3; SET standard_conforming_strings = on`

// condition returns "" for a filter that might keep out a row which the other engine would pass.
func (f Filter) condition(c Column) string {
	switch f.Operator {
	case "null":
		return c.expression + " IS NOT DISTINCT FROM NULL"
	case "not null":
		return c.expression + " IS DISTINCT FROM NULL"
	}
	var literals []string
	for _, value := range f.Values {
		if c.literalType == "" || strings.Contains(value, "\x00") {
			return ""
		}
		literals = append(literals, deparse.Literal(value)+"::"+c.literalType)
	}
	switch {
	case f.Operator == "in" && len(literals) > 0:
		return c.expression + " IN (" + strings.Join(literals, ", ") + ")"
	case slices.Contains([]string{"=", "<", "<=", ">", ">="}, f.Operator) && len(literals) == 1:
		return c.expression + " " + f.Operator + " " + literals[0]
	}
	return ""
}

// Query returns the task's SELECT, to run under Settings. Call it under source.Guard.
func (t *Task) Query(db *catalog.Database, style *types.Style) (string, error) {
	r, err := db.Relation(t.Relation)
	if err != nil {
		return "", err
	} else if r == nil {
		return "", sqlstate.Errorf(sqlstate.UndefinedTable, "there is no relation with OID %d", t.Relation).WithHint("Give the arguments of the plan that the range is from.")
	}
	columns, err := columnsOf(r, t.AsText, style)
	if err != nil {
		return "", err
	}
	var selected []string
	for _, name := range t.Columns {
		c, err := find(columns, name, r)
		if err != nil {
			return "", err
		}
		selected = append(selected, c.expression+" AS "+types.QuoteIdentifier(name))
	}
	conditions := []string{fmt.Sprintf("ctid >= '(%d,0)'", t.First)}
	if t.End != 0 {
		conditions = append(conditions, fmt.Sprintf("ctid <= '(%d,%d)'", t.End-1, math.MaxUint16))
	}
	for _, f := range t.Filters {
		c, err := find(columns, f.Column, r)
		if err != nil {
			return "", err
		}
		if condition := f.condition(c); condition != "" {
			conditions = append(conditions, condition)
		}
	}
	return "SELECT " + strings.Join(selected, ", ") + " FROM ONLY " + db.Codec().Display(r.QualifiedName()) + " WHERE " + strings.Join(conditions, " AND "), nil
}

package split

import (
	"fmt"
	"math"
	"strings"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/catalog"
	"github.com/pgsift/pgsift/internal/sql/parse"
	"github.com/pgsift/pgsift/internal/value/types"
)

// Task asks for some columns of one Range.
type Task struct {
	Range
	Columns []string `json:"columns"`
	// AsText is as for the Plan.
	AsText []string `json:"as_text"`
	// Where is "", or a condition in PostgreSQL's SQL.
	Where string `json:"where"`
}

// Settings make every task read its own blocks alone, and print as the others do. One process has one core's share of a machine.
const Settings = `SET enable_indexscan = off; SET enable_bitmapscan = off; SET max_parallel_workers_per_gather = 0; SET statement_timeout = 0;
	SET DateStyle = ISO; SET extra_float_digits = 3`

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
	if where := strings.TrimRight(t.Where, "; \t\r\n"); where != "" {
		// One that is whole by itself cannot reach out of its parentheses, and so out of the range.
		if _, err := parse.ParseIn("SELECT WHERE "+where, db.Codec()); err != nil {
			return "", err
		}
		conditions = append(conditions, "("+where+"\n)")
	}
	return "SELECT " + strings.Join(selected, ", ") + " FROM ONLY " + db.Codec().Display(r.QualifiedName()) + " WHERE " + strings.Join(conditions, " AND "), nil
}

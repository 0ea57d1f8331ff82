package changeout

import (
	"context"
	"slices"
	"strings"
	"sync"

	pg "github.com/pganalyze/pg_query_go/v6"
	"google.golang.org/protobuf/proto"

	"github.com/pgsift/pgsift/internal/base/optionname"
	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/changes"
	"github.com/pgsift/pgsift/internal/sql/bind"
	"github.com/pgsift/pgsift/internal/sql/eval"
	"github.com/pgsift/pgsift/internal/sql/parse"
	"github.com/pgsift/pgsift/internal/value/batch"
	"github.com/pgsift/pgsift/internal/value/encoding"
	"github.com/pgsift/pgsift/internal/value/types"
	"github.com/pgsift/pgsift/memctx"
)

// Condition passes the changes whose old or new row it is true of. It belongs to one goroutine, under source.Guard.
//
// It is not true of a row whose table had no such column at the time. Check says what that has left out.
type Condition struct {
	ctx    context.Context
	text   string
	styles Styles
	tests  *perTable[*test]
	fit    *fit
	passes [batch.Capacity]bool
}

// test has no filter if the table lacks one of the condition's columns.
type test struct {
	inputs
	filter eval.Filter
}

// fit is which tables a Condition and its copies could be bound to.
type fit struct {
	mu      sync.Mutex
	bound   map[tableID]bool
	unbound []misfit
}

type tableID struct{ database, table types.OID }

type misfit struct {
	tableID
	name    string
	problem *sqlstate.Error
}

// NewCondition checks the syntax of what may follow WHERE. The Condition lives as long as mem does.
func NewCondition(ctx context.Context, text string, mem *memctx.Context, styles Styles) (*Condition, error) {
	text = strings.TrimRight(strings.TrimPrefix(text, "\uFEFF"), "; \t\r\n")
	if _, err := parseCondition(text, nil); err != nil {
		return nil, err
	}
	c := &Condition{ctx: ctx, text: text, styles: styles, fit: &fit{bound: map[tableID]bool{}}}
	return c.Copy(mem), nil
}

// Copy returns the same Condition for another goroutine.
func (c *Condition) Copy(mem *memctx.Context) *Condition {
	other := &Condition{ctx: c.ctx, text: c.text, styles: c.styles, fit: c.fit}
	other.tests = newPerTable(mem, other.compile)
	return other
}

func parseCondition(text string, codec *encoding.Encoding) (*pg.Node, error) {
	statements, err := parse.ParseIn("SELECT WHERE "+text, codec)
	if err != nil {
		return nil, inCondition(err)
	}
	query := statements[0].GetSelectStmt()
	bare := &pg.SelectStmt{WhereClause: query.GetWhereClause(), LimitOption: pg.LimitOption_LIMIT_OPTION_DEFAULT, Op: pg.SetOperation_SETOP_NONE}
	if len(statements) > 1 || !proto.Equal(query, bare) {
		return nil, inCondition(sqlstate.Errorf(sqlstate.SyntaxError, "more follows the condition"))
	}
	return query.GetWhereClause(), nil
}

func inCondition(err error) *sqlstate.Error {
	unplaced := *sqlstate.From(err)
	unplaced.Position, unplaced.Message = 0, "in --where: "+unplaced.Message
	if unplaced.Hint == "" {
		unplaced.Hint = `Give what would follow WHERE, such as "id = 42".`
	}
	return &unplaced
}

func (c *Condition) compile(table *changes.Table, mem *memctx.Context) (*test, error) {
	env, err := c.styles.envOf(table)
	if err != nil {
		return nil, err
	}
	node, err := parseCondition(c.text, env.DB.Codec())
	if err != nil {
		return nil, err
	}
	id := tableID{env.DB.OID, table.Relation.OID}
	bound, err := bind.RowCondition(env, table.Relation, node)
	if sqlstate.Is(err, sqlstate.UndefinedColumn) {
		c.fit.miss(misfit{id, table.String(), inCondition(env.DB.Codec().Error(err))})
		return &test{}, nil
	} else if err != nil {
		return nil, inCondition(err).WithDetail("That is for the table %s.", table)
	}
	c.fit.hit(id)
	t := new(test)
	if t.inputs, err = newInputs(c.ctx, table, mem, env.Style); err != nil {
		return nil, err
	}
	t.filter, err = t.CompileFilter(bound)
	return t, err
}

func (f *fit) hit(id tableID) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.bound[id] = true
}

func (f *fit) miss(m misfit) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if !slices.ContainsFunc(f.unbound, func(other misfit) bool { return other.tableID == m.tableID }) {
		f.unbound = append(f.unbound, m)
	}
}

// Filter narrows a batch's Rows, OldRows and NewRows. It needs no Changes.
func (c *Condition) Filter(b *changes.Batch) error {
	t, err := c.tests.of(b.Table)
	if err != nil {
		return err
	}
	for _, row := range b.Rows {
		c.passes[row] = false
	}
	if err := c.mark(t, b.Old, b.OldRows); err != nil {
		return err
	}
	if err := c.mark(t, b.New, b.NewRows); err != nil {
		return err
	}
	b.Rows, b.OldRows, b.NewRows = c.passing(b.Rows), c.passing(b.OldRows), c.passing(b.NewRows)
	return nil
}

func (c *Condition) mark(t *test, side []*batch.Vector, rows batch.Rows) error {
	if t.filter == nil || len(rows) == 0 {
		return nil
	}
	t.show(side)
	kept, err := t.filter(rows)
	for _, row := range kept {
		c.passes[row] = true
	}
	return err
}

// passing leaves rows as it is, since that may be shared.
func (c *Condition) passing(rows batch.Rows) (kept batch.Rows) {
	for _, row := range rows {
		if c.passes[row] {
			kept = append(kept, row)
		}
	}
	return kept
}

// Check is for the end of a reading. It fails if no table had the condition's columns, and returns a
// warning for each table that had them for only some of the time.
func (c *Condition) Check() (warnings []*sqlstate.Error, _ error) {
	c.fit.mu.Lock()
	defer c.fit.mu.Unlock()
	for _, m := range c.fit.unbound {
		if len(c.fit.bound) == 0 {
			return nil, m.problem.WithDetail("No table that changed had it at the time.")
		}
		if c.fit.bound[m.tableID] {
			warnings = append(warnings, sqlstate.Errorf(sqlstate.Warning, "some changes of %s were not tested, and are left out", m.name).
				WithDetail("At the time, %s.", m.problem.Message).WithHint("Ask for them with --since or "+optionname.Until+", and the names of that time."))
		}
	}
	return warnings, nil
}

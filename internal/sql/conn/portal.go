package conn

import (
	"context"
	"math"
	"slices"
	"strconv"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/sql/guc"
	"github.com/pgsift/pgsift/internal/sql/query"
	"github.com/pgsift/pgsift/internal/value/batch"
	"github.com/pgsift/pgsift/internal/value/types"
	"github.com/pgsift/pgsift/memctx"
)

// allRows is the count that asks for every row.
const allRows = math.MaxInt64

// Portal is a statement with its arguments, whose rows can be read a few at a time. A cursor is one.
type Portal struct {
	Statement *Prepared
	// Columns is nil if the statement has no rows.
	Columns []Column

	// inFetch is Columns as a FETCH without a Bind gives them: binary if DECLARE said so.
	inFetch []Column
	name    string
	serial  uint64
	args    []types.Element
	charge  memctx.Charge
	// unchecked is set while args may break their domains' constraints.
	unchecked bool
	pin       pin
	// followed is the latest settings that the portal is known to be right for.
	followed *guc.Settings
	// A cursor WITH HOLD outlives its transaction once that has committed.
	withHold, committed bool
	scrolling           scrolling
	// spent is set once the portal has failed, or has run a statement without rows.
	spent bool

	reader
	// stored is set once a FETCH or an EXECUTE has run. The reader then has what is left of its result.
	stored bool
}

// Value is an argument as a client sends it. Its Data is nil for NULL.
type Value struct {
	Data   []byte
	Binary bool
}

// Bind makes a portal, which lasts until its transaction ends. The one named ""
// is replaced by the next. binary says which columns go in binary form: it is
// empty for none, or has one entry for all, or one for each.
func (c *Conn) Bind(name string, statement *Prepared, args []Value, binary []bool) error {
	c.begin()
	if name == "" {
		c.ClosePortal(name)
	}
	return c.guard(func() (err error) {
		if err := c.checkNotFailed(statement.node); err != nil {
			return err
		}
		p := &Portal{Statement: statement, name: name, inFetch: c.resultOf(statement)}
		if p.args, err = c.parseArguments(statement, args); err != nil {
			return err
		}
		if err := c.findConstraints(statement); err != nil {
			return err
		}
		p.unchecked = statement.constraints != nil
		if p.Columns, err = statement.inFormats(p.inFetch, binary); err != nil {
			return err
		}
		return c.addPortal(p)
	})
}

func (c *Conn) parseArguments(statement *Prepared, values []Value) ([]types.Element, error) {
	if len(values) != len(statement.Params) {
		return nil, sqlstate.Errorf(sqlstate.ProtocolViolation,
			"bind message supplies %d parameters, but the prepared statement requires %d", len(values), len(statement.Params))
	}
	env, err := c.environment()
	args := make([]types.Element, len(values))
	for i := 0; i < len(values) && err == nil; i++ {
		args[i].Null = values[i].Data == nil
		if !args[i].Null {
			args[i].Datum, err = c.Link().Parse(statement.Params[i], values[i].Data, env.Bind.Style, values[i].Binary)
		}
	}
	return args, err
}

// inFormats returns columns with the given formats, and spares the next Bind the copy.
func (p *Prepared) inFormats(columns []Column, binary []bool) ([]Column, error) {
	if len(binary) > 1 && len(binary) != len(columns) && columns != nil {
		return nil, sqlstate.Errorf(sqlstate.ProtocolViolation, "bind message has %d result formats but query has %d columns", len(binary), len(columns))
	}
	wanted := func(i int) Column {
		column := columns[i]
		column.Binary = len(binary) > 0 && binary[i%len(binary)]
		return column
	}
	serves := func(list []Column) bool {
		same := len(list) == len(columns)
		for i := 0; i < len(list) && same; i++ {
			same = list[i] == wanted(i)
		}
		return same
	}
	if serves(columns) {
		return columns, nil
	}
	if !serves(p.formatted) {
		p.formatted = slices.Clone(columns)
		for i := range columns {
			p.formatted[i] = wanted(i)
		}
	}
	return p.formatted, nil
}

func (c *Conn) addPortal(p *Portal) error {
	switch {
	case c.portals[p.name] != nil:
		return sqlstate.Errorf(sqlstate.DuplicateCursor, "cursor %q already exists", p.name)
	case len(c.portals) >= maxNamed && p.name != "":
		return tooMany("cursors", "CLOSE those that are done with.")
	}
	if p.name != "" {
		size := 0
		for _, arg := range p.args {
			size += cap(arg.Bytes)
		}
		var err error
		p.charge, err = c.chargeNamed(size)
		if err != nil {
			return err
		}
	}
	c.portalsMade++
	p.serial, c.portals[p.name] = c.portalsMade, p
	return nil
}

// Portal returns the portal or cursor of a name.
func (c *Conn) Portal(name string) (*Portal, error) {
	if p := c.portals[name]; p != nil {
		return p, nil
	}
	return nil, sqlstate.Errorf(sqlstate.InvalidCursorName, "cursor %q does not exist", name)
}

// ClosePortal ends a portal, if there is one of that name.
func (c *Conn) ClosePortal(name string) {
	if p := c.portals[name]; p != nil {
		p.abandon()
		delete(c.portals, name)
	}
}

func (c *Conn) dropPortals(doomed func(*Portal) bool) {
	for name, p := range c.portals {
		if doomed(p) {
			c.ClosePortal(name)
		}
	}
}

func (p *Portal) abandon() {
	p.release()
	p.spent = true
}

func (p *Portal) checkUsable() error {
	if p.spent {
		return sqlstate.Errorf(sqlstate.ObjectNotInPrerequisiteState, "portal %q cannot be run", p.name)
	}
	return nil
}

// Execute runs a portal that is not empty, for at most limit rows unless that is
// 0. If it is suspended at the limit the Sink gets no End, and the next call goes on from there.
func (c *Conn) Execute(ctx context.Context, p *Portal, limit int64, sink Sink) (suspended bool, err error) {
	c.begin()
	ended, err := c.execute(ctx, sink, func(s statement) (string, error) { return s.run(p, limit) })
	c.transaction.several = c.transaction.open
	return !ended && err == nil, err
}

// run returns the command tag, or "" if the portal is suspended.
func (s statement) run(p *Portal, limit int64) (tag string, err error) {
	node := p.Statement.node
	if err := s.checkNotFailed(node); err != nil {
		return "", err
	}
	if err := p.checkUsable(); err != nil {
		return "", err
	}
	if err := s.checkArguments(p); err != nil {
		return "", err
	}
	if p.Columns == nil {
		p.spent = true
		return s.command(p)
	}
	if limit <= 0 {
		limit = allRows
	}
	var count int64
	switch {
	case node.GetFetchStmt() != nil:
		count, err = s.fetch(p, node.GetFetchStmt(), limit)
	case node.GetExecuteStmt() != nil && limit != allRows && !p.stored:
		count, err = s.executeAhead(p, limit)
	default:
		count, err = s.send(p, p.Columns, limit)
	}
	if err != nil || count == limit {
		return "", err
	}
	switch node.GetNode().(type) {
	case *pg.Node_ExplainStmt:
		return "EXPLAIN", nil
	case *pg.Node_VariableShowStmt:
		return "SHOW", nil
	case *pg.Node_FetchStmt:
		return countedTag("FETCH", count), nil
	}
	return countedTag("SELECT", count), nil
}

func countedTag(command string, count int64) string {
	var room [32]byte
	return string(strconv.AppendInt(append(append(room[:0], command...), ' '), count, 10))
}

// send gives the Sink up to most of a portal's rows.
func (s statement) send(from *Portal, columns []Column, most int64) (count int64, err error) {
	// The heading waits for the first batch, so that most failures print nothing.
	begun := false
	begin := func() error {
		if begun {
			return nil
		}
		begun = true
		env, err := s.environment()
		if err != nil {
			return err
		}
		return s.sink.Begin(columns, env.Bind.Style.ForResult())
	}
	var newEncoder query.NewEncoder
	encoding, encodes := s.sink.(EncodingSink)
	if encodes && encoding.Encodes() {
		newEncoder = func() (RowEncoder, error) {
			env, err := s.environment()
			if err != nil {
				return nil, err
			}
			return encoding.NewEncoder(columns, env.Bind.Style.ForResult())
		}
	}
	count, err = s.readPrinting(from, most, newEncoder, func(rows *batch.Batch) error {
		if err := begin(); err != nil {
			return err
		}
		if from.isEncoded {
			return eachEncoded(rows, encoding.Encoded)
		}
		return s.sink.Rows(rows)
	})
	if err != nil {
		return 0, err
	}
	return count, begin()
}

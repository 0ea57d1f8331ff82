package conn

import (
	"maps"
	"regexp"
	"slices"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/sql/query"
	"github.com/pgsift/pgsift/internal/storage/source"
	"github.com/pgsift/pgsift/internal/value/types"
	"github.com/pgsift/pgsift/memctx"
)

// Prepared is a statement that has been parsed and checked, and can run many times.
type Prepared struct {
	// SQL is the text that errors' positions refer to, or "".
	SQL    string
	Params []*types.Type

	// node is nil if the text has no statement.
	node *pg.Node
	// query is the SELECT that the statement is, or that it explains, copies or declares a cursor for.
	query *query.Statement
	// columns is nil if the statement has no rows, or has those of another.
	columns []Column
	// formatted is the columns in the formats of the latest Bind.
	formatted []Column
	// constraints checks the arguments against their domains. It is nil if none has any, or until constraintsKnown is set.
	constraints      *query.Statement
	constraintsKnown bool

	charge     memctx.Charge
	declared   []uint32
	generation uint64
	// timeless is set once the text is known to mean the same whenever it is read.
	timeless bool
}

// IsEmpty reports whether the text had no statement.
func (p *Prepared) IsEmpty() bool { return p.node == nil }

// Prepare makes a statement of a text, under a name. The one named "" is
// replaced by the next. A parameter whose type is 0, or not given, has it inferred.
func (c *Conn) Prepare(name, sql string, params []uint32) error {
	c.begin()
	if name == "" {
		// Clients that keep no statements send one text again and again.
		if last := c.prepared[name]; c.stillMeans(last, sql) && slices.Equal(last.declared, params) {
			return nil
		}
		delete(c.prepared, name)
	}
	return c.guard(func() error {
		p, err := c.prepareText(sql, params)
		if err != nil {
			return err
		}
		p.SQL, p.declared, p.generation = sql, slices.Clone(params), c.settings.Generation
		return c.keep(name, p)
	})
}

// mayNameAMoment finds the literals that get their value when a text is read, and the ways to disguise them.
var mayNameAMoment = regexp.MustCompile(`(?i)now|ago|today|tomorrow|yesterday|\\|u&|'\s+['-]`)

// stillMeans reports whether parsing and binding a text would only make p again.
func (c *Conn) stillMeans(p *Prepared, sql string) bool {
	if p == nil || p.SQL != sql || p.generation != c.settings.Generation || c.transaction.failed {
		return false
	}
	p.timeless = p.timeless || !mayNameAMoment.MatchString(sql)
	return p.timeless
}

func (c *Conn) prepareText(sql string, oids []uint32) (*Prepared, error) {
	nodes, err := c.parse(sql)
	if err != nil {
		return nil, err
	}
	if len(nodes) > 1 {
		return nil, sqlstate.Errorf(sqlstate.SyntaxError, "cannot insert multiple commands into a prepared statement")
	}
	params, err := c.parameterTypes(oids)
	if err != nil {
		return nil, err
	}
	return c.describe(append(nodes, nil)[0], params)
}

func (c *Conn) parameterTypes(oids []uint32) (params []*types.Type, err error) {
	params = make([]*types.Type, len(oids))
	for i, oid := range oids {
		if oid != 0 && types.OID(oid) != types.UnknownOID {
			if params[i], err = c.db.Type(types.OID(oid)); err != nil {
				return nil, sqlstate.Errorf(sqlstate.UndefinedObject, "type with OID %d does not exist", oid).WithDetail("%v", err)
			}
		}
	}
	return params, nil
}

func (c *Conn) keep(name string, p *Prepared) error {
	switch {
	case c.prepared[name] != nil:
		return sqlstate.Errorf(sqlstate.DuplicatePreparedStatement, "prepared statement %q already exists", name)
	case len(c.prepared) >= maxNamed && name != "":
		return tooMany("prepared statements", "DEALLOCATE those that are done with.")
	}
	if name != "" {
		const copiesOfText = 3
		size := copiesOfText * len(p.SQL)
		if p.query != nil {
			size += p.query.Uncharged()
		}
		var err error
		p.charge, err = c.chargeNamed(size)
		if err != nil {
			return err
		}
	}
	c.prepared[name] = p
	return nil
}

// describe finds a statement's parameters and columns. If params is nil it may have no parameters.
func (c *Conn) describe(node *pg.Node, params []*types.Type) (p *Prepared, err error) {
	if err := c.checkNotFailed(node); err != nil {
		return nil, err
	}
	p = &Prepared{node: node, Params: params}
	switch n := node.GetNode().(type) {
	case *pg.Node_SelectStmt:
		if err = c.bindQuery(p, node); err == nil {
			p.columns = columnsOf(p.query)
		}
	case *pg.Node_DeclareCursorStmt:
		err = c.bindQuery(p, n.DeclareCursorStmt.GetQuery())
	case *pg.Node_ExplainStmt:
		err = c.describeExplain(p, n.ExplainStmt)
	case *pg.Node_VariableShowStmt:
		p.columns, err = c.showColumns(n.VariableShowStmt.GetName())
	}
	if i := slices.Index(p.Params, nil); i >= 0 && err == nil {
		err = sqlstate.Errorf(sqlstate.IndeterminateDatatype, "could not determine data type of parameter $%d", i+1)
	}
	return p, err
}

func (c *Conn) bindQuery(p *Prepared, node *pg.Node) error {
	if node.GetSelectStmt() == nil {
		return refuse(node)
	}
	env, err := c.environment()
	if err != nil {
		return err
	}
	c.transaction.queried = true
	if p.query, err = query.Prepare(env, node.GetSelectStmt(), p.Params); err == nil {
		p.Params = p.query.Params
	}
	return err
}

func columnsOf(q *query.Statement) []Column {
	columns := make([]Column, len(q.Columns))
	for i, column := range q.Columns {
		columns[i] = Column{Name: column.Name, Type: column.Type, Modifier: column.Modifier, Table: column.Table, Number: column.Number}
	}
	return columns
}

// Statement returns the prepared statement of a name.
func (c *Conn) Statement(name string) (*Prepared, error) {
	p := c.prepared[name]
	if p != nil && p.query != nil && p.query.DB != c.db {
		return c.prepareAgain(name, p)
	}
	if p != nil {
		return p, nil
	}
	if name == "" {
		return nil, sqlstate.Errorf(sqlstate.InvalidSQLStatementName, "unnamed prepared statement does not exist")
	}
	return nil, sqlstate.Errorf(sqlstate.InvalidSQLStatementName, "prepared statement %q does not exist", name)
}

// prepareAgain replaces a statement of another moment, whose types may differ under the same OIDs.
func (c *Conn) prepareAgain(name string, old *Prepared) (p *Prepared, _ error) {
	err := source.Guard(func() (err error) {
		oids := make([]uint32, len(old.Params))
		for i, t := range old.Params {
			oids[i] = uint32(t.OID)
		}
		params, err := c.parameterTypes(oids)
		if err != nil {
			return err
		}
		if p, err = c.describe(old.node, params); err != nil {
			return err
		}
		if !slices.EqualFunc(p.columns, old.columns, func(a, b Column) bool { return a.Type.OID == b.Type.OID }) {
			return query.ErrResultChanged
		}
		p.SQL, p.declared, p.charge = old.SQL, old.declared, old.charge
		c.prepared[name] = p
		return nil
	})
	return p, c.db.Codec().Error(err)
}

// Describe returns the columns of a statement's result, or nil if it has no rows.
func (c *Conn) Describe(p *Prepared) ([]Column, error) {
	columns := c.resultOf(p)
	if columns != nil && c.transaction.failed {
		return nil, errFailedTransaction
	}
	for i := 0; p.node.GetSelectStmt() != nil && i < len(columns); i++ {
		if declared := p.query.Columns[i].Declared; declared != columns[i].Modifier {
			columns = slices.Clone(columns)
			columns[i].Modifier = declared
		}
	}
	return p.inFormats(columns, nil)
}

func (c *Conn) resultOf(p *Prepared) []Column {
	switch n := p.node.GetNode().(type) {
	case *pg.Node_FetchStmt:
		if from := c.portals[n.FetchStmt.GetPortalname()]; from != nil && !n.FetchStmt.GetIsmove() {
			return from.inFetch
		}
	case *pg.Node_ExecuteStmt:
		name := n.ExecuteStmt.GetName()
		_, _ = c.Statement(name) // This brings it to the connection's moment. The run reports a failure.
		if inner := c.prepared[name]; inner != nil {
			return inner.columns
		}
	}
	return p.columns
}

// CloseStatement forgets a prepared statement, if there is one of that name. Its portals live on.
func (c *Conn) CloseStatement(name string) { delete(c.prepared, name) }

func (c *Conn) prepareAs(n *pg.PrepareStmt) error {
	params, err := c.resolveTypes(n.GetArgtypes())
	if err != nil {
		return err
	}
	if n.GetQuery().GetSelectStmt() == nil {
		return refuse(n.GetQuery())
	}
	p, err := c.describe(n.GetQuery(), params)
	if err != nil {
		return err
	}
	return c.keep(n.GetName(), p)
}

func (c *Conn) deallocate(n *pg.DeallocateStmt) (tag string, err error) {
	if n.GetIsall() {
		c.deallocateAll()
		return "DEALLOCATE ALL", nil
	}
	if c.prepared[n.GetName()] == nil {
		_, err = c.Statement(n.GetName())
	}
	c.CloseStatement(n.GetName())
	return "DEALLOCATE", err
}

func (c *Conn) deallocateAll() {
	maps.DeleteFunc(c.prepared, func(name string, _ *Prepared) bool { return name != "" })
}

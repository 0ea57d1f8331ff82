package pgwire

import (
	"fmt"
	"strings"

	"github.com/jackc/pgx/v5/pgproto3"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/catalog"
	"github.com/pgsift/pgsift/internal/value/batch"
	"github.com/pgsift/pgsift/internal/value/transfer"
	"github.com/pgsift/pgsift/internal/value/types"
)

// callName is that of a function call's statement and portal. No client can send a name with a NUL.
const callName = "\x00call"

// statementFor returns the SELECT that calls a function, and the types of its parameters.
func statementFor(db *catalog.Database, oid types.OID) (sql string, params []uint32, _ error) {
	name, schemaOID, err := db.FunctionName(oid)
	if err == nil && name == "" {
		err = sqlstate.Errorf(sqlstate.UndefinedFunction, "function with OID %d does not exist", oid)
	}
	if err != nil {
		return "", nil, err
	}
	f, err := db.Function(oid)
	if err != nil {
		return "", nil, err
	}
	if f.ReturnsSet || f.IsAggregate || f.IsWindow || f.IsProcedure || f.Variadic != nil {
		return "", nil, sqlstate.Unsupported("calling %s by the protocol's function call", name).WithHint("Call it with SELECT.")
	}
	var args []string
	for i, t := range f.Args {
		args, params = append(args, fmt.Sprint("$", i+1)), append(params, uint32(t.OID))
	}
	schema, err := db.SchemaName(schemaOID)
	return db.Codec().Display("SELECT " + types.QuoteIdentifier(schema) + "." + types.QuoteIdentifier(name) + "(" + strings.Join(args, ", ") + ")"), params, err
}

// call answers a FunctionCall, by which clients read large objects.
func (c *session) call(m *pgproto3.FunctionCall) error {
	sql, params, err := statementFor(c.conn.Database(), types.OID(m.Function))
	if err != nil {
		return err
	}
	defer c.conn.CloseStatement(callName)
	defer c.conn.ClosePortal(callName)
	if err := c.conn.Prepare(callName, sql, params); err != nil {
		return err
	}
	bind := pgproto3.Bind{DestinationPortal: callName, PreparedStatement: callName, Parameters: m.Arguments, ResultFormatCodes: []int16{int16(m.ResultFormatCode)}}
	for _, code := range m.ArgFormatCodes {
		bind.ParameterFormatCodes = append(bind.ParameterFormatCodes, int16(code))
	}
	if err := c.makePortal(&bind); err != nil {
		return err
	}
	portal, err := c.conn.Portal(callName)
	if err != nil {
		return err
	}
	c.describes = false
	c.turns.Add(1)
	defer c.turns.Add(1)
	_, err = c.conn.Execute(c.ctx, portal, 0, callResult{c})
	return err
}

// callResult sends a statement's one value as a FunctionCallResponse.
type callResult struct{ *session }

func (c callResult) Rows(rows *batch.Batch) error {
	out, start := beginMessage(c.pending, 'V')
	out, err := transfer.AppendCounted(out, c.rows.printers[0], rows.Columns[0], rows.Rows[0], c.rows.style)
	if err != nil {
		return err
	}
	return c.commit(endMessage(out, start))
}

func (callResult) Encodes() bool    { return false }
func (callResult) End(string) error { return nil }

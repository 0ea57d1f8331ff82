package pgwire

import (
	"github.com/jackc/pgx/v5/pgproto3"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/sql/conn"
)

// The kinds of object that Describe and Close name.
const statementObject, portalObject = 'S', 'P'

func (c *session) parse(m *pgproto3.Parse) (sql string, err error) {
	if sql, err = c.fromClient(m.Query); err != nil {
		return "", err
	}
	if err = c.conn.Prepare(m.Name, sql, m.ParameterOIDs); err == nil {
		c.send(&pgproto3.ParseComplete{})
	}
	return sql, err
}

func checkFormats(codes []int16) error {
	for _, code := range codes {
		if code != pgproto3.TextFormat && code != pgproto3.BinaryFormat {
			return sqlstate.Errorf(sqlstate.InvalidParameterValue, "unsupported format code: %d", code)
		}
	}
	return nil
}

func (c *session) bind(m *pgproto3.Bind) error {
	err := c.makePortal(m)
	if err == nil {
		c.send(&pgproto3.BindComplete{})
	}
	return err
}

func (c *session) makePortal(m *pgproto3.Bind) error {
	statement, err := c.conn.Statement(m.PreparedStatement)
	if err != nil {
		return err
	}
	formats := m.ParameterFormatCodes
	if len(formats) > 1 && len(formats) != len(m.Parameters) {
		return violation("bind message has %d parameter formats but %d parameters", len(formats), len(m.Parameters))
	}
	for _, codes := range [...][]int16{formats, m.ResultFormatCodes} {
		if err := checkFormats(codes); err != nil {
			return err
		}
	}
	c.values, c.binary = c.values[:0], c.binary[:0]
	for i, data := range m.Parameters {
		c.values = append(c.values, conn.Value{Data: data, Binary: len(formats) > 0 && formats[i%len(formats)] == pgproto3.BinaryFormat})
	}
	for _, code := range m.ResultFormatCodes {
		c.binary = append(c.binary, code == pgproto3.BinaryFormat)
	}
	err = c.conn.Bind(m.DestinationPortal, statement, c.values, c.binary)
	// An idle connection keeps no long value.
	clear(c.values)
	m.Parameters = nil
	return err
}

func (c *session) describe(m *pgproto3.Describe) error {
	var columns []conn.Column
	switch m.ObjectType {
	case statementObject:
		statement, err := c.conn.Statement(m.Name)
		if err != nil {
			return err
		}
		if columns, err = c.conn.Describe(statement); err != nil {
			return err
		}
		oids := make([]uint32, len(statement.Params))
		for i, t := range statement.Params {
			oids[i] = uint32(t.OID)
		}
		c.send(&pgproto3.ParameterDescription{ParameterOIDs: oids})
	case portalObject:
		portal, err := c.conn.Portal(m.Name)
		if err != nil {
			return err
		}
		columns = portal.Columns
	default:
		return violation("invalid DESCRIBE message subtype %d", m.ObjectType)
	}
	if columns == nil {
		c.send(&pgproto3.NoData{})
		return nil
	}
	return c.sendDescription(columns)
}

func (c *session) execute(m *pgproto3.Execute) (sql string, err error) {
	portal, err := c.conn.Portal(m.Portal)
	if err != nil {
		return "", err
	}
	if portal.Statement.IsEmpty() {
		c.send(&pgproto3.EmptyQueryResponse{})
		return "", nil
	}
	c.describes = false
	c.turns.Add(1)
	suspended, err := c.conn.Execute(c.ctx, portal, int64(int32(m.MaxRows)), c)
	c.turns.Add(1)
	if suspended {
		c.send(&pgproto3.PortalSuspended{})
	}
	return portal.Statement.SQL, err
}

func (c *session) close(m *pgproto3.Close) error {
	switch m.ObjectType {
	case statementObject:
		c.conn.CloseStatement(m.Name)
	case portalObject:
		c.conn.ClosePortal(m.Name)
	default:
		return violation("invalid CLOSE message subtype %d", m.ObjectType)
	}
	c.send(&pgproto3.CloseComplete{})
	return nil
}

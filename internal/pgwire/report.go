package pgwire

import (
	"strings"
	"unicode/utf8"

	"github.com/jackc/pgx/v5/pgproto3"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
)

// fail reports a statement's error. sql is the text that its position refers to.
func (c *session) fail(err error, sql string) {
	c.conn.Fail()
	c.copying = false
	// The client of a server that stops gets that news instead.
	if !c.server.stopping.Load() {
		c.send(c.report("ERROR", sqlstate.From(err), sql))
	}
}

// sendLast tells the client why its connection ends.
func (c *session) sendLast(fatal *sqlstate.Error) {
	c.send(c.report("FATAL", fatal, ""))
	c.flushWithin(stopGrace)
}

func (c *session) report(severity string, e *sqlstate.Error, sql string) *pgproto3.ErrorResponse {
	severity = e.Severity(severity)
	response := &pgproto3.ErrorResponse{
		Severity: severity, SeverityUnlocalized: severity, Code: string(e.Code),
		Message: c.forClient(e.Message), Detail: c.forClient(e.Detail), Hint: c.forClient(e.Hint), Where: c.forClient(e.Where),
	}
	if r := e.Raised; r != nil {
		response.SchemaName, response.TableName, response.ColumnName = c.forClient(r.Schema), c.forClient(r.Table), c.forClient(r.Column)
		response.DataTypeName, response.ConstraintName = c.forClient(r.DataType), c.forClient(r.Constraint)
	}
	// The protocol counts characters, and the engine bytes.
	if e.Position > 0 && e.Position <= len(sql)+1 && sql != "" {
		response.Position = int32(utf8.RuneCountInString(sql[:e.Position-1]) + 1)
	}
	return response
}

// forClient puts a message in the client's encoding, with "?" for what that lacks.
func (c *session) forClient(text string) string {
	text = strings.ReplaceAll(strings.ToValidUTF8(text, "?"), "\x00", "?")
	if c.conn == nil || c.conn.Link().Client().IsIdentity() {
		return text
	}
	var converted []byte
	for _, r := range text {
		char, err := c.conn.Link().Client().FromUTF8(nil, utf8.AppendRune(nil, r))
		if err != nil {
			char = []byte{'?'}
		}
		converted = append(converted, char...)
	}
	return string(converted)
}

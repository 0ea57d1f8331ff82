package pgtest

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"testing"

	"github.com/jackc/pgx/v5/pgconn"
)

// Conn is a superuser's connection. The test's cleanup closes it.
type Conn struct {
	pg *pgconn.PgConn
}

// Result is what one statement returned, as text. A nil value is NULL.
type Result struct {
	Names    []string
	TypeOIDs []uint32
	Rows     [][]*string
}

// Connect opens a connection to a database.
func (s *Server) Connect(t testing.TB, database string) *Conn {
	t.Helper()
	config, err := pgconn.ParseConfig(fmt.Sprintf("host='%s' port=%s user=%s sslmode=disable", s.home, s.port, superuser))
	must(t, err)
	config.Database = database
	clear(config.RuntimeParams) // PGTZ and PGOPTIONS must not reach the oracle.
	pg, err := pgconn.ConnectConfig(context.Background(), config)
	must(t, err)
	t.Cleanup(func() { _ = pg.Close(context.Background()) }) // The server may be gone.
	return &Conn{pg: pg}
}

// Query runs one or more statements by the simple protocol, and returns the last one's result.
func (c *Conn) Query(sql string) (Result, error) {
	var last Result
	results := c.pg.Exec(context.Background(), sql)
	for results.NextResult() {
		last = readResult(results.ResultReader())
	}
	if err := results.Close(); err != nil {
		return Result{}, err
	}
	return last, nil
}

// Value returns the first value of the last statement's result, and fails the test on an error.
func (c *Conn) Value(t testing.TB, sql string) string {
	t.Helper()
	result, err := c.Query(sql)
	must(t, err)
	return *result.Rows[0][0]
}

func readResult(reader *pgconn.ResultReader) Result {
	var result Result
	for _, field := range reader.FieldDescriptions() {
		result.Names = append(result.Names, field.Name)
		result.TypeOIDs = append(result.TypeOIDs, field.DataTypeOID)
	}
	for reader.NextRow() {
		row := make([]*string, len(result.Names))
		for i, value := range reader.Values() {
			if value != nil {
				row[i] = new(string(value))
			}
		}
		result.Rows = append(result.Rows, row)
	}
	_, _ = reader.Close() // The enclosing reader keeps the error.
	return result
}

// CopyOut returns the bytes of a COPY ... TO STDOUT statement.
func (c *Conn) CopyOut(sql string) ([]byte, error) {
	var out bytes.Buffer
	_, err := c.pg.CopyTo(context.Background(), &out, sql)
	return out.Bytes(), err
}

// SQLState returns the code of an error from the server, and "" for any other error.
func SQLState(err error) string {
	if found, ok := errors.AsType[*pgconn.PgError](err); ok {
		return found.Code
	}
	return ""
}

package conn_test

import (
	"strconv"
	"strings"
	"testing"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/pgtest/differential"
	"github.com/pgsift/pgsift/internal/sql/conn"
)

const domains = `
	CREATE DOMAIN positive AS int NOT NULL CHECK (VALUE > 0);
	CREATE DOMAIN positives AS positive[];
	CREATE DOMAIN tenths AS numeric(5, 1);
	CREATE DOMAIN short AS varchar(3);
	CREATE DOMAIN shorts AS varchar(3)[];
	CREATE TYPE point2 AS (x int, y int);`

// bound runs a prepared statement by the protocol's steps, and returns its rows or its SQLSTATE. An argument of "" is NULL.
func bound(t *testing.T, c *conn.Conn, name, argument string) string {
	t.Helper()
	defer c.Sync()
	statement, err := c.Statement(name)
	if err != nil {
		t.Fatal(err)
	}
	if err := c.Bind("", statement, []conn.Value{{Data: append([]byte(nil), argument...)}}, nil); err != nil {
		return string(sqlstate.From(err).Code)
	}
	portal, err := c.Portal("")
	if err != nil {
		t.Fatal(err)
	}
	var recorder differential.Recorder
	if _, err := c.Execute(t.Context(), portal, 0, &recorder); err != nil {
		return string(sqlstate.From(err).Code)
	}
	return strings.Join(differential.Lines(recorder.Result), "\n")
}

func TestParametersOfDomains(t *testing.T) {
	pair := differential.Build(t, domains).Connect(t, "postgres")
	pair.CheckFile(t, "testdata/domains.sql")
	if got := bound(t, pair.Ours, "declared", "-1"); got != "23514" {
		t.Errorf("a Bind of what PREPARE made gave %q", got)
	}
	for _, c := range []struct{ declared, sql, argument, want string }{
		{"positive", "SELECT $1, pg_typeof($1)", "1", "1\tpositive"},
		{"positive", "SELECT 1", "-1", "23514"},
		{"positive", "SELECT $1", "", "23502"},
		{"positive", "DECLARE c CURSOR FOR SELECT $1", "-1", "23514"},
		{"positive[]", "SELECT $1", "{-1}", "0A000"},
		{"positives", "SELECT $1", "{-1}", "0A000"},
		{"text", "SELECT $1::short", "abcd", "abc"},
		{"unknown", "SELECT $1::short", "abcd", "22001"},
		{"unknown", "SELECT $1::shorts", "{abcd}", "22001"},
		{"unknown", "SELECT $1::tenths, $1::text", "1.26", "1.3\t1.3"},
		{"unknown", "SELECT $1::positive + 1, pg_typeof($1)", "1", "2\tpositive"},
		{"unknown", "SELECT ARRAY[$1]::positive[]", "-1", "23514"},
		{"unknown", "SELECT $1::positive WHERE false", "-1", "23514"},
	} {
		oid, err := strconv.Atoi(pair.Run(t, "SELECT '"+c.declared+"'::regtype::oid")[0])
		if err == nil {
			err = pair.Ours.Prepare("", c.sql, []uint32{uint32(oid)})
		}
		if err != nil {
			t.Fatal(err)
		}
		if got := bound(t, pair.Ours, "", c.argument); got != c.want {
			t.Errorf("%s with the %s %q gave %q, want %q", c.sql, c.declared, c.argument, got, c.want)
		}
	}
}

package pgwire

import (
	"context"
	"fmt"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
)

func (s *store) testPgx(t *testing.T) {
	queries := []struct {
		sql  string
		args []any
	}{
		{"SELECT * FROM kinds", nil},
		{"SELECT * FROM orders WHERE customer = $1 AND placed > $2 AND total <> $3 ORDER BY id", []any{8, time.Date(2024, 3, 1, 0, 0, 0, 0, time.UTC), 1.5}},
		{"SELECT name FROM customers WHERE id = ANY($1) OR name = $2 OR mood = $3 ORDER BY id LIMIT $4", []any{[]int32{1, 5}, "customer 9", nil, 5}},
		{"SELECT $1::bytea, $2::text[], $3::bool, $4::float8, $5::interval", []any{[]byte{0, 255}, []string{"a,b", `"`}, true, 0.1, time.Hour}},
	}
	for _, mode := range []string{"cache_statement", "cache_describe", "describe_exec", "exec", "simple_protocol"} {
		answers := func(conninfo string) (all string) {
			c, err := pgx.Connect(t.Context(), conninfo)
			must(t, err)
			defer func() { must(t, c.Close(context.Background())) }()
			var batch pgx.Batch
			for _, q := range queries {
				read := func(rows pgx.Rows) error {
					values, err := pgx.CollectRows(rows, pgx.CollectableRow.Values)
					all += fmt.Sprintln(values)
					return err
				}
				rows, _ := c.Query(t.Context(), q.sql, q.args...) // The rows carry the error.
				must(t, read(rows))
				batch.Queue(q.sql, q.args...).Query(read)
			}
			must(t, pgx.BeginTxFunc(t.Context(), c, pgx.TxOptions{IsoLevel: pgx.RepeatableRead, AccessMode: pgx.ReadOnly},
				func(tx pgx.Tx) error { return tx.SendBatch(t.Context(), &batch).Close() }))
			return all
		}
		option := "default_query_exec_mode=" + mode
		if got, want := answers(s.ours.conninfo(option)), answers(s.theirs(t, option)); got != want {
			t.Errorf("%s gives\n%s\nwant\n%s", mode, got, want)
		}
	}

	c, err := pgx.Connect(t.Context(), s.ours.conninfo(""))
	must(t, err)
	for _, sql := range []string{
		"DELETE FROM orders", "CREATE TYPE pair AS (a int)", "VACUUM", "COPY orders FROM STDIN", "PREPARE p AS DELETE FROM orders", "SELECT 1; LOCK orders",
	} {
		_, err = c.Exec(t.Context(), sql)
		requireCode(t, err, sqlstate.ReadOnlySQLTransaction)
	}
	_, err = c.CopyFrom(t.Context(), pgx.Identifier{"kinds"}, []string{"i4"}, pgx.CopyFromRows([][]any{{1}}))
	requireCode(t, err, sqlstate.ReadOnlySQLTransaction)
	for _, sql := range []string{"COPY orders TO 'file'", "SET ROLE somebody"} {
		_, err = c.Exec(t.Context(), sql)
		requireCode(t, err, sqlstate.FeatureNotSupported)
	}
	must(t, c.Close(t.Context()))
}

package churn

import (
	"context"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
)

// Every run is a transaction of its own, which cannot write and is never committed.
const (
	beginRun = "BEGIN READ ONLY"
	endRun   = "ROLLBACK"
)

// volatileBuiltins lists the functions that may act outside a transaction, as pg_terminate_backend and dblink do.
const volatileBuiltins = `SELECT pg_catalog.lower(proname) FROM pg_catalog.pg_proc p JOIN pg_catalog.pg_language l ON l.oid = prolang
	WHERE provolatile = 'v' AND (lanname IN ('internal', 'c') OR pronamespace = 'pg_catalog'::pg_catalog.regnamespace)`

var harmlessVolatile = []string{
	"random", "random_normal", "setseed", "array_sample", "array_shuffle", "system", "bernoulli", "system_rows", "system_time",
	"clock_timestamp", "timeofday", "pg_sleep", "pg_sleep_for", "pg_sleep_until",
	"gen_random_uuid", "gen_random_bytes", "uuidv4", "uuidv7", "uuid_generate_v4", "pg_is_in_recovery",
	"pg_relation_size", "pg_table_size", "pg_indexes_size", "pg_total_relation_size", "pg_database_size", "pg_partition_tree",
}

// session repeats a workload on one connection.
type session struct {
	conn      *pgconn.PgConn
	workload  *Workload
	variables *variables
}

// column returns the first column of one statement's rows.
func column(ctx context.Context, conn *pgconn.PgConn, sql string) (values []string, err error) {
	result := conn.ExecParams(ctx, sql, nil, nil, nil, nil).Read()
	for _, row := range result.Rows {
		values = append(values, string(row[0]))
	}
	return values, serverError(result.Err)
}

func integer(ctx context.Context, conn *pgconn.PgConn, sql string) (int64, error) {
	values, err := column(ctx, conn, sql)
	if err != nil {
		return 0, err
	}
	if len(values) != 1 {
		return 0, sqlstate.Errorf(sqlstate.InternalError, "the server gave %d rows for: %s", len(values), sql)
	}
	return strconv.ParseInt(values[0], 10, 64)
}

// checkFunctions is for a connection of its own: its query would leave free memory in the heap that is measured.
func (w *Workload) checkFunctions(ctx context.Context, conn *pgconn.PgConn) error {
	volatile, err := column(ctx, conn, volatileBuiltins)
	for _, name := range volatile {
		if slices.Contains(w.functions, name) && !slices.Contains(harmlessVolatile, name) {
			return sqlstate.Errorf(sqlstate.ReadOnlySQLTransaction, "cannot repeat a call of %s(), which may have effects even in a read-only transaction", name).
				WithHint(readOnlyHint)
		}
	}
	return err
}

func newSession(ctx context.Context, conn *pgconn.PgConn, w *Workload) (*session, error) {
	// With this setting the server finds the same ends of strings as AddSQL did.
	for _, set := range append([]string{"SET standard_conforming_strings = on"}, w.settings...) {
		if _, err := column(ctx, conn, set); err != nil {
			return nil, err
		}
	}
	statements := map[string]string{beginRun: beginRun, endRun: endRun}
	for i, s := range w.steps {
		if s.value == nil {
			statements[strconv.Itoa(i)] = s.sql(nil)
		}
	}
	if !w.simple {
		for _, name := range slices.Sorted(maps.Keys(statements)) {
			if _, err := conn.Prepare(ctx, name, statements[name], nil); err != nil {
				return nil, serverError(err)
			}
		}
	}
	return &session{conn: conn, workload: w, variables: newVariables()}, nil
}

// run goes through the workload once, in one round trip, and drops the rows as they come.
func (s *session) run(ctx context.Context) error {
	var batch pgconn.Batch
	batch.ExecPrepared(beginRun, nil, nil, nil)
	script := []string{beginRun}
	for i, step := range s.workload.steps {
		switch {
		case step.value != nil:
			if err := s.variables.assign(step.name, step.value); err != nil {
				return err
			}
		case s.workload.simple:
			script = append(script, step.sql(s.variables))
		default:
			values := make([][]byte, len(step.names))
			for i, name := range step.names {
				values[i] = strconv.AppendInt(nil, s.variables.values[name], 10)
			}
			batch.ExecPrepared(strconv.Itoa(i), values, nil, nil)
		}
	}
	if s.workload.simple {
		return serverError(s.conn.Exec(ctx, strings.Join(append(script, endRun), ";")).Close())
	}
	batch.ExecPrepared(endRun, nil, nil, nil)
	return serverError(s.conn.ExecBatch(ctx, &batch).Close())
}

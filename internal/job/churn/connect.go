package churn

import (
	"cmp"
	"context"
	"errors"
	"regexp"
	"strings"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgconn/ctxwatch"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
)

const (
	connectTimeout = 10 * time.Second
	// cancelTimeout is how long the server has to act on a cancel request.
	cancelTimeout = 2 * time.Second
)

// errConninfo quotes nothing, since a string that cannot be parsed may have its password anywhere.
var errConninfo = sqlstate.Errorf(sqlstate.InvalidParameterValue, "the connection string, or a PG variable in the environment, is not valid").
	WithHint(`Give a database name, "host=/run/postgresql dbname=shop", or a postgresql:// URI with special characters percent-encoded.`)

// strayAt finds a URI whose password has an unescaped / or ?, and so would be taken for a host or a database.
var strayAt = regexp.MustCompile(`^\w+://[^/?@]*:[^/?@]*[/?][^=]*@`)

func parseConninfo(conninfo string) (*pgconn.Config, error) {
	database := ""
	if !strings.ContainsAny(conninfo, "=:@") {
		database, conninfo = conninfo, ""
	}
	config, err := pgconn.ParseConfig(conninfo)
	if err != nil || strayAt.MatchString(conninfo) || strings.Contains(config.Host+config.User+config.Database, "password=") {
		return nil, errConninfo
	}
	config.Database = cmp.Or(database, config.Database)
	return config, nil
}

func connect(ctx context.Context, config *pgconn.Config) (*pgconn.PgConn, error) {
	config.ConnectTimeout = cmp.Or(config.ConnectTimeout, connectTimeout)
	config.RuntimeParams["application_name"] = cmp.Or(config.RuntimeParams["application_name"], "pgsift churn")
	// Closing the socket alone would leave a long query running.
	config.BuildContextWatcherHandler = func(conn *pgconn.PgConn) ctxwatch.Handler {
		return &pgconn.CancelRequestContextWatcherHandler{Conn: conn, DeadlineDelay: cancelTimeout}
	}
	conn, err := pgconn.ConnectConfig(ctx, config)
	if err == nil {
		return conn, nil
	}
	reason := err.Error()
	if config.Password != "" {
		reason = strings.ReplaceAll(reason, config.Password, "...")
	}
	return nil, sqlstate.Errorf(sqlstate.ConnectionFailure, "could not connect to the server").WithDetail("%s", reason).
		WithHint("Check that it is running, and that psql connects with the same connection string.")
}

// serverError keeps what the server said about a statement.
func serverError(err error) error {
	if err == nil {
		return nil
	}
	said, ok := errors.AsType[*pgconn.PgError](err)
	if !ok {
		return sqlstate.Errorf(sqlstate.ConnectionFailure, "lost the connection to the server: %v", err).WithHint("See the server's log.")
	}
	e := &sqlstate.Error{Code: sqlstate.Code(said.Code), Message: said.Message, Detail: said.Detail, Hint: said.Hint}
	switch e.Code {
	case sqlstate.ReadOnlySQLTransaction:
		e.Hint = readOnlyHint
	case sqlstate.IndeterminateDatatype, sqlstate.AmbiguousFunction:
		e.Hint = "Cast the variable, as in :id::int, or use --protocol simple."
	}
	return e
}

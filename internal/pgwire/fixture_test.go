package pgwire

import (
	"cmp"
	"context"
	"fmt"
	"net"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/pgtest"
	"github.com/pgsift/pgsift/internal/pgtest/differential"
	"github.com/pgsift/pgsift/internal/sql/conn"
)

const password = "open sesame"

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// served is a Server on loopback, which the test's cleanup stops.
type served struct {
	*Server
	port string
	stop func()
}

func serve(t testing.TB, engine *conn.Engine, config Config, adjust ...func(*Server)) *served {
	t.Helper()
	config.MaxConnections = cmp.Or(config.MaxConnections, DefaultMaxConnections)
	if config.Warn == nil {
		config.Warn = func(e *sqlstate.Error) { t.Errorf("the server reported: %v\n%s", e, e.Detail) }
	}
	address, err := config.Resolve("127.0.0.1:0")
	must(t, err)
	listener, err := Listen(address)
	must(t, err)
	server, err := NewServer(engine, config)
	must(t, err)
	for _, change := range adjust {
		change(server)
	}
	ctx, cancel := context.WithCancel(context.Background())
	stopped := make(chan struct{})
	go func() {
		defer close(stopped)
		server.Serve(ctx, listener)
	}()
	s := &served{server, strconv.Itoa(listener.Addr().(*net.TCPAddr).Port), func() {
		cancel()
		<-stopped
	}}
	t.Cleanup(s.stop)
	return s
}

// conninfo is how to reach the server. Later words override earlier ones.
func (s *served) conninfo(more string) string {
	return fmt.Sprintf("host=127.0.0.1 port=%s user=postgres password='%s' dbname=postgres sslmode=disable %s", s.port, password, more)
}

func connect(t testing.TB, conninfo string) *pgconn.PgConn {
	t.Helper()
	c, err := pgconn.Connect(t.Context(), conninfo)
	must(t, err)
	t.Cleanup(func() { _ = c.Close(context.Background()) }) // The server may have hung up.
	return c
}

func requireCode(t testing.TB, err error, want sqlstate.Code) {
	t.Helper()
	if pgtest.SQLState(err) != string(want) {
		t.Errorf("got %v, want SQLSTATE %s", err, want)
	}
}

func valueOf(t testing.TB, c *pgconn.PgConn, sql string) string {
	t.Helper()
	results, err := c.Exec(t.Context(), sql).ReadAll()
	must(t, err)
	return string(results[len(results)-1].Rows[0][0])
}

// eventually waits for what another goroutine brings about.
func eventually(t testing.TB, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); !holds(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("it never happened that %s", what)
		}
	}
}

// store is testdata/store.sql on both sides.
type store struct {
	*differential.Cluster
	ours *served
}

func newStore(t *testing.T, options ...pgtest.Option) *store {
	cluster := differential.Build(t, differential.ReadFile(t, "testdata/store.sql"), options...)
	return &store{cluster, serve(t, cluster.Engine, Config{Password: password})}
}

func (s *store) theirs(t testing.TB, more string) string {
	socket := ""
	for _, variable := range s.Oracle.Command(t, "psql").Env {
		if folder, found := strings.CutPrefix(variable, "PGHOST="); found {
			socket = folder
		}
	}
	return fmt.Sprintf("host='%s' port=5432 user=postgres dbname=postgres sslmode=disable %s", socket, more)
}

// TestServing shares one cluster among everything that needs one.
func TestServing(t *testing.T) {
	s := newStore(t)
	for _, part := range []struct {
		name string
		run  func(*testing.T)
	}{
		{"Messages", s.testMessages}, {"ChangedSetting", s.testChangedSetting}, {"Pgx", s.testPgx}, {"Login", s.testLogin}, {"TLS", s.testTLS}, {"Limits", s.testLimits},
		{"Interruptions", s.testInterruptions}, {"Psql", s.testPsql}, {"Dump", s.testDump}, {"JDBC", s.testJDBC},
		{"ForeignDataWrapper", s.testForeignDataWrapper},
	} {
		t.Run(part.name, part.run)
	}
}

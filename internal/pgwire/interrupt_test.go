package pgwire

import (
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgproto3"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
)

const (
	// endless sends nothing for longer than any test runs, and huge more than a socket holds.
	endless = "SELECT count(*) FROM orders a, orders b, orders c WHERE a.id + b.id + c.id < 0"
	huge    = "SELECT repeat(note, 2000) FROM orders ORDER BY note"
)

func (s *served) statementsRunning() (running int) {
	s.each(func(c *session) { running += int(c.turns.Load() % 2) })
	return running
}

// start sends a query, and returns once it runs.
func (s *served) start(t *testing.T, c *pgconn.PgConn, sql string) {
	c.Frontend().Send(&pgproto3.Query{String: sql})
	must(t, c.Frontend().Flush())
	eventually(t, "the statement started", func() bool { return s.statementsRunning() > 0 })
}

func (s *store) testInterruptions(t *testing.T) {
	released := func() bool { return s.Engine.Pool().Stats().Used() == 0 }
	t.Run("Cancel", func(t *testing.T) {
		server := serve(t, s.Engine, Config{})
		c := connect(t, server.conninfo(""))
		valueOf(t, c, "DECLARE kept CURSOR WITH HOLD FOR SELECT id FROM orders; FETCH kept")
		// One that finds nothing running must not hit the next statement.
		must(t, c.CancelRequest(t.Context()))
		for _, sql := range []string{endless, "DECLARE c CURSOR FOR " + endless + "; FETCH c"} {
			results := c.Exec(t.Context(), sql)
			eventually(t, "the statement started", func() bool { return server.statementsRunning() > 0 })
			server.cancel(int32(c.PID()), []byte("none"))
			server.each(func(running *session) {
				if running.conn != nil && running.turns.Load()%2 == 0 {
					t.Error("a wrong key, or an earlier request, cancelled the statement")
				}
			})
			must(t, c.CancelRequest(t.Context()))
			requireCode(t, results.Close(), sqlstate.QueryCanceled)
		}
		requireCode(t, c.Exec(t.Context(), "SET statement_timeout = 5; DECLARE c CURSOR FOR "+endless+"; FETCH c").Close(), sqlstate.QueryCanceled)
		if got := valueOf(t, c, "MOVE 2000 kept; FETCH kept"); got != "2002" {
			t.Errorf("another cursor went on with row %s", got)
		}
	})
	t.Run("Vanish", func(t *testing.T) {
		server := serve(t, s.Engine, Config{})
		for _, sql := range []string{endless, huge} {
			c := connect(t, server.conninfo(""))
			server.start(t, c, sql)
			must(t, c.Conn().Close())
			eventually(t, "the statement stopped", func() bool { return server.statementsRunning() == 0 && released() })
		}
	})
	t.Run("Stall", func(t *testing.T) {
		server := serve(t, s.Engine, Config{}, func(s *Server) { s.stallTimeout = 200 * time.Millisecond })
		server.start(t, connect(t, server.conninfo("")), huge)
		if got := valueOf(t, connect(t, server.conninfo("")), "SELECT count(*) FROM orders"); got != "5000" {
			t.Errorf("another client got %s", got)
		}
		eventually(t, "the client was dropped", func() bool { return server.statementsRunning() == 0 && released() })
	})
	t.Run("Stop", func(t *testing.T) {
		server := serve(t, s.Engine, Config{})
		idle, busy, stalled := connect(t, server.conninfo("")), connect(t, server.conninfo("")), connect(t, server.conninfo(""))
		valueOf(t, idle, "BEGIN; DECLARE c CURSOR FOR SELECT id FROM orders; FETCH c")
		server.start(t, stalled, huge)
		server.start(t, busy, endless)
		server.dial(t)
		server.stop()
		if !released() {
			t.Error("memory is in use after the server has stopped")
		}
		requireFatal(t, idle.Frontend(), sqlstate.AdminShutdown)
		requireFatal(t, busy.Frontend(), sqlstate.AdminShutdown)
	})
	t.Run("Bug", func(t *testing.T) {
		reports := make(chan *sqlstate.Error, 1)
		// A verifier without its SCRAM server makes the connection's goroutine panic.
		server := serve(t, s.Engine, Config{Password: password, Warn: func(e *sqlstate.Error) { reports <- e }}, func(s *Server) { s.verifier.server = nil })
		for range 2 {
			_, err := pgconn.Connect(t.Context(), server.conninfo(""))
			requireCode(t, err, sqlstate.InternalError)
			<-reports
		}
	})
}

package churn

import (
	"context"
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/pgtest"
)

const schema = `
	CREATE TABLE p (aid int, bid int) PARTITION BY HASH (aid);
	SELECT format('CREATE TABLE p%s PARTITION OF p FOR VALUES WITH (MODULUS 100, REMAINDER %s)', i, i) FROM generate_series(0, 99) i \gexec
	INSERT INTO p SELECT i, 1 FROM generate_series(1, 50000) i;
	CREATE INDEX ON p (bid);
	-- Two rows a page, since a bitmap grows with the pages that it covers.
	CREATE TABLE t (g int, h int, pad char(350)) WITH (fillfactor = 10);
	INSERT INTO t SELECT i % 2, i % 1000, '' FROM generate_series(1, 14000) i;
	CREATE INDEX ON t (g);
	CREATE SEQUENCE s;
	CREATE TABLE log (n int);
	CREATE FUNCTION writes() RETURNS void LANGUAGE sql AS 'INSERT INTO log VALUES (1)';
	CREATE FUNCTION unlock() RETURNS text LANGUAGE sql AS $$SELECT set_config('default_transaction_read_only', 'off', false)$$;
	VACUUM (FREEZE, ANALYZE);`

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func conninfo(s *pgtest.Server) string {
	return "user=postgres dbname=postgres port=5432 host=" + filepath.Dir(s.Dir())
}

func try(ctx context.Context, conninfo string, simple bool, statements ...string) (*Report, error) {
	w := NewWorkload(simple)
	if err := w.AddCommand(`\set`, []string{"n", "random(0, 1)"}); err != nil {
		return nil, err
	}
	for _, sql := range statements {
		if err := w.AddSQL(sql); err != nil {
			return nil, err
		}
	}
	return Measure(ctx, conninfo, Options{Workload: w, Duration: 200 * time.Millisecond, MaxRetain: 64 << 20})
}

func report(t *testing.T, s *pgtest.Server, statements ...string) *Report {
	t.Helper()
	r, err := try(t.Context(), conninfo(s), false, statements...)
	must(t, err)
	return r
}

func TestAgainstAServer(t *testing.T) {
	settings := pgtest.Config("shared_buffers=128MB")
	first := pgtest.Start(t, settings)
	first.Script(t, "postgres", schema)
	dir := first.Stop(t)
	server := pgtest.StartCopy(t, dir)

	for name, statements := range map[string][]string{
		"partitions": {"SELECT count(*) FROM p WHERE bid = 0"},
		"bitmap":     {"SET enable_seqscan = off", "SET LOCAL enable_indexscan TO off", "SELECT h FROM t WHERE g = :n LIMIT 1"},
	} {
		t.Run("the advice cures "+name, func(t *testing.T) {
			before := report(t, server, statements...)
			if before.Recommended == nil || before.Allocator != glibc || before.IdleBytes == 0 || before.WorkMem != 4<<20 {
				t.Fatalf("%+v", before)
			}
			tunables := before.RecommendedEnv[tunablesVariable]
			after := report(t, pgtest.StartCopy(t, dir, pgtest.Env(tunablesVariable+"="+tunables)), statements...)
			if after.Faults*10 > before.Faults || len(after.RecommendedEnv) > 0 || after.CurrentEnv[tunablesVariable] != tunables {
				t.Errorf("before: %+v\nafter: %+v", before, after)
			}
		})
	}
	t.Run("nothing to gain", func(t *testing.T) {
		for _, simple := range []bool{false, true} {
			r, err := try(t.Context(), conninfo(server), simple, "BEGIN;", "SELECT 1, :n + 1 -- one", "END;")
			if err != nil || r.RecommendedEnv == nil || len(r.RecommendedEnv) > 0 || r.Faults > 1 {
				t.Errorf("%+v (%v)", r, err)
			}
		}
	})
	t.Run("first touches are not churn", func(t *testing.T) {
		// Each slow run reads other pages, so the warm-up cannot reach them all.
		r := report(t, server, "SET max_parallel_workers_per_gather = 0",
			"SELECT count(*), pg_sleep(0.03) FROM t TABLESAMPLE SYSTEM (2)")
		if r.SharedFaults < minChurnFaults || r.Recommended != nil || !strings.Contains(r.Verdict, "shared") {
			t.Errorf("%+v", r)
		}
	})
	t.Run("nothing is written", func(t *testing.T) { testWrites(t, server) })
	t.Run("a cancelled query stops", func(t *testing.T) {
		ctx, cancel := context.WithTimeout(t.Context(), 300*time.Millisecond)
		defer cancel()
		_, err := try(ctx, conninfo(server), false, "SELECT pg_sleep(600)")
		left, queryErr := server.Connect(t, "postgres").Query("SELECT FROM pg_stat_activity WHERE wait_event = 'PgSleep'")
		if err == nil || queryErr != nil || len(left.Rows) > 0 {
			t.Errorf("%d still sleep (%v, %v)", len(left.Rows), err, queryErr)
		}
	})
	t.Run("a proxy is noticed", func(t *testing.T) {
		folder := pgtest.TempDir(t)
		forward(t, "unix", folder+"/.s.PGSQL.5432", server)
		port := forward(t, "tcp", "127.0.0.1:0", server).(*net.TCPAddr).Port
		for _, route := range []string{" host=" + folder, fmt.Sprint(" host=127.0.0.1 port=", port)} {
			if _, err := try(t.Context(), conninfo(server)+route, false, "SELECT 1"); !sqlstate.Is(err, sqlstate.ObjectNotInPrerequisiteState) {
				t.Errorf("%s: %v", route, err)
			}
		}
	})
}

func testWrites(t *testing.T, server *pgtest.Server) {
	for _, statements := range [][]string{
		{"INSERT INTO log VALUES (1)"},
		{"WITH w AS (INSERT INTO log VALUES (1) RETURNING n) TABLE w"},
		{"SELECT 1 INTO made"},
		{"SELECT nextval('s')"},
		{"SELECT pg_catalog.\"pg_stat_reset\" /* */ ()"},
		{"EXPLAIN ANALYZE CREATE TABLE made AS SELECT 1"},
		{"DO 'BEGIN COMMIT; END'"},
		{"COMMIT", "SELECT writes()"},
		{"SELECT unlock()", "COMMIT", "SELECT writes()"},
		{"SET default_transaction_read_only = off", "SELECT writes()"},
		{"SET TRANSACTION READ WRITE", "SELECT writes()"},
		{"BEGIN READ WRITE", "SELECT writes()"},
	} {
		for _, simple := range []bool{false, true} {
			if _, err := try(t.Context(), conninfo(server), simple, statements...); !sqlstate.Is(err, sqlstate.ReadOnlySQLTransaction) {
				t.Errorf("%q: %v", statements, err)
			}
		}
	}
	if _, err := try(t.Context(), conninfo(server), true, "SELECT 1; COMMIT; SELECT writes()"); err == nil {
		t.Error("three statements passed for one")
	}
	changes, err := server.Connect(t, "postgres").Query("SELECT FROM log UNION ALL SELECT FROM s WHERE is_called UNION ALL SELECT FROM pg_class WHERE relname = 'made'")
	if err != nil || len(changes.Rows) > 0 {
		t.Errorf("%d changes (%v)", len(changes.Rows), err)
	}
}

// forward passes connections on to a server, as a tunnel or a container's published port does.
func forward(t *testing.T, network, address string, server *pgtest.Server) net.Addr {
	listener, err := net.Listen(network, address)
	must(t, err)
	t.Cleanup(func() { must(t, listener.Close()) })
	pipe := func(to, from net.Conn) {
		_, _ = io.Copy(to, from)
		_ = to.Close()
	}
	go func() {
		for client, err := listener.Accept(); err == nil; client, err = listener.Accept() {
			if backend, err := net.Dial("unix", filepath.Dir(server.Dir())+"/.s.PGSQL.5432"); err == nil {
				go pipe(client, backend)
				go pipe(backend, client)
			}
		}
	}()
	return listener.Addr()
}

func TestTheOwnerOfATCPConnectionIsFound(t *testing.T) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	client, err := net.Dial("tcp", listener.Addr().String())
	must(t, err)
	accepted, err := listener.Accept()
	must(t, err)
	self, err := openProcess(int64(os.Getpid()))
	must(t, err)
	if isPeer, err := self.isPeerOf(client); !isPeer || err != nil {
		t.Errorf("we are not our own peer (%v)", err)
	}
	for _, c := range []io.Closer{listener, client, accepted, self} {
		must(t, c.Close())
	}
}

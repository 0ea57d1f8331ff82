package pgwire

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/pgsift/pgsift/internal/pgtest"
	"github.com/pgsift/pgsift/internal/pgtest/differential"
)

// psql returns all that psql prints, errors included.
func psql(t *testing.T, major int, conninfo string, args ...string) string {
	cmd := exec.Command(pgtest.Program(t, major, "psql"), append([]string{"--no-psqlrc", "--dbname", conninfo}, args...)...)
	cmd.Env = []string{"LC_ALL=C", "PGCLIENTENCODING=UTF8"}
	out, _ := cmd.CombinedOutput() // The output tells.
	return string(out)
}

func (s *store) testPsql(t *testing.T) {
	s.comparePsql(t, pgtest.DefaultMajor)
	// Not even PostgreSQL 18 can list its databases for psql 15.
	s.comparePsql(t, 15, `\l`)
}

func (s *store) testDump(t *testing.T) {
	dump := func(conninfo string) []string {
		cmd := exec.Command(pgtest.Program(t, pgtest.DefaultMajor, "pg_dump"), "--restrict-key=fixed", "--dbname", conninfo)
		cmd.Stderr = os.Stderr
		out, err := cmd.Output()
		must(t, err)
		// The server's minor version comes first. Rows may come in any order.
		_, script, _ := strings.Cut(string(out), "Dumped by")
		return slices.Sorted(strings.Lines(script))
	}
	if got, want := dump(s.ours.conninfo("")), dump(s.theirs(t, "")); !slices.Equal(got, want) || len(want) == 0 {
		t.Errorf("the dump of %d lines is not PostgreSQL's, of %d", len(got), len(want))
	}
}

// Both clients and the catalogs have other text for an older server.
func TestOlderCluster(t *testing.T) {
	s := newStore(t, pgtest.Major(15))
	s.comparePsql(t, 15)
	s.comparePsql(t, pgtest.DefaultMajor)
}

func (s *store) comparePsql(t *testing.T, major int, except ...string) {
	const separator = "== next command"
	var commands, args []string
	for line := range strings.Lines(differential.ReadFile(t, "testdata/psql.txt")) {
		if command := strings.TrimSpace(line); !slices.Contains(except, command) {
			commands, args = append(commands, command), append(args, "-c", command, "-c", `\echo `+separator)
		}
	}
	got, want := strings.Split(psql(t, major, s.ours.conninfo(""), args...), separator), strings.Split(psql(t, major, s.theirs(t, ""), args...), separator)
	if len(got) != len(commands)+1 || len(want) != len(got) {
		t.Fatalf("psql %d stopped early:\n%s\n%s", major, got[len(got)-1], want[len(want)-1])
	}
	for i, command := range commands {
		if got[i] != want[i] || strings.Contains(want[i], "ERROR") {
			t.Errorf("psql %d: %s gives%.3000s\nwant%.3000s", major, command, got[i], want[i])
		}
	}
}

func (s *store) testJDBC(t *testing.T) {
	root, err := pgtest.ModuleRoot()
	must(t, err)
	install := exec.Command(filepath.Join(root, "scripts", "install-jdbc"))
	install.Stderr = os.Stderr
	paths, err := install.Output()
	must(t, err)
	java, jar, _ := strings.Cut(strings.TrimSpace(string(paths)), "\n")
	cmd := exec.Command(java, "-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-Duser.timezone=UTC", "-Dfile.encoding=UTF-8", "-cp", jar,
		"testdata/Client.java", password, s.ours.port, s.relayToOracle(t))
	cmd.Stderr = os.Stderr
	out, err := cmd.Output()
	must(t, err)
	got, want, _ := strings.Cut(string(out), "== port\n")
	want = strings.TrimSuffix(want, "== port\n")
	if !strings.Contains(want, "as they spell it") {
		t.Fatalf("the test is wrong: PostgreSQL gives\n%s", want)
	}
	gotLines, wantLines := strings.Split(got, "\n"), strings.Split(want, "\n")
	for i := range min(len(gotLines), len(wantLines)) {
		if gotLines[i] != wantLines[i] {
			t.Errorf("got  %.600s\nwant %.600s", gotLines[i], wantLines[i])
		}
	}
}

func (s *store) testForeignDataWrapper(t *testing.T) {
	s.Oracle.Script(t, "postgres", fmt.Sprintf(`
		CREATE DATABASE live TEMPLATE postgres;
		\c live
		CREATE EXTENSION postgres_fdw;
		CREATE SERVER backup FOREIGN DATA WRAPPER postgres_fdw OPTIONS (host '127.0.0.1', port '%s', dbname 'postgres', sslmode 'disable');
		CREATE USER MAPPING FOR postgres SERVER backup OPTIONS (user 'postgres', password '%s');
		CREATE SCHEMA backup;
		IMPORT FOREIGN SCHEMA public FROM SERVER backup INTO backup;
		ANALYZE backup.customers, backup.orders, backup.events;
		SET default_statistics_target = 1;
		ANALYZE backup.orders;`, s.ours.port, password))
	live := connect(t, s.theirs(t, "dbname=live"))
	answer := func(schema, sql string) string {
		return valueOf(t, live, "SET search_path = "+schema+", public; SELECT coalesce(string_agg(q::text, E'\\n' ORDER BY q::text), '') FROM ("+sql+") q")
	}
	const shapes = `SELECT table_name, column_name, udt_name, domain_name, is_nullable, collation_name, generation_expression
		FROM information_schema.columns WHERE table_schema = current_schema AND table_name NOT LIKE 'events\_%'`
	if got, want := answer("backup", shapes), answer("public", shapes); got != want {
		t.Errorf("the imported columns are\n%s\nwant\n%s", got, want)
	}
	if rows := valueOf(t, live, "SELECT reltuples FROM pg_class WHERE oid = 'backup.orders'::regclass"); rows != "5000" {
		t.Errorf("ANALYZE counted %s rows", rows)
	}
	for _, options := range []string{"fetch_size '70'", "use_remote_estimate 'true'"} {
		valueOf(t, live, "ALTER SERVER backup OPTIONS (ADD "+options+"); SELECT 1")
		for line := range strings.Lines(differential.ReadFile(t, "testdata/fdw.txt")) {
			pushed, sql, _ := strings.Cut(strings.TrimSpace(line), " | ")
			if got, want := answer("backup", sql), answer("public", sql); got != want || want == "" {
				t.Errorf("%s with %s gives\n%.500s\nwant\n%.500s", sql, options, got, want)
			}
			plan := valueOf(t, live, "SET search_path = backup, public; EXPLAIN (VERBOSE, FORMAT yaml) "+sql)
			if _, remote, _ := strings.Cut(plan, "Remote SQL"); !strings.Contains(remote, pushed) && strings.HasPrefix(options, "fetch_size") {
				t.Errorf("%s does not push %s down:\n%s", sql, pushed, plan)
			}
		}
	}
	want := answer("public", "TABLE orders")
	valueOf(t, live, `DELETE FROM orders WHERE total > 50; INSERT INTO orders (id, customer, placed, total, note, tags)
		SELECT id, customer, placed, total, note, tags FROM backup.orders WHERE total > 50; SELECT 1`)
	if answer("public", "TABLE orders") != want {
		t.Error("the repair did not bring the rows back")
	}
}

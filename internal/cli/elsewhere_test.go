package cli

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/pgsift/pgsift/internal/pgtest"
	"github.com/pgsift/pgsift/internal/pgtest/differential"
)

func TestRowsKeptElsewhere(t *testing.T) {
	t.Parallel()
	server := pgtest.Start(t)
	server.Script(t, "postgres", differential.ReadFile(t, "testdata/elsewhere.sql"))
	dir := server.Stop(t)
	query := func(database, sql string, flags ...string) outcome {
		return run(t, append([]string{"query", "-D", dir, "-d", database, "--format", "copy", "-c", sql}, flags...)...)
	}
	exportTo := func(out, database string, args ...string) outcome {
		return run(t, append([]string{"export", "-D", dir, "-d", database, "-o", out}, args...)...)
	}

	t.Run("refused by name, unless salvaged", func(t *testing.T) {
		for _, c := range []struct{ database, table, reason, salvaged string }{
			{"postgres", "readings", "hypertable public.readings that TimescaleDB has compressed", "3\n"},
			{"recent", "readings", "hypertable public.readings that TimescaleDB has compressed", "3\n"},
			{"postgres", "_timescaledb_internal.half", "TimescaleDB has compressed", "1\n"},
			{"postgres", "cold", "hypertable public.cold that TimescaleDB has tiered", "0\n"},
			{"citus", "shell", "public.shell: Citus", "0\n"},
			{"citus", "secret", `public.secret: its rows are stored by the table access method "tde_heap"`, "0\n"},
			{"citus", "parted", "public.far: its rows are not in this cluster", "1\n"},
		} {
			query(c.database, "SELECT count(*) FROM "+c.table).wantError(t, "0A000", c.reason, "HINT")
			salvaged := query(c.database, "SELECT count(*) FROM "+c.table, "--salvage")
			salvaged.wantStatus(t, statusLosses, c.reason)
			if salvaged.stdout != c.salvaged {
				t.Errorf("%s: salvaged %q rows, want %q", c.table, salvaged.stdout, c.salvaged)
			}
			for _, format := range []string{"csv", "sql"} {
				out := t.TempDir()
				exportTo(out, c.database, c.table, "--format", format).wantError(t, c.reason, "--salvage")
				wantEntries(t, out)
				exportTo(out, c.database, c.table, "--format", format, "--salvage").wantStatus(t, statusLosses, c.reason, "Wrote "+c.salvaged[:1]+" row")
			}
		}
	})
	t.Run("what needs none of them", func(t *testing.T) {
		for _, since := range []string{"'2026-03-01'", "(SELECT date '2026-03-02')"} {
			query("postgres", "SELECT sum(v) FROM readings WHERE at >= "+since).wantOutput(t, "300\n")
		}
		for _, condition := range []string{"at >= '2026-02-28'", "at >= (SELECT date '2026-02-28')", "at >= '2026-03-01' OR v = 1", "v > 0"} {
			query("postgres", "SELECT sum(v) FROM readings WHERE "+condition).wantError(t, "TimescaleDB has compressed")
		}
		query("recent", "SELECT sum(v) FROM plain").wantOutput(t, "3\n")
		query("uninstalled", "SELECT sum(v) FROM readings").wantOutput(t, "310\n")
		query("citus", "TABLE shell_102008; SELECT * FROM parted WHERE v = 1").wantOutput(t, "2\n1\n")
	})
	t.Run("a hypertable is one table", func(t *testing.T) {
		out := t.TempDir()
		exportTo(out, "postgres", "plain", "--format", "csv").wantStatus(t, statusDone)
		wantEntries(t, out, "public.plain.csv")
		wantFile(t, out+"/public.plain.csv", "at,v\n2026-01-01,1\n2026-02-01,2\n")
		exportTo(out, "recent", "--salvage").wantStatus(t, statusLosses, "3 losses", "hypertable public.plain (it becomes one plain table")
		target := pgtest.Start(t)
		target.Script(t, "postgres", differential.ReadFile(t, out+"/recent.sql"))
		got, err := target.Connect(t, "postgres").CopyOut(`COPY (SELECT (SELECT sum(v) FROM ONLY plain), (SELECT sum(v) FROM ONLY readings),
			(SELECT count(*) FROM pg_class WHERE oid > 16383 AND relkind = 'r')) TO STDOUT`)
		must(t, err)
		if string(got) != "3\t310\t3\n" {
			t.Errorf("the script loaded %q", got)
		}
	})
	t.Run("ls and vacuum", func(t *testing.T) {
		listed := run(t, "ls", "-D", dir)
		listed.wantStatus(t, statusDone)
		wantParts(t, listed.stdout, "rows elsewhere", "public.readings cannot be read in full", "public.shell cannot", "public.secret cannot", "public.cold cannot")
		if strings.Contains(listed.stdout, "public.plain cannot") {
			t.Error("an uncompressed hypertable is marked")
		}
		run(t, "vacuum", "-D", dir, "-d", "postgres", "readings").wantError(t, "TimescaleDB has compressed")
		all := run(t, "vacuum", "-D", dir, "-d", "citus")
		all.wantStatus(t, statusLosses, "skipping public.shell:", "skipping public.secret:", "lacks 2 tables")
		wantParts(t, all.stdout, "public.shell_102008")
	})
}

func TestTablesInATemplate(t *testing.T) {
	t.Parallel()
	server := pgtest.Start(t)
	server.Script(t, "template1", "CREATE TABLE notes AS SELECT 5 AS id")
	dir, out := server.Stop(t), t.TempDir()
	listed := run(t, "ls", "-D", dir).stdout
	wantParts(t, listed, "Database template1", "notes")
	if strings.Contains(listed, "template0") {
		t.Errorf("an empty template is listed:\n%s", listed)
	}
	run(t, "query", "-D", dir, "--format", "copy", "-c", "TABLE notes").wantOutput(t, "5\n")
	run(t, "export", "-D", dir, "-o", out).wantStatus(t, statusDone, "Wrote 1 row", "template1.sql")
	wantParts(t, run(t, "history", "-D", dir, "--table", "notes").stdout, "template1.public.notes")
	run(t, "ls", "-D", dir, "-d", "none").wantError(t, "-d: postgres, template1.")

	server.Restart(t)
	server.Script(t, "postgres", "CREATE TABLE notes AS SELECT 6 AS id")
	dir = server.Stop(t)
	run(t, "query", "-D", dir, "--format", "copy", "-c", "TABLE notes").wantOutput(t, "6\n")
	run(t, "export", "-D", dir, "-o", out).wantStatus(t, statusDone, `only the database "postgres"`, "-d: template1.")
}

func TestUnloggedTablesAreNamed(t *testing.T) {
	t.Parallel()
	standby := filepath.Join(pgtest.TempDir(t), "standby")
	server := pgtest.Start(t)
	server.Script(t, "postgres", "CREATE UNLOGGED TABLE scratch (id serial); INSERT INTO scratch DEFAULT VALUES; CREATE TABLE kept AS SELECT 1 AS id")
	must(t, server.Command(t, "pg_basebackup", "-D", standby, "--checkpoint=fast", "--no-sync", "--no-manifest").Run())
	crashed := server.Crash(t)
	const named = "unlogged table public.scratch is empty"
	counted := run(t, "query", "-D", crashed, "--format", "copy", "-c", "SELECT count(*) FROM scratch")
	counted.wantStatus(t, statusDone, named)
	if counted.stdout != "0\n" {
		t.Errorf("it has %q rows", counted.stdout)
	}
	run(t, "export", "-D", crashed, "-o", t.TempDir()).wantStatus(t, statusDone, named, "unlogged sequence public.scratch_id_seq")
	run(t, "vacuum", "-D", crashed).wantStatus(t, statusDone, named)
	if other := run(t, "query", "-D", crashed, "-c", "TABLE kept"); strings.Contains(other.stderr, "unlogged") {
		t.Errorf("another table warns: %s", other.stderr)
	}

	must(t, os.WriteFile(filepath.Join(standby, "standby.signal"), nil, 0o600))
	follower := pgtest.StartCopy(t, standby)
	_, refusal := follower.Connect(t, "postgres").Query("TABLE scratch")
	stopped := follower.Stop(t)
	run(t, "query", "-D", stopped, "-c", "TABLE scratch").wantError(t, pgtest.SQLState(refusal)+": cannot read table public.scratch", "standby")
	run(t, "export", "-D", stopped, "-o", t.TempDir(), "--salvage").wantStatus(t, statusLosses, "2 losses", "Wrote 1 row")
}

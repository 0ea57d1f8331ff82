package cli

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/pgsift/pgsift/internal/pgtest"
	"github.com/pgsift/pgsift/internal/pgtest/differential"
)

func wantEntries(t *testing.T, folder string, want ...string) {
	t.Helper()
	entries, err := os.ReadDir(folder)
	must(t, err)
	var names []string
	for _, entry := range entries {
		names = append(names, entry.Name())
	}
	if strings.Join(names, " ") != strings.Join(want, " ") {
		t.Errorf("%s has %q, want %q", folder, names, want)
	}
}

func (o outcome) wantStatus(t *testing.T, status int, parts ...string) {
	t.Helper()
	if o.status != status {
		t.Errorf("status %d, want %d; messages:\n%s", o.status, status, o.stderr)
	}
	wantParts(t, o.stderr, parts...)
}

func wantFile(t *testing.T, path, want string) {
	t.Helper()
	if got := differential.ReadFile(t, path); got != want {
		t.Errorf("%s has %.200q, want %.200q", path, got, want)
	}
}

func TestExportCommand(t *testing.T) {
	t.Parallel()
	server, space := pgtest.Start(t), pgtest.TempDir(t)
	server.Script(t, "postgres", `
		CREATE TABLESPACE elsewhere LOCATION '`+space+`';
		CREATE DATABASE one; CREATE DATABASE two;
		CREATE SCHEMA "Sales";
		CREATE TABLE "Sales".a AS SELECT -1 AS "=n", '=1+1' AS s, ' @x' AS t, 'a;=b' AS u;
		CREATE TABLE "Sales".b AS SELECT generate_series(1, 3) AS i; DELETE FROM "Sales".b WHERE i = 2;
		CREATE TABLE torn AS SELECT generate_series(1, 1000) AS i;`)
	result, err := server.Connect(t, "postgres").Query("SELECT pg_relation_filepath('torn')")
	must(t, err)
	dir := server.Stop(t)
	torn, err := os.OpenFile(filepath.Join(dir, *result.Rows[0][0]), os.O_WRONLY, 0)
	must(t, err)
	_, err = torn.WriteAt([]byte("damage"), 3*8192-100)
	must(t, err)
	must(t, torn.Close())
	before := pgtest.Fingerprint(t, dir)
	csv := func(folder string, args ...string) outcome {
		return run(t, append([]string{"export", "-D", dir, "--format", "CSV", "-o", folder}, args...)...)
	}

	t.Run("replaces only when told to", func(t *testing.T) {
		out := t.TempDir()
		last := filepath.Join(out, "Sales.b.csv")
		must(t, os.WriteFile(last, []byte("mine"), 0o600))
		csv(out, "--schema", "Sales").wantError(t, "already exists", "--force")
		wantEntries(t, out, "Sales.b.csv")
		wantFile(t, last, "mine")
		csv(out+"/", "--schema", "Sales", "--force", "--spreadsheet", "--rows", "deleted").wantStatus(t, statusDone, "Wrote 1 row to 2 files")
		wantFile(t, last, "i\n2\n")
		if info, err := os.Stat(last); err != nil || info.Mode().Perm() != 0o600 {
			t.Errorf("the file is no longer private: %v, %v", info, err)
		}
	})
	t.Run("spreadsheet", func(t *testing.T) {
		const want = "'=n,s,t,u\n-1,'=1+1,' @x,\"a;=b\"\n"
		out := filepath.Join(t.TempDir(), "new", "folder")
		csv(out, `"Sales".a`, "--spreadsheet").wantStatus(t, statusDone)
		wantFile(t, out+"/Sales.a.csv", want)
		run(t, "query", "-D", dir, "-c", `TABLE "Sales".a`, "--format", "csv", "--spreadsheet").wantOutput(t, want)
		run(t, "query", "-D", dir, "-c", "SELECT 1", "--spreadsheet").wantStatus(t, statusUsage, "--format csv")
	})
	t.Run("stays out of the source", func(t *testing.T) {
		links := t.TempDir()
		must(t, os.Symlink(dir+"/base", links+"/base"))
		must(t, os.Symlink(dir+"/PG_VERSION", links+"/file"))
		for _, folder := range []string{dir, dir + "/new/deeper", space, dir + "/pg_tblspc", links + "/base/new", links + "/base/../new"} {
			csv(folder, "--force").wantError(t, "never writes there")
			run(t, "query", "-D", dir, "-c", "SELECT 1", "--force", "-o", folder+"/x").wantError(t, "never writes there")
		}
		run(t, "query", "-D", dir, "-c", "SELECT 1", "--force", "-o", links+"/file").wantError(t, "never writes there")
		if pgtest.Fingerprint(t, dir) != before {
			t.Error("the source was changed")
		}
	})
	t.Run("damage", func(t *testing.T) {
		out := t.TempDir()
		csv(out, "torn").wantError(t, "could not export public.torn", "--salvage")
		wantEntries(t, out)
		csv(out, "torn", "--salvage").wantStatus(t, statusLosses, "1 loss", "Wrote 1,000 rows")
	})
	t.Run("several databases", func(t *testing.T) {
		csv(t.TempDir(), "--salvage").wantStatus(t, statusLosses, `only the database "postgres"`, "-d: one, two.")
		csv(t.TempDir(), `postgres."Sales".b`).wantStatus(t, statusDone, "Wrote 2 rows")
		csv(t.TempDir(), `one."Sales".b`).wantError(t, "does not exist")
	})
	t.Run("an empty default database", func(t *testing.T) {
		other := pgtest.Start(t)
		other.Script(t, "postgres", "CREATE DATABASE one; CREATE DATABASE two")
		out := t.TempDir()
		run(t, "export", "-D", other.Stop(t), "-o", out).wantError(t, "no table to export", "-d: one, two.")
		wantEntries(t, out)
	})
	t.Run("bad arguments", func(t *testing.T) {
		out := t.TempDir()
		run(t, "export", "-D", dir, "-o", out+"/a.csv").wantStatus(t, statusUsage, "--format csv")
		run(t, "export", "-D", dir).wantStatus(t, statusUsage, "-o DIR")
		csv(out+"/new", "tron").wantError(t, "public.torn")
		csv(out+"/new", "--schema", "none").wantError(t, `schema "none" does not exist`)
		wantEntries(t, out)
	})
}

func TestOutputIsPrivate(t *testing.T) {
	t.Parallel()
	top := t.TempDir()
	openly := func(args ...string) {
		cmd := command(t, args...)
		cmd.Path, cmd.Args = "/bin/sh", append([]string{"sh", "-c", `umask 0; exec "$@"`, "sh"}, cmd.Args...)
		finish(t, cmd).wantStatus(t, statusDone)
	}
	modes := map[string]os.FileMode{"": 0o755, "a": 0o700, "a/b": 0o700, "a/b/shop.sql": 0o600, "new.csv": 0o600, "shared.csv": 0o640, "theirs.csv": 0o640}
	must(t, os.Chmod(top, 0o755))
	for _, name := range []string{"shared.csv", "theirs.csv"} {
		must(t, os.WriteFile(filepath.Join(top, name), nil, 0o600))
		must(t, os.Chmod(filepath.Join(top, name), 0o640))
	}
	// Only root can make a file that is another's.
	if other := pgtest.Unprivileged(t); other != nil {
		must(t, os.Chown(filepath.Join(top, "theirs.csv"), int(other.Uid), int(other.Gid)))
		modes["theirs.csv"] = 0o600
	}
	openly("export", "--demo", "customers", "-o", filepath.Join(top, "a/b"))
	for _, name := range []string{"new.csv", "shared.csv", "theirs.csv"} {
		openly("query", "--demo", "-c", "SELECT 1", "--force", "-o", filepath.Join(top, name))
	}
	for name, want := range modes {
		info, err := os.Stat(filepath.Join(top, name))
		must(t, err)
		if got := info.Mode().Perm(); got != want {
			t.Errorf("%q has the mode %o, want %o", name, got, want)
		}
	}
}

func TestQueryToFile(t *testing.T) {
	t.Parallel()
	out := t.TempDir()
	query := func(name string, args ...string) outcome {
		return run(t, append([]string{"query", "--demo", "-o", filepath.Join(out, name)}, args...)...)
	}
	query("a.csv", "-c", "SELECT 1 AS a").wantOutput(t, "")
	query("a.csv", "-c", "SELECT 2 AS a").wantError(t, "already exists")
	query("a.csv", "--force", "-c", "SELECT 2 AS a", "-c", "SELECT 1/0").wantError(t, "division by zero")
	wantFile(t, out+"/a.csv", "a\n1\n")
	query("a.json", "-c", "SELECT 1").wantStatus(t, statusUsage, "--format")
	query("", "--force", "-c", "SELECT 1").wantError(t, "not a plain file")
	query("none/a.csv", "-c", "SELECT 1").wantError(t, "could not write")

	query("b", "--format", "parquet", "-c", "SET TimeZone = UTC", "-c", "SELECT 1.5::numeric(3,1) AS z, ARRAY['x'] AS a").wantOutput(t, "")
	if got := pgtest.DuckDB(t, "SELECT z, typeof(z), a[1] FROM read_parquet('"+out+"/b')"); got != "1.5|DECIMAL(3,1)|x\n" {
		t.Errorf("DuckDB read %q", got)
	}
	query("c.parquet", "-c", "SELECT 'infinity'::date AS d").wantError(t, `column "d" has an infinite date`)
	query("c.parquet", "-c", "SELECT 1; SELECT 2").wantError(t, "exactly one query")
	query("c.parquet", "-c", "SET TimeZone = UTC").wantError(t, "exactly one query")
	query("c.parquet", "-c", "SELECT 1 AS a, 2 AS a").wantError(t, "Name them apart")
	wantEntries(t, out, "a.csv", "b")
}

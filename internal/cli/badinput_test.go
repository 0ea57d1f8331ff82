package cli

import (
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/pgsift/pgsift/internal/pgtest"
)

const hint = "\nHINT:  "

func TestBadSQL(t *testing.T) {
	for _, c := range []struct {
		database, sql string
		want          []string
	}{
		{"shpo", "SELECT 1", []string{"3D000", `"shpo"`, hint, "shop"}},
		{"shop", "SELECT * FROM ordrs", []string{"42P01", hint, "orders"}},
		{"shop", "SELECT totl FROM orders", []string{"42703", "LINE 1: SELECT totl FROM orders\n               ^\n", hint, "total"}},
		{"shop", "SELECT 'é', 1 1", []string{"42601", "LINE 1: SELECT 'é', 1 1\n                      ^\n"}},
		{"shop", "SELECT " + strings.Repeat("(", 30000) + "1" + strings.Repeat(")", 30000), []string{"54001", hint}},
		{"shop", "SELECT 1" + strings.Repeat("+1", 60000), []string{"54001", hint}},
		{"shop", "SELECT\u00a01", []string{"42601", hint, "no-break space"}},
		{"shop", "SELECT '\xE9'", []string{"22021"}},
		{"shop", `SELECT E'\x1b[2J'::int`, []string{"22P02", `"\x1B[2J"`}},
		{"shop", `\password`, []string{`\password`, hint, `\?`}},
		{"shop", `\x maybe`, []string{`"maybe"`, hint}},
		{"shop", `\d ordrs`, []string{"42P01", hint, "orders"}},
		{"shop", `\d postgres.public.orders`, []string{"0A000", hint, `\c`}},
		{"shop", `\c shpo`, []string{"3D000", hint, "shop"}},
	} {
		got := run(t, "query", "--demo", "-d", c.database, "-c", c.sql)
		got.wantError(t, c.want...)
		if len(got.stderr) > 1000 || got.stdout != "" {
			t.Errorf("%.50s: %d bytes of messages, and the output %q", c.sql, len(got.stderr), got.stdout)
		}
	}
}

func TestMistypedFlags(t *testing.T) {
	for line, advice := range map[string]string{
		"query --demo --wal-archve x":           "did you mean --wal-archive?",
		"query --demo --wal x":                  "did you mean --wal-archive?",
		"query --demo --before_xid 7":           "did you mean --before-xid?",
		"query --demo --recovery_target_time=x": "--until MOMENT",
		"query --demo -At":                      "--format copy",
		"query --demo -U postgres":              "no server",
		"query -demo":                           "two dashes: --demo",
		"export --demo -output=x":               "two dashes: --output",
		"export --demo -t orders":               "as arguments",
		"history -t orders":                     "--table NAME",
		"serve --demo -p 5433":                  "--listen HOST:PORT",
		"churn -U postgres":                     "connection string",
		"ls --demo --format json":               "give --json",
		"ls -help":                              "two dashes: --help",
		"--demo":                                "command first",
	} {
		run(t, strings.Fields(line)...).wantStatus(t, statusUsage, advice)
	}
}

func TestBadDirectory(t *testing.T) {
	tablespace := pgtest.TempDir(t)
	server := pgtest.Start(t)
	server.Script(t, "postgres", `
		CREATE TABLESPACE far LOCATION '`+tablespace+`';
		CREATE TABLE distant TABLESPACE far AS SELECT 7 AS i;
		CREATE TABLE sound AS SELECT 8 AS i;
		CREATE TABLE victim AS SELECT i FROM generate_series(1, 1000) i;`)
	result, err := server.Connect(t, "postgres").Query("SELECT pg_relation_filepath('victim')")
	must(t, err)
	victim := *result.Rows[0][0]
	query := func(dir, sql string, flags ...string) outcome {
		return run(t, append([]string{"query", "-D", dir, "--format", "copy", "-c", sql}, flags...)...)
	}

	query(server.Dir(), "SELECT 1").wantError(t, "is running on", hint, "snapshot")
	dir := server.Stop(t)

	t.Run("not a data directory", func(t *testing.T) {
		query(filepath.Dir(dir), "SELECT 1").wantError(t, "not a PostgreSQL data directory", hint, dir)
		query(filepath.Join(dir, "absent"), "SELECT 1").wantError(t, "does not exist", hint)
	})

	t.Run("tablespace outside", func(t *testing.T) {
		query(dir, "TABLE distant").wantOutput(t, "7\n")

		moved := tablespace + "-moved"
		must(t, os.Rename(tablespace, moved))
		defer func() { must(t, os.Rename(moved, tablespace)) }()
		query(dir, "TABLE distant").wantError(t, hint, "--tablespace-mapping")
		query(dir, "TABLE distant", "--tablespace-mapping", tablespace+"="+moved).wantOutput(t, "7\n")
	})

	copied := pgtest.Copy(t, dir)
	// with runs check while one of the copy's files has other contents, or is missing if edit gives nil.
	with := func(name string, edit func([]byte) []byte, check func(t *testing.T)) func(*testing.T) {
		return func(t *testing.T) {
			path := filepath.Join(copied, name)
			original, _ := os.ReadFile(path)
			replace := func(contents []byte) {
				must(t, os.RemoveAll(path))
				if contents != nil {
					must(t, os.WriteFile(path, contents, 0o644))
				}
			}
			replace(edit(append([]byte{}, original...)))
			defer replace(original)
			check(t)
		}
	}
	victimFails := func(parts ...string) func(*testing.T) {
		return func(t *testing.T) {
			query(copied, "SELECT count(*) FROM victim").wantError(t, append(parts, victim, hint)...)
			query(copied, "TABLE sound").wantOutput(t, "8\n")
			wantParts(t, run(t, "ls", "-D", copied).stdout, "distant", "sound", "victim")
		}
	}
	t.Run("missing file", with(victim, func([]byte) []byte { return nil }, victimFails("missing")))
	t.Run("short file", with(victim, func(b []byte) []byte { return b[:20000] }, victimFails()))
	t.Run("failed checksum", with(victim, func(b []byte) []byte { b[16000]++; return b }, victimFails("checksum", "block 1")))
	t.Run("unsupported version", with("PG_VERSION", func([]byte) []byte { return []byte("9.6\n") }, func(t *testing.T) {
		query(copied, "SELECT 1").wantError(t, "XX001", "9.6", "--salvage")
		if got := run(t, "verify", "-D", copied); got.status != statusLosses {
			t.Errorf("verify of a PG_VERSION that pg_control contradicts gave %+v", got)
		}
		with("global/pg_control", func(b []byte) []byte { b[12]++; return b }, func(t *testing.T) {
			query(copied, "SELECT 1").wantError(t, "0A000", "9.6", hint)
		})(t)
	}))
	for _, name := range []string{"global/pg_control", "global/pg_filenode.map", "global/1262", "base/5/pg_filenode.map"} {
		t.Run("vital "+name, with(name, func([]byte) []byte { return nil }, func(t *testing.T) {
			query(copied, "TABLE sound").wantError(t, name, "--salvage")
		}))
	}
	t.Run("stale postmaster.pid", with("postmaster.pid", func([]byte) []byte { return []byte("1\n/data\n") }, func(t *testing.T) {
		// There may be a warning, if the host has servers that this user cannot examine.
		if got := query(copied, "TABLE sound"); got.stdout != "8\n" || got.status != statusDone {
			t.Errorf("got %+v", got)
		}
	}))

	t.Run("no permission", func(t *testing.T) {
		// Root may read anything, and other users cannot reach the test binary where it is.
		cmd := command(t, "query", "-D", copied, "-c", "SELECT 1")
		program, err := os.ReadFile(cmd.Path)
		must(t, err)
		cmd.Dir = pgtest.TempDir(t)
		cmd.Path = filepath.Join(cmd.Dir, "pgsift")
		must(t, os.WriteFile(cmd.Path, program, 0o755))
		must(t, os.Chmod(cmd.Path, 0o755))
		cmd.SysProcAttr = &syscall.SysProcAttr{Credential: pgtest.Unprivileged(t)}

		must(t, os.Chmod(copied, 0))
		defer func() { must(t, os.Chmod(copied, 0o700)) }()
		finish(t, cmd).wantError(t, "permission denied", hint)
	})
}

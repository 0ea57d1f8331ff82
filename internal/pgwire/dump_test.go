package pgwire

import (
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/pgsift/pgsift/internal/pgtest"
	"github.com/pgsift/pgsift/internal/pgtest/differential"
)

var dumpComments = regexp.MustCompile(`(?m)^(-- Dumped|\\(un)?restrict).*$`)

func TestParallelDumpRestores(t *testing.T) {
	t.Parallel()
	pgtest.Majors(t, pgtest.OldestMajor, pgtest.DefaultMajor, func(t *testing.T, major int) {
		c := differential.Build(t, differential.ReadFile(t, "../job/export/testdata/objects.sql")+`
			CREATE TABLE filled AS SELECT g, md5(g::text) FROM generate_series(1, 2000) g;
			SELECT lo_put(90002, 70000, 'after a hole'), lo_from_bytea(90003, convert_to(repeat(md5('a'), 3000), 'UTF8'));`, pgtest.Major(major))
		run := func(cmd *exec.Cmd) string {
			t.Helper()
			out, err := cmd.CombinedOutput()
			if err != nil {
				t.Fatalf("%s: %v\n%.1500s", cmd, err, out)
			}
			return dumpComments.ReplaceAllString(string(out), "")
		}
		ours, folder := serve(t, c.Engine, Config{}).conninfo(""), filepath.Join(t.TempDir(), "dump")
		run(exec.Command(pgtest.Program(t, major, "pg_dump"), "--jobs=4", "--format=directory", "--file", folder, "--dbname", ours))
		c.Oracle.Script(t, "postgres", "CREATE DATABASE restored TEMPLATE template0")
		run(c.Oracle.Command(t, "pg_restore", "--exit-on-error", "--dbname=restored", folder))
		got, want := strings.Split(run(c.Oracle.Command(t, "pg_dump", "restored")), "\n"), strings.Split(run(c.Oracle.Command(t, "pg_dump", "postgres")), "\n")
		for _, line := range want {
			if at := slices.Index(got, line); at < 0 {
				t.Fatalf("what was restored lacks %.200q", line)
			} else {
				got = slices.Delete(got, at, at+1)
			}
		}
		if len(got) > 0 {
			t.Errorf("only what was restored has %.200q", got)
		}
		exported := filepath.Join(t.TempDir(), "object")
		psql(t, major, ours, "-c", `\lo_export 90001 `+exported)
		if text := differential.ReadFile(t, exported); text != "large" {
			t.Errorf(`\lo_export wrote %q`, text)
		}
	})
}

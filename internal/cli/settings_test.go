package cli

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/pgsift/pgsift/internal/pgtest"
)

func TestBackupWithoutItsConfiguration(t *testing.T) {
	server := pgtest.Start(t, pgtest.Config("timezone=America/New_York", "datestyle=iso, dmy"))
	server.Script(t, "postgres", `CREATE TABLE o (at timestamptz DEFAULT '2026-01-31 22:00'); INSERT INTO o DEFAULT VALUES`)
	backup, config := filepath.Join(t.TempDir(), "backup"), filepath.Join(t.TempDir(), "postgresql.conf")
	must(t, server.Command(t, "pg_basebackup", "-D", backup, "-c", "fast", "--no-sync", "--no-manifest").Run())
	must(t, os.Rename(filepath.Join(backup, "postgresql.conf"), config))
	server.Script(t, "postgres", "INSERT INTO o DEFAULT VALUES")
	deleted, err := server.Connect(t, "postgres").Query(`DELETE FROM o RETURNING to_char(now(), 'YYYY-MM-DD HH24:MI:SS.US'), now()`)
	must(t, err)
	local, zoned, archive := *deleted.Rows[0][0], *deleted.Rows[0][1], "--wal-archive="+filepath.Join(server.Dir(), "pg_wal")

	const day, date, count = "SELECT at::date FROM o", "SELECT date '04/03/2026'", "SELECT count(*) FROM o"
	for _, c := range []struct {
		variable string
		args     []string
		// Either the output or a part of the error.
		want, refusal string
	}{
		{"", []string{"-c", "TABLE o"}, "2026-02-01 03:00:00+00\n", ""},
		{"", []string{"-c", "COPY o TO STDOUT"}, "2026-02-01 03:00:00+00\n", ""},
		{"", []string{"-c", day}, "", "PGTZ"},
		{"PGTZ=Default", []string{"-c", day}, "", "--config"},
		{"PGTZ=Mars/Olympus", []string{"-c", count}, "", "Mars/Olympus"},
		{"PGTZ=america/new_york", []string{"-c", "RESET ALL", "-c", day}, "2026-01-31\n", ""},
		{"PGTZ=UTC", []string{"-c", date}, "", "PGDATESTYLE"},
		{"PGDATESTYLE=ISO,DMY", []string{"-c", date}, "2026-03-04\n", ""},
		{"", []string{"--config", config, "-c", day, "-c", date}, "2026-01-31\n2026-03-04\n", ""},
		{"PGTZ=UTC", []string{"--config", filepath.Dir(config), "-c", day}, "2026-02-01\n", ""},
		{"", []string{"--config", config + ".missing", "-c", count}, "", "is missing"},
		{"", []string{"--config", filepath.Join(backup, "backup_label"), "-c", count}, "", "line 1 is not a setting"},
		{"", []string{"--config", os.DevNull, "-c", count}, "", "has no settings"},
		{"", []string{archive, "--until", local, "-c", count}, "", "TimeZone, which is not known"},
		{"", []string{archive, "--until", "04/03/2026 10:00Z", "-c", count}, "", "DateStyle, which is not known"},
		{"", []string{archive, "--until", zoned, "-c", count}, "2\n", ""},
		{"", []string{archive, "--until", local, "--config", config, "-c", count}, "2\n", ""},
		{"PGTZ=America/New_York", []string{archive, "--until", local, "-c", count}, "2\n", ""},
	} {
		cmd := command(t, append([]string{"query", "-D", backup, "--format=copy"}, c.args...)...)
		cmd.Env = append(cmd.Env, strings.Fields(c.variable)...)
		if got := finish(t, cmd); c.refusal != "" {
			got.wantError(t, c.refusal)
		} else if got.stdout != c.want || got.status != statusDone {
			t.Errorf("%s %q gave %+v", c.variable, c.args, got)
		}
	}

	run(t, "history", "-D", backup, archive, "--since", local).wantError(t, "TimeZone, which is not known")
	wantParts(t, run(t, "history", "-D", backup, archive, "--since", zoned).stdout, "public.o", "+00")
	wantParts(t, run(t, "history", "-D", backup, archive, "--since", local, "--config", config).stdout, "public.o")
	dump := postgresClient(t, "pg_dump", startServing(t, "", "-D", backup).String())
	wantParts(t, dump.stdout, "DEFAULT '2026-02-01 03:00:00+00'", "\n2026-02-01 03:00:00+00\n", "dump complete")

	must(t, os.WriteFile(config, []byte("timezone = localtime"), 0o600))
	run(t, "query", "-D", backup, "--config", config, "-c", day).wantError(t, `"localtime", which pgsift cannot follow`)
	run(t, "query", "-D", backup, "--config", config, archive, "--until", local).wantError(t, `"localtime"`)
}

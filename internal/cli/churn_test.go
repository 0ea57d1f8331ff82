package cli

import (
	"bufio"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/pgsift/pgsift/internal/job/churn"
	"github.com/pgsift/pgsift/internal/pgtest"
)

func TestChurn(t *testing.T) {
	space, outside, temp := pgtest.TempDir(t), pgtest.TempDir(t), pgtest.TempDir(t)
	server := pgtest.Start(t, pgtest.InitDB("--waldir", filepath.Join(outside, "wal")))
	server.Script(t, "postgres", fmt.Sprintf(`CREATE DATABASE shop; CREATE TABLESPACE space LOCATION '%s'; \c shop
		CREATE TABLE t TABLESPACE space AS SELECT i FROM generate_series(1, 8000) i;`, space))
	script := filepath.Join(t.TempDir(), "sort.sql")
	must(t, os.WriteFile(script, []byte("\uFEFF\\set n random(1, 9)\r\n\r\n-- sort\r\nSELECT i FROM t ORDER BY i % :n, i::text OFFSET 7999\r\n"), 0o600))

	t.Run("live", func(t *testing.T) {
		conninfo := "user=postgres dbname=shop host=" + filepath.Dir(server.Dir())
		wantParts(t, run(t, "churn", "-T", "100ms", "-f", script, conninfo).stdout,
			"page faults", "glibc", "from work_mem alone", "100 connections", "Environment=GLIBC_TUNABLES=glibc.malloc.trim_threshold=", "docker run -e")
		wantParts(t, run(t, "churn", "-T", "0.05", "-M", "simple", "-c", "SELECT 1", "--json", conninfo).stdout, `"faults_per_query"`, `"recommended_env": {}`)
		run(t, "churn", "-c", "SELECT * FROM missing", conninfo).wantError(t, `"missing" does not exist`)
		run(t, "churn", "--sweep", "-D", server.Dir(), "-c", "SELECT 1").wantError(t, "is running")
	})

	dir := server.Stop(t)
	// None of these may reach out of the copy.
	settings := fmt.Sprintf("data_directory='%s'\nexternal_pid_file='%[2]s/pid'\nlogging_collector=on\nlog_directory='%[2]s'\n"+
		"archive_mode=on\narchive_command='touch %[2]s/archived'\n", dir, outside)
	must(t, os.WriteFile(filepath.Join(dir, "postgresql.auto.conf"), []byte(settings), 0o600))
	before := pgtest.Fingerprint(t, dir) + pgtest.Fingerprint(t, outside)
	sweep := []string{"churn", "--sweep", "-D", dir, "-f", script, "--temp-dir", temp, "--bin-dir", pgtest.Program(t, pgtest.DefaultMajor, "")}
	wantNoTrace := func(t *testing.T) {
		if left, err := os.ReadDir(temp); err != nil || len(left) > 0 || pgtest.Fingerprint(t, dir)+pgtest.Fingerprint(t, outside) != before {
			t.Errorf("the source changed, or %v is left (%v)", left, err)
		}
	}

	t.Run("sweep", func(t *testing.T) {
		o := run(t, append(sweep, "--rounds=1", "-T", "40ms", "--json")...)
		var report churn.SweepReport
		if err := json.Unmarshal([]byte(o.stdout), &report); err != nil || len(report.Trials) < 7 {
			t.Fatalf("%+v (%v)", o, err)
		}
		if plain, tuned := report.Trials[0], report.Trials[6]; tuned.Name != "recommended" || tuned.Faults*10 > plain.Faults {
			t.Errorf("%+v", report.Trials)
		}
		wantParts(t, strings.Join(sweepLines(&report), "\n"), "default again", "thresholds 64 MB", "top pad", "██████████", "Noise")
		wantNoTrace(t)
	})
	t.Run("interrupted sweep", func(t *testing.T) {
		cmd := command(t, append(sweep, "--rounds=100", "-T", "100ms")...)
		messages, err := cmd.StderrPipe()
		must(t, err)
		must(t, cmd.Start())
		var last string
		for lines := bufio.NewScanner(messages); lines.Scan(); {
			last = lines.Text()
			if strings.HasPrefix(last, "Round 1 ") {
				must(t, cmd.Process.Signal(syscall.SIGTERM))
			}
		}
		if cmd.Wait() == nil || !strings.Contains(last, "user request") {
			t.Errorf("%v after %q", cmd.ProcessState, last)
		}
		wantNoTrace(t)
	})
	t.Run("refused sweep", func(t *testing.T) {
		run(t, append(sweep, "--temp-dir", dir)...).wantError(t, "inside a data directory")
		run(t, append(sweep, "--bin-dir", temp)...).wantError(t, "--bin-dir")
		run(t, append(sweep, "-d", "missing")...).wantError(t, `"missing" does not exist`)
		wantNoTrace(t)
	})
}

func TestChurnBadInput(t *testing.T) {
	nowhere := t.TempDir()
	for _, args := range [][]string{
		{"password=hunter2 host=" + nowhere},
		{"password='hunter2 host=" + nowhere},
		{"password = hunter2 port=x host=" + nowhere},
		{"user= password=hunter2 host=" + nowhere},
		{"postgresql://me:hunter2@/shop?host=" + nowhere},
		{"postgresql://:1/hunter2@/shop?host=" + nowhere},
		{"postgresql:/me:hunter2@/shop?host=" + nowhere},
		{"host=" + nowhere, "password=hunter2"},
	} {
		cmd := command(t, append([]string{"churn", "-c", "SELECT 1"}, args...)...)
		cmd.Env = append(cmd.Env, "PGHOST="+nowhere)
		if o := finish(t, cmd); o.status == statusDone || strings.Contains(o.stdout+o.stderr, "hunter2") {
			t.Errorf("%q: %+v", args, o)
		}
	}
	host := "host=" + nowhere
	run(t, "churn", host, "-c", " -- nothing").wantError(t, "no query")
	run(t, "churn", host, "-c", "DELETE FROM t").wantError(t, "DELETE", "changes nothing")
	run(t, "churn", host, "-c", `\sleep 1`).wantError(t, `\sleep`)
	run(t, "churn", host, "-f", nowhere+"/none.sql").wantError(t, "could not open")
	for _, flag := range []string{"-T0", "--max-retain=64", "-Mextended", "-D.", "--sweep"} {
		if o := run(t, "churn", host, "-c", "SELECT 1", flag); o.status != statusUsage {
			t.Errorf("%s: %+v", flag, o)
		}
	}
}

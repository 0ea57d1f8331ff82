package cli

import (
	"bufio"
	"bytes"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"github.com/pgsift/pgsift/internal/pgtest"
)

// startServing runs "pgsift serve" on loopback, and returns the connection string
// that it prints. When the test ends, SIGTERM must stop it cleanly.
func startServing(t *testing.T, password string, args ...string) *url.URL {
	cmd := command(t, append([]string{"serve", "--listen", "127.0.0.1:0"}, args...)...)
	var messages bytes.Buffer
	cmd.Env, cmd.Stderr = append(cmd.Env, passwordVariable+"="+password), &messages
	out, err := cmd.StdoutPipe()
	must(t, err)
	must(t, cmd.Start())
	t.Cleanup(func() {
		must(t, cmd.Process.Signal(syscall.SIGTERM))
		if err := cmd.Wait(); err != nil || password != "" && strings.Contains(messages.String(), password) {
			t.Errorf("it ended with %v, and said:\n%s", err, &messages)
		}
	})
	line, err := bufio.NewReader(out).ReadString('\n')
	must(t, err)
	target, err := url.Parse(strings.TrimSpace(line))
	must(t, err)
	return target
}

func postgresClient(t *testing.T, program string, args ...string) outcome {
	cmd := exec.Command(pgtest.Program(t, pgtest.DefaultMajor, program), args...)
	cmd.Env = []string{"LC_ALL=C"}
	return finish(t, cmd)
}

func TestServePasswords(t *testing.T) {
	ask := func(target *url.URL) outcome {
		return postgresClient(t, "psql", "-XwAt", "-c", "SELECT current_database()", target.String())
	}
	generated := startServing(t, "", "--demo")
	ask(generated).wantOutput(t, "shop\n")
	generated.User = url.User("postgres")
	wantParts(t, ask(generated).stderr, "no password supplied")

	given := startServing(t, "pä ss", "--demo")
	if _, shown := given.User.Password(); shown {
		t.Errorf("the password was printed: %s", given)
	}
	given.User = url.UserPassword("anyone", "pä ss")
	ask(given).wantOutput(t, "shop\n")

	open := startServing(t, "", "--demo", "--no-password")
	ask(open).wantOutput(t, "shop\n")
	run(t, "serve", "--demo", "--listen", open.Host).wantError(t, "another program listens")
}

func TestServeRefusesWrongFlags(t *testing.T) {
	for want, args := range map[string][]string{
		"invalid address": {"--listen", "127.0.0.1:99999"}, "at least 1": {"--max-connections", "0"}, "tls-key": {"--tls-cert", "c"},
	} {
		if o := run(t, append([]string{"serve", "--demo"}, args...)...); o.status != statusUsage || !strings.Contains(o.stderr, want) {
			t.Errorf("%v: status %d, %s", args, o.status, o.stderr)
		}
	}
	run(t, "serve", "--demo", "--tls-cert", "missing", "--tls-key", "missing").wantError(t, "could not load the TLS certificate")
	run(t, "serve", "--demo", "--listen", "127.0.0.1:0", "-d", "missing").wantError(t, "does not exist")
}

func TestServeWorkloadsUnderPgbench(t *testing.T) {
	setup, err := os.ReadFile("../../bench/setup.sql")
	must(t, err)
	server := pgtest.Start(t)
	server.Script(t, "postgres", regexp.MustCompile(`generate_series\(1, \d{6,}\)`).ReplaceAllString(string(setup), "generate_series(1, 5000)"))
	target := startServing(t, "", "-D", server.Stop(t))
	scripts, err := filepath.Glob("../../bench/queries/*.sql")
	must(t, err)
	args := []string{"--no-vacuum", "--client=4", "--transactions=60", "--random-seed=1", target.String()}
	for _, script := range scripts {
		args = append(args, "--file="+script)
	}
	for _, mode := range []string{"simple", "extended", "prepared"} {
		o := postgresClient(t, "pgbench", append(args, "--protocol="+mode)...)
		if o.status != 0 || len(scripts) == 0 || !strings.Contains(o.stdout, "processed: 240/240") || strings.Contains(o.stdout, " - 0 transactions") {
			t.Errorf("%s: status %d\n%s%s", mode, o.status, o.stdout, o.stderr)
		}
	}
}

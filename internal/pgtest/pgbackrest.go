package pgtest

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"
)

// PgBackRest is the real tool, with a repository of its own and the stanza "main".
type PgBackRest struct {
	// Dir is the repository's root, and ConfigFile the tool's.
	Dir, ConfigFile string

	program, home string
	options       []string
}

// NewPgBackRest takes options as the tool's file has them, such as "repo1-block=y".
func NewPgBackRest(t testing.TB, options ...string) *PgBackRest {
	t.Helper()
	home := TempDir(t)
	p := &PgBackRest{
		Dir: filepath.Join(home, "repo"), ConfigFile: filepath.Join(home, "pgbackrest.conf"),
		program: install(t, "install-pgbackrest"), home: home,
	}
	p.options = append([]string{
		"[global]", "repo1-path=" + p.Dir, "repo1-retention-full=9", "start-fast=y", "log-level-file=off",
		"lock-path=" + filepath.Join(home, "lock"), "spool-path=" + filepath.Join(home, "spool"),
	}, options...)
	return p
}

// Archiving makes a server send its WAL to the repository, which takes it once the stanza exists.
func (p *PgBackRest) Archiving() Option {
	return Config("archive_mode=on", fmt.Sprintf("archive_command=%s --config=%s --stanza=main archive-push %%p", p.program, p.ConfigFile))
}

// Attach makes a server the stanza's cluster.
func (p *PgBackRest) Attach(t testing.TB, s *Server) {
	t.Helper()
	stanza := fmt.Sprintf("\n[main]\npg1-path=%s\npg1-socket-path=%s\npg1-port=%s\npg1-user=%s\n", s.Dir(), s.home, s.port, superuser)
	must(t, os.WriteFile(p.ConfigFile, []byte(strings.Join(p.options, "\n")+stanza), 0o644))
}

// start runs one of the tool's commands in the background. The channel gets how it ended.
func (p *PgBackRest) start(t testing.TB, args ...string) <-chan error {
	t.Helper()
	var messages bytes.Buffer
	cmd := exec.CommandContext(t.Context(), p.program, append([]string{"--config=" + p.ConfigFile, "--stanza=main"}, args...)...)
	cmd.Dir, cmd.Env = p.home, []string{"TZ=UTC"}
	cmd.Stdout, cmd.Stderr = &messages, &messages
	cmd.SysProcAttr = &syscall.SysProcAttr{Credential: Unprivileged(t)}
	must(t, cmd.Start())
	ended := make(chan error, 1)
	go func() {
		defer close(ended)
		if err := cmd.Wait(); err != nil {
			ended <- fmt.Errorf("pgbackrest %s: %w\n%s", strings.Join(args, " "), err, &messages)
		}
	}()
	return ended
}

// Run runs one of the tool's commands.
func (p *PgBackRest) Run(t testing.TB, args ...string) {
	t.Helper()
	must(t, <-p.start(t, args...))
}

// Restore returns a data directory, a copy of which recovers from the repository's WAL.
func (p *PgBackRest) Restore(t testing.TB, args ...string) (dataDir string) {
	t.Helper()
	dataDir = filepath.Join(TempDir(t), "data")
	get := fmt.Sprintf("restore_command=%s --config=%s --stanza=main --pg1-path=$PWD archive-get %%f %%p", p.program, p.ConfigFile)
	p.Run(t, append([]string{"restore", "--pg1-path=" + dataDir, "--tablespace-map-all=" + TempDir(t), "--recovery-option=" + get}, args...)...)
	return dataDir
}

// BackUpDuring takes a backup of the given type, and calls work once the files are being copied.
func (p *PgBackRest) BackUpDuring(t testing.TB, kind string, work func()) (label string) {
	t.Helper()
	before := len(p.labels(t))
	ended := p.start(t, "backup", "--type="+kind)
	for len(p.labels(t)) == before {
		select {
		case err := <-ended:
			must(t, err)
		case <-time.After(2 * time.Millisecond):
		}
	}
	work()
	must(t, <-ended)
	return filepath.Base(p.labels(t)[before])
}

func (p *PgBackRest) labels(t testing.TB) []string {
	t.Helper()
	paths, err := filepath.Glob(filepath.Join(p.Dir, "backup", "main", "[0-9]*"))
	must(t, err)
	return paths
}

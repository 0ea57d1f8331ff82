package pgtest

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
)

// Barman is the real tool, with a home of its own and the server "main", which it backs up with pg_basebackup.
type Barman struct {
	// Dir is its home, and ConfigFile its file.
	Dir, ConfigFile string

	program string
}

// NewBarman makes the home.
func NewBarman(t testing.TB) *Barman {
	t.Helper()
	return &Barman{Dir: TempDir(t), ConfigFile: filepath.Join(TempDir(t), "barman.conf"), program: install(t, "install-barman")}
}

// Archiving makes a server send its WAL to incoming.
func (b *Barman) Archiving() Option {
	return Config("archive_mode=on", fmt.Sprintf("archive_command=mkdir -p %[1]s && cp %%p %[1]s/%%f.tmp && mv %[1]s/%%f.tmp %[1]s/%%f", b.Dir+"/main/incoming"))
}

// Attach makes a server the one that is backed up, with options as the tool's file has them.
func (b *Barman) Attach(t testing.TB, s *Server, options ...string) {
	t.Helper()
	id := os.Getuid()
	if other := Unprivileged(t); other != nil {
		id = int(other.Uid)
	}
	owner, err := user.LookupId(strconv.Itoa(id))
	must(t, err)
	connection := fmt.Sprintf("host=%s port=%s user=%s dbname=postgres", s.home, s.port, superuser)
	lines := append([]string{
		"[barman]", "barman_home = " + b.Dir, "barman_user = " + owner.Username, "log_file = " + b.ConfigFile + ".log",
		"[main]", "conninfo = " + connection, "backup_method = postgres", "archiver = on", "immediate_checkpoint = true",
		"path_prefix = " + filepath.Dir(Program(t, s.major, "pg_basebackup")),
	}, options...)
	must(t, os.WriteFile(b.ConfigFile, []byte(strings.Join(lines, "\n")), 0o644))
}

// Start runs one of the tool's commands in the background, and returns what waits for it.
func (b *Barman) Start(t testing.TB, args ...string) (wait func()) {
	t.Helper()
	var messages bytes.Buffer
	cmd := exec.CommandContext(t.Context(), b.program, append([]string{"--config", b.ConfigFile}, args...)...)
	cmd.Dir, cmd.Env = b.Dir, []string{"TZ=UTC", "PATH=" + os.Getenv("PATH")}
	cmd.Stdout, cmd.Stderr = &messages, &messages
	cmd.SysProcAttr = &syscall.SysProcAttr{Credential: Unprivileged(t)}
	must(t, cmd.Start())
	return func() {
		t.Helper()
		if err := cmd.Wait(); err != nil {
			t.Fatalf("barman %s: %v\n%s", strings.Join(args, " "), err, &messages)
		}
	}
}

// Run runs one of the tool's commands.
func (b *Barman) Run(t testing.TB, args ...string) {
	t.Helper()
	b.Start(t, args...)()
}

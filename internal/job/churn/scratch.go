package churn

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
)

const (
	startTimeout = 2 * time.Minute
	stopTimeout  = 30 * time.Second
	// maxHomeBytes leaves room for a socket's name within the kernel's limit.
	maxHomeBytes = 90
	logTailBytes = 1000
)

// isolation keeps a copy from reaching anything that the original does. The command line overrides every file.
var isolation = []string{
	"listen_addresses=", "port=5432", "unix_socket_group=", "unix_socket_permissions=0700", "ssl=off", "bonjour=off",
	"archive_mode=off", "archive_command=", "restore_command=", "archive_cleanup_command=", "recovery_end_command=",
	"primary_conninfo=", "max_wal_senders=0", "max_logical_replication_workers=0", "synchronous_standby_names=",
	"autovacuum=off", "shared_preload_libraries=", "session_preload_libraries=", "local_preload_libraries=",
	"logging_collector=off", "log_destination=stderr", "log_statement=none", "log_min_duration_statement=-1", "log_duration=off",
	"fsync=off", "huge_pages=try", "restart_after_crash=off",
}

// namesQuery gives the first superuser, and the only user database or else postgres.
const namesQuery = `SELECT encode(convert_to(rolname, 'SQL_ASCII'), 'hex'), (SELECT encode(convert_to(CASE count(*) WHEN 1 THEN min(datname::text) ELSE 'postgres' END, 'SQL_ASCII'), 'hex') ` +
	`FROM pg_database WHERE datallowconn AND NOT datistemplate AND datname <> 'postgres') FROM pg_authid WHERE oid = 10`

// scratch is a private copy of a cluster.
type scratch struct {
	// home holds the data directory, the tablespaces and the socket.
	home    string
	program string
	user    *syscall.Credential
	tuning  []string
}

func (s *scratch) data() string { return filepath.Join(s.home, "data") }

func (s *scratch) give(path string) error {
	if s.user == nil {
		return nil
	}
	return os.Lchown(path, int(s.user.Uid), int(s.user.Gid))
}

// fill copies a cluster and returns how to connect to the copy.
func (s *scratch) fill(ctx context.Context, options SweepOptions) (*pgconn.Config, error) {
	if len(s.home) > maxHomeBytes || strings.ContainsAny(s.home, `,'"\`+"\n") {
		return nil, sqlstate.Errorf(sqlstate.InvalidParameterValue, "the path %q is too long or too odd for a socket", s.home).
			WithHint("Give a short, plain path to --temp-dir.")
	}
	if err := s.copyCluster(ctx, options.Source); err != nil {
		return nil, err
	}
	files := map[string]string{"hba.conf": "local all all trust\n", "ident.conf": ""}
	if _, err := os.Stat(filepath.Join(s.data(), "postgresql.conf")); err != nil {
		files["data/postgresql.conf"] = ""
	}
	for name, text := range files {
		path := filepath.Join(s.home, name)
		if err := errors.Join(os.WriteFile(path, []byte(text), 0o600), s.give(path)); err != nil {
			return nil, copyError(err)
		}
	}
	if err := s.give(s.home); err != nil {
		return nil, copyError(err)
	}
	return s.findLogin(ctx, options.Database)
}

// findLogin asks in single-user mode, which needs no role.
func (s *scratch) findLogin(ctx context.Context, database string) (*pgconn.Config, error) {
	cmd := s.command(ctx, "", "--single")
	cmd.Args = append(cmd.Args, "template1")
	cmd.Stdin = strings.NewReader(fmt.Sprintf("COPY (%s) TO '%s/names'\n", namesQuery, s.home))
	said, err := cmd.CombinedOutput()
	names, _ := os.ReadFile(filepath.Join(s.home, "names"))
	var role, likelyDatabase string
	if _, scanErr := fmt.Sscanf(string(names), "%x %x", &role, &likelyDatabase); err != nil || scanErr != nil {
		return nil, startError(fmt.Appendln(said, cmp.Or(err, scanErr)))
	}
	config, err := pgconn.ParseConfig("host='" + s.home + "' port=5432 sslmode=disable target_session_attrs=any")
	if err != nil {
		return nil, errConninfo
	}
	config.User, config.Database, config.Password = role, cmp.Or(database, likelyDatabase), ""
	return config, nil
}

func startError(log []byte) error {
	return sqlstate.Errorf(sqlstate.ObjectNotInPrerequisiteState, "PostgreSQL did not start on the copy").
		WithDetail("%s", bytes.TrimSpace(log[max(len(log)-logTailBytes, 0):])).
		WithHint("The copy has the cluster's own settings, and the cluster's owner must be able to reach --temp-dir and --bin-dir.")
}

// command prepares the server with one variable, if any, in place of our own allocator's tuning.
func (s *scratch) command(ctx context.Context, variable string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, s.program, append(args, "-D", s.data())...)
	for _, setting := range slices.Concat(s.tuning, []string{
		"data_directory=" + s.data(), "hba_file=" + s.home + "/hba.conf", "ident_file=" + s.home + "/ident.conf",
		"external_pid_file=" + s.home + "/pid", "unix_socket_directories=" + s.home,
	}, isolation) {
		cmd.Args = append(cmd.Args, "-c", setting)
	}
	cmd.Env = slices.DeleteFunc(append(os.Environ(), variable), func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		return entry == "" || entry != variable && (tuningVariable.MatchString(name) || strings.HasPrefix(name, "PG"))
	})
	cmd.Dir = s.home
	// In a group of its own it does not get the terminal's Ctrl-C.
	cmd.SysProcAttr = &syscall.SysProcAttr{Credential: s.user, Setpgid: true}
	dieWithParent(cmd.SysProcAttr)
	cmd.Cancel = func() error { return cmd.Process.Signal(syscall.SIGINT) }
	cmd.WaitDelay = stopTimeout
	return cmd
}

// serving runs work while a server is up on the copy, and returns when the server is gone.
func (s *scratch) serving(ctx context.Context, variable string, work func() error) error {
	// To the kernel the parent is this thread, so it must outlive the server.
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	running, stop := context.WithCancel(ctx)
	defer stop()
	var log logTail
	cmd := s.command(running, variable)
	cmd.Stderr = &log
	if err := cmd.Start(); err != nil {
		return startError([]byte(err.Error()))
	}
	exited := make(chan struct{})
	go func() {
		_ = cmd.Wait() // A failed start is reported from the log, and a later failure by work.
		close(exited)
	}()
	var err error
	ready := s.waitUntilReady(exited)
	if ready {
		err = work()
	}
	stop()
	<-exited
	if !ready {
		return startError(log)
	}
	return err
}

// logTail keeps the end of what is written to it.
type logTail []byte

func (l *logTail) Write(text []byte) (int, error) {
	*l = append((*l)[max(len(*l)-logTailBytes, 0):], text...)
	return len(text), nil
}

// waitUntilReady follows the status line of postmaster.pid, as pg_ctl does.
func (s *scratch) waitUntilReady(exited <-chan struct{}) bool {
	for start := time.Now(); time.Since(start) < startTimeout; {
		select {
		case <-exited:
			return false
		case <-time.After(5 * time.Millisecond):
		}
		if status, _ := os.ReadFile(filepath.Join(s.data(), "postmaster.pid")); bytes.Contains(status, []byte("\nready")) {
			return true
		}
	}
	return false
}

// Package pgtest runs real PostgreSQL clusters for tests, which use them both
// to make input and as the oracle. Unless asked, servers listen only on a private Unix socket.
//
// It imports no other package of this module, so that any test can use it.
package pgtest

import (
	"bytes"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"
)

const (
	superuser    = "postgres"
	startTimeout = 2 * time.Minute
)

// Server is one cluster and its postmaster. The test's cleanup removes both.
type Server struct {
	setup
	// home holds the socket, the log and the data directory.
	home    string
	process *os.Process
	exited  chan struct{}
}

// Start makes a cluster and starts it: UTF8, the C locale, UTC, checksums and
// prepared transactions on, autovacuum and fsync off.
func Start(t testing.TB, options ...Option) *Server {
	t.Helper()
	s := &Server{setup: newSetup(options), home: TempDir(t)}
	s.initialize(t, append([]string{
		"--username", superuser, "--auth=trust", "--no-sync", "--wal-segsize=1",
		"--encoding=UTF8", "--locale", s.locale, "--lc-messages=C", "--data-checksums",
	}, s.initArgs...))
	s.start(t)
	return s
}

// StartCopy starts a server, of the data directory's own version, on a copy of it and of its tablespaces.
func StartCopy(t testing.TB, dataDir string, options ...Option) *Server {
	t.Helper()
	s := &Server{setup: newSetup(options), home: TempDir(t)}
	if major, err := os.ReadFile(filepath.Join(dataDir, "PG_VERSION")); err == nil {
		s.major, err = strconv.Atoi(strings.TrimSpace(string(major)))
		must(t, err)
	}
	must(t, copyCluster(dataDir, s.Dir(), s.home))
	s.start(t)
	return s
}

// Major returns the server's version.
func (s *Server) Major() int { return s.major }

// Scratch returns a folder in which the server may write files.
func (s *Server) Scratch() string {
	if s.major == EmbeddedMajor {
		return "/tmp" // It has a file system of its own.
	}
	return s.home
}

// Dir returns the data directory.
func (s *Server) Dir() string { return filepath.Join(s.home, "data") }

// URL returns the address of a server that was started with Loopback.
func (s *Server) URL() string {
	return "postgres://" + superuser + "@" + net.JoinHostPort(s.address, s.port) + "/postgres"
}

// Stop shuts the server down cleanly and returns its data directory.
func (s *Server) Stop(t testing.TB) (dataDir string) {
	t.Helper()
	s.end(t, syscall.SIGINT)
	return s.Dir()
}

// Restart starts a server that has ended, on the same directory.
func (s *Server) Restart(t testing.TB) {
	t.Helper()
	s.start(t)
}

// Crash ends the server without a checkpoint and returns its data directory, which needs recovery.
func (s *Server) Crash(t testing.TB) (dataDir string) {
	t.Helper()
	s.end(t, syscall.SIGQUIT)
	return s.Dir()
}

func (s *Server) end(t testing.TB, signal syscall.Signal) {
	t.Helper()
	select {
	case <-s.exited:
	default:
		must(t, s.process.Signal(signal))
		<-s.exited
	}
}

// Command prepares one of the server's client programs, set up to connect to it.
func (s *Server) Command(t testing.TB, program string, args ...string) *exec.Cmd {
	t.Helper()
	cmd := exec.Command(Program(t, s.major, program), args...)
	cmd.Env = []string{
		"PATH=" + os.Getenv("PATH"), "LC_ALL=C", "TZ=UTC", "LOCPATH=" + LocalePath(t),
		"PGHOST=" + s.home, "PGPORT=" + s.port, "PGUSER=" + superuser,
	}
	return cmd
}

func (s *Server) serverCommand(t testing.TB, program string, args ...string) *exec.Cmd {
	t.Helper()
	cmd := s.Command(t, program, args...)
	cmd.Dir = s.home
	cmd.Env = append(cmd.Env, s.env...)
	cmd.SysProcAttr = &syscall.SysProcAttr{Credential: Unprivileged(t)}
	return cmd
}

func (s *Server) start(t testing.TB) {
	t.Helper()
	must(t, s.appendSettings())
	if s.address != "" {
		free, err := net.Listen("tcp", net.JoinHostPort(s.address, "0"))
		must(t, err)
		_, s.port, _ = net.SplitHostPort(free.Addr().String())
		must(t, free.Close())
	}
	log, err := os.Create(filepath.Join(s.home, "log"))
	must(t, err)
	defer func() { must(t, log.Close()) }()

	cmd := s.serverCommand(t, "postgres", "-D", s.Dir(), "-k", s.home, "-p", s.port, "-c", "listen_addresses="+s.address)
	cmd.Stdout, cmd.Stderr = log, log
	dieWithParent(cmd.SysProcAttr)
	s.exited = make(chan struct{})
	must(t, startOnOwnThread(cmd, s.exited))
	s.process = cmd.Process
	t.Cleanup(func() { s.Crash(t) })

	if !s.waitUntilReady() {
		text, _ := os.ReadFile(log.Name())
		t.Fatalf("PostgreSQL did not start:\n%s", text)
	}
}

// waitUntilReady follows the status line of postmaster.pid, as pg_ctl does.
func (s *Server) waitUntilReady() bool {
	timeout := time.After(startTimeout)
	for {
		status, _ := os.ReadFile(filepath.Join(s.Dir(), "postmaster.pid"))
		if bytes.Contains(status, []byte("\nready")) || bytes.Contains(status, []byte("\nstandby")) {
			return true
		}
		select {
		case <-s.exited:
			return false
		case <-timeout:
			return false
		case <-time.After(2 * time.Millisecond):
		}
	}
}

// Script runs SQL through psql and fails the test at the first error, so \c,
// \gexec and COPY FROM stdin work.
func (s *Server) Script(t testing.TB, database, sql string) {
	t.Helper()
	var messages bytes.Buffer
	cmd := s.Command(t, "psql", "--no-psqlrc", "--quiet", "--set=ON_ERROR_STOP=1", "--file=-", "--dbname", database)
	cmd.Args = append(cmd.Args, s.versionVariables()...)
	cmd.Stdin, cmd.Stderr = strings.NewReader(sql), &messages
	if err := cmd.Run(); err != nil {
		t.Fatalf("psql: %v\n%s", err, &messages)
	}
}

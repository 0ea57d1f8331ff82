package cli

import (
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/pgsift/pgsift/internal/pgtest"
)

// liveShop is the server that the docs' examples speak of, with a base backup and a WAL archive.
type liveShop struct {
	server           *pgtest.Server
	conn             *pgtest.Conn
	backups, archive string
}

func startLiveShop(t *testing.T) *liveShop {
	s := &liveShop{backups: t.TempDir(), archive: pgtest.TempDir(t)}
	s.server = pgtest.Start(t, pgtest.Config("archive_mode=on", "archive_command=cp %p "+s.archive+"/%f", "wal_keep_size=1GB"))
	s.server.Script(t, "postgres", `
		CREATE DATABASE shop;
		\c shop
		CREATE TABLE orders (id int GENERATED ALWAYS AS IDENTITY PRIMARY KEY, customer_id int, total numeric, note text);
		CREATE TYPE state AS ENUM ('new', 'paid');
		CREATE TABLE order_items (order_id int REFERENCES orders ON DELETE CASCADE, line int, state state DEFAULT 'paid', PRIMARY KEY (order_id, line));
		CREATE FUNCTION xid_of(statement text) RETURNS xid8 LANGUAGE plpgsql AS 'BEGIN EXECUTE statement; RETURN pg_current_xact_id(); END';`)
	must(t, s.server.Command(t, "pg_basebackup", "-D", filepath.Join(s.backups, "sunday"), "--checkpoint=fast", "--no-sync").Run())
	s.server.Script(t, "shop", `
		INSERT INTO orders (customer_id, total, note) SELECT 7 + i % 2, i / 7.0, E'a\tnote ' || i FROM generate_series(1, 2000) i;
		SELECT pg_switch_wal();
		INSERT INTO order_items SELECT id, line FROM orders, generate_series(1, 2) line;`)
	s.conn = s.server.Connect(t, "shop")
	return s
}

func (s *liveShop) ask(t *testing.T, sql string) string {
	result, err := s.conn.Query(sql)
	must(t, err)
	return *result.Rows[0][0]
}

// loseAndRecover commits a mistake. The script, with program as its pgsift, must name that transaction and undo it.
func (s *liveShop) loseAndRecover(t *testing.T, program, mistake, script string) {
	const digest = "SELECT md5(string_agg((o, i)::text, '' ORDER BY id, line)) FROM orders o LEFT JOIN order_items i ON order_id = id"
	want := s.ask(t, digest)
	xid := s.ask(t, "SELECT xid_of('"+mistake+"')")

	work := t.TempDir()
	must(t, os.Symlink(program, filepath.Join(work, "pgsift")))
	script = strings.NewReplacer("81234", xid, "5433", freePort(t), "/backups/wal", s.archive, "/backups", s.backups).Replace(script)
	cmd, client := exec.Command("bash", "-o", "pipefail", "-euc", script), s.server.Command(t, "psql")
	cmd.Dir, cmd.SysProcAttr = work, &syscall.SysProcAttr{Setpgid: true}
	cmd.Env = client.Env
	cmd.Env = append(cmd.Env, beProgram+"=1", "PGDATA="+s.server.Dir(), "PATH="+work+":"+filepath.Dir(client.Path)+":"+os.Getenv("PATH"))
	// A pipe would be held open by a server that a failed script leaves behind.
	log, err := os.Create(filepath.Join(work, "log"))
	must(t, err)
	cmd.Stdout, cmd.Stderr = log, log
	must(t, cmd.Start())
	failure := cmd.Wait()
	if failure != nil {
		_ = syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) // It may have left none.
	}
	must(t, log.Close())
	out, err := os.ReadFile(log.Name())
	must(t, err)
	if failure != nil || s.ask(t, digest) != want || !strings.Contains(string(out), xid) {
		t.Fatalf("%s did not find transaction %s and undo it (%v):\n%s\n%s", program, xid, failure, script, out)
	}
}

// shellExamples returns the commands in a page's blocks of shell.
func shellExamples(page string) string {
	var script strings.Builder
	for _, block := range regexp.MustCompile("(?s)```sh\n(.*?)```").FindAllStringSubmatch(page, -1) {
		script.WriteString(block[1])
	}
	return script.String()
}

func freePort(t *testing.T) string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	must(t, listener.Close())
	return strconv.Itoa(listener.Addr().(*net.TCPAddr).Port)
}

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

// TestRecoveringRows runs the commands of each way in docs/recovering-rows.md, after a DELETE of its own.
func TestRecoveringRows(t *testing.T) {
	page, err := os.ReadFile("../../docs/recovering-rows.md")
	must(t, err)
	archive, work := pgtest.TempDir(t), t.TempDir()
	server := pgtest.Start(t, pgtest.Config("archive_mode=on", "archive_command=cp %p "+archive+"/%f", "wal_keep_size=1GB"))
	server.Script(t, "postgres", `
		CREATE DATABASE shop;
		\c shop
		CREATE TABLE orders (id int GENERATED ALWAYS AS IDENTITY PRIMARY KEY, total numeric, note text);
		CREATE TABLE order_items (order_id int REFERENCES orders ON DELETE CASCADE, line int, PRIMARY KEY (order_id, line));`)
	must(t, server.Command(t, "pg_basebackup", "-D", filepath.Join(work, "sunday"), "--checkpoint=fast", "--no-sync").Run())
	server.Script(t, "shop", `
		INSERT INTO orders (total, note) SELECT i / 7.0, E'a\tnote ' || i FROM generate_series(1, 1000) i;
		SELECT pg_switch_wal();
		INSERT INTO order_items SELECT id, line FROM orders, generate_series(1, 2) line;`)
	live := server.Connect(t, "shop")
	ask := func(sql string) string {
		result, err := live.Query(sql)
		must(t, err)
		return *result.Rows[0][0]
	}
	const digest = "SELECT md5(string_agg((o, i)::text, '' ORDER BY id, line)) FROM orders o LEFT JOIN order_items i ON order_id = id"
	want := ask(digest)

	self, err := os.Executable()
	must(t, err)
	must(t, os.Symlink(self, filepath.Join(work, "pgsift")))
	ways := strings.Split(string(page), "\n## ")[1:]
	for i, way := range ways {
		var script strings.Builder
		for _, block := range regexp.MustCompile("(?s)```sh\n(.*?)```").FindAllStringSubmatch(way, -1) {
			script.WriteString(block[1])
		}
		xid := ask("DELETE FROM orders WHERE id % 3 = " + strconv.Itoa(i) + " RETURNING pg_current_xact_id()")
		cmd := exec.Command("bash", "-euc", strings.NewReplacer("81234", xid, "5433", freePort(t), "/backups/wal", archive, "/backups", work).Replace(script.String()))
		client := server.Command(t, "psql")
		cmd.Dir, cmd.SysProcAttr = work, &syscall.SysProcAttr{Setpgid: true}
		cmd.Env = client.Env
		cmd.Env = append(cmd.Env, beProgram+"=1", "PGDATA="+server.Dir(), "PATH="+work+":"+filepath.Dir(client.Path)+":"+os.Getenv("PATH"))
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
		if failure != nil || ask(digest) != want || !strings.Contains(string(out), xid) {
			t.Fatalf("%.20q did not find transaction %s and undo it (%v):\n%s", way, xid, failure, out)
		}
	}
	if len(ways) != 2 {
		t.Errorf("the page has %d ways", len(ways))
	}
}

func freePort(t *testing.T) string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	must(t, listener.Close())
	return strconv.Itoa(listener.Addr().(*net.TCPAddr).Port)
}

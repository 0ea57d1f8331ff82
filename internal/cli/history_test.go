package cli

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/pgsift/pgsift/internal/pgtest"
)

// followAdvice runs the command that ends a history, through a shell.
func followAdvice(t *testing.T, history outcome, more string) outcome {
	t.Helper()
	lines := strings.Split(strings.TrimSpace(history.stdout), "\n")
	advice, found := strings.CutPrefix(lines[len(lines)-1], "  pgsift ")
	if history.status != statusDone || !found {
		t.Fatalf("there is no advice: %+v", history)
	}
	program := command(t)
	shell := exec.Command("/bin/sh", "-c", `exec "$0" `+advice+" --format csv "+more, program.Path)
	shell.Env = program.Env
	return finish(t, shell)
}

func TestHistoryLeadsToTheLostRows(t *testing.T) {
	t.Parallel()
	backup := filepath.Join(t.TempDir(), "sunday's backup")
	server := pgtest.Start(t, pgtest.Config("wal_keep_size=1GB", "timezone=Asia/Kolkata"))
	server.Script(t, "postgres", `CREATE DATABASE gone; CREATE TABLE orders (id int); CREATE TABLE "Odd`+"\x1b"+`" (id int)`)
	must(t, server.Command(t, "pg_basebackup", "-D", backup, "--checkpoint=fast", "--no-sync").Run())
	server.Script(t, "postgres", `
		INSERT INTO orders SELECT generate_series(1, 1500);
		DELETE FROM orders WHERE id > 2;
		INSERT INTO orders VALUES (0);
		CREATE TABLE "My Notes" AS SELECT 'kept' AS note;
		DROP TABLE "My Notes";
		INSERT INTO U&"Odd\001B" VALUES (1);
		SELECT pg_create_restore_point('before the release');
		CREATE TABLE items AS SELECT 1 AS id, 'kept' AS note;
		ALTER TABLE items DROP note;
		SELECT count(lo_create(0)) FROM generate_series(1, 1200);
		\c gone
		CREATE TABLE last AS SELECT 7 AS id;
		\c postgres
		DROP DATABASE gone`)
	stopped := server.Stop(t)
	history := func(args ...string) outcome {
		return run(t, append([]string{"history", "-D", backup, "--wal-archive", filepath.Join(stopped, "pg_wal")}, args...)...)
	}
	wantRows := func(o outcome, want int) {
		t.Helper()
		if got := strings.Count(o.stdout, "\n") - 1; o.status != statusDone || got != want {
			t.Errorf("%d rows, want %d; status %d: %s", got, want, o.status, o.stderr)
		}
	}

	deleted := history("--table", "Public.ORDERS", "--min-rows", "1,000", "--since", "1 hour ago")
	wantParts(t, deleted.stdout, "The WAL covers 0/", "+05:30", " 1,498  postgres.public.orders\n", "2 transactions.", "--before-xid")
	wantRows(followAdvice(t, deleted, ""), 1500)

	dropped := history("--table", `"My Notes"`)
	wantParts(t, dropped.stdout, `postgres.public."My Notes"  DROPPED`)
	wantParts(t, followAdvice(t, dropped, "").stdout, "note\nkept\n")

	everything := history()
	wantParts(t, everything.stdout, `"Odd\x1B"`, "database gone  DROPPED", "--until-lsn")
	wantParts(t, followAdvice(t, everything, "-c 'SELECT * FROM last'").stdout, "id\n7\n")

	wantParts(t, everything.stdout, "restore point before the release\n", "1,200 large objects of database postgres  CREATED\n")

	column := history("--table", "items", "--since", "point:before the release")
	wantParts(t, column.stdout, "column postgres.public.items.note  DROPPED\n", "2 transactions.")
	wantParts(t, followAdvice(t, column, "").stdout, "id,note\n1,kept\n")
	_, xid, _ := strings.Cut(column.stdout, "--before-xid ")
	xid, _, _ = strings.Cut(xid, " ")
	wantParts(t, history("--xid", xid).stdout, "items.note  DROPPED\n", "1 transaction.")
	wantParts(t, history("--since", "before:"+xid, "--until", "after:"+xid).stdout, "items.note  DROPPED\n", "1 transaction.")
	history("--xid", "999999").wantError(t, "neither commits nor aborts")
	history("--since", "point:none").wantError(t, "no restore point")

	own := run(t, "history", "-D", stopped, "--table", "orders")
	wantParts(t, own.stdout, "These files cannot go back", "--rows deleted")
	wantRows(followAdvice(t, own, ""), 1498)

	var document struct {
		Timeline     int
		Transactions []struct {
			XID         int
			LSN, Before string
			Changes     []struct{ Deleted int }
		}
	}
	must(t, json.Unmarshal([]byte(history("--json", "--table", "orders", "--min-rows", "2").stdout), &document))
	if x := document.Transactions; len(x) != 2 || x[1].Changes[0].Deleted != 1498 || !strings.Contains(deleted.stdout, x[1].Before) {
		t.Errorf("the document is %+v", document)
	}
	must(t, json.Unmarshal([]byte(history("--json", "--until", "2001-01-01").stdout), &document))
	if len(document.Transactions) != 0 || document.Timeline != 1 {
		t.Errorf("the empty document is %+v", document)
	}

	history("--table", "order").wantError(t, `Did you mean "orders"?`)
	history("--since", "teatime").wantError(t, "not a date and time")
	history("--since", "tomorrow", "--until", "today").wantError(t, "later than")
	for _, args := range [][]string{{"--min-rows", "-1"}, {"--table", ""}, {"--table", "a.b.c.d"}, {"--since", ""}, {"--xid", "x"}, {"orders"}} {
		if o := history(args...); o.status != statusUsage || o.stdout != "" {
			t.Errorf("%q: %+v", args, o)
		}
	}
	must(t, os.RemoveAll(filepath.Join(stopped, "pg_wal")))
	run(t, "history", "-D", stopped).wantError(t, "no WAL", "--wal-archive")
}

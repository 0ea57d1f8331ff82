package cli

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/pgsift/pgsift/internal/pgtest"
	"github.com/pgsift/pgsift/internal/pgtest/differential"
)

const namedScript = `
	CREATE SCHEMA "Sales";
	CREATE TABLE orders (id int PRIMARY KEY, customer_id int, "Total" numeric, note text);
	CREATE TABLE "Sales".organs (size int);
	INSERT INTO orders VALUES (1, 2, 3, 'to ''x'''), (2, 2, NULL, NULL);
	COMMENT ON COLUMN orders.note IS 'free text'; COMMENT ON TABLE orders IS 'all sales';
	CREATE VIEW large AS SELECT id FROM orders WHERE "Total" > 2;
	CREATE FUNCTION twice(a int) RETURNS int LANGUAGE sql AS 'SELECT 2 * a';
	CREATE FUNCTION twice(a int, b text) RETURNS text LANGUAGE sql AS 'SELECT b';`

func TestPsqlCommands(t *testing.T) {
	t.Parallel()
	server := pgtest.Start(t)
	server.Script(t, "postgres", namedScript)
	definition := pgtest.Output(t, server.Command(t, "psql", "-Xc", `\sf twice(int, text)`))
	dir, files := server.Stop(t), t.TempDir()
	do := func(commands ...string) outcome {
		args := []string{"query", "-D", dir}
		for _, command := range commands {
			args = append(args, "-c", strings.ReplaceAll(command, "$DIR", files))
		}
		return run(t, args...)
	}
	for command, parts := range map[string][]string{
		`\d+ orders`: {"storage", "extended", "free text", "all sales", "orders_pkey"}, `\d+ large`: {"View definition:", `"Total" > 2`},
		`\dv`: {"large", "(1 row)"}, `\di ord*`: {"orders_pkey", "btree", "(1 row)"}, `\df`: {"a integer, b text", "(2 rows)"},
		`\df pg_catalog.lo_tell*`: {"lo_tell64"}, `\dn`: {"Sales", "public", "(2 rows)"}, `\di "it's"`: {"(0 rows)"},
	} {
		got := do(command)
		got.wantStatus(t, statusDone)
		wantParts(t, got.stdout, parts...)
	}
	do(`\sf twice(int, text);`).wantOutput(t, definition)
	do(`\sf twice`).wantError(t, "more than one")

	do(`\COPY (SELECT id, note FROM orders WHERE note <> ' to y') TO '$DIR/it''s a.csv' WITH (FORMAT csv, HEADER);`).wantOutput(t, "COPY 1\n")
	wantFile(t, files+"/it's a.csv", "id,note\n1,to 'x'\n")
	do(`\copy orders(id) to stdout`).wantOutput(t, "1\n2\n")
	do(`\copy orders from 'x'`).wantError(t, "only reads")
	do(`\copy orders to `+dir+`/x`).wantError(t, "never writes there")
	do(`\copy (SELECT 1 / (id - 2) FROM orders) to $DIR/none`).wantError(t, "division by zero")

	must(t, os.WriteFile(files+"/inner.sql", []byte("\uFEFF\\o "+files+"/out\r\nCOPY (SELECT 1) TO STDOUT;\r\n\\o\r\n"), 0o600))
	must(t, os.WriteFile(files+"/loop.sql", []byte(`\i `+files+"/loop.sql"), 0o600))
	do(`\i $DIR/inner.sql`, "COPY (SELECT 2) TO STDOUT", `\o $DIR/last`, "COPY (SELECT 3) TO STDOUT").wantOutput(t, "2\n")
	wantFile(t, files+"/out", "1\n")
	wantFile(t, files+"/last", "3\n")
	do(`\i $DIR/loop.sql`).wantError(t, "include one another")
	if _, err := os.Stat(filepath.Join(files, "none")); err == nil {
		t.Error(`a \copy that failed left its file`)
	}
}

func TestCompletionAtThePrompt(t *testing.T) {
	t.Parallel()
	engine := differential.Build(t, namedScript).Engine
	c, err := engine.Connect("postgres")
	must(t, err)
	defer c.Close()
	words := &completer{session: &session{engine: engine, conn: c}}
	for typed, want := range map[string]string{
		"SEL|": "SELECT ", "sel|": "select ", "SELECT|": "\t", "  |": "\t", "zzz|": "\t", `\cop|`: `\copy `,
		"TABLE ord|": "orders ", `\d+ "Sa|`: `"Sales".organs `, "SELECT * FROM public.|": "public.large,public.orders",
		"SELECT o.cust| FROM orders o": "o.customer_id ", `SELECT 1 FROM orders WHERE "T|`: `"Total" `, "SELECT siz| FROM orders": "\t",
	} {
		_, choices, _ := words.complete(strings.Replace(typed, "|", "", 1), strings.Index(typed, "|"))
		if got := strings.Join(choices, ","); got != want {
			t.Errorf("%s gives %q, want %q", typed, got, want)
		}
	}
}

// pagerScript drives the prompt on a terminal of ten lines, with a pager that keeps its first three and quits.
const pagerScript = `
import fcntl, os, pty, struct, sys, termios
pid, terminal = pty.fork()
if pid == 0:
    fcntl.ioctl(0, termios.TIOCSWINSZ, struct.pack("HHHH", 10, 80, 0, 0))
    os.execv(sys.argv[1], [sys.argv[1], "query", "--demo"])
def wait_for(text: bytes) -> None:
    seen = b""
    while not (text in seen and seen.rsplit(text, 1)[1].count(b"=> ")):
        seen += os.read(terminal, 4096)
    sys.stdout.buffer.write(seen)
wait_for(b"to quit")
for typed, shown in [("SELECT 40 + 2 AS short;", "(1 row)"), ("SELECT generate_series(1, 10000000) AS long;", "paged:"), ("SELECT 'after';", "(1 row)")]:
    os.write(terminal, typed.encode() + b"\r")
    wait_for(shown.encode())
os.write(terminal, b"\\q\r")
sys.exit(os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1]))`

func TestLongResultsArePaged(t *testing.T) {
	t.Parallel()
	program := command(t)
	python := pgtest.Python(t, "-c", "import signal; signal.alarm(60)"+pagerScript, program.Path)
	python.Env = program.Env
	python.Env = append(python.Env, "PATH="+os.Getenv("PATH"), "TERM=xterm", "HOME="+t.TempDir(), "PAGER=head -3 | sed s/^/paged:/")
	got := pgtest.Output(t, python)
	wantParts(t, got, "    42", "paged: long", " after")
	if strings.Count(got, "paged:") != 3 || strings.Contains(got, "ERROR") {
		t.Errorf("the terminal shows:\n%s", got)
	}
}

package cli

import (
	"bufio"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/pgsift/pgsift/internal/pgtest"
)

func writeScript(t *testing.T, text string) string {
	path := filepath.Join(t.TempDir(), "script.sql")
	must(t, os.WriteFile(path, []byte(text), 0o600))
	return path
}

func TestInputsRunInOrderOnOneConnection(t *testing.T) {
	file := writeScript(t, "\uFEFF-- first\r\n\r\nSHOW work_mem;\r\nSELECT 'a\r\nb';\r\n\\q\r\nSELECT 'unreached';")
	cmd := command(t, "query", "--demo", "--format=copy", "-c", "SET work_mem = '7MB'", "-f", file, "-c", "SELECT 1; SELECT 2", "-f", "-")
	cmd.Stdin = strings.NewReader("SELECT 3")
	finish(t, cmd).wantOutput(t, "7MB\na\\r\\nb\n1\n2\n3\n")

	cmd = command(t, "query", "--demo", "--format=csv")
	cmd.Stdin = strings.NewReader("\\x\nSELECT count(*) FROM customers;\n")
	finish(t, cmd).wantOutput(t, "count\n1500\n")
}

func TestScriptStopsAtTheFirstError(t *testing.T) {
	for text, want := range map[string]string{
		"SELECT 1;\n\nSELECT\n\n  nope;\nSELECT 2;": "script.sql:5: ERROR:  42703",
		"SELECT 1;\nSELECT 'caf\xE9';\nSELECT 2;":   "script.sql:2: ERROR:  22021: the SQL is not valid UTF-8",
		"SELECT 1;\nSELECT 'open;\nSELECT 2;":       "script.sql:2: ERROR:  42601: unterminated quoted string",
	} {
		got := run(t, "query", "--demo", "--format=copy", "-f", writeScript(t, text), "-c", "SELECT 3")
		got.wantError(t, want)
		if got.stdout != "1\n" {
			t.Errorf("%q printed %q", text, got.stdout)
		}
	}
	run(t, "query", "--demo", "-f", "absent.sql").wantError(t, `"absent.sql"`, hint)
	run(t, "query", "--demo", "-f", t.TempDir()).wantError(t, "is a directory")
}

func TestWrongUsage(t *testing.T) {
	for args, want := range map[string]string{
		"qurey":                              "Did you mean this?",
		"query":                              "give -D DIR",
		"query --pgdata=":                    "is empty",
		"query --demo -D x":                  "cannot be combined",
		"query --demo SELECT":                "give SQL with -c",
		"query --demo --format xml":          "choose table",
		"query --demo -c":                    "needs an argument",
		"ls --demo --format csv":             "unknown flag",
		"ls -D x --tablespace-mapping /only": "OLD=NEW",
	} {
		got := run(t, strings.Fields(args)...)
		wantParts(t, got.stderr, want, "--help")
		if got.status != statusUsage || got.stdout != "" {
			t.Errorf("%s: %+v", args, got)
		}
	}
}

func TestChoiceOfClusterAndDatabase(t *testing.T) {
	server := pgtest.Start(t)
	server.Script(t, "postgres", `CREATE DATABASE "Only One";
		CREATE TABLE here AS SELECT 'postgres';
		\c "Only One"
		CREATE TABLE here AS SELECT 'only';`)
	cmd := command(t, "query", "--format=copy", "-c", "TABLE here", "-c", `\c postgres`, "-c", "TABLE here", "-c", `\c "Only One"`, "-c", "TABLE here")
	cmd.Env = append(cmd.Env, "PGDATA="+server.Stop(t))
	finish(t, cmd).wantOutput(t, "only\npostgres\nonly\n")
}

func TestOutputThatFails(t *testing.T) {
	readOnly, err := os.Open(os.DevNull)
	must(t, err)
	for _, args := range [][]string{{"query", "--demo", "-c", "SELECT 1"}, {"query", "--demo", "-c", "TABLE orders"}, {"ls", "--demo", "--json"}} {
		cmd := command(t, args...)
		cmd.Stdout = readOnly
		finish(t, cmd).wantError(t, "could not write the output")
	}

	reader, writer, err := os.Pipe()
	must(t, err)
	must(t, reader.Close())
	cmd := command(t, "query", "--demo", "-c", "TABLE orders")
	cmd.Stdout = writer
	if got := finish(t, cmd); got.stderr != "" {
		t.Errorf("a closed pipe gave %q", got.stderr)
	}
}

func TestInterruptEndsOnAWholeRow(t *testing.T) {
	cmd := command(t, "query", "--demo", "--format=jsonl", "-f", writeScript(t, strings.Repeat("TABLE orders;", 1000)))
	var messages strings.Builder
	cmd.Stderr = &messages
	pipe, err := cmd.StdoutPipe()
	must(t, err)
	must(t, cmd.Start())
	out := bufio.NewReader(pipe)
	_, err = out.Peek(1)
	must(t, err)
	must(t, cmd.Process.Signal(os.Interrupt))
	printed, err := io.ReadAll(out)
	must(t, err)
	_ = cmd.Wait() // The status tells.
	outcome{stderr: messages.String(), status: cmd.ProcessState.ExitCode()}.wantError(t, "57014")
	if !strings.HasSuffix(string(printed), "}\n") {
		t.Error("the output ends inside a row")
	}
}

package cli

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/cli/output"
	"github.com/pgsift/pgsift/internal/sql/conn"
)

const stdinPath = "-"

// input is one -c or, if isFile is set, one -f.
type input struct {
	text   string
	isFile bool
}

type queryFlags struct {
	clusterFlags
	inputs []input
	format output.Format
}

func newQueryCommand() *cobra.Command {
	f := queryFlags{format: output.Table}
	var reading readingFlags
	cmd := &cobra.Command{
		Use:   "query {-D DIR | --demo} [-d DB] [-c SQL]... [-f FILE]... [--format FORMAT]",
		Short: "Run SQL on a data directory",
		Long: `Run SQL on a data directory.

Each -c and -f runs in the order given, on one connection, until the first error.
With neither, pgsift reads standard input or, on a terminal, shows a prompt.
Backslash commands work in all of these; \? lists them.

Formats:
  table  aligned, as psql prints it
  csv    what COPY (FORMAT csv, HEADER) prints
  jsonl  a JSON object on each line
  copy   what COPY prints, ready for COPY FROM`,
		Example: `  pgsift query --demo
  pgsift query -D /backups/pgdata -d shop -c "SELECT * FROM orders WHERE customer_id = 42"
  pgsift query --demo --rows deleted -c "TABLE orders"
  pgsift query --demo -c "SET TimeZone = 'Asia/Tokyo'" -c "TABLE orders" --format csv > orders.csv`,
		Args: noArguments("give SQL with -c, a file with -f, and the data directory with -D"),
		RunE: func(*cobra.Command, []string) error { return f.withEngine(reading.around(f.run)) },

		DisableFlagsInUseLine: true,
	}
	f.addTo(cmd, "the database `DB` (default: the only user database, else postgres)")
	cmd.Flags().FuncP("command", "c", "run `SQL` or a backslash command (repeatable)", f.addInput(false))
	cmd.Flags().FuncP("file", "f", "run the script `FILE`; - is standard input (repeatable)", f.addInput(true))
	reading.addTo(cmd)
	cmd.Flags().Func("format", "print results in `FORMAT`: table (default), csv, jsonl or copy", f.setFormat)
	return cmd
}

func noArguments(advice string) cobra.PositionalArgs {
	return func(_ *cobra.Command, args []string) error {
		if len(args) > 0 {
			return fmt.Errorf("unexpected argument %q: %s", args[0], advice)
		}
		return nil
	}
}

func (f *queryFlags) addInput(isFile bool) func(string) error {
	return func(text string) error {
		f.inputs = append(f.inputs, input{text, isFile})
		return nil
	}
}

func (f *queryFlags) setFormat(name string) error {
	if f.format = output.Format(name); !slices.Contains(output.Formats, f.format) {
		return errors.New("choose table, csv, jsonl or copy")
	}
	return nil
}

func (f *queryFlags) run(engine *conn.Engine) error {
	s, err := newSession(engine, f.database, output.New(f.format, os.Stdout, warn))
	if err != nil {
		return err
	}
	if len(f.inputs) == 0 {
		if term.IsTerminal(int(os.Stdin.Fd())) && term.IsTerminal(int(os.Stdout.Fd())) {
			return runPrompt(s)
		}
		f.inputs = []input{{stdinPath, true}}
	}
	for _, in := range f.inputs {
		if err := in.run(s); err != nil {
			return err
		}
	}
	return nil
}

func (in input) run(s *session) error {
	switch {
	case !in.isFile:
		return s.runScript("", strings.NewReader(in.text))
	case in.text == stdinPath:
		return s.runScript("<stdin>", os.Stdin)
	}
	file, err := os.Open(in.text)
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		return sqlstate.Errorf(sqlstate.UndefinedFile, "could not open the script %q: %v", in.text, pathErr.Err).
			WithHint("Give -f the path of a readable file, or give the SQL itself to -c.")
	}
	return errors.Join(s.runScript(in.text, file), file.Close())
}

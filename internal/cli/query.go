package cli

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/cli/output"
	"github.com/pgsift/pgsift/internal/job/export/outfile"
	"github.com/pgsift/pgsift/internal/sql/conn"
)

const stdinPath = "-"

// otherExtensions promise contents that the default format, an aligned table, would not be.
var otherExtensions = []string{"json", "ndjson", "tsv", "sql", "xls", "xml", "html", "gz", "zst", "zip"}

// input is one -c or, if isFile is set, one -f.
type input struct {
	text   string
	isFile bool
}

type queryFlags struct {
	clusterFlags
	inputs      []input
	format      output.Format
	destination destinationFlags
	reading     readingFlags
	tableFile   tableFileFlags
}

func newQueryCommand() *cobra.Command {
	f := queryFlags{format: output.Table}
	cmd := &cobra.Command{
		Use:   "query {-D DIR | --demo} [-d DB] [-c SQL]... [-f FILE]... [--format FORMAT] [-o FILE]",
		Short: "Run SQL on a data directory or backup",
		Long: `Run SQL on a data directory or backup.

Each -c and -f runs in the order given, on one connection, until the first error.
With neither, pgsift reads standard input or, on a terminal, shows a prompt.
Backslash commands work in all of these; \? lists them.

Formats:
  table    aligned, as psql prints it
  csv      what COPY (FORMAT csv, HEADER) prints
  jsonl    a JSON object on each line
  copy     what COPY prints, ready for COPY FROM
  parquet  one query's result, with typed columns
  arrow    the same as an Arrow IPC stream, for pandas, Polars and DuckDB
  xlsx     the same as a workbook, for a spreadsheet

With -o, the file appears only if every statement succeeds. Without --format,
a name that ends in .csv, .jsonl, .copy, .parquet, .arrows or .xlsx chooses that format.`,
		Example: `  pgsift query --demo
  pgsift query -D /backups/pgdata -d shop -c "SELECT * FROM orders WHERE customer_id = 42"
  pgsift query -D /backups/sunday --wal-archive /backups/wal --until "yesterday 14:05" -c "TABLE orders"
  pgsift query --table-file base/16384/16385 --columns "id int, name text" -c "TABLE t"
  pgsift query --demo --rows deleted -c "TABLE orders"
  pgsift query --demo -c "SET TimeZone = 'Asia/Tokyo'" -c "TABLE orders" -o orders.csv`,
		Args: noArguments("give SQL with -c, a file with -f, and the data directory with -D"),
		RunE: func(cmd *cobra.Command, _ []string) error { return f.start(cmd.Flags().Changed("format")) },

		DisableFlagsInUseLine: true,
	}
	f.addTo(cmd, "the database `DB` (default: the only user database, else postgres)")
	cmd.Flags().FuncP("command", "c", "run `SQL` or a backslash command (repeatable)", f.addInput(false))
	cmd.Flags().FuncP("file", "f", "run the script `FILE`; - is standard input (repeatable)", f.addInput(true))
	f.reading.addTo(cmd)
	f.tableFile.addTo(cmd)
	cmd.Flags().Func("format", "print results in `FORMAT`: table (default), csv, jsonl, copy, parquet, arrow or xlsx", f.setFormat)
	f.destination.addTo(cmd, "write the results to `FILE`")
	return cmd
}

func (f *queryFlags) addInput(isFile bool) func(string) error {
	return func(text string) error {
		f.inputs = append(f.inputs, input{text, isFile})
		return nil
	}
}

func (f *queryFlags) setFormat(name string) error {
	f.format = output.Format(strings.ToLower(name))
	if !slices.Contains(output.Formats, f.format) {
		return errors.New("choose table, csv, jsonl, copy, parquet, arrow or xlsx")
	}
	return nil
}

func (f *queryFlags) start(formatGiven bool) error {
	if extension := f.destination.extension(); !formatGiven && slices.Contains(output.Formats, output.Format(extension)) {
		f.format = output.Format(extension)
	} else if !formatGiven && slices.Contains(otherExtensions, extension) {
		return fmt.Errorf("pgsift has no format for a .%s file: give --format table, csv, jsonl, copy, parquet, arrow or xlsx", extension)
	}
	if err := f.destination.check(f.format == output.CSV); err != nil {
		return err
	}
	if f.destination.path == "" || f.destination.path == stdinPath {
		if f.format.IsTyped() && term.IsTerminal(int(os.Stdout.Fd())) {
			return fmt.Errorf("a terminal cannot show --format %s: give -o FILE, or a pipe", f.format)
		}
		return f.read(func(engine *conn.Engine) error { return f.run(engine, os.Stdout) })
	}
	if len(f.inputs) == 0 && term.IsTerminal(int(os.Stdin.Fd())) {
		return errors.New("-o needs SQL from -c, -f or a pipe")
	}
	file, err := f.destination.createFile(&f.clusterFlags)
	if err != nil {
		return reported(err)
	}
	defer file.Discard()
	return f.read(func(engine *conn.Engine) error {
		if err := f.run(engine, file); err != nil {
			return err
		}
		return file.Commit()
	})
}

func (f *queryFlags) read(work func(*conn.Engine) error) error {
	return f.withEngine(f.reading.around(f.tableFile.around(work)))
}

func (f *queryFlags) run(engine *conn.Engine, to io.Writer) (err error) {
	out := output.New(f.format, to, warn)
	out.Spreadsheet = f.destination.spreadsheet
	s, err := newSession(engine, f.database, out)
	if err != nil {
		return err
	}
	// As in psql, a file that a command names is replaced.
	s.createFile = func(path string) (*outfile.File, error) {
		return (&destinationFlags{path: path, force: true}).createFile(&f.clusterFlags)
	}
	defer func() {
		if s.redirected != nil && err == nil {
			err = s.redirect("")
		} else if s.redirected != nil {
			s.redirected.Discard()
		}
	}()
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
	return out.CheckWhole()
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

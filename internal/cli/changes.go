package cli

import (
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/changes"
	"github.com/pgsift/pgsift/internal/cli/output"
	"github.com/pgsift/pgsift/internal/cli/screen"
	"github.com/pgsift/pgsift/internal/sql/changeout"
	"github.com/pgsift/pgsift/internal/storage/image"
	"github.com/pgsift/pgsift/memctx"
)

var changeFormats = []output.Format{output.Table, output.JSONL}

type changesFlags struct {
	clusterFlags
	tables []string
	where  string
	format output.Format
	filter changes.Filter
}

func newChangesCommand() *cobra.Command {
	f := changesFlags{format: output.Table}
	cmd := &cobra.Command{
		Use:   "changes {-D DIR | --demo} [--xid XID]... [--table NAME]... [--where CONDITION] [--since MOMENT] [--until MOMENT] [--format jsonl]",
		Short: "Show each row that was inserted, updated or deleted, with its old and new values",
		Long: `Show each row that was inserted, updated or deleted, with its old and new values.

The rows come from the WAL, in the order of their commits. -D may be a backup from
before, any copy from after, or the directory of the running server. An update shows
its key and the columns that changed; --format jsonl gives the whole rows.
If some rows are beyond reach, they are counted and the exit status is 3.`,
		Example: `  pgsift changes -D /backups/repo --xid 81234
  pgsift changes -D /backups/repo --table orders --where "id = 42"
  pgsift changes -D /var/lib/postgresql/data --since "20 minutes ago" --format jsonl`,
		Args: noArguments("give the data directory with -D, and a transaction with --xid"),
		RunE: func(*cobra.Command, []string) error {
			if err := f.completeFilter(); err != nil {
				return err
			}
			return f.withWAL(f.run)
		},

		DisableFlagsInUseLine: true,
	}
	f.addSourceFlags(cmd, "only the database `DB` (default: all)")
	flags := cmd.Flags()
	flags.Func("xid", "only the transaction `XID` (repeatable, or a list with commas)", addXIDsTo(&f.filter.XIDs))
	flags.StringArrayVar(&f.tables, "table", nil, "only the table `NAME` or SCHEMA.NAME, with its partitions (repeatable)")
	flags.Func("where", "only changes whose old or new row passes `CONDITION`", setNotEmpty(&f.where))
	flags.Func("since", "only commits from `MOMENT` on: a time, an LSN, before:XID, after:XID or point:NAME", setMomentOf(&f.filter.Since))
	flags.Func("until", "only commits up to `MOMENT`", setMomentOf(&f.filter.Until))
	flags.Func("format", "print in `FORMAT`: table (default) or jsonl", setFormatOf(&f.format, changeFormats))
	refuseRepeats(flags, "where", "since", "until", "format")
	return cmd
}

func (f *changesFlags) completeFilter() error {
	tables, err := f.parseTables(f.tables)
	for _, table := range tables {
		if table.name == "" {
			return errors.New("give --table a NAME or SCHEMA.NAME")
		}
		f.filter.Tables = append(f.filter.Tables, changes.Name{Schema: table.schema, Table: table.name})
	}
	f.filter.Database = f.database
	return err
}

func (f *changesFlags) run(place *image.Place) (err error) {
	ctx, pool := context.Background(), f.newPool()
	log, err := changes.Open(place, f.filter, changes.Options{Context: ctx, Pool: pool, Temp: f.tempFolder()})
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, log.Close()) }()
	showTime := image.TimePrinter(log.WAL().Style)
	printer := changeout.Printer{Format: output.ChangedColumns(showTime), Styles: f.newChangeStyles(log, pool)}
	if f.format == output.JSONL {
		printer.Format = changeout.JSON
	}
	mem := pool.NewContext("condition", memctx.Bump)
	defer mem.Delete()
	if f.where != "" {
		if printer.Where, err = changeout.NewCondition(ctx, f.where, mem, printer.Styles); err != nil {
			return err
		}
	}
	report, err := printer.Print(ctx, log, pool, standardOutput{})
	if err != nil {
		return err
	}
	var warnings []*sqlstate.Error
	if printer.Where != nil {
		if warnings, err = printer.Where.Check(); err != nil {
			return err
		}
	}
	for _, emptied := range report.Emptied {
		fmt.Fprintf(os.Stderr, "NOTICE:  %s\n", screen.Text(emptied.String()))
	}
	return reportLosses(report, warnings)
}

// standardOutput explains its errors.
type standardOutput struct{}

func (standardOutput) Write(text []byte) (int, error) {
	n, err := os.Stdout.Write(text)
	return n, output.WriteError(err)
}

func reportLosses(report *changes.Report, warnings []*sqlstate.Error) error {
	for _, loss := range report.Losses {
		warnings = append(warnings, loss.Warning)
	}
	for _, warning := range warnings {
		warn(warning)
	}
	switch {
	case report.LostRows > 0:
		fmt.Fprintf(os.Stderr, "pgsift: the changes are incomplete: %s beyond reach.\n", counted(report.LostRows, "row is", "rows are"))
	case len(warnings) > 0:
		fmt.Fprintln(os.Stderr, "pgsift: the changes may be incomplete.")
	default:
		return nil
	}
	return errLosses
}

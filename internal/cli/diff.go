package cli

import (
	"context"
	"errors"
	"os"
	"slices"

	"github.com/spf13/cobra"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/catalog"
	"github.com/pgsift/pgsift/internal/cli/output"
	"github.com/pgsift/pgsift/internal/job/diff"
	"github.com/pgsift/pgsift/internal/sql/conn"
	"github.com/pgsift/pgsift/internal/storage/moment"
	"github.com/pgsift/pgsift/internal/storage/source"
)

var diffFormats = []output.Format{output.Table, output.CSV, output.JSONL}

type diffFlags struct {
	clusterFlags
	from     moment.Moment
	withRows bool
	format   output.Format
}

func newDiffCommand() *cobra.Command {
	f := diffFlags{format: output.Table}
	cmd := &cobra.Command{
		Use:   "diff {-D DIR | --demo} [-d DB] --from MOMENT [--to MOMENT] [--rows] [--format FORMAT] [TABLE]...",
		Short: "Count or list the rows that differ between two moments",
		Long: `Count or list the rows that differ between two moments.

It prints how many rows were inserted, updated and deleted in each table that
differs, or in each TABLE. With --rows it prints those rows, by their keys.
A MOMENT is a time, an LSN, before:XID, after:XID, point:NAME or end.
If a table cannot be compared, the exit status is 3.`,
		Example: `  pgsift diff -D /backups/repo --from "yesterday 14:00" --to "yesterday 15:00"
  pgsift diff -D /backups/repo --from before:81234 --to after:81234 --rows orders`,
		RunE: func(_ *cobra.Command, args []string) error {
			tables, err := f.parseTables(args)
			if err != nil {
				return err
			}
			if !f.from.IsSet() {
				return errors.New("give the first moment with --from")
			}
			return f.withEngine(func(engine *conn.Engine) error { return f.run(engine, tables) })
		},

		DisableFlagsInUseLine: true,
	}
	f.addSourceFlags(cmd, "the database `DB` (default: the only user database, else postgres)")
	flags := cmd.Flags()
	flags.Func("from", "the first `MOMENT`", setMomentOf(&f.from))
	flags.Func("to", "the second `MOMENT` (default: the end of the WAL)", setMomentOf(&f.target))
	flags.BoolVar(&f.withRows, "rows", false, "print the rows that differ, not their counts")
	flags.Func("format", "print in `FORMAT`: table (default), csv or jsonl", setFormatOf(&f.format, diffFormats))
	refuseRepeats(flags, "from", "to", "format")
	return cmd
}

func (f *diffFlags) run(engine *conn.Engine, names []tableName) error {
	c, err := engine.Connect(f.database)
	if err != nil {
		return err
	}
	defer c.Close()
	ctx, stop := untilSignalled()
	defer stop()
	out := output.New(f.format, os.Stdout, warn)
	err = source.Guard(func() error { return f.compare(ctx, engine, c, names, out) })
	if err == nil || errors.Is(err, errLosses) {
		return err
	}
	if ctx.Err() != nil {
		err = sqlstate.Errorf(sqlstate.QueryCanceled, "the comparison was interrupted")
	}
	return errors.Join(c.Database().Codec().Error(err), out.Abandon())
}

func (f *diffFlags) compare(ctx context.Context, engine *conn.Engine, c *conn.Conn, names []tableName, out *output.Writer) error {
	cluster, err := engine.ClusterAt(f.from)
	if err != nil {
		return err
	}
	earlier, err := c.Database().In(cluster)
	if err != nil {
		return err
	}
	style, err := c.Style()
	if err != nil {
		return err
	}
	options := diff.Options{Pool: engine.Pool(), Temp: f.tempFolder(), Style: style.ForResult()}
	comparison, err := diff.New(diff.At{Database: earlier, Moment: f.from}, diff.At{Database: c.Database(), Moment: f.target}, options)
	if err != nil {
		return err
	}
	tables, err := tablesToCompare(c, comparison, names)
	if err != nil {
		return err
	}
	report := diffReport{comparison: comparison, db: c.Database(), out: out, listsEqual: len(names) > 0}
	if f.withRows {
		err = report.printRows(ctx, tables, f.format == output.Table)
	} else {
		err = report.printCounts(ctx, tables)
	}
	if err == nil && report.isIncomplete {
		return errLosses
	}
	return err
}

func tablesToCompare(c *conn.Conn, comparison *diff.Comparison, names []tableName) (tables []diff.Table, _ error) {
	if len(names) == 0 {
		return comparison.Tables()
	}
	for _, name := range names {
		table, err := comparison.Find(func(db *catalog.Database) (*catalog.Relation, error) { return findTableIn(c, db, name) })
		if err != nil {
			return nil, err
		}
		if !slices.Contains(tables, table) {
			tables = append(tables, table)
		}
	}
	return tables, nil
}

package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"runtime"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/cli/output"
	"github.com/pgsift/pgsift/internal/format/transam"
	"github.com/pgsift/pgsift/internal/job/vacuum"
	"github.com/pgsift/pgsift/internal/sql/conn"
	"github.com/pgsift/pgsift/internal/sql/guc"
	"github.com/pgsift/pgsift/internal/storage/source"
	"github.com/pgsift/pgsift/memctx"
)

// These are PostgreSQL's default and bounds for maintenance_work_mem.
const (
	defaultMaintenanceMem = 64 << 20
	minMaintenanceMem     = 64 << 10
	maxMaintenanceMem     = 2 << 40
)

const horizonNote = `The files do not show open transactions, and a base backup has no replication slots,
so the live server may be able to remove less. To see what it can, run this there
and give the result to --oldest-xmin:

` + vacuum.HorizonQuery

type vacuumFlags struct {
	clusterFlags
	json    bool
	options vacuum.Options
}

func newVacuumCommand() *cobra.Command {
	f := vacuumFlags{options: vacuum.Options{WorkMem: defaultMaintenanceMem, Workers: runtime.GOMAXPROCS(0), Warn: warn}}
	cmd := &cobra.Command{
		Use:   "vacuum {-D DIR | --demo} [-d DB] [TABLE...] [--json]",
		Short: "Report what VACUUM would find, and change nothing",
		Long: `Report what VACUUM would find, and change nothing.

It shows each table's dead tuples, the space that they take, the index entries
that lead to them, and what holds VACUUM back, worst table first. A TABLE is
named as in SQL, and includes its partitions. The default is every user table.`,
		Example: `  pgsift vacuum --demo
  pgsift vacuum -D /backups/pgdata -d shop orders --oldest-xmin 81234 --json`,
		RunE: func(_ *cobra.Command, arguments []string) error {
			tables, err := f.parseTables(arguments)
			if err != nil {
				return err
			}
			return f.withEngine(func(engine *conn.Engine) error { return f.run(engine, tables) })
		},

		DisableFlagsInUseLine: true,
	}
	f.addTo(cmd, "the database `DB` (default: the only user database, else postgres)")
	cmd.Flags().Func("oldest-xmin", "keep what `XID` and later transactions deleted (default: from slots and prepared transactions)", f.setOldestXmin)
	cmd.Flags().Func("maintenance-work-mem", "start an index pass when the dead item ids take `SIZE` (default 64MB)", f.setWorkMem)
	cmd.Flags().BoolVar(&f.json, "json", false, "print one JSON document")
	return cmd
}

// setOldestXmin also takes an xid8, whose high half counts wraparounds.
func (f *vacuumFlags) setOldestXmin(text string) error {
	xid, err := strconv.ParseUint(text, 10, 64)
	f.options.OldestXmin = uint32(xid)
	if err != nil || !transam.IsNormal(f.options.OldestXmin) {
		return errors.New("give a transaction id, which is a number from 3")
	}
	return nil
}

func (f *vacuumFlags) setWorkMem(text string) error {
	bytes, valid := guc.ParseMemory(text)
	if !valid || bytes < minMaintenanceMem || bytes > maxMaintenanceMem {
		return errors.New("give a size from 64kB to 2TB, such as 256MB")
	}
	f.options.WorkMem = bytes
	return nil
}

func (f *vacuumFlags) run(engine *conn.Engine, tables []tableName) error {
	c, err := engine.Connect(f.database)
	if err != nil {
		return err
	}
	err = source.Guard(func() (err error) {
		f.options.Tables, err = findTables(c, tables...)
		return err
	})
	if err != nil {
		return c.Database().Codec().Error(err)
	}
	mem := engine.Pool().NewContext("vacuum", memctx.Bump)
	defer mem.Delete()
	var report *vacuum.Report
	f.options.Progress = new(vacuum.Progress)
	stop := showProgress(f.options.Progress)
	err = catchInterrupts().cancelling(func(ctx context.Context) (err error) {
		report, err = vacuum.Run(ctx, mem, c.Database(), f.options)
		return err
	})
	stop()
	switch {
	case errors.Is(err, context.Canceled):
		return sqlstate.Errorf(sqlstate.QueryCanceled, "canceling the report due to user request")
	case errors.Is(err, memctx.ErrLimit):
		return sqlstate.From(err).WithHint("Lower --maintenance-work-mem.")
	case err != nil:
		return c.Database().Codec().Error(err)
	}
	if err := f.print(report); err != nil || report.Skipped == 0 {
		return err
	}
	fmt.Fprintf(os.Stderr, "pgsift: the report lacks %s, listed above.\n", counted(int64(report.Skipped), "table", "tables"))
	return errLosses
}

func (f *vacuumFlags) print(report *vacuum.Report) error {
	given := f.options.OldestXmin != 0
	if !f.json {
		lines := vacuumLines(report, given)
		if !given && len(report.Tables) > 0 {
			lines = append(append(lines, ""), strings.Split(horizonNote, "\n")...)
		}
		return output.New(output.Table, os.Stdout, warn).Say(lines...)
	}
	if !given {
		fmt.Fprintln(os.Stderr, "NOTICE: ", horizonNote)
	}
	return printJSON(report)
}

package cli

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/cli/output"
	"github.com/pgsift/pgsift/internal/format/transam"
	"github.com/pgsift/pgsift/internal/format/walrecord"
	"github.com/pgsift/pgsift/internal/job/history"
	"github.com/pgsift/pgsift/internal/storage/image"
	"github.com/pgsift/pgsift/internal/storage/moment"
	"github.com/pgsift/pgsift/internal/value/datetime"
	"github.com/pgsift/pgsift/memctx"
)

type historyFlags struct {
	clusterFlags
	json         bool
	since, until moment.Moment
	tables       []string
	filter       history.Filter
}

// historyPrinter writes a history as it is read.
type historyPrinter interface {
	begin(*history.Range, []history.RestorePoint) error
	add(*history.Transaction) error
	end() error
}

func newHistoryCommand() *cobra.Command {
	var f historyFlags
	cmd := &cobra.Command{
		Use:   "history {-D DIR | --demo} [--wal-archive DIR]... [--table NAME]... [--xid XID]... [--since MOMENT] [--until MOMENT] [--min-rows N] [--json]",
		Short: "List the transactions in the WAL, to find the moment to go back to",
		Long: `List the transactions in the WAL, to find the moment to go back to.

It shows each committed transaction's time and xid, the rows that it inserted,
updated and deleted in each table, the tables that it dropped or truncated, and
its other changes to the schema. Restore points are listed among them.
Give an xid to "pgsift query --before-xid" to read the data from just before it.
If the WAL lacks some of what is asked for, the exit status is 3.`,
		Example: `  pgsift history -D /backups/sunday --wal-archive /backups/wal --table orders --min-rows 1000
  pgsift history -D /backups/sunday --wal-archive /backups/wal --since "2 hours ago" --json`,
		Args: noArguments("give the data directory with -D, and a table with --table"),
		RunE: func(*cobra.Command, []string) error {
			if err := f.readTables(); err != nil {
				return err
			}
			return f.withWAL(f.run)
		},

		DisableFlagsInUseLine: true,
	}
	f.addSourceFlags(cmd, "only the database `DB` (default: all)")
	flags := cmd.Flags()
	flags.StringArrayVar(&f.tables, "table", nil, "only the table `NAME` or SCHEMA.NAME, with its partitions (repeatable)")
	flags.Func("xid", "only the transaction `XID`, or the one that has that savepoint (repeatable, or a list with commas)", addXIDsTo(&f.filter.XIDs))
	flags.Func("since", "only commits from `MOMENT` on: a time, an LSN, before:XID, after:XID or point:NAME", setMomentOf(&f.since))
	flags.Func("until", "only commits up to `MOMENT`", setMomentOf(&f.until))
	flags.Func("min-rows", "only transactions that change at least `N` rows, or drop, truncate or rewrite", f.setMinRows)
	flags.BoolVar(&f.json, "json", false, "print one JSON document")
	refuseRepeats(flags, "since", "until", "min-rows")
	return cmd
}

func (f *historyFlags) readTables() error {
	tables, err := f.parseTables(f.tables)
	for _, table := range tables {
		if table.name == "" {
			return errors.New("give --table a NAME or SCHEMA.NAME")
		}
		f.filter.Tables = append(f.filter.Tables, history.Name{Schema: table.schema, Table: table.name})
	}
	return err
}

func (f *historyFlags) setMinRows(text string) (err error) {
	digits := strings.NewReplacer(",", "", "_", "", " ", "").Replace(text)
	if f.filter.MinRows, err = strconv.ParseInt(digits, 10, 64); err != nil || f.filter.MinRows < 0 {
		return errors.New("give a number of rows, such as 1000")
	}
	return nil
}

// boundOf returns a moment as a time or else as a position. Both are zero if it bounds nothing.
func boundOf(w *image.WAL, at moment.Moment) (t time.Time, position walrecord.LSN, err error) {
	if at.Time != "" {
		t, err = image.ParseTime(at.Time, &w.Style)
	} else if at.IsSet() {
		position, err = w.Position(at)
	}
	return t, position, err
}

// completeFilter reads the moments, which needs the cluster's settings and its WAL.
func (f *historyFlags) completeFilter(w *image.WAL) (err error) {
	filter := &f.filter
	filter.Database = f.database
	if filter.Since, filter.From, err = boundOf(w, f.since); err != nil {
		return err
	}
	if filter.Until, filter.To, err = boundOf(w, f.until); err != nil {
		return err
	}
	// A commit's own LSN, as the list shows it, includes that commit.
	filter.From = cmp.Or(f.since.LSN, filter.From)
	if !filter.Until.IsZero() && filter.Since.After(filter.Until) || filter.To != 0 && min(filter.From, w.Index.To) > filter.To {
		return sqlstate.Errorf(sqlstate.InvalidParameterValue, "--since is later than --until").WithHint("Swap them.")
	}
	return nil
}

// start returns a moment that the backup to read from must precede.
func (f *historyFlags) start() moment.Moment {
	if f.since.IsSet() || len(f.filter.XIDs) == 0 {
		return f.since
	}
	return moment.Moment{BeforeXID: slices.MinFunc(f.filter.XIDs, transam.Compare)}
}

func (f *historyFlags) run(place *image.Place) error {
	w, err := place.WALBetween(f.start(), f.until)
	if err != nil {
		return err
	}
	if err := f.completeFilter(w); err != nil {
		return err
	}
	h, err := history.Open(w.Past, f.newPool())
	if err != nil {
		return err
	}
	return errors.Join(f.list(h, w.Style), h.Close())
}

func (f *historyFlags) list(h *history.History, style datetime.Style) error {
	if err := h.Check(f.filter); err != nil {
		return err
	}
	out := bufio.NewWriter(os.Stdout)
	text := &historyText{out: out, showTime: image.TimePrinter(style), source: &f.clusterFlags}
	if width, _, err := term.GetSize(int(os.Stdout.Fd())); err == nil {
		text.chart = newRowChart(width)
	}
	var printer historyPrinter = text
	if f.json {
		printer = &historyJSON{out: out}
	}
	if err := printer.begin(&h.Range, h.RestorePoints(f.filter)); err != nil {
		return output.WriteError(err)
	}
	shortfalls, err := h.Each(f.filter, func(t *history.Transaction) error { return output.WriteError(printer.add(t)) })
	if err != nil {
		return err
	}
	if err := errors.Join(printer.end(), out.Flush()); err != nil || len(shortfalls) == 0 {
		return output.WriteError(err)
	}
	for _, shortfall := range shortfalls {
		warn(shortfall)
	}
	fmt.Fprintln(os.Stderr, "pgsift: the history is incomplete.")
	return errLosses
}

// newPool leaves a part of the limit to the segments that are being read, which no pool counts.
func (f *clusterFlags) newPool() *memctx.Pool {
	const segmentsBytes = 128 << 20
	pool := memctx.NewPool()
	limit := cmp.Or(f.memoryLimit, pool.Stats().Limit())
	pool.SetLimit(limit - min(limit/4, segmentsBytes))
	pool.SteerCollector()
	return pool
}

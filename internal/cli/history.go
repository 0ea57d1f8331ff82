package cli

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"os"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/cli/output"
	"github.com/pgsift/pgsift/internal/history"
	"github.com/pgsift/pgsift/internal/storage/image"
	"github.com/pgsift/pgsift/internal/storage/moment"
	"github.com/pgsift/pgsift/internal/value/datetime"
	"github.com/pgsift/pgsift/memctx"
)

type historyFlags struct {
	clusterFlags
	json         bool
	since, until string
	tables       []string
	filter       history.Filter
}

// historyPrinter writes a history as it is read.
type historyPrinter interface {
	begin(*history.Range) error
	add(*history.Transaction) error
	end() error
}

func newHistoryCommand() *cobra.Command {
	var f historyFlags
	cmd := &cobra.Command{
		Use:   "history -D DIR [--wal-archive DIR]... [--table NAME]... [--since TIME] [--until TIME] [--min-rows N] [--json]",
		Short: "List the transactions in the WAL, to find the moment to go back to",
		Long: `List the transactions in the WAL, to find the moment to go back to.

It shows each committed transaction's time and xid, the rows that it inserted,
updated and deleted in each table, and the tables that it dropped or truncated.
Give an xid to "pgsift query --before-xid" to read the data from just before it.
If the WAL lacks some of what is asked for, the exit status is 3.`,
		Example: `  pgsift history -D /backups/sunday --wal-archive /backups/wal --table orders --min-rows 1000
  pgsift history -D /backups/sunday --wal-archive /backups/wal --since "2 hours ago" --json`,
		Args: noArguments("give the data directory with -D, and a table with --table"),
		RunE: func(*cobra.Command, []string) error {
			if f.demo {
				return errDemoHasNoWAL
			}
			if err := f.readTables(); err != nil {
				return err
			}
			place, err := image.OpenPlace(f.directory, f.options())
			if err != nil {
				return reported(err)
			}
			return reported(errors.Join(f.run(place), place.Close()))
		},

		DisableFlagsInUseLine: true,
	}
	f.addSourceFlags(cmd, "only the database `DB` (default: all)")
	flags := cmd.Flags()
	flags.StringArrayVar(&f.tables, "table", nil, "only the table `NAME` or SCHEMA.NAME, with its partitions (repeatable)")
	flags.Func("since", "only commits from `TIME` on (without a zone: in the cluster's TimeZone)", setNotEmpty(&f.since))
	flags.Func("until", "only commits up to `TIME`", setNotEmpty(&f.until))
	flags.Func("min-rows", "only transactions that change at least `N` rows, or drop, truncate or rewrite", f.setMinRows)
	flags.BoolVar(&f.json, "json", false, "print one JSON document")
	refuseRepeats(flags, "since", "until", "min-rows")
	flags.Lookup("demo").Hidden = true
	return cmd
}

// setNotEmpty refuses an empty value, as from an unset shell variable.
func setNotEmpty(value *string) func(string) error {
	return func(text string) error {
		if *value = strings.TrimSpace(text); *value == "" {
			return errors.New("the value is empty")
		}
		return nil
	}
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

// completeFilter reads the times, which needs the cluster's settings.
func (f *historyFlags) completeFilter(style *datetime.Style) (err error) {
	f.filter.Database = f.database
	for moment, text := range map[*time.Time]string{&f.filter.Since: f.since, &f.filter.Until: f.until} {
		if text == "" {
			continue
		}
		if *moment, err = image.ParseTime(text, style); err != nil {
			return err
		}
	}
	if f.since != "" && f.until != "" && f.filter.Since.After(f.filter.Until) {
		return sqlstate.Errorf(sqlstate.InvalidParameterValue, "--since is later than --until").WithHint("Swap them.")
	}
	return nil
}

func (f *historyFlags) run(place *image.Place) error {
	log, err := place.Log(moment.Moment{Time: f.since})
	if err != nil {
		return err
	}
	style, err := f.options().Style(log.Files())
	if err != nil {
		return err
	}
	if err := f.completeFilter(&style); err != nil {
		return err
	}
	const task = "reading the WAL"
	progress := f.options().Progress
	h, err := history.Open(log, f.newPool(), func(bytes int64) { progress(task, bytes, 0) })
	progress(task, 0, 0)
	if err != nil {
		return err
	}
	if err := h.Check(f.filter); err != nil {
		return err
	}
	out := bufio.NewWriter(os.Stdout)
	var printer historyPrinter = &historyText{out: out, showTime: image.TimePrinter(style), source: &f.clusterFlags}
	if f.json {
		printer = &historyJSON{out: out}
	}
	if err := printer.begin(&h.Range); err != nil {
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
func (f *historyFlags) newPool() *memctx.Pool {
	const segmentsBytes = 128 << 20
	pool := memctx.NewPool()
	limit := cmp.Or(f.memoryLimit, pool.Stats().Limit())
	pool.SetLimit(limit - min(limit/4, segmentsBytes))
	pool.SteerCollector()
	return pool
}

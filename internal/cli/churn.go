package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/signal"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/cli/output"
	"github.com/pgsift/pgsift/internal/cli/screen"
	"github.com/pgsift/pgsift/internal/cli/script"
	"github.com/pgsift/pgsift/internal/job/churn"
	"github.com/pgsift/pgsift/internal/storage/image"
)

const (
	defaultMaxRetain = 64 << 20
	maxMaxRetain     = 16 << 30
	minChurnDuration = 10 * time.Millisecond
	maxChurnDuration = time.Hour
	maxSweepRounds   = 100
)

type churnFlags struct {
	options             churn.SweepOptions
	inputs              []input
	simple, sweep, json bool
}

func newChurnCommand() *cobra.Command {
	var f churnFlags
	f.options.MaxRetain, f.options.Warn = defaultMaxRetain, warn
	f.options.Progress = func(message string) { fmt.Fprintln(os.Stderr, screen.Text(message)) }
	cmd := &cobra.Command{
		Use:   "churn {-c SQL | -f FILE}... [--json] {CONNINFO | --sweep -D DIR}",
		Short: "Find and cure malloc's page-fault churn in a live PostgreSQL",
		Long: `Find and cure malloc's page-fault churn in a live PostgreSQL.

Run it on the database's host, as the server's user. It repeats a query, read-only,
counts the backend's page faults, and recommends a glibc setting if one would help.
It changes nothing on the server. CONNINFO is as for psql, and so are the PG variables.

With --sweep it compares settings instead, on a scratch copy of a stopped cluster.`,
		Example: `  sudo -u postgres pgsift churn -c "SELECT count(*) FROM orders WHERE status = 3" dbname=shop
  pgsift churn --sweep -D /backups/pgdata -d shop -f pgbench-script.sql`,
		PreRunE: func(cmd *cobra.Command, args []string) error { return f.settle(cmd.Flags(), args) },
		RunE:    func(_ *cobra.Command, args []string) error { return reported(f.run(strings.Join(args, ""))) },

		DisableFlagsInUseLine: true,
	}
	addInput := func(isFile bool) func(string) error {
		return func(text string) error {
			f.inputs = append(f.inputs, input{text, isFile})
			return nil
		}
	}
	flags := cmd.Flags()
	flags.SortFlags = false
	flags.FuncP("command", "c", "repeat `SQL` (repeatable)", addInput(false))
	flags.FuncP("file", "f", "repeat the SQL or pgbench script `FILE`; - is standard input (repeatable)", addInput(true))
	flags.FuncP("protocol", "M", "send queries by `PROTOCOL`: prepared (default) or simple", f.setProtocol)
	flags.FuncP("duration", "T", "time queries for `TIME`, such as 10s (default 3s, and 1s in a sweep)", f.setDuration)
	flags.Func("max-retain", "let an idle backend keep at most `SIZE` of free memory (default 64MB)", f.setMaxRetain)
	flags.BoolVar(&f.json, "json", false, "print one JSON document")
	flags.BoolVar(&f.sweep, "sweep", false, "compare settings on a copy of a stopped cluster; the flags below are for this")
	flags.StringVarP(&f.options.Source, "pgdata", "D", "", "the data directory `DIR` (default: $PGDATA)")
	flags.StringVarP(&f.options.Database, "dbname", "d", "", "the database `DB` (default: the only user database, else postgres)")
	flags.IntVar(&f.options.Rounds, "rounds", 3, "measure each setting `N` times")
	flags.StringVar(&f.options.BinDir, "bin-dir", "", "take postgres from `DIR` (default: $PATH, then the usual places)")
	flags.StringVar(&f.options.TempDir, "temp-dir", "", "make the copy in `DIR` (default: $TMPDIR, else /tmp)")
	return cmd
}

func (f *churnFlags) setProtocol(name string) error {
	f.simple = name == "simple"
	if !f.simple && name != "prepared" {
		return errors.New("choose prepared or simple")
	}
	return nil
}

// setDuration takes a bare number for seconds, as pgbench does.
func (f *churnFlags) setDuration(text string) error {
	duration, err := time.ParseDuration(text)
	if err != nil {
		duration, err = time.ParseDuration(text + "s")
	}
	f.options.Duration = duration
	if err != nil || duration < minChurnDuration || duration > maxChurnDuration {
		return errors.New("give a time from 10ms to 1h, such as 10s")
	}
	return nil
}

func (f *churnFlags) setMaxRetain(text string) error {
	text = strings.ToUpper(text)
	digits := strings.TrimRight(text, "KMGB ")
	unit := map[string]int64{"B": 1, "KB": 1 << 10, "MB": 1 << 20, "GB": 1 << 30}[strings.TrimSpace(text[len(digits):])]
	count, err := strconv.ParseInt(digits, 10, 64)
	if err != nil || unit == 0 || count < 0 || count > maxMaxRetain/unit || count*unit < churn.MinRetain {
		return errors.New("give a size from 1MB to 16GB with its unit, such as 16MB")
	}
	f.options.MaxRetain = count * unit
	return nil
}

// settle never quotes an argument, which may hold a password.
func (f *churnFlags) settle(flags *pflag.FlagSet, args []string) error {
	switch {
	case len(args) > 1:
		return errors.New("too many arguments: put the connection string, and the SQL after -c, in quotes")
	case len(f.inputs) == 0:
		return errors.New("no query: give -c SQL or -f FILE")
	case !f.sweep && slices.ContainsFunc([]string{"pgdata", "dbname", "rounds", "bin-dir", "temp-dir"}, flags.Changed):
		return errors.New("-D, -d, --rounds, --bin-dir and --temp-dir need --sweep; name a live server's database in the connection string")
	case !f.sweep:
		f.options.Duration = cmp.Or(f.options.Duration, 3*time.Second)
		return nil
	case len(args) > 0:
		return errors.New("--sweep starts its own server, so it takes -D DIR and no connection string")
	case strings.Contains(f.options.Database, "=") || strings.Contains(f.options.Database, "://"):
		return errors.New("give -d the name of a database, not a connection string")
	case f.options.Rounds < 1 || f.options.Rounds > maxSweepRounds:
		return fmt.Errorf("give --rounds a number from 1 to %d", maxSweepRounds)
	case !flags.Changed("pgdata"):
		f.options.Source = os.Getenv("PGDATA")
	}
	if f.options.Source == "" {
		return errors.New("no data directory: give -D DIR, or set PGDATA")
	}
	f.options.Duration = cmp.Or(f.options.Duration, time.Second)
	return nil
}

func (f *churnFlags) run(conninfo string) error {
	f.options.Workload = churn.NewWorkload(f.simple)
	for _, in := range f.inputs {
		if err := in.addTo(f.options.Workload); err != nil {
			return err
		}
	}
	if err := f.options.Workload.Check(); err != nil {
		return err
	}
	// Whatever would end the program must first stop the query and remove the copy.
	signals := slices.DeleteFunc([]os.Signal{os.Interrupt, syscall.SIGHUP}, signal.Ignored)
	ctx, stop := signal.NotifyContext(context.Background(), append(signals, syscall.SIGTERM, syscall.SIGQUIT)...)
	defer stop()
	signal.Ignore(syscall.SIGPIPE)
	err := f.measure(ctx, conninfo)
	if err != nil && ctx.Err() != nil {
		return sqlstate.Errorf(sqlstate.QueryCanceled, "canceling the measurement due to user request")
	}
	return err
}

func (f *churnFlags) measure(ctx context.Context, conninfo string) error {
	if !f.sweep {
		report, err := churn.Measure(ctx, conninfo, f.options.Options)
		if err != nil {
			return err
		}
		return printChurn(f.json, report, churnLines)
	}
	if err := image.TempFolder("", image.Options{}).Veto(cmp.Or(f.options.TempDir, os.TempDir())); err != nil {
		return err
	}
	report, err := churn.Sweep(ctx, f.options)
	if err != nil {
		return err
	}
	return printChurn(f.json, report, sweepLines)
}

func printChurn[Report churn.Report | churn.SweepReport](asJSON bool, report *Report, lines func(*Report) []string) error {
	if !asJSON {
		return output.New(output.Table, os.Stdout, warn).Say(lines(report)...)
	}
	return printJSON(report)
}

func (in input) addTo(w *churn.Workload) error {
	switch {
	case !in.isFile:
		return addScript(w, "", strings.NewReader(in.text))
	case in.text == stdinPath:
		return addScript(w, "<stdin>", os.Stdin)
	}
	file, err := os.Open(in.text)
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		return sqlstate.Errorf(sqlstate.UndefinedFile, "could not open the script %q: %v", in.text, pathErr.Err).
			WithHint("Give -f the path of a readable file, or give the SQL itself to -c.")
	}
	return errors.Join(addScript(w, in.text, file), file.Close())
}

func addScript(w *churn.Workload, name string, text io.Reader) error {
	for item, err := range script.Read(text, true) {
		if err == nil && item.Command != "" {
			err = w.AddCommand(item.Command, item.Args)
		} else if err == nil {
			err = w.AddSQL(item.SQL)
		}
		if err != nil && name != "" {
			fmt.Fprintf(os.Stderr, "%s:%d: ", screen.Text(name), item.Line)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

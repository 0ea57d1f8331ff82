package cli

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/pgsift/pgsift/internal/base/spelling"
)

var connectionFlags = []string{"U", "username", "host", "p", "port", "W"}

// habits are the flags that people bring from PostgreSQL's programs and settings.
// The advice is for the commands that have the flag named in needs, and the first that fits is given.
var habits = []struct {
	typed         []string
	needs, advice string
}{
	{[]string{"host", "p", "port"}, "listen", "give --listen HOST:PORT"},
	{connectionFlags, "sweep", "give the server as a connection string, such as \"host=localhost port=5432 user=postgres\""},
	{connectionFlags, "pgdata", "pgsift reads files, and logs in to no server: give the data directory with -D"},
	{[]string{"t", "table"}, "schema", "name the tables as arguments, with no flag"},
	{[]string{"t"}, "table", "give --table NAME"},
	{[]string{"A", "t", "no-align", "tuples-only"}, "command", "for bare rows, give --format copy"},
	{[]string{"csv"}, "format", "give --format csv"},
	{[]string{"json"}, "format", "give --format jsonl"},
	{[]string{"format"}, "json", "give --json"},
	{[]string{"database", "db"}, "dbname", "give -d DB"},
	{[]string{"T"}, "tablespace-mapping", "give --tablespace-mapping OLD=NEW"},
	{[]string{"recovery-target-time", "target-time", "at", "as-of"}, "until", "give --until MOMENT"},
	{[]string{"recovery-target-lsn", "target-lsn"}, "until-lsn", "give --until-lsn LSN"},
	{[]string{"recovery-target-xid", "target-xid", "xid"}, "before-xid", "give --before-xid XID"},
}

// explainFlag adds to the error about an unknown flag what was probably meant.
func explainFlag(cmd *cobra.Command, err error) error {
	unknown, ok := errors.AsType[*pflag.NotExistError](err)
	if !ok {
		return err
	}
	typed := strings.ReplaceAll(unknown.GetSpecifiedName(), "_", "-")
	for _, habit := range habits {
		if slices.Contains(habit.typed, typed) && cmd.Flags().Lookup(habit.needs) != nil {
			return fmt.Errorf("%w; %s", err, habit.advice)
		}
	}
	if near := nearestFlag(cmd, typed); near != "" {
		return fmt.Errorf("%w; did you mean --%s?", err, near)
	}
	if !cmd.HasParent() {
		return fmt.Errorf("%w; give a command first, such as query or ls", err)
	}
	return err
}

// nearestFlag also takes one word of a flag's name for it, as in --wal.
func nearestFlag(cmd *cobra.Command, typed string) string {
	var names []string
	cmd.Flags().VisitAll(func(f *pflag.Flag) { names = append(names, f.Name) })
	for _, name := range names {
		if slices.Contains(strings.Split(name, "-"), typed) {
			return name
		}
	}
	return spelling.Nearest(typed, slices.Values(names))
}

// checkDashes refuses a long flag that has one dash. The parser would take
// -force for the script "orce", and -output for the file "utput".
func checkDashes(cmd *cobra.Command, args []string) error {
	cmd.InitDefaultHelpFlag()
	for _, arg := range args {
		if arg == "--" {
			break
		}
		name, _, _ := strings.Cut(arg, "=")
		if name, dashed := strings.CutPrefix(name, "-"); dashed && cmd.Flags().Lookup(name) != nil {
			return fmt.Errorf("-%s needs two dashes: --%[1]s", name)
		}
	}
	return nil
}

// singleValue is a flag's value that can be set only once.
type singleValue struct {
	pflag.Value
	flag *pflag.Flag
}

func (v singleValue) Set(text string) error {
	if v.flag.Changed {
		return errors.New("the flag is given twice, and takes one value")
	}
	return v.Value.Set(text)
}

// refuseRepeats is for flags that choose what is read. Were the last one to win,
// "-D full -D incremental" or "-d a -d b" would pass for an answer about both.
func refuseRepeats(flags *pflag.FlagSet, names ...string) {
	for _, name := range names {
		flag := flags.Lookup(name)
		flag.Value = singleValue{flag.Value, flag}
	}
}

func noArguments(advice string) cobra.PositionalArgs {
	return func(_ *cobra.Command, args []string) error {
		if len(args) > 0 {
			return fmt.Errorf("unexpected argument %q: %s", args[0], advice)
		}
		return nil
	}
}

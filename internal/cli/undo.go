package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/changes"
	"github.com/pgsift/pgsift/internal/cli/screen"
	"github.com/pgsift/pgsift/internal/job/export/outfile"
	"github.com/pgsift/pgsift/internal/job/undo"
	"github.com/pgsift/pgsift/internal/sql/changeout"
	"github.com/pgsift/pgsift/internal/storage/image"
	"github.com/pgsift/pgsift/memctx"
)

// maxListedCommits is how many transactions the summary gives a line each.
const maxListedCommits = 10

type undoFlags struct {
	changesFlags
	destination           destinationFlags
	policy                undo.Policy
	fireTriggers, partial bool
}

func newUndoCommand() *cobra.Command {
	f := undoFlags{policy: undo.Fail}
	cmd := &cobra.Command{
		Use:   "undo {-D DIR | --demo} XID... [--table NAME]... [--where CONDITION] [--on-conflict POLICY] [-o FILE]",
		Short: "Write a psql script that takes back transactions, and keeps what came after",
		Long: `Write a psql script that takes back transactions, and keeps what came after.

The script is one transaction. It restores the rows and columns that they changed, with
their cascades and their triggers' effects, and undoes TRUNCATE, DROP TABLE, DROP COLUMN
and ALTER TYPE. pgsift connects to nothing: read the script, then give it to psql.

A row that was changed again since is a conflict, which the script finds when it runs:
  fail       list the conflicts and change nothing
  skip       keep the later writes, and undo the rest
  overwrite  give up the later writes`,
		Example: `  pgsift undo -D /backups/repo 81234 | psql -d shop
  pgsift undo -D /var/lib/postgresql/data 81234 81240 --on-conflict skip -o undo.sql
  pgsift undo -D /backups/repo 81234 --table orders --where "customer_id = 7"`,
		RunE: func(_ *cobra.Command, xids []string) error { return f.start(xids) },

		DisableFlagsInUseLine: true,
	}
	f.addSourceFlags(cmd, "only the database `DB` (default: the one that the transactions changed)")
	flags := cmd.Flags()
	flags.StringArrayVar(&f.tables, "table", nil, "only the table `NAME` or SCHEMA.NAME, with its partitions (repeatable)")
	flags.Func("where", "only the rows that passed `CONDITION` before or after a change", setNotEmpty(&f.where))
	flags.Func("on-conflict", "for a row that was changed again, follow `POLICY`: fail (default), skip or overwrite", f.setPolicy)
	flags.BoolVar(&f.fireTriggers, "fire-triggers", false, "leave triggers on, for a role that may not set session_replication_role")
	flags.BoolVar(&f.partial, "partial", false, "write the script even if it must leave something out")
	f.destination.addFileFlags(cmd, "write the script to `FILE` (default: standard output)")
	refuseRepeats(flags, "where", "on-conflict")
	return cmd
}

func (f *undoFlags) setPolicy(text string) error {
	f.policy = undo.Policy(strings.ToLower(strings.TrimSpace(text)))
	if !slices.Contains(undo.Policies, f.policy) {
		return errors.New("choose fail, skip or overwrite")
	}
	return nil
}

func (f *undoFlags) start(arguments []string) error {
	// The output of another command may come as one argument.
	for list := range strings.FieldsSeq(strings.Join(arguments, " ")) {
		if err := addXIDsTo(&f.filter.XIDs)(strings.TrimSuffix(list, ",")); err != nil {
			return err
		}
	}
	if len(f.filter.XIDs) == 0 {
		return errors.New(`give the number of the transaction to undo, which "pgsift history" shows`)
	}
	if err := f.completeFilter(); err != nil {
		return err
	}
	var file *outfile.File
	if f.destination.path != "" && f.destination.path != stdinPath {
		var err error
		if file, err = f.destination.createFile(&f.clusterFlags); err != nil {
			return reported(err)
		}
		defer file.Discard()
	}
	return f.withWAL(func(place *image.Place) error { return f.run(place, file) })
}

// run takes a nil file for standard output.
func (f *undoFlags) run(place *image.Place, file *outfile.File) (err error) {
	ctx := context.Background()
	options := undo.Options{Filter: f.filter, OnConflict: f.policy, FireTriggers: f.fireTriggers, Pool: f.newPool(), Temp: f.tempFolder()}
	log, err := changes.Open(place, f.filter, changes.Options{Context: ctx, Pool: options.Pool, Temp: options.Temp})
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, log.Close()) }()
	var condition *changeout.Condition
	if f.where != "" {
		mem := options.Pool.NewContext("condition", memctx.Bump)
		defer mem.Delete()
		if condition, err = changeout.NewCondition(ctx, f.where, mem, f.newChangeStyles(log, options.Pool)); err != nil {
			return err
		}
		options.Where = condition.Filter
	}
	script, err := undo.Plan(ctx, log, options)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, script.Close()) }()
	if condition != nil {
		untested, err := condition.Check()
		if err != nil {
			return err
		}
		script.Summary.Losses = append(script.Summary.Losses, untested...)
	}
	if err := f.checkWhole(&script.Summary); err != nil {
		return err
	}
	// The summary comes first, since psql may have its own say before the script's end.
	printUndoSummary(&script.Summary, log)
	if file == nil {
		err = script.Write(standardOutput{})
	} else if err = script.Write(file); err == nil {
		err = file.Commit()
	}
	if err == nil && !script.Summary.IsWhole() {
		fmt.Fprintln(os.Stderr, "pgsift: the undo is incomplete.")
		return errLosses
	}
	return err
}

// checkWhole names what the script lacks, and refuses it without --partial.
func (f *undoFlags) checkWhole(summary *undo.Summary) error {
	for _, loss := range summary.Losses {
		warn(loss)
	}
	if len(summary.LeftOut) > 0 {
		fmt.Fprintln(os.Stderr, "pgsift cannot undo:")
	}
	for _, what := range summary.LeftOut {
		fmt.Fprintln(os.Stderr, " ", screen.Text(what))
	}
	if summary.IsWhole() || f.partial {
		return nil
	}
	return sqlstate.Errorf(sqlstate.FeatureNotSupported, "not all of it can be undone, so no script was written").
		WithHint("Give --partial to leave that out, or choose tables with --table.")
}

func printUndoSummary(summary *undo.Summary, log *changes.Log) {
	showTime := image.TimePrinter(log.WAL().Style)
	if len(summary.Commits) > maxListedCommits {
		fmt.Fprintf(os.Stderr, "%d transactions, committed from %s to %s\n", len(summary.Commits),
			showTime(summary.Commits[0].Time), showTime(summary.Commits[len(summary.Commits)-1].Time))
	} else {
		for _, commit := range summary.Commits {
			fmt.Fprintf(os.Stderr, "Transaction %d, committed at %s\n", commit.XID, showTime(commit.Time))
		}
	}
	if summary.IsEmpty() {
		fmt.Fprintln(os.Stderr, "There is nothing to undo.")
		return
	}
	fmt.Fprintf(os.Stderr, "In database %s, the script will:\n", screen.Text(summary.Database))
	for _, what := range summary.Schema {
		fmt.Fprintln(os.Stderr, " ", screen.Text(what))
	}
	table := tabwriter.NewWriter(os.Stderr, 0, 0, 2, ' ', 0)
	for _, tally := range summary.Tables {
		for _, step := range []struct {
			verb, preposition string
			rows              int64
		}{{"insert", "into", tally.Inserts}, {"update", "in", tally.Updates}, {"delete", "from", tally.Deletes}} {
			if step.rows > 0 {
				fmt.Fprintf(table, "  %s %s\t%s %s\n", step.verb, counted(step.rows, "row", "rows"), step.preposition, screen.Text(tally.Table))
			}
		}
	}
	_ = table.Flush() // As for any message to a terminal.
	for _, note := range summary.Notes {
		warn(sqlstate.Errorf(sqlstate.Warning, "%s", note))
	}
}

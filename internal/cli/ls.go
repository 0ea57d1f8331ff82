package cli

import (
	"cmp"
	"fmt"
	"os"
	"slices"

	"github.com/spf13/cobra"

	"github.com/pgsift/pgsift/internal/catalog"
	"github.com/pgsift/pgsift/internal/cli/output"
	"github.com/pgsift/pgsift/internal/sql/conn"
)

type lsFlags struct {
	clusterFlags
	json bool
}

func newLsCommand() *cobra.Command {
	var f lsFlags
	cmd := &cobra.Command{
		Use:   "ls {-D DIR | --demo} [-d DB] [--json]",
		Short: "List the databases, tables and indexes of a data directory or backup",
		Long: `List the databases, tables and indexes of a data directory or backup.

A table's size includes its TOAST table but not its indexes. Its rows are as
estimated by the last VACUUM or ANALYZE. If a part cannot be read, the rest is
still listed, and the exit status is 1.`,
		Example: `  pgsift ls --demo
  pgsift ls -D /backups/pgdata -d shop --json`,
		Args: noArguments("give the data directory with -D, and a database with -d"),
		RunE: func(*cobra.Command, []string) error { return f.withEngine(f.run) },

		DisableFlagsInUseLine: true,
	}
	f.addTo(cmd, "list only the database `DB` (default: all but the empty templates)")
	cmd.Flags().BoolVar(&f.json, "json", false, "print one JSON document")
	return cmd
}

func (f *lsFlags) run(engine *conn.Engine) error {
	cluster := engine.Cluster()
	databases := slices.DeleteFunc(slices.Clone(cluster.Databases()), (*catalog.Database).IsPlainTemplate)
	if f.database != "" {
		chosen, err := cluster.Database(f.database)
		if err != nil {
			return err
		}
		databases = []*catalog.Database{chosen}
	}

	control := cluster.Source.Control()
	report := clusterReport{Version: control.Release.Major, State: control.State.String(), Checksums: control.Checksums, Databases: []databaseReport{}}
	v := inventory{cluster: cluster}
	for _, d := range databases {
		report.Databases = append(report.Databases, v.database(d, everyRelation))
	}
	if err := cluster.Source.CheckUnchanged(); err != nil {
		return err
	}
	if f.json {
		return cmp.Or(printJSON(&report), v.err)
	}
	return cmp.Or(report.print(output.New(output.Table, os.Stdout, warn), cluster.Source.Replayed()), v.err)
}

func (r clusterReport) print(out *output.Writer, replayed bool) error {
	state := r.State
	if replayed {
		// A backup says "in production", which would read as if it were running.
		state = fmt.Sprintf("recovered from the state %q", state)
	}
	if err := out.Say(fmt.Sprintf("PostgreSQL %d, %s, checksums %s", r.Version, state, onOff(r.Checksums)), ""); err != nil {
		return err
	}
	for _, d := range r.Databases {
		title := fmt.Sprintf("Database %s (%s, collation %s)", d.Name, d.Encoding, d.Collation)
		var err error
		switch {
		case d.Error != "":
			err = out.Say(title+" is unreadable.", "")
		case len(d.Tables) == 0:
			err = out.Say(title+" has no tables.", "")
		default:
			err = cmp.Or(out.Say(title), listTables(out, d.Tables, true), explainAbsences(out, d.Tables))
		}
		if err != nil {
			return err
		}
	}
	return nil
}

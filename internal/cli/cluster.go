package cli

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/pgsift/pgsift/internal/demo"
	"github.com/pgsift/pgsift/internal/sql/conn"
	"github.com/pgsift/pgsift/internal/storage/datadir"
	"github.com/pgsift/pgsift/internal/storage/source"
)

// clusterFlags say which cluster and database a command reads.
type clusterFlags struct {
	directory   string
	demo        bool
	database    string
	tablespaces map[string]string
}

func (f *clusterFlags) addTo(cmd *cobra.Command, databaseHelp string) {
	f.tablespaces = map[string]string{}
	flags := cmd.Flags()
	flags.SortFlags = false
	flags.StringVarP(&f.directory, "pgdata", "D", "", "the data directory `DIR` (default: $PGDATA)")
	flags.BoolVar(&f.demo, "demo", false, "read the small built-in cluster instead")
	flags.StringVarP(&f.database, "dbname", "d", "", databaseHelp)
	flags.Func("tablespace-mapping", "read the tablespace whose link says OLD from NEW (`OLD=NEW`; repeatable)", f.addMapping)
	cmd.PreRunE = func(*cobra.Command, []string) error { return f.settle(flags.Changed("pgdata")) }
}

func (f *clusterFlags) addMapping(mapping string) error {
	old, location, _ := strings.Cut(mapping, "=")
	if old == "" || location == "" {
		return errors.New("give two directories, as OLD=NEW")
	}
	if _, taken := f.tablespaces[old]; taken {
		return fmt.Errorf("%q is mapped twice", old)
	}
	f.tablespaces[old] = location
	return nil
}

// settle leaves exactly one of directory and demo set. An empty -D, as from an
// unset shell variable, must not fall back on another cluster.
func (f *clusterFlags) settle(directoryGiven bool) error {
	switch {
	case f.demo && (directoryGiven || len(f.tablespaces) > 0):
		return errors.New("--demo cannot be combined with -D or --tablespace-mapping")
	case f.demo:
		return nil
	case directoryGiven && f.directory == "":
		return errors.New("the directory after -D is empty")
	}
	if f.directory = cmp.Or(f.directory, os.Getenv("PGDATA")); f.directory == "" {
		return errors.New("no data directory: give -D DIR, set PGDATA, or try --demo")
	}
	return nil
}

func (f *clusterFlags) openSource() (source.Source, error) {
	if f.demo {
		return demo.Open()
	}
	return datadir.Open(f.directory, datadir.Options{TablespaceMapping: f.tablespaces, Warn: warn})
}

// withEngine runs a command's work on the open cluster, and reports its error.
func (f *clusterFlags) withEngine(work func(*conn.Engine) error) error {
	src, err := f.openSource()
	if err != nil {
		return reported(err)
	}
	conn.TuneCollector()
	engine, err := conn.NewEngine(src)
	if err != nil {
		return reported(errors.Join(err, src.Close()))
	}
	return reported(errors.Join(work(engine), engine.Close()))
}

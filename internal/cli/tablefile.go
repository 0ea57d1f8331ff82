package cli

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/pgsift/pgsift/internal/sql/conn"
	"github.com/pgsift/pgsift/internal/storage/image"
)

// tableFileFlags read one table's file without its cluster.
type tableFileFlags struct{ path, toastPath, columns string }

func (f *tableFileFlags) addTo(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.Func("table-file", "read only the table's file `FILE`, as the table t, in place of -D", setNotEmpty(&f.path))
	flags.Func("columns", "the `COLUMNS` of --table-file, as in \"id int, name text\"", setNotEmpty(&f.columns))
	flags.Func("toast-file", "the TOAST `FILE` of --table-file, which has its long values", setNotEmpty(&f.toastPath))
	refuseRepeats(flags, "table-file", "columns", "toast-file")
	settleCluster := cmd.PreRunE
	cmd.PreRunE = func(cmd *cobra.Command, args []string) error {
		if err := f.settle(flags); err != nil {
			return err
		}
		return settleCluster(cmd, args)
	}
}

// settle makes the demo lend the types and functions that a lone file lacks.
func (f *tableFileFlags) settle(flags *pflag.FlagSet) error {
	switch {
	case f.path == "" && f.columns+f.toastPath != "":
		return errors.New("--columns and --toast-file describe a --table-file")
	case f.path == "":
		return nil
	case f.columns == "":
		return errors.New(`a table's file does not say what its columns are: give --columns, as in --columns "id int, name text"`)
	}
	for _, other := range []string{"pgdata", "demo", "dbname", "wal-archive", "until", "until-lsn", "before-xid"} {
		if flags.Changed(other) {
			return fmt.Errorf("--table-file cannot be combined with --%s", other)
		}
	}
	return errors.Join(flags.Set("demo", "true"), flags.Set("salvage", "true"))
}

// around returns work on an engine that holds the file, if one is given.
func (f *tableFileFlags) around(work func(*conn.Engine) error) func(*conn.Engine) error {
	if f.path == "" {
		return work
	}
	return func(engine *conn.Engine) (err error) {
		table, err := image.OpenTableFile(f.path)
		if err != nil {
			return err
		}
		defer func() { err = errors.Join(err, table.Close()) }()
		toast := new(image.TableFile)
		if f.toastPath != "" {
			if toast, err = image.OpenTableFile(f.toastPath); err != nil {
				return err
			}
			defer func() { err = errors.Join(err, toast.Close()) }()
		}
		if err := engine.HoldOnly(f.columns, table.Pages, toast.Pages); err != nil {
			return err
		}
		return work(engine)
	}
}

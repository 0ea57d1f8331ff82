package cli

import (
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/pgsift/pgsift/internal/access/heap"
	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/sql/conn"
	"github.com/pgsift/pgsift/internal/storage/source"
)

// errLosses ends a command that finished, but has warned of data that it could not read.
var errLosses = fmt.Errorf("losses were %w", errReported)

// readingFlags say which rows a command reads, and what it does at damage.
type readingFlags struct {
	rows    heap.Versions
	salvage bool
}

func (f *readingFlags) addTo(cmd *cobra.Command) {
	cmd.Flags().Func("rows", "read these `ROWS` of each table: live (default), deleted or all", func(text string) (err error) {
		if f.rows, err = heap.ParseVersions(text); err != nil {
			return errors.New("choose live, deleted or all")
		}
		return nil
	})
	cmd.Flags().BoolVar(&f.salvage, "salvage", false, "read what damaged files still allow, list each loss and assumption, and exit with status 3")
	refuseRepeats(cmd.Flags(), "rows")
}

// preset returns work on an engine whose connections start as the flags say.
func (f *readingFlags) preset(work func(*conn.Engine) error) func(*conn.Engine) error {
	return func(engine *conn.Engine) error {
		engine.Preset("pgsift.rows", f.rows.String())
		if f.salvage {
			engine.Preset("pgsift.salvage", "on")
			engine.Cluster().Salvage(engine.Losses().ForStatement(warn))
		}
		err := work(engine)
		if e, ok := errors.AsType[*sqlstate.Error](err); ok {
			return suggestSalvage(engine, e)
		}
		return err
	}
}

// around is preset for work whose losses decide the exit status.
func (f *readingFlags) around(work func(*conn.Engine) error) func(*conn.Engine) error {
	return func(engine *conn.Engine) error {
		err := f.preset(work)(engine)
		losses := int64(engine.Losses().Count())
		if losses == 0 {
			return err
		}
		fmt.Fprintf(os.Stderr, "pgsift: %s, listed above. Results may lack rows or values.\n", counted(losses, "loss", "losses"))
		if err == nil {
			err = errLosses
		}
		return err
	}
}

// suggestSalvage adds the flag to the next step after damage, unless it was given.
func suggestSalvage(engine *conn.Engine, e *sqlstate.Error) *sqlstate.Error {
	if e.Hint != source.RestoreHint || engine.Cluster().Salvages() {
		return e
	}
	return e.WithHint("%s --salvage skips what is unreadable.", e.Hint)
}

package cli

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/cli/output"
	"github.com/pgsift/pgsift/internal/job/split"
	"github.com/pgsift/pgsift/internal/sql/conn"
	"github.com/pgsift/pgsift/internal/storage/image"
	"github.com/pgsift/pgsift/internal/storage/source"
	"github.com/pgsift/pgsift/internal/value/types"
)

const defaultRangeBytes = 512 << 20

type splitFlags struct {
	clusterFlags
	rangeBytes int64
	asText     []string
	read       bool
}

func newSplitCommand() *cobra.Command {
	f := splitFlags{rangeBytes: defaultRangeBytes}
	cmd := &cobra.Command{
		Use:   "split {-D DIR | --demo} [-d DB] {TABLE [--range-size SIZE] [--as-text COLUMN]... | --read}",
		Short: "Cut a table into ranges for Spark, or read one",
		Long: `Cut a table into ranges of blocks that many machines can read, as the Spark data source does.

It prints a JSON plan: the flags that pin the backup and the moment, the columns, and the ranges.
With --read it takes one range as JSON on standard input, with the "columns" to read and any
"where", and writes its rows as an Arrow stream.`,
		Example: `  pgsift split --demo orders --range-size 128kB
  echo '{"relation": 16402, "first": 0, "end": 16, "columns": ["id"]}' | pgsift split --demo --read > part.arrows`,
		RunE: func(_ *cobra.Command, args []string) error { return f.start(args) },

		DisableFlagsInUseLine: true,
	}
	f.addTo(cmd, "the database `DB` (default: the only user database, else postgres)")
	cmd.Flags().Func("range-size", "make ranges of about `SIZE` (default: 512MB)", func(text string) (err error) {
		f.rangeBytes, err = parseSize(text)
		return err
	})
	cmd.Flags().StringArrayVar(&f.asText, "as-text", nil, "give `COLUMN` as text, which holds any value (repeatable)")
	cmd.Flags().BoolVar(&f.read, "read", false, "read the range that is on standard input")
	return cmd
}

func (f *splitFlags) start(args []string) error {
	tables, err := f.parseTables(args)
	switch {
	case err != nil:
		return err
	case f.read && len(tables) == 0:
		return f.withConnection(readRange)
	case !f.read && len(tables) == 1:
		return f.withConnection(func(c *conn.Conn, style *types.Style) error { return f.plan(c, style, tables[0]) })
	}
	return errors.New("give one TABLE, or else --read")
}

func (f *splitFlags) withConnection(work func(*conn.Conn, *types.Style) error) error {
	return f.withEngine(func(engine *conn.Engine) error {
		c, err := engine.Connect(f.database)
		if err != nil {
			return err
		}
		defer c.Close()
		return source.Guard(func() error {
			style, err := c.Style()
			if err != nil {
				return err
			}
			return work(c, style)
		})
	})
}

func (f *splitFlags) plan(c *conn.Conn, style *types.Style, name tableName) error {
	tables, err := findTables(c, name)
	if err != nil {
		return err
	}
	plan, err := split.New(tables[0], f.asText, f.rangeBytes, style)
	if err != nil {
		return c.Database().Codec().Error(err)
	}
	opened, _ := image.Of(c.Database().Cluster().Source) // Every source of a command is one.
	pin, err := opened.Pin()
	if err != nil {
		return err
	}
	plan.Arguments = []string{"--dbname=" + c.Database().DisplayName()}
	if pin.Backup != "" {
		plan.Arguments = append(plan.Arguments, "--backup="+pin.Backup)
	}
	if pin.Timeline != 0 && !f.demo {
		plan.Arguments = append(plan.Arguments, fmt.Sprint("--timeline=", pin.Timeline))
	}
	if pin.LSN != 0 {
		plan.Arguments = append(plan.Arguments, "--until-lsn="+pin.LSN.String())
	}
	return printJSON(plan)
}

func readRange(c *conn.Conn, style *types.Style) error {
	var task split.Task
	decoder := json.NewDecoder(os.Stdin)
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(&task); err != nil {
		return sqlstate.Errorf(sqlstate.InvalidParameterValue, "standard input has no range: %v", err).WithHint(`Give one of a plan's ranges, with its "columns".`)
	}
	query, err := task.Query(c.Database(), style)
	if err != nil {
		return c.Database().Codec().Error(err)
	}
	out := output.New(output.Arrow, os.Stdout, warn)
	if err := c.Exec(context.Background(), split.Settings+";"+query, out); err != nil {
		return errors.Join(err, out.Abandon())
	}
	return nil
}

package cli

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/cli/output"
	"github.com/pgsift/pgsift/internal/storage/cache"
)

type cacheFlags struct {
	clusterFlags
	json, clear bool
}

func newCacheCommand() *cobra.Command {
	var f cacheFlags
	cmd := &cobra.Command{
		Use:   "cache [clear] [--cache-dir DIR] [--json]",
		Short: "Show or clear what is kept of remote and compressed backups",
		Long: `Show or clear what is kept of remote and compressed backups.

The cache has what was fetched from each bucket or host, as it is stored there, and
what was unpacked from each compressed tar file. "clear" deletes all of it but
what a running command has mapped, and leaves any other file in the folder alone.`,
		Example: `  pgsift cache
  pgsift cache clear`,
		ValidArgs: []string{"clear"},
		Args: func(cmd *cobra.Command, args []string) error {
			if len(args) > 0 && args[0] == "clear" {
				f.clear, args = true, args[1:]
			}
			return noArguments(`give "clear" or nothing, and the folder with --cache-dir`)(cmd, args)
		},
		RunE: func(cmd *cobra.Command, _ []string) error {
			// As from an unset shell variable, it must not lead to the default cache being cleared.
			if cmd.Flags().Changed("cache-dir") && f.cacheDir == "" {
				return errors.New("the directory after --cache-dir is empty")
			}
			return reported(f.run())
		},

		DisableFlagsInUseLine: true,
	}
	f.addSome(cmd, "cache-dir", "cache-size")
	cmd.Flags().BoolVar(&f.clear, "clear", false, `the same as "pgsift cache clear"`)
	cmd.Flags().BoolVar(&f.json, "json", false, "print one JSON document")
	return cmd
}

func (f *cacheFlags) run() error {
	c, err := cache.Open(cache.Options{Dir: f.cacheDir, Limit: f.cacheSize})
	if err != nil {
		return err
	}
	var lines []string
	if f.clear {
		freed, err := c.Clear()
		if err != nil {
			return err
		}
		lines = append(lines, "Deleted "+sizeText(freed)+".")
	}
	report, err := c.Report()
	if err != nil {
		return err
	}
	if f.json {
		return cmp.Or(printJSON(&report), f.checkCleared(report))
	}
	out := output.New(output.Table, os.Stdout, warn)
	lines = append(lines, fmt.Sprintf("The cache in %s has %s, of at most %s.", report.Dir, sizeText(report.Size), sizeText(report.Limit)))
	return cmp.Or(out.Say(lines...), f.listEntries(out, report.Entries), f.checkCleared(report))
}

func (f *cacheFlags) listEntries(out *output.Writer, entries []cache.Usage) error {
	showTime, err := f.secondsPrinter()
	if err != nil || len(entries) == 0 {
		return err
	}
	var rows [][]string
	for _, entry := range entries {
		kind, used := "fetched", showTime(entry.Used)
		if entry.IsUnpacked {
			kind = "unpacked"
		} else if entry.IsIndex {
			kind = "WAL index"
		}
		if entry.InUse {
			used = "in use"
		}
		rows = append(rows, []string{oneLine(entry.Source), kind, strconv.Itoa(entry.Files), sizeText(entry.Size), used})
	}
	headings := []output.Heading{{Name: "source"}, {Name: "kind"}, {Name: "files", IsNumber: true}, {Name: "size"}, {Name: "last used"}}
	return cmp.Or(out.Say(""), out.List(headings, rows))
}

// checkCleared fails if a backup's data is still there, since the user may count on its being gone.
func (f *cacheFlags) checkCleared(left cache.Report) error {
	if !f.clear || left.Size == 0 {
		return nil
	}
	return sqlstate.Errorf(sqlstate.ObjectNotInPrerequisiteState, "%s of the cache could not be deleted", sizeText(left.Size)).
		WithHint("Stop the pgsift commands that are using it, check that you may write to %q, and clear it again.", left.Dir)
}

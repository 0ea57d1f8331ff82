package cli

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"strconv"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/pgsift/pgsift/internal/cli/output"
	"github.com/pgsift/pgsift/internal/cli/screen"
	"github.com/pgsift/pgsift/internal/storage/image"
	"github.com/pgsift/pgsift/internal/storage/repository/reach"
	"github.com/pgsift/pgsift/internal/storage/source"
)

type backupsFlags struct {
	clusterFlags
	json bool
}

func newBackupsCommand() *cobra.Command {
	var f backupsFlags
	cmd := &cobra.Command{
		Use:   "backups {-D PLACE | --stanza NAME | --repo-config FILE} [--wal-archive DIR]... [--json]",
		Short: "List a repository's backups, and the moments that they reach",
		Long: `List a repository's backups, and the moments that they reach.

It shows each backup's kind, times, size and timeline, and says which cannot be read.
Then come the spans of moments that --until can reach, and the gaps in the WAL.
It goes by the segments' names, and reads only the last few of each span.
Times are in $PGTZ, or else UTC.`,
		Example: `  pgsift backups -D s3://backups/pgbackrest
  pgsift backups --stanza shop --json
  pgsift backups -D /backups/sunday --wal-archive /backups/wal`,
		Args: noArguments("give the repository with -D, and a stanza with --stanza"),
		PreRunE: func(cmd *cobra.Command, _ []string) error {
			if f.settle(cmd.Flags().Changed("pgdata")) != nil {
				return errors.New("no repository: give -D PLACE, --stanza NAME or --repo-config FILE")
			}
			return nil
		},
		RunE: func(*cobra.Command, []string) error { return reported(f.run()) },

		DisableFlagsInUseLine: true,
	}
	f.addSome(cmd, "pgdata", "stanza", "repo-config", "wal-archive", "backup", "timeline", "cache-dir", "cache-size", "temp-dir")
	cmd.Flags().Lookup("backup").Usage = "list only the backup `LABEL`"
	cmd.Flags().BoolVar(&f.json, "json", false, "print one JSON document")
	return cmd
}

// addSome adds the named flags, for a command that opens no database.
func (f *clusterFlags) addSome(cmd *cobra.Command, names ...string) {
	var all cobra.Command
	f.addSourceFlags(&all, "")
	cmd.Flags().SortFlags = false
	for _, name := range names {
		cmd.Flags().AddFlag(all.Flags().Lookup(name))
	}
}

// secondsPrinter spells a moment to the second, with no cluster at hand. It gives "" for one that is not known.
func (f *clusterFlags) secondsPrinter() (func(time.Time) string, error) {
	style, err := f.options().Style(source.InMemory("", nil))
	showTime := image.TimePrinter(style)
	return func(moment time.Time) string {
		if moment.IsZero() {
			return ""
		}
		return showTime(moment.Truncate(time.Second))
	}, err
}

// oneLine keeps a name from passing for further rows.
func oneLine(text string) string {
	shown, _ := screen.Line(text)
	return shown
}

func (f *backupsFlags) run() error {
	showTime, err := f.secondsPrinter()
	if err != nil {
		return err
	}
	report, err := image.Survey(f.directory, f.options())
	if report == nil {
		return err
	}
	if f.json {
		return cmp.Or(printJSON(report), err)
	}
	out := output.New(output.Table, os.Stdout, warn)
	if len(report.Backups) == 0 {
		return cmp.Or(out.Say(report.Repository+" has no backup."), err)
	}
	lines := statusLines(report)
	// What was not worked out must not read as out of reach.
	if err == nil || len(report.Timelines) > 0 {
		lines = append(lines, reachLines(report, showTime)...)
	}
	if width, _, err := term.GetSize(int(os.Stdout.Fd())); err == nil {
		lines = append(lines, stripLines(report, showTime, width)...)
	}
	return cmp.Or(out.Say("Backups of "+report.Repository), listBackups(out, report.Backups, showTime), out.Say(lines...), err)
}

func listBackups(out *output.Writer, backups []reach.Backup, showTime func(time.Time) string) error {
	known := func(n int64, text string) string {
		if n == 0 {
			return ""
		}
		return text
	}
	var rows [][]string
	for _, b := range backups {
		label, took := b.Label, ""
		if b.Name != "" {
			label += " (" + b.Name + ")"
		}
		if !b.Began.IsZero() && !b.Ended.Before(b.Began) {
			took = b.Ended.Sub(b.Began).Round(time.Second).String()
		}
		rows = append(rows, []string{
			oneLine(label), oneLine(string(b.Kind)), showTime(b.Began), took, known(b.Size, sizeText(b.Size)), known(b.StoredSize, sizeText(b.StoredSize)),
			known(int64(b.Timeline), strconv.FormatUint(uint64(b.Timeline), 10)), string(b.Status),
		})
	}
	return out.List([]output.Heading{
		{Name: "label"}, {Name: "kind"}, {Name: "began"}, {Name: "took"}, {Name: "size"}, {Name: "stored"}, {Name: "timeline", IsNumber: true}, {Name: "status"},
	}, rows)
}

func statusLines(r *reach.Report) (lines []string) {
	for _, b := range r.Backups {
		if b.Reason != "" {
			lines = append(lines, fmt.Sprintf("%s: %s.", b.Label, b.Reason))
		}
	}
	if lines == nil {
		return nil
	}
	return append(lines, "")
}

// firstSecond returns the first whole second in a span, or the last before it if it has none.
func firstSecond(span reach.Span) time.Time {
	next := span.From.Add(time.Second - 1).Truncate(time.Second)
	if !span.To.IsZero() && next.After(span.To) {
		return span.From
	}
	return next
}

func spanText(span reach.Span, showTime func(time.Time) string) string {
	from, to := cmp.Or(showTime(firstSecond(span)), "the end of "+span.Backup), cmp.Or(showTime(span.To), "the end of its WAL")
	switch {
	case span.ToLSN == 0:
		return "only " + from
	case span.FromLSN == span.ToLSN:
		return fmt.Sprintf("only %s (%s)", from, span.FromLSN)
	case span.FromLSN == 0:
		return fmt.Sprintf("%s to %s (up to %s)", from, to, span.ToLSN)
	}
	return fmt.Sprintf("%s to %s (%s to %s)", from, to, span.FromLSN, span.ToLSN)
}

func reachLines(r *reach.Report, showTime func(time.Time) string) (lines []string) {
	for _, t := range r.Timelines {
		title := fmt.Sprintf("Timeline %d", t.Timeline)
		if t.SystemID != r.Timelines[0].SystemID {
			title += fmt.Sprintf(" of the earlier cluster %d", t.SystemID)
		}
		if t.Abandoned {
			title += fmt.Sprintf(", with --timeline %d,", t.Timeline)
		}
		if len(t.Spans) == 0 {
			lines = append(lines, title+" reaches no moment.")
		} else {
			lines = append(lines, title+" reaches:")
		}
		for _, span := range t.Spans {
			lines = append(lines, "  "+spanText(span, showTime))
		}
		for _, gap := range t.Gaps {
			lines = append(lines, fmt.Sprintf("  gap in the WAL: %s from %s (%s to %s)", counted(gap.Segments, "segment", "segments"), gap.FirstSegment, gap.FromLSN, gap.ToLSN))
		}
	}
	return lines
}

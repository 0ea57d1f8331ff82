package cli

import (
	"errors"
	"fmt"
	"os"
	"runtime"
	"strings"

	"github.com/spf13/cobra"

	"github.com/pgsift/pgsift/internal/cli/output"
	"github.com/pgsift/pgsift/internal/job/verify"
)

type verifyFlags struct {
	clusterFlags
	quick, json bool
}

func newVerifyCommand() *cobra.Command {
	var f verifyFlags
	cmd := &cobra.Command{
		Use:   "verify {-D PLACE | --stanza NAME | --demo} [--backup LABEL] [--quick] [--json]",
		Short: "Prove that a directory, backup or repository can be restored",
		Long: `Prove that a directory, a backup or a whole repository can be restored, without restoring it.

It checks the backup tool's own checksums, and that the WAL is unbroken from each backup to
the end. After replay it checks every page, row, TOAST value and visibility-map bit, the order
of each B-tree, unique and foreign keys, and that B-tree and GIN indexes hold exactly the rows
of their tables. It lists whatever it could not check.

The exit status is 0 if all is sound, 3 if it found damage, and 1 if it could not check.`,
		Example: `  pgsift verify -D /backups/sunday
  pgsift verify --stanza shop --backup latest --json
  pgsift verify -D s3://backups/pgbackrest --quick`,
		Args: noArguments("give the directory or repository with -D"),
		RunE: func(*cobra.Command, []string) error { return f.run() },

		DisableFlagsInUseLine: true,
	}
	f.addSourceFlags(cmd, "read only the tables of database `NAME` (default: all)")
	flags := cmd.Flags()
	flags.Lookup("backup").Usage = "check only the backup `LABEL`, or latest (default: all)"
	flags.BoolVar(&f.quick, "quick", false, "read only catalogs, manifests and WAL headers")
	flags.BoolVar(&f.json, "json", false, "print one JSON document")
	return cmd
}

func (f *verifyFlags) verify() (*verify.Report, error) {
	f.isVerifying = true
	place, err := f.openPlace(false)
	if err != nil {
		return verify.Unopened(err, f.quick), err
	}
	report, err := verify.Run(fetches, place, verify.Options{
		Quick: f.quick, Database: f.database, Workers: runtime.GOMAXPROCS(0), NewEngine: f.newEngine, Progress: new(openProgress).report,
	})
	if err != nil {
		report = verify.Unopened(err, f.quick)
	}
	return report, errors.Join(err, place.Close())
}

func (f *verifyFlags) run() error {
	report, err := f.verify()
	if report == nil {
		return reported(err)
	}
	if f.json {
		err = printJSON(report)
	} else {
		err = output.New(output.Table, os.Stdout, warn).Say(verifyLines(report)...)
	}
	switch {
	case err != nil:
		return reported(err)
	case report.Verdict == verify.Damaged:
		return errLosses
	case report.Verdict == verify.Incomplete:
		return errReported
	}
	return nil
}

func subjectText(s verify.Subject) string {
	text := s.Object
	if s.Database != "" {
		text += ", in database " + s.Database
	}
	if s.Backup != "" {
		text += ", in backup " + s.Backup
	}
	return oneLine(text)
}

func verifyLines(r *verify.Report) (lines []string) {
	damaged := int64(0)
	for i, f := range r.Findings {
		if i == 0 || r.Findings[i-1].Subject != f.Subject {
			damaged++
			lines = append(lines, "DAMAGED: "+subjectText(f.Subject))
		}
		lines = append(lines, "  "+oneLine(f.Cause))
		if f.More > 0 {
			lines = append(lines, "  and "+counted(f.More, "more finding", "more findings"))
		}
		if i+1 == len(r.Findings) || r.Findings[i+1].Subject != f.Subject || r.Findings[i+1].Readable != f.Readable {
			lines = append(lines, "  "+f.Readable)
		}
	}
	for _, u := range r.Unchecked {
		lines = append(lines, fmt.Sprintf("Not checked: %s: %s, since %s.", subjectText(u.Subject), u.What, oneLine(strings.TrimSuffix(u.Reason, "."))))
	}
	if len(lines) > 0 {
		lines = append(lines, "")
	}
	c := r.Checked
	lines = append(lines, "Checked "+strings.Join([]string{
		counted(c.Backups, "copy", "copies"), counted(c.Files, "stored file", "stored files"), counted(c.Tables, "table", "tables"),
		counted(c.Indexes, "index", "indexes"), counted(c.ForeignKeys, "foreign key", "foreign keys"), counted(c.Pages, "page", "pages"),
	}, ", ")+" and "+counted(c.Rows, "row", "rows")+".")
	switch {
	case r.Verdict == verify.Damaged:
		return append(lines, "Found damage in "+counted(damaged, "object", "objects")+".")
	case r.Verdict == verify.Incomplete:
		return append(lines, "The check is incomplete. What was checked has no damage.")
	case r.Quick:
		return append(lines, "Found no damage. --quick does not read the tables' pages, or all of the WAL.")
	}
	return append(lines, "Found no damage.")
}

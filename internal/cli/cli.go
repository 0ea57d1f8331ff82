// Package cli is the pgsift command line: flags and printing only. Results go
// to standard output, and warnings and errors to standard error.
package cli

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"runtime/pprof"

	"github.com/spf13/cobra"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/cli/output"
	"github.com/pgsift/pgsift/internal/cli/screen"
)

// Exit statuses.
const (
	statusDone   = 0
	statusError  = 1
	statusUsage  = 2
	statusLosses = 3
)

// errReported ends a command whose errors have been shown already.
var errReported = errors.New("reported")

// Main runs a command line and returns its exit status.
func Main(args []string) int {
	profile, err := os.OpenFile(os.Getenv("PGSIFT_CPU_PROFILE"), os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err == nil && pprof.StartCPUProfile(profile) == nil {
		defer pprof.StopCPUProfile()
	}
	widenPipe(os.Stdout)
	cmd, err := execute(NewCommand(), args)
	switch {
	case err == nil:
		return statusDone
	case errors.Is(err, errLosses):
		return statusLosses
	case errors.Is(err, errReported):
		return statusError
	}
	fmt.Fprintf(os.Stderr, "pgsift: %s\nTry \"%s --help\".\n", screen.Text(err.Error()), cmd.CommandPath())
	return statusUsage
}

// execute returns the command that the arguments chose, and its error.
func execute(root *cobra.Command, args []string) (*cobra.Command, error) {
	if cmd, _, err := root.Find(args); err == nil {
		if err := checkDashes(cmd, args); err != nil {
			return cmd, err
		}
	}
	root.SetArgs(args)
	return root.ExecuteC()
}

// NewCommand returns the root of all the commands.
func NewCommand() *cobra.Command {
	root := &cobra.Command{
		Use: "pgsift",
		Long: `pgsift answers SQL from a PostgreSQL data directory or backup, as of any moment in
its WAL, with no restore and no server. It never writes to what it reads.

Exit status: 0 done, 1 error, 2 wrong usage, 3 done but some data could not be read.`,
		Example: `  pgsift query --demo -c "SELECT * FROM orders WHERE customer_id = 42"
  pgsift ls -D /backups/sunday
  pgsift backups -D s3://backups/pgbackrest
  pgsift history -D /backups/sunday --wal-archive /backups/wal --table orders --min-rows 1000
  pgsift query -D /backups/sunday --wal-archive /backups/wal --before-xid 81234 -c "TABLE orders"`,
		Version:           version(),
		SilenceErrors:     true,
		SilenceUsage:      true,
		CompletionOptions: cobra.CompletionOptions{DisableDefaultCmd: true},
	}
	root.Flags().BoolP("version", "V", false, "print the version")
	root.SetFlagErrorFunc(explainFlag)
	root.AddCommand(newQueryCommand(), newLsCommand(), newBackupsCommand(), newExportCommand(), newServeCommand(), newHistoryCommand(),
		newChangesCommand(), newDiffCommand(), newUndoCommand(), newVerifyCommand(), newSplitCommand(), newVacuumCommand(), newChurnCommand(), newCacheCommand(), newCompletionCommand())
	for _, cmd := range root.Commands() {
		offerCompletions(cmd)
	}
	return root
}

// reported shows the error of a command that was used correctly. Main takes any other for wrong usage.
func reported(err error) error {
	if err == nil || errors.Is(err, errReported) {
		return err
	}
	fmt.Fprint(os.Stderr, screen.Report("ERROR", sqlstate.From(err), ""))
	return errReported
}

// printJSON prints the one document of a command's --json.
func printJSON[Report any](report *Report) error {
	encoder := json.NewEncoder(os.Stdout)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	return output.WriteError(encoder.Encode(report))
}

func warn(warning *sqlstate.Error) {
	fmt.Fprint(os.Stderr, screen.Report("WARNING", warning, ""))
}

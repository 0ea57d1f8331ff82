package cli

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/job/export"
	"github.com/pgsift/pgsift/internal/job/export/outfile"
	"github.com/pgsift/pgsift/internal/storage/image"
)

// destinationFlags say where a command writes rows, and for whom.
type destinationFlags struct {
	path               string
	force, spreadsheet bool
}

func (f *destinationFlags) addTo(cmd *cobra.Command, outputHelp string) {
	f.addFileFlags(cmd, outputHelp)
	cmd.Flags().BoolVar(&f.spreadsheet, "spreadsheet", false, "in CSV, put ' before text that a spreadsheet would run as a formula")
}

// addFileFlags adds those that do not depend on a format.
func (f *destinationFlags) addFileFlags(cmd *cobra.Command, outputHelp string) {
	flags := cmd.Flags()
	flags.FuncP("output", "o", outputHelp, func(path string) error {
		f.path = path
		if path == "" {
			return errors.New("the path is empty")
		}
		return nil
	})
	flags.BoolVar(&f.force, "force", false, "replace files that exist")
	refuseRepeats(flags, "output")
}

// extension returns the end of the path after its dot, in lower case, or the format that it stands for.
func (f *destinationFlags) extension() string {
	extension := strings.ToLower(strings.TrimPrefix(filepath.Ext(f.path), "."))
	if extension == "arrows" {
		return string(export.Arrow)
	}
	return extension
}

func (f *destinationFlags) check(isCSV bool) error {
	if f.spreadsheet && !isCSV {
		return errors.New("--spreadsheet needs --format csv")
	}
	return nil
}

func (f *destinationFlags) rules(cluster *clusterFlags) outfile.Rules {
	options := cluster.options()
	// The WAL may lie elsewhere, behind a link.
	if cluster.directory != "" {
		options.Archives = append(slices.Clone(options.Archives), filepath.Join(cluster.directory, "pg_wal"))
	}
	veto := image.TempFolder(cluster.directory, options).Veto
	return outfile.Rules{Force: f.force, IsInSource: func(path string) bool { return veto(path) != nil }}
}

// checkFolder refuses a bad folder before the cluster is opened, which may take long.
func (f *destinationFlags) checkFolder(cluster *clusterFlags) error {
	folder, err := outfile.Resolve(f.path)
	if err != nil {
		return err
	}
	if info, err := os.Stat(folder); err == nil && !info.IsDir() {
		return sqlstate.Errorf(sqlstate.WrongObjectType, "%q is not a folder", f.path).WithHint("Give -o the folder to put the files in.")
	}
	return f.rules(cluster).CheckOutside(folder)
}

// createFile starts the one file of a command.
func (f *destinationFlags) createFile(cluster *clusterFlags) (*outfile.File, error) {
	folder, name := filepath.Split(f.path)
	if name == "" {
		return nil, sqlstate.Errorf(sqlstate.WrongObjectType, "%q names a folder", f.path).WithHint("Give -o the name of a file.")
	}
	folder, err := outfile.Resolve(folder)
	if err != nil {
		return nil, err
	}
	return f.rules(cluster).Create(filepath.Join(folder, name))
}

package datadir

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/format/control"
	"github.com/pgsift/pgsift/internal/storage/source"
)

const lookForClusterHint = "Give the directory that holds PG_VERSION, base and global, a tar file of it, or a pgBackRest, WAL-G or Barman repository."

// These bound the search for what the user meant, and its list.
const maxSearchDepth, maxSearchedFolders, maxSuggestions = 3, 2000, 5

func checkIsCluster(root string, isBackup func(folder string) bool) error {
	notCluster := sqlstate.Errorf(sqlstate.UndefinedFile, "%q is not a PostgreSQL data directory", root)
	info, err := os.Stat(root)
	switch {
	case errors.Is(err, fs.ErrNotExist), errors.Is(err, syscall.ENOTDIR):
		return notCluster.WithDetail("It does not exist.").WithHint("Check the path, and that its disk is mounted.")
	case err != nil:
		return source.FileError(root, err)
	case !info.IsDir():
		return notCluster.WithDetail("It is not a folder.").WithHint("If it is a pipe or a device, copy what it holds to a file or a folder first.")
	}
	// Either name will do, so that a cluster that lost the other is told which file is missing.
	for _, name := range []string{control.Path, "base"} {
		if _, err := os.Stat(filepath.Join(root, name)); errors.Is(err, fs.ErrPermission) {
			return source.FileError(root, err)
		} else if err == nil && (name == control.Path || exists(root, "PG_VERSION")) {
			return nil
		}
	}
	near := findClustersNear(root, func(folder string) bool {
		return exists(folder, control.Path) || isBackup != nil && isBackup(folder)
	})
	if len(near) == 0 {
		return notCluster.WithHint(lookForClusterHint)
	}
	return notCluster.WithHint("Did you mean %s?", listFolders(near))
}

// Holds reports whether a folder looks like a data directory, whole or not.
func Holds(folder string) bool {
	return exists(folder, control.Path) || exists(folder, "base") && exists(folder, "PG_VERSION")
}

func exists(folder, name string) bool {
	_, err := os.Stat(filepath.Join(folder, name))
	return err == nil
}

// findClustersNear looks a little way below root, as in 18/main, and then above it.
func findClustersNear(root string, isCluster func(folder string) bool) (found []string) {
	level, seen := []string{root}, 0
	for range maxSearchDepth {
		var below []string
		for _, folder := range level {
			entries, _ := os.ReadDir(folder) // A folder that cannot be listed is no suggestion.
			for _, entry := range entries {
				if !entry.IsDir() && entry.Type() != fs.ModeSymlink || seen >= maxSearchedFolders {
					continue
				}
				seen++
				if child := filepath.Join(folder, entry.Name()); isCluster(child) {
					found = append(found, child)
				} else {
					below = append(below, child)
				}
			}
		}
		level = below
		if len(found) > 0 {
			return found
		}
	}
	for _, up := range []string{"..", "../.."} {
		if parent := filepath.Join(root, up); isCluster(parent) {
			return []string{parent}
		}
	}
	return nil
}

func listFolders(folders []string) string {
	var items []string
	for _, folder := range folders[:min(len(folders), maxSuggestions)] {
		items = append(items, strconv.Quote(folder))
	}
	if rest := len(folders) - len(items); rest > 0 {
		items = append(items, "one of "+strconv.Itoa(rest)+" more")
	}
	return strings.Join(items, " or ")
}

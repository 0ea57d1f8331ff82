package datadir

import (
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/pgsift/pgsift/internal/format/transam"
	"github.com/pgsift/pgsift/internal/storage/source"
)

// HoldsRemains reports whether a folder is a database's, or has one under base.
func HoldsRemains(folder string) bool {
	databases, _ := filepath.Glob(filepath.Join(folder, "base", "[0-9]*")) // A name that is no pattern has none.
	return isDatabase(folder) || slices.ContainsFunc(databases, isDatabase)
}

// isDatabase goes by the catalogs that lie in every database's folder, of which any may be lost.
func isDatabase(folder string) bool {
	const pgClass, pgAttribute, pgNamespace, pgIndex = "1259", "1249", "2615", "2610"
	return slices.ContainsFunc([]string{pgClass, pgAttribute, pgNamespace, pgIndex}, func(name string) bool { return exists(folder, name) })
}

// loneDatabase is a data directory that has one database's folder, and nothing else.
type loneDatabase struct {
	source.Files
	oid string
}

func openDatabase(folder string) (source.Files, error) {
	if _, err := checkNotRunning(filepath.Join(folder, "../..")); err != nil {
		return nil, err
	}
	absolute, err := filepath.Abs(folder)
	if err != nil {
		return nil, source.FileError(folder, err)
	}
	oid := filepath.Base(absolute)
	if number, err := strconv.ParseUint(oid, 10, 32); err != nil || number == 0 || strconv.FormatUint(number, 10) != oid {
		oid = strconv.Itoa(transam.FirstNormalObjectID)
	}
	files := source.Renamed(WatchedFolder(folder, func(string) bool { return true }), func(name string) (string, bool) {
		if name == "PG_VERSION" || name == "" {
			return name, true
		}
		inside, isInside := strings.CutPrefix(name+"/", "base/"+oid+"/")
		if !isInside {
			return path.Join("../..", name), false
		}
		return path.Clean(inside), true
	})
	return loneDatabase{files, oid}, nil
}

func (d loneDatabase) ReadDir(name string) ([]string, error) {
	if name == "base" {
		return []string{d.oid}, nil
	}
	return d.Files.ReadDir(name)
}

package source

import (
	"cmp"
	"path"
	"slices"
	"strconv"

	"github.com/pgsift/pgsift/internal/format/version"
)

// DatabaseFolders returns a locator for each folder that holds a database's files, by the database's OID. Folders that cannot be listed have none.
func DatabaseFolders(files Files, release *version.Release) (found []Locator) {
	tablespaces := []uint32{DefaultTablespace}
	tablespaces = append(tablespaces, Numbered(files, TablespacesFolder)...)
	for _, tablespace := range tablespaces {
		parent := path.Dir(Locator{Tablespace: tablespace}.Folder(release))
		for _, database := range Numbered(files, parent) {
			found = append(found, Locator{Tablespace: tablespace, Database: database})
		}
	}
	slices.SortStableFunc(found, func(a, b Locator) int { return cmp.Compare(a.Database, b.Database) })
	return found
}

// Numbered returns, in order, the entries of a folder whose whole name is a number. One that cannot be listed has none.
func Numbered(files Files, folder string) (numbers []uint32) {
	names, _ := files.ReadDir(folder)
	for _, name := range names {
		if number, err := strconv.ParseUint(name, 10, 32); err == nil {
			numbers = append(numbers, uint32(number))
		}
	}
	slices.Sort(numbers)
	return numbers
}

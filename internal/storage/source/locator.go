package source

import (
	"strconv"
	"strings"

	"github.com/pgsift/pgsift/internal/format/version"
	"github.com/pgsift/pgsift/internal/format/walrecord"
)

// The tablespaces that every cluster has.
const (
	DefaultTablespace = 1663
	GlobalTablespace  = 1664
)

// TablespacesFolder has an entry for each of the other tablespaces.
const TablespacesFolder = "pg_tblspc"

// HoldsData reports whether a name lies in one of the folders that rows are read from.
func HoldsData(name string) bool {
	folder, _, _ := strings.Cut(name, "/")
	switch folder {
	case "base", "global", TablespacesFolder, "pg_xact", "pg_multixact", "pg_twophase":
		return true
	}
	return false
}

// TablespaceEntry returns the name of a tablespace's link or folder.
func TablespaceEntry(oid uint32) string { return TablespacesFolder + "/" + decimal(oid) }

// Fork is one of a relation's sets of files, by its suffix.
type Fork string

// The forks that pgsift reads.
const (
	MainFork       Fork = ""
	VisibilityFork Fork = "_vm"
	FreeSpaceFork  Fork = "_fsm"
	// InitFork is what an unlogged relation's main fork becomes in any recovery.
	InitFork Fork = "_init"
)

// Locator identifies a fork's files.
type Locator struct {
	Tablespace, Database, File uint32
	Fork                       Fork
}

// WALFile returns the name that WAL records have for the relation, whichever its fork.
func (l Locator) WALFile() walrecord.File {
	return walrecord.File{Tablespace: l.Tablespace, Database: l.Database, Number: l.File}
}

func decimal(n uint32) string { return strconv.FormatUint(uint64(n), 10) }

// Folder returns the folder of the locator's database in its tablespace.
func (l Locator) Folder(release *version.Release) string {
	switch l.Tablespace {
	case GlobalTablespace:
		return "global"
	case DefaultTablespace:
		return "base/" + decimal(l.Database)
	}
	return TablespaceEntry(l.Tablespace) + "/" + release.TablespaceFolder() + "/" + decimal(l.Database)
}

// SegmentName returns the name of one of the fork's files.
func (l Locator) SegmentName(release *version.Release, segment int) string {
	return segmentAfter(l.Folder(release)+"/"+decimal(l.File)+string(l.Fork), segment)
}

func segmentAfter(first string, segment int) string {
	if segment == 0 {
		return first
	}
	return first + "." + strconv.Itoa(segment)
}

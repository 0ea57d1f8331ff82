// Package infer works out, from the files that are left, what a cluster's small files would have said. It serves
// salvage only: each result comes with a loss that says what was assumed.
package infer

import (
	"fmt"
	"path"
	"strings"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/format/control"
	"github.com/pgsift/pgsift/internal/format/relmap"
	"github.com/pgsift/pgsift/internal/format/version"
	"github.com/pgsift/pgsift/internal/storage/source"
	"github.com/pgsift/pgsift/internal/storage/wal"
)

// pgClass is the OID of pg_class, and its file's number until it is rewritten.
const pgClass = 1259

// trueRelease returns the version that PG_VERSION names, unless that file is lost or two others contradict it.
func trueRelease(files source.Files, salvage *source.Salvage) (*version.Release, error) {
	named, damage := source.ReadRelease(files)
	if damage != nil && !source.IsDamage(damage) {
		return nil, damage
	}
	release, witness := Release(files)
	switch {
	case damage == nil && (release == named || witness != control.Path):
		return named, nil
	case damage == nil:
		// One of the two files is of another cluster.
		_, damage = source.ReadControlOf(files, named)
		release, witness = releaseOfData(files)
	}
	switch release {
	case nil:
		return nil, sqlstate.From(damage).WithDetail("No other file shows the version.").
			WithHint("Write the major version, such as 17, into PG_VERSION in a copy. \"pgsift query --table-file\" reads a table's file by itself.")
	case named:
	default:
		salvage.Losses = append(salvage.Losses, source.Assuming(damage, "assumed PostgreSQL %d, as %q shows", release.Major, files.Path(witness)))
	}
	return release, nil
}

// Release returns the version of a cluster that has lost PG_VERSION, and the file that shows it. It returns nil if none does.
func Release(files source.Files) (release *version.Release, witness string) {
	stored, _ := files.ReadFile(control.Path) // Any witness may be lost too.
	if release := control.ReleaseOf(stored); release != nil {
		return release, control.Path
	}
	return releaseOfData(files)
}

// releaseOfData is Release by the databases and the WAL alone.
func releaseOfData(files source.Files) (release *version.Release, witness string) {
	databases := source.Numbered(files, "base")
	for _, database := range databases {
		name := fmt.Sprintf("base/%d/PG_VERSION", database)
		text, _ := files.ReadFile(name)
		if release, err := version.ByMajor(strings.TrimSpace(string(text))); err == nil {
			return release, name
		}
	}
	if header, name := wal.NewestHeader(files); header.Release != nil {
		return header.Release, name
	}
	for _, database := range databases {
		name := classFile(files, fmt.Sprintf("base/%d", database))
		rows, _ := files.ReadFile(name)
		if release := version.ByRelationNames(rows); release != nil {
			return release, name
		}
	}
	return nil, ""
}

// classFile returns the name of the file of a database's pg_class.
func classFile(files source.Files, folder string) string {
	number := uint32(pgClass)
	stored, _ := files.ReadFile(path.Join(folder, relmap.FileName)) // Without it, the first number is the likeliest.
	for _, release := range version.Supported() {
		if mapped, err := relmap.Decode(stored, release); err == nil {
			number = mapped[pgClass]
		}
	}
	return fmt.Sprintf("%s/%d", folder, number)
}

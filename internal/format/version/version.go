// Package version is the one home of what differs between PostgreSQL's major
// versions. Other packages ask a Release for a fact, and never compare numbers.
package version

import (
	"strconv"
	"strings"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
)

// Release holds the facts of one major version.
type Release struct {
	Major int
	// Catalog is the catalog version, which identifies the release: pg_control's
	// own version number is shared by several.
	Catalog uint32
	// ControlCRCOffset is where pg_control's checksum lies.
	ControlCRCOffset int
	// RelationMapSlots is the capacity of a pg_filenode.map.
	RelationMapSlots int

	// The catalogs that must be read before pg_attribute can describe the rest.
	Class, Attribute, Database []Column
}

var supported = []*Release{
	{Major: 14, Catalog: 202107181, ControlCRCOffset: 288, RelationMapSlots: 62, Class: class14, Attribute: attribute14, Database: database14},
	{Major: 15, Catalog: 202209061, ControlCRCOffset: 288, RelationMapSlots: 62, Class: class14, Attribute: attribute14, Database: database15},
	{Major: 16, Catalog: 202307071, ControlCRCOffset: 288, RelationMapSlots: 64, Class: class16, Attribute: attribute16, Database: database16},
	{Major: 17, Catalog: 202406281, ControlCRCOffset: 288, RelationMapSlots: 64, Class: class16, Attribute: attribute17, Database: database17},
	{Major: 18, Catalog: 202506291, ControlCRCOffset: 292, RelationMapSlots: 64, Class: class18, Attribute: attribute18, Database: database17},
}

// ByMajor returns the release that the contents of a PG_VERSION file name.
func ByMajor(major string) (*Release, error) {
	if major == "" || strings.Trim(major, "0123456789.") != "" {
		return nil, sqlstate.Corrupt("it holds no version number")
	}
	names := make([]string, len(supported))
	for i, release := range supported {
		names[i] = strconv.Itoa(release.Major)
		if names[i] == major {
			return release, nil
		}
	}
	return nil, sqlstate.Errorf(sqlstate.FeatureNotSupported,
		"unsupported PostgreSQL version %.20q: this pgsift reads versions %s", major, strings.Join(names, ", ")).
		WithHint("Start that version's server on a copy of the directory, or run pg_upgrade on a copy.")
}

// TablespaceFolder is the folder that this release keeps inside a tablespace.
func (r *Release) TablespaceFolder() string {
	return "PG_" + strconv.Itoa(r.Major) + "_" + strconv.FormatUint(uint64(r.Catalog), 10)
}

// DroppedStatisticBytes is the size of an entry in a prepared transaction's lists
// of statistics to drop, or 0 if the release has no such lists.
func (r *Release) DroppedStatisticBytes() int {
	switch {
	case r.Major >= 18:
		return 16
	case r.Major >= 15:
		return 12
	}
	return 0
}

// PruningFreesItems reports whether VACUUM's pruning itself frees the dead item
// ids of a table without indexes, so that it counts none.
func (r *Release) PruningFreesItems() bool { return r.Major >= 17 }

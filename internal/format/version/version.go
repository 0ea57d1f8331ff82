// Package version is the one home of what differs between PostgreSQL's major
// versions. Other packages ask a Release for a fact, and never compare numbers.
package version

import (
	"bytes"
	"slices"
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
	Control *ControlLayout
	// RelationMapSlots is the capacity of a pg_filenode.map.
	RelationMapSlots int
	// The catalogs that must be read before pg_attribute can describe the rest.
	Class, Attribute, Database []Column

	walPageMagic uint16
	wal          *WAL
}

var supported = []*Release{
	{10, 201707211, &control10, 62, class10, attribute10, database10, 0xD097, &wal10},
	{11, 201809051, &control11, 62, class11, attribute11, database10, 0xD098, &wal11},
	{12, 201909212, &control12, 62, class12, attribute12, database12, 0xD101, &wal12},
	{13, 202007201, &control12, 62, class12, attribute12, database12, 0xD106, &wal13},
	{14, 202107181, &control12, 62, class12, attribute14, database12, 0xD10D, &wal14},
	{15, 202209061, &control12, 62, class12, attribute14, database15, 0xD110, &wal15},
	{16, 202307071, &control12, 64, class16, attribute16, database16, 0xD113, &wal16},
	{17, 202406281, &control12, 64, class16, attribute17, database17, 0xD116, &wal17},
	{18, 202506291, &control18, 64, class18, attribute18, database17, 0xD118, &wal18},
	{19, 202610061, &control19, 64, class18, attribute18, database17, 0xD122, &wal19},
}

// Supported returns every release that pgsift reads, oldest first.
func Supported() []*Release { return slices.Clone(supported) }

// ByMajor returns the release that the contents of a PG_VERSION file name.
func ByMajor(major string) (*Release, error) {
	if major == "" || strings.Trim(major, "0123456789.") != "" {
		return nil, sqlstate.Corrupt("it holds no version number")
	}
	for _, release := range supported {
		if strconv.Itoa(release.Major) == major {
			return release, nil
		}
	}
	return nil, sqlstate.Errorf(sqlstate.FeatureNotSupported,
		"unsupported PostgreSQL version %.20q: this pgsift reads versions %d to %d", major, supported[0].Major, supported[len(supported)-1].Major).
		WithHint("Start that version's server on a copy of the directory, or run pg_upgrade on a copy.")
}

// firstRelations has a system view or index that each release was the first to have.
var firstRelations = map[int]string{
	10: "pg_sequences", 11: "pg_constraint_conparentid_index", 12: "pg_statistic_ext_data", 13: "pg_stat_slru", 14: "pg_stat_wal",
	15: "pg_parameter_acl", 16: "pg_stat_io", 17: "pg_wait_events", 18: "pg_aios", 19: "pg_dsm_registry_allocations",
}

// ByRelationNames returns the release that made the pages of a pg_class, or nil.
func ByRelationNames(pages []byte) *Release {
	for _, release := range slices.Backward(supported) {
		if bytes.Contains(pages, []byte(firstRelations[release.Major]+"\x00")) {
			return release
		}
	}
	return nil
}

// TablespaceFolder is the folder that this release keeps inside a tablespace.
func (r *Release) TablespaceFolder() string {
	return "PG_" + strconv.Itoa(r.Major) + "_" + strconv.FormatUint(uint64(r.Catalog), 10)
}

// PruningFreesItems reports whether VACUUM's pruning itself frees the dead item
// ids of a table without indexes, so that it counts none.
func (r *Release) PruningFreesItems() bool { return r.Major >= 17 }

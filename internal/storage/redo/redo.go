// Package redo makes the change that a WAL record describes to one of its pages.
//
// No record needs the old contents of one page to change another, so each page
// can be rebuilt alone, from its own records, whenever it is first read.
package redo

import (
	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/format/page"
	"github.com/pgsift/pgsift/internal/format/version"
	"github.com/pgsift/pgsift/internal/format/walrecord"
)

// Support says what becomes of the pages that a record names.
type Support uint8

const (
	// Unknown is for a record that might change anything. Replay must stop.
	Unknown Support = iota
	// Rebuilds is for a record whose pages Apply changes.
	Rebuilds
	// Spoils is for a record of an index type that is not replayed. The files that
	// it names must not be read afterwards.
	Spoils
	// NoPages is for a record that names no page. It may still concern files,
	// transactions or the cluster.
	NoPages
)

// Replays says what becomes of the pages that a record names.
func Replays(r *walrecord.Record) Support { return Unknown }

// Apply brings p, the page that r.Blocks[block] names, up to the record's end.
func Apply(p *page.Page, r *walrecord.Record, block int, release *version.Release) error {
	return sqlstate.Unsupported("replaying %s", r.Kind)
}

// ClearedMapBits visits the visibility-map bits that a record clears without naming their page.
func ClearedMapBits(r *walrecord.Record, release *version.Release, visit func(file walrecord.File, heapBlock uint32, bits byte)) {
}

// ClearMapBits clears what ClearedMapBits reported, in the map page that covers heapBlock.
func ClearMapBits(p *page.Page, heapBlock uint32, bits byte) {}

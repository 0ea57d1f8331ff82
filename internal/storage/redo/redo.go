// Package redo makes the change that a WAL record describes to one of its pages.
//
// No record needs the old contents of one page to change another, so each page
// can be rebuilt alone, from its own records, whenever it is first read.
//
// Pages come out as PostgreSQL's recovery makes them, down to where each tuple
// lies, but for hints that only help a server to write. Checksums are left stale.
//
// For example, an UPDATE that moves a row from block 3 to block 9 is one record. On block 3 it sets the old row's xmax and
// link; on block 9 it adds the new row. A scan that reads only block 9 never rebuilds block 3.
package redo

import (
	"cmp"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/format/brinpage"
	"github.com/pgsift/pgsift/internal/format/btreepage"
	"github.com/pgsift/pgsift/internal/format/ginpage"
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

// kindRanges has the first and last of each run of kinds that are understood.
var kindRanges = [][2]walrecord.Kind{
	{walrecord.ShutdownCheckpoint, walrecord.LogicalDecodingChange},
	{walrecord.Commit, walrecord.Invalidations},
	{walrecord.FileCreate, walrecord.FileTruncate},
	{walrecord.CLogZero, walrecord.CLogTruncate},
	{walrecord.DatabaseCopy, walrecord.DatabaseDrop},
	{walrecord.TablespaceCreate, walrecord.TablespaceDrop},
	{walrecord.MultiXactZeroOffsets, walrecord.MultiXactTruncate},
	{walrecord.RelationMapUpdate, walrecord.RelationMapUpdate},
	{walrecord.StandbyLock, walrecord.StandbyInvalidations},
	{walrecord.HeapRewrite, walrecord.HeapCleanupInfo},
	{walrecord.HeapInsert, walrecord.HeapInPlace},
	{walrecord.BTreeInsertLeaf, walrecord.BTreeMetaCleanup},
	{walrecord.GINCreateIndex, walrecord.GINVacuumLeaf},
	{walrecord.SequenceLog, walrecord.SequenceLog},
	{walrecord.BRINCreate, walrecord.BRINDesummarize},
}

var understood = func() (kinds [walrecord.BRINDesummarize + 1]bool) {
	for _, run := range kindRanges {
		for kind := run[0]; kind <= run[1]; kind++ {
			kinds[kind] = true
		}
	}
	return kinds
}()

// Replays says what becomes of the pages that a record names.
func Replays(r *walrecord.Record) Support {
	if int(r.Kind) < len(understood) && understood[r.Kind] {
		if len(r.Blocks) == 0 {
			return NoPages
		}
		return Rebuilds
	}
	switch r.Manager {
	case walrecord.HashManager, walrecord.GiSTManager, walrecord.SPGiSTManager, walrecord.GenericManager:
		return Spoils
	case walrecord.CommitTimeManager, walrecord.OriginManager, walrecord.MessageManager:
		return NoPages
	}
	return Unknown
}

// change is one record's work on one page.
type change struct {
	editor
	record *walrecord.Record
	block  *walrecord.Block
	facts  *version.WAL
	// main and data read the record's own data and the block's.
	main, data walrecord.Cursor
}

// Apply brings p, the page that r.Blocks[block] names, up to the record's end.
// A page that is there already is left alone, unless the block Replaces it. A page
// of zeros stands for one that does not exist. After an error, p is of no use.
func Apply(p *page.Page, r *walrecord.Record, block int, release *version.Release) error {
	c := change{editor: editor{p: p}, record: r, block: &r.Blocks[block], facts: release.WAL()}
	switch {
	case c.block.ApplyImage:
		if err := c.block.Image(p); err != nil || p.IsNew() {
			return err
		}
	case r.Kind == walrecord.HintImage:
		// Without full_page_writes it names the page, and says no more.
		return nil
	case !c.block.WillInit && !p.IsNew() && Position(p) >= r.End:
		return nil
	default:
		if err := c.edit(); err != nil {
			return sqlstate.Corrupt("the WAL record at %s (%s) does not fit block %d of %s: %s",
				r.Start, r.Kind, c.block.Number, c.block.File, sqlstate.From(err).Message)
		}
	}
	c.stamp(r.End)
	return nil
}

func (c *change) edit() error {
	c.main, c.data = walrecord.Read(c.record.Main), walrecord.Read(c.block.Data)
	switch c.record.Manager {
	case walrecord.HeapManager, walrecord.Heap2Manager:
		if c.open(0) {
			c.heap()
		}
	case walrecord.BTreeManager:
		if c.open(btreepage.SpecialSize) {
			c.btree()
		}
	case walrecord.GINManager:
		if c.open(ginpage.SpecialSize) {
			c.gin()
		}
	case walrecord.BRINManager:
		if c.open(brinpage.SpecialSize) {
			c.brin()
		}
	case walrecord.SequenceManager:
		if c.open(sequenceSpecialSize) {
			c.sequence()
		}
	default:
		c.unexpected()
	}
	return cmp.Or(c.main.Err(), c.data.Err(), c.err)
}

// open makes or checks the page, and reports whether it can be edited.
func (c *change) open(specialSize int) bool {
	switch isMap := c.block.Fork == walrecord.VisibilityFork; {
	case c.block.WillInit || isMap && c.p.IsNew():
		c.reset(specialSize)
	case c.p.IsNew():
		c.fail("the page is missing or empty")
	default:
		if c.check(c.p.Verify(c.block.Number, false)) && len(c.p.Special()) != specialSize {
			c.fail("the page is of another kind")
		}
	}
	return c.err == nil
}

func (c *change) unexpected() { c.fail("a record of that kind has no such change") }

// numberOf returns the number of another of the record's pages.
func (c *change) numberOf(id uint8) uint32 {
	other := c.record.Block(id)
	if other == nil {
		c.fail("the record lacks one of its pages")
		return 0
	}
	return other.Number
}

const (
	sequenceSpecialSize = 8
	sequenceMagic       = 0x1717 // SEQ_MAGIC
)

// sequence makes a sequence's page, from the whole tuple that follows the file's name.
func (c *change) sequence() {
	c.main.Skip(fileNameSize)
	put32(c.p.Special(), sequenceMagic)
	c.insert(1, c.main.Rest())
}

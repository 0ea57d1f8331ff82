package overlay

import (
	"strconv"

	"github.com/pgsift/pgsift/internal/format/slru"
	"github.com/pgsift/pgsift/internal/format/walrecord"
	"github.com/pgsift/pgsift/internal/storage/source"
	"github.com/pgsift/pgsift/internal/storage/walindex"
)

// WAL that has lost its end may look like WAL that ends. Then only what the lost part did to the files shows it.

// commitsChecked is how many transactions past the last known one checkCommitLog looks at.
const commitsChecked = 1024

// checkCommitLog fails if the stored pg_xact has a commit that the WAL has not. Transactions
// that began after the checkpoint in pg_control can have no record but in the replayed WAL.
func (p *pass) checkCommitLog() error {
	var segment slru.Segment
	var stored []byte
	last := p.control.NextXID + commitsChecked
	for xid := p.start.control.NextXID; xid != last; xid++ {
		place := slru.StatusPlace(xid)
		if place.Segment != segment {
			segment = place.Segment
			stored, _ = p.Files.ReadFile(segment.Path()) // The WAL may have made it, and damage shows when it is used.
		}
		if place.Offset >= len(stored) {
			break
		}
		if slru.StatusIn(stored[place.Offset], xid) == slru.Committed && !p.commits.has(xid) {
			return p.overlookLostWAL(refuse("the WAL ends too early, at %s: pg_xact says that the later transaction %d committed", p.reached, xid).
				WithDetail("Some WAL is lost, or the files were copied from a running server without pg_basebackup.").WithHint(moreWALHint))
		}
	}
	return nil
}

// commits has the outcomes that the WAL gives the transactions from the first on, which starts a group.
type commits struct {
	first  uint32
	groups []uint64
}

// maxCommits bounds their memory. Files are never that far ahead of their checkpoint.
const maxCommits = 1 << 26

func (c *commits) add(outcomes walindex.Outcomes) {
	n := outcomes.First - c.first
	if n >= maxCommits {
		return
	}
	group := int(n / walindex.GroupSize)
	for group >= len(c.groups) {
		c.groups = append(c.groups, 0)
	}
	c.groups[group] = outcomes.Over(c.groups[group])
}

func (c *commits) has(xid uint32) bool {
	n := xid - c.first
	group := int(n / walindex.GroupSize)
	return n >= maxCommits || group < len(c.groups) && walindex.Outcomes{Bits: c.groups[group]}.Of(xid) == slru.Committed
}

// Strays lists the stored files that are newer than any that the WAL makes.
func (o *Overlay) Strays(folder source.Locator) (numbers []uint32, err error) {
	if !o.lacksNextSegment {
		return nil, nil
	}
	var newest uint32
	for _, file := range o.index.Files(0, o.reached) {
		newest = max(newest, file.Number)
	}
	if _, changed := o.folders.changed[walrecord.Folder{Database: folder.Database, Tablespace: folder.Tablespace}]; changed {
		return nil, nil
	}
	names, err := o.Files.ReadDir(folder.Folder(o.control.Release))
	for _, name := range names {
		if number, err := strconv.ParseUint(name, 10, 32); err == nil && uint32(number) > newest {
			numbers = append(numbers, uint32(number))
		}
	}
	return numbers, err
}

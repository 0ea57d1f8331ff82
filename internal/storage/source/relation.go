package source

import (
	"sync/atomic"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/format/page"
	"github.com/pgsift/pgsift/internal/format/walrecord"
)

// Relation is the pages of one fork. It is safe for many goroutines, and is a
// struct rather than an interface so that scans can inline its methods.
type Relation struct {
	files    Files
	names    []string
	segments [][]byte
	// mapped has what each segment was cut from.
	mapped []File
	blocks uint32
	rules  Rules
	// verified has a bit for each page that has passed its checks, which it takes only once.
	verified []atomic.Uint32
	owner    atomic.Pointer[func() string]
	// readStored is the method Stored, bound once so that a read allocates nothing.
	readStored func(block uint32) (*page.Page, error)
}

// Rules say what the stored pages of a fork must be, and what becomes of them.
type Rules struct {
	Checksums bool
	// Latest, unless it is 0, is the position in the WAL after which no page can have been changed.
	Latest walrecord.LSN
	// Replay is nil if the files are whole as they are.
	Replay Replay
}

// Replay is what the WAL does to the pages of one fork.
type Replay interface {
	// Rebuilt returns a page that the WAL changes, or nil for any other. It calls
	// stored, which verifies, only if the WAL does not replace the whole page.
	Rebuilt(block uint32, stored func(block uint32) (*page.Page, error)) (*page.Page, error)
	// Truncates reports whether the WAL cuts the fork short.
	Truncates() bool
}

// blank stands in for the blocks that the WAL adds beyond the end of a file.
var blank page.Page

// SetOwner gives the function that names, in errors, what the pages belong to.
func (r *Relation) SetOwner(describe func() string) { r.owner.Store(&describe) }

func (r *Relation) corrupt(format string, args ...any) error {
	err := sqlstate.Corrupt(format, args...).WithHint(RestoreHint)
	if describe := r.owner.Load(); describe != nil {
		return Owned(err, (*describe)())
	}
	return err
}

// Blocks returns the number of pages.
func (r *Relation) Blocks() uint32 { return r.blocks }

// Unverified returns the stored bytes of a block below Blocks without touching them.
// It is for prefetching: use Page to read.
func (r *Relation) Unverified(block uint32) []byte {
	start := int(block%page.SegmentBlocks) * page.Size
	if segment := r.segments[block/page.SegmentBlocks]; start+page.Size <= len(segment) {
		return segment[start : start+page.Size]
	}
	return blank[:]
}

// WasRead reports whether Page has already returned a block below Blocks, as it is stored.
func (r *Relation) WasRead(block uint32) bool {
	return r.verified[block/32].Load()>>(block%32)&1 != 0
}

// Page returns a page whose header and checksum are good. It lives until the Source is closed.
func (r *Relation) Page(block uint32) (*page.Page, error) {
	if block >= r.blocks {
		return nil, r.CutShort(block)
	}
	if !r.WasRead(block) {
		return r.firstRead(block)
	}
	return (*page.Page)(r.Unverified(block)), nil
}

// firstRead also serves every read of a rebuilt page, which is never marked as verified.
func (r *Relation) firstRead(block uint32) (p *page.Page, err error) {
	if r.rules.Replay != nil {
		if p, err = r.rules.Replay.Rebuilt(block, r.readStored); err != nil {
			return nil, r.Damage(block, err)
		} else if p != nil {
			return p, nil
		}
	}
	if p, err = r.Stored(block); err != nil {
		return nil, r.Damage(block, err)
	}
	r.verified[block/32].Or(1 << (block % 32))
	return p, nil
}

// Stored returns a verified page as its file has it, before any replay. Its errors do not say where.
func (r *Relation) Stored(block uint32) (*page.Page, error) {
	p := (*page.Page)(r.Unverified(block))
	if check := r.mapped[block/page.SegmentBlocks].Check; check != nil && p != &blank {
		if err := check(block % page.SegmentBlocks); err != nil {
			return nil, err
		}
	}
	if err := p.Verify(block, r.rules.Checksums); err != nil {
		return nil, err
	}
	if written := walrecord.LSN(p.LSN()); r.rules.Latest != 0 && written > r.rules.Latest {
		return nil, sqlstate.Corrupt("the page was changed at %s, but the WAL ends at %s: some WAL is lost, or the file is from a later moment",
			written, r.rules.Latest)
	}
	return p, nil
}

// PageInDoubt returns the stored bytes of a block for which Page has failed, and how many line pointers they seem to start
// with. Of the page's methods only Line and Item may be used.
func (r *Relation) PageInDoubt(block uint32) (p *page.Page, lines int) {
	p = (*page.Page)(r.Unverified(block))
	if p.Verify(block, false) == nil {
		return p, p.Lines()
	}
	return p, p.GuessLines()
}

// WasTruncated reports whether the replay of WAL cut the fork short.
func (r *Relation) WasTruncated() bool { return r.rules.Replay != nil && r.rules.Replay.Truncates() }

// CutShort returns the error for a block that should exist, but lies past the end.
func (r *Relation) CutShort(block uint32) error {
	return r.corrupt("file %q is missing or cut short: the relation has %d blocks, but block %d is referred to",
		r.files.Path(r.names[len(r.names)-1]), r.blocks, block)
}

// Shrunk returns the error for a relation that is known to have had more blocks.
func (r *Relation) Shrunk(blocks uint32) error {
	return r.corrupt("file %q is missing or cut short: the relation has %d blocks, but had %d at its last VACUUM or ANALYZE",
		r.files.Path(r.names[len(r.names)-1]), r.blocks, blocks)
}

// Damage says in which file and block a decoder found damage. Other errors, and
// those that already have a place and a next step, pass through.
func (r *Relation) Damage(block uint32, err error) error {
	if cause := sqlstate.From(err); cause.Code != sqlstate.DataCorrupted || cause.Hint != "" {
		return err
	}
	name := r.names[min(int(block/page.SegmentBlocks), len(r.names)-1)]
	return r.corrupt("damage in block %d of file %q: %v", block, r.files.Path(name), err)
}

// IsCold reports whether a reader of a block below Blocks has to wait for a disk or a store.
func (r *Relation) IsCold(block uint32) bool {
	pager := r.mapped[block/page.SegmentBlocks].Pager
	return pager != nil && pager.IsCold(block%page.SegmentBlocks)
}

// ReadAhead starts to bring in the blocks from first up to end, which is at most Blocks.
func (r *Relation) ReadAhead(first, end uint32) { r.eachPager(first, end, Pager.ReadAhead) }

// Populate is ReadAhead for blocks that are in the host's cache, and most of which are about to be read for the first time.
func (r *Relation) Populate(first, end uint32) {
	r.eachPager(first, end, func(pager Pager, first, end uint32) {
		if p, populates := pager.(Populator); populates {
			p.Populate(first, end)
		}
	})
}

func (r *Relation) eachPager(first, end uint32, visit func(pager Pager, first, end uint32)) {
	for first < end {
		start := first % page.SegmentBlocks
		count := min(end-first, page.SegmentBlocks-start)
		if pager := r.mapped[first/page.SegmentBlocks].Pager; pager != nil {
			visit(pager, start, start+count)
		}
		first += count
	}
}

// releaseFrom is the size, in segments, from which a relation's page tables are
// worth giving up: they take 2 MB for each segment that has been read.
const releaseFrom = 16

// Release says that a scan has passed a segment. In a very large relation, its
// page tables are then freed. Its pages stay valid, and cached.
func (r *Relation) Release(segment uint32) {
	if len(r.segments) >= releaseFrom {
		r.mapped[segment].Release()
	}
}
